//! Finds the remote to work against.

use std::time::Duration;

use super::connect::{PROVIDERS, named_in_environment, repository_from_environment};
use super::{Address, Fork, Host, Servers, Subject, UnknownForge};
use crate::config::{self, Config};
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::model::{Error, ForgeRepo, RepoName, Result};
use crate::ui::Progress;

pub struct RemoteChoice {
    /// `None` in a repository that has no remote.
    pub remote: Option<Remote>,
    /// Set if that remote is on a known forge.
    pub address: Option<Address>,
    pub all: Vec<Remote>,
    /// Set if [`Self::follow`] changed to the parent.
    pub fork: Option<Fork>,
    /// Of a fork and its parent, the one that [`Self::follow`] did not choose.
    pub not_chosen: Option<RepoName>,
    /// Whether `forge.remote` named it.
    pub(super) is_configured: bool,
    pub(super) servers: Servers,
    pub(super) timeout: Duration,
}

impl RemoteChoice {
    /// Uses no network.
    pub fn of(repo: &Repo) -> Result<Self> {
        Self::with(repo, &Config::without_file(repo)?.forge)
    }

    /// For a caller that has already read the settings.
    pub fn with(repo: &Repo, settings: &config::Forge) -> Result<Self> {
        let all = Remote::all(repo, settings.timeout)?;
        let remote = choose(&all, settings.remote.as_deref())?.cloned();
        let mut servers = Servers::read(settings)?;
        remote.iter().try_for_each(|remote| servers.extend_to(remote, repo, settings))?;
        let address = remote.as_ref().and_then(|remote| servers.address_of(remote));
        let (is_configured, timeout) = (settings.remote.is_some(), settings.timeout);
        Ok(Self {
            remote,
            address,
            all,
            fork: None,
            not_chosen: None,
            is_configured,
            servers,
            timeout,
        })
    }

    /// Changes to the repository that a transaction was planned on.
    pub fn follow_plan(self, forge_repo: Option<&ForgeRepo>) -> Self {
        let subject = |_: &Self| Some(Subject::In(forge_repo?.repository.clone()));
        self.follow(subject, &Progress::silent())
    }

    /// Which forge each remote of this clone is on.
    pub fn servers(&self) -> &Servers {
        &self.servers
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

fn choose<'a>(all: &'a [Remote], configured: Option<&str>) -> Result<Option<&'a Remote>> {
    let named = |name: &str| all.iter().find(|remote| remote.name == name);
    let unclear =
        |message: &str| Error::usage(message).with_next("git config autoforge.forge.remote REMOTE");
    if let Some(name) = configured {
        return named(name).map(Some).ok_or_else(|| {
            unclear(&format!("forge.remote names {name}, which is not a remote of this repository"))
        });
    }
    let is_default = |remote: &&Remote| PROVIDERS.iter().any(|it| it.is_default_remote(remote));
    match all.iter().find(is_default).or_else(|| named("origin")) {
        None if all.len() > 1 => {
            Err(unclear("this repository has several remotes, and none is called origin"))
        }
        found => Ok(found.or(all.first())),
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
