//! One piece of work for an agent, from its spec to the remote.

use serde_json::Value;

use super::{Ending, InvalidEvent, Invocation};
use crate::journal::{Audit, Candidate, Comparison, JobSpec, Proof};
use crate::model::{CommitId, Phase};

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
    /// It was begun, and is done again because of the user's guidance.
    pub is_guided: bool,
    /// A fix has been sent back to be made smaller.
    pub was_too_large: bool,
    /// What had stopped it before that guidance: the agent's own question, or problems in its work.
    pub last_stop: Option<Ending>,
    /// For a design or an audit, the index of the job that it serves.
    pub nested_in: Option<usize>,
    /// The comparison, the proof and the audit are made in this order, after the candidate's validation.
    pub comparison: Option<Comparison>,
    pub proof: Option<Proof>,
    pub audit: Option<Audit>,
    /// Where it started before each change of base, oldest first. Its worktree may still be there.
    pub earlier_starts: Vec<CommitId>,
    /// The old base that the current candidate is built on, if the base has changed since.
    pub left_on: Option<CommitId>,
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
    /// A review that is left to people and bots. The job only holds its head's validation and writes.
    Skipped,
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
            is_guided: false,
            was_too_large: false,
            last_stop: None,
            nested_in: None,
            comparison: None,
            proof: None,
            audit: None,
            earlier_starts: Vec::new(),
            left_on: None,
            invocations: Vec::new(),
            attempt_start: 0,
        }
    }

    pub(super) fn start_new_attempt(&mut self) {
        self.was_too_large |= self.candidate().is_some_and(|it| !it.excess.is_empty());
        self.set_state(JobState::Working);
        (self.by_hand, self.head) = (false, None);
        self.attempt_start = self.invocations.len();
    }

    /// Also forgets the proof and the audit, which were about the previous candidate.
    pub(super) fn set_state(&mut self, state: JobState) {
        (self.state, self.comparison, self.proof, self.audit) = (state, None, None, None);
        self.left_on = None;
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
            JobState::Working | JobState::Reviewed | JobState::Skipped => None,
        }
    }

    /// The commit that would be published, or else the agent's latest.
    pub fn latest_head(&self) -> Option<&CommitId> {
        self.candidate().map(|candidate| &candidate.head).or(self.head.as_ref())
    }

    /// Whether its commits become new pull requests, rather than adding to one.
    pub fn opens_a_change(&self) -> bool {
        matches!(self.spec.phase, Phase::Implement | Phase::ReplanReexecute | Phase::Split)
    }

    pub fn is_audit(&self) -> bool {
        self.spec.phase == Phase::Audit
    }

    pub fn is_fix(&self) -> bool {
        self.spec.phase == Phase::Fix
    }

    /// The published commit that its candidate adds to, and whose tests that has to keep passing.
    pub fn builds_on(&self) -> &CommitId {
        if self.is_fix() { &self.spec.start } else { &self.spec.base }
    }

    pub fn has_begun(&self) -> bool {
        self.by_hand || self.result.is_some() || !self.invocations.is_empty()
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
        matches!(self.state, JobState::Reviewed | JobState::Skipped)
    }

    pub fn is_skipped(&self) -> bool {
        matches!(self.state, JobState::Skipped)
    }
}
