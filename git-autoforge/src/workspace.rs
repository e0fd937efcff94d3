//! What a transaction works with: this clone, its forge, and the settings of its base.

use std::path::PathBuf;

use crate::agent::Agents;
use crate::config::{self, Config};
use crate::engine::{Command, EngineConfig};
use crate::forge::Connection;
use crate::gate::{Gate, Syntax};
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::journal::{self, Holder, Options, Transaction};
use crate::model::{
    CommitId, Error, IoContext, Result, TaskId, TransactionId, VerificationFailure,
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

    /// The commits that `head` adds, signed and signed off where the user's own would be.
    pub fn signed(&self, published: &[CommitId], head: &CommitId) -> Result<CommitId> {
        match (self.repo.signs_commits()?, self.config.publish.signoff) {
            (false, false) => Ok(head.clone()),
            (sign, sign_off) => self.repo.remake(published, head, sign, sign_off),
        }
    }

    /// What closes or reopens an issue on this forge.
    pub fn syntax(&self) -> &'static Syntax {
        self.connection.provider(&self.config.forge).syntax()
    }

    pub fn test_paths(&self) -> Result<TestPaths> {
        TestPaths::new(&self.config.validation.test_paths)
    }

    pub fn agents<'a>(&'a self, options: &'a Options) -> Agents<'a> {
        Agents { config: &self.config, options }
    }

    pub fn holder(&self, login: Option<String>) -> Result<Holder> {
        Ok(Holder { login, ..journal::this_clone(&self.repo)? })
    }

    /// Whether a replan tests its replacement against the old change.
    pub fn proves(&self) -> bool {
        self.config.replan.proof != crate::config::ProofMode::Off
    }

    /// The remote through which journals are shared, if they are.
    pub fn shared_remote(&self) -> Option<&Remote> {
        self.connection.remote().filter(|_| self.mode.pushes_journal(&self.config))
    }
}

fn saved_settings(state_dirs: &StateDirs, task: &TaskId, id: &TransactionId) -> PathBuf {
    state_dirs.transaction(task, id).join("settings.toml")
}
