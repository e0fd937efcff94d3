//! Reaching the forge and fetching the base, before a transaction is planned.

use crate::config::Config;
use crate::forge::Connection;
use crate::forge::connect::plain_default_branch;
use crate::forge::github::GitHub;
use crate::forge::locate::{RemoteChoice, locate};
use crate::git::Repo;
use crate::model::{BranchName, CommitId, Error, Result};
use crate::ui::Progress;
use crate::workspace::Workspace;

/// Where a new transaction starts from.
pub struct Base {
    pub workspace: Workspace,
    pub login: Option<String>,
    pub default_branch: BranchName,
    pub base_branch: BranchName,
    pub base: CommitId,
}

impl Base {
    /// On GitHub if `api` is given, else on the plain forge.
    pub fn new(
        repo: Repo,
        choice: &RemoteChoice,
        api: Option<GitHub>,
        base_branch: Option<BranchName>,
    ) -> Result<Self> {
        let (login, default_branch) = match &api {
            Some(api) => (api.viewer()?, Some(api.repository()?.default_branch.clone())),
            None => (None, plain_default_branch(&repo, choice)?),
        };
        let base_branch = base_branch.or_else(|| default_branch.clone()).ok_or_else(|| {
            Error::usage("it is not clear which branch is the default")
                .with_next("name the base with --base BRANCH")
        })?;
        let connection = match api {
            Some(api) => Connection::hosted(choice, api, login.as_deref())?,
            None => Connection::plain(&repo, choice, base_branch.clone()),
        };
        let base = connection.fetch_base(&repo, &base_branch)?;
        let workspace = Workspace::new(repo, connection, &base, None)?;
        Ok(Self {
            workspace,
            login,
            default_branch: default_branch.unwrap_or_else(|| base_branch.clone()),
            base_branch,
            base,
        })
    }
}

/// The remote and, where it is on GitHub, a client. Only git config bears on these.
pub fn reach(repo: &Repo, progress: &Progress) -> Result<(RemoteChoice, Option<GitHub>)> {
    let config = Config::with_file(repo, "")?;
    let choice = locate(repo, &config)?;
    let api = Connection::client(&choice, &config, progress);
    // gh would act on that repository, so the operator may well think that we do.
    if let (Some(api), Ok(named)) = (&api, std::env::var("GH_REPO")) {
        let is_ours = |api: &GitHub| {
            named
                .to_lowercase()
                .trim_end_matches(".git")
                .ends_with(&api.name().as_str().to_lowercase())
        };
        // Reading the repository learns its present name, if it has been renamed.
        if !(named.is_empty() || is_ours(api) || (api.repository().is_ok() && is_ours(api))) {
            return Err(Error::usage(format!(
                "GH_REPO names {named}, but this is a clone of {}",
                api.name()
            ))
            .with_next("unset GH_REPO, or run this in a clone of that repository"));
        }
    }
    Ok((choice, api))
}
