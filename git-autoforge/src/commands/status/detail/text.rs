//! The view in depth, as text.

use anstyle::{AnsiColor, Style};

use super::Detail;
use crate::commands::status::attempts::Attempt;
use crate::commands::status::list::{
    BOLD, COMMAND, chart, listed, section, stage_style, typed, verdict_style,
};
use crate::forge::PrState;
use crate::journal::{Outcome, TransactionKind};
use crate::model::text::{clip, counted};
use crate::run::SignalState;
use crate::triage::Cause;
use crate::ui::one_line;
use crate::ui::table::{self, Cell, Fit, Table};

/// Of each kind of thing that recurs; `--json` has them all.
const MOST_LISTED: usize = 10;
const LABEL_WIDTH: usize = 10;
/// In bytes; `--json` has the whole text.
const LONGEST_SIDE: usize = 300;

/// Labelled lines.
struct Facts {
    text: String,
    width: Option<usize>,
}

impl Facts {
    fn add(&mut self, label: &str, value: &str, style: Style) {
        match self.width {
            _ if value.trim().is_empty() => {}
            // A command or a link is only of use in one piece.
            Some(_) if style == COMMAND => {
                self.text += &format!("{label:LABEL_WIDTH$}{style}{}{style:#}\n", one_line(value));
            }
            Some(width) => {
                let lines = table::wrapped(value, style, LABEL_WIDTH, width);
                self.text += &format!("{label:LABEL_WIDTH$}{}", lines.trim_start_matches(' '));
            }
            None => {
                self.text += &table::tab_separated(&[label.trim_start(), value].map(Cell::plain))
            }
        }
    }

    fn plain(&mut self, label: &str, value: &str) {
        self.add(label, value, Style::new());
    }
}

impl Detail {
    pub fn render(&self, width: Option<usize>) -> String {
        let elsewhere = self
            .recurring_in
            .as_ref()
            .filter(|url| self.report.pull_requests.first().is_none_or(|pull| pull.url != **url));
        let change = elsewhere.map(|url| format!(" in {url}")).unwrap_or_default();
        let latest = |has: fn(&Attempt) -> bool| self.attempts.iter().rfind(|attempt| has(attempt));
        let mut sections = vec![
            ("Stack".to_owned(), self.stack.table()),
            ("Replaced".to_owned(), self.superseded_table()),
            ("Attempts".to_owned(), self.attempt_table()),
            (format!("Findings that keep coming back{change}"), self.finding_table()),
            (format!("Files that keep coming back{change}"), self.file_table()),
            ("Checks and reviewers that have not passed".to_owned(), self.signal_table()),
            ("Failed checks".to_owned(), self.check_table()),
        ];
        if let Some(attempt) = latest(|attempt| !attempt.ledger.is_empty()) {
            sections.push((
                format!("Ledger of attempt {}", attempt.execution_attempt),
                ledger(attempt),
            ));
        }
        if let Some(attempt) = latest(|attempt| !attempt.validation.is_empty()) {
            let title = format!("Validation of attempt {}", attempt.execution_attempt);
            sections.push((title, validation(attempt)));
        }
        let sections = sections.iter().map(|(title, table)| section(title, table, width));
        (self.facts(width) + "\n" + &sections.collect::<String>()).trim_end().to_owned() + "\n"
    }

    fn facts(&self, width: Option<usize>) -> String {
        let mut facts = Facts { text: String::new(), width };
        let (pull, task) = (self.report.pull_requests.first(), self.report.tasks.first());
        if let Some(pull) = pull {
            let state = match self.state {
                Some(PrState::Closed) => " (closed)",
                Some(PrState::Merged) => " (merged)",
                _ => "",
            };
            facts.add("title", &format!("{} {}{state}", pull.number, pull.title), BOLD);
            facts.add("url", &pull.url, COMMAND);
            facts.add("verdict", &pull.verdict.to_string(), verdict_style(pull.verdict));
            // On a terminal, the line of the cause would only repeat it.
            if width.is_none() || !pull.judgement.is_looping || pull.judgement.reason != pull.reason
            {
                facts.plain("reason", &pull.reason);
            }
            let counts = &pull.findings_per_round;
            facts.plain("rounds", &counts.len().to_string());
            facts.plain("findings", &listed(counts, if width.is_some() { " " } else { "," }));
            if let Some(width) = width.filter(|_| counts.len() > 1) {
                let bars = table::chart(counts, width.saturating_sub(LABEL_WIDTH));
                facts.add("", &bars, verdict_style(pull.verdict).effects(Default::default()));
            }
        }
        if self.ruled_out > 0 {
            let findings = counted(self.ruled_out, "finding");
            facts.plain("rulings", &format!("{findings} dismissed or deferred, and not counted"));
        }
        if self.withheld > 0 {
            let comments = counted(self.withheld, "comment");
            facts.plain("withheld", &format!("{comments} from people without write access"));
        }
        if let Some(task) = task {
            facts.add("task", &listed(task.task.as_slice(), ""), BOLD);
            facts.add("stage", &listed(task.stage.as_slice(), ""), stage_style(task.stage));
            facts.plain("note", task.reason.as_deref().unwrap_or_default());
            facts.add("branch", &listed(task.branch.as_slice(), ""), COMMAND);
            let worktree = task.worktree.as_ref().map(|path| path.display().to_string());
            facts.add("worktree", &worktree.unwrap_or_default(), COMMAND);
            for (label, text) in &self.proof {
                facts.plain("proof", &format!("{label}: {text}"));
            }
            facts.plain("cost", self.usage.to_string().trim_start_matches("cost "));
        }
        facts.plain("stack", &typed(&self.stack.advice()));
        let diagnosis = self.diagnosis.as_ref();
        for (label, text) in diagnosis.iter().flat_map(|it| it.facts()) {
            facts.plain(label, &text);
        }
        // A review that goes well needs no cause and no remedy.
        let with_a_cause = diagnosis.filter(|it| !matches!(it.cause, Cause::None | Cause::Unknown));
        for (label, text) in with_a_cause.iter().flat_map(|it| it.conclusion()) {
            facts.add(label, &text, BOLD);
        }
        if let Some(keep) = diagnosis.map(|it| &it.keep).filter(|keep| !keep.is_empty()) {
            facts.plain("keep", &format!("no recent finding is in {}", keep.join(" ")));
        }
        for side in diagnosis.iter().flat_map(|it| &it.sides) {
            let by = side.author.as_ref().map(|it| format!(" by {it}")).unwrap_or_default();
            let text = one_line(&side.text);
            let text = clip(&text, LONGEST_SIDE);
            facts.plain("side", &format!("{}{by} ({}): {text}", side.finding, side.standing));
            facts.add("  link", side.url.as_deref().unwrap_or_default(), COMMAND);
            facts.add("  dismiss", &side.command, COMMAND);
        }
        let of_loop = diagnosis.filter(|it| it.is_looping).and_then(|it| it.next.clone());
        let next = of_loop.or_else(|| task?.next.clone()).or_else(|| pull?.next.clone());
        facts.add("next", &typed(&next), COMMAND);
        facts.text
    }

    fn superseded_table(&self) -> Table {
        let mut table =
            Table::new(&[("ATTEMPT", Fit::Fixed), ("ROUNDS", Fit::Fixed), ("CHANGE", Fit::Below)]);
        for (superseded, attempt) in self.superseded.iter().zip(1..) {
            table.row(
                vec![
                    Cell::plain(attempt),
                    Cell::plain(superseded.rounds),
                    Cell::plain(&superseded.url),
                ],
                "",
            );
        }
        table
    }

    fn attempt_table(&self) -> Table {
        let mut table = Table::new(&[
            ("ATTEMPT", Fit::Fixed),
            ("WHAT", Fit::Cut),
            ("STAGE", Fit::Fixed),
            ("FINDINGS", Fit::Optional),
            ("TOOK", Fit::Optional),
            ("COST", Fit::Optional),
            ("STARTED", Fit::Optional),
        ]);
        for (index, attempt) in self.attempts.iter().enumerate() {
            let seconds = attempt.updated.duration_since(attempt.started).as_secs().max(0);
            let cells = vec![
                match attempt.kind {
                    TransactionKind::Undo => Cell::plain(""),
                    _ => Cell::plain(attempt.execution_attempt),
                },
                Cell::plain(&attempt.subject),
                Cell::styled(attempt.stage, stage_style(Some(attempt.stage))),
                Cell::plain(chart(&attempt.findings_per_round)),
                Cell::plain(humantime::format_duration(std::time::Duration::from_secs(
                    seconds as u64,
                ))),
                Cell::plain(
                    attempt.usage.cost_usd.map(|usd| format!("${usd:.2}")).unwrap_or_default(),
                ),
                Cell::plain(attempt.started.strftime("%Y-%m-%d %H:%MZ")),
            ];
            // The latest one's reason is shown above, in full.
            let reason = attempt.reason.as_deref().filter(|_| index + 1 < self.attempts.len());
            table.row(cells, reason.and_then(|reason| reason.lines().next()).unwrap_or_default());
        }
        table
    }

    fn finding_table(&self) -> Table {
        let mut table =
            Table::new(&[("ROUNDS", Fit::Cut), ("FILE", Fit::Cut), ("FINDING", Fit::Cut)]);
        for finding in self.recurring.findings.iter().take(MOST_LISTED) {
            let path = finding.path.as_deref().unwrap_or_default();
            table.row([&ranges(&finding.rounds), path, &finding.title].map(Cell::plain).into(), "");
        }
        table
    }

    fn file_table(&self) -> Table {
        let mut table =
            Table::new(&[("ROUNDS", Fit::Cut), ("FILE", Fit::Cut), ("FINDINGS", Fit::Fixed)]);
        for file in self.recurring.files.iter().take(MOST_LISTED) {
            table.row(
                [&ranges(&file.rounds), &file.path, &file.findings.to_string()]
                    .map(Cell::plain)
                    .into(),
                "",
            );
        }
        table
    }

    /// Failures have a table of their own, which has those of earlier heads too.
    fn signal_table(&self) -> Table {
        let mut table = Table::new(&[("NAME", Fit::Cut), ("STATE", Fit::Fixed), ("WHY", Fit::Cut)]);
        let shown = |state| !matches!(state, SignalState::Passed | SignalState::Failed);
        for signal in self.head_state.iter().filter(|signal| shown(signal.state)) {
            let state = match signal.required {
                true => signal.state.to_string(),
                false => format!("{}, not required", signal.state),
            };
            table.row([&signal.name, &state, &signal.detail].map(Cell::plain).into(), "");
        }
        table
    }

    fn check_table(&self) -> Table {
        let mut table =
            Table::new(&[("COMMIT", Fit::Fixed), ("CHECK", Fit::Cut), ("SAID", Fit::Cut)]);
        for failure in self.failed_checks.iter().rev().take(MOST_LISTED) {
            let commit = failure.commit.as_deref().and_then(|commit| commit.get(..10));
            let said = failure.text.lines().next().unwrap_or_default();
            table
                .row([commit.unwrap_or_default(), &failure.name, said].map(Cell::plain).into(), "");
        }
        table
    }
}

fn ledger(attempt: &Attempt) -> Table {
    let mut table = Table::new(&[
        ("CONSTRAINT", Fit::Cut),
        ("CATEGORY", Fit::Optional),
        ("FINDINGS", Fit::Optional),
        ("DISPOSITION", Fit::Fixed),
    ]);
    for row in &attempt.ledger {
        let cells =
            [&row.constraint, &row.category, &row.findings.len().to_string(), &row.disposition];
        table.row(cells.map(Cell::plain).into(), &row.evidence);
    }
    table
}

fn validation(attempt: &Attempt) -> Table {
    let mut table =
        Table::new(&[("COMMIT", Fit::Fixed), ("RESULT", Fit::Fixed), ("COMMAND", Fit::Cut)]);
    for run in &attempt.validation {
        let (result, colour) = match (run.outcome, run.exit_code) {
            (Some(Outcome::Succeeded), _) => ("passed".to_owned(), AnsiColor::Green),
            (Some(Outcome::Failed), Some(code)) => (format!("exit {code}"), AnsiColor::Red),
            (None, _) => ("no answer yet".to_owned(), AnsiColor::Yellow),
            _ => ("did not finish".to_owned(), AnsiColor::Yellow),
        };
        let result = Cell::styled(result, colour.on_default());
        table.row(vec![Cell::plain(run.commit.short()), result, Cell::plain(&run.command)], "");
    }
    table
}

/// Such as "1-4,7".
fn ranges(rounds: &[u32]) -> String {
    let runs = rounds.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => listed(run, ""),
    });
    runs.collect::<Vec<_>>().join(",")
}
