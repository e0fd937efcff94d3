//! A stateful stand-in for GitHub, which gh reaches over a unix socket.
//!
//! It hosts one project, [`REPOSITORY`], and its forks. Their branches are real bare repositories,
//! which the scratch machine's git finds under `https://github.com/`.

mod actions;
mod faults;
mod http;
mod people;
mod render;
mod repositories;
mod reviews;
mod routes;
pub mod schema;
mod server;
pub mod state;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use faults::{Fault, When};
pub use http::{Exchange, Request};
pub use repositories::Merge;
use state::{Item, State};

use super::{AUTOFORGE, Scratch};

pub const REPOSITORY: &str = "acme/shop";

/// Whom gh is logged in as. The user, the author and the reviewer have push access.
pub const OPERATOR: &str = "operator";
pub const AUTHOR: &str = "author";
pub const REVIEWER: &str = "reviewer";
/// Has push access, yet shows as a mere contributor.
pub const PRIVATE_MEMBER: &str = "private-member";
/// Shows as a collaborator, yet can only read.
pub const READER: &str = "reader";
/// Like any login that was given no access.
pub const OUTSIDER: &str = "outsider";
/// Any login that ends in `[bot]` is an app.
pub const BOT: &str = "coderabbitai[bot]";
pub const DELETED: &str = "ghost";

/// Serves until it is dropped. All that a test does with it is a method of [`Hub`].
pub struct GitHub {
    hub: Hub,
    _server: server::Server,
}

/// A handle on the stand-in, which hooks are given too.
#[derive(Clone)]
pub struct Hub {
    /// The scratch machine's.
    root: PathBuf,
    state: Arc<Mutex<State>>,
    script: Arc<Mutex<faults::Script>>,
}

impl GitHub {
    /// Logs the scratch machine's gh in to a new project, whose `main` holds one commit.
    ///
    /// That gh is tests/quick_gh, unless cargo was told to build only the tests. A test of how gh
    /// itself behaves, or of a feature's whole way to GitHub, calls `provide("gh")` next.
    pub fn start(scratch: &mut Scratch) -> Self {
        let hub = Hub { root: scratch.path(""), state: Arc::default(), script: Arc::default() };
        let socket = scratch.path("github.sock");
        scratch.provide_as("real-gh", &scratch.provide("gh"));
        let quick = Path::new(AUTOFORGE).with_file_name("examples/quick-gh");
        if quick.exists() {
            scratch.provide_as("gh", &quick);
        }
        scratch.write(
            "home/.config/gh/config.yml",
            format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display()),
        );
        scratch.set_env("GH_TOKEN", "stand-in");
        scratch.set_env("GH_TELEMETRY", "false");
        scratch.set_env("GH_NO_UPDATE_NOTIFIER", "1");
        // gh spends a third of its short life collecting garbage.
        scratch.set_env("GOGC", "off");
        hub.create_project();
        Self { _server: server::Server::start(&socket, hub.clone()), hub }
    }
}

impl std::ops::Deref for GitHub {
    type Target = Hub;

    fn deref(&self) -> &Hub {
        &self.hub
    }
}

impl Hub {
    /// Everything it holds, to read or change. No request is answered while this is held.
    pub fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        self.follow_branches(&mut state);
        state
    }

    /// An issue or a pull request as it is now.
    pub fn item(&self, number: u64) -> Item {
        self.state().item(number).clone()
    }

    /// Every pull request, oldest first.
    pub fn pulls(&self) -> Vec<Item> {
        self.state().items.iter().filter(|item| item.pull.is_some()).cloned().collect()
    }
}
