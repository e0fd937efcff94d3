//! The repository, its server, and who we are there.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Gitea;
use super::wire::{NamedRepository, User};
use crate::config;
use crate::forge::api::{Method, Request};
use crate::forge::{ForgeError, RepoDetails};
use crate::model::{BranchName, Error, RepoName};

pub struct Details {
    pub repository: RepoDetails,
    pub we_are_admin: bool,
    /// False if it is empty or has them turned off. Their list is then a 404.
    pub can_have_pulls: bool,
}

#[derive(Deserialize)]
struct WireRepository {
    full_name: RepoName,
    default_branch: BranchName,
    archived: bool,
    mirror: bool,
    empty: bool,
    has_pull_requests: bool,
    permissions: Option<Permissions>,
    parent: Option<NamedRepository>,
}

#[derive(Deserialize)]
struct Permissions {
    admin: bool,
    push: bool,
}

impl From<WireRepository> for Details {
    fn from(wire: WireRepository) -> Self {
        // The permissions of these two still say that we may push.
        let is_read_only = wire.archived || wire.mirror;
        let may_push = wire.permissions.as_ref().map(|may| may.push);
        let we_are_admin = wire.permissions.is_some_and(|may| may.admin);
        Self {
            we_are_admin,
            can_have_pulls: wire.has_pull_requests && !wire.empty,
            repository: RepoDetails {
                name: wire.full_name,
                default_branch: wire.default_branch,
                can_push: if is_read_only { Some(false) } else { may_push },
                is_archived: wire.archived,
                hides_branch_rules: !we_are_admin,
                parent: wire.parent.map(|parent| parent.full_name),
            },
        }
    }
}

impl Gitea {
    /// Asked once and remembered.
    pub(super) fn details(&self) -> Result<&Details, ForgeError> {
        if let Some(known) = self.repository.get() {
            return Ok(known);
        }
        let wire: WireRepository = self.api.get(&format!("repos/{}", self.address.name))?;
        Ok(self.repository.get_or_init(|| wire.into()))
    }

    /// The API's path for `rest`, such as `pulls/12`. Under a former name it would be redirected.
    pub(super) fn path(&self, rest: &str) -> Result<String, ForgeError> {
        Ok(format!("repos/{}/{rest}", self.details()?.repository.name))
    }

    pub(super) fn get<T: DeserializeOwned>(&self, rest: &str) -> Result<T, ForgeError> {
        self.api.get(&self.path(rest)?)
    }

    pub(super) fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        rest: &str,
        body: &Value,
    ) -> Result<T, ForgeError> {
        let path = self.path(rest).map_err(ForgeError::not_sent)?;
        let request = Request::with_body(method, &path, body);
        self.api.decode(&request, &self.api.exchange(&request)?)
    }

    pub(super) fn login(&self) -> Result<String, ForgeError> {
        Ok(self.api.get::<User>("user").map_err(not_gitea)?.login)
    }

    pub(super) fn version(&self) -> Result<String, ForgeError> {
        #[derive(Deserialize)]
        struct Version {
            version: String,
        }
        let Version { version } = self.api.get("version").map_err(not_gitea)?;
        Ok(match version.split_once("+gitea-") {
            Some((own, _)) => format!("Forgejo {own}"),
            None => format!("Gitea {version}"),
        })
    }

    pub(super) fn read_settings_file(&self) -> Result<Option<String>, ForgeError> {
        match self.api.get_text(&self.path(&format!("raw/{}", config::FILE_NAME))?) {
            Ok(bytes) => config::user_file::decode(&bytes, config::FILE_NAME)
                .map(Some)
                .map_err(|error| ForgeError::Refused { status: 200, message: error.message }),
            Err(ForgeError::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// Explains the failure of a path that every Gitea has.
fn not_gitea(error: ForgeError) -> ForgeError {
    let ForgeError::NotFound { message, .. } = error else { return error };
    ForgeError::Unavailable(
        Error::unavailable(format!("there is no Gitea at forge.url: {message}")).with_next(
            "set `git config autoforge.forge.url` to the server's front page, with its sub-path",
        ),
    )
}
