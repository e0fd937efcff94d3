//! What the journal says of a task's progress, and what to type next.

use super::{Ending, Job, Task, Transaction};
use crate::journal::{Concern, ResumeWith, Ruling, RulingAction, TransactionKind};
use crate::model::{ChangeRef, CommitId, Disposition, Exit, RuledOut, Stage};

impl Task {
    /// The deferrals that no later ruling has replaced, each with its index among the rulings.
    pub fn deferrals(&self) -> impl Iterator<Item = (usize, &Ruling)> {
        self.rulings.iter().enumerate().filter(|(index, ruling)| {
            let mut later = self.rulings[index + 1..].iter();
            ruling.action == RulingAction::Defer
                && later.all(|it| it.finding.key != ruling.finding.key)
        })
    }

    pub fn deferred_on(&self, change: &ChangeRef) -> Vec<RuledOut> {
        let on_it = self.deferrals().map(|(_, it)| it.clone()).filter(|it| it.change.is(change));
        let ruling = Disposition::Deferred;
        on_it.map(|Ruling { finding, reason, .. }| RuledOut { finding, ruling, reason }).collect()
    }

    /// The original change is attempt 1.
    pub fn execution_attempt(&self) -> u32 {
        let started = self.current().map_or(1, |current| current.plan.execution_attempt);
        started.max(self.escalation_count().saturating_add(1))
    }
}

impl Transaction {
    pub fn head(&self) -> Option<&CommitId> {
        let unpublished =
            self.main_job().filter(|job| !job.is_pushed() && self.stage != Stage::Ready);
        unpublished.and_then(Job::latest_head).or(self.published_head.as_ref())
    }

    /// The round that the current pull request is in. A new one starts at 1.
    pub fn review_round(&self) -> Option<usize> {
        let own = self
            .job()
            .map(|job| job.spec.round as usize)
            .filter(|_| self.plan.kind == TransactionKind::Run);
        match &self.plan.old {
            _ if own.is_some() && self.change().is_some() => own,
            Some(old) if self.change().is_none_or(|change| *change == old.change) => {
                Some(old.findings_per_round.len())
            }
            _ => self.change().map(|_| 1),
        }
    }

    /// Why it waits, or why it ended without a result.
    pub fn reason(&self) -> Option<String> {
        match &self.ending {
            Some(Ending::Rejected(problems)) => Some(problems.join("\n")),
            Some(Ending::Blocked(report)) => Some(report.to_string()),
            Some(Ending::Aborted { .. }) => None,
            None => self.pause.as_ref().map(|pause| pause.reason.clone()),
        }
    }

    /// Whether it is a run that has paused because its review is looping. It then has no
    /// unpublished work.
    pub fn awaits_a_remedy(&self) -> bool {
        self.pause.as_ref().is_some_and(|it| matches!(it.concern, Some(Concern::Looping { .. })))
    }

    pub fn resume_with(&self) -> Option<ResumeWith> {
        match &self.pause {
            Some(pause) => Some(pause.resume_with),
            None if self.can_retry() => Some(ResumeWith::Retry),
            None if !self.stage.is_final() => Some(ResumeWith::Continue),
            None if self.plan.parent.is_none() => None,
            // The run around it has to be told that its replan is over.
            None if matches!(self.stage, Stage::Done | Stage::Aborted) => {
                Some(ResumeWith::Continue)
            }
            None => Some(ResumeWith::Abort),
        }
    }

    pub fn command_for(&self, resume_with: ResumeWith) -> String {
        let kind =
            if self.plan.parent.is_some() { TransactionKind::Run } else { self.plan.command() };
        let more_rounds = format!(" --max-rounds {}", self.reviews_made().saturating_add(5));
        let more_budget = self.pause.as_ref().map(|it| it.budget.flags()).unwrap_or_default();
        let (action, flag) = match resume_with {
            ResumeWith::MoreBudget => ("continue", more_budget.as_str()),
            ResumeWith::MoreRounds => ("continue", more_rounds.as_str()),
            ResumeWith::Continue | ResumeWith::Later | ResumeWith::Revert | ResumeWith::Design => {
                ("continue", "")
            }
            ResumeWith::Yes => ("continue", " --yes"),
            ResumeWith::Force => ("continue", " --force"),
            ResumeWith::Retry => ("continue", " --retry"),
            ResumeWith::TakeOver => ("continue", " --take-over"),
            ResumeWith::Abort => ("abort", ""),
        };
        format!("git autoforge {} --{action} {}{flag}", kind.as_str(), self.task)
    }

    /// The exit status of a command that leaves it like this.
    pub fn exit(&self) -> Exit {
        match self.stage {
            Stage::Done | Stage::Ready | Stage::Aborted | Stage::Undone => Exit::Done,
            Stage::Rejected => Exit::Refused,
            _ if self.resume_with() == Some(ResumeWith::Later) => Exit::Unavailable,
            _ => Exit::Paused,
        }
    }
}

/// What the journals know of a branch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BranchRole {
    /// The issues that it may close, if a task made it.
    pub bound: Vec<u64>,
    /// Its replacement's URL or branch.
    pub superseded_by: Option<String>,
}

pub fn branch_role<'a>(tasks: impl IntoIterator<Item = &'a Task>, branch: &str) -> BranchRole {
    let mut role = BranchRole::default();
    for transaction in tasks.into_iter().flat_map(|task| &task.transactions) {
        if transaction.plan.branch.as_str() == branch {
            role.bound.clone_from(&transaction.plan.goal.bound);
        }
        let was_old =
            transaction.plan.old.as_ref().is_some_and(|old| old.change.branch.as_str() == branch);
        if was_old && transaction.has_replaced() {
            role.superseded_by = transaction.opened.first().map(|change| change.url.clone());
        }
    }
    role
}
