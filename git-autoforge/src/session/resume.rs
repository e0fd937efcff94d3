//! `--continue`: opens a transaction again.

use std::path::PathBuf;

use super::decide::{self, JobFiles, Submission};
use super::{Session, fetch_what_it_names, fresh_history};
use crate::agent::Agent;
use crate::agent::Role;
use crate::config::{Config, user_file};
use crate::forge::{Connection, RemoteChoice};
use crate::git::remote::Remote;
use crate::git::{Repo, checkout};
use crate::job::{
    JobDirs, edited_design, repository_changes_since, result_was_edited, submit_result,
};
use crate::journal::{
    self, History, ResumeWith, Resumption, Task, TaskLock, Transaction, TransactionKind, share,
};
use crate::model::{Error, Result, TaskId};
use crate::phase::JobView;
use crate::ui::Ui;
use crate::workspace::Workspace;

/// The flags of `--continue`.
#[derive(Clone, Debug, Default)]
pub struct Continuation {
    pub resumption: Resumption,
    pub result: Option<PathBuf>,
    pub take_over: bool,
    pub force: bool,
}

pub enum Resumed<'a> {
    Open(Box<Session<'a>>),
    /// It has ended, and nothing was written.
    Ended(Box<Task>),
}

/// The task that `--continue` or `--abort` means, looking at the remote if it is not here.
pub fn choose_task(repo: &Repo, wanted: Option<&str>) -> Result<TaskId> {
    let here = journal::read_all(repo)?;
    super::moved::reconnect_worktrees(repo, &here)?;
    let found = journal::find_task(&here, wanted);
    if found.as_ref().is_ok_and(|history| history.task.open().is_some() || wanted.is_some()) {
        return found.map(|history| history.task.id.clone());
    }
    if here.iter().all(|history| history.task.open().is_none_or(|open| open.watch.is_none()))
        && let Some(remote) = sharing_remote(repo, None)?
    {
        for (task, tip) in share::list(&remote)? {
            if let Ok(_lock) = TaskLock::try_take(repo, &task)? {
                share::pull(repo, &remote, &task, Some(&tip))?;
            }
        }
    }
    journal::find_task(&journal::read_all(repo)?, wanted).map(|history| history.task.id.clone())
}

/// The remote, if the user's settings or the transaction's say that journals are shared.
fn sharing_remote(repo: &Repo, transaction: Option<&Transaction>) -> Result<Option<Remote>> {
    // A file that is broken in the working tree must not hold up a transaction that does not use it.
    let config = match transaction {
        Some(transaction) => Config::with_file(repo, &transaction.plan.settings),
        None => Config::load(repo),
    };
    let config = config.or_else(|_| Config::without_file(repo))?;
    if !config.journal.share {
        return Ok(None);
    }
    let forge_repo = transaction.and_then(|transaction| transaction.plan.forge_repo.as_ref());
    Ok(RemoteChoice::with(repo, &config.forge)?.follow_plan(forge_repo).remote)
}

/// The task's journal, with what other clones have added if it is shared.
pub(super) fn catch_up(repo: &Repo, task: &TaskId, force: bool) -> Result<History> {
    let local = fresh_history(repo, task, None)?;
    // Fetching would run whatever was planted; the driver names it and pauses.
    let may_fetch = force || tampering(repo, &local.task)?.is_empty();
    match sharing_remote(repo, local.task.latest())?.filter(|_| may_fetch) {
        Some(remote) => fresh_history(repo, task, Some(&remote)),
        None => Ok(local),
    }
}

/// [`catch_up`], for a caller that does not hold the task yet.
pub fn shared_history(repo: &Repo, task: &TaskId) -> Result<History> {
    let _lock = TaskLock::take(repo, task)?;
    catch_up(repo, task, false)
}

/// How the user's hooks and config differ from what the open transaction noted.
pub(super) fn tampering(repo: &Repo, task: &Task) -> Result<Vec<String>> {
    let here = journal::this_clone(repo)?;
    let watch =
        task.open().filter(|open| open.holder.id == here.id).and_then(|open| open.watch.as_ref());
    watch.map_or(Ok(Vec::new()), |snapshot| repository_changes_since(repo, snapshot))
}

impl<'a> Session<'a> {
    /// Takes the task and journals that it continues.
    pub fn resume(
        repo: Repo,
        task: &TaskId,
        kind: TransactionKind,
        flags: &Continuation,
        ui: &'a Ui,
    ) -> Result<Resumed<'a>> {
        let result =
            flags.result.as_ref().map(|path| user_file::read(path, "result file")).transpose()?;
        let lock = TaskLock::take(&repo, task)?;
        let here = journal::this_clone(&repo)?;
        let may_reopen = |it: &Transaction| {
            kind == TransactionKind::Run && decide::may_look_again(it, &here, flags.take_over)
        };
        let history = catch_up(&repo, task, flags.force)?;
        let resumption = decide::admit_guidance(&history.task, &flags.resumption)?;
        let continues =
            |it: &Transaction| decide::can_continue(it, resumption.retry) || may_reopen(it);
        let resumed =
            Self::reopen(repo, history, (kind, ResumeWith::Continue), lock, flags, continues, ui)?;
        let Resumed::Open(mut session) = resumed else { return Ok(resumed) };
        session.record_resumption(&resumption, result)?;
        session.apply_new_rulings()?;
        Ok(Resumed::Open(session))
    }

    pub(super) fn reopen(
        repo: Repo,
        history: History,
        (kind, resume_with): (TransactionKind, ResumeWith),
        lock: TaskLock,
        flags: &Continuation,
        continues: impl Fn(&Transaction) -> bool,
        ui: &'a Ui,
    ) -> Result<Resumed<'a>> {
        let task = &history.task.id;
        let Some(outer) = history.task.latest() else {
            return Err(Error::usage(format!("nothing was started for {task}"))
                .with_next("git autoforge status"));
        };
        if !continues(outer) {
            return Ok(Resumed::Ended(Box::new(history.task)));
        }
        if outer.plan.command() != kind {
            return Err(Error::usage(format!(
                "{task} is in a {}, not a {}",
                outer.plan.command().as_str(),
                kind.as_str()
            ))
            .with_next(outer.command_for(resume_with)));
        }
        let must_claim = decide::must_claim(outer, &journal::this_clone(&repo)?, flags.take_over)?;
        let plan = &outer.plan;
        let connection =
            Connection::resume(&repo, plan.forge_repo.as_ref(), &plan.base_branch, ui.progress())?;
        if must_claim {
            fetch_what_it_names(&repo, &connection, &history.task)?;
        }
        let workspace = Workspace::new(repo, connection, &outer.plan.base, Some(outer))?;
        let mut session = Self::with(workspace, history, lock, ui)?;
        if must_claim {
            session.claim()?;
        }
        Ok(Resumed::Open(Box::new(session)))
    }

    fn record_resumption(&mut self, flags: &Resumption, result: Option<String>) -> Result<()> {
        let (config, task) = (&self.workspace.config, self.journal.task());
        let reviewer = flags.reviewer.as_deref().filter(|name| *name != journal::NO_REVIEWER);
        for (name, settings) in
            [(flags.agent.as_deref(), &config.agent), (reviewer, &config.reviewer)]
        {
            if name.is_some() {
                Agent::choose(name, settings)?;
            }
        }
        if let Some(outer) = task.latest() {
            let options = outer.options.resumed_with(flags);
            self.workspace.agents(&options).check_budget(&outer.plan)?;
            // The next step may run the agent's code, even if the agent itself has finished.
            if outer.plan.kind != journal::TransactionKind::Undo
                && let Ok(Some(agent)) = self.workspace.agents(&options).of(Role::Agent)
            {
                agent.preflight(&self.workspace.repo, self.ui.progress())?;
            }
        }
        let by_hand = match task.current().filter(|it| decide::can_continue(it, flags.retry)) {
            Some(current) => self.is_submitted_by_hand(current, flags, result)?,
            None => false,
        };
        let flags = self.with_what_changed(flags)?;
        self.record_all(decide::resumptions(task, &flags, by_hand))
    }

    fn is_submitted_by_hand(
        &self,
        current: &Transaction,
        flags: &Resumption,
        result: Option<String>,
    ) -> Result<bool> {
        let Ok(view) = JobView::current(&self.workspace, current) else { return Ok(false) };
        if let Some(result) = result {
            decide::check_result_is_wanted(current)?;
            return submit_result(view, &result, self.ui.progress()).map(|()| true);
        }
        decide::check_agent_is_wanted(current, flags)?;
        let submission = decide::submission(current, flags, &view);
        if submission == Submission::NeedsRetry {
            self.ui.progress().warn("the worktree has changed since it was accepted, and that is left out; --retry would use it");
        }
        if submission == Submission::TooLate {
            self.ui
                .progress()
                .warn("the result file was edited after publishing began, so the edit is not used");
        }
        Ok(submission == Submission::ByHand)
    }
}

impl JobFiles for JobView<'_> {
    fn has_worktree(&self) -> bool {
        JobDirs::of(*self).worktree().exists()
    }

    fn has_result_file(&self) -> bool {
        JobDirs::of(*self).result_file().exists()
            || (self.job.is_design() && edited_design(*self) != Ok(None))
    }

    fn has_new_result(&self) -> bool {
        result_was_edited(*self)
    }

    fn has_new_head(&self) -> bool {
        let found = checkout::inspect(&self.workspace.repo, &JobDirs::of(*self).worktree());
        found.is_ok_and(|found| found.head != self.job.head)
    }
}
