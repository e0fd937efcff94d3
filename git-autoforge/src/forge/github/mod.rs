//! GitHub, through gh.

mod actions;
mod address;
mod host;
mod installation;
mod issues;
mod job_log;
mod program;
mod provider;
mod pulls;
mod reply;
mod repository;
mod reviews;
mod rules;
mod transport;
mod wire;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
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
    /// What has been learnt of each login's access.
    access: Mutex<HashMap<String, reviews::Access>>,
    /// When GraphQL's rate limit ends. Until then no query is sent.
    graphql_limit: Mutex<Option<Timestamp>>,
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
            access: Mutex::default(),
            graphql_limit: Mutex::default(),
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

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
