//! What the user has told the agents, and the work that is done again because of it.

use super::{Ending, InvalidEvent, Task, Transaction};
use crate::journal::{Concern, Guidance};
use crate::model::limits::MAX_GUIDANCE_BYTES;
use crate::model::{CommitId, Error, Result, Stage};

/// A text that is given again moves to the end, since a later word counts for more.
fn add_guidance(list: &mut Vec<String>, texts: &[String]) {
    for text in texts {
        list.retain(|known| known != text);
        list.push(text.clone());
    }
}

/// Refuses new texts that would take the whole over its limit.
pub fn with_more_guidance(mut all: Vec<String>, texts: &[String]) -> Result<Vec<String>> {
    add_guidance(&mut all, texts);
    let bytes: usize = all.iter().map(String::len).sum();
    if !texts.is_empty() && bytes > MAX_GUIDANCE_BYTES {
        return Err(Error::usage(format!(
            "the task's guidance would come to {bytes} bytes, and the limit is {MAX_GUIDANCE_BYTES}"
        ))
        .with_next("put the long text into the issue, which the agent reads too"));
    }
    Ok(all)
}

impl Task {
    /// The guidance for a new transaction: that of the earlier ones, then `own`. Aborting a
    /// transaction that has no pull request withdraws what was given in it.
    pub fn guidance_with(&self, own: &[String]) -> Result<Vec<String>> {
        let counts = |it: &&Transaction| it.stage != Stage::Aborted || !it.opened.is_empty();
        let earlier = self.transactions.iter().filter(counts).map(|it| &it.options.guidance[..]);
        let mut all = Vec::new();
        earlier.for_each(|texts| add_guidance(&mut all, texts));
        with_more_guidance(all, own)
    }
}

impl Transaction {
    /// Whether guidance sends the current work back to its agent. If not, it is for later jobs.
    pub fn can_rework(&self) -> bool {
        (self.can_retry() || !self.stage.is_final())
            && !self.is_frozen()
            && self.main_job().is_some_and(|job| !job.is_pushed() && !job.is_reviewed())
    }

    /// The context that has the latest text of the issue, and the epic.
    pub fn goal_context(&self) -> &CommitId {
        self.fresh_issue.as_ref().unwrap_or(&self.plan.context)
    }

    /// A run keeps what the user said during its replan.
    pub(super) fn take_guidance_of(&mut self, replan: &Self) {
        add_guidance(&mut self.options.guidance, &replan.options.guidance);
        self.fresh_issue = replan.fresh_issue.clone().or(self.fresh_issue.take());
    }

    pub(super) fn take_guidance(&mut self, guidance: &Guidance) -> Result<(), InvalidEvent> {
        add_guidance(&mut self.options.guidance, &guidance.texts);
        self.fresh_issue = guidance.context.clone().or(self.fresh_issue.take());
        if !self.can_rework() {
            return Ok(());
        }
        if self.job().is_some_and(|job| !job.is_design()) {
            self.leave_nested_job()?;
        }
        let (has_begun, last_stop) = (self.job_mut()?.has_begun(), self.last_stop());
        let job = self.restart_job()?;
        (job.is_guided, job.last_stop) = (has_begun, last_stop);
        Ok(())
    }

    /// The agent's own question, or the problems of its work, that the guidance answers.
    fn last_stop(&self) -> Option<Ending> {
        let objections =
            self.pause.as_ref().filter(|it| matches!(it.concern, Some(Concern::Objections { .. })));
        let objections = objections.map(|pause| Ending::Rejected(vec![pause.reason.clone()]));
        let unanswered = self.job().filter(|job| job.is_working()).and_then(|job| {
            job.corrections.last().cloned().map(Ending::Rejected).or(job.last_stop.clone())
        });
        self.ending.clone().or(objections).or(unanswered)
    }
}
