//! Who has write access. Only an admin of the repository may ask that about another person.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use serde::Deserialize;

use super::Gitea;
use super::wire::logins;
use crate::forge::api::encode;
use crate::forge::discussion::Post;
use crate::forge::parallel::locked;
use crate::forge::{AccessGuess, ForgeError};

#[derive(Default)]
pub struct Cache {
    asked: Mutex<HashMap<String, bool>>,
    assignable: OnceLock<Vec<String>>,
    teams: OnceLock<Teams>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Write,
    /// A writer, or a member of a team that may only read.
    WriteOrTeam,
    Less,
}

/// What the teams of a repository may do there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Teams {
    /// It belongs to a person.
    None,
    /// Whatever their units allow is already in a member's permission.
    AsPermitted,
    /// One writes through its units alone, which a member's permission does not show.
    WithHiddenWriters { has_readers: bool },
}

#[derive(Deserialize)]
struct Team {
    permission: String,
    #[serde(default)]
    units_map: Option<HashMap<String, String>>,
}

fn allows_writing(permission: &str) -> bool {
    matches!(permission, "write" | "admin" | "owner")
}

impl Teams {
    fn of(teams: &[Team]) -> Self {
        let writes = |team: &Team| {
            let code = team.units_map.as_ref().and_then(|units| units.get("repo.code"));
            allows_writing(code.unwrap_or(&team.permission))
        };
        match teams.iter().any(|team| writes(team) && !allows_writing(&team.permission)) {
            true => Self::WithHiddenWriters { has_readers: !teams.iter().all(writes) },
            false => Self::AsPermitted,
        }
    }
}

impl Gitea {
    pub(super) fn access_of(&self, login: &str) -> Result<Access, ForgeError> {
        let mut is_denied = false;
        if self.details()?.we_are_admin {
            match self.ask_about(login) {
                Ok(true) => return Ok(Access::Write),
                Ok(false) => is_denied = true,
                Err(ForgeError::Refused { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        if !self.assignable()?.iter().any(|it| it.eq_ignore_ascii_case(login)) {
            return Ok(Access::Less);
        }
        Ok(match (self.teams()?, is_denied) {
            (Teams::None | Teams::AsPermitted, true) => Access::Less,
            (Teams::None | Teams::WithHiddenWriters { has_readers: false }, _) => Access::Write,
            _ => Access::WriteOrTeam,
        })
    }

    /// Sets `by_insider`, which may include people who can only read.
    pub(super) fn mark_insiders<'a>(
        &self,
        posts: impl Iterator<Item = &'a mut Post>,
    ) -> Result<(), ForgeError> {
        for post in posts.filter(|post| !post.by_insider) {
            let access = post.login().map_or(Ok(Access::Less), |login| self.access_of(login))?;
            post.by_insider = access != Access::Less;
        }
        Ok(())
    }

    /// Describes the cases in which [`Self::access_of`] can answer [`Access::WriteOrTeam`].
    pub(super) fn describe_access_guess(&self) -> Result<Option<AccessGuess>, ForgeError> {
        let (why, fix) = match self.teams()? {
            Teams::None | Teams::WithHiddenWriters { has_readers: false } => return Ok(None),
            Teams::AsPermitted if self.details()?.we_are_admin => return Ok(None),
            Teams::AsPermitted => ("only an admin may ask", "use an admin's token"),
            Teams::WithHiddenWriters { has_readers: true } => (
                "Gitea does not say exactly",
                "use an admin's token; if this stays, take the read-only teams off the repository",
            ),
        };
        let rule = format!(
            "{why} who may write to {}, so the reviews of everyone who can be assigned count, \
             which includes the members of read-only teams",
            self.name()
        );
        Ok(Some(AccessGuess { rule, fix }))
    }

    fn ask_about(&self, login: &str) -> Result<bool, ForgeError> {
        #[derive(Deserialize)]
        struct Answer {
            permission: String,
        }
        let asked = || locked(&self.access.asked);
        if let Some(known) = asked().get(login) {
            return Ok(*known);
        }
        let rest = format!("collaborators/{}/permission", encode(login));
        let can_write = match self.get::<Answer>(&rest) {
            Ok(answer) => allows_writing(&answer.permission),
            Err(ForgeError::NotFound { .. }) => false,
            Err(error) => return Err(error),
        };
        asked().insert(login.to_owned(), can_write);
        Ok(can_write)
    }

    /// All who may write, and the members of teams that may read pull requests.
    pub(super) fn assignable(&self) -> Result<&[String], ForgeError> {
        if let Some(known) = self.access.assignable.get() {
            return Ok(known);
        }
        let found = logins(self.get("assignees")?);
        Ok(self.access.assignable.get_or_init(|| found))
    }

    fn teams(&self) -> Result<Teams, ForgeError> {
        if let Some(known) = self.access.teams.get() {
            return Ok(*known);
        }
        let found = match self.get_unpaged("teams") {
            Ok(teams) => Teams::of(&teams),
            Err(ForgeError::Refused { status: 405, .. }) => Teams::None,
            // Nothing is known of them, so there may be both kinds.
            Err(ForgeError::Refused { .. } | ForgeError::NotFound { .. }) => {
                Teams::WithHiddenWriters { has_readers: true }
            }
            Err(error) => return Err(error),
        };
        Ok(*self.access.teams.get_or_init(|| found))
    }
}
