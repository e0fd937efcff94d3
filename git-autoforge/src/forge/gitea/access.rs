//! Who has write access. Only an admin of the repository may ask that about another person.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Gitea;
use super::wire::logins;
use crate::forge::ForgeError;
use crate::forge::api::encode;
use crate::forge::discussion::Post;
use crate::forge::parallel::locked;

#[derive(Default)]
pub struct Cache {
    asked: Mutex<HashMap<String, bool>>,
    assignable: OnceLock<Vec<String>>,
    has_teams: OnceLock<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Write,
    /// A writer, or a member of a team that may only read.
    WriteOrTeam,
    Less,
}

impl Gitea {
    pub(super) fn access_of(&self, login: &str) -> Result<Access, ForgeError> {
        if self.details()?.we_are_admin {
            match self.ask_about(login) {
                Ok(can_write) => return Ok(if can_write { Access::Write } else { Access::Less }),
                Err(ForgeError::Refused { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        if !self.assignable()?.iter().any(|it| it.eq_ignore_ascii_case(login)) {
            return Ok(Access::Less);
        }
        Ok(if self.has_teams()? { Access::WriteOrTeam } else { Access::Write })
    }

    /// Sets `by_insider`. Returns a warning if that may include people who can only read.
    pub(super) fn mark_insiders<'a>(
        &self,
        posts: impl Iterator<Item = &'a mut Post>,
    ) -> Result<Option<String>, ForgeError> {
        let mut is_exact = true;
        for post in posts.filter(|post| !post.by_insider) {
            let access = post.login().map_or(Ok(Access::Less), |login| self.access_of(login))?;
            post.by_insider = access != Access::Less;
            is_exact &= access != Access::WriteOrTeam;
        }
        Ok((!is_exact).then(|| {
            format!(
                "only an admin of {} may ask who has write access, so everyone who can be assigned \
                 counts as having it, which includes the members of read-only teams",
                self.name()
            )
        }))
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
            Ok(answer) => matches!(&*answer.permission, "write" | "admin" | "owner"),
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

    fn has_teams(&self) -> Result<bool, ForgeError> {
        if let Some(known) = self.access.has_teams.get() {
            return Ok(*known);
        }
        let found = match self.get::<IgnoredAny>("teams") {
            // It belongs to a person.
            Err(ForgeError::Refused { status: 405, .. }) => false,
            Ok(_) | Err(ForgeError::Refused { .. } | ForgeError::NotFound { .. }) => true,
            Err(error) => return Err(error),
        };
        Ok(*self.access.has_teams.get_or_init(|| found))
    }
}
