//! Gitea and Forgejo, through the part of the HTTP API that both have.

mod access;
mod checks;
mod host;
mod issues;
mod lists;
mod provider;
mod pulls;
mod repository;
mod reviews;
mod rules;
mod survey;
mod threads;
mod token;
mod transport;
mod wire;

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

pub use provider::GiteaProvider;

use super::api::Api;
use super::{PullRequest, RepoAddress};
use crate::model::{PrNumber, RepoName};

/// One repository on one server. Threads may share it, so that reads run in parallel.
struct Gitea {
    api: Api,
    /// With the name that was given, which may be a former one.
    address: RepoAddress,
    repository: OnceLock<repository::Details>,
    page_size: OnceLock<usize>,
    access: access::Cache,
    /// What `list_open` found, so that `survey` need not read each again.
    listed: Mutex<HashMap<PrNumber, PullRequest>>,
}

impl Gitea {
    fn new(api: Api, address: RepoAddress) -> Self {
        Self {
            api,
            address,
            repository: OnceLock::new(),
            page_size: OnceLock::new(),
            access: access::Cache::default(),
            listed: Mutex::default(),
        }
    }

    /// The current name once the repository has been read, and until then the given one.
    fn name(&self) -> &RepoName {
        self.repository.get().map_or(&self.address.name, |details| &details.repository.name)
    }
}
