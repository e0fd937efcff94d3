//! A kind of forge, and the address of a repository on one.

use std::time::Duration;

use super::Host;
use crate::gate::Syntax;
use crate::git::remote::Remote;
use crate::model::{ForgeRepo, PrNumber, RepoName, Result};
use crate::ui::Progress;

/// A kind of forge: its URLs, its limits and its client. No method uses the network.
pub trait Provider: Sync {
    /// The name that messages use.
    fn name(&self) -> &'static str;

    fn limits(&self) -> Limits;

    /// What closes or reopens an issue there.
    fn syntax(&self) -> &'static Syntax;

    fn hint(&self, hint: Hint<'_>) -> String;

    /// The command that gives a pull request another base, which is already quoted for a shell.
    fn change_base_command(&self, _number: PrNumber, _base: &str) -> Option<String> {
        None
    }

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
