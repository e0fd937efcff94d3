//! A controller's hold on one task: its lock, its journal and its ground.

use super::bench::Bench;
use super::{Craft, Driver, Ground, Intent};
use crate::gate::Gate;
use crate::git::Repo;
use crate::git::checkout;
use crate::git::remote::Remote;
use crate::journal::share::{self, Standing};
use crate::journal::{self, Event, History, Journal, Notes, Plan, TaskLock};
use crate::model::{Error, Result, TaskId, TransactionId};
use crate::process::interrupt;
use crate::ui::Ui;

pub struct Session<'a> {
    pub ground: Ground,
    pub journal: Journal<'static>,
    pub ui: &'a Ui,
    _lock: TaskLock,
}

/// Reads a task's journal, first catching up with `shared`. The caller holds the task's lock.
pub(super) fn fresh_history(
    repo: &Repo,
    task: &TaskId,
    shared: Option<&Remote>,
) -> Result<History> {
    if let Some(remote) = shared
        && let Standing::Diverged(_) =
            share::pull(repo, remote, task, share::list(remote)?.get(task))?
    {
        return Err(share::diverged(task));
    }
    let history = journal::read(repo, task)?;
    history.check_whole().map(|()| history)
}

impl Ground {
    /// The remote through which journals are shared, if they are.
    pub fn shared_remote(&self) -> Option<&Remote> {
        self.connection.remote().filter(|_| self.config.share_journal)
    }
}

impl<'a> Session<'a> {
    /// Takes a task in order to start something on it.
    pub fn open(ground: Ground, task: &TaskId, ui: &'a Ui) -> Result<Self> {
        let lock = TaskLock::take(&ground.repo, task)?;
        let history = fresh_history(&ground.repo, task, ground.shared_remote())?;
        if let (Some(open), Some(current)) = (history.task.open(), history.task.current()) {
            let way_out = match journal::this_clone(&ground.repo)? {
                here if here.id == open.holder.id => {
                    current.way_out().unwrap_or(journal::WayOut::Continue)
                }
                _ => journal::WayOut::TakeOver,
            };
            return Err(Error::paused(format!(
                "{task} already has an open {} (at {}, held by {}); --continue it or --abort it",
                open.plan.kind.as_str(),
                open.stage,
                open.holder.name
            ))
            .with_next(current.command_for(way_out)));
        }
        Self::with(ground, history, lock, ui)
    }

    pub fn with(ground: Ground, history: History, lock: TaskLock, ui: &'a Ui) -> Result<Self> {
        let journal = Notes::open(
            ground.repo.clone(),
            Gate::new(&ground.config.gate)?,
            history,
            ground.shared_remote().cloned(),
        )?;
        Ok(Self { ground, journal, ui, _lock: lock })
    }

    /// Lends out a driver. From here on, signals stop the work in good order.
    pub fn drive<T>(
        &mut self,
        craft: &dyn Craft,
        intent: Intent,
        act: impl FnOnce(&mut Driver<'_, '_>, &Ground) -> Result<T>,
    ) -> Result<T> {
        interrupt::catch();
        let mut driver = Driver {
            journal: &mut self.journal,
            forge: self.ground.connection.forge(),
            workshop: &Bench { ground: &self.ground, craft, ui: self.ui },
            rules: &self.ground.rules()?,
            progress: self.ui.progress(),
            intent,
        };
        let outcome = act(&mut driver, &self.ground);
        self.leave(outcome.is_ok());
        outcome
    }

    /// Tidies up and tells other clones how things were left. Neither changes the outcome.
    fn leave(&mut self, went_well: bool) {
        let (task, progress) = (self.journal.task(), self.ui.progress());
        for transaction in &task.transactions {
            if let Err(error) = self
                .ground
                .tidy(transaction)
                .and_then(|()| journal::mark_superseded(&self.ground.repo, transaction))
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

impl Ground {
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
            if let Some(assignment) = &plan.assignment {
                let worktree = self.places.job(&task, id, 0).join(crate::config::Places::WORKTREE);
                self.make_worktree(&worktree, &assignment.start, progress)?;
            }
            let named = [&plan.base, &plan.context]
                .into_iter()
                .chain(plan.source.as_ref().map(|source| &source.head));
            named.into_iter().try_for_each(|commit| journal::pin(&self.repo, &task, commit))
        };
        if let Err(error) = prepare() {
            let _ = checkout::remove(&self.places.transaction(&task, id));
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
