//! The writes of `findings --follow-up`.
//!
//! They may come while a run or a replan is paused, and must change nothing about that. So each
//! command has a transaction of its own, which is kept apart from the task's others.

use jiff::Timestamp;

use super::{JobState, Task, Transaction};
use crate::journal::{FollowUpPlan, FollowedUp, JobSpec, Plan, TransactionKind};
use crate::model::{Phase, PrNumber, TransactionId};

impl Task {
    /// It is a run that has nothing to build, and whose one job only holds the writes.
    pub(super) fn begin_follow_up(&mut self, id: TransactionId, plan: FollowUpPlan, at: Timestamp) {
        let FollowUpPlan { holder, forge_repo, change, head } = plan;
        let spec = JobSpec {
            phase: Phase::Review,
            start: head.clone(),
            base: head.clone(),
            context: head.clone(),
            finding_ids: Vec::new(),
            ruled_out: Vec::new(),
            fingerprints: Vec::new(),
            threads: Default::default(),
            round: 0,
        };
        let plan = Plan {
            kind: TransactionKind::Run,
            parent: None,
            holder,
            forge_repo: Some(forge_repo),
            goal: Default::default(),
            old: None,
            default_branch: change.branch.clone(),
            base_branch: change.branch.clone(),
            base: head.clone(),
            branch: change.branch,
            reason: String::new(),
            execution_attempt: 0,
            earlier_escalations: 0,
            earlier_superseded: Vec::new(),
            context: head,
            spec: Some(spec),
            settings: String::new(),
            options: Default::default(),
            proof: Default::default(),
            undo: None,
            split: None,
        };
        let mut follow_up = Transaction::new(self.id.clone(), id, plan, at);
        follow_up.jobs.iter_mut().for_each(|job| job.state = JobState::Skipped);
        // A colleague who shares the journal may have opened the issue.
        let earlier = self.transactions.iter().chain(self.follow_ups.last());
        follow_up.logins.extend(earlier.flat_map(|it| it.logins.clone()));
        follow_up.logins.sort();
        follow_up.logins.dedup();
        self.follow_ups.push(follow_up);
    }

    /// The last time that this pull request's deferred findings were listed in an issue.
    pub fn followed_up(&self, number: PrNumber) -> Option<&FollowedUp> {
        let all = self.transactions.iter().chain(&self.follow_ups).flat_map(|it| &it.followed_up);
        all.filter(|it| it.number == number).max_by_key(|it| it.rulings)
    }
}
