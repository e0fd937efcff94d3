//! Connects to the forge and fetches the base, before a transaction is planned.

use crate::forge::{BaseTip, Connection, Host, PullRequest, RemoteChoice, plain_default_branch};
use crate::git::Repo;
use crate::model::{BranchName, CommitId, Error, Result};
use crate::workspace::Workspace;

/// What a new transaction builds on.
pub struct Base {
    pub branch: BranchName,
    pub commit: CommitId,
    /// The repository's default branch, which may be another one.
    pub default_branch: BranchName,
}

/// Which branch to build on.
pub enum WantedBase<'a> {
    /// The one that the user named, or else the default branch.
    Named(Option<BranchName>),
    Of(&'a PullRequest),
}

/// A clone that is ready to start a transaction.
pub struct Connected {
    pub workspace: Workspace,
    pub login: Option<String>,
    pub base: Base,
}

impl Connected {
    /// Without a `host`, it uses the plain forge.
    pub fn new(
        repo: Repo,
        choice: &RemoteChoice,
        host: Option<Box<dyn Host>>,
        wanted: WantedBase<'_>,
    ) -> Result<Self> {
        let (login, default_branch) = match &host {
            Some(host) => (host.viewer()?, Some(host.repository()?.default_branch.clone())),
            None => (None, plain_default_branch(&repo, choice)?),
        };
        let (named, pull) = match wanted {
            WantedBase::Named(branch) => (branch, None),
            WantedBase::Of(pull) => (Some(pull.base.clone()), Some(pull)),
        };
        let branch = named.or_else(|| default_branch.clone()).ok_or_else(|| {
            Error::usage("it is not clear which branch is the default")
                .with_next("name the base with --base BRANCH")
        })?;
        let connection = match host {
            Some(host) => Connection::to_host(choice, host, login.as_deref())?,
            None => Connection::plain(&repo, choice, branch.clone()),
        };
        let tip = match (connection.find_base(&repo, &branch)?, pull) {
            (None, Some(_)) => connection.merged_into(&repo, &branch)?,
            (found, _) => found,
        };
        let BaseTip { branch, commit } = tip.ok_or_else(|| {
            connection.no_such_base(&branch).with_next(match pull {
                Some(pull) => format!("restore that branch, or change the base of {}", pull.url),
                None => "name the base with --base BRANCH".into(),
            })
        })?;
        let workspace = Workspace::new(repo, connection, &commit, None)?;
        let default_branch = default_branch.unwrap_or_else(|| branch.clone());
        Ok(Self { workspace, login, base: Base { branch, commit, default_branch } })
    }
}
