//! Where changes are proposed and reviewed.
//!
//! The engine sees a [`Forge`]: either git alone (`plain`), or git plus a server's API (`hosted`).
//! Each kind of server implements [`Provider`] and [`Host`] in its own folder, and CONTRIBUTING.md
//! has the steps for adding one. `find` works out which repository a clone belongs to, and `api`
//! sends requests.

mod api;
mod base;
mod checks;
mod connection;
pub mod discussion;
mod find;
mod gitea;
mod github;
mod host;
mod hosted;
mod listing;
pub mod marker;
mod parallel;
mod plain;
mod provider;
mod providers;
mod types;

pub use base::BaseTip;
pub use checks::{Check, CheckState, Checks, Requirements, Unread};
pub use connection::Connection;
use find::ServerUrl;
pub use find::{
    Fork, RemoteChoice, Servers, Subject, UnknownForge, connect, learn_credentials, syntax_for,
};
pub use host::{Host, Which};
pub use hosted::HostedForge;
pub use listing::{Filter, Listing, PullSummary, Survey};
pub use plain::default_branch as plain_default_branch;
pub use provider::{Hint, Limits, Program, Provider, RepoAddress};
pub use providers::{
    DEFAULT_PROVIDER, Extension, learn_token_variables, parse_change_url, provider_of,
    repository_from_environment,
};
pub use types::{
    AccessGuess, Account, BranchRule, ChangeStatus, Comment, ForgeError, Issue, NewPullRequest,
    PrState, PullRequest, RepoDetails, RuleKind,
};

use self::discussion::Thread;
use crate::git::remote::Pushed;
use crate::model::{BranchName, ChangeRef, CommitId, Error, Metadata, PrNumber, Result};

/// What a transaction needs of a forge. One without pull requests keeps the defaults: it has none
/// to list, and is never asked to write to one.
pub trait Forge {
    /// The head of a branch in the repository that we publish to.
    fn branch_head(&self, branch: &BranchName) -> Result<Option<CommitId>>;

    /// Moves the branch to the commit if it is at `expected`, where `None` means absent.
    fn push(
        &self,
        commit: &CommitId,
        branch: &BranchName,
        expected: Option<&CommitId>,
    ) -> Result<Pushed>;

    fn status(&self, change: &ChangeRef) -> Result<ChangeStatus>;

    /// Makes a change's present head available here, and returns it.
    fn fetch(&self, change: &ChangeRef) -> Result<CommitId>;

    fn open_pull_requests(&self) -> Result<Vec<PullRequest>> {
        Ok(Vec::new())
    }

    /// See [`Host::open_pull_requests_about`].
    fn open_pull_requests_about(&self, _number: u64) -> Result<Vec<PullRequest>> {
        self.open_pull_requests()
    }

    /// The open pull requests whose base is this branch.
    fn pull_requests_onto(&self, branch: &BranchName) -> Result<Vec<PullRequest>> {
        Ok(self.open_pull_requests()?.into_iter().filter(|pull| pull.base == *branch).collect())
    }

    /// Pull requests in any state from a branch of the repository that we publish to.
    fn pull_requests_from(&self, _branch: &BranchName) -> Result<Vec<PullRequest>> {
        Ok(Vec::new())
    }

    fn comments(&self, _number: PrNumber) -> Result<Vec<Comment>> {
        Ok(Vec::new())
    }

    /// See [`Host::threads`].
    fn threads(&self, _number: PrNumber) -> Result<Vec<Thread>> {
        Ok(Vec::new())
    }

    /// How many times it has been closed, reopened or merged.
    fn state_changes(&self, _number: PrNumber) -> Result<usize> {
        Ok(0)
    }

    /// See [`Host::issues_after`].
    fn issues_after(&self, _number: PrNumber, _author: Option<&str>) -> Result<Vec<Issue>> {
        Ok(Vec::new())
    }

    fn open_issue(&self, _title: &str, _body: &str) -> Result<Issue, ForgeError> {
        Err(no_pull_requests())
    }

    fn open(&self, _request: &NewPullRequest) -> Result<PullRequest, ForgeError> {
        Err(no_pull_requests())
    }

    fn comment(&self, _number: PrNumber, _body: &str) -> Result<Comment, ForgeError> {
        Err(no_pull_requests())
    }

    fn close(&self, _number: PrNumber) -> Result<(), ForgeError> {
        Err(no_pull_requests())
    }

    fn reopen(&self, _number: PrNumber) -> Result<(), ForgeError> {
        Err(no_pull_requests())
    }

    fn change_base(&self, _number: PrNumber, _base: &BranchName) -> Result<(), ForgeError> {
        Err(no_pull_requests())
    }

    fn reply(&self, _number: PrNumber, _to: &Thread, _body: &str) -> Result<Comment, ForgeError> {
        Err(no_pull_requests())
    }

    fn carry_over(&self, _number: PrNumber, _carried: &Metadata) -> Result<(), ForgeError> {
        Err(no_pull_requests())
    }
}

fn no_pull_requests() -> ForgeError {
    ForgeError::Unavailable(Error::usage("this forge has no pull requests"))
}
