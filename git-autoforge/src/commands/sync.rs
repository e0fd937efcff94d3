//! `git autoforge sync`

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::json;

use crate::config::Config;
use crate::forge::locate::locate;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::journal::share::{self, Standing};
use crate::journal::{self, TaskLock};
use crate::model::{CommitId, Error, Exit, Result, TaskId};
use crate::ui::Ui;

const EXAMPLES: &str = "\
Examples:
  git autoforge sync
      Fetch the journals of other clones, and push this one's.
  git autoforge sync issue-7 --force
      Give up this clone's version of a journal that has diverged.";

/// Exchange journals with the remote
///
/// Journals, their contexts and the candidates that were agreed for publishing go both ways. A
/// journal that both sides have added to is reported, and the command exits 3.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Only this task [default: all]
    task: Option<String>,
    /// Where they have diverged, adopt the remote's journal and keep this one under another ref
    #[arg(long)]
    force: bool,
    /// Print what happened to each task as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    task: TaskId,
    result: &'static str,
    /// The ref that keeps a journal that was given up.
    saved_as: Option<String>,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let repo = Repo::discover()?;
    let remote = locate(&repo, &Config::with_file(&repo, "")?)?.remote.ok_or_else(|| {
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
        let (result, saved_as) = exchange(&repo, &remote, task, theirs.get(task), args.force)?;
        if !args.json {
            let saved = saved_as
                .as_ref()
                .map(|name| format!("; this clone's is kept as {name}"))
                .unwrap_or_default();
            ui.out(&format!("{task}: {result}{saved}"));
        }
        rows.push(Row { task: task.clone(), result, saved_as });
    }
    let error =
        rows.iter().find(|row| row.result == DIVERGED).map(|row| share::diverged(&row.task));
    error.iter().for_each(|error| ui.error(error));
    if args.json {
        ui.json(&error.iter().fold(json!({ "tasks": rows }), |mut document, error| {
            document["error"] = json!(error);
            document
        }));
    }
    Ok(error.map_or(Exit::Done, |error| error.exit))
}

const DIVERGED: &str = "diverged";

fn exchange(
    repo: &Repo,
    remote: &Remote,
    task: &TaskId,
    theirs: Option<&CommitId>,
    force: bool,
) -> Result<(&'static str, Option<String>)> {
    let Ok(_lock) = TaskLock::try_take(repo, task)? else { return Ok(("busy", None)) };
    let result = match share::pull(repo, remote, task, theirs)? {
        Standing::Same => "up to date",
        Standing::Fetched => "fetched",
        Standing::Diverged(theirs) if force => {
            return Ok(("adopted", share::adopt(repo, remote, task, &theirs)?));
        }
        Standing::Diverged(_) => DIVERGED,
        Standing::Ahead => match (journal::read(repo, task)?, theirs) {
            (history, _) if history.damage.is_none() => match history.push(repo, remote) {
                Err(error) if error.exit == Exit::Paused => DIVERGED,
                pushed => pushed.map(|()| "pushed")?,
            },
            (_, Some(theirs)) if force => {
                return Ok(("adopted", share::adopt(repo, remote, task, theirs)?));
            }
            _ => "damaged, so not pushed",
        },
    };
    Ok((result, None))
}
