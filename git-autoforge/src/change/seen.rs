//! What the controller has seen of the world since it last acted on it.

use serde_json::Value;

use super::{Inspection, Workshop};
use crate::forge::{Forge, Posted, PullRequest, Standing};
use crate::journal::{Answer, Place, Transaction};
use crate::model::{BranchName, CommitId, Error, InvocationId, PrNumber, Result};

/// One look at the world. Each costs a call, so a step asks only for those it needs.
#[derive(Clone, Debug, PartialEq)]
pub enum Look {
    AgentName,
    Snapshot,
    Tampering(Value),
    Run(InvocationId),
    Instructions,
    Inspection,
    Objections,
    Standing(Place),
    BranchHead(BranchName),
    OpenPullRequests,
    PullRequestsFrom(BranchName),
    Comments(PrNumber),
    StateChanges(PrNumber),
}

#[derive(Debug, Default)]
pub struct Seen {
    pub agent_name: Option<Option<String>>,
    pub snapshot: Option<Value>,
    pub tampering: Option<Vec<String>>,
    pub run: Option<(InvocationId, Option<Answer>)>,
    pub instructions: Option<String>,
    pub inspection: Option<Inspection>,
    pub objections: Option<Vec<String>>,
    pub standings: Vec<(Place, Standing)>,
    pub branch_head: Option<Option<CommitId>>,
    pub open_pull_requests: Option<Vec<PullRequest>>,
    pub pull_requests_from: Option<Vec<PullRequest>>,
    pub comments: Option<Vec<Posted>>,
    pub state_changes: Option<usize>,
}

impl Look {
    pub fn is_local(&self) -> bool {
        matches!(self, Self::Snapshot | Self::Tampering(_) | Self::Run(_) | Self::AgentName)
    }
}

impl Seen {
    pub fn look(
        &mut self,
        at: Look,
        transaction: &Transaction,
        forge: &dyn Forge,
        workshop: &dyn Workshop,
    ) -> Result<()> {
        match at {
            Look::AgentName => self.agent_name = Some(workshop.agent_name(transaction)?),
            Look::Snapshot => self.snapshot = Some(workshop.snapshot()?),
            Look::Tampering(snapshot) => self.tampering = Some(workshop.changes_since(&snapshot)?),
            Look::Run(id) => {
                let invocation = transaction
                    .invocation(&id)
                    .ok_or_else(|| Error::unavailable("unknown invocation"))?;
                // This can wait for hours, so whatever was seen before it no longer counts.
                *self = Self {
                    run: Some((id, workshop.collect(transaction, invocation)?)),
                    ..Self::default()
                };
            }
            Look::Instructions => self.instructions = Some(workshop.hand_to_person(transaction)?),
            Look::Inspection => self.inspection = Some(workshop.inspect(transaction)?),
            Look::Objections => self.objections = Some(workshop.objections(transaction)?),
            Look::Standing(place) => self.standings.push((place.clone(), forge.standing(&place)?)),
            Look::BranchHead(branch) => self.branch_head = Some(forge.branch_head(&branch)?),
            Look::OpenPullRequests => self.open_pull_requests = Some(forge.open_pull_requests()?),
            Look::PullRequestsFrom(branch) => {
                self.pull_requests_from = Some(forge.pull_requests_from(&branch)?)
            }
            Look::Comments(number) => self.comments = Some(forge.comments(number)?),
            Look::StateChanges(number) => self.state_changes = Some(forge.state_changes(number)?),
        }
        Ok(())
    }
}
