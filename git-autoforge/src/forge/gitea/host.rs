//! [`Host`] for Gitea. The requests are in the other files of this folder, by subject.

use super::Gitea;
use super::access::Access;
use crate::forge::api::encode;
use crate::forge::discussion::{Discussion, Post, Thread};
use crate::forge::{
    AccessGuess, BranchRule, Checks, Comment, Filter, ForgeError, Host, Issue, Listing,
    NewPullRequest, PullRequest, RepoAddress, RepoDetails, Requirements, Survey, Which,
};
use crate::model::{BranchName, CommitId, Metadata, PrNumber, RepoName};

impl Host for Gitea {
    fn address(&self) -> RepoAddress {
        self.address.with_name(self.name().clone())
    }

    fn for_repository(&self, name: RepoName) -> Box<dyn Host> {
        Box::new(Self::new(self.api.clone(), self.address.with_name(name)))
    }

    fn server_version(&self) -> Result<Option<String>, ForgeError> {
        self.version().map(Some)
    }

    fn repository(&self) -> Result<&RepoDetails, ForgeError> {
        Ok(&self.details()?.repository)
    }

    fn viewer(&self) -> Result<Option<String>, ForgeError> {
        self.login().map(Some)
    }

    /// This decides whose code is run, so a person who may only be a reader does not pass.
    fn has_write_access(&self, login: &str) -> Result<bool, ForgeError> {
        Ok(self.access_of(login)? == Access::Write)
    }

    fn access_guess(&self) -> Result<Option<AccessGuess>, ForgeError> {
        self.describe_access_guess()
    }

    fn settings_file(&self) -> Result<Option<String>, ForgeError> {
        self.read_settings_file()
    }

    fn branch_rules(
        &self,
        branch: &BranchName,
        _: Option<&str>,
    ) -> Result<Vec<BranchRule>, ForgeError> {
        self.protections(branch)
    }

    fn issue(&self, number: u64) -> Result<Issue, ForgeError> {
        self.read_issue(number)
    }

    /// Gitea's issues have no parent, and no sub-issues.
    fn parent_issue(&self, _number: u64) -> Result<Option<Issue>, ForgeError> {
        Ok(None)
    }

    fn open_sub_issues(&self, _number: u64) -> Result<Vec<Issue>, ForgeError> {
        Ok(Vec::new())
    }

    fn issue_comments(&self, number: u64) -> Result<Vec<Post>, ForgeError> {
        let mut posts: Vec<_> = self.conversation(number)?.into_iter().map(|it| it.post).collect();
        self.mark_insiders(posts.iter_mut())?;
        Ok(posts)
    }

    fn issues_after(
        &self,
        number: PrNumber,
        author: Option<&str>,
    ) -> Result<Vec<Issue>, ForgeError> {
        self.read_issues_after(number, author)
    }

    fn open_issue(&self, title: &str, body: &str) -> Result<Issue, ForgeError> {
        self.post_issue(title, body)
    }

    fn pull_request(&self, number: PrNumber) -> Result<PullRequest, ForgeError> {
        self.pull(number)
    }

    fn pull_requests_from(
        &self,
        owner: &str,
        branch: &BranchName,
    ) -> Result<Vec<PullRequest>, ForgeError> {
        self.pulls_from(owner, branch)
    }

    fn pull_requests_onto(&self, branch: &BranchName) -> Result<Vec<PullRequest>, ForgeError> {
        let mut pulls = self.open_pulls(&format!("&base_branch={}", encode(branch.as_str())))?;
        // Forgejo and older versions of Gitea ignore that filter.
        pulls.retain(|pull| pull.base == *branch);
        Ok(pulls)
    }

    fn has_pull_requests(&self, which: Which) -> Result<bool, ForgeError> {
        let query = if which == Which::Open { "state=open" } else { "state=all" };
        Ok(!self.pulls(query, 1, |_| true)?.is_empty())
    }

    fn open_pull_requests(&self) -> Result<Vec<PullRequest>, ForgeError> {
        self.open_pulls("")
    }

    fn comments(&self, number: PrNumber) -> Result<Vec<Comment>, ForgeError> {
        let posts = self.conversation(number.0)?.into_iter().map(|comment| comment.post);
        Ok(posts.map(|Post { url, author, body, .. }| Comment { url, author, body }).collect())
    }

    fn state_changes(&self, number: PrNumber) -> Result<usize, ForgeError> {
        let events = self.timeline(number, &self.reviews(number)?)?.into_iter();
        Ok(events.filter(|it| matches!(&*it.kind, "close" | "reopen" | "merge_pull")).count())
    }

    fn checks(&self, commit: &CommitId, reviewers: &[String]) -> Checks {
        self.checks_of(commit, reviewers)
    }

    fn requirements(&self, number: PrNumber, base: &BranchName) -> Requirements {
        self.requirements_of(number, base)
            .unwrap_or_else(|cause| Requirements::unread(base, &cause))
    }

    fn threads(&self, number: PrNumber) -> Result<Vec<Thread>, ForgeError> {
        self.threads_in(&self.pull(number)?, &self.reviews(number)?)
    }

    fn discussion(&self, pull: &PullRequest, authors: &[String]) -> Result<Discussion, ForgeError> {
        let checks = self.checks_of(&pull.head, authors);
        let mut discussion = self.posts_of(pull, authors)?;
        self.add_older_failures(&mut discussion, authors);
        discussion.set_checks(checks);
        Ok(discussion)
    }

    fn list_open(&self, filter: &Filter) -> Result<Listing, ForgeError> {
        self.list(filter)
    }

    fn survey(&self, numbers: &[PrNumber], authors: &[String]) -> Result<Survey, ForgeError> {
        self.read_each(numbers, authors)
    }

    fn open(&self, request: &NewPullRequest, from: &RepoName) -> Result<PullRequest, ForgeError> {
        self.create(request, from)
    }

    fn comment(&self, number: PrNumber, body: &str) -> Result<Comment, ForgeError> {
        self.post_comment(number, body)
    }

    fn reply(&self, number: PrNumber, thread: &Thread, body: &str) -> Result<Comment, ForgeError> {
        self.post_reply(number, thread, body)
    }

    fn close(&self, number: PrNumber) -> Result<(), ForgeError> {
        self.set_state(number, "closed")
    }

    fn reopen(&self, number: PrNumber) -> Result<(), ForgeError> {
        self.set_state(number, "open")
    }

    fn change_base(&self, number: PrNumber, base: &BranchName) -> Result<(), ForgeError> {
        self.set_base(number, base)
    }

    fn add_metadata(&self, number: PrNumber, metadata: &Metadata) -> Result<(), ForgeError> {
        self.add(number, metadata)
    }
}
