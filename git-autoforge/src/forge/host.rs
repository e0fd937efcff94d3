//! What a forge with pull requests has to implement for one repository.

use super::discussion::{Discussion, Post, Thread};
use super::{
    AccessGuess, BranchRule, Checks, Comment, Filter, ForgeError, Issue, Listing, NewPullRequest,
    Provider, PullRequest, RepoAddress, RepoDetails, Requirements, Survey,
};
use crate::gate::Gate;
use crate::model::{
    BranchName, CommitId, Metadata, PrNumber, RepoName, Result, VerificationFailure,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Which {
    Open,
    Any,
}

/// The API of one repository on one server. Threads may share it.
pub trait Host: Sync {
    /// It has the repository's current name once [`Self::repository`] has answered.
    fn address(&self) -> RepoAddress;

    /// A client for another repository on the same server.
    fn for_repository(&self, name: RepoName) -> Box<dyn Host>;

    /// The server's program and its version, for a forge that has no client program to name.
    fn server_version(&self) -> Result<Option<String>, ForgeError> {
        Ok(None)
    }

    /// Read once and cached.
    fn repository(&self) -> Result<&RepoDetails, ForgeError>;

    /// Our own login; `None` for the token of an app or a CI job.
    fn viewer(&self) -> Result<Option<String>, ForgeError>;

    /// Returns false too if we are not allowed to ask.
    fn has_write_access(&self, login: &str) -> Result<bool, ForgeError>;

    /// How write access is guessed, if this login cannot learn it. That is the same for every
    /// command, so only `doctor` says it.
    fn access_guess(&self) -> Result<Option<AccessGuess>, ForgeError>;

    /// `.autoforge.toml` on the default branch.
    fn settings_file(&self) -> Result<Option<String>, ForgeError>;

    /// The rules that could refuse a new branch of this name, with commits from this email
    /// address. It includes those that we may bypass.
    fn branch_rules(
        &self,
        branch: &BranchName,
        email: Option<&str>,
    ) -> Result<Vec<BranchRule>, ForgeError>;

    fn issue(&self, number: u64) -> Result<Issue, ForgeError>;

    fn parent_issue(&self, number: u64) -> Result<Option<Issue>, ForgeError>;

    /// Oldest first.
    fn issue_comments(&self, number: u64) -> Result<Vec<Post>, ForgeError>;

    /// A sub-issue may be in another repository, which only its URL shows.
    fn open_sub_issues(&self, number: u64) -> Result<Vec<Issue>, ForgeError>;

    /// The issues, open or closed, that were opened after this pull request: by `author`, or by anyone.
    fn issues_after(
        &self,
        number: PrNumber,
        author: Option<&str>,
    ) -> Result<Vec<Issue>, ForgeError>;

    fn open_issue(&self, title: &str, body: &str) -> Result<Issue, ForgeError>;

    fn pull_request(&self, number: PrNumber) -> Result<PullRequest, ForgeError>;

    /// The pull requests from one branch, in any state, newest first.
    fn pull_requests_from(
        &self,
        owner: &str,
        branch: &BranchName,
    ) -> Result<Vec<PullRequest>, ForgeError>;

    /// Newest first.
    fn open_pull_requests(&self) -> Result<Vec<PullRequest>, ForgeError>;

    /// Makes one call, however many pull requests there are.
    fn has_pull_requests(&self, which: Which) -> Result<bool, ForgeError>;

    /// Every open pull request that mentions this issue or pull request, and maybe others, newest
    /// first. Their labels, assignees, reviewers and milestone may be missing. A forge can answer
    /// this without listing them all.
    fn open_pull_requests_about(&self, _number: u64) -> Result<Vec<PullRequest>, ForgeError> {
        self.open_pull_requests()
    }

    /// The open pull requests whose base is this branch, newest first.
    fn pull_requests_onto(&self, branch: &BranchName) -> Result<Vec<PullRequest>, ForgeError>;

    /// The conversation, oldest first.
    fn comments(&self, number: PrNumber) -> Result<Vec<Comment>, ForgeError>;

    /// How many times it has been closed, reopened or merged.
    fn state_changes(&self, number: PrNumber) -> Result<usize, ForgeError>;

    /// For reading a reply back, in few calls. Only the posts' authors, texts and URLs are reliable.
    fn threads(&self, number: PrNumber) -> Result<Vec<Thread>, ForgeError>;

    /// Returns the latest result of each check, in at most three calls for a hundred of them.
    /// `reviewers` are the logins of review bots, whose checks can be green without a review.
    fn checks(&self, commit: &CommitId, reviewers: &[String]) -> Checks;

    /// Returns what the rules of `base` ask of this pull request.
    fn requirements(&self, number: PrNumber, base: &BranchName) -> Requirements;

    /// Returns the name that a branch has now, if the forge remembers that it was renamed.
    fn renamed_branch(&self, _old: &BranchName) -> Result<Option<BranchName>, ForgeError> {
        Ok(None)
    }

    /// Fails if a review or a comment cannot be read. Any other gap is one of its warnings.
    fn discussion(&self, pull: &PullRequest, authors: &[String]) -> Result<Discussion, ForgeError>;

    /// Adds to the text of failed checks what the forge keeps elsewhere, such as the end of a log,
    /// redacted. It costs calls for each, so it is only for what an agent is about to read.
    fn add_failure_details(&self, _failures: &mut [VerificationFailure], _gate: &Gate) {}

    fn list_open(&self, filter: &Filter) -> Result<Listing, ForgeError>;

    /// Reads many pull requests with their reviews, in as few calls as the server allows.
    fn survey(&self, numbers: &[PrNumber], authors: &[String]) -> Result<Survey, ForgeError>;

    /// `from` is the repository that holds the branch.
    fn open(&self, request: &NewPullRequest, from: &RepoName) -> Result<PullRequest, ForgeError>;

    fn comment(&self, number: PrNumber, body: &str) -> Result<Comment, ForgeError>;

    /// Closes it without merging.
    fn close(&self, number: PrNumber) -> Result<(), ForgeError>;

    /// Safe to repeat. A merged one is refused.
    fn reopen(&self, number: PrNumber) -> Result<(), ForgeError>;

    /// Safe to repeat. The caller reads the pull request back.
    fn change_base(&self, number: PrNumber, base: &BranchName) -> Result<(), ForgeError>;

    /// Adds a comment to the end of a thread.
    fn reply(&self, number: PrNumber, to: &Thread, body: &str) -> Result<Comment, ForgeError>;

    /// Only adds, so it is safe to repeat.
    fn add_metadata(&self, number: PrNumber, metadata: &Metadata) -> Result<(), ForgeError>;
}

impl dyn Host + '_ {
    pub fn provider(&self) -> &'static dyn Provider {
        self.address().provider
    }

    pub fn name(&self) -> RepoName {
        self.address().name
    }

    /// Whether the address passes `test`. If not, the repository may have been renamed, so its
    /// current name is read and tested too.
    pub fn is_at(&self, test: impl Fn(&RepoAddress) -> bool) -> bool {
        test(&self.address()) || (self.repository().is_ok() && test(&self.address()))
    }
}
