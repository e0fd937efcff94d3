//! GitHub, through gh.

mod address;
mod hosted;
mod installation;
mod issues;
pub mod program;
mod pulls;
mod reply;
mod repository;
pub mod reviews;
pub mod rules;
mod transport;
mod wire;

use std::sync::{Once, OnceLock};
use std::time::Duration;

pub use address::Address;
pub use hosted::HostedForge;
pub use installation::{is_installed, known_hosts};
pub use repository::Repository;

use crate::model::RepoName;
use crate::ui::Progress;

/// One repository on one GitHub host. Threads may share it, so that reads run side by side.
pub struct GitHub {
    host: String,
    given_name: RepoName,
    repository: OnceLock<Repository>,
    /// For each call.
    timeout: Duration,
    progress: Progress,
    version_check: Once,
}

impl GitHub {
    /// Makes no call.
    pub fn new(host: &str, name: RepoName, timeout: Duration, progress: Progress) -> Self {
        Self {
            host: host.to_owned(),
            given_name: name,
            repository: OnceLock::new(),
            timeout,
            progress,
            version_check: Once::new(),
        }
    }

    /// A client for another repository on the same host.
    pub fn for_repository(&self, name: RepoName) -> Self {
        Self::new(&self.host, name, self.timeout, self.progress.clone())
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    /// The canonical name once [`Self::repository`] has answered, and until then the given one.
    pub fn name(&self) -> &RepoName {
        self.repository.get().map_or(&self.given_name, |repository| &repository.name)
    }

    /// The API's path for `rest`, such as `pulls/12`, in this repository.
    fn path(&self, rest: &str) -> String {
        format!("repos/{}/{rest}", self.name())
    }
}
