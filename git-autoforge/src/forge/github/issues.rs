//! Issues, and what a pull request has because it is one too: comments, events and labels.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::GitHub;
use super::wire::{User, account};
use crate::forge::api::{Method, encode};
use crate::forge::discussion::Thread;
use crate::forge::{Comment, ForgeError, Issue};
use crate::model::PrNumber;

#[derive(Deserialize)]
struct WireIssue {
    number: u64,
    html_url: String,
    state: String,
    title: String,
    body: Option<String>,
    user: Option<User>,
    pull_request: Option<IgnoredAny>,
    comments: Option<u64>,
}

impl From<WireIssue> for Issue {
    fn from(wire: WireIssue) -> Self {
        Self {
            number: wire.number,
            url: wire.html_url,
            title: wire.title,
            body: wire.body.unwrap_or_default(),
            author: account(wire.user),
            is_open: wire.state == "open",
            is_pull_request: wire.pull_request.is_some(),
            may_have_comments: wire.comments != Some(0),
        }
    }
}

#[derive(Deserialize)]
struct WireComment {
    html_url: String,
    user: Option<User>,
    body: Option<String>,
}

impl From<WireComment> for Comment {
    fn from(wire: WireComment) -> Self {
        let body = wire.body.unwrap_or_default();
        Self { url: wire.html_url, author: account(wire.user), body }
    }
}

#[derive(Deserialize)]
struct WireEvent {
    event: String,
}

impl GitHub {
    pub fn issue(&self, number: u64) -> Result<Issue, ForgeError> {
        self.get::<WireIssue>(&format!("issues/{number}")).map(Into::into)
    }

    /// The parent may live in another repository, which only its URL shows.
    pub fn parent_issue(&self, number: u64) -> Result<Option<Issue>, ForgeError> {
        match self.get::<WireIssue>(&format!("issues/{number}/parent")) {
            Ok(parent) => Ok(Some(parent.into())),
            Err(ForgeError::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// An older Enterprise Server has no sub-issues, and answers 404.
    pub fn open_sub_issues(&self, number: u64) -> Result<Vec<Issue>, ForgeError> {
        match self.get_all::<WireIssue>(&format!("issues/{number}/sub_issues")) {
            Ok(all) => {
                Ok(all.into_iter().filter(|it| it.state == "open").map(Into::into).collect())
            }
            Err(ForgeError::NotFound { .. }) => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    /// The list is newest first, and has pull requests too.
    pub fn issues_after(
        &self,
        number: PrNumber,
        author: Option<&str>,
    ) -> Result<Vec<Issue>, ForgeError> {
        let author = author.map(|login| format!("&creator={}", encode(login))).unwrap_or_default();
        let is_later = |issue: &WireIssue| issue.number > number.0;
        let pages = self
            .get_pages_while(&format!("issues?state=all{author}"), |page: &Vec<_>| {
                page.iter().all(is_later)
            })?;
        let later = pages.into_iter().flatten().filter(is_later);
        Ok(later.filter(|issue| issue.pull_request.is_none()).map(Into::into).collect())
    }

    pub fn open_issue(&self, title: &str, text: &str) -> Result<Issue, ForgeError> {
        self.create::<WireIssue>("issues", &json!({"title": title, "body": text})).map(Into::into)
    }

    /// The conversation, oldest first.
    pub fn comments(&self, number: PrNumber) -> Result<Vec<Comment>, ForgeError> {
        let path = format!("issues/{}/comments", number.0);
        Ok(self.get_all::<WireComment>(&path)?.into_iter().map(Into::into).collect())
    }

    pub fn state_changes(&self, number: PrNumber) -> Result<usize, ForgeError> {
        let all = self.get_all::<WireEvent>(&format!("issues/{}/events", number.0))?;
        Ok(all.iter().filter(|it| matches!(&*it.event, "closed" | "reopened" | "merged")).count())
    }

    pub fn comment(&self, number: PrNumber, text: &str) -> Result<Comment, ForgeError> {
        let (rest, body) = (&format!("issues/{}/comments", number.0), json!({"body": text}));
        self.create::<WireComment>(rest, &body).map(Into::into)
    }

    pub fn reply(&self, number: PrNumber, to: &Thread, text: &str) -> Result<Comment, ForgeError> {
        // A post's id is GraphQL's. REST's own is at the end of its URL.
        let url = &to.opening.url;
        let id = url.rsplit_once("#discussion_r").and_then(|(_, id)| id.parse::<u64>().ok());
        let id = id.ok_or_else(|| ForgeError::NotFound {
            status: 404,
            message: format!("{url} is not a review thread"),
        })?;
        let rest = &format!("pulls/{}/comments/{id}/replies", number.0);
        let body = json!({"body": text});
        self.create::<WireComment>(rest, &body).map(Into::into)
    }

    /// Adds rather than sets, as a bot may have labelled it already.
    pub fn add_labels(&self, number: PrNumber, labels: &[String]) -> Result<(), ForgeError> {
        let (rest, body) = (&format!("issues/{}/labels", number.0), json!({"labels": labels}));
        self.write::<IgnoredAny>(Method::POST, rest, &body, 200).map(drop)
    }

    /// Without push access GitHub answers as if it had added them.
    pub fn add_assignees(&self, number: PrNumber, logins: &[String]) -> Result<(), ForgeError> {
        let rest = &format!("issues/{}/assignees", number.0);
        let body = json!({"assignees": logins});
        self.create::<IgnoredAny>(rest, &body).map(drop)
    }

    pub fn set_milestone(&self, number: PrNumber, milestone: u64) -> Result<(), ForgeError> {
        let (rest, body) = (&format!("issues/{}", number.0), json!({"milestone": milestone}));
        self.write::<IgnoredAny>(Method::PATCH, rest, &body, 200).map(drop)
    }
}
