//! The forge that a transaction works against.

use crate::config::Config;
use crate::forge::Forge;
use crate::forge::github::{GitHub, Hosted};
use crate::forge::locate::{Located, github_address};
use crate::forge::plain::Plain;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::journal::{Plan, Site};
use crate::model::{BranchName, CommitId, Error, RepoName, Result};
use crate::ui::Progress;

pub enum Connection {
    Hosted(Box<Hosted>),
    Plain(Box<Plain>),
}

impl Connection {
    /// The client for the remote's repository, if that is on GitHub. It makes no call yet.
    pub fn client(located: &Located, config: &Config, progress: &Progress) -> Option<GitHub> {
        let address = located.address.as_ref()?;
        Some(GitHub::new(
            &address.host,
            address.name.clone(),
            config.forge.timeout,
            progress.clone(),
        ))
    }

    /// GitHub, publishing to the repository itself or, without push access, to the fork of `login`.
    pub fn hosted(located: &Located, api: GitHub, login: Option<&str>) -> Result<Self> {
        let upstream =
            located.remote.clone().ok_or_else(|| Error::usage("this repository has no remote"))?;
        let repository = api.repository()?.clone();
        let mut site = Site {
            host: api.host().to_owned(),
            repository: repository.name.clone(),
            publish_to: repository.name,
        };
        let mut publisher = upstream.clone();
        if repository.can_push == Some(false) {
            let is_fork = |name: &RepoName| {
                login.is_some_and(|login| name.owner().eq_ignore_ascii_case(login))
            };
            if let Some((remote, name)) = remote_where(located, &site.host, is_fork) {
                let spelled = format!("{}/{}", login.unwrap_or(name.owner()), name.name());
                (publisher, site.publish_to) = (remote, spelled.parse()?);
            }
        }
        Ok(Self::Hosted(Box::new(Hosted { api, site, upstream, publisher })))
    }

    pub fn plain(repo: &Repo, located: &Located, base_branch: BranchName) -> Self {
        Self::Plain(Box::new(Plain {
            repo: repo.clone(),
            remote: located.remote.clone(),
            base_branch,
        }))
    }

    /// The forge of a transaction that is being continued. The journal only has to agree with this
    /// clone's own remotes; nothing is sent to an address that it alone names.
    pub fn resume(
        repo: &Repo,
        located: &Located,
        config: &Config,
        plan: &Plan,
        progress: &Progress,
    ) -> Result<Self> {
        let Some(site) = plan.site.clone() else {
            return Ok(Self::plain(repo, located, plan.base_branch.clone()));
        };
        let named = |wanted: &RepoName| {
            let found = remote_where(located, &site.host, |name| {
                name.as_str().eq_ignore_ascii_case(wanted.as_str())
            });
            found.map(|(remote, _)| remote)
        };
        let missing = |name: &RepoName| {
            Error::usage(format!(
                "this transaction works on {}/{name}, and no remote of this clone points there",
                site.host
            ))
            .with_next(format!("git remote add NAME https://{}/{name}.git", site.host))
        };
        let (api, upstream) = match (
            named(&site.repository),
            Self::client(located, config, progress),
            &located.remote,
        ) {
            (Some(remote), ..) => (
                GitHub::new(
                    &site.host,
                    site.repository.clone(),
                    config.forge.timeout,
                    progress.clone(),
                ),
                remote,
            ),
            // The remote may still have the repository's old name.
            (None, Some(api), Some(remote))
                if api.host() == site.host && api.repository()?.name == site.repository =>
            {
                (api, remote.clone())
            }
            _ => return Err(missing(&site.repository)),
        };
        let publisher = match &site.publish_to {
            same if *same == site.repository => upstream.clone(),
            fork => named(fork).ok_or_else(|| missing(fork))?,
        };
        Ok(Self::Hosted(Box::new(Hosted { api, site, upstream, publisher })))
    }

    pub fn forge(&self) -> &dyn Forge {
        match self {
            Self::Hosted(hosted) => hosted.as_ref(),
            Self::Plain(plain) => plain.as_ref(),
        }
    }

    pub fn github(&self) -> Option<&Hosted> {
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
            let place = self
                .remote()
                .map_or("in this repository".into(), |remote| format!("on {}", remote.name));
            Error::usage(format!("there is no branch {branch} {place} to build on"))
                .with_next("name the base with --base BRANCH")
        })
    }

    pub fn check_push_access(&self, commit: &CommitId, branch: &BranchName) -> Result<()> {
        match self {
            Self::Hosted(hosted)
                if hosted.site.publish_to == hosted.site.repository
                    && hosted.api.repository()?.can_push == Some(false) =>
            {
                Err(Error::unavailable(format!(
                    "you have no push access to {}, and no remote here is your fork of it",
                    hosted.site.repository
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
    located: &Located,
    host: &str,
    fits: impl Fn(&RepoName) -> bool,
) -> Option<(Remote, RepoName)> {
    located.remote.iter().chain(&located.all).find_map(|remote| {
        let address =
            github_address(remote).filter(|address| address.host == host && fits(&address.name))?;
        Some((remote.clone(), address.name))
    })
}

/// The branch that the plain forge builds on unless it is told otherwise.
pub fn plain_default_branch(repo: &Repo, located: &Located) -> Result<Option<BranchName>> {
    if let Some(branch) = located.remote.as_ref().map(Remote::default_branch).transpose()?.flatten()
    {
        return Ok(Some(branch));
    }
    let usual = repo.usual_default_branches()?;
    for branch in usual.iter().filter_map(|name| name.parse::<BranchName>().ok()) {
        let head = match &located.remote {
            Some(remote) => remote.branch_head(&branch)?,
            None => repo.resolve(&branch.to_ref())?,
        };
        if head.is_some() {
            return Ok(Some(branch));
        }
    }
    Ok(None)
}
