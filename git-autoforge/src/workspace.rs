//! What a transaction works with: this clone, its forge, and the settings of its base.

use std::path::PathBuf;

use crate::agent::Agent;
use crate::config::{self, Config};
use crate::engine::{Command, EngineConfig};
use crate::forge::Connection;
use crate::gate::Gate;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::journal::{self, Holder, Options, Plan, Transaction};
use crate::model::{
    BranchName, CommitId, Error, IoContext, Result, TaskId, TransactionId, VerificationFailure,
};
use crate::proof::TestPaths;
use crate::state_dirs::StateDirs;

pub struct Workspace {
    pub repo: Repo,
    pub state_dirs: StateDirs,
    pub connection: Connection,
    /// The text of `.autoforge.toml` that `config` was read from.
    pub settings: String,
    pub config: Config,
    pub gate: Gate,
    pub mode: Mode,
}

/// Where autoforge runs. A CI job has either a write token or the project's code, never both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Local,
    CiClaim,
    CiWork,
    CiPublish,
}

impl Mode {
    pub fn may_run_project_code(self) -> bool {
        matches!(self, Self::Local | Self::CiWork)
    }

    /// In CI the remote's journal is the lock, whatever `journal.share` says.
    pub fn pushes_journal(self, config: &Config) -> bool {
        match self {
            Self::Local => config.journal.share,
            Self::CiClaim | Self::CiPublish => true,
            Self::CiWork => false,
        }
    }
}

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

impl Workspace {
    /// Reads the settings from the base, so that a candidate cannot change its own checks. Where the
    /// base has none they are the user's: as `earlier` saved them before its agent ran, or as they are now.
    pub fn new(
        repo: Repo,
        connection: Connection,
        base: &CommitId,
        earlier: Option<&Transaction>,
    ) -> Result<Self> {
        let state_dirs = StateDirs::of(&repo)?;
        let saved = earlier.and_then(|it| {
            std::fs::read_to_string(saved_settings(&state_dirs, &it.task, &it.id)).ok()
        });
        let settings = match (config::committed_file(&repo, base)?, saved) {
            (Some(text), _) => text,
            (None, Some(saved)) => saved,
            (None, None) => config::working_tree_file(&repo)?.unwrap_or_default(),
        };
        let config = Config::with_file(&repo, &settings)?;
        Ok(Self {
            gate: Gate::new(&config.gate)?,
            repo,
            state_dirs,
            connection,
            settings,
            config,
            mode: Mode::Local,
        })
    }

    pub fn save_settings(&self, task: &TaskId, id: &TransactionId) -> Result<()> {
        StateDirs::create(&self.state_dirs.transaction(task, id))?;
        let path = saved_settings(&self.state_dirs, task, id);
        std::fs::write(&path, &self.settings).while_trying("write", &path)
    }

    pub fn engine_config(&self) -> Result<EngineConfig> {
        let bad_glob = |cause| {
            Error::usage(format!("publish.labels: {cause}"))
                .with_next("correct or remove that glob")
        };
        let mut labels = globset::GlobSetBuilder::new();
        for pattern in &self.config.publish.labels {
            labels.add(
                globset::GlobBuilder::new(pattern)
                    .case_insensitive(true)
                    .build()
                    .map_err(bad_glob)?,
            );
        }
        Ok(EngineConfig {
            commands: self
                .config
                .validation
                .commands
                .iter()
                .map(|text| Command::new(text))
                .collect(),
            test: self.config.validation.test.as_deref().map(Command::new),
            proof: self.config.replan.proof,
            corrections: self.config.replan.corrections,
            budget: self.config.budget.clone(),
            labels: labels.build().map_err(bad_glob)?,
            replies: self.config.publish.replies,
        })
    }

    /// See [`crate::forge::Host::add_failure_details`].
    pub fn add_failure_details(&self, failures: &mut [VerificationFailure]) {
        if let Some(host) = self.connection.host() {
            host.add_failure_details(failures, &self.gate);
        }
    }

    pub fn test_paths(&self) -> Result<TestPaths> {
        TestPaths::new(&self.config.validation.test_paths)
    }

    /// An `agent.command` may not know the design phase, so it gets one only on request.
    pub fn wants_design(&self, options: &Options) -> bool {
        self.config.replan.design.is_on(|| self.is_preset(options, Role::Agent))
    }

    /// An `agent.command` or `reviewer.command` may not know the audit phase either.
    pub fn wants_audit(&self, options: &Options) -> bool {
        self.config.replan.audit.is_on(|| {
            !self.has_no_reviewer(options)
                && self.is_preset(options, Role::Agent)
                && self.is_preset(options, Role::Reviewer)
        })
    }

    fn is_preset(&self, options: &Options, role: Role) -> bool {
        matches!(self.agent(options, role), Ok(Some(agent)) if !agent.is_custom())
    }

    /// A new transaction's id, and the branch named after it.
    pub fn name_transaction(
        &self,
        task: &TaskId,
        kind: journal::TransactionKind,
    ) -> Result<(TransactionId, BranchName)> {
        let mut bits = [0; 16];
        getrandom::fill(&mut bits).map_err(Error::unavailable)?;
        let id = TransactionId::from(u128::from_be_bytes(bits));
        let target = task.issue_number().map_or(task.to_string(), |number| number.to_string());
        let prefix = &self.config.publish.branch_prefix;
        let branch = format!("{prefix}{target}-{}-{id}", kind.as_str());
        let branch = branch
            .parse()
            .map_err(|error: Error| error.with_next("correct publish.branch-prefix"))?;
        Ok((id, branch))
    }

    pub fn holder(&self, login: Option<String>) -> Result<Holder> {
        Ok(Holder { login, ..journal::this_clone(&self.repo)? })
    }

    /// Whether reviews are left to people and bots. An audit that is asked for is then the agent's.
    pub fn has_no_reviewer(&self, options: &Options) -> bool {
        let configured = &self.config.reviewer;
        let name = configured.name.as_ref().filter(|_| configured.command.is_none());
        options.reviewer.as_ref().or(name).is_some_and(|name| name == journal::NO_REVIEWER)
    }

    /// Who does a role's work; `None` is a person.
    pub fn agent(&self, options: &Options, role: Role) -> Result<Option<Agent>> {
        let Config { agent, reviewer, reviewing_agent, .. } = &self.config;
        let has_reviewer = !self.has_no_reviewer(options)
            && (options.reviewer.is_some()
                || reviewer.name.is_some()
                || reviewer.command.is_some());
        match role {
            Role::Reviewer if has_reviewer => Agent::choose(options.reviewer.as_deref(), reviewer),
            _ if options.manual => Ok(None),
            Role::Agent => Agent::choose(options.agent.as_deref(), agent),
            Role::Reviewer => Ok(Agent::choose(options.agent.as_deref(), reviewing_agent)?
                .map(|it| it.with_model_of(reviewer))),
        }
    }

    /// Whether a replan tests its replacement against the old change.
    pub fn proves(&self) -> bool {
        self.config.replan.proof != crate::config::ProofMode::Off
    }

    /// Refuses a cap that the reports of an agent that may run cannot measure.
    pub fn check_budget(&self, plan: &Plan, options: &Options) -> Result<()> {
        if plan.kind == journal::TransactionKind::Undo {
            return Ok(());
        }
        let has_reviewer = plan.kind == journal::TransactionKind::Run
            || (self.proves() && self.wants_audit(options));
        for (resource, _) in self.config.budget.overridden_by(&options.budget).caps() {
            for role in [Role::Agent].into_iter().chain(has_reviewer.then_some(Role::Reviewer)) {
                if let Some(agent) = self.agent(options, role)? {
                    agent.check_reports(resource, role.noun())?;
                }
            }
        }
        Ok(())
    }

    /// The remote through which journals are shared, if they are.
    pub fn shared_remote(&self) -> Option<&Remote> {
        self.connection.remote().filter(|_| self.mode.pushes_journal(&self.config))
    }
}

fn saved_settings(state_dirs: &StateDirs, task: &TaskId, id: &TransactionId) -> PathBuf {
    state_dirs.transaction(task, id).join("settings.toml")
}
