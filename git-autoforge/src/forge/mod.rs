//! Where changes are proposed and reviewed.

pub mod connect;
pub mod discussion;
pub mod github;
pub mod locate;
pub mod marker;
pub mod plain;
mod types;

pub use connect::Connection;
pub use types::{
    Account, ChangeStatus, Comment, ForgeError, Issue, NewPullRequest, PrState, PullRequest,
};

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

    /// Pull requests in any state from a branch of the repository that we publish to.
    fn pull_requests_from(&self, _branch: &BranchName) -> Result<Vec<PullRequest>> {
        Ok(Vec::new())
    }

    fn comments(&self, _number: PrNumber) -> Result<Vec<Comment>> {
        Ok(Vec::new())
    }

    /// How many times it has been closed, reopened or merged.
    fn state_changes(&self, _number: PrNumber) -> Result<usize> {
        Ok(0)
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

    fn carry_over(&self, _number: PrNumber, _carried: &Metadata) -> Result<(), ForgeError> {
        Err(no_pull_requests())
    }
}

fn no_pull_requests() -> ForgeError {
    ForgeError::Unavailable(Error::usage("this forge has no pull requests"))
}
