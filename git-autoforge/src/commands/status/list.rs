//! The list of tasks and pull requests, as text.

use anstyle::{AnsiColor, Style};

use super::row::PullRow;
use super::{Overview, is_open};
use crate::commands::task_json::Summary;
use crate::journal::{History, Task};
use crate::model::Stage;
use crate::model::text::clip;
use crate::triage::Verdict;
use crate::ui::table::{self, Cell, DIM, Fit, Table};

pub const BOLD: Style = Style::new().bold();
pub const COMMAND: Style = AnsiColor::Cyan.on_default();
const ROUNDS_CHARTED: usize = 12;
/// Beside pull requests, ended tasks are a reminder; `--offline` has them all.
const ENDED_SHOWN: usize = 5;

/// `histories` are those of the report's tasks, the open ones first.
pub fn render(report: &Overview, histories: &[&History], width: Option<usize>) -> String {
    let tasks: Vec<_> = report.tasks.iter().zip(histories.iter().map(|it| &it.task)).collect();
    let (open, ended) = tasks.split_at(histories.partition_point(|history| is_open(history)));
    if width.is_none() {
        let pulls = report.pull_requests.iter().map(pull_fields);
        let rows = open.iter().map(task_fields).chain(pulls).chain(ended.iter().map(task_fields));
        return rows.map(|fields| table::tab_separated(&fields.map(Cell::plain))).collect();
    }
    let shown = if report.offline { ended.len() } else { ended.len().min(ENDED_SHOWN) };
    let ended_title = match ended.len() {
        all if all > shown => {
            format!("Ended tasks (the last {shown} of {all}; --offline lists all)")
        }
        _ => "Ended tasks".to_owned(),
    };
    let pulls_title =
        if report.more { "Open pull requests (there are more)" } else { "Open pull requests" };
    section("Open transactions", &task_table(open), width)
        + &section(pulls_title, &pull_table(&report.pull_requests), width)
        + &section(&ended_title, &task_table(&ended[..shown]), width)
}

/// Nothing, for a table without rows.
pub fn section(title: &str, table: &Table, width: Option<usize>) -> String {
    match width {
        _ if table.is_empty() => String::new(),
        Some(columns) => table::wrapped(title, BOLD, 0, columns) + &table.render(width) + "\n",
        None => format!("{}\n{}\n", crate::ui::one_line(title), table.render(None)),
    }
}

fn pull_fields(pull: &PullRow) -> [String; 7] {
    [
        pull.number.0.to_string(),
        pull.title.clone(),
        pull.findings_per_round.len().to_string(),
        listed(&pull.findings_per_round, ","),
        pull.verdict.to_string(),
        pull.reason.clone(),
        pull.next.clone().unwrap_or_default(),
    ]
}

/// The reason's first statement. The rest is a command's output, which `status TASK` shows.
fn headline(summary: &Summary) -> String {
    let lines = summary.reason.as_deref().unwrap_or_default().lines().map(str::trim);
    let length = lines.clone().take_while(|line| line.ends_with(':')).count() + 1;
    Vec::from_iter(lines.take(length)).join(" ")
}

fn task_fields(&(summary, task): &(&Summary, &Task)) -> [String; 7] {
    let counts = task.current().map(super::attempts::findings_per_round).unwrap_or_default();
    [
        task.id.to_string(),
        subject(task),
        counts.len().to_string(),
        listed(&counts, ","),
        stage_of(summary),
        headline(summary),
        summary.next.clone().unwrap_or_default(),
    ]
}

fn pull_table(pulls: &[PullRow]) -> Table {
    let mut table = Table::new(&[
        ("PR", Fit::Fixed),
        ("TITLE", Fit::Cut),
        ("ROUNDS", Fit::Fixed),
        ("FINDINGS", Fit::Optional),
        ("VERDICT", Fit::Fixed),
        ("NEXT", Fit::Below),
    ]);
    for pull in pulls {
        let (counts, style) = (&pull.findings_per_round, verdict_style(pull.verdict));
        let is_looping = pull.judgement.is_looping;
        let cells = vec![
            Cell::styled(pull.number, BOLD),
            Cell::plain(&pull.title),
            Cell::plain(counts.len()),
            Cell::styled(chart(counts), style.effects(Default::default())),
            Cell::styled(pull.verdict, style),
            Cell::styled(typed(&pull.next), if is_looping { COMMAND } else { DIM }),
        ];
        let position = pull.stack.as_ref().map(|position| position.note(pulls));
        let notes = position.into_iter().chain(is_looping.then(|| pull.reason.clone()));
        table.row(cells, &notes.collect::<Vec<_>>().join("; "));
    }
    table
}

fn task_table(tasks: &[(&Summary, &Task)]) -> Table {
    let mut table = Table::new(&[
        ("TASK", Fit::Fixed),
        ("WHAT", Fit::Cut),
        ("ATTEMPT", Fit::Optional),
        ("STAGE", Fit::Fixed),
        ("NEXT", Fit::Below),
    ]);
    for (summary, task) in tasks {
        let cells = vec![
            Cell::styled(&task.id, BOLD),
            Cell::plain(subject(task)),
            Cell::plain(task.execution_attempt()),
            Cell::styled(
                stage_of(summary),
                stage_style(summary.stage.filter(|_| summary.error.is_none())),
            ),
            Cell::styled(typed(&summary.next), COMMAND),
        ];
        table.row(cells, &clip(&headline(summary), 300));
    }
    table
}

/// Such as "replan of #12 as #15".
fn subject(task: &Task) -> String {
    task.current().map(super::attempts::subject).unwrap_or_default()
}

fn stage_of(summary: &Summary) -> String {
    let stage = summary.stage.filter(|_| summary.error.is_none());
    stage.map_or_else(|| "damaged".into(), |stage| stage.to_string())
}

/// The bars, and the latest count, which gives them a scale.
pub fn chart(counts: &[usize]) -> String {
    let bars = table::chart(counts, ROUNDS_CHARTED);
    counts.last().map(|latest| format!("{bars} {latest}")).unwrap_or_default()
}

pub fn listed(numbers: &[impl ToString], separator: &str) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

/// The command under the name by which this one was called.
pub fn typed(command: &Option<String>) -> String {
    crate::ui::as_typed(command.as_deref().unwrap_or_default())
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::NeedsPerson => AnsiColor::Magenta.on_default().bold(),
        Verdict::Stuck => AnsiColor::Red.on_default().bold(),
        Verdict::Circling => AnsiColor::Yellow.on_default(),
        Verdict::Clean => AnsiColor::Green.on_default(),
        Verdict::Converging | Verdict::AwaitingReview => Style::new(),
        Verdict::Unreviewed => DIM,
    }
}

pub fn stage_style(stage: Option<Stage>) -> Style {
    match stage {
        Some(Stage::Done | Stage::Ready) => AnsiColor::Green.on_default(),
        Some(Stage::Rejected | Stage::Blocked) | None => AnsiColor::Red.on_default(),
        Some(Stage::Aborted | Stage::Undone) => DIM,
        Some(_) => AnsiColor::Yellow.on_default(),
    }
}
