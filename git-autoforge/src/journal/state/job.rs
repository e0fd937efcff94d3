//! One piece of work for an agent, from its spec to the remote.

use serde_json::Value;

use super::{InvalidEvent, Invocation};
use crate::journal::{Candidate, JobSpec};
use crate::model::CommitId;

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// Names its folder. The plan's own job is 0, and assigned ones count from 1.
    pub number: usize,
    pub spec: JobSpec,
    pub state: JobState,
    /// The problems of each attempt that was sent back.
    pub corrections: Vec<Vec<String>>,
    /// A person, not the agent, submitted the worktree.
    pub by_hand: bool,
    /// The worktree's HEAD when it was last checked.
    pub head: Option<CommitId>,
    /// The latest result that could be parsed, perhaps from an earlier attempt.
    pub result: Option<Value>,
    /// Oldest first.
    pub invocations: Vec<Invocation>,
    /// Invocations before this index belong to earlier attempts.
    attempt_start: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JobState {
    /// It has no result yet that passes the checks.
    Working,
    /// Everything but validation has passed.
    Checked(Candidate),
    Accepted(Candidate),
    Pushed(Candidate),
    /// It gave a judgement, and has no commits to publish.
    Reviewed,
}

impl Job {
    pub(super) fn new(number: usize, spec: JobSpec) -> Self {
        Self {
            number,
            spec,
            state: JobState::Working,
            corrections: Vec::new(),
            by_hand: false,
            head: None,
            result: None,
            invocations: Vec::new(),
            attempt_start: 0,
        }
    }

    pub(super) fn start_new_attempt(&mut self) {
        (self.state, self.by_hand, self.head) = (JobState::Working, false, None);
        self.attempt_start = self.invocations.len();
    }

    /// Moves its candidate to a later state.
    pub(super) fn promote(&mut self, to: fn(Candidate) -> JobState) -> Result<(), InvalidEvent> {
        self.state = to(self.candidate().ok_or("concerns work that was never checked")?.clone());
        Ok(())
    }

    pub fn current_attempt(&self) -> &[Invocation] {
        &self.invocations[self.attempt_start..]
    }

    pub fn candidate(&self) -> Option<&Candidate> {
        match &self.state {
            JobState::Checked(it) | JobState::Accepted(it) | JobState::Pushed(it) => Some(it),
            JobState::Working | JobState::Reviewed => None,
        }
    }

    /// The commit that would be published, or else the agent's latest.
    pub fn latest_head(&self) -> Option<&CommitId> {
        self.candidate().map(|candidate| &candidate.head).or(self.head.as_ref())
    }

    pub fn is_working(&self) -> bool {
        matches!(self.state, JobState::Working)
    }

    /// Whether it has passed validation, pushed or not.
    pub fn is_accepted(&self) -> bool {
        matches!(self.state, JobState::Accepted(_) | JobState::Pushed(_))
    }

    pub fn is_pushed(&self) -> bool {
        matches!(self.state, JobState::Pushed(_))
    }

    pub fn is_reviewed(&self) -> bool {
        matches!(self.state, JobState::Reviewed)
    }
}
