//! Shapes that several of Gitea's replies share.

use jiff::Timestamp;
use serde::Deserialize;

use crate::forge::Account;
use crate::forge::discussion::Post;
use crate::model::RepoName;

/// The built-in user as which a workflow posts.
const ACTIONS_USER: i64 = -2;

/// A list that may be null, and that may hold nulls.
#[derive(Deserialize)]
pub struct List<T>(Option<Vec<Option<T>>>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> List<T> {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, Vec::len)
    }

    pub fn items(self) -> impl Iterator<Item = T> {
        self.0.into_iter().flatten().flatten()
    }
}

#[derive(Clone, Deserialize)]
pub struct User {
    id: i64,
    pub login: String,
}

/// A deleted account is `Ghost`, with the id -1. No field marks any other bot.
pub fn account(user: Option<User>) -> Option<Account> {
    let user = user.filter(|user| user.id > 0 || user.id == ACTIONS_USER)?;
    Some(Account { is_bot: user.id == ACTIONS_USER, login: user.login })
}

pub fn logins(users: List<User>) -> Vec<String> {
    users.items().filter_map(|user| account(Some(user))).map(|account| account.login).collect()
}

#[derive(Deserialize)]
pub struct NamedRepository {
    pub full_name: RepoName,
}

/// What a review and both kinds of comment have.
#[derive(Clone, Deserialize)]
pub struct WirePost {
    pub id: u64,
    pub user: Option<User>,
    pub body: String,
    pub html_url: String,
}

impl WirePost {
    /// Reviews and comments are numbered separately, so the id begins with `kind`.
    pub fn into_post(self, kind: &str, at: Timestamp) -> Post {
        let author = account(self.user);
        Post {
            id: format!("{kind}-{}", self.id),
            by_insider: author.as_ref().is_some_and(|author| author.is_bot),
            author,
            body: self.body,
            url: self.html_url,
            at,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_list_may_be_null_or_hold_nulls_and_deleted_users() {
        let users = json!([{"id": 1, "login": "a"}, null, {"id": -1, "login": "Ghost"}]);
        assert_eq!(logins(from_value(users).unwrap()), ["a"]);
        assert!(logins(from_value(json!(null)).unwrap()).is_empty());
    }

    #[test]
    fn only_the_built_in_user_of_workflows_is_a_bot() {
        let is_bot =
            |id, login: &str| account(Some(User { id, login: login.into() })).unwrap().is_bot;
        assert!(is_bot(-2, "gitea-actions") && is_bot(-2, "forgejo-actions"));
        assert!(!is_bot(7, "gitea-actions"));
    }
}
