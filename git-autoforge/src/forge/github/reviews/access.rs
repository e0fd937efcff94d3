//! Who has write access.
//!
//! A post's association does not say: a private member shows as a contributor, and a member or a
//! collaborator may only be able to read. It decides only where nothing better can be learnt.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::json;

use super::in_parallel;
use super::nodes::Pull;
use crate::forge::api::encode;
use crate::forge::discussion::Post;
use crate::forge::github::GitHub;
use crate::forge::parallel::locked;
use crate::forge::{AccessGuess, Account, ForgeError};

pub fn is_probably_insider(author: Option<&Account>, association: &str) -> bool {
    author.is_some_and(|author| author.is_bot)
        || matches!(association, "OWNER" | "MEMBER" | "COLLABORATOR")
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Write,
    NoWrite,
    /// One of their reviews says so. GitHub does not document whether that depends on who is
    /// asking, so their permission is still read where that is allowed.
    ProbablyNoWrite,
}

#[derive(Deserialize)]
struct Permission {
    permission: String,
}

impl Permission {
    fn can_write(&self) -> bool {
        matches!(self.permission.to_lowercase().as_str(), "admin" | "maintain" | "write")
    }
}

impl GitHub {
    /// Asked once for each login. Refused unless we can push.
    pub(in crate::forge::github) fn can_write(&self, login: &str) -> Result<bool, ForgeError> {
        if let Some(known) = self.known_access(login).filter(|it| *it != Access::ProbablyNoWrite) {
            return Ok(known == Access::Write);
        }
        let path = format!("collaborators/{}/permission", encode(login));
        let can_write = match self.get::<Permission>(&path) {
            Err(ForgeError::NotFound { .. }) => false,
            answer => answer?.can_write(),
        };
        self.note_permission(login, can_write);
        Ok(can_write)
    }

    /// GitHub answers for every login or for none, so asking about one is enough.
    pub(in crate::forge::github) fn describe_access_guess(
        &self,
    ) -> Result<Option<AccessGuess>, ForgeError> {
        let login = self.viewer()?.unwrap_or_else(|| self.address.name.owner().to_owned());
        match self.can_write(&login) {
            Ok(_) => Ok(None),
            Err(ForgeError::Refused { .. }) => Ok(Some(AccessGuess {
                rule: "this login may not ask who has write access, so people who left no review \
                       count as having it if GitHub shows them as owners, members or collaborators"
                    .into(),
                fix: "use a login that has push access",
            })),
            Err(error) => Err(error),
        }
    }

    /// A review says whether its author can push, at no further call.
    pub(super) fn note_reviewers(&self, pull: &Pull) {
        let mut known = locked(&self.access);
        for (login, can_push) in pull.reviewers() {
            let access = if can_push { Access::Write } else { Access::ProbablyNoWrite };
            known.entry(login.to_owned()).or_insert(access);
        }
    }

    /// One REST call for each login in doubt. Where that is refused, the association decides.
    pub(super) fn check_access_one_by_one(&self, posts: Vec<&mut Post>) -> Result<(), ForgeError> {
        let ask = |login: &String| self.can_write(login);
        let logins = self.logins_in_doubt(&posts);
        // If the first request is refused, the rest would be too.
        let (first, rest) = logins.split_at(logins.len().min(1));
        let mut answers = in_parallel(first, ask);
        if answers.iter().all(Result::is_ok) {
            answers.extend(in_parallel(rest, ask));
        }
        for answer in answers {
            match answer {
                Ok(_) | Err(ForgeError::Refused { .. }) => {}
                // Continuing would withhold a maintainer's findings because of a temporary fault.
                Err(cause) => return Err(cause),
            }
        }
        self.mark_insiders(posts);
        Ok(())
    }

    /// Does what [`Self::check_access_one_by_one`] does, in one GraphQL call for 200 logins.
    pub(super) fn check_access_at_once(&self, posts: Vec<&mut Post>) -> Result<(), ForgeError> {
        #[derive(Deserialize)]
        struct Data {
            repository: HashMap<String, Option<Collaborators>>,
        }
        #[derive(Deserialize)]
        struct Collaborators {
            edges: Vec<Permission>,
        }

        for logins in self.logins_in_doubt(&posts).chunks(200) {
            let fields = logins.iter().enumerate().map(|(index, login)| {
                let login = json!(login);
                format!(
                    "u{index}: collaborators(login: {login}, first: 1) {{ edges {{ permission }} }}"
                )
            });
            let read =
                match self.query_repository::<Data>(&fields.collect::<Vec<_>>().join("\n"), "") {
                    Ok(read) => read,
                    Err(cause @ ForgeError::Unavailable(_)) => return Err(cause),
                    Err(_) => return self.check_access_one_by_one(posts),
                };
            for (index, login) in logins.iter().enumerate() {
                if let Some(Some(found)) = read.data.repository.get(&format!("u{index}")) {
                    self.note_permission(login, found.edges.iter().any(Permission::can_write));
                }
            }
        }
        // For anyone whom the query left out, this tells a refusal from a temporary fault.
        self.check_access_one_by_one(posts)
    }

    fn known_access(&self, login: &str) -> Option<Access> {
        locked(&self.access).get(login).copied()
    }

    fn note_permission(&self, login: &str, can_write: bool) {
        let access = if can_write { Access::Write } else { Access::NoWrite };
        locked(&self.access).insert(login.to_owned(), access);
    }

    fn logins_in_doubt(&self, posts: &[&mut Post]) -> Vec<String> {
        let people = posts.iter().filter(|post| !post.by_app()).filter_map(|post| post.login());
        let in_doubt = people.filter(|login| {
            self.known_access(login).is_none_or(|known| known == Access::ProbablyNoWrite)
        });
        in_doubt.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    }

    fn mark_insiders(&self, posts: Vec<&mut Post>) {
        for post in posts.into_iter().filter(|post| !post.by_app()) {
            if let Some(access) = post.login().and_then(|login| self.known_access(login)) {
                post.by_insider = access == Access::Write;
            }
        }
    }
}
