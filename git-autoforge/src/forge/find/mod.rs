//! Finds the repository that a clone belongs to.
//!
//! [`Repo::own_remote`] names the remote, `server` says which forge its URL is on, and `fork` moves
//! on to the parent of a fork if the command is about that.

mod fork;
mod server;

use std::time::Duration;

pub use fork::{Fork, Subject};
pub use server::{ServerUrl, Servers, UnknownForge, syntax_for};
pub(super) use server::{provider_for, ssh_host_name};

use self::fork::ParentHint;
use super::providers::{named_in_environment, repository_from_environment};
use super::{Host, RepoAddress};
use crate::config::{self, Config};
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::model::{Error, PlannedRepo, RepoName, Result};
use crate::ui::Progress;

pub struct RemoteChoice {
    /// `None` in a repository that has no remote.
    pub remote: Option<Remote>,
    /// Set if that remote is on a known forge.
    pub address: Option<RepoAddress>,
    /// Set if [`Self::follow`] changed to the parent.
    pub fork: Option<Fork>,
    /// Of a fork and its parent, the one that [`Self::follow`] did not choose.
    pub not_chosen: Option<RepoName>,
    all: Vec<Remote>,
    parent_hint: Option<ParentHint>,
    servers: Servers,
    pub(super) timeout: Duration,
}

impl RemoteChoice {
    /// It does not use the network.
    pub fn of(repo: &Repo) -> Result<Self> {
        Self::with(repo, &Config::without_file(repo)?.forge)
    }

    /// For a caller that has already read the settings.
    pub fn with(repo: &Repo, settings: &config::Forge) -> Result<Self> {
        let all = Remote::all(repo, settings.timeout)?;
        let own = repo.own_remote()?;
        let remote =
            own.as_ref().and_then(|own| all.iter().find(|it| it.name == own.name)).cloned();
        let mut servers = Servers::read(settings)?;
        remote.iter().try_for_each(|remote| servers.extend_to(remote, repo, settings))?;
        let address = remote.as_ref().and_then(|remote| servers.address_of(remote));
        Ok(Self {
            remote,
            address,
            all,
            fork: None,
            not_chosen: None,
            parent_hint: own.and_then(ParentHint::of),
            servers,
            timeout: settings.timeout,
        })
    }

    /// Changes to the repository that a transaction was planned on.
    pub fn follow_plan(self, forge_repo: Option<&PlannedRepo>) -> Self {
        let subject = |_: &Self| Some(Subject::In(forge_repo?.repository.clone()));
        self.follow(subject, &Progress::silent())
    }

    /// Which forge each remote of this clone is on.
    pub fn servers(&self) -> &Servers {
        &self.servers
    }

    /// Returns the remotes on a server with their repositories, the chosen one first.
    pub fn remotes_on(&self, host: String) -> impl Iterator<Item = (&Remote, RepoAddress)> {
        let remotes = self.remote.iter().chain(&self.all);
        let known = remotes.filter_map(|remote| Some((remote, self.servers.address_of(remote)?)));
        known.filter(move |(_, address)| address.host == host)
    }

    /// Set if the remote is on a server, and nothing says what runs there.
    pub fn unknown_forge(&self) -> Option<UnknownForge> {
        self.servers.unknown_forge(self.remote.as_ref().filter(|_| self.address.is_none())?)
    }

    /// The client for the remote's repository, if that is on a known forge. Makes no call.
    pub fn client(&self, progress: &Progress) -> Option<Box<dyn Host>> {
        Some(self.address.as_ref()?.client(self.timeout, progress))
    }
}

/// The remote of a new transaction and, if it is on a known forge, a client.
pub fn connect(
    repo: &Repo,
    subject: impl FnOnce(&RemoteChoice) -> Option<Subject>,
    progress: &Progress,
) -> Result<(RemoteChoice, Option<Box<dyn Host>>)> {
    let subject = |choice: &RemoteChoice| match (repository_from_environment(), &choice.address) {
        (Ok(Some(named)), Some(own)) if own.is(&named.host, &named.name) => None,
        _ => subject(choice),
    };
    let choice = RemoteChoice::of(repo)?.follow(subject, progress);
    let host = choice.client(progress);
    host.as_deref().map(check_environment).transpose()?;
    Ok((choice, host))
}

/// Lets a command that makes no call redact the forge's token too. A client finds it as it is made.
pub fn learn_credentials(repo: &Repo, settings: &config::Forge, progress: &Progress) {
    if settings.kind.is_some()
        && let Ok(choice) = RemoteChoice::with(repo, settings)
    {
        choice.client(progress);
    }
}

/// The forge's own program would act on the repository in the variable, so the user may expect
/// autoforge to do the same.
fn check_environment(host: &dyn Host) -> Result<()> {
    let Some((variable, named)) = named_in_environment(host.provider()) else { return Ok(()) };
    let lower = named.to_lowercase();
    if host.is_at(|it| lower.trim_end_matches(".git").ends_with(&it.name.as_str().to_lowercase())) {
        return Ok(());
    }
    Err(Error::usage(format!("{variable} names {named}, but this is a clone of {}", host.name()))
        .with_next(format!("unset {variable}, or run this in a clone of that repository")))
}
