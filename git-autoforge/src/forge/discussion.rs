//! Everything that was said on a pull request, not yet interpreted.

use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

use super::{Account, Checks};
use crate::model::{Anchor, CommitId, VerificationFailure};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Discussion {
    /// The pull request's head now.
    pub head: CommitId,
    /// Submitted reviews; pending ones are left out.
    pub reviews: Vec<Review>,
    pub threads: Vec<Thread>,
    pub comments: Vec<Comment>,
    /// Reactions to the description.
    pub thumbs_up: Vec<Reaction>,
    /// Used to find the head that a comment was about. Empty where it could not be read.
    pub pushes: Vec<Push>,
    /// The head's checks. They are read before the posts, so whatever a bot posted before its
    /// check ended is here too.
    pub checks: Checks,
    /// The failures of the head and of earlier ones, oldest first.
    pub failed_checks: Vec<VerificationFailure>,
    /// What could not be read.
    pub warnings: Vec<String>,
}

/// Text that a person or an app posted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Post {
    /// Opaque, and unique on the forge.
    pub id: String,
    /// `None` for a deleted account. An app's login ends in `[bot]`, Copilot's aside.
    pub author: Option<Account>,
    /// Whether the author has write access or is an installed app.
    pub by_insider: bool,
    pub body: String,
    pub url: String,
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Commented,
    Dismissed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Review {
    pub post: Post,
    pub state: ReviewState,
    pub commit: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Approval {
    /// The id of its review.
    pub id: String,
    pub login: String,
}

/// An inline comment and the replies to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Thread {
    pub opening: Post,
    pub replies: Vec<Post>,
    /// The id of the review that opened it.
    pub review: Option<String>,
    /// The head it was written on, not the one that the forge has since moved it to.
    pub commit: Option<String>,
    pub path: String,
    pub line: Option<u64>,
    pub anchor: Anchor,
    pub resolved: bool,
}

/// A comment in the conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Comment {
    pub post: Post,
    pub edited_at: Option<Timestamp>,
    /// What it said before, oldest first. Read for the comments of `review.authors` only.
    pub earlier: Vec<Version>,
    /// May be left out unless it [asks for a review](Self::asks_for_a_review).
    pub thumbs_up: Vec<Reaction>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub body: String,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reaction {
    pub login: String,
    pub at: Timestamp,
}

/// A commit, and the earliest time at which it can have been the head.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Push {
    pub commit: String,
    pub at: Timestamp,
}

impl Discussion {
    /// A pull request on which nothing has been said.
    pub fn silent(head: CommitId) -> Self {
        Self {
            head,
            reviews: Vec::new(),
            threads: Vec::new(),
            comments: Vec::new(),
            thumbs_up: Vec::new(),
            pushes: Vec::new(),
            failed_checks: Vec::new(),
            checks: Checks::default(),
            warnings: Vec::new(),
        }
    }

    pub(super) fn set_checks(&mut self, checks: Checks) {
        let failures = checks.all.iter().filter_map(|check| check.failure(self.head.as_str()));
        self.failed_checks.extend(failures);
        self.warnings.extend(checks.unread.iter().map(|unread| unread.why.clone()));
        self.checks = checks;
    }

    pub fn posts(&self) -> impl Iterator<Item = &Post> {
        let threads = self.threads.iter().flat_map(|t| [&t.opening].into_iter().chain(&t.replies));
        let reviews = self.reviews.iter().map(|review| &review.post);
        reviews.chain(threads).chain(self.comments.iter().map(|comment| &comment.post))
    }

    pub(super) fn posts_mut(&mut self) -> impl Iterator<Item = &mut Post> {
        let threads = self.threads.iter_mut();
        let threads = threads.flat_map(|t| [&mut t.opening].into_iter().chain(&mut t.replies));
        let reviews = self.reviews.iter_mut().map(|review| &mut review.post);
        reviews.chain(threads).chain(self.comments.iter_mut().map(|comment| &mut comment.post))
    }

    /// The approvals of people with write access that no later verdict of theirs has replaced.
    pub fn approvals(&self) -> Vec<Approval> {
        let mut latest = std::collections::BTreeMap::new();
        let mut verdicts: Vec<_> =
            self.reviews.iter().filter(|it| it.state != ReviewState::Commented).collect();
        verdicts.sort_by_key(|review| review.post.at);
        for review in verdicts.into_iter().filter(|review| review.post.by_insider) {
            if let Some(Account { login, is_bot: false }) = &review.post.author {
                latest.insert(login, review);
            }
        }
        let standing = latest.into_iter().filter(|(_, it)| it.state == ReviewState::Approved);
        standing
            .map(|(login, it)| Approval { id: it.post.id.clone(), login: login.clone() })
            .collect()
    }

    /// The people with write access who submitted a review, in order of appearance. The pull
    /// request's own author may be among them.
    pub fn human_reviewers(&self) -> Vec<String> {
        let mut logins = Vec::new();
        for Review { post, state, .. } in &self.reviews {
            let only_replied = *state == ReviewState::Commented
                && post.body.trim().is_empty()
                && !self.threads.iter().any(|thread| thread.review.as_ref() == Some(&post.id));
            if let Some(Account { login, is_bot: false }) = &post.author
                && post.by_insider
                && !only_replied
                && !logins.contains(login)
            {
                logins.push(login.clone());
            }
        }
        logins
    }
}

impl Post {
    pub fn login(&self) -> Option<&str> {
        self.author.as_ref().map(|author| author.login.as_str())
    }

    pub fn by_app(&self) -> bool {
        self.author.as_ref().is_some_and(|author| author.is_bot)
    }

    /// An app may be listed without its `[bot]`, but a person never matches an app's login.
    pub fn by_one_of(&self, logins: &[String]) -> bool {
        self.login().is_some_and(|login| {
            let names = [login, app_name(login)];
            logins.iter().any(|listed| names.iter().any(|name| listed.eq_ignore_ascii_case(name)))
        })
    }
}

impl Comment {
    /// Such as "@codex review", which a bot that finds nothing answers with a thumbs-up.
    pub fn asks_for_a_review(&self) -> bool {
        static REQUEST: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?i)@[a-z-]+ +review").expect("the pattern is valid"));
        REQUEST.is_match(&self.post.body)
    }
}

impl Reaction {
    /// A reaction does not say whether an app or a person left it, so the name alone decides.
    pub fn by_one_of(&self, logins: &[String]) -> bool {
        logins.iter().any(|listed| app_name(listed).eq_ignore_ascii_case(app_name(&self.login)))
    }
}

/// A login without the `[bot]` that only some of the forge's answers add.
pub fn app_name(login: &str) -> &str {
    login.strip_suffix("[bot]").unwrap_or(login)
}
