//! What a transaction stands on: this clone, its forge, and the settings of its base.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::agent::{self, Agent};
use crate::config::{self, Config, StateDirs};
use crate::engine::{Command, EngineConfig};
use crate::forge::Connection;
use crate::gate::Gate;
use crate::git::watch::Snapshot;
use crate::git::{Repo, checkout};
use crate::job::JobDirs;
use crate::journal::{self, Effect, Holder, Options, Plan, Transaction};
use crate::model::{BranchName, CommitId, Error, IoContext, Phase, Result, TaskId, TransactionId};
use crate::process::supervisor;
use crate::ui::Progress;
use crate::validate::{CommandOutcome, Validator};

pub struct Workspace {
    pub repo: Repo,
    pub state_dirs: StateDirs,
    pub connection: Connection,
    /// The text of `.autoforge.toml` that `config` was read from.
    pub settings: String,
    pub config: Config,
    pub gate: Gate,
}

impl Workspace {
    /// Reads the settings from the base, so that a candidate cannot change its own checks. Where the
    /// base has none they are the operator's: as `earlier` saved them before its agent ran, or as they are now.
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
        Ok(Self { gate: Gate::new(&config.gate)?, repo, state_dirs, connection, settings, config })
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
            corrections: self.config.replan.corrections,
            labels: labels.build().map_err(bad_glob)?,
        })
    }

    /// A new transaction's id, and the branch named after it.
    pub fn name_transaction(
        &self,
        task: &TaskId,
        kind: journal::Kind,
    ) -> Result<(TransactionId, BranchName)> {
        let mut bits = [0; 16];
        getrandom::fill(&mut bits).map_err(Error::unavailable)?;
        let id = TransactionId::from(u128::from_be_bytes(bits));
        let target = task.issue_number().map_or(task.to_string(), |number| number.to_string());
        let branch =
            format!("{}{target}-{}-{id}", self.config.publish.branch_prefix, kind.as_str());
        let branch = branch
            .parse()
            .map_err(|error: Error| error.with_next("correct publish.branch-prefix"))?;
        Ok((id, branch))
    }

    pub fn holder(&self, login: Option<String>) -> Result<Holder> {
        Ok(Holder { login, ..journal::this_clone(&self.repo)? })
    }

    /// Who does a phase's work; `None` is a person.
    pub fn agent(&self, options: &Options, phase: Phase) -> Result<Option<Agent>> {
        let Config { agent, reviewer, .. } = &self.config;
        let has_reviewer =
            options.reviewer.is_some() || reviewer.name.is_some() || reviewer.command.is_some();
        match phase {
            Phase::Review if has_reviewer => Agent::choose(options.reviewer.as_deref(), reviewer),
            _ if options.manual => Ok(None),
            _ => Agent::choose(options.agent.as_deref(), agent),
        }
    }

    /// Finds out now what would otherwise fail after an hour of work.
    pub fn preflight(&self, plan: &Plan, progress: &Progress) -> Result<()> {
        self.engine_config()?;
        self.repo.identity()?;
        if self.repo.signs_commits()? {
            self.repo.try_signing(&plan.base)?;
        }
        if let Some(agent) = self.agent(&plan.options, Phase::Implement)? {
            agent.preflight(progress)?;
        }
        if self.config.validation.commands.is_empty() {
            progress.warn("validation.commands is empty, so only the agent's word says that its work passes; `git autoforge init` suggests some");
        }
        let head = plan
            .source
            .as_ref()
            .filter(|source| source.change.branch == plan.branch)
            .map(|source| &source.head);
        self.connection.check_push_access(head.unwrap_or(&plan.base), &plan.branch)
    }

    /// Makes a worktree and sets it up, unless that has been done.
    pub fn make_worktree(&self, path: &Path, commit: &CommitId, progress: &Progress) -> Result<()> {
        let done = path.with_added_extension("ready");
        if done.exists() && path.exists() {
            return Ok(());
        }
        StateDirs::create(path.parent().unwrap_or(path))?;
        checkout::create(&self.repo, commit, path)?;
        if !self.config.validation.setup.is_empty() {
            progress.stage("running validation.setup in the worktree");
        }
        let failure = match Validator::new(&self.repo, &self.config, &self.state_dirs, progress)?
            .set_up(path)?
        {
            CommandOutcome::Passed => {
                return std::fs::write(&done, "").while_trying("write", &done);
            }
            CommandOutcome::Failed { exit_code, tail, .. } => {
                format!("failed with exit code {exit_code}:\n{tail}")
            }
            CommandOutcome::TimedOut { tail } => format!("timed out:\n{tail}"),
            CommandOutcome::Interrupted => {
                return Err(Error::paused("validation.setup was interrupted"));
            }
            CommandOutcome::Lost { reason } => {
                return Err(Error::unavailable(format!(
                    "validation.setup gave no answer: {reason}"
                )));
            }
        };
        Err(Error::refused(format!("validation.setup on {} {failure}", commit.short()))
            .with_next("mend it until `git autoforge validate` gets past it"))
    }

    /// What must not change while an agent or its code runs.
    pub fn snapshot(&self) -> Result<Value> {
        Ok(json!({
            "repository": Snapshot::take(&self.repo)?,
            "settings": self.settings_digest(),
            "journals": journal::note_tips(&self.repo)?,
        }))
    }

    pub fn changes_since(&self, snapshot: &Value) -> Result<Vec<String>> {
        let mut changes = changes_since(&self.repo, snapshot)?;
        // Settings that the base lacks come from a file, which a later controller reads again.
        if snapshot["settings"] != self.settings_digest() {
            let folder = self.state_dirs.root().display();
            changes.push(format!(
                "this run's copy of {} (settings.toml, under {folder}) was changed",
                config::FILE_NAME
            ));
        }
        Ok(changes)
    }

    fn settings_digest(&self) -> String {
        Sha256::digest(&self.settings).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
    }

    /// Deletes agents' unredacted output once nothing is left to read from it.
    pub fn release_captures(&self, transaction: &Transaction) -> Result<()> {
        let is_judged = transaction.stage.is_final()
            || transaction.job.as_ref().is_none_or(|job| job.candidate.is_some() || job.reviewed);
        for invocation in
            transaction.invocations.iter().filter(|it| matches!(it.effect, Effect::Agent { .. }))
        {
            let is_current = transaction.current_attempt().iter().any(|it| it.id == invocation.id);
            let is_needed =
                is_current && !is_judged && (invocation.succeeded() || invocation.answer.is_none());
            let dir =
                self.state_dirs.invocation(&transaction.task, &transaction.id, &invocation.id);
            if !is_needed
                && dir.exists()
                && !matches!(supervisor::state(&dir)?, supervisor::State::Running)
            {
                agent::release(&dir)?;
            }
        }
        Ok(())
    }

    /// Removes what finished jobs no longer need. Work that was refused, or is not committed, stays.
    pub fn clean_up(&self, transaction: &Transaction) -> Result<()> {
        self.release_captures(transaction)?;
        let current = transaction.job.iter().filter(|_| transaction.stage.is_final());
        for job in transaction.finished_jobs.iter().chain(current) {
            let dirs = JobDirs::new(self, transaction, job);
            agent::forget(&dirs.agent_state())?;
            if (job.reviewed || job.accepted)
                && dirs.worktree().exists()
                && crate::session::cleanup::is_fully_published(&self.repo, job, &dirs.worktree())
            {
                checkout::remove(&dirs.worktree())?;
            }
        }
        Ok(())
    }
}

fn saved_settings(state_dirs: &StateDirs, task: &TaskId, id: &TransactionId) -> PathBuf {
    state_dirs.transaction(task, id).join("settings.toml")
}

/// How the operator's hooks and config differ from a journaled snapshot.
pub fn changes_since(repo: &Repo, snapshot: &Value) -> Result<Vec<String>> {
    match serde_json::from_value::<Snapshot>(snapshot["repository"].clone()) {
        Ok(before) => {
            let journals = snapshot["journals"].as_str();
            let lost = journals.map(|tips| journal::lost_since(repo, tips)).transpose()?;
            Ok([before.changes(&Snapshot::take(repo)?), lost.unwrap_or_default()].concat())
        }
        Err(_) => Ok(vec![
            "the record of your hooks and config cannot be read, so they cannot be compared".into(),
        ]),
    }
}
