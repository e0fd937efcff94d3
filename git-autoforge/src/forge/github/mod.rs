//! GitHub, through gh.

mod address;
mod host;
mod installation;
mod issues;
mod program;
mod provider;
mod pulls;
mod reply;
mod repository;
mod reviews;
mod rules;
mod transport;
mod wire;

use std::sync::{Once, OnceLock};
use std::time::Duration;

pub use program::Extension;
pub use provider::GitHubProvider;

use super::Repository;
use crate::model::RepoName;
use crate::ui::Progress;

/// One repository on one GitHub host. Threads may share it, so that reads run in parallel.
struct GitHub {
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
    fn new(host: &str, name: RepoName, timeout: Duration, progress: Progress) -> Self {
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
    fn for_repository(&self, name: RepoName) -> Self {
        Self::new(&self.host, name, self.timeout, self.progress.clone())
    }

    /// The canonical name once [`Self::repository`] has answered, and until then the given one.
    fn name(&self) -> &RepoName {
        self.repository.get().map_or(&self.given_name, |repository| &repository.name)
    }

    /// The API's path for `rest`, such as `pulls/12`, in this repository.
    fn path(&self, rest: &str) -> String {
        format!("repos/{}/{rest}", self.name())
    }
}
