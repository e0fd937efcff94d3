//! Who has write access.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::json;

use super::in_parallel;
use crate::forge::discussion::{Discussion, Post};
use crate::forge::github::GitHub;
use crate::forge::github::transport::encode;
use crate::forge::{Account, ForgeError};

/// Any other association proves nothing: a private member shows as a contributor.
pub fn is_plainly_insider(author: Option<&Account>, association: &str) -> bool {
    author.is_some_and(|author| author.is_bot)
        || matches!(association, "OWNER" | "MEMBER" | "COLLABORATOR")
}

#[derive(Deserialize)]
struct Access {
    permission: String,
}

impl Access {
    fn can_write(&self) -> bool {
        matches!(self.permission.to_lowercase().as_str(), "admin" | "maintain" | "write")
    }
}

impl GitHub {
    pub(in crate::forge::github) fn can_write(&self, login: &str) -> Result<bool, ForgeError> {
        let path = self.path(&format!("collaborators/{}/permission", encode(login)));
        match self.get::<Access>(&path) {
            Err(ForgeError::NotFound { .. }) => Ok(false),
            answer => answer.map(|access| access.can_write()),
        }
    }

    /// One REST call for each login in doubt. Returns a warning where we may not ask.
    pub(super) fn check_access_one_by_one(
        &self,
        mut posts: Vec<&mut Post>,
    ) -> Result<Option<String>, ForgeError> {
        let ask = |login: &String| self.can_write(login);
        let logins = unknown_logins(&posts);
        // If the first request is refused, the rest would be too.
        let (first, rest) = logins.split_at(logins.len().min(1));
        let mut answers = in_parallel(first, ask);
        if !matches!(answers[..], [Err(ForgeError::Refused { .. })]) {
            answers.extend(in_parallel(rest, ask));
        }
        let (mut insiders, mut failure) = (Vec::new(), None);
        for (login, answer) in logins.into_iter().zip(answers) {
            match answer {
                Ok(can_write) => insiders.extend(can_write.then_some(login)),
                Err(cause @ ForgeError::Refused { .. }) => failure = Some(cause.to_string()),
                // Continuing would withhold a maintainer's findings because of a temporary fault.
                Err(cause) => return Err(cause),
            }
        }
        admit(&mut posts, &insiders);
        Ok(failure.as_deref().map(could_not_ask))
    }

    /// One GraphQL call for all of them. Returns a warning where it was not answered.
    pub(super) fn check_access_at_once(&self, all: &mut [&mut Discussion]) -> Option<String> {
        #[derive(Deserialize)]
        struct Data {
            repository: HashMap<String, Option<Collaborators>>,
        }
        #[derive(Deserialize)]
        struct Collaborators {
            edges: Vec<Access>,
        }

        let (mut insiders, mut failure) = (Vec::new(), None);
        let mut posts: Vec<_> = all.iter_mut().flat_map(|it| it.posts_mut()).collect();
        for logins in unknown_logins(&posts).chunks(200) {
            let fields = logins.iter().enumerate().map(|(index, login)| {
                let login = json!(login);
                format!(
                    "u{index}: collaborators(login: {login}, first: 1) {{ edges {{ permission }} }}"
                )
            });
            match self.query_repository::<Data>(&fields.collect::<Vec<_>>().join("\n"), "") {
                Ok(mut read) => {
                    failure = read.errors.pop().or(failure);
                    insiders.extend(logins.iter().enumerate().filter_map(|(index, login)| {
                        let found = read.data.repository.get(&format!("u{index}"))?.as_ref()?;
                        found.edges.iter().any(Access::can_write).then(|| login.clone())
                    }));
                }
                Err(cause) => failure = Some(cause.to_string()),
            }
        }
        admit(&mut posts, &insiders);
        failure.as_deref().map(could_not_ask)
    }
}

fn unknown_logins(posts: &[&mut Post]) -> Vec<String> {
    let logins = posts.iter().filter(|post| !post.by_insider).filter_map(|post| post.login());
    logins.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
}

fn admit(posts: &mut [&mut Post], insiders: &[String]) {
    for post in posts {
        post.by_insider |= insiders.iter().any(|login| Some(login.as_str()) == post.login());
    }
}

fn could_not_ask(cause: &str) -> String {
    format!(
        "could not ask who has write access, so only those whom GitHub shows as owners, members \
         or collaborators count as having it: {cause}"
    )
}
