//! A replan in three CI jobs, so that no job has both a write token and the
//! project's code running in it.
//!
//! `claim` and `publish` hold the token and run nothing of the project's. `work` runs the agent and
//! the validation, and can only leave a bundle behind, which `publish` does not trust.

mod claim;
mod publish;
mod verify_bundle;
mod work;

use std::fmt;
use std::str::FromStr;

pub use claim::{Claim, claim, recover};
pub use publish::publish;
pub use work::work;

use crate::forge::{Connection, RemoteChoice};
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::journal::share::{self, SyncState};
use crate::journal::{self, Event, History, Holder, TaskLock, Transaction};
use crate::model::{Error, Result, TaskId, TransactionId};
use crate::session::{Session, fetch_what_it_names};
use crate::ui::Ui;
use crate::workspace::{Mode, Workspace};

/// Starts the id of a holder that is a job. Only such a lock is ever released automatically.
const JOB_PREFIX: &str = "ci-";

/// Names one transaction, so that a job that starts late cannot act on a newer one. It is safe as
/// a word of a shell line and as the name of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub task: TaskId,
    pub transaction: TransactionId,
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.task, self.transaction)
    }
}

impl FromStr for Ticket {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (task, transaction) = text
            .rsplit_once('.')
            .ok_or_else(|| Error::usage("a ticket is TASK.TRANSACTION, as `ci claim` prints it"))?;
        Ok(Self { task: task.parse()?, transaction: transaction.parse()? })
    }
}

fn as_job(holder: Holder) -> Holder {
    Holder { id: format!("{JOB_PREFIX}{}", holder.id), name: "a CI job".into(), ..holder }
}

fn is_held_by_a_job(transaction: &Transaction) -> bool {
    transaction.holder.id.starts_with(JOB_PREFIX)
}

fn notes_ref(task: &TaskId) -> String {
    format!("refs/notes/autoforge/{task}")
}

fn shared_remote(repo: &Repo) -> Result<Remote> {
    RemoteChoice::of(repo)?.remote.ok_or_else(|| {
        Error::usage("there is no remote through which the jobs could share the journal")
            .with_next("git remote add origin URL")
    })
}

/// A task's journal as the remote has it, under this clone's lock.
struct Shared {
    history: History,
    lock: TaskLock,
}

impl Shared {
    fn fetch(repo: &Repo, task: &TaskId) -> Result<Self> {
        let (remote, lock) = (shared_remote(repo)?, TaskLock::take(repo, task)?);
        match share::pull(repo, &remote, task, share::list(&remote)?.get(task))? {
            SyncState::Same | SyncState::Fetched => {}
            SyncState::Ahead | SyncState::Diverged(_) => {
                return Err(Error::usage(format!(
                    "this clone's journal of {task} has entries that are not on the remote"
                ))
                .with_next("run each `ci` command in a fresh clone"));
            }
        }
        let history = journal::read(repo, task)?;
        history.check_whole().map(|()| Self { history, lock })
    }

    /// The ticket's transaction, if it is still open. A person may have taken it over.
    fn redeem(&self, ticket: &Ticket) -> Result<Option<Transaction>> {
        let transaction = self.history.task.transaction(&ticket.transaction).ok_or_else(|| {
            Error::usage(format!("no such ticket in the shared journal: {ticket}"))
                .with_next("use a ticket that `git autoforge ci claim` printed")
        })?;
        if transaction.stage.is_final() {
            return Ok(None);
        }
        if !is_held_by_a_job(transaction) {
            let message = format!("{} is held by {}", ticket.task, transaction.holder.name);
            return Err(
                Error::paused(message).with_next(format!("git autoforge log {}", ticket.task))
            );
        }
        Ok(Some(transaction.clone()))
    }

    fn open<'a>(
        self,
        repo: &Repo,
        transaction: &Transaction,
        mode: Mode,
        ui: &'a Ui,
    ) -> Result<Session<'a>> {
        let plan = &transaction.plan;
        let connection =
            Connection::resume(repo, plan.forge_repo.as_ref(), &plan.base_branch, ui.progress())?;
        fetch_what_it_names(repo, &connection, &self.history.task)?;
        let mut workspace =
            Workspace::new(repo.clone(), connection, &plan.base, Some(transaction))?;
        workspace.mode = mode;
        Session::with(workspace, self.history, self.lock, ui)
    }
}

/// Ends a transaction that has published nothing, so that the task is free again.
fn release(session: &mut Session<'_>, id: &TransactionId, why: &str) -> Result<()> {
    session.journal.record(id, Event::warning(why.into()))?;
    session.journal.record(id, Event::Aborted { published: Vec::new(), in_doubt: Vec::new() })?;
    session.journal.share()
}
