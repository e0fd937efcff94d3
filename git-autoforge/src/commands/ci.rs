//! `git autoforge ci`

use std::path::PathBuf;

use serde_json::json;

use super::report::Reporter;
use crate::ci::{self, Claim, Ticket};
use crate::git::Repo;
use crate::journal::{Task, Transaction};
use crate::model::{Error, Exit, PrNumber, Result};
use crate::ui::Ui;

const EXAMPLES: &str = r#"Examples:
  ticket=$(git autoforge ci claim 12)
      In a job with a write token: lock the task of pull request 12, if it is stuck.
  git autoforge ci work "$ticket" --bundle work.bundle
      In a job without one: run the agent and the validation.
  git autoforge ci publish "$ticket" --bundle work.bundle
      In a job with a write token: check the bundle and publish, or unlock the task."#;

/// Replan in three CI jobs, keeping the write token away from the project's code
///
/// These are the steps of the workflow that `git autoforge init --actions` writes. Each runs in a
/// fresh clone. The journal on the remote is the lock, whatever `journal.share` says.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    step: CiJob,
}

#[derive(clap::Subcommand)]
enum CiJob {
    /// Lock the tasks of stuck pull requests, and print a ticket for each
    ///
    /// Reads the reviews and pushes the plan and the context. It runs none of the project's code,
    /// not even `validation.setup`. A commit is skipped if its replan was rejected or blocked, or if
    /// 3 replans of it did not finish.
    ///
    /// First it unlocks the tasks of jobs that died. One that had begun to publish gets a ticket, so
    /// that it is finished. A task that a person holds is never touched.
    Claim(Claims),
    /// Run the agent, the validation and the proof, and write the journal and the candidate to a bundle
    ///
    /// It needs only read access to the remote, and publishes nothing.
    Work(JobArgs),
    /// Check a bundle, and publish its candidate without asking
    ///
    /// The bundle may only add entries about the agent, the checks and the proof to the shared
    /// journal. The acceptance rules and the gate run again; none of the project's code does. Run it
    /// even if there is no bundle, as it then unlocks the task.
    Publish(JobArgs),
}

#[derive(clap::Args)]
struct Claims {
    /// Pull requests to replan if they are stuck
    #[arg(value_name = "PR")]
    pulls: Vec<u64>,
    /// A pull request to replan even if it is not stuck
    #[arg(long, value_name = "PR")]
    wanted: Vec<u64>,
    /// Start at most this many replans
    #[arg(long, value_name = "N", default_value_t = 5)]
    limit: usize,
    /// Treat a job as dead once its task has not changed for this long
    #[arg(long, value_name = "TIME", default_value = "6h", value_parser = humantime::parse_duration)]
    stale_after: std::time::Duration,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct JobArgs {
    /// A ticket that `ci claim` printed
    ticket: Ticket,
    /// The bundle that goes from `work` to `publish`
    #[arg(long, value_name = "FILE")]
    bundle: PathBuf,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let repo = Repo::discover()?;
    let reporter = |args: &JobArgs| Reporter {
        ui,
        repo: repo.clone(),
        json: args.json,
        task: Some(args.ticket.task.clone()),
    };
    match args.step {
        CiJob::Claim(claims) => claim(&claims, &repo, ui),
        CiJob::Work(args) => Ok(reporter(&args).settle(work(&args, &reporter(&args)))),
        CiJob::Publish(args) => {
            let task = ci::publish(&repo, &args.ticket, &args.bundle, ui);
            let reporter = reporter(&args);
            Ok(reporter.settle(task.and_then(|task| report(&args, &task, &reporter))))
        }
    }
}

fn work(args: &JobArgs, reporter: &Reporter<'_>) -> Result<Exit> {
    let task = ci::work(&reporter.repo, &args.ticket, &args.bundle, reporter.ui)?;
    let is_ready = |it: &Transaction| {
        !it.stage.is_final() && it.pause.is_none() && it.job().is_some_and(|job| job.is_accepted())
    };
    if !task.transaction(&args.ticket.transaction).is_some_and(is_ready) {
        return report(args, &task, reporter);
    }
    if args.json {
        reporter.ui.json(&reporter.summary(&task)?);
    } else {
        reporter.ui.out(&format!("{}: accepted, and ready for `ci publish`", task.id));
    }
    Ok(Exit::Done)
}

/// Reports the ticket's own transaction, although others may have been started since.
fn report(args: &JobArgs, task: &Task, reporter: &Reporter<'_>) -> Result<Exit> {
    let mut task = task.clone();
    while task.transactions.pop_if(|last| last.id != args.ticket.transaction).is_some() {}
    reporter.report(&task)
}

/// One pull request's failure sets the exit status, but the others still get their tickets.
fn claim(args: &Claims, repo: &Repo, ui: &Ui) -> Result<Exit> {
    let mut tickets = ci::recover(repo, args.stale_after, ui)?;
    let (most, mut left, mut failure) =
        (tickets.len().saturating_add(args.limit), Vec::new(), None);
    let unwanted = args.pulls.iter().filter(|number| !args.wanted.contains(number));
    for number in args.wanted.iter().chain(unwanted).copied().map(PrNumber) {
        let claimed = if tickets.len() < most {
            ci::claim(repo, number, args.wanted.contains(&number.0), ui)
        } else {
            Ok(Claim::Left("--limit is reached".into()))
        };
        let (mut remedy, mut next) = (None, None);
        let reason = match claimed {
            Ok(Claim::Taken(ticket)) => {
                tickets.push(ticket);
                continue;
            }
            Ok(Claim::OtherRemedy(judgement)) => {
                (remedy, next) = (Some(judgement.remedy), judgement.next.clone());
                judgement.why_paused("it")
            }
            Ok(Claim::Left(reason)) | Err(Error { exit: Exit::Paused, message: reason, .. }) => {
                reason
            }
            Err(error) => failure.insert(error).message.clone(),
        };
        ui.progress().note(&format!("skipped {number}: {reason}"));
        left.push(json!({ "number": number, "reason": reason, "remedy": remedy, "next": next }));
    }
    let tickets: Vec<_> = tickets.iter().map(Ticket::to_string).collect();
    let mut document = json!({ "tickets": tickets, "left": left });
    if let Some(error) = &failure {
        ui.error(error);
        document["error"] = json!(error);
    }
    if args.json {
        ui.json(&document);
    } else {
        tickets.iter().for_each(|ticket| ui.out(ticket));
    }
    Ok(failure.map_or(Exit::Done, |error| error.exit))
}
