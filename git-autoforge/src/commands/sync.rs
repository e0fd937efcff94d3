//! `git autoforge sync`

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::json;

use crate::forge::RemoteChoice;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::journal::share::{self, SyncState};
use crate::journal::{self, History, TaskLock, Unreadable};
use crate::model::{CommitId, Error, Exit, Result, TaskId};
use crate::session::cleanup;
use crate::ui::Ui;

const EXAMPLES: &str = "\
Examples:
  git autoforge sync
      Fetch the journals of other clones, and push this one's.
  git autoforge sync issue-7 --force
      Discard this clone's version of a journal that has diverged.";

/// Exchange journals with the remote, so that another clone can continue the work
///
/// Journals, their contexts and the candidates that were approved for publishing are fetched and
/// pushed. A journal that is damaged, or that both sides have added to, is reported, and the
/// command exits 3.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Only this task, such as issue-7 [default: all]
    task: Option<String>,
    /// If both sides have added to a journal, adopt the remote's, and keep this clone's under another ref
    #[arg(long, hide_short_help = true)]
    force: bool,
    /// Print what happened to each task as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    task: TaskId,
    result: &'static str,
    /// The ref that keeps a journal that was replaced.
    saved_as: Option<String>,
    #[serde(skip)]
    problem: Option<Error>,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let repo = Repo::discover()?;
    let remote = RemoteChoice::of(&repo)?.remote.ok_or_else(|| {
        Error::usage("there is no remote to exchange journals with")
            .with_next("git remote add origin URL")
    })?;
    let (ours, theirs) = (journal::read_all(&repo)?, share::list(&remote)?);
    let mut tasks: BTreeSet<_> =
        ours.iter().map(|history| &history.task.id).chain(theirs.keys()).collect();
    if let Some(wanted) = args.task.as_deref() {
        let by_name = |task: &&TaskId| journal::Task::new((*task).clone()).answers_to(wanted);
        tasks = match tasks.into_iter().find(by_name) {
            Some(task) => [task].into(),
            None => [&journal::find_task(&ours, Some(wanted))?.task.id].into(),
        };
    }
    let mut rows = Vec::new();
    for task in tasks {
        let row = exchange(&repo, &remote, task, theirs.get(task), args.force)?;
        if !args.json {
            let saved = row
                .saved_as
                .as_ref()
                .map(|name| format!("; this clone's is kept as {name}"))
                .unwrap_or_default();
            ui.out(&format!("{task}: {}{saved}", row.result));
        }
        rows.push(row);
    }
    let error = rows.iter().find_map(|row| row.problem.as_ref());
    error.iter().for_each(|error| ui.error(error));
    if args.json {
        ui.json(&error.iter().fold(json!({ "tasks": rows }), |mut document, error| {
            document["error"] = json!(error);
            document
        }));
    }
    Ok(error.map_or(Exit::Done, |error| error.exit))
}

/// So that this clone's hook also warns of a branch that another clone replaced.
fn mark_superseded(repo: &Repo, history: &History) -> Result<()> {
    history.task.transactions.iter().try_for_each(|it| journal::mark_superseded(repo, it))
}

fn exchange(
    repo: &Repo,
    remote: &Remote,
    task: &TaskId,
    theirs: Option<&CommitId>,
    force: bool,
) -> Result<Row> {
    let row = |result| Row { task: task.clone(), result, saved_as: None, problem: None };
    let diverged = || Row { problem: Some(share::diverged(task)), ..row("diverged") };
    let Ok(_lock) = TaskLock::try_take(repo, task)? else { return Ok(row("busy")) };
    let sync_state = share::pull(repo, remote, task, theirs)?;
    let history = journal::read(repo, task)?;
    let damage = history.check_whole().err();
    let replacement = match &sync_state {
        SyncState::Diverged(theirs) => Some(theirs),
        // What a newer release wrote is valid, and may record steps that ran.
        SyncState::Ahead if matches!(history.unreadable, Some(Unreadable::Damaged(_))) => theirs,
        _ => None,
    };
    if let Some(theirs) = replacement.filter(|_| force) {
        // The remote's journal does not know of them, so nobody would collect or stop them.
        cleanup::stop_jobs(repo, task)?;
        let saved_as = share::adopt(repo, remote, task, theirs)?;
        mark_superseded(repo, &journal::read(repo, task)?)?;
        return Ok(Row { saved_as, ..row("adopted") });
    }
    mark_superseded(repo, &history)?;
    Ok(match sync_state {
        SyncState::Diverged(_) => diverged(),
        _ if damage.is_some() => Row { problem: damage, ..row("damaged") },
        SyncState::Same => row("up to date"),
        SyncState::Fetched => row("fetched"),
        SyncState::Ahead => match history.push(repo, remote) {
            Err(error) if error.exit == Exit::Paused => diverged(),
            pushed => pushed.map(|()| row("pushed"))?,
        },
    })
}
