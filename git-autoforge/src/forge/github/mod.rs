//! GitHub, through gh.

mod actions;
mod address;
mod checks;
mod host;
mod installation;
mod issues;
mod job_log;
mod program;
mod provider;
mod pulls;
mod repository;
mod requests;
mod reviews;
mod rules;
mod transport;
mod wire;

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

pub use program::Extension;
pub use provider::GitHubProvider;

use super::api::Api;
use super::{RepoAddress, RepoDetails};
use crate::model::RepoName;
use crate::ui::Progress;

/// One repository on one GitHub host. Threads may share it, so that reads run in parallel.
struct GitHub {
    /// It has the name that was given, which may be a former one.
    address: RepoAddress,
    rest: Api,
    /// GraphQL has a rate limit of its own.
    graph: Api,
    repository: OnceLock<RepoDetails>,
    /// What has been learnt of each login's access.
    access: Mutex<HashMap<String, reviews::Access>>,
    progress: Progress,
}

impl GitHub {
    fn new(address: RepoAddress, rest: Api, graph: Api, progress: &Progress) -> Self {
        Self {
            address,
            rest,
            graph,
            repository: OnceLock::new(),
            access: Mutex::default(),
            progress: progress.clone(),
        }
    }

    /// Returns the current name once the repository has been read, and until then the given one.
    fn name(&self) -> &RepoName {
        self.repository.get().map_or(&self.address.name, |repository| &repository.name)
    }
}
