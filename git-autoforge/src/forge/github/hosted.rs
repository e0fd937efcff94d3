//! GitHub as a transaction sees it: the API for pull requests, and git for branches.

use super::GitHub;
use crate::forge::{ChangeStatus, Comment, Forge, ForgeError, NewPullRequest, PullRequest};
use crate::git::remote::{Pushed, Remote};
use crate::model::{
    BranchName, ChangeRef, CommitId, Error, ForgeRepo, Metadata, PrNumber, RepoName, Result,
};

pub struct HostedForge {
    pub api: GitHub,
    pub forge_repo: ForgeRepo,
    /// The remote of the repository that has the pull requests.
    pub upstream: Remote,
    /// The remote that we push to: the same, or the operator's fork.
    pub publisher: Remote,
}

impl HostedForge {
    /// The repository that we push to, under the name that it has now.
    fn publish_to(&self) -> Result<&RepoName, ForgeError> {
        if self.forge_repo.publish_to == self.forge_repo.repository {
            return Ok(&self.api.repository()?.name);
        }
        Ok(&self.forge_repo.publish_to)
    }

    /// The remote that holds a pull request's branch, if it is one of ours.
    fn home_of(&self, pull: &PullRequest) -> Result<Option<&Remote>> {
        Ok(match &pull.head_repository {
            Some(name) if *name == self.api.repository()?.name => Some(&self.upstream),
            Some(name) if *name == self.forge_repo.publish_to => Some(&self.publisher),
            _ => None,
        })
    }

    /// Asks git too, as the API can be a minute behind a push.
    pub fn status_of(&self, pull: PullRequest) -> Result<ChangeStatus> {
        let tip = match self.home_of(&pull)? {
            Some(remote) => remote.branch_head(&pull.branch)?,
            None => self.upstream.list(&[&head_ref(&pull)])?.remove(&head_ref(&pull)),
        };
        Ok(ChangeStatus {
            state: pull.state,
            head: Some(pull.head.clone()),
            tip,
            pull_request: Some(pull),
        })
    }

    /// Fetches the head that `standing` found.
    pub fn fetch_head(&self, status: &ChangeStatus, pull: &PullRequest) -> Result<CommitId> {
        match self.home_of(pull)?.filter(|_| status.tip.is_some()) {
            Some(remote) => remote.fetch_commit(&pull.branch.to_ref()),
            None => self.upstream.fetch_commit(&head_ref(pull)),
        }
    }

    fn pull_request_at(&self, change: &ChangeRef) -> Result<PullRequest> {
        let number = change
            .number
            .ok_or_else(|| Error::usage(format!("{} is not a pull request", change.url)))?;
        Ok(self.api.pull_request(number)?)
    }
}

fn head_ref(pull: &PullRequest) -> String {
    format!("refs/pull/{}/head", pull.number.0)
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
        Ok(self.api.open_pull_requests()?)
    }

    fn pull_requests_from(&self, branch: &BranchName) -> Result<Vec<PullRequest>> {
        Ok(self.api.pull_requests_from(self.publish_to()?.owner(), branch)?)
    }

    fn comments(&self, number: PrNumber) -> Result<Vec<Comment>> {
        let comments = self.api.comments(number)?.into_iter();
        Ok(comments.map(|it| Comment { url: it.url, author: it.author, body: it.body }).collect())
    }

    fn state_changes(&self, number: PrNumber) -> Result<usize> {
        Ok(self.api.state_events(number)?.len())
    }

    fn open(&self, request: &NewPullRequest) -> Result<PullRequest, ForgeError> {
        let home = self.publish_to().map_err(|error| ForgeError::Unavailable(error.into()))?;
        self.api.open(&NewPullRequest { owner: home.owner().to_owned(), ..request.clone() })
    }

    fn comment(&self, number: PrNumber, body: &str) -> Result<Comment, ForgeError> {
        self.api.comment(number, body).map(|it| Comment {
            url: it.url,
            author: it.author,
            body: it.body,
        })
    }

    fn close(&self, number: PrNumber) -> Result<(), ForgeError> {
        self.api.close(number).map(drop)
    }

    fn carry_over(&self, number: PrNumber, metadata: &Metadata) -> Result<(), ForgeError> {
        match metadata {
            Metadata::Labels(labels) => self.api.add_labels(number, labels),
            Metadata::Assignees(logins) => self.api.add_assignees(number, logins),
            Metadata::Milestone(milestone) => self.api.set_milestone(number, *milestone),
            Metadata::Reviewers(logins) => self.api.request_reviewers(number, logins),
        }
    }
}
