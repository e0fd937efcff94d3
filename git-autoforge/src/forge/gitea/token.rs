//! The user's access token.

use std::time::Duration;

use crate::forge::ServerUrl;
use crate::git::credential;
use crate::model::{Error, RepoName, Result};
use crate::process::known_secrets;

pub const VARIABLE: &str = "GITEA_TOKEN";

/// Deliberately not `Debug`.
#[derive(Clone)]
pub struct Token {
    value: String,
    /// Where it came from, for messages.
    pub source: &'static str,
}

impl Token {
    /// From the environment, else the password that git would use for the repository.
    pub fn find(server: &ServerUrl, repository: &RepoName, timeout: Duration) -> Result<Self> {
        let variable = std::env::var_os(VARIABLE).unwrap_or_default();
        let (value, source) = match variable.to_string_lossy().trim() {
            "" => {
                let url = format!("{server}/{repository}.git");
                let missing = || {
                    Error::unavailable(format!(
                        "there is no token for {server}: {VARIABLE} is not set, and git's \
                         credential helper has none"
                    ))
                    .with_next(how_to_get_one(server))
                };
                let stored = credential::stored_password(&url, timeout)?;
                (stored.ok_or_else(missing)?, "git's credential helper")
            }
            value => (value.to_owned(), VARIABLE),
        };
        known_secrets::add(&value);
        if !value.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::unavailable(format!(
                "the value from {source} is not a token: it has a space or a special character"
            ))
            .with_next(how_to_get_one(server)));
        }
        Ok(Self { value, source })
    }

    pub fn header(&self) -> String {
        format!("token {}", self.value)
    }

    /// For a reply's text, in which a proxy may have repeated the request.
    pub fn remove_from(&self, text: &str) -> String {
        text.replace(&self.value, "[redacted forge-token]")
    }
}

pub fn how_to_get_one(server: &ServerUrl) -> String {
    format!(
        "create a token at {server}/user/settings/applications with the scopes write:repository, \
         write:issue and read:user, and put it in {VARIABLE}"
    )
}
