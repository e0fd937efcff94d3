//! Reviews, threads and comments, through REST.

use std::collections::HashMap;
use std::thread;

use jiff::Timestamp;
use serde::Deserialize;

use super::access::is_probably_insider;
use super::joined;
use crate::forge::discussion::{Comment, Discussion, Post, Review, ReviewState, Thread};
use crate::forge::github::GitHub;
use crate::forge::github::wire::{User, account};
use crate::forge::{ForgeError, PullRequest};
use crate::model::{Anchor, PrNumber};

#[derive(Deserialize)]
struct WirePost {
    id: u64,
    node_id: String,
    user: Option<User>,
    author_association: String,
    body: Option<String>,
    html_url: String,
}

impl WirePost {
    fn dated(self, at: Timestamp) -> Post {
        let author = account(self.user);
        Post {
            id: self.node_id,
            by_insider: is_probably_insider(author.as_ref(), &self.author_association),
            author,
            body: self.body.unwrap_or_default(),
            url: self.html_url,
            at,
        }
    }
}

#[derive(Deserialize)]
struct WireReview {
    #[serde(flatten)]
    post: WirePost,
    state: String,
    commit_id: Option<String>,
    submitted_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct WireInline {
    #[serde(flatten)]
    post: WirePost,
    created_at: Timestamp,
    pull_request_review_id: Option<u64>,
    in_reply_to_id: Option<u64>,
    original_commit_id: Option<String>,
    path: String,
    original_line: Option<u64>,
    original_start_line: Option<u64>,
    side: Option<String>,
    start_side: Option<String>,
}

#[derive(Deserialize)]
struct WireComment {
    #[serde(flatten)]
    post: WirePost,
    created_at: Timestamp,
    updated_at: Timestamp,
}

/// `None` for a review that is still pending.
pub fn review_state(state: &str) -> Option<ReviewState> {
    match state {
        "PENDING" => None,
        "APPROVED" => Some(ReviewState::Approved),
        "CHANGES_REQUESTED" => Some(ReviewState::ChangesRequested),
        "DISMISSED" => Some(ReviewState::Dismissed),
        _ => Some(ReviewState::Commented),
    }
}

impl GitHub {
    pub fn issue_comments(&self, number: u64) -> Result<Vec<Post>, ForgeError> {
        let all = self.get_all::<WireComment>(&format!("issues/{number}/comments"))?;
        let mut posts: Vec<_> = all.into_iter().map(|it| it.post.dated(it.created_at)).collect();
        self.check_access_one_by_one(posts.iter_mut().collect())?;
        Ok(posts)
    }

    pub fn threads(&self, number: PrNumber) -> Result<Vec<Thread>, ForgeError> {
        Ok(threads(self.get_all(&format!("pulls/{}/comments", number.0))?, &[]))
    }

    pub(super) fn posts_of(&self, pull: &PullRequest) -> Result<Discussion, ForgeError> {
        let path = |kind, list| format!("{kind}/{}/{list}", pull.number.0);
        let (reviews, inline, comments) = thread::scope(|scope| {
            let reviews = scope.spawn(|| self.get_all::<WireReview>(&path("pulls", "reviews")));
            let inline = scope.spawn(|| self.get_all::<WireInline>(&path("pulls", "comments")));
            let comments = self.get_all::<WireComment>(&path("issues", "comments"));
            (joined(reviews), joined(inline), comments)
        });
        let reviews = reviews?;
        let threads = threads(inline?, &reviews);
        let reviews = reviews.into_iter().filter_map(|review| {
            let state = review_state(&review.state)?;
            let post = review.post.dated(review.submitted_at.unwrap_or_default());
            Some(Review { post, state, commit: review.commit_id })
        });
        let comments = comments?.into_iter().map(|comment| Comment {
            post: comment.post.dated(comment.created_at),
            edited_at: Some(comment.updated_at).filter(|at| *at != comment.created_at),
            ..Comment::default()
        });
        Ok(Discussion {
            reviews: reviews.collect(),
            threads,
            comments: comments.collect(),
            ..Discussion::silent(pull.head.clone())
        })
    }
}

fn threads(mut inline: Vec<WireInline>, reviews: &[WireReview]) -> Vec<Thread> {
    let reviews: HashMap<u64, &WireReview> = reviews.iter().map(|it| (it.post.id, it)).collect();
    inline.sort_by_key(|comment| comment.post.id);
    inline.dedup_by_key(|comment| comment.post.id);
    let mut threads: Vec<Thread> = Vec::new();
    let mut thread_of = HashMap::<u64, usize>::new();
    for comment in inline {
        let review = comment.pull_request_review_id.and_then(|id| reviews.get(&id));
        if review.is_some_and(|review| review_state(&review.state).is_none()) {
            continue;
        }
        // Where the opening comment was deleted, the first reply opens the thread.
        let id = comment.post.id;
        let index = *thread_of.entry(comment.in_reply_to_id.unwrap_or(id)).or_insert(threads.len());
        thread_of.insert(id, index);
        let post = comment.post.dated(comment.created_at);
        match threads.get_mut(index) {
            Some(thread) => thread.replies.push(post),
            None => threads.push(Thread {
                opening: post,
                review: review.map(|review| review.post.node_id.clone()),
                commit: comment.original_commit_id,
                path: comment.path,
                line: comment.original_line,
                anchor: Anchor {
                    first_line: comment
                        .original_start_line
                        .filter(|_| comment.start_side == comment.side),
                    is_on_old_side: comment.side.as_deref() == Some("LEFT"),
                },
                ..Thread::default()
            }),
        }
    }
    threads
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_range_counts_only_if_both_ends_are_on_one_side() {
        let anchor = |start_side: &str, side: &str| {
            let comment = json!({
                "id": 1, "node_id": "1", "author_association": "MEMBER", "html_url": "", "path": "a",
                "created_at": "2026-01-01T00:00:00Z", "original_start_line": 3, "original_line": 5,
                "start_side": start_side, "side": side,
            });
            let anchor = threads(vec![serde_json::from_value(comment).unwrap()], &[])[0].anchor;
            (anchor.first_line, anchor.is_on_old_side)
        };
        assert_eq!(anchor("RIGHT", "RIGHT"), (Some(3), false));
        assert_eq!(anchor("LEFT", "RIGHT"), (None, false));
        assert_eq!(anchor("LEFT", "LEFT"), (Some(3), true));
    }
}
