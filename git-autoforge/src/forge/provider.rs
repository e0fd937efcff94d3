//! A kind of forge, and the address of a repository on one.

use std::time::Duration;

use super::{Host, ServerUrl};
use crate::gate::Syntax;
use crate::model::{Error, PlannedRepo, PrNumber, RepoName, Result};
use crate::ui::Progress;

/// A kind of forge: its URLs, its limits and its client. No method uses the network.
pub trait Provider: Sync {
    /// Its value in `forge.kind`, which plans store too.
    fn kind(&self) -> &'static str;

    /// The name that messages use.
    fn name(&self) -> &'static str;

    fn limits(&self) -> Limits;

    /// What closes or reopens an issue there.
    fn syntax(&self) -> &'static Syntax;

    /// The variable that holds its token, if a token has no shape by which the gate knows it.
    fn token_variable(&self) -> Option<&'static str> {
        None
    }

    fn hint(&self, hint: Hint<'_>) -> String;

    /// The command that gives a pull request another base, which is already quoted for a shell.
    fn change_base_command(&self, _number: PrNumber, _base: &str) -> Option<String> {
        None
    }

    fn client(
        &self,
        address: &RepoAddress,
        timeout: Duration,
        progress: &Progress,
    ) -> Box<dyn Host>;

    /// The program that the client runs, if it needs one.
    fn program(&self) -> Option<Program> {
        None
    }

    /// The name of that program, if it is not installed.
    fn missing_program(&self) -> Option<&'static str> {
        self.program().map(|program| program.name).filter(|name| which::which(name).is_err())
    }

    /// Whether the host is known to be of this kind without `forge.kind`. Starts no program.
    fn is_known_host(&self, _host: &str) -> bool {
        false
    }

    /// The repository at a remote's URL, if it is on a known host.
    fn address_of(&self, _url: &str) -> Option<RepoAddress> {
        None
    }

    /// Reads the value of `--repo`, where that is not on the server of `forge.url`.
    fn parse_repository(&self, _text: &str) -> Option<RepoAddress> {
        None
    }

    /// Reads the URL of a pull request, or of one of its tabs.
    fn parse_change_url(&self, url: &str) -> Option<(RepoAddress, PrNumber)>;

    fn change_url(&self, address: &RepoAddress, number: PrNumber) -> String;

    /// The ref under which the server keeps a pull request's head.
    fn head_ref(&self, number: PrNumber) -> String {
        format!("refs/pull/{}/head", number.0)
    }

    /// The inverse of [`Self::head_ref`].
    fn parse_head_ref(&self, name: &str) -> Option<PrNumber> {
        name.strip_prefix("refs/pull/")?.strip_suffix("/head")?.parse().ok().map(PrNumber)
    }
}

/// A forge's own command-line client.
#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    /// Its name and version. An error says why it cannot be used.
    pub version: fn() -> Result<String>,
    /// The variable in which users name a repository for it.
    pub repository_variable: &'static str,
}

/// Where a repository is: its forge, its server and its name there.
#[derive(Clone)]
pub struct RepoAddress {
    pub provider: &'static dyn Provider,
    /// In lower case and without a port.
    pub host: String,
    pub name: RepoName,
    /// Set if git config names its server.
    pub(super) server: Option<ServerUrl>,
}

impl RepoAddress {
    pub(super) fn new(provider: &'static dyn Provider, host: String, name: RepoName) -> Self {
        Self { provider, host, name, server: None }
    }

    /// Another repository on the same server.
    pub fn with_name(&self, name: RepoName) -> Self {
        Self { name, ..self.clone() }
    }

    /// The server's front page, for links and messages.
    pub fn server_url(&self) -> String {
        self.server.as_ref().map_or_else(|| format!("https://{}", self.host), ToString::to_string)
    }

    /// Where a token may be sent.
    pub(super) fn named_server(&self) -> Result<&ServerUrl> {
        self.server.as_ref().ok_or_else(|| {
            Error::usage(format!(
                "{} is not the server that forge.url names, so it is not sent your token",
                self.host
            ))
            .with_next(format!(
                "if you trust it, run `git config autoforge.forge.kind {}` and \
                 `git config autoforge.forge.url URL`",
                self.provider.kind()
            ))
        })
    }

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
    ViewBranchRules,
    /// These four take a pull request's number or URL.
    ViewComments(&'a str),
    ViewChecks(&'a str),
    Comment(&'a str),
    Review(&'a str),
    Reopen(&'a PlannedRepo, PrNumber),
}
