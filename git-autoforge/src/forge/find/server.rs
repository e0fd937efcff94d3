//! The server that git config names, in `forge.kind` and `forge.url`.
//!
//! A token that is not tied to a host goes only to a [`ServerUrl`], and only this file makes one.
//! So no journal, pasted URL or reply can choose where it goes.

use std::fmt;
use std::time::Duration;

use ureq::http::Uri;

use crate::config;
use crate::forge::providers::{PROVIDERS, parse_repository, provider_named};
use crate::forge::{DEFAULT_PROVIDER, Provider, RepoAddress};
use crate::gate::Syntax;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::git::url::RemoteUrl;
use crate::model::{Error, RepoName, Result};
use crate::process::Cmd;

const PLAIN: &str = "plain";

/// A server's front page, with no slash at its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerUrl {
    is_https: bool,
    /// Its `path` is the sub-path, and its `port` is `None` if it is the usual one.
    place: RemoteUrl,
}

impl ServerUrl {
    fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.trim().parse().ok().filter(|_| !text.contains(['@', '?', '#']))?;
        let is_https = match uri.scheme_str()? {
            "https" => true,
            "http" => false,
            _ => return None,
        };
        let host = uri.host().filter(|host| !host.is_empty())?;
        // `Uri` takes a port that is not a number as no port.
        let port = match uri.authority()?.as_str().strip_prefix(host)?.strip_prefix(':') {
            Some(port) => Some(port.parse().ok()?),
            None => None,
        };
        let path = uri.path().trim_end_matches('/');
        let place = RemoteUrl {
            host: host.trim_matches(['[', ']']).to_ascii_lowercase(),
            port: port.filter(|port| *port != if is_https { 443 } else { 80 }),
            path: path.strip_suffix("/api/v1").unwrap_or(path).trim_matches('/').to_owned(),
        };
        Some(Self { is_https, place })
    }

    /// The server of a repository at this HTTP URL. For an ssh URL, it is only a guess.
    fn of_repository(url: &str) -> Option<Self> {
        let RemoteUrl { host, port, path } = RemoteUrl::parse(url)?;
        let place = match is_http(url) {
            true => RemoteUrl { host, port, path: split_name(&path)?.0.to_owned() },
            false => RemoteUrl { host, port: None, path: String::new() },
        };
        let is_https = !url.trim().to_ascii_lowercase().starts_with("http:");
        Self::parse(&Self { is_https, place }.to_string())
    }

    pub fn is_https(&self) -> bool {
        self.is_https
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RemoteUrl { host, port, path } = &self.place;
        let scheme = if self.is_https { "https" } else { "http" };
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        let slash = if path.is_empty() { "" } else { "/" };
        write!(f, "{scheme}://{host}{port}{slash}{path}")
    }
}

/// Says which forge a remote or a URL is on.
#[derive(Default)]
pub struct Servers {
    named: Option<(&'static dyn Provider, ServerUrl)>,
    /// Another name of the named server, such as one for ssh alone.
    other_host: Option<String>,
    is_plain: bool,
}

/// A remote on a server that may have pull requests, if only its kind were known.
#[derive(Clone)]
pub struct UnknownForge {
    pub host: String,
    pub message: String,
    /// The commands that set the keys.
    pub next: String,
}

impl Servers {
    pub fn read(settings: &config::Forge) -> Result<Self> {
        let url = settings.url.as_deref().map(|text| {
            // The value is not shown, as it may hold a password.
            ServerUrl::parse(text).ok_or_else(|| {
                Error::usage(
                    "git config autoforge.forge.url must be an https or http URL, with no login \
                     and no query",
                )
                .with_next("git config autoforge.forge.url https://HOST[:PORT][/SUB-PATH]")
            })
        });
        Ok(match (settings.kind.as_deref(), url.transpose()?) {
            (Some(PLAIN), _) => Self { is_plain: true, ..Self::default() },
            (Some(kind), url) => Self { named: provider_named(kind).zip(url), ..Self::default() },
            (None, None) => Self::default(),
            (None, Some(url)) => {
                return Err(Error::usage(format!(
                    "forge.url names {url}, but forge.kind does not say what runs there"
                ))
                .with_next(format!("git config autoforge.forge.kind {}", kinds().join("|"))));
            }
        })
    }

    /// Keys in a clone's own config are about its remote, wherever that is. Global ones are about
    /// one server, and must not draw in every other clone.
    pub(super) fn extend_to(
        &mut self,
        remote: &Remote,
        repo: &Repo,
        settings: &config::Forge,
    ) -> Result<()> {
        let (Some(provider), Some(place)) = (
            settings.kind.as_deref().and_then(provider_named),
            RemoteUrl::parse(server_url_of(remote)),
        ) else {
            return Ok(());
        };
        if self.address_of(remote).is_some()
            || !repo.is_set_for_this_clone("autoforge.forge.kind")?
        {
            return Ok(());
        }
        if self.named.is_none() || !repo.is_set_for_this_clone("autoforge.forge.url")? {
            // A client program finds its server by the host alone.
            let is_enough = is_http(server_url_of(remote)) || provider.program().is_some();
            let url = ServerUrl::of_repository(server_url_of(remote)).filter(|_| is_enough);
            let url = url.ok_or_else(|| {
                Error::usage(format!(
                    "the URL of {} does not show where {}'s pages are, so forge.url is needed",
                    remote.name,
                    provider.name()
                ))
                .with_next(set_url_command(server_url_of(remote)))
            })?;
            self.named = Some((provider, url));
        }
        self.other_host = Some(place.host);
        Ok(())
    }

    /// The remote's repository, if it is on a known forge.
    pub fn address_of(&self, remote: &Remote) -> Option<RepoAddress> {
        if self.is_plain {
            return None;
        }
        remote.urls().find_map(|url| {
            self.on_named_server(url).or_else(|| PROVIDERS.iter().find_map(|it| it.address_of(url)))
        })
    }

    fn on_named_server(&self, url: &str) -> Option<RepoAddress> {
        let (_, server) = self.named.as_ref()?;
        let RemoteUrl { host, path, .. } = RemoteUrl::parse(url)?;
        let is_there = self.other_host.as_ref() == Some(&host)
            || match is_http(url) {
                true => ServerUrl::of_repository(url).is_some_and(|it| it.place == server.place),
                // An ssh URL has neither the web port nor the sub-path.
                false => {
                    host == server.place.host
                        || (known_provider(&host).is_none()
                            && ssh_host_name(&host).is_some_and(|real| real == server.place.host))
                }
            };
        self.address(split_name(&path).filter(|_| is_there)?.1)
    }

    /// The repository of this name on the named server.
    fn address(&self, name: RepoName) -> Option<RepoAddress> {
        let (provider, server) = self.named.clone()?;
        let address = RepoAddress::new(provider, server.place.host.clone(), name);
        Some(RepoAddress { server: Some(server), ..address })
    }

    /// Puts an address that was read from a URL on the named server, if it has that host.
    pub fn locate(&self, address: RepoAddress) -> RepoAddress {
        let named = self.address(address.name.clone());
        named.filter(|named| named.host == address.host).unwrap_or(address)
    }

    /// Reads the value of `--repo`. `OWNER/REPO` alone is on the server that the clone is on.
    pub fn parse_repository(&self, text: &str, clone: Option<&RepoAddress>) -> Result<RepoAddress> {
        let named = match text.matches('/').count() {
            _ if text.contains("://") => self.on_named_server(text),
            1 if clone.is_some_and(|clone| clone.server.is_some()) => {
                text.parse().ok().and_then(|name| self.address(name))
            }
            _ => None,
        };
        named.map_or_else(|| Ok(self.locate(parse_repository(text)?)), Ok)
    }

    pub(super) fn unknown_forge(&self, remote: &Remote) -> Option<UnknownForge> {
        let RemoteUrl { host, .. } =
            RemoteUrl::parse(server_url_of(remote)).filter(|_| !self.is_plain)?;
        let named = self.named.as_ref().map(|(_, url)| format!(" (forge.url names {url})"));
        let message = format!(
            "{} is on {host}, which is not a known forge{}, so its pull requests cannot be read; \
             set forge.kind to {} or {PLAIN} (gitea is also for Forgejo)",
            remote.name,
            named.unwrap_or_default(),
            kinds().join(", ")
        );
        let next = format!(
            "git config autoforge.forge.kind gitea; {}",
            set_url_command(server_url_of(remote))
        );
        Some(UnknownForge { host, message, next })
    }
}

impl From<UnknownForge> for Error {
    fn from(unknown: UnknownForge) -> Self {
        Error::usage(unknown.message).with_next(unknown.next)
    }
}

/// The syntax that applies in a clone. It starts no program, because the hook calls it.
pub fn syntax_for(settings: &config::Forge, remote_url: Option<&str>) -> &'static Syntax {
    provider_for(settings, remote_url).syntax()
}

pub fn provider_for(settings: &config::Forge, remote_url: Option<&str>) -> &'static dyn Provider {
    let known = remote_url.and_then(RemoteUrl::parse).and_then(|url| known_provider(&url.host));
    known.or_else(|| provider_named(settings.kind.as_deref()?)).unwrap_or(DEFAULT_PROVIDER)
}

fn known_provider(host: &str) -> Option<&'static dyn Provider> {
    PROVIDERS.iter().copied().find(|provider| provider.is_known_host(host))
}

/// People with several accounts give a server another name in their ssh config.
pub fn ssh_host_name(alias: &str) -> Option<String> {
    let settings =
        Cmd::new("ssh").args(["-G", "--", alias]).timeout(Duration::from_secs(5)).run().ok()?;
    settings.text().lines().find_map(|line| line.strip_prefix("hostname ")).map(String::from)
}

/// Only HTTP shows where a server's pages are. Any other URL may be an `insteadOf` shorthand.
fn server_url_of(remote: &Remote) -> &str {
    let on_a_server = remote.urls().filter(|url| RemoteUrl::parse(url).is_some());
    on_a_server.last().filter(|_| !is_http(&remote.url)).unwrap_or(&remote.url)
}

fn kinds() -> Vec<&'static str> {
    PROVIDERS.iter().map(|provider| provider.kind()).collect()
}

fn set_url_command(remote_url: &str) -> String {
    let guess = ServerUrl::of_repository(remote_url).map_or("URL".into(), |url| url.to_string());
    format!("git config autoforge.forge.url {}", shlex::try_quote(&guess).unwrap_or_default())
}

fn is_http(url: &str) -> bool {
    let scheme = url.trim().split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}

/// What comes before `OWNER/REPO` in a path, and that name.
fn split_name(path: &str) -> Option<(&str, RepoName)> {
    let name = RepoName::at_end_of(path)?;
    Some((path.strip_suffix(name.as_str())?.trim_end_matches('/'), name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::keys::{KEYS, ValueKind};

    fn settings(kind: Option<&str>, url: Option<&str>) -> config::Forge {
        let [kind, url] = [kind, url].map(|value| value.map(String::from));
        config::Forge { kind, url, ..config::Config::from_parts("", &[]).unwrap().forge }
    }

    /// `config/` is below this module, so it has its own list.
    #[test]
    fn the_setting_allows_exactly_the_forges_that_exist() {
        assert_eq!(config::keys::FORGE_KINDS, [kinds(), vec![PLAIN]].concat());
    }

    fn gitea_at(url: &str) -> Servers {
        Servers::read(&settings(Some("gitea"), Some(url))).unwrap()
    }

    #[test]
    fn the_key_allows_exactly_the_providers_and_plain() {
        let key = KEYS.iter().find(|key| key.name == "forge.kind").unwrap();
        let ValueKind::OneOf(choices) = key.kind else { panic!() };
        assert_eq!(choices, [kinds(), vec![PLAIN]].concat());
    }

    #[test]
    fn a_server_url_is_read_as_people_write_it() {
        for (written, read) in [
            ("https://Git.Example.com/", "https://git.example.com"),
            (" HTTPS://git.example.com:443/code/api/v1/\r", "https://git.example.com/code"),
            ("http://[::1]:3000", "http://[::1]:3000"),
        ] {
            assert_eq!(ServerUrl::parse(written).expect(written).to_string(), read);
        }
        for other in
            ["git.example.com", "ssh://h", "https://", "https://me@h", "https://h?a", "http://h:x"]
        {
            assert_eq!(ServerUrl::parse(other), None, "{other}");
        }
    }

    #[test]
    fn a_remote_is_on_the_server_only_with_its_port_and_sub_path() {
        let servers = gitea_at("https://git.example.com:3000/code");
        for url in [
            "https://me@git.example.com:3000/code/o/r.git",
            "ssh://git@git.example.com:2222/o/r.git",
            "git@Git.example.com:o/r",
        ] {
            let address = servers.on_named_server(url).expect(url);
            let page = address.change_url(crate::model::PrNumber(1));
            assert_eq!(page, "https://git.example.com:3000/code/o/r/pulls/1");
        }
        for other in [
            "https://git.example.com/code/o/r.git",
            "https://git.example.com:3000/o/r.git",
            "https://git.example.com.example.org:3000/code/o/r.git",
            "/code/o/r.git",
        ] {
            assert!(servers.on_named_server(other).is_none(), "{other}");
        }
    }

    #[test]
    fn a_pasted_url_of_another_host_gets_no_server() {
        let servers = gitea_at("https://git.example.com/code");
        let server = |url| {
            let address = servers.locate(crate::forge::parse_change_url(url).unwrap().0);
            address.named_server().map(ServerUrl::to_string).ok()
        };
        assert_eq!(server("https://example.org/o/r/pulls/1"), None);
        assert_eq!(
            server("http://git.example.com:8080/o/r/pulls/1").unwrap(),
            "https://git.example.com/code"
        );
    }

    #[test]
    fn a_bare_repository_name_follows_the_clone() {
        let servers = gitea_at("https://git.example.com/code");
        let clone = servers.on_named_server("git@git.example.com:a/b");
        let kind = |text, clone| servers.parse_repository(text, clone).unwrap().provider.kind();
        assert_eq!(kind("o/r", clone.as_ref()), "gitea");
        assert_eq!(kind("o/r", None), "github");
        assert_eq!(kind("github.com/o/r", clone.as_ref()), "github");
        assert_eq!(kind("git.example.com/o/r", None), "gitea");
        assert_eq!(kind("https://git.example.com/code/o/r", None), "gitea");
    }

    #[test]
    fn the_hook_keeps_githubs_syntax_on_github_whatever_the_keys_say() {
        let kind = |key, url| provider_for(&settings(key, None), Some(url)).kind();
        assert_eq!(kind(Some("gitea"), "git@git.example.com:o/r"), "gitea");
        assert_eq!(kind(Some("gitea"), "git@github.com:o/r"), "github");
        assert_eq!(kind(None, "git@git.example.com:o/r"), "github");
    }
}
