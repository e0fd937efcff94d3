//! What `--continue` does with `--guidance`, and with a design that was edited.

use super::Session;
use crate::engine::Executor;
use crate::job::{LocalExecutor, edited_design, fresh_issue, remember_issue_file};
use crate::journal::{Resumption, Transaction, with_more_guidance};
use crate::model::Result;
use crate::phase::JobView;
use crate::target::IssueArgument;

impl Session<'_> {
    /// Lets later guidance read the issue again, if it is a file.
    pub fn remember_issue(&self, issue: Option<&IssueArgument>) -> Result<()> {
        match (issue, self.journal.task().latest()) {
            (Some(IssueArgument::File { path, .. }), Some(started)) => {
                remember_issue_file(&self.workspace, started, path)
            }
            _ => Ok(()),
        }
    }

    /// The flags to journal: with the design if it was edited, and for guidance, the issue as it is now.
    pub(super) fn with_what_changed(&self, flags: &Resumption) -> Result<Resumption> {
        let (mut flags, progress) = (flags.clone(), self.ui.progress());
        let Some(current) = self.journal.task().current() else { return Ok(flags) };
        if current.is_paused_for_design() {
            flags.design = edited_design(JobView::current(&self.workspace, current)?)?;
            flags.design.iter().for_each(|_| progress.note("using the design as you edited it"));
        }
        if let Some(guidance) = &mut flags.guidance {
            with_more_guidance(current.options.guidance.clone(), &guidance.texts)?;
            guidance.context = fresh_issue(&self.workspace, current, progress)?;
            if current.can_rework() {
                self.stop_what_is_running(current)?;
            } else {
                progress.note("the current job is finished, so the guidance is for the next ones");
            }
        }
        Ok(flags)
    }

    /// What a killed process left running does not know the guidance. Its work stays.
    fn stop_what_is_running(&self, current: &Transaction) -> Result<()> {
        let executor = LocalExecutor { workspace: &self.workspace, ui: self.ui };
        let mut running = current.current_attempt().iter().filter(|it| it.is_outstanding());
        running.try_for_each(|invocation| executor.stop(current, invocation))
    }
}
