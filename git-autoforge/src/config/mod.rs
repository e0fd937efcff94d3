//! Settings: `.autoforge.toml`, overridden key by key by git config `autoforge.<section>.<key>`.

pub mod keys;
pub mod nested;
mod sources;
pub mod user_file;

use std::time::Duration;

use serde::Deserialize;

use crate::git::Repo;
use crate::model::{Budget, CommitId, Error, Result, Severity};

pub const FILE_NAME: &str = ".autoforge.toml";

/// Each field is a key of [`keys::KEYS`], which has its default and its meaning.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Config {
    pub validation: Validation,
    pub replan: Replan,
    pub review: ReviewSettings,
    #[serde(default)]
    pub budget: Budget,
    pub publish: Publish,
    pub gate: Gate,
    pub journal: Journal,
    pub agent: Agent,
    pub reviewer: Agent,
    /// For reviews when no reviewer is named: the agent, with each reviewer key that is set.
    pub reviewing_agent: Agent,
    pub forge: Forge,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Validation {
    pub setup: Vec<String>,
    pub commands: Vec<String>,
    pub test: Option<String>,
    pub test_paths: Vec<String>,
    pub timeout: Duration,
    pub env: Vec<String>,
    pub runner: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Replan {
    pub limit: u32,
    pub corrections: u32,
    pub ledger: LedgerMode,
    pub proof: ProofMode,
    pub design: Switch,
    pub audit: Switch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LedgerMode {
    Ask,
    Require,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Switch {
    Auto,
    On,
    Off,
}

impl Switch {
    pub fn is_on(self, when_auto: impl FnOnce() -> bool) -> bool {
        self == Self::On || (self == Self::Auto && when_auto())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProofMode {
    #[default]
    Check,
    Require,
    Off,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct ReviewSettings {
    pub soft_rounds: u32,
    pub hard_rounds: u32,
    pub escalate: Escalate,
    /// `None` means the known bots. `reviews::authors` resolves that.
    pub authors: Option<Vec<String>>,
    pub wait: Duration,
    pub wait_for: Vec<String>,
    pub floor: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Escalate {
    Stuck,
    Advised,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Publish {
    #[serde(default)]
    pub branch_prefix: String,
    pub signoff: bool,
    pub labels: Vec<String>,
    pub replies: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Gate {
    pub allow: Vec<String>,
    pub allow_paths: Vec<String>,
    pub rules: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Agent {
    pub name: Option<String>,
    pub command: Option<String>,
    pub model: Option<String>,
    pub args: Vec<String>,
    pub env: Vec<String>,
    pub sandbox: Sandbox,
    pub readable: Vec<String>,
    pub writable: Vec<String>,
    pub idle_timeout: Duration,
    pub timeout: Duration,
    pub edit_format: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Journal {
    pub share: bool,
}

/// Only git config sets these, because they are needed before the base's file can be fetched.
#[derive(Clone, Debug, Deserialize)]
pub struct Forge {
    pub kind: Option<String>,
    pub url: Option<String>,
    pub timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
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

    /// The defaults and git config, for when the file cannot be read or is not fetched yet.
    pub fn without_file(repo: &Repo) -> Result<Self> {
        Self::with_file(repo, "")
    }

    /// `overrides` are git config entries, with their `autoforge.` prefix.
    pub fn from_parts(file: &str, overrides: &[(String, String)]) -> Result<Self> {
        serde_json::from_value(sources::merged(file, overrides)?).map_err(Error::usage)
    }
}

/// The text of the user's own `.autoforge.toml`, if there is one.
pub fn working_tree_file(repo: &Repo) -> Result<Option<String>> {
    let top = repo.work_tree().inspect(|top| nested::warn_of_nearest(top));
    let path = top.map(|top| top.join(FILE_NAME));
    let path = path.filter(|path| path.symlink_metadata().is_ok());
    path.map(|path| user_file::read_even_if_empty(&path, "config file")).transpose()
}

/// The text of `.autoforge.toml` in a commit. An error names the commit, because the file in the
/// working tree may be valid.
pub fn committed_file(repo: &Repo, commit: &CommitId) -> Result<Option<String>> {
    let Some(bytes) = repo.file_at(commit, FILE_NAME)? else { return Ok(None) };
    let text = user_file::decode(&bytes, &format!("{FILE_NAME} in {}", commit.short()))?;
    Config::from_parts(&text, &[]).map_err(|error| Error {
        message: format!("in the base {}, {}", commit.short(), error.message),
        ..error
    })?;
    Ok(Some(text))
}
