//! A controller's hold on one task: its lock, its journal and its ground.

pub mod cleanup;
mod resume;

pub use resume::{Continuation, Resumed, choose_task, fetch_what_it_names};

use crate::engine::{Driver, Flags};
use crate::gate::Gate;
use crate::git::remote::Remote;
use crate::git::{Repo, checkout};
use crate::job::{LocalExecutor, PhaseSpec};
use crate::journal::share::{self, SyncState};
use crate::journal::{self, Event, History, Journal, Notes, Plan, TaskLock};
use crate::model::{Error, Result, TaskId, TransactionId};
use crate::process::interrupt;
use crate::ui::Ui;
use crate::workspace::Workspace;

pub struct Session<'a> {
    pub workspace: Workspace,
    pub journal: Journal<'static>,
    pub ui: &'a Ui,
    _lock: TaskLock,
}

/// Reads a task's journal, first catching up with `shared`. The caller holds the task's lock.
pub fn fresh_history(repo: &Repo, task: &TaskId, shared: Option<&Remote>) -> Result<History> {
    if let Some(remote) = shared
        && let SyncState::Diverged(_) =
            share::pull(repo, remote, task, share::list(remote)?.get(task))?
    {
        return Err(share::diverged(task));
    }
    let history = journal::read(repo, task)?;
    history.check_whole().map(|()| history)
}

impl Workspace {
    /// The remote through which journals are shared, if they are.
    pub fn shared_remote(&self) -> Option<&Remote> {
        self.connection.remote().filter(|_| self.config.share_journal)
    }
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
        let journal = Notes::open(
            workspace.repo.clone(),
            Gate::new(&workspace.config.gate)?,
            history,
            workspace.shared_remote().cloned(),
        )?;
        Ok(Self { workspace, journal, ui, _lock: lock })
    }

    /// Lends out a driver. From here on, signals stop the work in good order.
    pub fn drive<T>(
        &mut self,
        phase_spec: &dyn PhaseSpec,
        flags: Flags,
        act: impl FnOnce(&mut Driver<'_, '_>, &Workspace) -> Result<T>,
    ) -> Result<T> {
        interrupt::catch();
        let mut driver = Driver {
            journal: &mut self.journal,
            forge: self.workspace.connection.forge(),
            executor: &LocalExecutor { workspace: &self.workspace, phase_spec, ui: self.ui },
            config: &self.workspace.engine_config()?,
            progress: self.ui.progress(),
            flags,
        };
        let outcome = act(&mut driver, &self.workspace);
        self.leave(outcome.is_ok());
        outcome
    }

    /// Tidies up and tells other clones how things were left. Neither changes the outcome.
    fn leave(&mut self, went_well: bool) {
        let (task, progress) = (self.journal.task(), self.ui.progress());
        for transaction in &task.transactions {
            if let Err(error) = self
                .workspace
                .clean_up(transaction)
                .and_then(|()| journal::mark_superseded(&self.workspace.repo, transaction))
            {
                progress.warn(&error.message);
            }
        }
        // While the operator's config is under suspicion, not even the journal is pushed.
        let is_trusted = task.current().is_none_or(|current| current.watch.is_none());
        if is_trusted
            && went_well
            && let Err(error) = self.journal.share()
        {
            progress.warn(&format!("{}; see `git autoforge sync`", error.message));
        }
    }
}

impl Workspace {
    /// Sets a transaction up and journals it. Nothing is journaled unless all is ready.
    pub fn begin(
        &self,
        journal: &mut Journal<'_>,
        id: &TransactionId,
        plan: Plan,
        progress: &crate::ui::Progress,
    ) -> Result<()> {
        let task = journal.task().id.clone();
        interrupt::catch();
        let prepare = || {
            self.preflight(&plan, progress)?;
            self.save_settings(&task, id)?;
            if let Some(spec) = &plan.spec {
                let worktree =
                    self.state_dirs.job(&task, id, 0).join(crate::config::StateDirs::WORKTREE);
                self.make_worktree(&worktree, &spec.start, progress)?;
            }
            let named = [&plan.base, &plan.context]
                .into_iter()
                .chain(plan.source.as_ref().map(|source| &source.head));
            named.into_iter().try_for_each(|commit| journal::pin(&self.repo, &task, commit))
        };
        if let Err(error) = prepare() {
            let _ = checkout::remove(&self.state_dirs.transaction(&task, id));
            return Err(if interrupt::requested() {
                Error::paused("interrupted before anything was started")
                    .with_next("run the same command again")
            } else {
                error
            });
        }
        journal.record(id, Event::Prepared { plan: Box::new(plan) })?;
        // Take the lock between clones now, before an agent's hour is spent on a race that is lost.
        journal.share()
    }
}
