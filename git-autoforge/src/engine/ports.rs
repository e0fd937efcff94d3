//! The effects on this machine that the driver needs.

use std::time::Duration;

use serde_json::Value;

use crate::forge::PullRequest;
use crate::journal::{Answer, BlockedReport, Candidate, Invocation, Review, Transaction};
use crate::model::{CommitId, Result};

pub trait Executor {
    /// The agent that would do the present work; `None` means a person.
    fn agent_name(&self, transaction: &Transaction) -> Result<Option<String>>;

    /// Runs an agent or a command. `None` means that no answer came.
    fn run(&self, transaction: &Transaction, invocation: &Invocation) -> Result<Option<Answer>>;

    /// Waits for a run that an earlier controller started. `None` means that it is lost.
    fn collect(&self, transaction: &Transaction, invocation: &Invocation)
    -> Result<Option<Answer>>;

    /// Stops a run and everything that it started.
    fn stop(&self, transaction: &Transaction, invocation: &Invocation) -> Result<()>;

    /// Lays the work out for a person, and returns their instructions.
    fn hand_to_person(&self, transaction: &Transaction) -> Result<String>;

    /// Pins the worktree's HEAD, and checks it and the result by every rule but validation.
    fn inspect(&self, transaction: &Transaction) -> Result<CheckedResult>;

    /// What the gate has against the accepted candidate. The journal that says it passed may have
    /// come from somewhere else.
    fn violations(&self, transaction: &Transaction) -> Result<Vec<String>>;

    /// Records the operator's hooks and config.
    fn snapshot(&self) -> Result<Value>;

    fn changes_since(&self, snapshot: &Value) -> Result<Vec<String>>;

    /// Shows what is about to be published.
    fn preview(&self, transaction: &Transaction, stacked: &[PullRequest]) -> Result<()>;

    /// Asks whether to go ahead. `None` means that there is nobody to ask.
    fn confirm(&self, question: &str) -> Option<bool>;

    fn wait(&self, duration: Duration);

    fn interrupted(&self) -> bool;

    fn random(&self) -> Result<u64>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct CheckedResult {
    pub head: CommitId,
    pub result: Option<Value>,
    pub outcome: CheckOutcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CheckOutcome {
    Pass(Candidate),
    Reviewed(Review),
    /// Problems that another try could mend.
    Correct(Vec<String>),
    Reject(Vec<String>),
    Blocked(BlockedReport),
}
