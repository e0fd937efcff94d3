//! Issues, and what a pull request has because it is one too: comments, events and labels.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::Gitea;
use super::reviews::WireReview;
use super::wire::{List, User, WirePost, account};
use crate::forge::api::{Method, encode};
use crate::forge::{Comment, ForgeError, Issue, discussion};
use crate::model::{Metadata, PrNumber};

#[derive(Deserialize)]
struct WireIssue {
    number: u64,
    html_url: String,
    title: String,
    body: String,
    state: String,
    user: Option<User>,
    pull_request: Option<IgnoredAny>,
}

impl From<WireIssue> for Issue {
    fn from(wire: WireIssue) -> Self {
        Self {
            number: wire.number,
            url: wire.html_url,
            title: wire.title,
            body: wire.body,
            author: account(wire.user),
            is_open: wire.state == "open",
            is_pull_request: wire.pull_request.is_some(),
            may_have_comments: true,
        }
    }
}

#[derive(Deserialize)]
struct WireComment {
    #[serde(flatten)]
    post: WirePost,
    created_at: Timestamp,
    updated_at: Timestamp,
}

/// An entry of a pull request's timeline.
#[derive(Deserialize)]
pub struct Event {
    #[serde(rename = "type")]
    pub kind: String,
    pub body: String,
    pub review_id: u64,
    pub created_at: Timestamp,
}

impl From<WirePost> for Comment {
    fn from(wire: WirePost) -> Self {
        Self { url: wire.html_url, author: account(wire.user), body: wire.body }
    }
}

impl Gitea {
    pub(super) fn read_issue(&self, number: u64) -> Result<Issue, ForgeError> {
        self.get::<WireIssue>(&format!("issues/{number}")).map(Into::into)
    }

    /// The list is newest first.
    pub(super) fn read_issues_after(
        &self,
        number: PrNumber,
        author: Option<&str>,
    ) -> Result<Vec<Issue>, ForgeError> {
        let author = author.map(|login| format!("&created_by={}", encode(login)));
        let (rest, mut later) =
            (format!("issues?type=issues&state=all{}", author.unwrap_or_default()), Vec::new());
        self.each_page(&rest, |page: List<WireIssue>| {
            let (count, known) = (page.len(), later.len());
            later.extend(page.items().filter(|issue| issue.number > number.0).map(Issue::from));
            (later.len() - known == count).then_some(count)
        })?;
        Ok(later)
    }

    pub(super) fn post_issue(&self, title: &str, text: &str) -> Result<Issue, ForgeError> {
        let issue = json!({"title": title, "body": text});
        self.write::<WireIssue>(Method::POST, "issues", &issue).map(Into::into)
    }

    /// Oldest first. Gitea does not give out a comment's earlier versions.
    pub(super) fn conversation(&self, number: u64) -> Result<Vec<discussion::Comment>, ForgeError> {
        let comments = self.get_unpaged::<WireComment>(&format!("issues/{number}/comments"))?;
        let comments = comments.into_iter().map(|comment| discussion::Comment {
            post: comment.post.into_post("comment", comment.created_at),
            edited_at: Some(comment.updated_at).filter(|at| *at != comment.created_at),
            ..discussion::Comment::default()
        });
        Ok(comments.collect())
    }

    pub(super) fn timeline(
        &self,
        number: PrNumber,
        reviews: &[WireReview],
    ) -> Result<Vec<Event>, ForgeError> {
        let inline_comments = reviews.iter().map(|review| review.comments_count).sum();
        self.get_timeline(&format!("issues/{}/timeline", number.0), inline_comments)
    }

    pub(super) fn post_comment(&self, number: PrNumber, text: &str) -> Result<Comment, ForgeError> {
        let rest = format!("issues/{}/comments", number.0);
        self.write::<WirePost>(Method::POST, &rest, &json!({"body": text})).map(Into::into)
    }

    pub(super) fn add(&self, number: PrNumber, metadata: &Metadata) -> Result<(), ForgeError> {
        match metadata {
            Metadata::Labels(labels) => {
                let rest = format!("issues/{}/labels", number.0);
                self.write::<IgnoredAny>(Method::POST, &rest, &json!({"labels": labels})).map(drop)
            }
            Metadata::Assignees(logins) => self.add_assignees(number, logins),
            Metadata::Milestone(id) => self.edit_as_writer(number, &json!({"milestone": id})),
            Metadata::Reviewers(logins) => self.request_reviewers(number, logins),
        }
    }

    /// They can only be replaced, and one who can no longer be assigned fails the whole request.
    fn add_assignees(&self, number: PrNumber, logins: &[String]) -> Result<(), ForgeError> {
        let mut wanted = self.pull(number).map_err(ForgeError::not_sent)?.assignees;
        wanted.extend_from_slice(logins);
        wanted.sort();
        wanted.dedup();
        let assignable = self.assignable().map_err(ForgeError::not_sent)?;
        let (assignees, others): (Vec<_>, Vec<_>) =
            wanted.into_iter().partition(|login| assignable.contains(login));
        self.edit_as_writer(number, &json!({"assignees": assignees}))?;
        if others.is_empty() {
            return Ok(());
        }
        let message = format!("{} can no longer be assigned", others.join(", "));
        Err(ForgeError::Refused { status: 422, message })
    }

    /// Without write access, Gitea would answer as if it had made the change.
    fn edit_as_writer(&self, number: PrNumber, change: &Value) -> Result<(), ForgeError> {
        if self.details().map_err(ForgeError::not_sent)?.repository.can_push == Some(false) {
            let message = format!("that needs write access to {}", self.name());
            return Err(ForgeError::Refused { status: 403, message });
        }
        self.write::<IgnoredAny>(Method::PATCH, &format!("issues/{}", number.0), change).map(drop)
    }
}
