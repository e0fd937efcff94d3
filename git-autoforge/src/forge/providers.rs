//! The list of forges.

pub use super::github::Extension;
use super::{Provider, RepoAddress, gitea, github};
use crate::model::{Error, PlannedRepo, PrNumber, Result};
use crate::process::known_secrets;

/// Used when there is no remote or URL to decide.
pub const DEFAULT_PROVIDER: &dyn Provider = &github::GitHubProvider;

/// The first that recognises a remote or a URL handles it.
pub(super) const PROVIDERS: &[&dyn Provider] = &[DEFAULT_PROVIDER, &gitea::GiteaProvider];

/// The provider for a value of `forge.kind`.
pub(super) fn provider_named(kind: &str) -> Option<&'static dyn Provider> {
    PROVIDERS.iter().copied().find(|provider| provider.kind() == kind)
}

/// Has the tokens in the environment hidden, even by a command that makes no call to a forge.
pub fn learn_token_variables() {
    for provider in PROVIDERS {
        if let Some(variable) = provider.token_variable() {
            known_secrets::add_variable(variable);
        }
    }
}

/// The provider of a journaled transaction.
pub fn provider_of(repository: Option<&PlannedRepo>) -> &'static dyn Provider {
    repository.and_then(|it| provider_named(&it.forge)).unwrap_or(DEFAULT_PROVIDER)
}

/// The address has no server to send a token to, until [`super::Servers::locate`] finds one.
pub fn parse_change_url(url: &str) -> Option<(RepoAddress, PrNumber)> {
    PROVIDERS.iter().find_map(|provider| provider.parse_change_url(url))
}

pub(super) fn parse_repository(text: &str) -> Result<RepoAddress> {
    PROVIDERS.iter().find_map(|provider| provider.parse_repository(text)).ok_or_else(|| {
        let variable = DEFAULT_PROVIDER.program().map(|program| program.repository_variable);
        Error::usage(format!("{text:?} does not name a repository")).with_next(format!(
            "write it, in --repo or {}, as OWNER/REPO or HOST/OWNER/REPO",
            variable.unwrap_or_default()
        ))
    })
}

/// The repository that the user has named for a forge's own program.
pub fn repository_from_environment() -> Result<Option<RepoAddress>> {
    let named = PROVIDERS.iter().find_map(|provider| named_in_environment(*provider));
    named.map(|(_, name)| parse_repository(&name)).transpose()
}

/// The variable and its value.
pub(super) fn named_in_environment(provider: &dyn Provider) -> Option<(&'static str, String)> {
    let variable = provider.program()?.repository_variable;
    Some((variable, std::env::var(variable).ok().filter(|name| !name.is_empty())?))
}
