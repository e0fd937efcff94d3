//! What the driver needs of the world. The simulation replaces these, and the journal's store.

use std::time::Duration;

use serde_json::Value;

use crate::forge::discussion::Approval;
use crate::forge::{BaseTip, Forge, PullRequest};
use crate::git::merges::Merge;
use crate::journal::{
    Answer, Audit, BlockedReport, Candidate, Comparison, Guidance, Invocation, RunReview,
    Transaction,
};
use crate::model::{CommitId, Finding, Result};

#[derive(Clone, Copy)]
pub struct Ports<'a> {
    pub forge: &'a dyn Forge,
    pub executor: &'a dyn Executor,
    pub tamper: &'a dyn TamperCheck,
    pub prompter: &'a dyn Prompter,
    pub process: &'a dyn Process,
}

/// Runs the current job's agents and commands on this machine.
pub trait Executor {
    /// The agent that would do the job; `None` means a person.
    fn agent_name(&self, transaction: &Transaction) -> Result<Option<String>>;

    /// Runs an agent or a command. `None` means that no answer came.
    fn run(&self, transaction: &Transaction, invocation: &Invocation) -> Result<Option<Answer>>;

    /// Waits for a run that an earlier process started. `None` means that it is lost.
    fn collect(&self, transaction: &Transaction, invocation: &Invocation)
    -> Result<Option<Answer>>;

    /// Stops a run and everything that it started.
    fn stop(&self, transaction: &Transaction, invocation: &Invocation) -> Result<()>;

    /// Prepares the job's files for a person, and returns their instructions.
    fn hand_to_person(&self, transaction: &Transaction) -> Result<String>;

    /// Pins the worktree's HEAD, and checks it and the result by every rule but validation.
    fn check_result(&self, transaction: &Transaction) -> Result<CheckedResult>;

    /// Compares the accepted candidate with the change that it replaces.
    fn compare(&self, transaction: &Transaction) -> Result<Comparison>;

    /// The branch that took the place of the base, if that was deleted.
    fn new_base(&self, transaction: &Transaction) -> Result<Option<BaseTip>>;

    /// The candidate on the new base: rebased or, once it is being pushed, in a trial merge.
    fn on_new_base(&self, transaction: &Transaction) -> Result<Merge<Candidate>>;

    /// Reads the reviews of the old pull request again.
    fn late_reviews(&self, transaction: &Transaction) -> Result<LateReviews>;

    /// Whether the settings and the choice of agent call for a design.
    fn wants_design(&self, transaction: &Transaction) -> bool;

    /// Whether the settings and the choice of agents call for an audit.
    fn wants_audit(&self, transaction: &Transaction) -> bool;

    /// What the gate finds in the accepted candidate. The journal that says it passed may have
    /// come from somewhere else.
    fn violations(&self, transaction: &Transaction) -> Result<Vec<String>>;
}

#[derive(Clone, Debug, Default)]
pub struct LateReviews {
    /// The open ones that the agent was not given.
    pub findings: Vec<Finding>,
    /// All that stand now.
    pub approvals: Vec<Approval>,
}

/// Detects changes to the user's hooks and config.
pub trait TamperCheck {
    fn snapshot(&self) -> Result<Value>;

    fn changes_since(&self, snapshot: &Value) -> Result<Vec<String>>;
}

/// Talks to the user.
pub trait Prompter {
    /// Shows what is about to be published.
    fn preview(&self, transaction: &Transaction, stacked: &[PullRequest]) -> Result<()>;

    /// Asks whether to publish it. `None` means that there is nobody to ask.
    fn confirm(&self, transaction: &Transaction) -> Result<Option<Decision>>;

    /// Shows the design where it can be edited, and returns the instructions.
    fn show_design(&self, transaction: &Transaction) -> Result<String>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Publish,
    NotYet,
    /// The work goes back to its agent.
    Guide(Guidance),
}

/// Time, signals and randomness.
pub trait Process {
    fn now(&self) -> jiff::Timestamp;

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
    Designed(String),
    Reviewed(RunReview),
    Audited(Audit),
    /// Problems that another attempt could fix.
    Correct(Vec<String>),
    Reject(Vec<String>),
    Blocked(BlockedReport),
}
