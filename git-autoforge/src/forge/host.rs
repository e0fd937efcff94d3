//! What a forge with pull requests has to implement: [`Provider`] and [`Host`].

use std::time::Duration;

use super::discussion::Discussion;
use super::{
    BranchRule, Comment, Filter, ForgeError, Issue, Listing, NewPullRequest, PullRequest,
    Repository, Survey,
};
use crate::config;
use crate::git::remote::Remote;
use crate::model::{BranchName, ForgeRepo, Metadata, PrNumber, RepoName, Result};
use crate::ui::Progress;

/// A kind of forge: its URLs, its limits and its client. No method uses the network.
pub trait Provider: Sync {
    /// The name that messages use.
    fn name(&self) -> &'static str;

    fn limits(&self) -> Limits;

    fn hint(&self, hint: Hint<'_>) -> String;

    fn client(&self, address: &Address, timeout: Duration, progress: &Progress) -> Box<dyn Host>;

    /// The program that the client runs.
    fn program(&self) -> &'static str;

    fn is_installed(&self) -> bool {
        which::which(self.program()).is_ok()
    }

    /// The program's name and version. An error says why it cannot be used.
    fn program_version(&self) -> Result<String>;

    /// The variable in which users name a repository for that program.
    fn repository_variable(&self) -> &'static str;

    /// Whether the user made this remote that program's default.
    fn is_default_remote(&self, remote: &Remote) -> bool;

    /// The remote's repository, if its server is known to be of this kind.
    fn address_of(&self, remote: &Remote) -> Option<Address>;

    /// Reads the value of `--repo`.
    fn parse_repository(&self, text: &str) -> Option<Address>;

    /// Reads the URL of a pull request, or of one of its tabs.
    fn parse_change_url(&self, url: &str) -> Option<(Address, PrNumber)>;

    fn change_url(&self, address: &Address, number: PrNumber) -> String;

    /// The ref under which the server keeps a pull request's head.
    fn head_ref(&self, number: PrNumber) -> String;

    /// The inverse of [`Self::head_ref`].
    fn parse_head_ref(&self, name: &str) -> Option<PrNumber>;
}

/// The API of one repository on one server. Threads may share it.
pub trait Host: Sync {
    /// It has the repository's current name once [`Self::repository`] has answered.
    fn address(&self) -> Address;

    /// A client for another repository on the same server.
    fn for_repository(&self, name: RepoName) -> Box<dyn Host>;

    /// Read once and cached.
    fn repository(&self) -> Result<&Repository, ForgeError>;

    /// Our own login; `None` for the token of an app or a CI job.
    fn viewer(&self) -> Result<Option<String>, ForgeError>;

    /// False too where we may not ask.
    fn has_write_access(&self, login: &str) -> Result<bool, ForgeError>;

    /// `.autoforge.toml` on the default branch.
    fn settings_file(&self) -> Result<Option<String>, ForgeError>;

    /// The rules that could refuse a new branch of this name, even those that we may bypass.
    fn branch_rules(&self, branch: &BranchName) -> Result<Vec<BranchRule>, ForgeError>;

    fn issue(&self, number: u64) -> Result<Issue, ForgeError>;

    fn parent_issue(&self, number: u64) -> Result<Option<Issue>, ForgeError>;

    fn pull_request(&self, number: PrNumber) -> Result<PullRequest, ForgeError>;

    /// The pull requests from one branch, in any state, newest first.
    fn pull_requests_from(
        &self,
        owner: &str,
        branch: &BranchName,
    ) -> Result<Vec<PullRequest>, ForgeError>;

    /// Newest first.
    fn open_pull_requests(&self) -> Result<Vec<PullRequest>, ForgeError>;

    /// The conversation, oldest first.
    fn comments(&self, number: PrNumber) -> Result<Vec<Comment>, ForgeError>;

    /// How many times it has been closed, reopened or merged.
    fn state_changes(&self, number: PrNumber) -> Result<usize, ForgeError>;

    /// Fails if a review or a comment cannot be read. Any other gap is one of its warnings.
    fn discussion(
        &self,
        pull: &PullRequest,
        settings: &config::Review,
    ) -> Result<Discussion, ForgeError>;

    fn list_open(&self, filter: &Filter) -> Result<Listing, ForgeError>;

    /// Reads many pull requests with their reviews, in as few calls as the server allows.
    fn survey(&self, numbers: &[PrNumber], settings: &config::Review)
    -> Result<Survey, ForgeError>;

    fn open(&self, request: &NewPullRequest) -> Result<PullRequest, ForgeError>;

    fn comment(&self, number: PrNumber, body: &str) -> Result<Comment, ForgeError>;

    /// Closes it without merging.
    fn close(&self, number: PrNumber) -> Result<(), ForgeError>;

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
    pub fn is_at(&self, test: impl Fn(&Address) -> bool) -> bool {
        test(&self.address()) || (self.repository().is_ok() && test(&self.address()))
    }
}

/// One repository on one server.
#[derive(Clone)]
pub struct Address {
    pub provider: &'static dyn Provider,
    /// In lower case and without a port.
    pub host: String,
    pub name: RepoName,
}

impl Address {
    pub fn is(&self, host: &str, name: &RepoName) -> bool {
        self.host == host && self.name.as_str().eq_ignore_ascii_case(name.as_str())
    }

    /// Makes no call.
    pub fn client(&self, timeout: Duration, progress: &Progress) -> Box<dyn Host> {
        self.provider.client(self, timeout, progress)
    }

    pub fn change_url(&self, number: PrNumber) -> String {
        self.provider.change_url(self, number)
    }
}

/// How long a pull request's texts may be.
#[derive(Clone, Copy)]
pub struct Limits {
    pub title_chars: usize,
    pub description_bytes: usize,
}

/// Something that a message tells the user to do on the forge. The text is a command, if there is one.
#[derive(Clone, Copy)]
pub enum Hint<'a> {
    CheckLogin,
    Clone,
    /// Fork the repository, and add the fork as a remote.
    Fork,
    ListIssues,
    CreateIssue,
    ViewBranchRules,
    /// These four take a pull request's number or URL.
    ViewComments(&'a str),
    ViewChecks(&'a str),
    Comment(&'a str),
    Review(&'a str),
    Reopen(&'a ForgeRepo, PrNumber),
}
