//! Who has write access.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::json;

use super::in_parallel;
use crate::forge::discussion::Discussion;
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

    /// One REST call for each login in doubt.
    pub(super) fn check_access_one_by_one(
        &self,
        discussion: &mut Discussion,
    ) -> Result<(), ForgeError> {
        let ask = |login: &String| self.can_write(login);
        let logins = unknown_logins(&[discussion]);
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
        admit(discussion, &insiders);
        discussion.warnings.extend(failure.as_deref().map(could_not_ask));
        Ok(())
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
        for logins in unknown_logins(all).chunks(200) {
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
        all.iter_mut().for_each(|discussion| admit(discussion, &insiders));
        failure.as_deref().map(could_not_ask)
    }
}

fn unknown_logins(all: &[&mut Discussion]) -> Vec<String> {
    let posts = all.iter().flat_map(|discussion| discussion.posts());
    let logins = posts.filter(|post| !post.by_insider).filter_map(|post| post.login());
    logins.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
}

fn admit(discussion: &mut Discussion, insiders: &[String]) {
    for post in discussion.posts_mut() {
        post.by_insider |= insiders.iter().any(|login| Some(login.as_str()) == post.login());
    }
}

fn could_not_ask(cause: &str) -> String {
    format!(
        "could not ask who has write access, so only those whom GitHub shows as owners, members \
         or collaborators count as having it: {cause}"
    )
}
