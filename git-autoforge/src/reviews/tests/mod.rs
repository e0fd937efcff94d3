//! The samples are written for these tests, in the shapes that the bots use.

mod any_reviewer;
mod bots;
mod clean;
mod files;
mod keys;
mod long_reviews;
mod responses;
mod rounds;
mod rulings;

use jiff::{Timestamp, ToSpan};

use super::*;
use crate::config::Config;
use crate::forge::Account;
use crate::forge::discussion::*;

const COPILOT: &str = "copilot-pull-request-reviewer[bot]";
const CODERABBIT: &str = "coderabbitai[bot]";
const CODEX: &str = "chatgpt-codex-connector[bot]";
const CLAUDE: &str = "claude[bot]";
const BUGBOT: &str = "cursor[bot]";
const ACTIONS: &str = "github-actions[bot]";
const OUTSIDER: &str = "outsider";

/// Builds a pull request's discussion, one event at a time.
struct Story {
    discussion: Discussion,
    minutes: i64,
}

impl Story {
    fn new() -> Self {
        let head = "0".repeat(40).parse().unwrap();
        let mut story = Self { discussion: Discussion::silent(head), minutes: 0 };
        story.push();
        story
    }

    fn tick(&mut self) -> Timestamp {
        self.minutes += 1;
        Timestamp::UNIX_EPOCH + self.minutes.minutes()
    }

    fn head(&self) -> String {
        self.discussion.head.to_string()
    }

    fn post(&mut self, login: &str, body: &str) -> Post {
        let at = self.tick();
        Post {
            id: self.minutes.to_string(),
            author: Some(Account { login: login.into(), is_bot: login.ends_with("[bot]") }),
            by_insider: login != OUTSIDER,
            body: body.into(),
            url: format!("https://example.com/#{}", self.minutes),
            at,
        }
    }

    fn push(&mut self) -> &mut Self {
        let at = self.tick();
        let commit = format!("{:04x}", self.minutes).repeat(10);
        self.discussion.head = commit.parse().unwrap();
        self.discussion.pushes.push(Push { commit, at });
        self
    }

    fn review(
        &mut self,
        login: &str,
        state: ReviewState,
        body: &str,
        inline: &[&str],
    ) -> &mut Self {
        let (post, commit) = (self.post(login, body), Some(self.head()));
        for text in inline {
            let (opening, review) = (self.post(login, text), Some(post.id.clone()));
            let (commit, path) = (commit.clone(), "src/cart.rs".into());
            self.discussion.threads.push(Thread {
                opening,
                review,
                commit,
                path,
                ..Thread::default()
            });
        }
        self.discussion.reviews.push(Review { post, state, commit });
        self
    }

    fn remark(&mut self, login: &str, body: &str, inline: &[&str]) -> &mut Self {
        self.review(login, ReviewState::Commented, body, inline)
    }

    fn reply(&mut self, login: &str, body: &str) -> &mut Self {
        let reply = self.post(login, body);
        self.discussion.threads.last_mut().unwrap().replies.push(reply);
        self.remark(login, "", &[])
    }

    fn comment(&mut self, login: &str, body: &str) -> &mut Self {
        let post = self.post(login, body);
        self.discussion.comments.push(Comment { post, ..Comment::default() });
        self
    }

    fn overwrite(&mut self, body: &str) -> &mut Self {
        let now = self.tick();
        let comment = self.discussion.comments.last_mut().unwrap();
        let at = comment.edited_at.replace(now).unwrap_or(comment.post.at);
        let body = std::mem::replace(&mut comment.post.body, body.into());
        comment.earlier.push(Version { body, at });
        self
    }

    fn thumbs_up(&mut self, login: &str) -> &mut Self {
        let at = self.tick();
        self.discussion.thumbs_up.push(Reaction { login: login.into(), at });
        self
    }

    fn history(&self) -> ReviewHistory {
        from_discussion(&self.discussion, &Config::from_parts("", &[]).unwrap().review, false)
    }

    fn counts(&self) -> Vec<usize> {
        counts(&self.history())
    }
}

fn counts(history: &ReviewHistory) -> Vec<usize> {
    history.rounds.iter().map(|round| round.findings.len()).collect()
}

/// Each finding as `place [severity] first line`.
fn digest(history: &ReviewHistory) -> Vec<String> {
    let line = |finding: &Finding| {
        let path = finding.path.as_deref().unwrap_or("-");
        let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
        let severity = finding.severity.as_deref().unwrap_or_default();
        format!("{path}{line} [{severity}] {}", finding.text.lines().next().unwrap_or_default())
    };
    history.findings().map(line).collect()
}

fn observed(history: &ReviewHistory, text: &str) -> bool {
    history.observations.iter().any(|observation| observation.text.contains(text))
}
