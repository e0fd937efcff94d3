//! Reviews, and the rest of a pull request's discussion.

use jiff::Timestamp;
use serde::Deserialize;

use super::Gitea;
use super::access::Access;
use super::issues::Event;
use super::wire::{List, User, WirePost, account};
use crate::forge::discussion::{Discussion, Push, Reaction, Review, ReviewState};
use crate::forge::{ForgeError, PullRequest};
use crate::model::PrNumber;

#[derive(Deserialize)]
pub struct WireReview {
    #[serde(flatten)]
    pub post: WirePost,
    pub state: String,
    /// As its poster gave it, so it may be anything.
    commit_id: String,
    dismissed: bool,
    /// Whether it is the latest verdict of someone whose approval the branch's rules accept.
    #[serde(default)]
    official: bool,
    pub comments_count: usize,
    submitted_at: Timestamp,
}

impl WireReview {
    pub fn counts_as_an_approval(&self) -> bool {
        self.state == "APPROVED" && self.official && !self.dismissed
    }

    /// `None` for one that is pending, and for a request to review.
    pub fn submitted(&self, timeline: &[Event]) -> Option<Review> {
        let event =
            |kind| timeline.iter().find(|it| it.kind == kind && it.review_id == self.post.id);
        let state = match self.state.as_str() {
            "APPROVED" => ReviewState::Approved,
            "REQUEST_CHANGES" => ReviewState::ChangesRequested,
            "COMMENT" => ReviewState::Commented,
            _ => return None,
        };
        // The flag is also set when the same person gives a later verdict.
        let is_dismissed = self.dismissed && event("dismiss_review").is_some();
        // `submitted_at` is when its first comment was drafted.
        let at = event("review").map_or(self.submitted_at, |event| event.created_at);
        let is_commit = (7..=64).contains(&self.commit_id.len())
            && self.commit_id.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(Review {
            post: self.post.clone().into_post("review", at),
            state: if is_dismissed { ReviewState::Dismissed } else { state },
            commit: is_commit.then(|| self.commit_id.to_ascii_lowercase()),
        })
    }
}

impl Gitea {
    pub(super) fn reviews(&self, number: PrNumber) -> Result<Vec<WireReview>, ForgeError> {
        self.get_all(&format!("pulls/{}/reviews", number.0))
    }

    /// The discussion without its checks. Five calls, and one for each review with inline comments.
    pub(super) fn posts_of(
        &self,
        pull: &PullRequest,
        authors: &[String],
    ) -> Result<Discussion, ForgeError> {
        let reviews = self.reviews(pull.number)?;
        let timeline = self.timeline(pull.number, &reviews)?;
        let mut discussion = Discussion {
            threads: self.threads_in(pull, &reviews)?,
            reviews: reviews.iter().filter_map(|review| review.submitted(&timeline)).collect(),
            comments: self.conversation(pull.number.0)?,
            thumbs_up: self.thumbs_up(pull.number, authors)?,
            pushes: pushes(&timeline),
            ..Discussion::silent(pull.head.clone())
        };
        self.mark_insiders(discussion.posts_mut())?;
        Ok(discussion)
    }

    /// Those of `review.authors` on the description. Anyone can register a bot's name here, so
    /// they count only with write access.
    fn thumbs_up(&self, number: PrNumber, authors: &[String]) -> Result<Vec<Reaction>, ForgeError> {
        #[derive(Deserialize)]
        struct WireReaction {
            user: Option<User>,
            content: String,
            created_at: Timestamp,
        }
        let mut found = Vec::new();
        for wire in self.get_all::<WireReaction>(&format!("issues/{}/reactions", number.0))? {
            let Some(author) = account(wire.user).filter(|_| wire.content == "+1") else {
                continue;
            };
            let reaction = Reaction { login: author.login, at: wire.created_at };
            if reaction.by_one_of(authors)
                && (author.is_bot || self.access_of(&reaction.login)? != Access::Less)
            {
                found.push(reaction);
            }
        }
        Ok(found)
    }
}

fn pushes(timeline: &[Event]) -> Vec<Push> {
    #[derive(Deserialize)]
    struct Pushed {
        is_force_push: bool,
        commit_ids: List<String>,
    }
    let mut pushes: Vec<Push> = Vec::new();
    for event in timeline.iter().filter(|event| event.kind == "pull_push") {
        let Ok(pushed) = serde_json::from_str::<Pushed>(&event.body) else { continue };
        let mut commits = pushed.commit_ids.items();
        // A force-push names the old head and the new. It erases the events before it, so when the
        // old one came is no longer known.
        if let Some(old) = pushed.is_force_push.then(|| commits.next()).flatten()
            && pushes.iter().all(|push| push.commit != old)
        {
            let before = pushes.iter().rfind(|push| push.at < event.created_at);
            let at = before.map_or(Timestamp::UNIX_EPOCH, |push| push.at);
            pushes.insert(pushes.partition_point(|push| push.at <= at), Push { commit: old, at });
        }
        let head = commits.last().filter(|head| pushes.last().is_none_or(|it| it.commit != *head));
        pushes.extend(head.map(|commit| Push { commit, at: event.created_at }));
    }
    pushes
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn event(kind: &str, body: &str, second: i64) -> Event {
        let created_at = Timestamp::from_second(second).unwrap();
        Event { kind: kind.into(), body: body.into(), review_id: 3, created_at }
    }

    fn review(state: &str, commit: &str, timeline: &[Event]) -> Option<Review> {
        let wire = json!({
            "id": 3, "body": "", "html_url": "", "state": state, "commit_id": commit,
            "dismissed": true, "comments_count": 0, "submitted_at": "1970-01-01T00:00:05Z",
        });
        serde_json::from_value::<WireReview>(wire).unwrap().submitted(timeline)
    }

    #[test]
    fn a_review_is_dismissed_only_if_someone_dismissed_it() {
        let state = |timeline| review("REQUEST_CHANGES", "", timeline).unwrap().state;
        assert_eq!(state(&[]), ReviewState::ChangesRequested);
        assert_eq!(state(&[event("dismiss_review", "", 9)]), ReviewState::Dismissed);
    }

    #[test]
    fn a_review_dates_from_its_submission_and_names_a_commit_or_none() {
        assert!(review("PENDING", "", &[]).or(review("REQUEST_REVIEW", "", &[])).is_none());
        let submitted = review("COMMENT", "ABCDEF0", &[event("review", "", 60)]).unwrap();
        assert_eq!((submitted.post.at.as_second(), &*submitted.commit.unwrap()), (60, "abcdef0"));
        assert_eq!(review("COMMENT", "--output=x", &[]).unwrap().commit, None);
    }

    #[test]
    fn a_force_push_still_shows_the_head_that_it_replaced() {
        let push = |forced, commits: &[&str], second| {
            let body = json!({"is_force_push": forced, "commit_ids": commits}).to_string();
            event("pull_push", &body, second)
        };
        let timeline = [
            push(false, &["base", "b"], 10),
            push(true, &["a", "b"], 10),
            event("pull_push", "damaged", 15),
            push(false, &["c", "d"], 20),
        ];
        let heads: Vec<_> =
            pushes(&timeline).into_iter().map(|it| (it.commit, it.at.as_second())).collect();
        assert_eq!(heads, [("a".into(), 0), ("b".into(), 10), ("d".into(), 20)]);
    }
}
