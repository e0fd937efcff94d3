//! Small JSON files beside a capture, through which any later process can collect a run.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{IoContext, Result, Usage};

pub const RUN: &str = "agent.json";
pub const BRANCHES: &str = "branches.json";
/// Written before we stop an agent that would only be refused again.
pub const GIVEN_UP: &str = "given-up.json";

/// What was started, which need not be what the collecting process would start.
#[derive(Serialize, Deserialize)]
pub struct Run {
    pub agent: String,
    /// See [`super::Assignment::section`]. An earlier release wrote none.
    pub section: Option<String>,
    pub state: PathBuf,
    /// The worktree, if the run is in the sandbox.
    pub sandboxed_in: Option<PathBuf>,
    pub idle_timeout: Duration,
    pub timeout: Duration,
    /// Whether `timeout` is what was left of the budget, and not the agent's setting.
    #[serde(default)]
    pub stops_at_cap: bool,
    /// What the resumed conversation had used when this run began.
    pub spent_before: Usage,
}

pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let draft = path.with_extension("draft");
    let text = serde_json::to_vec(value).map_err(std::io::Error::from);
    text.and_then(|text| std::fs::write(&draft, text))
        .and_then(|()| std::fs::rename(&draft, path))
        .while_trying("write", path)
}

/// `None` if it was never written, or a power cut left it torn.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match std::fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        text => Ok(serde_json::from_slice(&text.while_trying("read", path)?).ok()),
    }
}
