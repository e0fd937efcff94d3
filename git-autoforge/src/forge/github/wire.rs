//! Shapes that several of GitHub's replies share.

use serde::Deserialize;

use crate::forge::Account;
use crate::model::RepoName;

#[derive(Deserialize)]
pub struct User {
    pub login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// A deleted account comes as null in some replies, and as the user `ghost` in others.
pub fn account(user: Option<User>) -> Option<Account> {
    let user = user.filter(|user| user.login != "ghost")?;
    Some(Account { is_bot: user.kind.as_deref() == Some("Bot"), login: user.login })
}

#[derive(Deserialize)]
pub struct NamedRepository {
    pub full_name: RepoName,
}
