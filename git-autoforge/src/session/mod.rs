//! One process's hold on one task: its lock, its journal and its workspace.

mod abort;
mod begin;
pub mod cleanup;
pub mod decide;
mod guidance;
mod moved;
mod resume;
mod ruling;
mod take_over;

pub use begin::begin;
pub use resume::{Continuation, Resumed, choose_task, shared_history};
pub use ruling::fetch_if_free;
pub use take_over::fetch_what_it_names;

use crate::engine::{Driver, Flags};
use crate::gate::Gate;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::job::LocalExecutor;
use crate::journal::share::{self, SyncState};
use crate::journal::{self, History, Journal, Notes, TaskLock};
use crate::model::{Error, Result, TaskId};
use crate::process::interrupt;
use crate::ui::{Ui, program_name};
use crate::workspace::Workspace;

pub struct Session<'a> {
    pub workspace: Workspace,
    pub journal: Journal<'static>,
    pub ui: &'a Ui,
    _lock: TaskLock,
}

/// Reads a task's journal, first catching up with `shared`. The caller holds the task's lock.
fn fresh_history(repo: &Repo, task: &TaskId, shared: Option<&Remote>) -> Result<History> {
    if let Some(remote) = shared
        && let SyncState::Diverged(_) =
            share::pull(repo, remote, task, share::list(remote)?.get(task))?
    {
        return Err(share::diverged(task));
    }
    let history = journal::read(repo, task)?;
    history.check_whole().map(|()| history)
}

impl<'a> Session<'a> {
    /// Takes a task in order to start something on it.
    pub fn open(workspace: Workspace, task: &TaskId, ui: &'a Ui) -> Result<Self> {
        let lock = TaskLock::take(&workspace.repo, task)?;
        let history = fresh_history(&workspace.repo, task, workspace.shared_remote())?;
        if let (Some(open), Some(current)) = (history.task.open(), history.task.current()) {
            let resume_with = match journal::this_clone(&workspace.repo)? {
                here if here.id == open.holder.id => {
                    current.resume_with().unwrap_or(journal::ResumeWith::Continue)
                }
                _ => journal::ResumeWith::TakeOver,
            };
            return Err(Error::paused(format!(
                "{task} already has an open {} (at {}, held by {}); --continue it or --abort it",
                open.plan.kind.as_str(),
                open.stage,
                open.holder.name
            ))
            .with_next(current.command_for(resume_with)));
        }
        Self::with(workspace, history, lock, ui)
    }

    pub fn with(
        workspace: Workspace,
        history: History,
        lock: TaskLock,
        ui: &'a Ui,
    ) -> Result<Self> {
        workspace.state_dirs.claim();
        let journal = Notes::open(
            workspace.repo.clone(),
            Gate::new(&workspace.config.gate)?,
            history,
            workspace.shared_remote().cloned(),
        )?;
        Ok(Self { workspace, journal, ui, _lock: lock })
    }

    fn record_all(&mut self, events: decide::Events) -> Result<()> {
        events.into_iter().try_for_each(|(id, event)| self.journal.record(&id, event))
    }

    /// Runs `act` with a driver. From here on, signals stop the work cleanly.
    pub fn drive<T>(
        &mut self,
        flags: Flags,
        act: impl FnOnce(&mut Driver<'_, '_>, &Workspace) -> Result<T>,
    ) -> Result<T> {
        interrupt::catch();
        let executor = LocalExecutor { workspace: &self.workspace, ui: self.ui };
        let mut driver = Driver {
            journal: &mut self.journal,
            ports: executor.ports(),
            config: &self.workspace.engine_config()?,
            progress: self.ui.progress(),
            flags,
        };
        let outcome = act(&mut driver, &self.workspace);
        self.leave(outcome.is_ok());
        outcome
    }

    /// Cleans up and tells other clones how things were left. Neither changes the outcome.
    fn leave(&mut self, went_well: bool) {
        let (task, progress) = (self.journal.task(), self.ui.progress());
        for transaction in &task.transactions {
            if let Err(error) = cleanup::remove_finished(&self.workspace, transaction)
                .and_then(|()| journal::mark_superseded(&self.workspace.repo, transaction))
            {
                progress.warn(&error.message);
            }
        }
        // While the user's config is under suspicion, not even the journal is pushed.
        let is_trusted = task.current().is_none_or(|current| current.watch.is_none());
        if is_trusted
            && went_well
            && let Err(error) = self.journal.share()
        {
            progress.warn(&format!("{}; see `{} sync`", error.message, program_name()));
        }
    }
}
