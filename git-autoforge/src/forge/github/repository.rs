//! The repository, and who we are in it.

use serde::Deserialize;

use super::GitHub;
use super::wire::{NamedRepository, User};
use crate::forge::{ForgeError, RepoDetails};
use crate::model::{BranchName, RepoName};

#[derive(Deserialize)]
struct WireRepository {
    full_name: RepoName,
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

impl From<WireRepository> for RepoDetails {
    fn from(wire: WireRepository) -> Self {
        // We have just read it, so permissions that deny even that are not about us.
        let permissions = wire.permissions.filter(|may| may.pull || may.push);
        Self {
            name: wire.full_name,
            default_branch: wire.default_branch,
            can_push: if wire.archived { Some(false) } else { permissions.map(|may| may.push) },
            is_archived: wire.archived,
            hides_branch_rules: false,
            parent: wire.parent.map(|parent| parent.full_name),
        }
    }
}

impl GitHub {
    /// Asked once and remembered.
    pub fn repository(&self) -> Result<&RepoDetails, ForgeError> {
        if let Some(known) = self.repository.get() {
            return Ok(known);
        }
        let read = self.read_repository(&self.address.name)?;
        Ok(self.repository.get_or_init(|| read))
    }

    pub(super) fn read_repository(&self, name: &RepoName) -> Result<RepoDetails, ForgeError> {
        self.rest.get::<WireRepository>(&format!("repos/{name}")).map(Into::into)
    }

    /// Our own login; `None` for a workflow's or an app's token, which may not ask.
    pub fn viewer(&self) -> Result<Option<String>, ForgeError> {
        match self.rest.get::<User>("user") {
            Ok(user) => Ok(Some(user.login)),
            Err(ForgeError::Refused { status: 403, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
