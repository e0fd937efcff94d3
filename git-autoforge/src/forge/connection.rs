//! The forge that a transaction works against.

use super::plain::Plain;
use super::{Address, Forge, Hint, Host, HostedForge, RemoteChoice, provider_of};
use crate::config;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::model::{BranchName, CommitId, Error, ForgeRepo, RepoName, Result};
use crate::ui::Progress;

pub enum Connection {
    Hosted(Box<HostedForge>),
    Plain(Box<Plain>),
}

impl Connection {
    /// Publishes to the repository itself or, without push access, to the fork of `login`.
    pub fn to_host(
        choice: &RemoteChoice,
        host: Box<dyn Host>,
        login: Option<&str>,
    ) -> Result<Self> {
        let upstream =
            choice.remote.clone().ok_or_else(|| Error::usage("this repository has no remote"))?;
        let repository = host.repository()?.clone();
        let mut forge_repo = ForgeRepo {
            forge: host.provider().kind().into(),
            host: host.address().host,
            repository: repository.name.clone(),
            publish_to: repository.name,
        };
        let mut publisher = upstream.clone();
        if repository.can_push == Some(false) {
            let is_fork = |name: &RepoName| {
                login.is_some_and(|login| name.owner().eq_ignore_ascii_case(login))
            };
            if let Some((remote, Address { name, .. })) = remote_where(choice, &forge_repo, is_fork)
            {
                let spelled = format!("{}/{}", login.unwrap_or(name.owner()), name.name());
                (publisher, forge_repo.publish_to) = (remote, spelled.parse()?);
            }
        }
        Ok(Self::Hosted(Box::new(HostedForge { host, forge_repo, upstream, publisher })))
    }

    pub fn plain(repo: &Repo, choice: &RemoteChoice, base_branch: BranchName) -> Self {
        Self::Plain(Box::new(Plain {
            repo: repo.clone(),
            remote: choice.remote.clone(),
            base_branch,
        }))
    }

    /// The forge of a transaction that is being continued. The journal only has to agree with this
    /// clone's own remotes; nothing is sent to an address that it alone names.
    pub fn resume(
        repo: &Repo,
        forge_repo: Option<&ForgeRepo>,
        base_branch: &BranchName,
        progress: &Progress,
    ) -> Result<Self> {
        let choice = &RemoteChoice::of(repo)?.follow_plan(forge_repo);
        // Made first, so that its token is redacted on the plain forge too.
        let chosen = choice.client(progress);
        let Some(forge_repo) = forge_repo.cloned() else {
            return Ok(Self::plain(repo, choice, base_branch.clone()));
        };
        let named = |wanted: &RepoName| {
            remote_where(choice, &forge_repo, |name| {
                name.as_str().eq_ignore_ascii_case(wanted.as_str())
            })
        };
        let missing = |name: &RepoName| no_remote_for(choice, &forge_repo, name);
        let chosen = chosen.filter(|host| is_on_server_of(&forge_repo, &host.address()));
        let (host, upstream) = match (named(&forge_repo.repository), chosen, &choice.remote) {
            (Some((remote, _)), Some(host), _) => {
                (host.for_repository(forge_repo.repository.clone()), remote)
            }
            (Some((remote, address)), None, _) => {
                let address = address.with_name(forge_repo.repository.clone());
                (address.client(choice.timeout, progress), remote)
            }
            // The remote may still have the repository's old name.
            (None, Some(host), Some(remote))
                if host.repository()?.name == forge_repo.repository =>
            {
                (host, remote.clone())
            }
            _ => return Err(missing(&forge_repo.repository)),
        };
        let publisher = match &forge_repo.publish_to {
            same if *same == forge_repo.repository => upstream.clone(),
            fork => named(fork).ok_or_else(|| missing(fork))?.0,
        };
        Ok(Self::Hosted(Box::new(HostedForge { host, forge_repo, upstream, publisher })))
    }

    pub fn forge(&self) -> &dyn Forge {
        match self {
            Self::Hosted(hosted) => hosted.as_ref(),
            Self::Plain(plain) => plain.as_ref(),
        }
    }

    pub fn hosted(&self) -> Option<&HostedForge> {
        match self {
            Self::Hosted(hosted) => Some(hosted),
            Self::Plain(_) => None,
        }
    }

    pub fn host(&self) -> Option<&dyn Host> {
        self.hosted().map(|hosted| hosted.host.as_ref())
    }

    /// A branch with no pull request is still pushed to a server, on which its messages act.
    pub fn provider(&self, settings: &config::Forge) -> &'static dyn super::Provider {
        match self.host() {
            Some(host) => host.provider(),
            None => super::server::provider_for(
                settings,
                self.remote().map(|remote| remote.url.as_str()),
            ),
        }
    }

    /// What a plan stores, so that the transaction can connect again.
    pub fn forge_repo(&self) -> Option<ForgeRepo> {
        self.hosted().map(|hosted| hosted.forge_repo.clone())
    }

    /// Our login, if the forge has one for us.
    pub fn viewer(&self) -> Result<Option<String>> {
        Ok(self.host().map(Host::viewer).transpose()?.flatten())
    }

    /// The remote that the base comes from, and through which journals are shared.
    pub fn remote(&self) -> Option<&Remote> {
        match self {
            Self::Hosted(hosted) => Some(&hosted.upstream),
            Self::Plain(plain) => plain.remote.as_ref(),
        }
    }

    pub fn check_push_access(&self, commit: &CommitId, branch: &BranchName) -> Result<()> {
        match self {
            Self::Hosted(hosted) if hosted.host.repository()?.is_archived => {
                let name = &hosted.forge_repo.repository;
                Err(Error::unavailable(format!("{name} is archived, so nobody has push access"))
                    .with_next("ask an admin to unarchive it"))
            }
            Self::Hosted(hosted)
                if hosted.forge_repo.publish_to == hosted.forge_repo.repository
                    && hosted.host.repository()?.can_push == Some(false) =>
            {
                Err(Error::unavailable(format!(
                    "you have no push access to {}, and no remote here is your fork of it",
                    hosted.forge_repo.repository
                ))
                .with_next(hosted.host.provider().hint(Hint::Fork)))
            }
            Self::Hosted(hosted) => hosted.publisher.check_push_access(commit, branch),
            Self::Plain(plain) => plain
                .remote
                .as_ref()
                .map_or(Ok(()), |remote| remote.check_push_access(commit, branch)),
        }
    }
}

fn is_on_server_of(forge_repo: &ForgeRepo, address: &Address) -> bool {
    address.host == forge_repo.host && address.provider.kind() == forge_repo.forge
}

/// The first remote on the server whose repository fits, the chosen one before any other.
fn remote_where(
    choice: &RemoteChoice,
    forge_repo: &ForgeRepo,
    fits: impl Fn(&RepoName) -> bool,
) -> Option<(Remote, Address)> {
    choice.remote.iter().chain(&choice.all).find_map(|remote| {
        let address = choice.servers().address_of(remote)?;
        (is_on_server_of(forge_repo, &address) && fits(&address.name))
            .then(|| (remote.clone(), address))
    })
}

fn no_remote_for(choice: &RemoteChoice, forge_repo: &ForgeRepo, name: &RepoName) -> Error {
    let host = &forge_repo.host;
    if let Some(unknown) = choice.unknown_forge().filter(|unknown| unknown.host == *host) {
        return unknown.into();
    }
    let server = choice.address.as_ref().filter(|address| is_on_server_of(forge_repo, address));
    let url = server.map_or_else(|| format!("https://{host}"), Address::server_url);
    let on = provider_of(Some(forge_repo)).name();
    Error::usage(format!(
        "this transaction works on {on} at {host}/{name}, and no remote of this clone points there"
    ))
    .with_next(format!("git remote add NAME {url}/{name}.git"))
}
