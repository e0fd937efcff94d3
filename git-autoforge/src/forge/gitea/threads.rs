//! Inline comments. Gitea has no threads, only comments that are on the same line.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Gitea;
use super::reviews::WireReview;
use super::wire::WirePost;
use crate::forge::api::Method;
use crate::forge::discussion::{Post, Review, ReviewState, Thread};
use crate::forge::{Account, Comment, ForgeError, PullRequest};
use crate::model::{Anchor, PrNumber};

/// Ends each of our replies, since one line can have several threads.
const REPLY_TO: (&str, &str) = ("\n\n<!-- autoforge-reply-to ", " -->");
/// The comments of a review that is sent in one request are stored within this time.
const ONE_REQUEST: SignedDuration = SignedDuration::from_secs(5);

#[derive(Deserialize)]
struct WireInline {
    #[serde(flatten)]
    post: WirePost,
    created_at: Timestamp,
    path: String,
    /// The line on the new side, or 0.
    position: u64,
    original_position: u64,
    resolver: Option<IgnoredAny>,
}

impl Gitea {
    pub(super) fn threads_in(
        &self,
        pull: &PullRequest,
        reviews: &[WireReview],
    ) -> Result<Vec<Thread>, ForgeError> {
        let mut inline = Vec::new();
        for wire in reviews.iter().filter(|review| review.comments_count > 0) {
            let Some(review) = wire.submitted(&[]) else { continue };
            let rest = format!("pulls/{}/reviews/{}/comments", pull.number.0, wire.post.id);
            inline.extend(self.get_unpaged(&rest)?.into_iter().map(|it| (it, review.clone())));
        }
        Ok(threads(inline, pull.author.as_ref()))
    }

    /// The API can only post a new review, with a comment on the same line.
    pub(super) fn post_reply(
        &self,
        number: PrNumber,
        thread: &Thread,
        text: &str,
    ) -> Result<Comment, ForgeError> {
        let reviews = self.reviews(number).map_err(ForgeError::not_sent)?;
        let mut pending = reviews.iter().filter(|review| review.state == "PENDING").peekable();
        // The server would submit it along with the reply. An admin also sees other people's.
        if pending.peek().is_some() {
            let login = self.login().map_err(ForgeError::not_sent)?;
            if pending.any(|it| it.post.user.as_ref().is_some_and(|user| user.login == login)) {
                let message = format!("a reply would submit your pending review of {number}");
                return Err(ForgeError::Refused { status: 409, message });
            }
        }
        let side = if thread.anchor.is_on_old_side { "old_position" } else { "new_position" };
        let body = format!("{text}{}{}{}", REPLY_TO.0, thread.opening.id, REPLY_TO.1);
        let review = json!({
            "event": "COMMENT",
            "commit_id": thread.commit,
            "comments": [{"path": thread.path, "body": body, side: thread.line.unwrap_or(0)}],
        });
        let rest = format!("pulls/{}/reviews", number.0);
        let posted = self.write::<WirePost>(Method::POST, &rest, &review)?;
        Ok(Comment { body: text.to_owned(), ..posted.into() })
    }
}

fn threads(mut inline: Vec<(WireInline, Review)>, author: Option<&Account>) -> Vec<Thread> {
    inline.sort_by_key(|(comment, _)| comment.post.id);
    let mut threads: Vec<Thread> = Vec::new();
    for (comment, review) in inline {
        let mut post = comment.post.into_post("comment", comment.created_at);
        let named = take_reply_mark(&mut post);
        let is_on_old_side = comment.position == 0 && comment.original_position > 0;
        let line = Some(comment.position.max(comment.original_position)).filter(|line| *line > 0);
        let is_here = |thread: &&mut Thread| {
            (&thread.path, thread.line, thread.anchor.is_on_old_side)
                == (&comment.path, line, is_on_old_side)
        };
        let candidates = threads.iter_mut().filter(is_here).filter_map(|thread| {
            let fit = match &named {
                Some(id) if *id == thread.opening.id => Fit::Named,
                _ => fit(thread, &post, &review, author)?,
            };
            Some((fit, thread))
        });
        match candidates.max_by_key(|(fit, _)| *fit) {
            Some((_, thread)) => {
                thread.resolved |= comment.resolver.is_some();
                thread.replies.push(post);
            }
            None => threads.push(Thread {
                opening: post,
                review: Some(review.post.id),
                commit: review.commit,
                path: comment.path,
                line,
                anchor: Anchor { first_line: None, is_on_old_side },
                resolved: comment.resolver.is_some(),
                ..Thread::default()
            }),
        }
    }
    threads
}

/// Why a comment is taken as a reply to a thread on its line, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    ByTheAuthor,
    SameCommit,
    SameReview,
    Named,
}

/// `None` if it is a finding of its own: a reviewer may object to the same line in every round.
fn fit(thread: &Thread, post: &Post, review: &Review, author: Option<&Account>) -> Option<Fit> {
    let by_its_opener = post.author == thread.opening.author;
    // A reply from the web joins the review that began the thread, however late it comes.
    if thread.review.as_ref() == Some(&review.post.id) {
        let came_with_it = by_its_opener
            && thread.replies.is_empty()
            && post.at.duration_since(thread.opening.at) <= ONE_REQUEST;
        return (!came_with_it).then_some(Fit::SameReview);
    }
    let says_nothing_else =
        review.state == ReviewState::Commented && review.post.body.trim().is_empty();
    if says_nothing_else && review.commit == thread.commit {
        return Some(Fit::SameCommit);
    }
    (post.author.as_ref() == author && author.is_some() && !by_its_opener)
        .then_some(Fit::ByTheAuthor)
}

/// Removes the mark of one of our replies, and returns the id in it.
fn take_reply_mark(post: &mut Post) -> Option<String> {
    let (text, id) = post.body.strip_suffix(REPLY_TO.1)?.rsplit_once(REPLY_TO.0)?;
    let (length, id) = (text.len(), id.to_owned());
    // Otherwise the mark could hide text from the agent that people see on the page.
    id.strip_prefix("comment-")?.parse::<u64>().ok()?;
    post.body.truncate(length);
    Some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A comment on line 5, a minute after the one before, in the review with this id and commit.
    fn comment(id: u64, login: &str, body: &str, review: (u64, &str)) -> (WireInline, Review) {
        let wire = json!({
            "id": id, "user": {"id": 1, "login": login}, "body": body, "html_url": "", "path": "a",
            "created_at": Timestamp::from_second(60 * id as i64).unwrap(),
            "position": 5, "original_position": 0,
        });
        let post = Post { id: format!("review-{}", review.0), ..Post::default() };
        let review = Review { post, state: ReviewState::Commented, commit: Some(review.1.into()) };
        (serde_json::from_value(wire).unwrap(), review)
    }

    fn texts(inline: Vec<(WireInline, Review)>) -> Vec<String> {
        let author = Account { login: "author".into(), is_bot: false };
        let text = |thread: Thread| {
            let posts = [thread.opening].into_iter().chain(thread.replies);
            posts.map(|post| post.body).collect::<Vec<_>>().join(" < ")
        };
        threads(inline, Some(&author)).into_iter().map(text).collect()
    }

    #[test]
    fn the_same_line_in_a_later_round_is_a_new_finding() {
        let inline = vec![
            comment(1, "reviewer", "first", (1, "a")),
            comment(2, "reviewer", "second", (2, "b")),
            comment(3, "other", "from the web", (1, "a")),
            comment(4, "other", "through the API", (3, "a")),
            comment(5, "author", "fixed", (4, "c")),
        ];
        assert_eq!(texts(inline), ["first < from the web < through the API", "second < fixed"]);
    }

    #[test]
    fn two_findings_on_one_line_stay_two_and_our_reply_finds_its_own() {
        let mut second = comment(2, "reviewer", "second", (1, "a"));
        second.0.created_at = Timestamp::from_second(61).unwrap();
        let mut verdict = comment(3, "other", "third", (2, "a"));
        verdict.1.state = ReviewState::ChangesRequested;
        let ours = comment(4, "us", "done\n\n<!-- autoforge-reply-to comment-1 -->", (3, "a"));
        let inline = vec![comment(1, "reviewer", "first", (1, "a")), second, verdict, ours];
        assert_eq!(texts(inline), ["first < done", "second", "third"]);
    }

    #[test]
    fn the_old_side_is_another_place() {
        let mut old = comment(2, "author", "old", (2, "a"));
        (old.0.position, old.0.original_position) = (0, 5);
        let found = threads(vec![comment(1, "reviewer", "new", (1, "a")), old], None);
        let places: Vec<_> = found.iter().map(|it| (it.line, it.anchor.is_on_old_side)).collect();
        assert_eq!(places, [(Some(5), false), (Some(5), true)]);
    }
}
