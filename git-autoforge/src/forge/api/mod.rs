//! What every forge's API needs: retries, rate limits, paging, and the meaning of a status.
//!
//! A [`Transport`] only delivers one request. This layer decides whether to send it again.

mod reply;
#[cfg(test)]
pub mod scripted;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
pub use reply::Reply;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use ureq::http::Method;

use super::ForgeError;
use super::parallel::locked;
use crate::model::Error;
use crate::process::interrupt;
use crate::ui::Progress;

const READ_BACK_OFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const LONGEST_RATE_LIMIT_WAIT: Duration = Duration::from_secs(60);
const RATE_LIMIT_WAITS: usize = 2;

/// Makes text safe as one segment of a path or one value of a query. That includes `:` and `{`,
/// which gh would take for the start of a placeholder.
pub fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    utf8_percent_encode(text, RESERVED).to_string()
}

pub struct Request<'a> {
    pub method: Method,
    /// The path below the API's root, with its query.
    pub path: &'a str,
    pub body: Option<&'a Value>,
    /// Whether the reply is plain text rather than JSON.
    pub is_text: bool,
}

impl<'a> Request<'a> {
    pub fn get(path: &'a str) -> Self {
        Self { method: Method::GET, path, body: None, is_text: false }
    }

    pub fn with_body(method: Method, path: &'a str, body: &'a Value) -> Self {
        Self { method, path, body: Some(body), is_text: false }
    }
}

impl fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path.split('?').next().unwrap_or_default())
    }
}

/// Delivers requests to one server.
pub trait Transport: Send + Sync {
    /// The forge's name, for messages.
    fn name(&self) -> &'static str;

    /// Sends a request once, and returns the reply whatever its status. The error is
    /// [`ForgeError::Unavailable`] only if the request certainly did not go out.
    fn send(&self, request: &Request) -> Result<Reply, ForgeError>;

    /// Returns how long to wait, if the reply reports a rate limit.
    fn rate_limit(&self, _request: &Request, reply: &Reply, now: Timestamp) -> Option<Duration> {
        reply.rate_limit(now)
    }

    /// Returns a better error for a failure that the user can fix, such as a missing login.
    /// `message` says what the server answered.
    fn explain(&self, _request: &Request, _reply: &Reply, _message: &str) -> Option<Error> {
        None
    }

    /// Called when a reply that should be JSON is not.
    fn on_invalid_json(&self) {}
}

/// The time, and a way to let it pass.
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;

    fn sleep(&self, duration: Duration);
}

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn sleep(&self, duration: Duration) {
        interrupt::sleep(duration);
    }
}

/// Whether a read that goes unanswered is sent again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    Yes,
    /// The caller will ask for less instead.
    No,
}

/// The requests that share one rate limit. Threads may share it.
#[derive(Clone)]
pub struct Api {
    transport: Arc<dyn Transport>,
    clock: Arc<dyn Clock>,
    progress: Progress,
    /// Nothing is sent before this time, because a server may ban a client that keeps asking.
    limited_until: Arc<Mutex<Timestamp>>,
}

impl Api {
    pub fn new(transport: Arc<dyn Transport>, clock: Arc<dyn Clock>, progress: &Progress) -> Self {
        let limited_until = Arc::new(Mutex::new(Timestamp::MIN));
        Self { transport, clock, progress: progress.clone(), limited_until }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ForgeError> {
        Ok(self.read(&Request::get(path), Retry::Yes)?.0)
    }

    pub fn get_text(&self, path: &str) -> Result<Vec<u8>, ForgeError> {
        let request = Request { is_text: true, ..Request::get(path) };
        self.retrying(Retry::Yes, || Ok(self.exchange(&request)?.body))
    }

    /// Sends a request that changes nothing, and so may be repeated.
    pub fn read<T: DeserializeOwned>(
        &self,
        request: &Request,
        retry: Retry,
    ) -> Result<(T, Reply), ForgeError> {
        self.retrying(retry, || {
            let reply = self.exchange(request)?;
            Ok((self.decode(request, &reply)?, reply))
        })
    }

    /// Reads a list, starting with `query`. `take` gets each page, and returns the query of the
    /// next one. Only a query can be given, so no reply can send a request anywhere else.
    pub fn read_pages<P: DeserializeOwned>(
        &self,
        route: &str,
        mut query: String,
        mut take: impl FnMut(P, &Reply) -> Option<String>,
    ) -> Result<(), ForgeError> {
        let (mut asked, mut previous) = (Vec::new(), Vec::new());
        while !asked.contains(&query) {
            let (page, reply) =
                self.read(&Request::get(&format!("{route}?{query}")), Retry::Yes)?;
            if reply.body == previous && !matches!(previous.trim_ascii(), b"[]" | b"null") {
                break;
            }
            let Some(next) = take(page, &reply) else { return Ok(()) };
            asked.push(std::mem::replace(&mut query, next));
            previous = reply.body;
        }
        Err(ForgeError::Unanswered(format!("{}'s pages of {route} repeat", self.transport.name())))
    }

    /// Sends a request and returns its 2xx reply. It is sent again only after a short rate limit,
    /// when the server has said that it did nothing.
    pub fn exchange(&self, request: &Request) -> Result<Reply, ForgeError> {
        let (name, mut waits) = (self.transport.name(), 0);
        loop {
            if interrupt::requested() {
                return Err(ForgeError::Unavailable(Error::unavailable("interrupted")));
            }
            let limited_until = *locked(&self.limited_until);
            if limited_until > self.clock.now() {
                return Err(self.rate_limited(limited_until));
            }
            let (reply, now) = (self.transport.send(request)?, self.clock.now());
            let Some(wait) = self.transport.rate_limit(request, &reply, now) else {
                return self.require_success(request, reply);
            };
            if wait > LONGEST_RATE_LIMIT_WAIT || waits == RATE_LIMIT_WAITS {
                let end = now.checked_add(wait).unwrap_or(Timestamp::MAX);
                *locked(&self.limited_until) = end;
                return Err(self.rate_limited(end));
            }
            waits += 1;
            let span = humantime::format_duration(wait);
            self.progress.note(&format!("Waiting {span} for {name}'s rate limit"));
            self.clock.sleep(wait);
            // A PATCH overwrites what was read before the wait, so its caller has to read again.
            if request.method == Method::PATCH {
                return Err(ForgeError::Unanswered(format!("a rate limit delayed {request}")));
            }
        }
    }

    pub fn decode<T: DeserializeOwned>(
        &self,
        request: &Request,
        reply: &Reply,
    ) -> Result<T, ForgeError> {
        serde_json::from_str(&reply.text()).map_err(|cause| {
            if cause.is_syntax() {
                self.transport.on_invalid_json();
            }
            let name = self.transport.name();
            ForgeError::Unanswered(format!("{name}'s answer to {request} is unreadable: {cause}"))
        })
    }

    fn retrying<T>(
        &self,
        retry: Retry,
        read: impl Fn() -> Result<T, ForgeError>,
    ) -> Result<T, ForgeError> {
        let mut pauses = READ_BACK_OFF.into_iter().filter(|_| retry == Retry::Yes);
        loop {
            match (read(), pauses.next()) {
                (Err(ForgeError::Unanswered(_)), Some(pause)) => self.clock.sleep(pause),
                (outcome, _) => return outcome,
            }
        }
    }

    fn require_success(&self, request: &Request, reply: Reply) -> Result<Reply, ForgeError> {
        let (name, status) = (self.transport.name(), reply.status);
        if (200..300).contains(&status) {
            return Ok(reply);
        }
        let message = format!("{name} answered {request} with {}", reply.error_text());
        Err(match (self.transport.explain(request, &reply, &message), status) {
            (Some(error), _) => ForgeError::Unavailable(error),
            (None, 404 | 410) => ForgeError::NotFound { status, message },
            (None, 400..500) if status != 408 => ForgeError::Refused { status, message },
            (None, _) => ForgeError::Unanswered(message),
        })
    }

    fn rate_limited(&self, end: Timestamp) -> ForgeError {
        let seconds = (end.as_second() - self.clock.now().as_second()).max(0);
        ForgeError::Unavailable(Error::unavailable(format!(
            "{}'s rate limit is reached until {} ({} from now)",
            self.transport.name(),
            end.strftime("%Y-%m-%d %H:%M:%S UTC"),
            humantime::format_duration(Duration::from_secs(seconds.unsigned_abs()))
        )))
    }
}
