//! Settings: `.autoforge.toml`, overridden key by key by git config `autoforge.<section>.<key>`.

pub mod keys;
mod local;
pub mod nested;
pub mod review_bots;
mod sources;
pub mod user_file;

use std::time::Duration;

pub use local::{Forge, LocalConfig};
use sources::Values;

use crate::git::Repo;
use crate::model::{Budget, CommitId, Error, Result, Severity};

pub const FILE_NAME: &str = ".autoforge.toml";

#[derive(Clone, Debug)]
pub struct Config {
    pub validation: Validation,
    pub replan: Replan,
    pub review: ReviewSettings,
    pub budget: Budget,
    pub publish: Publish,
    pub gate: Gate,
    pub share_journal: bool,
    pub agent: Agent,
    pub reviewer: Agent,
    pub forge: Forge,
}

#[derive(Clone, Debug)]
pub struct Validation {
    pub setup: Vec<String>,
    pub commands: Vec<String>,
    pub test: Option<String>,
    pub test_paths: Vec<String>,
    pub timeout: Duration,
    pub env: Vec<String>,
    pub runner: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Replan {
    pub limit: u32,
    pub corrections: u32,
    pub require_ledger: bool,
    pub proof: ProofMode,
    /// For these two, `None` is `auto`.
    pub design: Option<bool>,
    pub audit: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ProofMode {
    #[default]
    Check,
    Require,
    Off,
}

#[derive(Clone, Debug)]
pub struct ReviewSettings {
    pub soft_rounds: u32,
    pub hard_rounds: u32,
    pub escalate: Escalate,
    pub authors: Vec<String>,
    pub wait: Duration,
    pub wait_for: Vec<String>,
    pub floor: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Escalate {
    Stuck,
    Advised,
}

#[derive(Clone, Debug)]
pub struct Publish {
    pub branch_prefix: String,
    pub signoff: bool,
    pub labels: Vec<String>,
    pub replies: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Gate {
    pub allow: Vec<String>,
    pub allow_paths: Vec<String>,
    pub rules: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Agent {
    pub name: Option<String>,
    pub command: Option<String>,
    pub model: Option<String>,
    pub args: Vec<String>,
    pub env: Vec<String>,
    pub sandbox: Sandbox,
    pub writable: Vec<String>,
    pub idle_timeout: Duration,
    pub timeout: Duration,
    pub edit_format: Option<String>,
    /// The keys of its section that git config sets.
    given: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sandbox {
    Auto,
    Require,
    Off,
}

impl Config {
    /// The settings as the working tree has them.
    pub fn load(repo: &Repo) -> Result<Self> {
        Self::with_file(repo, working_tree_file(repo)?.as_deref().unwrap_or_default())
    }

    /// The settings with `file` as the text of `.autoforge.toml`.
    pub fn with_file(repo: &Repo, file: &str) -> Result<Self> {
        Self::from_parts(file, &repo.config_entries(r"^autoforge\.")?)
    }

    /// The defaults and git config, for when the file cannot be read.
    pub fn without_file(repo: &Repo) -> Result<Self> {
        Self::with_file(repo, "")
    }

    /// `overrides` are git config entries, with their `autoforge.` prefix.
    pub fn from_parts(file: &str, overrides: &[(String, String)]) -> Result<Self> {
        let values = Values::read(file, overrides)?;
        let unless_auto = |key| values.text(key).filter(|it| it != "auto").map(|it| it == "on");
        Ok(Self {
            validation: Validation {
                setup: values.list("validation.setup"),
                commands: values.list("validation.commands"),
                test: values.text("validation.test").filter(|command| !command.trim().is_empty()),
                test_paths: values.list("validation.test-paths"),
                timeout: values.duration("validation.timeout"),
                env: values.list("validation.env"),
                runner: values.text("validation.runner"),
            },
            replan: Replan {
                limit: values.count("replan.limit"),
                corrections: values.count("replan.corrections"),
                require_ledger: values.text("replan.ledger").as_deref() == Some("require"),
                proof: match values.text("replan.proof").as_deref() {
                    Some("require") => ProofMode::Require,
                    Some("off") => ProofMode::Off,
                    _ => ProofMode::Check,
                },
                design: unless_auto("replan.design"),
                audit: unless_auto("replan.audit"),
            },
            review: ReviewSettings {
                soft_rounds: values.count("review.soft-rounds"),
                hard_rounds: values.count("review.hard-rounds"),
                escalate: match values.text("review.escalate").as_deref() {
                    Some("advised") => Escalate::Advised,
                    _ => Escalate::Stuck,
                },
                authors: values.list("review.authors"),
                wait: values.duration("review.wait"),
                wait_for: values.list("review.wait-for"),
                floor: match values.text("review.floor").as_deref() {
                    Some("blocker") => Severity::Blocker,
                    Some("major") => Severity::Major,
                    _ => Severity::Minor,
                },
            },
            budget: values.budget(),
            publish: Publish {
                branch_prefix: values.text("publish.branch-prefix").unwrap_or_default(),
                signoff: values.flag("publish.signoff"),
                labels: values.list("publish.labels"),
                replies: values.flag("publish.replies"),
            },
            gate: Gate {
                allow: values.list("gate.allow"),
                allow_paths: values.list("gate.allow-paths"),
                rules: values.list("gate.rules"),
            },
            share_journal: values.flag("journal.share"),
            agent: Agent::read(&values, overrides, "agent"),
            reviewer: Agent::read(&values, overrides, "reviewer"),
            forge: Forge::read(&values),
        })
    }
}

impl Agent {
    /// Takes over each setting that was given for `other`, except the choice of the program.
    pub fn override_with(&mut self, other: &Self) {
        for key in &other.given {
            match key.as_str() {
                "model" => self.model.clone_from(&other.model),
                "args" => self.args.clone_from(&other.args),
                "env" => self.env.clone_from(&other.env),
                "sandbox" => self.sandbox = other.sandbox,
                "writable" => self.writable.clone_from(&other.writable),
                "idle-timeout" => self.idle_timeout = other.idle_timeout,
                "timeout" => self.timeout = other.timeout,
                "edit-format" => self.edit_format.clone_from(&other.edit_format),
                _ => {}
            }
        }
    }

    fn read(values: &Values, overrides: &[(String, String)], section: &str) -> Self {
        let prefix = format!("autoforge.{section}.");
        let given = overrides.iter().filter_map(|(name, _)| name.strip_prefix(&prefix));
        let key = |name: &str| format!("{section}.{name}");
        Self {
            name: values.text(&key("name")),
            command: values.text(&key("command")),
            model: values.text(&key("model")),
            args: values.list(&key("args")),
            env: values.list(&key("env")),
            sandbox: match values.text(&key("sandbox")).as_deref() {
                Some("require") => Sandbox::Require,
                Some("off") => Sandbox::Off,
                _ => Sandbox::Auto,
            },
            writable: values.list(&key("writable")),
            idle_timeout: values.duration(&key("idle-timeout")),
            timeout: values.duration(&key("timeout")),
            edit_format: values.text(&key("edit-format")),
            given: given.map(String::from).collect(),
        }
    }
}

/// The text of the user's own `.autoforge.toml`, if there is one.
pub fn working_tree_file(repo: &Repo) -> Result<Option<String>> {
    let top = repo.work_tree().inspect(|top| nested::warn_of_nearest(top));
    let path = top.map(|top| top.join(FILE_NAME));
    let path = path.filter(|path| path.symlink_metadata().is_ok());
    path.map(|path| user_file::read_even_if_empty(&path, "config file")).transpose()
}

/// The file as a commit has it. A mistake in it names the commit, as the working tree's may be
/// valid.
pub fn committed_file(repo: &Repo, commit: &CommitId) -> Result<Option<String>> {
    let Some(bytes) = repo.file_at(commit, FILE_NAME)? else { return Ok(None) };
    let text = user_file::decode(&bytes, &format!("{FILE_NAME} in {}", commit.short()))?;
    Config::from_parts(&text, &[]).map_err(|error| Error {
        message: format!("in the base {}, {}", commit.short(), error.message),
        ..error
    })?;
    Ok(Some(text))
}
