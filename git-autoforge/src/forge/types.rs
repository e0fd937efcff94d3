//! What a forge holds, in autoforge's own terms.

use crate::model::{BranchName, CommitId, Error, PrNumber, RepoName};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    pub login: String,
    pub is_bot: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrState {
    Open,
    Closed,
    Merged,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRequest {
    pub number: PrNumber,
    pub url: String,
    pub state: PrState,
    pub draft: bool,
    pub title: String,
    pub body: String,
    /// `None` for a deleted account.
    pub author: Option<Account>,
    pub base: BranchName,
    pub branch: BranchName,
    pub head: CommitId,
    /// Where `branch` lives; `None` for a deleted fork.
    pub head_repository: Option<RepoName>,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    pub requested_reviewers: Vec<String>,
    pub milestone: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewPullRequest {
    pub title: String,
    pub body: String,
    pub base: BranchName,
    pub branch: BranchName,
    pub draft: bool,
    /// An earlier request for it got no answer, and the server may still be working on that.
    pub is_repeat: bool,
}

/// The current status of a change under review.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangeStatus {
    pub state: PrState,
    /// The head as the forge reports it, which can lag a push by a minute. A plain branch that
    /// was deleted has none.
    pub head: Option<CommitId>,
    /// The head of its branch according to git, which never lags. `None` if git has no such ref.
    pub tip: Option<CommitId>,
    pub pull_request: Option<PullRequest>,
}

impl ChangeStatus {
    pub fn newest_head(&self) -> Option<&CommitId> {
        self.tip.as_ref().or(self.head.as_ref())
    }
}

/// A comment in a pull request's conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub url: String,
    pub author: Option<Account>,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    pub author: Option<Account>,
    pub is_open: bool,
    pub is_pull_request: bool,
    /// False if the forge says that it has none, which saves a call.
    pub may_have_comments: bool,
}

/// What the forge says about a repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepoDetails {
    /// Its name today, in the forge's own spelling.
    pub name: RepoName,
    pub default_branch: BranchName,
    /// `None` where the forge does not say, as for a workflow's or an app's token.
    pub can_push: Option<bool>,
    pub is_archived: bool,
    /// Whether the forge keeps its branch rules from us, because we are not an admin.
    pub hides_branch_rules: bool,
    /// What it is a fork of.
    pub parent: Option<RepoName>,
}

/// What decides whose reviews count, where the forge does not say who has write access.
pub struct AccessGuess {
    pub rule: String,
    /// What would make the forge say.
    pub fix: &'static str,
}

/// A rule of the server that could refuse a new branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BranchRule {
    /// The forge's own name for it.
    pub name: String,
    pub kind: RuleKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RuleKind {
    RequiresSignatures,
    RefusesName,
    /// It completes "commit messages must", as in `start with "fix"`.
    RestrictsMessages(String),
    /// It completes "the address must". It is listed unless the user's address is known to pass.
    RefusesAddress(String),
    /// It refuses the push, whatever is in it.
    RefusesPush,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ForgeError {
    /// It does not exist, was deleted, or is hidden from this login: nothing was done.
    #[error("{message}")]
    NotFound { status: u16, message: String },
    /// Any other 4xx, except a rate limit or a failed login: nothing was done.
    #[error("{message}")]
    Refused { status: u16, message: String },
    /// A 5xx, a time-out or a lost connection: a write may have happened.
    #[error("{0}")]
    Unanswered(String),
    /// Nothing was done and nothing can be for now: no client program, no login, a long rate limit.
    #[error(transparent)]
    Unavailable(Error),
}

impl ForgeError {
    /// Converts the failure of a read that came before a write, which was therefore not sent.
    pub(super) fn not_sent(self) -> Self {
        Self::Unavailable(self.into())
    }
}

impl From<ForgeError> for Error {
    fn from(error: ForgeError) -> Self {
        match error {
            ForgeError::Unavailable(error) => error,
            other => Error::unavailable(other),
        }
    }
}
