//! The repository, its server, and who we are there.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::Method;

use super::Gitea;
use super::transport::{Request, decode, not_gitea, retrying};
use super::wire::{List, NamedRepository, User};
use crate::config;
use crate::forge::{ForgeError, Repository};
use crate::model::{BranchName, RepoName};

pub struct Details {
    pub repository: Repository,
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
            repository: Repository {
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
        let wire = retrying(|| self.read_under_its_current_name())?;
        Ok(self.repository.get_or_init(|| wire.into()))
    }

    fn read_under_its_current_name(&self) -> Result<WireRepository, ForgeError> {
        let mut names = vec![self.address.name.clone()];
        loop {
            let path = format!("repos/{}", names[names.len() - 1]);
            let request = Request::get(&path);
            let reply = self.api.send(&request)?;
            match reply.moved_to() {
                // The owner and the repository may both have been renamed.
                Some(name) if !names.contains(&name) && names.len() < 3 => names.push(name),
                _ => return decode(&request, &self.api.judge(&request, reply)?),
            }
        }
    }

    /// The API's path for `rest`, such as `pulls/12`. Under a former name it would be redirected.
    pub(super) fn path(&self, rest: &str) -> Result<String, ForgeError> {
        Ok(format!("repos/{}/{rest}", self.details()?.repository.name))
    }

    pub(super) fn get<T: DeserializeOwned>(&self, rest: &str) -> Result<T, ForgeError> {
        self.api.get(&self.path(rest)?)
    }

    /// For the lists that come whole when no page is asked for.
    pub(super) fn get_list<T: DeserializeOwned>(&self, rest: &str) -> Result<Vec<T>, ForgeError> {
        Ok(self.get::<List<T>>(rest)?.items().collect())
    }

    pub(super) fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        rest: &str,
        body: &Value,
    ) -> Result<T, ForgeError> {
        let path = self.path(rest).map_err(not_sent)?;
        self.api.write(&Request { method, path: &path, body: Some(body) })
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
        match self.api.get_bytes(&self.path(&format!("raw/{}", config::FILE_NAME))?) {
            Ok(bytes) => config::user_file::decode(&bytes, config::FILE_NAME)
                .map(Some)
                .map_err(|error| ForgeError::Refused { status: 200, message: error.message }),
            Err(ForgeError::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// For a read that failed on the way to a write.
pub fn not_sent(error: ForgeError) -> ForgeError {
    ForgeError::Unavailable(error.into())
}
