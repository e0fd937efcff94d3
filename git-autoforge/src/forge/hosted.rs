//! The [`Forge`] for any [`Host`]: its API for pull requests, and git for branches.

use super::discussion::Thread;
use super::{ChangeStatus, Comment, Forge, ForgeError, Host, Issue, NewPullRequest, PullRequest};
use crate::git::remote::{Pushed, Remote};
use crate::model::{
    BranchName, ChangeRef, CommitId, Error, Metadata, PlannedRepo, PrNumber, RepoName, Result,
};

pub struct HostedForge {
    pub host: Box<dyn Host>,
    pub forge_repo: PlannedRepo,
    /// The remote of the repository that has the pull requests.
    pub upstream: Remote,
    /// The remote that we push to: the same, or the user's fork.
    pub publisher: Remote,
}

impl HostedForge {
    /// The repository that we push to, under the name that it has now.
    fn publish_to(&self) -> Result<&RepoName, ForgeError> {
        if self.forge_repo.publish_to == self.forge_repo.repository {
            return Ok(&self.host.repository()?.name);
        }
        Ok(&self.forge_repo.publish_to)
    }

    /// The remote that holds a pull request's branch, if it is one of ours.
    fn home_of(&self, pull: &PullRequest) -> Result<Option<&Remote>> {
        Ok(match &pull.head_repository {
            Some(name) if *name == self.host.repository()?.name => Some(&self.upstream),
            Some(name) if *name == self.forge_repo.publish_to => Some(&self.publisher),
            _ => None,
        })
    }

    /// Asks git too, as the API can be a minute behind a push.
    pub fn status_of(&self, pull: PullRequest) -> Result<ChangeStatus> {
        let tip = match self.home_of(&pull)? {
            Some(remote) => remote.branch_head(&pull.branch)?,
            None => {
                let name = self.head_ref(&pull);
                self.upstream.list(&[&name])?.remove(&name)
            }
        };
        Ok(ChangeStatus {
            state: pull.state,
            head: Some(pull.head.clone()),
            tip,
            pull_request: Some(pull),
        })
    }

    /// Fetches the head that [`Self::status_of`] found.
    pub fn fetch_head(&self, status: &ChangeStatus, pull: &PullRequest) -> Result<CommitId> {
        match self.home_of(pull)?.filter(|_| status.tip.is_some()) {
            Some(remote) => remote.fetch_commit(&pull.branch.to_ref()),
            None => self.upstream.fetch_commit(&self.head_ref(pull)),
        }
    }

    fn head_ref(&self, pull: &PullRequest) -> String {
        self.host.provider().head_ref(pull.number)
    }

    fn pull_request_at(&self, change: &ChangeRef) -> Result<PullRequest> {
        let number = change
            .number
            .ok_or_else(|| Error::usage(format!("{} is not a pull request", change.url)))?;
        Ok(self.host.pull_request(number)?)
    }
}

impl Forge for HostedForge {
    fn branch_head(&self, branch: &BranchName) -> Result<Option<CommitId>> {
        self.publisher.branch_head(branch)
    }

    fn push(
        &self,
        commit: &CommitId,
        branch: &BranchName,
        expected: Option<&CommitId>,
    ) -> Result<Pushed> {
        self.publisher.push_branch(commit, branch, expected)
    }

    fn status(&self, change: &ChangeRef) -> Result<ChangeStatus> {
        self.status_of(self.pull_request_at(change)?)
    }

    fn fetch(&self, change: &ChangeRef) -> Result<CommitId> {
        let pull = self.pull_request_at(change)?;
        self.fetch_head(&self.status_of(pull.clone())?, &pull)
    }

    fn open_pull_requests(&self) -> Result<Vec<PullRequest>> {
        Ok(self.host.open_pull_requests()?)
    }

    fn open_pull_requests_about(&self, number: u64) -> Result<Vec<PullRequest>> {
        Ok(self.host.open_pull_requests_about(number)?)
    }

    fn pull_requests_onto(&self, branch: &BranchName) -> Result<Vec<PullRequest>> {
        Ok(self.host.pull_requests_onto(branch)?)
    }

    fn pull_requests_from(&self, branch: &BranchName) -> Result<Vec<PullRequest>> {
        Ok(self.host.pull_requests_from(self.publish_to()?.owner(), branch)?)
    }

    fn comments(&self, number: PrNumber) -> Result<Vec<Comment>> {
        Ok(self.host.comments(number)?)
    }

    fn threads(&self, number: PrNumber) -> Result<Vec<Thread>> {
        Ok(self.host.threads(number)?)
    }

    fn state_changes(&self, number: PrNumber) -> Result<usize> {
        Ok(self.host.state_changes(number)?)
    }

    fn issues_after(&self, number: PrNumber, author: Option<&str>) -> Result<Vec<Issue>> {
        Ok(self.host.issues_after(number, author)?)
    }

    fn open_issue(&self, title: &str, body: &str) -> Result<Issue, ForgeError> {
        self.host.open_issue(title, body)
    }

    fn open(&self, request: &NewPullRequest) -> Result<PullRequest, ForgeError> {
        let home = self.publish_to().map_err(ForgeError::not_sent)?;
        self.host.open(request, home)
    }

    fn comment(&self, number: PrNumber, body: &str) -> Result<Comment, ForgeError> {
        self.host.comment(number, body)
    }

    fn close(&self, number: PrNumber) -> Result<(), ForgeError> {
        self.host.close(number)
    }

    fn reopen(&self, number: PrNumber) -> Result<(), ForgeError> {
        self.host.reopen(number)
    }

    fn change_base(&self, number: PrNumber, base: &BranchName) -> Result<(), ForgeError> {
        self.host.change_base(number, base)
    }

    fn reply(&self, number: PrNumber, to: &Thread, body: &str) -> Result<Comment, ForgeError> {
        self.host.reply(number, to, body)
    }

    fn carry_over(&self, number: PrNumber, metadata: &Metadata) -> Result<(), ForgeError> {
        self.host.add_metadata(number, metadata)
    }
}
