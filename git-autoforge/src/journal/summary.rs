//! A task as the `--json` documents show it.

use std::path::PathBuf;

use serde::Serialize;

use super::{Ending, Kind, Task, Transaction, WayOut, Work};
use crate::config::Places;
use crate::model::{BranchName, CommitId, Error, Exit, Stage, TaskId, TransactionId};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub task: Option<TaskId>,
    pub kind: Option<Kind>,
    pub stage: Option<Stage>,
    pub transaction: Option<TransactionId>,
    pub execution_attempt: Option<u32>,
    pub escalation_count: Option<u32>,
    pub review_round: Option<usize>,
    pub superseded: Vec<String>,
    pub branch: Option<BranchName>,
    pub head: Option<CommitId>,
    pub pull_request: Option<String>,
    pub worktree: Option<PathBuf>,
    pub context: Option<PathBuf>,
    pub reason: Option<String>,
    pub next: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl Summary {
    pub fn of(task: &Task, places: &Places) -> Self {
        let unstarted = Self { task: Some(task.id.clone()), ..Self::default() };
        let (Some(outer), Some(current)) = (task.latest(), task.current()) else {
            return unstarted;
        };
        // A run whose replan is under way is still on the old pull request, but the work is the replan's.
        let job = current.work.as_ref().map(|work| places.job(&task.id, &current.id, work.number));
        let existing = |name| job.as_ref().map(|job| job.join(name)).filter(|path| path.exists());
        let place = outer.place.as_ref();
        Self {
            kind: Some(outer.plan.kind),
            stage: Some(outer.stage),
            transaction: Some(outer.id.clone()),
            execution_attempt: Some(task.execution_attempt()),
            escalation_count: Some(task.escalation_count()),
            review_round: outer.review_round(),
            superseded: task.superseded().into_iter().map(|superseded| superseded.url).collect(),
            branch: Some(place.map_or(&outer.plan.branch, |place| &place.branch).clone()),
            head: outer.head().cloned(),
            pull_request: place
                .filter(|place| place.number.is_some())
                .map(|place| place.url.clone()),
            worktree: existing(Places::WORKTREE),
            context: existing(Places::CONTEXT),
            reason: current.reason(),
            next: current.way_out().map(|way_out| current.command_for(way_out)),
            ..unstarted
        }
    }
}

impl Task {
    /// The original change is attempt 1.
    pub fn execution_attempt(&self) -> u32 {
        let started = self.current().map_or(1, |current| current.plan.execution_attempt);
        started.max(self.escalation_count().saturating_add(1))
    }
}

impl Transaction {
    fn head(&self) -> Option<&CommitId> {
        let unpublished =
            self.work.as_ref().filter(|work| !work.pushed && self.stage != Stage::Ready);
        unpublished.and_then(Work::latest_head).or(self.published_head.as_ref())
    }

    /// The round that the current pull request is in. A new one starts at 1.
    fn review_round(&self) -> Option<usize> {
        let own = self
            .work
            .as_ref()
            .map(|work| work.assignment.round as usize)
            .filter(|_| self.plan.kind == Kind::Run);
        match &self.plan.source {
            _ if own.is_some() && self.place.is_some() => own,
            Some(source) if self.place.as_ref().is_none_or(|place| *place == source.place) => {
                Some(source.findings_per_round.len())
            }
            _ => self.place.as_ref().map(|_| 1),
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

    pub fn way_out(&self) -> Option<WayOut> {
        match &self.pause {
            Some(pause) => Some(pause.way_out),
            None if self.can_retry() => Some(WayOut::Retry),
            None if !self.stage.is_final() => Some(WayOut::Continue),
            None if self.plan.parent.is_none() => None,
            // The run around it has to be told that its replan is over.
            None if matches!(self.stage, Stage::Done | Stage::Aborted) => Some(WayOut::Continue),
            None => Some(WayOut::Abort),
        }
    }

    pub fn command_for(&self, way_out: WayOut) -> String {
        let kind = if self.plan.parent.is_some() { Kind::Run } else { self.plan.kind };
        let more_rounds = format!(" --max-rounds {}", self.reviews_made.saturating_add(5));
        let (action, flag) = match way_out {
            WayOut::MoreRounds => ("continue", more_rounds.as_str()),
            WayOut::Continue | WayOut::Later | WayOut::Undo => ("continue", ""),
            WayOut::Yes => ("continue", " --yes"),
            WayOut::Force => ("continue", " --force"),
            WayOut::Retry => ("continue", " --retry"),
            WayOut::TakeOver => ("continue", " --take-over"),
            WayOut::Abort => ("abort", ""),
        };
        format!("git autoforge {} --{action} {}{flag}", kind.as_str(), self.task)
    }

    /// The exit status of a command that leaves it like this.
    pub fn exit(&self) -> Exit {
        match self.stage {
            Stage::Done | Stage::Ready | Stage::Aborted => Exit::Done,
            Stage::Rejected => Exit::Refused,
            _ if self.way_out() == Some(WayOut::Later) => Exit::Unavailable,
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
        let was_source = transaction
            .plan
            .source
            .as_ref()
            .is_some_and(|source| source.place.branch.as_str() == branch);
        if was_source && transaction.is_finished_replan() {
            role.superseded_by = transaction.place.as_ref().map(|place| place.url.clone());
        }
    }
    role
}
