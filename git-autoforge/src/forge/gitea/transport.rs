//! Delivers requests over HTTP, to the server that git config names.

use std::io::ErrorKind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde_json::Value;
use ureq::http;
use ureq::tls::{RootCerts, TlsConfig};

use super::GiteaProvider;
use super::token::{Token, how_to_get_one};
use crate::forge::api::{Reply, Request, Transport};
use crate::forge::{ForgeError, Provider, RepoAddress, ServerUrl};
use crate::model::text::clip;
use crate::model::{Error, RepoName, Result};
use crate::process::interrupt;

const INTERRUPT_CHECK: Duration = Duration::from_millis(50);
const LARGEST_REPLY: u64 = 256 << 20;
/// A repository and its owner may both have been renamed.
const MOST_RENAMES: usize = 2;
const CHECK_THE_URL: &str = "check the network and `git config autoforge.forge.url`";

pub struct Http {
    /// An error here is returned by every call, so that a command that makes none still works.
    login: Result<Login>,
}

struct Login {
    server: ServerUrl,
    token: Token,
    agent: ureq::Agent,
}

impl Http {
    /// Finds the token now, so that it is redacted from whatever runs before the first call.
    pub fn new(address: &RepoAddress, timeout: Duration) -> Self {
        let login = address.named_server().and_then(|server| {
            let token = Token::find(server, &address.name, timeout)?;
            Ok(Login { agent: agent(server, timeout), server: server.clone(), token })
        });
        Self { login }
    }
}

impl Transport for Http {
    fn name(&self) -> &'static str {
        GiteaProvider.name()
    }

    /// No redirect is followed. A renamed repository is asked for again, on the same server.
    fn send(&self, request: &Request) -> Result<Reply, ForgeError> {
        let login = self.login.as_ref().map_err(|error| ForgeError::Unavailable(error.clone()))?;
        let mut reply = login.send(request)?;
        for _ in 0..MOST_RENAMES {
            let Some(name) = moved_to(&reply).filter(|_| is_for_a_repository(request)) else {
                break;
            };
            reply = login.send(&Request::get(&format!("repos/{name}")))?;
        }
        if reply.status >= 300 {
            // A proxy's error may repeat the request.
            reply.body = login.token.remove_from(&reply.text()).into();
        }
        Ok(reply)
    }

    fn explain(&self, request: &Request, reply: &Reply, message: &str) -> Option<Error> {
        let Login { server, token, .. } = self.login.as_ref().ok()?;
        match reply.status {
            300..=399 => Some(redirected(request, reply, token)),
            status @ (401 | 403) if status == 401 || reply.text().contains("required scope") => {
                let message = format!("{message}; the token is from {}", token.source);
                Some(Error::unavailable(message).with_next(how_to_get_one(server)))
            }
            _ => None,
        }
    }
}

impl Login {
    fn send(&self, request: &Request) -> Result<Reply, ForgeError> {
        let Self { server, token, agent } = self;
        let outgoing = http::Request::builder()
            .method(&request.method)
            .uri(format!("{server}/api/v1/{}", request.path))
            .header("authorization", token.header())
            .header("content-type", "application/json");
        let (agent, body) = (agent.clone(), request.body.map(Value::to_string));
        // The call blocks, so it runs on a thread that an interruption can leave behind.
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(call(&agent, outgoing, body)));
        let unanswered = |why: &dyn std::fmt::Display| {
            ForgeError::Unanswered(format!("{server} did not answer {request}: {why}"))
        };
        loop {
            return match receiver.recv_timeout(INTERRUPT_CHECK) {
                Ok(Ok(reply)) => Ok(reply),
                Ok(Err(cause)) => Err(match remedy_if_not_sent(&cause) {
                    Some(next) => ForgeError::Unavailable(
                        Error::unavailable(format!("could not connect to {server}: {cause}"))
                            .with_next(next),
                    ),
                    None => unanswered(&cause),
                }),
                Err(RecvTimeoutError::Timeout) if !interrupt::requested() => continue,
                Err(_) => Err(unanswered(&"it was interrupted")),
            };
        }
    }
}

fn agent(server: &ServerUrl, timeout: Duration) -> ureq::Agent {
    // ureq would also take HTTPS_PROXY for plain HTTP, and so show that proxy the token.
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let may_use_proxy = server.is_https()
        || ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"].iter().any(is_set);
    ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .proxy(ureq::Proxy::try_from_env().filter(|_| may_use_proxy))
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .user_agent(concat!("git-autoforge/", env!("CARGO_PKG_VERSION")))
        .accept("application/json")
        .build()
        .into()
}

fn call(
    agent: &ureq::Agent,
    request: http::request::Builder,
    body: Option<String>,
) -> Result<Reply, ureq::Error> {
    let response = match body {
        Some(body) => agent.run(request.body(body)?)?,
        None => agent.run(request.body(())?)?,
    };
    let (head, mut body) = response.into_parts();
    let body = body.with_config().limit(LARGEST_REPLY).read_to_vec()?;
    Ok(Reply { status: head.status.as_u16(), headers: head.headers, body })
}

/// What to do about a failure that came before any of the request went out.
fn remedy_if_not_sent(cause: &ureq::Error) -> Option<&'static str> {
    match cause {
        _ if cause.to_string().contains("certificate") => {
            Some("add the server's certificate authority to the system's, or set SSL_CERT_FILE")
        }
        ureq::Error::ConnectProxyFailed(_) | ureq::Error::InvalidProxyUrl => {
            Some("check HTTPS_PROXY, HTTP_PROXY and NO_PROXY")
        }
        ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => Some(CHECK_THE_URL),
        ureq::Error::Io(cause) if cause.kind() == ErrorKind::ConnectionRefused => {
            Some(CHECK_THE_URL)
        }
        // The standard library gives an unknown name no kind of its own.
        ureq::Error::Io(cause) if cause.to_string().starts_with("failed to lookup address") => {
            Some(CHECK_THE_URL)
        }
        _ => None,
    }
}

/// Whether it asks for `repos/OWNER/NAME` itself, and not for something in it.
fn is_for_a_repository(request: &Request) -> bool {
    request.path.strip_prefix("repos/").is_some_and(|name| name.matches('/').count() == 1)
}

/// Returns the new name, if the reply redirects to a repository. The rest of the URL is ignored.
fn moved_to(reply: &Reply) -> Option<RepoName> {
    let location = reply.header("location").filter(|_| (300..400).contains(&reply.status))?;
    let (_, path) = location.split('?').next()?.split_once("/api/v1/repos/")?;
    path.splitn(3, '/').take(2).collect::<Vec<_>>().join("/").parse().ok()
}

fn redirected(request: &Request, reply: &Reply, token: &Token) -> Error {
    let is_new = |name: &RepoName| !request.path.contains(&format!("/{name}/"));
    if let Some(name) = moved_to(reply).filter(is_new).filter(|_| !is_for_a_repository(request)) {
        return Error::unavailable(format!("the repository has just been renamed to {name}"));
    }
    let location = token.remove_from(reply.header("location").unwrap_or_default());
    Error::unavailable(format!(
        "the server answered {request} with {} ({}), and a redirect is never followed",
        reply.status,
        clip(location.split('?').next().unwrap_or_default(), 500)
    ))
    .with_next("if the server has moved, set `git config autoforge.forge.url` to its new URL")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forge::api::scripted::reply;

    #[test]
    fn only_a_name_is_taken_from_a_redirect() {
        let moved = |status, to: &str| {
            moved_to(&reply(status, &format!("Location: {to}\n"), "")).map(|name| name.to_string())
        };
        assert_eq!(moved(301, "/api/v1/repos/o/new").unwrap(), "o/new");
        assert_eq!(moved(307, "https://other/git/api/v1/repos/p/r/pulls?page=1").unwrap(), "p/r");
        assert_eq!(moved(302, "https://login.example.com/?to=/api/v1/repos/o/r"), None);
        assert_eq!(moved(301, "/api/v1/repos/../admin"), None);
        assert_eq!(moved(201, "/api/v1/repos/o/r"), None);
    }
}
