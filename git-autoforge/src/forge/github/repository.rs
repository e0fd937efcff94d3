//! The repository, and who we are in it.

use serde::Deserialize;

use super::GitHub;
use super::wire::{NamedRepository, User};
use crate::forge::ForgeError;
use crate::model::{BranchName, RepoName};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    /// Its name today, in GitHub's own spelling.
    pub name: RepoName,
    pub url: String,
    pub default_branch: BranchName,
    /// `None` where GitHub does not say, as for a workflow's or an app's token.
    pub can_push: Option<bool>,
    /// What it is a fork of.
    pub parent: Option<RepoName>,
}

#[derive(Deserialize)]
struct WireRepository {
    full_name: RepoName,
    html_url: String,
    default_branch: BranchName,
    #[serde(default)]
    archived: bool,
    permissions: Option<Permissions>,
    parent: Option<NamedRepository>,
}

#[derive(Deserialize)]
struct Permissions {
    pull: bool,
    push: bool,
}

impl From<WireRepository> for Repository {
    fn from(wire: WireRepository) -> Self {
        // We have just read it, so permissions that deny even that are not about us.
        let permissions = wire.permissions.filter(|may| may.pull || may.push);
        Self {
            name: wire.full_name,
            url: wire.html_url,
            default_branch: wire.default_branch,
            can_push: if wire.archived { Some(false) } else { permissions.map(|may| may.push) },
            parent: wire.parent.map(|parent| parent.full_name),
        }
    }
}

impl GitHub {
    /// Asked once and remembered.
    pub fn repository(&self) -> Result<&Repository, ForgeError> {
        if let Some(known) = self.repository.get() {
            return Ok(known);
        }
        let wire: WireRepository = self.get(&format!("repos/{}", self.given_name))?;
        Ok(self.repository.get_or_init(|| wire.into()))
    }

    /// Our own login; `None` for a workflow's or an app's token, which may not ask.
    pub fn viewer(&self) -> Result<Option<String>, ForgeError> {
        match self.get::<User>("user") {
            Ok(user) => Ok(Some(user.login)),
            Err(ForgeError::Refused { status: 403, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
