//! Requests to the server that git config names, and what each way of failing means.

use std::io::ErrorKind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{self, Method};
use ureq::tls::{RootCerts, TlsConfig};

use super::reply::{Reply, status_text};
use super::token::{Token, how_to_get_one};
use crate::forge::{Address, ForgeError, ServerUrl};
use crate::model::{Error, Result};
use crate::process::interrupt;
use crate::ui::Progress;

const READ_BACK_OFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const LONGEST_RATE_LIMIT_WAIT: Duration = Duration::from_secs(60);
const INTERRUPT_CHECK: Duration = Duration::from_millis(50);
const LARGEST_REPLY: u64 = 256 << 20;
/// The most that a server allows by default.
const PAGE_SIZE: usize = 50;
const CHECK_THE_URL: &str = "check the network and `git config autoforge.forge.url`";

/// Makes text safe as one segment of a path or one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

#[derive(Clone)]
pub struct Api {
    /// An error here is that of every call, so that a command that makes none still works.
    login: Result<Login>,
    progress: Progress,
}

#[derive(Clone)]
struct Login {
    server: ServerUrl,
    token: Token,
    agent: ureq::Agent,
}

pub struct Request<'a> {
    pub method: Method,
    /// Below `/api/v1`.
    pub path: &'a str,
    pub body: Option<&'a Value>,
}

impl<'a> Request<'a> {
    pub fn get(path: &'a str) -> Self {
        Self { method: Method::GET, path, body: None }
    }
}

impl std::fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method, self.path.split('?').next().unwrap_or_default())
    }
}

impl Api {
    /// Finds the token now, so that it is redacted from whatever runs before the first call.
    pub fn new(address: &Address, timeout: Duration, progress: &Progress) -> Self {
        let login = address.named_server().and_then(|server| {
            let token = Token::find(server, &address.name, timeout)?;
            Ok(Login { agent: agent(server, timeout), server: server.clone(), token })
        });
        Self { login, progress: progress.clone() }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ForgeError> {
        let request = Request::get(path);
        retrying(|| decode(&request, &self.exchange(&request)?))
    }

    /// A reply's body, as it is.
    pub fn get_bytes(&self, path: &str) -> Result<Vec<u8>, ForgeError> {
        retrying(|| Ok(self.exchange(&Request::get(path))?.body))
    }

    /// Hands each page to `take`, which says how many items it had, or `None` to stop.
    /// `path` ends in `?` or `&`.
    pub fn each_page<P: DeserializeOwned>(
        &self,
        path: &str,
        mut take: impl FnMut(P) -> Option<usize>,
    ) -> Result<(), ForgeError> {
        let mut previous = Vec::new();
        for number in 1.. {
            let path = format!("{path}limit={PAGE_SIZE}&page={number}");
            let request = Request::get(&path);
            let (page, reply) = retrying(|| {
                let reply = self.exchange(&request)?;
                Ok((decode(&request, &reply)?, reply))
            })?;
            if reply.body == previous {
                return Err(ForgeError::Unanswered(format!("Gitea's pages of {request} repeat")));
            }
            // Not every version links the pages of every list.
            match take(page) {
                Some(items @ 1..) if reply.has_next_page() || items == PAGE_SIZE => {}
                _ => break,
            }
            previous = reply.body;
        }
        Ok(())
    }

    /// Sends a write once. Whether to repeat it is for the caller, which first reads again.
    pub fn write<T: DeserializeOwned>(&self, request: &Request) -> Result<T, ForgeError> {
        decode(request, &self.exchange(request)?)
    }

    fn exchange(&self, request: &Request) -> Result<Reply, ForgeError> {
        self.judge(request, self.send(request)?)
    }

    /// Passes a 2xx reply on, and makes an error of any other.
    pub fn judge(&self, request: &Request, reply: Reply) -> Result<Reply, ForgeError> {
        if (200..300).contains(&reply.status) {
            return Ok(reply);
        }
        let Login { server, token, .. } = self.login()?;
        let (status, reason) = (reply.status, token.remove_from(&reply.reason()));
        let message = format!("Gitea answered {request} with {}", status_text(status, &reason));
        Err(match status {
            300..400 => redirected(request, &reply, token),
            401 | 403 if status == 401 || reason.contains("required scope") => unavailable(
                format!("{message}; the token is from {}", token.source),
                how_to_get_one(server),
            ),
            404 | 410 => ForgeError::NotFound { status, message },
            429 => match reply.rate_limit().filter(|wait| *wait <= LONGEST_RATE_LIMIT_WAIT) {
                Some(wait) => {
                    let span = humantime::format_duration(wait);
                    self.progress.note(&format!("Waiting {span} for the server's rate limit"));
                    interrupt::sleep(wait);
                    ForgeError::Unanswered(message)
                }
                None => unavailable(message, "wait for the server's rate limit to end"),
            },
            400..500 if status != 408 => ForgeError::Refused { status, message },
            _ => ForgeError::Unanswered(message),
        })
    }

    /// Any reply, whatever its status.
    pub fn send(&self, request: &Request) -> Result<Reply, ForgeError> {
        if interrupt::requested() {
            return Err(ForgeError::Unavailable(Error::unavailable("interrupted")));
        }
        let Login { server, token, agent } = self.login()?;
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
                    Some(next) => {
                        unavailable(format!("could not connect to {server}: {cause}"), next)
                    }
                    None => unanswered(&cause),
                }),
                Err(RecvTimeoutError::Timeout) if !interrupt::requested() => continue,
                Err(_) => Err(unanswered(&"it was interrupted")),
            };
        }
    }

    fn login(&self) -> Result<&Login, ForgeError> {
        self.login.as_ref().map_err(|error| ForgeError::Unavailable(error.clone()))
    }
}

/// Repeats a read that got no answer.
pub fn retrying<T>(read: impl Fn() -> Result<T, ForgeError>) -> Result<T, ForgeError> {
    let mut pauses = READ_BACK_OFF.into_iter();
    loop {
        match (read(), pauses.next()) {
            (Err(ForgeError::Unanswered(_)), Some(pause)) => interrupt::sleep(pause),
            (outcome, _) => return outcome,
        }
    }
}

pub fn decode<T: DeserializeOwned>(request: &Request, reply: &Reply) -> Result<T, ForgeError> {
    serde_json::from_slice(&reply.body).map_err(|cause| {
        ForgeError::Unanswered(format!("Gitea's answer to {request} is unreadable: {cause}"))
    })
}

/// For a path that every Gitea has, and this server lacks.
pub fn not_gitea(error: ForgeError) -> ForgeError {
    match error {
        ForgeError::NotFound { message, .. } => unavailable(
            format!("there is no Gitea at forge.url: {message}"),
            "set `git config autoforge.forge.url` to the server's front page, with its sub-path",
        ),
        other => other,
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

fn redirected(request: &Request, reply: &Reply, token: &Token) -> ForgeError {
    match reply.moved_to().filter(|name| !request.path.contains(&format!("/{name}/"))) {
        Some(name) if request.path.matches('/').count() > 2 => ForgeError::Unavailable(
            Error::unavailable(format!("the repository has just been renamed to {name}")),
        ),
        _ => {
            let location = token.remove_from(reply.header("location").unwrap_or_default());
            unavailable(
                format!(
                    "the server answered {request} with {}, and a redirect is never followed",
                    status_text(reply.status, location.split('?').next().unwrap_or_default())
                ),
                "if the server has moved, set `git config autoforge.forge.url` to its new URL",
            )
        }
    }
}

fn unavailable(message: String, next: impl std::fmt::Display) -> ForgeError {
    ForgeError::Unavailable(Error::unavailable(message).with_next(next))
}
