//! [`Host`] for GitHub. The requests are in the other files of this folder, by subject.

use super::GitHub;
use crate::forge::discussion::{Discussion, Post, Thread};
use crate::forge::{
    AccessGuess, BranchRule, Checks, Comment, Filter, ForgeError, Host, Issue, Listing,
    NewPullRequest, PrState, PullRequest, RepoAddress, RepoDetails, Requirements, Survey, Which,
};
use crate::gate::Gate;
use crate::model::{BranchName, CommitId, Metadata, PrNumber, RepoName, VerificationFailure};

impl Host for GitHub {
    fn address(&self) -> RepoAddress {
        self.address.with_name(self.name().clone())
    }

    fn for_repository(&self, name: RepoName) -> Box<dyn Host> {
        let (rest, graph) = (self.rest.clone(), self.graph.clone());
        Box::new(Self::new(self.address.with_name(name), rest, graph, &self.progress))
    }

    fn repository(&self) -> Result<&RepoDetails, ForgeError> {
        GitHub::repository(self)
    }

    fn viewer(&self) -> Result<Option<String>, ForgeError> {
        GitHub::viewer(self)
    }

    fn has_write_access(&self, login: &str) -> Result<bool, ForgeError> {
        match self.can_write(login) {
            Err(ForgeError::Refused { .. }) => Ok(false),
            answer => answer,
        }
    }

    fn access_guess(&self) -> Result<Option<AccessGuess>, ForgeError> {
        self.describe_access_guess()
    }

    fn settings_file(&self) -> Result<Option<String>, ForgeError> {
        GitHub::settings_file(self)
    }

    fn branch_rules(
        &self,
        branch: &BranchName,
        email: Option<&str>,
    ) -> Result<Vec<BranchRule>, ForgeError> {
        GitHub::branch_rules(self, branch, email)
    }

    fn issue(&self, number: u64) -> Result<Issue, ForgeError> {
        GitHub::issue(self, number)
    }

    fn parent_issue(&self, number: u64) -> Result<Option<Issue>, ForgeError> {
        GitHub::parent_issue(self, number)
    }

    fn issue_comments(&self, number: u64) -> Result<Vec<Post>, ForgeError> {
        GitHub::issue_comments(self, number)
    }

    fn open_sub_issues(&self, number: u64) -> Result<Vec<Issue>, ForgeError> {
        GitHub::open_sub_issues(self, number)
    }

    fn issues_after(
        &self,
        number: PrNumber,
        author: Option<&str>,
    ) -> Result<Vec<Issue>, ForgeError> {
        GitHub::issues_after(self, number, author)
    }

    fn open_issue(&self, title: &str, body: &str) -> Result<Issue, ForgeError> {
        GitHub::open_issue(self, title, body)
    }

    fn pull_request(&self, number: PrNumber) -> Result<PullRequest, ForgeError> {
        GitHub::pull_request(self, number)
    }

    fn pull_requests_from(
        &self,
        owner: &str,
        branch: &BranchName,
    ) -> Result<Vec<PullRequest>, ForgeError> {
        GitHub::pull_requests_from(self, owner, branch)
    }

    fn has_pull_requests(&self, which: Which) -> Result<bool, ForgeError> {
        GitHub::has_pull_requests(self, which)
    }

    fn open_pull_requests(&self) -> Result<Vec<PullRequest>, ForgeError> {
        GitHub::open_pull_requests(self)
    }

    fn open_pull_requests_about(&self, number: u64) -> Result<Vec<PullRequest>, ForgeError> {
        GitHub::open_pull_requests_about(self, number)
    }

    fn pull_requests_onto(&self, branch: &BranchName) -> Result<Vec<PullRequest>, ForgeError> {
        GitHub::pull_requests_onto(self, branch)
    }

    fn comments(&self, number: PrNumber) -> Result<Vec<Comment>, ForgeError> {
        GitHub::comments(self, number)
    }

    fn state_changes(&self, number: PrNumber) -> Result<usize, ForgeError> {
        GitHub::state_changes(self, number)
    }

    fn threads(&self, number: PrNumber) -> Result<Vec<Thread>, ForgeError> {
        GitHub::threads(self, number)
    }

    fn checks(&self, commit: &CommitId, reviewers: &[String]) -> Checks {
        GitHub::checks(self, commit, reviewers)
    }

    fn requirements(&self, number: PrNumber, base: &BranchName) -> Requirements {
        GitHub::requirements(self, number, base)
            .unwrap_or_else(|cause| Requirements::unread(base, &cause))
    }

    fn renamed_branch(&self, old: &BranchName) -> Result<Option<BranchName>, ForgeError> {
        Ok(self.branch(old)?.map(|branch| branch.name).filter(|name| name != old))
    }

    fn discussion(&self, pull: &PullRequest, authors: &[String]) -> Result<Discussion, ForgeError> {
        GitHub::discussion(self, pull, authors)
    }

    fn add_failure_details(&self, failures: &mut [VerificationFailure], gate: &Gate) {
        GitHub::add_failure_details(self, failures, gate);
    }

    fn list_open(&self, filter: &Filter) -> Result<Listing, ForgeError> {
        GitHub::list_open(self, filter)
    }

    fn survey(&self, numbers: &[PrNumber], authors: &[String]) -> Result<Survey, ForgeError> {
        GitHub::survey(self, numbers, authors)
    }

    fn open(&self, request: &NewPullRequest, from: &RepoName) -> Result<PullRequest, ForgeError> {
        GitHub::open(self, request, from)
    }

    fn comment(&self, number: PrNumber, body: &str) -> Result<Comment, ForgeError> {
        GitHub::comment(self, number, body)
    }

    fn close(&self, number: PrNumber) -> Result<(), ForgeError> {
        self.set_state(number, PrState::Closed)
    }

    fn reopen(&self, number: PrNumber) -> Result<(), ForgeError> {
        self.set_state(number, PrState::Open)
    }

    fn reply(&self, number: PrNumber, to: &Thread, body: &str) -> Result<Comment, ForgeError> {
        GitHub::reply(self, number, to, body)
    }

    fn change_base(&self, number: PrNumber, base: &BranchName) -> Result<(), ForgeError> {
        self.set_base(number, base)
    }

    fn add_metadata(&self, number: PrNumber, metadata: &Metadata) -> Result<(), ForgeError> {
        match metadata {
            Metadata::Labels(labels) => self.add_labels(number, labels),
            Metadata::Assignees(logins) => self.add_assignees(number, logins),
            Metadata::Milestone(milestone) => self.set_milestone(number, *milestone),
            Metadata::Reviewers(logins) => self.request_reviewers(number, logins),
        }
    }
}
