//! Taking a task in order to rule on its findings, which is allowed while a transaction is paused.

use super::{Session, fresh_history};
use crate::journal::{self, Event, Job, JobSpec, ResumeWith, Ruling, TaskLock};
use crate::model::{Error, Finding, Phase, Result, ReviewHistory, TaskId};
use crate::phase::Context;
use crate::target::rulings_on;
use crate::ui::Ui;
use crate::workspace::Workspace;

/// Fetches what other clones have added to a shared journal, unless a process here has the task.
pub fn fetch_if_free(workspace: &Workspace, task: &TaskId) -> Result<()> {
    if let Some(remote) = workspace.shared_remote()
        && let Ok(_lock) = TaskLock::try_take(&workspace.repo, task)?
    {
        fresh_history(&workspace.repo, task, Some(remote))?;
    }
    Ok(())
}

impl<'a> Session<'a> {
    pub fn open_to_rule(workspace: Workspace, task: &TaskId, ui: &'a Ui) -> Result<Self> {
        let lock = TaskLock::take(&workspace.repo, task).map_err(|error| {
            error.with_next("stop it with Ctrl-C, run this again, then use --continue")
        })?;
        let stored = fresh_history(&workspace.repo, task, workspace.shared_remote())?;
        // An entry from here would make the holder's journal diverge, and stop it from publishing.
        if let Some(open) = stored.task.open()
            && open.holder.id != journal::this_clone(&workspace.repo)?.id
        {
            return Err(Error::paused(format!(
                "{task} is held by another clone ({}); rule there, wait until it ends, or take it over",
                open.holder.name
            ))
            .with_next(open.command_for(ResumeWith::TakeOver)));
        }
        Self::with(workspace, stored, lock, ui)
    }

    pub fn rule(&mut self, rulings: Vec<Ruling>) -> Result<()> {
        let heads = rulings.iter().map(|ruling| &ruling.head);
        journal::pin_all(&self.workspace.repo, &self.journal.task().id, heads)?;
        self.journal.record_rulings(rulings)
    }

    /// Brings a job up to date with the rulings made since it was assigned, if its agent is about
    /// to start. A result that exists already is checked against the findings that it was for.
    pub(super) fn apply_new_rulings(&mut self) -> Result<()> {
        let Some(current) = self.journal.task().open() else { return Ok(()) };
        let has_result = |job: &Job| {
            job.by_hand
                || job.current_attempt().iter().any(|it| it.succeeded() || it.is_outstanding())
        };
        let job = current.main_job().filter(|job| job.is_working() && !has_result(job));
        let (Some(job), Some(change)) = (job, current.changes().last()) else { return Ok(()) };
        let Workspace { repo, gate, .. } = &self.workspace;
        let rulings = rulings_on(repo, &current.task, change)?;
        if rulings.is_empty() {
            return Ok(());
        }
        let context = Context::load(repo, &job.spec.context)?;
        let given = context.findings.iter().chain(job.spec.ruled_out.iter().map(|it| &it.finding));
        let mut history = ReviewHistory::from_stored(given.cloned());
        rulings.apply(&mut history);
        rulings.apply_to_earlier_attempts(&mut history);
        let findings: Vec<_> = match job.spec.phase {
            // A fix keeps to its own findings. The run gives the others to the next one.
            Phase::Fix => {
                let counts = |it: &&Finding| history.findings().any(|other| other.key == it.key);
                context.findings.iter().filter(counts).cloned().collect()
            }
            _ => history.findings().cloned().collect(),
        };
        let finding_ids: Vec<_> = findings.iter().map(|it| it.id.clone()).collect();
        let is_unchanged = finding_ids.len() == job.spec.finding_ids.len()
            && history.ruled_out.len() == job.spec.ruled_out.len()
            && history.ruled_out.iter().all(|it| job.spec.ruled_out.contains(it));
        if is_unchanged {
            return Ok(());
        }
        let context = Context { findings, ..context }.store(repo, gate)?;
        journal::pin(repo, &current.task, &context)?;
        let mut spec =
            JobSpec { context, finding_ids, ruled_out: history.ruled_out, ..job.spec.clone() };
        // What the fix is no longer given gets no reply, and is due again if it is restored.
        spec.threads.retain(|id, _| spec.finding_ids.contains(id));
        let keys = job.spec.finding_ids.iter().zip(&job.spec.fingerprints);
        let kept = keys.filter(|(id, _)| spec.finding_ids.contains(id));
        spec.fingerprints = kept.map(|(_, key)| key.clone()).collect();
        self.journal.record(&current.id.clone(), Event::Reassigned { spec })
    }

    /// While the user's config is under suspicion nothing is pushed; `--continue` does it later.
    pub fn share_rulings(&mut self) -> Result<()> {
        if self.journal.task().current().is_some_and(|current| current.watch.is_some()) {
            return Ok(());
        }
        self.journal.share().map_err(|error| Error {
            message: format!("the ruling is journaled here, but {}", error.message),
            next: error.next.or_else(|| Some("git autoforge sync".into())),
            ..error
        })
    }
}
