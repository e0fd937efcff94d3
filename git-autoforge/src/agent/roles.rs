//! Which agent does which work, given the settings and a transaction's flags.

use super::Agent;
use crate::config::{Config, ProofMode};
use crate::journal::{NO_REVIEWER, Options, Plan, TransactionKind};
use crate::model::Result;

/// Whose settings choose and confine an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Agent,
    Reviewer,
}

impl Role {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Reviewer => "reviewer",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Agents<'a> {
    pub config: &'a Config,
    pub options: &'a Options,
}

impl Agents<'_> {
    /// Whether reviews are left to people and bots. An audit that is asked for is then the agent's.
    pub fn has_no_reviewer(self) -> bool {
        let configured = &self.config.reviewer;
        let name = configured.name.as_ref().filter(|_| configured.command.is_none());
        self.options.reviewer.as_ref().or(name).is_some_and(|name| name == NO_REVIEWER)
    }

    /// Who does a role's work; `None` is a person.
    pub fn of(self, role: Role) -> Result<Option<Agent>> {
        let Config { agent, reviewer, reviewing_agent, .. } = self.config;
        let has_reviewer = !self.has_no_reviewer()
            && (self.options.reviewer.is_some()
                || reviewer.name.is_some()
                || reviewer.command.is_some());
        match role {
            Role::Reviewer if has_reviewer => {
                Agent::choose(self.options.reviewer.as_deref(), reviewer)
            }
            _ if self.options.manual || self.options.as_given => Ok(None),
            Role::Agent => Agent::choose(self.options.agent.as_deref(), agent),
            Role::Reviewer => Ok(Agent::choose(self.options.agent.as_deref(), reviewing_agent)?
                .map(|it| it.with_model_of(reviewer))),
        }
    }

    /// An `agent.command` may not know the design phase, so it gets one only on request.
    pub fn wants_design(self) -> bool {
        self.config.replan.design.is_on(|| self.is_preset(Role::Agent))
    }

    /// An `agent.command` or `reviewer.command` may not know the audit phase either.
    pub fn wants_audit(self) -> bool {
        self.config.replan.audit.is_on(|| {
            !self.has_no_reviewer() && self.is_preset(Role::Agent) && self.is_preset(Role::Reviewer)
        })
    }

    fn is_preset(self, role: Role) -> bool {
        matches!(self.of(role), Ok(Some(agent)) if !agent.is_custom())
    }

    /// Refuses a cap that the reports of an agent that may run cannot measure.
    pub fn check_budget(self, plan: &Plan) -> Result<()> {
        if plan.kind == TransactionKind::Undo {
            return Ok(());
        }
        let has_reviewer = plan.kind == TransactionKind::Run
            || (plan.kind == TransactionKind::Replan
                && self.config.replan.proof != ProofMode::Off
                && self.wants_audit());
        for (resource, _) in self.config.budget.overridden_by(&self.options.budget).caps() {
            for role in [Role::Agent].into_iter().chain(has_reviewer.then_some(Role::Reviewer)) {
                if let Some(agent) = self.of(role)? {
                    agent.check_reports(resource, role.noun())?;
                }
            }
        }
        Ok(())
    }
}
