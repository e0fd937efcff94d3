//! Picking a transaction up again: `--continue` and `--abort`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::cleanup::stop_jobs;
use super::{Session, fresh_history};
use crate::config::{Config, StateDirs, user_file};
use crate::engine::Flags;
use crate::forge::Connection;
use crate::forge::locate::locate;
use crate::git::remote::Remote;
use crate::git::{Repo, checkout};
use crate::job::{JobDirs, PhaseSpec};
use crate::journal::{
    self, Effect, Event, History, Kind, ResumeWith, Resumption, Task, TaskLock, Transaction, share,
};
use crate::model::{Error, Exit, IoContext, Phase, Result, Stage, TaskId};
use crate::process::interrupt;
use crate::ui::Ui;
use crate::workspace::{Workspace, changes_since};

/// How long a live controller gets to stop its agent and say so in the journal.
const TIME_TO_STOP: Duration = Duration::from_secs(60);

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

/// The remote, if the operator's settings or the transaction's say that journals are shared.
fn sharing_remote(repo: &Repo, transaction: Option<&Transaction>) -> Result<Option<Remote>> {
    // A file that is broken in the working tree must not hold up a transaction that does not use it.
    let config = match transaction {
        Some(transaction) => Config::with_file(repo, &transaction.plan.settings),
        None => Config::load(repo),
    };
    let config = config.or_else(|_| Config::with_file(repo, ""))?;
    Ok(if config.share_journal { locate(repo, &config)?.remote } else { None })
}

/// The task's journal, with what other clones have added if it is shared.
fn catch_up(repo: &Repo, task: &TaskId, force: bool) -> Result<History> {
    let local = fresh_history(repo, task, None)?;
    // Fetching would run whatever was planted; the driver names it and pauses.
    let may_fetch = force || tampering(repo, &local.task)?.is_empty();
    match sharing_remote(repo, local.task.latest())?.filter(|_| may_fetch) {
        Some(remote) => fresh_history(repo, task, Some(&remote)),
        None => Ok(local),
    }
}

/// How the operator's hooks and config differ from what the open transaction noted.
fn tampering(repo: &Repo, task: &Task) -> Result<Vec<String>> {
    let here = journal::this_clone(repo)?;
    let watch =
        task.open().filter(|open| open.holder.id == here.id).and_then(|open| open.watch.as_ref());
    watch.map_or(Ok(Vec::new()), |snapshot| changes_since(repo, snapshot))
}

impl<'a> Session<'a> {
    /// Takes the task and journals that it goes on.
    pub fn resume(
        repo: Repo,
        task: &TaskId,
        kind: Kind,
        flags: &Continuation,
        ui: &'a Ui,
    ) -> Result<Resumed<'a>> {
        let result =
            flags.result.as_ref().map(|path| user_file::read(path, "result file")).transpose()?;
        let lock = TaskLock::take(&repo, task)?;
        let continues = |current: &Transaction| {
            !current.stage.is_final() || (flags.resumption.retry && current.can_retry())
        };
        let history = catch_up(&repo, task, flags.force)?;
        let resumed =
            Self::reopen(repo, history, (kind, ResumeWith::Continue), lock, flags, continues, ui)?;
        let Resumed::Open(mut session) = resumed else { return Ok(resumed) };
        session.record_resumption(flags, result)?;
        Ok(Resumed::Open(session))
    }

    fn reopen(
        repo: Repo,
        history: History,
        (kind, resume_with): (Kind, ResumeWith),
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
        if outer.plan.kind != kind {
            return Err(Error::usage(format!(
                "{task} is in a {}, not a {}",
                outer.plan.kind.as_str(),
                kind.as_str()
            ))
            .with_next(outer.command_for(resume_with)));
        }
        let is_ours = outer.holder.id == journal::this_clone(&repo)?.id;
        if !is_ours && !flags.take_over {
            return Err(Error::paused(format!(
                "{task} is held by another clone ({}); taking it over stops that one from publishing",
                outer.holder.name
            ))
            .with_next(outer.command_for(ResumeWith::TakeOver)));
        }
        let config = Config::with_file(&repo, "")?;
        let connection = Connection::resume(
            &repo,
            &locate(&repo, &config)?,
            &config,
            &outer.plan,
            ui.progress(),
        )?;
        if !is_ours {
            fetch_what_it_names(&repo, &connection, &history.task)?;
        }
        let workspace = Workspace::new(repo, connection, &outer.plan.base, Some(outer))?;
        let mut session = Self::with(workspace, history, lock, ui)?;
        if !is_ours {
            session.claim()?;
        }
        Ok(Resumed::Open(Box::new(session)))
    }

    fn claim(&mut self) -> Result<()> {
        let login = self
            .workspace
            .connection
            .github()
            .map(|hosted| hosted.api.viewer())
            .transpose()?
            .flatten();
        let holder = self.workspace.holder(login)?;
        let task = self.journal.task().clone();
        // An agent from when this clone last held the task would share the new one's worktree.
        stop_jobs(&self.workspace.repo, &task.id)?;
        let mut held: Vec<_> = task.latest().into_iter().chain(task.current()).collect();
        held.dedup_by_key(|transaction| &transaction.id);
        for transaction in held {
            let restart = match &transaction.job {
                _ if transaction.stage.is_final() => false,
                Some(job) if job.pushed || job.reviewed => false,
                Some(job) if let Some(candidate) = &job.candidate => {
                    !self.workspace.repo.has_commit(&candidate.head)?
                }
                job => job.is_some(),
            };
            if restart && transaction.is_frozen() {
                return Err(Error::unavailable(
                    "the candidate that is being published has not reached this clone",
                )
                .with_next("run `git autoforge sync` in the clone that has it"));
            }
            if restart && !transaction.current_attempt().is_empty() {
                self.ui.progress().warn("work that was not yet agreed for publishing stays in the other clone, so it starts again here");
            }
            self.workspace.save_settings(&task.id, &transaction.id)?;
            self.journal
                .record(&transaction.id, Event::Claimed { holder: holder.clone(), restart })?;
        }
        self.journal.share()
    }

    fn record_resumption(&mut self, flags: &Continuation, result: Option<String>) -> Result<()> {
        let task = self.journal.task().clone();
        let (Some(outer), Some(current)) = (task.latest(), task.current()) else { return Ok(()) };
        let mut resumption = flags.resumption.clone();
        if let Some(name) = &resumption.agent {
            crate::agent::Agent::choose(Some(name), &self.workspace.config.agent)?;
        }
        if let Some(name) = &resumption.reviewer {
            crate::agent::Agent::choose(Some(name), &self.workspace.config.reviewer)?;
        }
        if current.id != outer.id {
            self.journal.record(
                &outer.id,
                Event::Resumed(Resumption { retry: false, ..resumption.clone() }),
            )?;
            if current.stage.is_final() && !(resumption.retry && current.can_retry()) {
                return Ok(());
            }
        }
        resumption.by_hand = self.is_handed_in(current, &resumption, result)?;
        self.journal.record(&current.id, Event::Resumed(resumption))
    }

    /// Whether the worktree and the result are now a person's, to be checked as they stand.
    fn is_handed_in(
        &self,
        current: &Transaction,
        resumption: &Resumption,
        result: Option<String>,
    ) -> Result<bool> {
        let Ok(dirs) = JobDirs::of(&self.workspace, current) else { return Ok(false) };
        if let Some(result) = result {
            let is_running = |it: &journal::Invocation| {
                it.is_outstanding()
                    && matches!(it.effect, Effect::Agent { .. } | Effect::Command { .. })
            };
            if current.is_frozen()
                || dirs.job.reviewed
                || current.current_attempt().iter().any(is_running)
            {
                let why = "--result comes too late or too early: a push is journaled, or something is still running";
                return Err(Error::usage(why).with_next(current.command_for(ResumeWith::Continue)));
            }
            StateDirs::create(
                dirs.result_file().parent().unwrap_or(self.workspace.state_dirs.root()),
            )?;
            self.workspace.make_worktree(
                &dirs.worktree(),
                &dirs.job.spec.start,
                self.ui.progress(),
            )?;
            // It may be one that a person filled in, and the new one may turn out worse.
            let _ =
                std::fs::copy(dirs.result_file(), dirs.result_file().with_added_extension("old"));
            std::fs::write(dirs.result_file(), result)
                .while_trying("write", &dirs.result_file())?;
            return Ok(true);
        }
        if resumption.agent.is_some() || !dirs.worktree().exists() {
            return Ok(false);
        }
        let has_file = dirs.result_file().exists();
        if has_file && dirs.job.candidate.is_none() && !dirs.job.reviewed {
            return Ok(true);
        }
        // A review has no worktree to mend, and with no result there is nothing to check it by.
        if dirs.job.spec.phase == Phase::Review || !(has_file || dirs.job.result.is_some()) {
            return Ok(false);
        }
        if current.stage == Stage::Rejected {
            return Ok(true);
        }
        let is_changed = dirs.job.accepted && !current.is_frozen() && current.watch.is_none() && {
            let found = checkout::inspect(&self.workspace.repo, &dirs.worktree());
            found.is_ok_and(|found| found.head != dirs.job.head)
        };
        if is_changed && !resumption.retry {
            self.ui.progress().warn("the worktree has changed since it was accepted, and that is left out; --retry would take it in");
        }
        Ok(is_changed && resumption.retry)
    }

    /// Ends the task's open transactions, after stopping any controller that is at work on them.
    pub fn abort(
        repo: Repo,
        task: &TaskId,
        kind: Kind,
        phase_spec: &dyn PhaseSpec,
        ui: &'a Ui,
    ) -> Result<Task> {
        let lock = stop_controller(&repo, task, ui)?;
        // First, so that whatever is wrong with the journal or the network, nothing runs on.
        stop_jobs(&repo, task)?;
        let history = catch_up(&repo, task, false).or_else(|error| match error.exit {
            // An abort publishes nothing, so it need not know who holds the task by now.
            Exit::Unavailable => fresh_history(&repo, task, None),
            _ => Err(error),
        })?;
        let changes = tampering(&repo, &history.task)?;
        let may_look = changes.is_empty();
        if !may_look {
            ui.progress().warn(&format!(
                "your repository changed while the agent or its code ran, and aborting does not undo that:\n  {}",
                changes.join("\n  ")
            ));
        }
        let mut session = match Self::reopen(
            repo,
            history,
            (kind, ResumeWith::Abort),
            lock,
            &Continuation::default(),
            |it| !it.stage.is_final(),
            ui,
        )? {
            Resumed::Open(session) => session,
            Resumed::Ended(task) => return Ok(*task),
        };
        session.drive(phase_spec, Flags::default(), |driver, _| {
            while let Some(id) = driver.journal.task().open().map(|open| open.id.clone()) {
                if may_look && driver.journal.transaction(&id)?.watch.is_some() {
                    driver.record(&id, Event::Watched { snapshot: None })?;
                }
                driver.abort(&id, may_look)?;
            }
            Ok(driver.journal.task().clone())
        })
    }
}

/// Brings the commits that another clone's entries name, as far as the remote has them.
pub fn fetch_what_it_names(repo: &Repo, connection: &Connection, task: &Task) -> Result<()> {
    for transaction in task.latest().into_iter().chain(task.current()) {
        let plan = &transaction.plan;
        let mut needed = vec![(&plan.base, None)];
        needed.extend(plan.source.as_ref().map(|source| (&source.head, Some(&source.change))));
        needed
            .extend(transaction.published_head.as_ref().zip(transaction.change.as_ref().map(Some)));
        for (commit, change) in needed {
            if !repo.has_commit(commit)? {
                match change {
                    Some(change) => connection.forge().fetch(change)?,
                    None => connection.fetch_base(repo, &plan.base_branch)?,
                };
            }
            if !repo.has_commit(commit)? {
                return Err(Error::unavailable(format!(
                    "the commit {commit} is no longer on the remote, so only the clone that started can go on"
                )));
            }
            journal::pin(repo, &task.id, commit)?;
        }
    }
    Ok(())
}

fn stop_controller(repo: &Repo, task: &TaskId, ui: &Ui) -> Result<TaskLock> {
    let (start, mut signalled) = (Instant::now(), None);
    while start.elapsed() < TIME_TO_STOP {
        match TaskLock::try_take(repo, task)? {
            Ok(lock) => return Ok(lock),
            Err(Some(pid)) if signalled != Some(pid) => {
                ui.progress().note(&format!(
                    "stopping the controller of {task}, process {}",
                    pid.as_raw_nonzero()
                ));
                // If it has just gone, the next try gets the lock.
                let _ = rustix::process::kill_process(pid, rustix::process::Signal::TERM);
                signalled = Some(pid);
            }
            Err(_) => interrupt::sleep(Duration::from_millis(50)),
        }
    }
    TaskLock::take(repo, task)
}
