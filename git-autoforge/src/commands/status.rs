mod attempts;
mod detail;
mod list;
mod row;
mod scope;
mod stack;

use serde::Serialize;

use self::row::{Pull, PullRow};
use self::scope::Scope;
use super::task_json::Summary;
use crate::config::Escalate;
use crate::forge::{Filter, ForgeError, Hint};
use crate::journal::{History, lock_holder};
use crate::model::{Error, Exit, RepoName, Result};
use crate::reviews;
use crate::target::{Reviews, Trust};
use crate::triage::FIRST_ROUND;
use crate::ui::{Ui, table};

/// How many pull requests are judged unless `--limit` asks for more.
const PULLS_READ: usize = 100;
const WARNINGS_SHOWN: usize = 5;

const EXAMPLES: &str = "\
Verdicts, worst first:
  needs-person     stuck, and the task's replans are used up
  stuck            a cause of looping has lasted, or a round limit is reached
  circling         a cause of looping was found
  converging       has findings, and none of the above
  awaiting-review  the head is newer than the latest round
  unreviewed       there is no round
  clean            the latest round has no findings

Causes and their remedies, from round 4:
  scope          work was added during the review: split
  nits           the findings are minor ones: defer
  contradiction  fixes reverse each other, or a declined finding returns: decide
  recurring      one finding is in each of the last three rounds: replan
  fix-churn      each fix draws new findings: replan
  growth         the change has tripled in the same files: replan
  rounds         a round limit is reached, with no other cause: replan
  checks         only failed checks or a conflict remain: fix-checks

Examples:
  git autoforge status
  git autoforge status 12
  git autoforge status --author @me --label backend
  gh autoforge status -R OWNER/REPO --limit 10
  git autoforge status --json | jq '.pull_requests[] | select(.verdict == \"stuck\")'";

/// Show which pull requests are stuck in review, why, and what to type next
///
/// Lists unfinished splits, replans and runs, then open pull requests, worst first, each with its review rounds, a
/// chart of findings per round, a verdict and the next command. It needs no set-up. In a clone
/// it fetches the reviewed commits, and moves no ref. If the forge cannot be reached, it says so and shows the journal alone.
///
/// Given one pull request, it also shows the measurements behind the verdict, what keeps coming
/// back, and the attempts so far.
///
/// In a pipe, each row is tab-separated: number or task, title, rounds, findings per round, verdict
/// or stage, reason, next command.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Show one change in depth: the number of its pull request or issue, its URL, its branch or its task
    #[arg(conflicts_with_all = ["author", "label", "limit"])]
    task: Option<String>,
    /// Look at this repository, which needs no clone [default: GH_REPO, else this clone's]
    #[arg(short = 'R', long, value_name = "[HOST/]OWNER/REPO")]
    repo: Option<String>,
    /// Only pull requests by this login, or by "@me"
    #[arg(short = 'A', long, value_name = "LOGIN", conflicts_with = "offline")]
    author: Option<String>,
    /// Only pull requests with this label; several must all be there
    #[arg(short, long, value_name = "NAME", value_delimiter = ',', conflicts_with = "offline")]
    label: Vec<String>,
    /// Show only the worst N pull requests. The 100 most recently updated are judged, or N if that is more
    #[arg(short = 'L', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Do not ask the forge: show only the splits, replans and runs that this clone has recorded
    #[arg(long)]
    offline: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Overview {
    tasks: Vec<Summary>,
    pull_requests: Vec<PullRow>,
    /// Whether the forge was not read, in which case an empty list means nothing.
    offline: bool,
    /// Whether there are open pull requests beyond those listed.
    more: bool,
    /// `review.escalate`, in a list of pull requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    escalate: Option<Escalate>,
    /// Whose pull requests are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    repository: Option<RepoName>,
    /// Read only if there are none.
    #[serde(skip)]
    parent: Option<RepoName>,
    warnings: Vec<String>,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let scope = Scope::find(&args, ui.progress())?;
    match &args.task {
        Some(wanted) => {
            let detail = detail::read(&scope, wanted, ui.progress())?;
            detail.report.warn(usize::MAX, ui);
            if args.json {
                ui.json(&detail)
            } else {
                print(&detail.render(table::terminal_width()), ui)
            }
        }
        None => list(&scope, &args, ui)?,
    }
    if scope.is_elsewhere && !args.json && table::terminal_width().is_some() {
        let clone = scope.hint(Hint::Clone);
        ui.hint(&format!("a replan runs in a clone of the repository; `{clone}` makes one"));
    }
    Ok(Exit::Done)
}

fn list(scope: &Scope, args: &Args, ui: &Ui) -> Result<()> {
    let all = scope.histories.iter().chain(&scope.other_histories);
    let mut histories: Vec<&History> = all.filter(|it| has_started(it)).collect();
    histories.sort_by_cached_key(|stored| {
        let updated = stored.task.current().map(|current| current.updated);
        std::cmp::Reverse((is_open(stored), updated))
    });
    let mut report = Overview::of(&histories, scope);
    let read = survey(scope, args, &mut report, ui);
    report.check_read(read, scope)?;
    report.warn(WARNINGS_SHOWN, ui);
    if args.json {
        ui.json(&report);
        return Ok(());
    }
    let width = table::terminal_width();
    let text = list::render(&report, &histories, width);
    match &report.repository {
        Some(name) if report.pull_requests.is_empty() => {
            let is_narrowed = args.author.is_some() || !args.label.is_empty();
            let matches = if is_narrowed { " matches" } else { "" };
            let tasks = if text.is_empty() { ", and no task is under way" } else { "" };
            ui.progress().note(&format!("No open pull request in {name}{matches}{tasks}."));
        }
        None if text.is_empty() => {
            ui.progress().note("Autoforge has started nothing in this repository.");
        }
        _ => {}
    }
    if let Some(parent) = &report.parent {
        ui.hint(&format!("it is a fork; `git autoforge status -R {parent}` lists its parent's"));
    }
    if !text.is_empty() {
        print(&text, ui);
    }
    Ok(())
}

/// Whether the forge was asked.
fn survey(scope: &Scope, args: &Args, report: &mut Overview, ui: &Ui) -> Result<bool, ForgeError> {
    let Some(host) = scope.host(ui.progress())? else { return Ok(false) };
    let shown = args.limit.map_or(PULLS_READ, |limit| limit as usize);
    let limit = shown.max(PULLS_READ);
    let filter = Filter { author: args.author.clone(), labels: args.label.clone(), limit };
    let listing = host.list_open(&filter)?;
    let config = scope.config(listing.settings_file.as_deref(), &mut report.warnings)?;
    let survey = host.survey(&listing.numbers, &reviews::authors(&config.review))?;
    report.escalate = Some(config.review.escalate);
    if listing.more {
        report.warnings.push(format!(
            "only the {limit} most recently updated pull requests were judged; raise --limit for more"
        ));
    }
    let read = |(summary, mut discussion)| {
        let history = Reviews::history_in(&mut discussion, &config.review, Trust::default());
        Pull::new(summary, history, scope)
    };
    let pulls: Vec<_> = survey.into_iter().map(read).collect();
    let may_loop = |pull: &Pull| {
        let rounds = &pull.history.rounds;
        rounds.len() >= FIRST_ROUND && !rounds[rounds.len() - 1].findings.is_empty()
    };
    report.pull_requests =
        row::rows(&pulls, may_loop, host.provider(), scope, &config, &mut report.warnings);
    report.pull_requests.sort_by_key(PullRow::rank);
    report.more = listing.more || report.pull_requests.len() > shown;
    report.pull_requests.truncate(shown);
    if listing.numbers.is_empty() {
        report.parent = host.repository().ok().and_then(|it| it.parent.clone());
    }
    report.repository = Some(host.name());
    Ok(true)
}

impl Overview {
    fn of(histories: &[&History], scope: &Scope) -> Self {
        let mut report = Self::default();
        let Some((repo, state_dirs)) = scope.repo.as_ref().zip(scope.state_dirs.as_ref()) else {
            return report;
        };
        for stored in histories {
            let mut summary = Summary::of(&stored.task, state_dirs);
            let live = stored.task.open().and_then(|open| lock_holder(repo, &open.task));
            if let Some(pid) = live {
                summary.reason = Some(format!("running, as process {}", pid.as_raw_nonzero()));
                summary.next = Some(format!("git autoforge log {}", stored.task.id));
            }
            if let Err(damage) = stored.check_whole() {
                (summary.reason, summary.next) =
                    (Some(damage.message.clone()), damage.next.clone());
                summary.error = Some(damage);
            }
            report.tasks.push(summary);
        }
        report
    }

    /// Falls back to the journal where the forge could not be read and there is a journal.
    fn check_read(&mut self, read: Result<bool, ForgeError>, scope: &Scope) -> Result<()> {
        self.offline = !matches!(read, Ok(true));
        let error = match read {
            Ok(_) => {
                let unknown = scope.unknown_forge.iter();
                self.warnings.extend(unknown.map(|it| format!("{} ({})", it.message, it.next)));
                return Ok(());
            }
            Err(ForgeError::NotFound { message, .. }) if scope.is_elsewhere => {
                Error::usage(message).with_next(format!(
                    "check the name, and that `{}` shows a login that may see it",
                    scope.hint(Hint::CheckLogin)
                ))
            }
            Err(error) => error.into(),
        };
        if scope.is_elsewhere || error.exit == Exit::Usage {
            return Err(error);
        }
        let next = error.next.map(|next| format!(" ({next})")).unwrap_or_default();
        self.warnings
            .push(format!("offline, so showing the journal alone: {}{next}", error.message));
        Ok(())
    }

    fn warn(&self, most: usize, ui: &Ui) {
        self.warnings.iter().for_each(|warning| ui.progress().warn(warning));
        let mut of_pulls = self.pull_requests.iter().flat_map(|pull| &pull.warnings);
        of_pulls.by_ref().take(most).for_each(|warning| ui.progress().warn(warning));
        if let rest @ 1.. = of_pulls.count() {
            ui.progress().warn(&format!("and {rest} more, which `status N` and --json show"));
        }
    }
}

/// A journal may hold nothing but rulings.
fn has_started(stored: &History) -> bool {
    stored.task.latest().is_some() || stored.unreadable.is_some()
}

/// A damaged journal waits for a person just as an open transaction does.
fn is_open(stored: &History) -> bool {
    stored.task.open().is_some() || stored.unreadable.is_some()
}

fn print(text: &str, ui: &Ui) {
    if table::terminal_width().is_none() {
        return ui.out_raw(text.as_bytes());
    }
    ui.out_styled(text.trim_end());
}
