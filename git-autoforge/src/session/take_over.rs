//! `--take-over`: moves a task to this clone.

use super::cleanup::stop_jobs;
use super::{Session, decide};
use crate::forge::Connection;
use crate::git::Repo;
use crate::journal::{self, Event, Task};
use crate::model::{Error, Result};

impl Session<'_> {
    pub(super) fn claim(&mut self) -> Result<()> {
        let (workspace, task) = (&self.workspace, self.journal.task());
        let login = workspace.connection.viewer()?;
        let holder = workspace.holder(login)?;
        // An agent from when this clone last held the task would share the new one's worktree.
        stop_jobs(&workspace.repo, &task.id)?;
        let claims = decide::claims(task, &holder, |commit| workspace.repo.has_commit(commit))?;
        for (id, claim) in &claims {
            if matches!(claim, Event::Claimed { restart: true, .. })
                && !self.journal.transaction(id)?.current_attempt().is_empty()
            {
                self.ui.progress().warn("work that was not yet agreed for publishing stays in the other clone, so it starts again here");
            }
            workspace.save_settings(&task.id, id)?;
        }
        self.record_all(claims)?;
        self.journal.share()
    }
}

/// Brings the commits that another clone's entries name, as far as the remote has them.
pub fn fetch_what_it_names(repo: &Repo, connection: &Connection, task: &Task) -> Result<()> {
    for transaction in task.latest().into_iter().chain(task.current()) {
        let plan = &transaction.plan;
        let mut needed = vec![(&plan.base, None), (&transaction.base, None)];
        needed.extend(plan.old.as_ref().map(|old| (&old.head, Some(&old.change))));
        needed.extend(transaction.published_head.as_ref().zip(transaction.opened.last().map(Some)));
        let is_unmade = transaction.main_job().is_some_and(|job| !job.is_pushed());
        needed.extend(plan.split.iter().filter(|_| is_unmade).map(|split| (&split.head, None)));
        for (commit, change) in needed {
            if !repo.has_commit(commit)? {
                match change {
                    Some(change) => connection.forge().fetch(change)?,
                    None => connection.fetch_base(repo, &plan.base_branch)?,
                };
            }
            if !repo.has_commit(commit)? {
                return Err(Error::unavailable(format!(
                    "the commit {commit} is no longer on the remote, so only the clone that started can continue"
                )));
            }
            journal::pin(repo, &task.id, commit)?;
        }
    }
    Ok(())
}
