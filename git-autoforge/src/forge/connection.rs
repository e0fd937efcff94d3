//! The forge that a transaction works against.

use super::plain::Plain;
use super::{Forge, Hint, Host, HostedForge, RemoteChoice, RepoAddress, provider_of};
use crate::config;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::model::{BranchName, CommitId, Error, PlannedRepo, RepoName, Result};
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
        let repository = host.repository()?;
        let fork = (repository.can_push == Some(false)).then(|| own_fork(choice, &*host, login));
        let (publisher, publish_to) =
            fork.flatten().unwrap_or_else(|| (upstream.clone(), repository.name.clone()));
        let forge_repo = PlannedRepo {
            forge: host.provider().kind().into(),
            host: host.address().host,
            repository: repository.name.clone(),
            publish_to,
        };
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
        forge_repo: Option<&PlannedRepo>,
        base_branch: &BranchName,
        progress: &Progress,
    ) -> Result<Self> {
        let choice = &RemoteChoice::of(repo)?.follow_plan(forge_repo);
        // Made first, so that its token is redacted on the plain forge too.
        let chosen = choice.client(progress);
        let Some(forge_repo) = forge_repo.cloned() else {
            return Ok(Self::plain(repo, choice, base_branch.clone()));
        };
        let find = |name: &RepoName| {
            let mut remotes = choice.remotes_on(forge_repo.host.clone());
            let found =
                remotes.find(|(_, it)| is_on_server_of(&forge_repo, it) && it.is(&it.host, name));
            found.ok_or_else(|| no_remote_for(choice, &forge_repo, name))
        };
        let name = &forge_repo.repository;
        let chosen = chosen.filter(|host| is_on_server_of(&forge_repo, &host.address()));
        let (host, upstream) = match (find(name), chosen.zip(choice.remote.as_ref())) {
            (Ok((remote, _)), Some((host, _))) => (host.for_repository(name.clone()), remote),
            (Ok((remote, address)), None) => (address.client(choice.timeout, progress), remote),
            // The remote may still have the repository's old name.
            (Err(_), Some((host, remote))) if host.repository()?.name == *name => (host, remote),
            (Err(missing), _) => return Err(missing),
        };
        let publisher = match &forge_repo.publish_to {
            same if same == name => upstream,
            fork => find(fork)?.0,
        };
        let (upstream, publisher) = (upstream.clone(), publisher.clone());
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
            None => {
                super::find::provider_for(settings, self.remote().map(|remote| remote.url.as_str()))
            }
        }
    }

    /// What a plan stores, so that the transaction can connect again.
    pub fn forge_repo(&self) -> Option<PlannedRepo> {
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

fn is_on_server_of(forge_repo: &PlannedRepo, address: &RepoAddress) -> bool {
    address.host == forge_repo.host && address.provider.kind() == forge_repo.forge
}

/// Returns the remote of the user's own fork, or else of one in the repository's organisation to
/// which they may push.
fn own_fork(
    choice: &RemoteChoice,
    host: &dyn Host,
    login: Option<&str>,
) -> Option<(Remote, RepoName)> {
    let parent = host.address();
    let remotes = || choice.remotes_on(parent.host.clone());
    let personal = login.and_then(|login| {
        let (remote, it) = remotes().find(|(_, it)| it.name.owner().eq_ignore_ascii_case(login))?;
        Some((remote.clone(), format!("{login}/{}", it.name.name()).parse().ok()?))
    });
    personal.or_else(|| {
        let mut siblings = remotes().filter(|(_, it)| {
            it.name.owner().eq_ignore_ascii_case(parent.name.owner())
                && !parent.is(&it.host, &it.name)
        });
        siblings.find_map(|(remote, address)| {
            let fork = host.for_repository(address.name).repository().ok()?.clone();
            let is_usable =
                fork.parent.as_ref() == Some(&parent.name) && fork.can_push == Some(true);
            is_usable.then(|| (remote.clone(), fork.name))
        })
    })
}

fn no_remote_for(choice: &RemoteChoice, forge_repo: &PlannedRepo, name: &RepoName) -> Error {
    let host = &forge_repo.host;
    if let Some(unknown) = choice.unknown_forge().filter(|unknown| unknown.host == *host) {
        return unknown.into();
    }
    let server = choice.address.as_ref().filter(|address| is_on_server_of(forge_repo, address));
    let url = server.map_or_else(|| format!("https://{host}"), RepoAddress::server_url);
    let on = provider_of(Some(forge_repo)).name();
    Error::usage(format!(
        "this transaction works on {on} at {host}/{name}, and no remote of this clone points there"
    ))
    .with_next(format!("git remote add NAME {url}/{name}.git"))
}
