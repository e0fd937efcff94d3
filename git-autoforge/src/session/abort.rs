//! `--abort`: stops whatever is at work on a task, and ends it.

use std::time::{Duration, Instant};

use super::cleanup::stop_jobs;
use super::resume::{catch_up, tampering};
use super::{Continuation, Resumed, Session, fresh_history};
use crate::engine::Flags;
use crate::git::Repo;
use crate::journal::{ResumeWith, Task, TaskLock, TransactionKind};
use crate::model::{Exit, Result, TaskId};
use crate::process::interrupt;
use crate::ui::Ui;

/// How long a live process gets to stop its agent and say so in the journal.
const TIME_TO_STOP: Duration = Duration::from_secs(60);

impl<'a> Session<'a> {
    /// Ends the task's open transactions, after stopping any process that is at work on them.
    pub fn abort(repo: Repo, task: &TaskId, kind: TransactionKind, ui: &'a Ui) -> Result<Task> {
        let lock = stop_holder(&repo, task, ui)?;
        // First, so that whatever is wrong with the journal or the network, nothing runs on.
        stop_jobs(&repo, task)?;
        let history = catch_up(&repo, task, false).or_else(|error| match error.exit {
            // An abort publishes nothing, so it need not know who holds the task by now.
            Exit::Unavailable => fresh_history(&repo, task, None),
            _ => Err(error),
        })?;
        let changes = tampering(&repo, &history.task)?;
        let is_trusted = changes.is_empty();
        if !is_trusted {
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
        session.drive(Flags::default(), |driver, _| driver.abort(is_trusted))?;
        Ok(session.journal.task().clone())
    }
}

fn stop_holder(repo: &Repo, task: &TaskId, ui: &Ui) -> Result<TaskLock> {
    let (start, mut signalled) = (Instant::now(), None);
    while start.elapsed() < TIME_TO_STOP {
        match TaskLock::try_take(repo, task)? {
            Ok(lock) => return Ok(lock),
            Err(Some(pid)) if signalled != Some(pid) => {
                ui.progress().note(&format!(
                    "stopping process {}, which is working on {task}",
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
