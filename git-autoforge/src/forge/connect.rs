//! The forge that a transaction works against.

use super::Forge;
use super::github::{GitHub, HostedForge};
use super::locate::{RemoteChoice, github_address};
use super::plain::Plain;
use crate::config::Config;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::journal::Plan;
use crate::model::{BranchName, CommitId, Error, ForgeRepo, RepoName, Result};
use crate::ui::Progress;

pub enum Connection {
    Hosted(Box<HostedForge>),
    Plain(Box<Plain>),
}

impl Connection {
    /// The client for the remote's repository, if that is on GitHub. It makes no call yet.
    pub fn client(choice: &RemoteChoice, config: &Config, progress: &Progress) -> Option<GitHub> {
        let address = choice.address.as_ref()?;
        Some(GitHub::new(
            &address.host,
            address.name.clone(),
            config.forge.timeout,
            progress.clone(),
        ))
    }

    /// GitHub, publishing to the repository itself or, without push access, to the fork of `login`.
    pub fn hosted(choice: &RemoteChoice, api: GitHub, login: Option<&str>) -> Result<Self> {
        let upstream =
            choice.remote.clone().ok_or_else(|| Error::usage("this repository has no remote"))?;
        let repository = api.repository()?.clone();
        let mut forge_repo = ForgeRepo {
            host: api.host().to_owned(),
            repository: repository.name.clone(),
            publish_to: repository.name,
        };
        let mut publisher = upstream.clone();
        if repository.can_push == Some(false) {
            let is_fork = |name: &RepoName| {
                login.is_some_and(|login| name.owner().eq_ignore_ascii_case(login))
            };
            if let Some((remote, name)) = remote_where(choice, &forge_repo.host, is_fork) {
                let spelled = format!("{}/{}", login.unwrap_or(name.owner()), name.name());
                (publisher, forge_repo.publish_to) = (remote, spelled.parse()?);
            }
        }
        Ok(Self::Hosted(Box::new(HostedForge { api, forge_repo, upstream, publisher })))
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
        choice: &RemoteChoice,
        config: &Config,
        plan: &Plan,
        progress: &Progress,
    ) -> Result<Self> {
        let Some(forge_repo) = plan.forge_repo.clone() else {
            return Ok(Self::plain(repo, choice, plan.base_branch.clone()));
        };
        let named = |wanted: &RepoName| {
            let found = remote_where(choice, &forge_repo.host, |name| {
                name.as_str().eq_ignore_ascii_case(wanted.as_str())
            });
            found.map(|(remote, _)| remote)
        };
        let missing = |name: &RepoName| {
            Error::usage(format!(
                "this transaction works on {}/{name}, and no remote of this clone points there",
                forge_repo.host
            ))
            .with_next(format!("git remote add NAME https://{}/{name}.git", forge_repo.host))
        };
        let (api, upstream) = match (
            named(&forge_repo.repository),
            Self::client(choice, config, progress),
            &choice.remote,
        ) {
            (Some(remote), ..) => (
                GitHub::new(
                    &forge_repo.host,
                    forge_repo.repository.clone(),
                    config.forge.timeout,
                    progress.clone(),
                ),
                remote,
            ),
            // The remote may still have the repository's old name.
            (None, Some(api), Some(remote))
                if api.host() == forge_repo.host
                    && api.repository()?.name == forge_repo.repository =>
            {
                (api, remote.clone())
            }
            _ => return Err(missing(&forge_repo.repository)),
        };
        let publisher = match &forge_repo.publish_to {
            same if *same == forge_repo.repository => upstream.clone(),
            fork => named(fork).ok_or_else(|| missing(fork))?,
        };
        Ok(Self::Hosted(Box::new(HostedForge { api, forge_repo, upstream, publisher })))
    }

    pub fn forge(&self) -> &dyn Forge {
        match self {
            Self::Hosted(hosted) => hosted.as_ref(),
            Self::Plain(plain) => plain.as_ref(),
        }
    }

    pub fn github(&self) -> Option<&HostedForge> {
        match self {
            Self::Hosted(hosted) => Some(hosted),
            Self::Plain(_) => None,
        }
    }

    /// The remote that the base comes from, and through which journals are shared.
    pub fn remote(&self) -> Option<&Remote> {
        match self {
            Self::Hosted(hosted) => Some(&hosted.upstream),
            Self::Plain(plain) => plain.remote.as_ref(),
        }
    }

    /// The head of a base branch, fetched now.
    pub fn fetch_base(&self, repo: &Repo, branch: &BranchName) -> Result<CommitId> {
        let head = match self.remote() {
            Some(remote) if remote.branch_head(branch)?.is_some() => {
                Some(remote.fetch_commit(&branch.to_ref())?)
            }
            Some(_) => None,
            None => repo.resolve(&branch.to_ref())?,
        };
        head.ok_or_else(|| {
            let change = self
                .remote()
                .map_or("in this repository".into(), |remote| format!("on {}", remote.name));
            Error::usage(format!("there is no branch {branch} {change} to build on"))
                .with_next("name the base with --base BRANCH")
        })
    }

    pub fn check_push_access(&self, commit: &CommitId, branch: &BranchName) -> Result<()> {
        match self {
            Self::Hosted(hosted)
                if hosted.forge_repo.publish_to == hosted.forge_repo.repository
                    && hosted.api.repository()?.can_push == Some(false) =>
            {
                Err(Error::unavailable(format!(
                    "you have no push access to {}, and no remote here is your fork of it",
                    hosted.forge_repo.repository
                ))
                .with_next("gh repo fork --remote --remote-name fork"))
            }
            Self::Hosted(hosted) => hosted.publisher.check_push_access(commit, branch),
            Self::Plain(plain) => plain
                .remote
                .as_ref()
                .map_or(Ok(()), |remote| remote.check_push_access(commit, branch)),
        }
    }
}

/// The first remote on the host whose repository fits, the chosen one before any other.
fn remote_where(
    choice: &RemoteChoice,
    host: &str,
    fits: impl Fn(&RepoName) -> bool,
) -> Option<(Remote, RepoName)> {
    choice.remote.iter().chain(&choice.all).find_map(|remote| {
        let address =
            github_address(remote).filter(|address| address.host == host && fits(&address.name))?;
        Some((remote.clone(), address.name))
    })
}

/// The branch that the plain forge builds on unless it is told otherwise.
pub fn plain_default_branch(repo: &Repo, choice: &RemoteChoice) -> Result<Option<BranchName>> {
    if let Some(branch) = choice.remote.as_ref().map(Remote::default_branch).transpose()?.flatten()
    {
        return Ok(Some(branch));
    }
    let usual = repo.usual_default_branches()?;
    for branch in usual.iter().filter_map(|name| name.parse::<BranchName>().ok()) {
        let head = match &choice.remote {
            Some(remote) => remote.branch_head(&branch)?,
            None => repo.resolve(&branch.to_ref())?,
        };
        if head.is_some() {
            return Ok(Some(branch));
        }
    }
    Ok(None)
}
