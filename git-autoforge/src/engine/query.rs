//! What the controller has seen of the world since it last acted on it.

use serde_json::Value;

use super::{CheckedResult, Executor};
use crate::forge::{ChangeStatus, Comment, Forge, PullRequest};
use crate::journal::{Answer, Transaction};
use crate::model::{BranchName, ChangeRef, CommitId, Error, InvocationId, PrNumber, Result};

/// One look at the world. Each costs a call, so a step asks only for those it needs.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    AgentName,
    Snapshot,
    Tampering(Value),
    Run(InvocationId),
    Instructions,
    CheckedResult,
    Violations,
    ChangeStatus(ChangeRef),
    BranchHead(BranchName),
    OpenPullRequests,
    PullRequestsFrom(BranchName),
    Comments(PrNumber),
    StateChanges(PrNumber),
}

#[derive(Debug, Default)]
pub struct Observations {
    pub agent_name: Option<Option<String>>,
    pub snapshot: Option<Value>,
    pub tampering: Option<Vec<String>>,
    pub run: Option<(InvocationId, Option<Answer>)>,
    pub instructions: Option<String>,
    pub checked: Option<CheckedResult>,
    pub violations: Option<Vec<String>>,
    pub statuses: Vec<(ChangeRef, ChangeStatus)>,
    pub branch_head: Option<Option<CommitId>>,
    pub open_pull_requests: Option<Vec<PullRequest>>,
    pub pull_requests_from: Option<Vec<PullRequest>>,
    pub comments: Option<Vec<Comment>>,
    pub state_changes: Option<usize>,
}

impl Query {
    pub fn is_local(&self) -> bool {
        matches!(self, Self::Snapshot | Self::Tampering(_) | Self::Run(_) | Self::AgentName)
    }
}

impl Observations {
    pub fn look(
        &mut self,
        at: Query,
        transaction: &Transaction,
        forge: &dyn Forge,
        executor: &dyn Executor,
    ) -> Result<()> {
        match at {
            Query::AgentName => self.agent_name = Some(executor.agent_name(transaction)?),
            Query::Snapshot => self.snapshot = Some(executor.snapshot()?),
            Query::Tampering(snapshot) => self.tampering = Some(executor.changes_since(&snapshot)?),
            Query::Run(id) => {
                let invocation = transaction
                    .invocation(&id)
                    .ok_or_else(|| Error::unavailable("unknown invocation"))?;
                // This can wait for hours, so whatever was seen before it no longer counts.
                *self = Self {
                    run: Some((id, executor.collect(transaction, invocation)?)),
                    ..Self::default()
                };
            }
            Query::Instructions => self.instructions = Some(executor.hand_to_person(transaction)?),
            Query::CheckedResult => self.checked = Some(executor.inspect(transaction)?),
            Query::Violations => self.violations = Some(executor.violations(transaction)?),
            Query::ChangeStatus(change) => {
                self.statuses.push((change.clone(), forge.status(&change)?))
            }
            Query::BranchHead(branch) => self.branch_head = Some(forge.branch_head(&branch)?),
            Query::OpenPullRequests => self.open_pull_requests = Some(forge.open_pull_requests()?),
            Query::PullRequestsFrom(branch) => {
                self.pull_requests_from = Some(forge.pull_requests_from(&branch)?)
            }
            Query::Comments(number) => self.comments = Some(forge.comments(number)?),
            Query::StateChanges(number) => self.state_changes = Some(forge.state_changes(number)?),
        }
        Ok(())
    }
}
