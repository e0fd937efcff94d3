//! Finds the forge of a remote or a URL. Only this file names the forges.

pub use super::github::Extension;
use super::{Address, Provider, github};
use crate::git::remote::Remote;
use crate::model::{Error, ForgeRepo, PrNumber, Result};

/// Used when there is no remote or URL to decide.
pub const DEFAULT_PROVIDER: &dyn Provider = &github::GitHubProvider;

/// The first that recognises a remote or a URL handles it.
pub(super) const PROVIDERS: [&dyn Provider; 1] = [DEFAULT_PROVIDER];

/// The provider of a journaled transaction. The journal does not store one yet, because all of its
/// hosted transactions are on the default provider.
pub fn provider_of(_repository: Option<&ForgeRepo>) -> &'static dyn Provider {
    DEFAULT_PROVIDER
}

pub fn address_of(remote: &Remote) -> Option<Address> {
    PROVIDERS.iter().find_map(|provider| provider.address_of(remote))
}

pub fn parse_change_url(url: &str) -> Option<(Address, PrNumber)> {
    PROVIDERS.iter().find_map(|provider| provider.parse_change_url(url))
}

/// Reads the value of `--repo`.
pub fn parse_repository(text: &str) -> Result<Address> {
    PROVIDERS.iter().find_map(|provider| provider.parse_repository(text)).ok_or_else(|| {
        Error::usage(format!("{text:?} does not name a repository")).with_next(format!(
            "write it, in --repo or {}, as OWNER/REPO or HOST/OWNER/REPO",
            DEFAULT_PROVIDER.repository_variable()
        ))
    })
}

/// The repository that the user has named for a forge's own program, as `--repo` takes it.
pub fn repository_from_environment() -> Option<String> {
    PROVIDERS.iter().find_map(|provider| named_in_environment(*provider))
}

pub(super) fn named_in_environment(provider: &dyn Provider) -> Option<String> {
    std::env::var(provider.repository_variable()).ok().filter(|name| !name.is_empty())
}
