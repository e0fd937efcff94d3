//! The shapes of GraphQL's answers.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::access::is_probably_insider;
use super::rest::review_state;
use crate::forge::Account;
use crate::forge::discussion::{
    Comment, Discussion, Post, Push, Reaction, Review, ReviewState, Thread,
};
use crate::model::{Anchor, CommitId};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Connection<T> {
    page_info: Option<PageInfo>,
    nodes: Vec<Option<T>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl<T> Connection<T> {
    pub fn next_page(&self) -> Option<&str> {
        self.page_info.as_ref().filter(|info| info.has_next_page)?.end_cursor.as_deref()
    }
}

impl<T> IntoIterator for Connection<T> {
    type Item = T;
    type IntoIter = std::iter::Flatten<std::vec::IntoIter<Option<T>>>;

    fn into_iter(self) -> Self::IntoIter {
        self.nodes.into_iter().flatten()
    }
}

/// A pull request, with whatever parts the selection asked for.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pull {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    pub state: String,
    pub base_ref_name: String,
    pub head_ref_name: String,
    pub head_ref_oid: Option<CommitId>,
    pub author: Option<Actor>,
    commits: Option<Connection<PullCommit>>,
    timeline_items: Option<Connection<ForcePush>>,
    reactions: Option<Connection<Thumb>>,
    comments: Option<Connection<Said>>,
    reviews: Option<Connection<Said>>,
    review_threads: Option<Connection<GraphThread>>,
}

#[derive(Deserialize)]
pub struct Actor {
    #[serde(rename = "__typename")]
    kind: Option<String>,
    login: String,
}

impl From<Actor> for Account {
    /// Spelled as REST spells it.
    fn from(Actor { kind, mut login }: Actor) -> Self {
        let is_bot = kind.as_deref() == Some("Bot");
        if is_bot && !login.ends_with("[bot]") {
            login.push_str("[bot]");
        }
        Self { login, is_bot }
    }
}

#[derive(Deserialize)]
struct PullCommit {
    commit: Commit,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Commit {
    oid: String,
    committed_date: Option<Timestamp>,
    #[serde(default)]
    status_check_rollup: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ForcePush {
    created_at: Timestamp,
    after_commit: Option<Commit>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thumb {
    created_at: Timestamp,
    user: Option<Actor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GraphThread {
    is_resolved: bool,
    diff_side: Option<String>,
    start_diff_side: Option<String>,
    original_start_line: Option<u64>,
    comments: Connection<Said>,
}

/// A review or either kind of comment.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Said {
    id: String,
    author: Option<Actor>,
    author_association: String,
    author_can_push_to_repository: Option<bool>,
    body: String,
    url: String,
    created_at: Timestamp,
    last_edited_at: Option<Timestamp>,
    submitted_at: Option<Timestamp>,
    state: String,
    #[serde(alias = "originalCommit")]
    commit: Option<Commit>,
    path: String,
    original_line: Option<u64>,
    pull_request_review: Option<Box<Said>>,
}

impl Said {
    fn take_post(&mut self) -> Post {
        let author = self.author.take().map(Account::from);
        Post {
            id: std::mem::take(&mut self.id),
            by_insider: is_probably_insider(author.as_ref(), &self.author_association),
            author,
            body: std::mem::take(&mut self.body),
            url: std::mem::take(&mut self.url),
            at: self.submitted_at.unwrap_or(self.created_at),
        }
    }
}

fn each<T>(list: Option<Connection<T>>) -> impl Iterator<Item = T> {
    list.into_iter().flatten()
}

pub fn reactions(thumbs: Option<Connection<Thumb>>) -> Vec<Reaction> {
    each(thumbs)
        .filter_map(|it| Some(Reaction { login: it.user?.login, at: it.created_at }))
        .collect()
}

/// GitHub moves an approval onto a rebased head, which nobody may have seen. Such an approval is
/// older than the force-push that brought its commit, and counts for the head of its own time.
fn detach_moved_approvals(discussion: &mut Discussion, forced: &Push) {
    for review in &mut discussion.reviews {
        if review.state == ReviewState::Approved
            && review.commit.as_ref() == Some(&forced.commit)
            && review.post.at < forced.at
        {
            review.commit = None;
            // The commit may have been made before the approval, and pushed after it.
            discussion.pushes.retain(|push| push.commit != forced.commit);
        }
    }
}

impl Pull {
    /// Each person who left a review, and whether it says that they can push.
    pub fn reviewers(&self) -> impl Iterator<Item = (&str, bool)> {
        self.reviews.iter().flat_map(|list| list.nodes.iter().flatten()).filter_map(|review| {
            // Here an app's login has no `[bot]`, so a person could have the same one.
            let person = review.author.as_ref().filter(|it| it.kind.as_deref() != Some("Bot"))?;
            Some((person.login.as_str(), review.author_can_push_to_repository?))
        })
    }

    /// From [`super::graph::WHOLE`].
    pub fn into_discussion(mut self, head: CommitId) -> Discussion {
        let reviews = each(self.reviews.take()).filter_map(|mut said| {
            let (post, state) = (said.take_post(), review_state(&said.state)?);
            Some(Review { post, state, commit: said.commit.map(|commit| commit.oid) })
        });
        let threads = each(self.review_threads.take()).filter_map(|thread| {
            let mut said = thread.comments.into_iter().find(|said| said.state != "PENDING")?;
            Some(Thread {
                opening: said.take_post(),
                replies: Vec::new(),
                review: said.pull_request_review.map(|review| review.id),
                commit: said.commit.map(|commit| commit.oid),
                path: said.path,
                line: said.original_line,
                resolved: thread.is_resolved,
                anchor: Anchor {
                    first_line: (thread.original_start_line)
                        .filter(|_| thread.start_diff_side == thread.diff_side),
                    is_on_old_side: thread.diff_side.as_deref() == Some("LEFT"),
                },
            })
        });
        let comments = each(self.comments.take()).map(|mut said| Comment {
            post: said.take_post(),
            edited_at: said.last_edited_at,
            ..Comment::default()
        });
        let mut discussion = Discussion {
            reviews: reviews.collect(),
            threads: threads.collect(),
            comments: comments.collect(),
            ..Discussion::silent(head)
        };
        self.add_to(&mut discussion);
        discussion
    }

    /// From [`super::graph::EXTRAS`].
    pub fn add_to(mut self, discussion: &mut Discussion) {
        self.mark_resolved(discussion);
        let commits = each(self.commits).map(|it| (it.commit.committed_date, Some(it.commit)));
        let forced = each(self.timeline_items).map(|it| (Some(it.created_at), it.after_commit));
        let push = |(at, commit): (_, Option<Commit>)| Some(Push { commit: commit?.oid, at: at? });
        discussion.pushes = commits.filter_map(push).collect();
        for forced in forced.filter_map(push) {
            detach_moved_approvals(discussion, &forced);
            discussion.pushes.push(forced);
        }
        discussion.thumbs_up = reactions(self.reactions);
    }

    fn mark_resolved(&mut self, discussion: &mut Discussion) {
        let resolved = each(self.review_threads.take()).filter(|thread| thread.is_resolved);
        let resolved: HashSet<String> =
            resolved.flat_map(|it| it.comments).map(|it| it.id).collect();
        for thread in &mut discussion.threads {
            thread.resolved |= resolved.contains(&thread.opening.id);
        }
    }

    /// Older heads whose checks failed, or that a force-push removed from the branch.
    pub fn suspect_commits(&self, discussion: &Discussion) -> Vec<String> {
        let listed = self.commits.iter().flat_map(|list| list.nodes.iter().flatten());
        let listed: Vec<&Commit> = listed.map(|it| &it.commit).collect();
        let failed = listed.iter().filter(|commit| {
            matches!(commit.status_check_rollup["state"].as_str(), Some("FAILURE" | "ERROR"))
        });
        let reviewed = discussion.reviews.iter().filter_map(|review| review.commit.as_ref());
        let gone = reviewed.filter(|oid| !listed.iter().any(|commit| commit.oid == **oid));
        let mut seen = HashSet::from([discussion.head.as_str()]);
        let suspects = gone.chain(failed.map(|commit| &commit.oid));
        suspects.filter(|oid| seen.insert(oid)).cloned().collect()
    }
}
