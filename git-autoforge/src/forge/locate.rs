//! Which remote to work against, and whether it is on GitHub.

use std::time::Duration;

use super::github::Address;
use crate::config::Config;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::model::{Error, Result};
use crate::process::Cmd;

pub struct RemoteChoice {
    /// `None` in a repository that has no remote.
    pub remote: Option<Remote>,
    /// Set where that remote is on a GitHub host.
    pub address: Option<Address>,
    pub all: Vec<Remote>,
}

/// Uses no network.
pub fn locate(repo: &Repo, config: &Config) -> Result<RemoteChoice> {
    let all = Remote::all(repo, config.forge.timeout)?;
    let named = |name: &str| all.iter().find(|remote| remote.name == name);
    let remote = match &config.forge.remote {
        Some(name) => Some(named(name).ok_or_else(|| {
            Error::usage(format!(
                "forge.remote names {name}, which is not a remote of this repository"
            ))
            .with_next("git config autoforge.forge.remote REMOTE")
        })?),
        None => {
            match all.iter().find(|remote| remote.gh_default.is_some()).or_else(|| named("origin"))
            {
                None if all.len() > 1 => {
                    return Err(Error::usage(
                        "this repository has several remotes, and none is called origin",
                    )
                    .with_next("git config autoforge.forge.remote REMOTE"));
                }
                found => found.or(all.first()),
            }
        }
    };
    Ok(RemoteChoice { address: remote.and_then(github_address), remote: remote.cloned(), all })
}

pub fn github_address(remote: &Remote) -> Option<Address> {
    let address = Address::parse(&remote.url)?;
    if is_github(&address.host) {
        return Some(address);
    }
    let host = (!remote.url.starts_with("http")).then(|| ssh_host_name(&address.host)).flatten()?;
    let host = if host == "ssh.github.com" { "github.com".into() } else { host };
    is_github(&host).then_some(Address { host, ..address })
}

/// Any other host has to be one that the operator has told gh about, so that no token goes to a stranger.
fn is_github(host: &str) -> bool {
    host == "github.com"
        || host.ends_with(".ghe.com")
        || super::github::known_hosts().iter().any(|known| known == host)
}

/// People with several accounts give github.com another name in their ssh config.
fn ssh_host_name(alias: &str) -> Option<String> {
    let settings =
        Cmd::new("ssh").args(["-G", "--", alias]).timeout(Duration::from_secs(5)).run().ok()?;
    settings.text().lines().find_map(|line| line.strip_prefix("hostname ")).map(String::from)
}
