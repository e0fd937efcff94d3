//! Requests through `gh api`, and what each way of failing means.

use std::time::Duration;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::reply::Reply;
use super::{GitHub, locked};
use crate::forge::ForgeError;
use crate::model::Error;
use crate::process::{Cmd, Ended, interrupt};

const READ_BACK_OFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const LONGEST_RATE_LIMIT_WAIT: Duration = Duration::from_secs(60);
const RATE_LIMIT_WAITS: usize = 2;
const GRAPHQL: &str = "graphql";
/// Recent versions of gh print no text that has colours without it, and older ones do not know it.
const ALLOW_COLOURS: &str = "--allow-escape-sequences";
const GH_NOT_LOGGED_IN: Ended = Ended::Code(4);
pub(super) const OLDEST_SUPPORTED_GH: (u32, u32) = (2, 40);

/// Makes text safe as one segment of a path or one value of a query. That includes `:` and `{`,
/// which gh would take for the start of a placeholder.
pub(super) fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Whether a read that goes unanswered is sent again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Retry {
    Yes,
    /// The caller will ask for less instead. GitHub charges for each query that times out.
    No,
}

/// GraphQL can answer a part of a query and fail the rest.
pub(super) struct Graph<T> {
    pub data: T,
    pub errors: Vec<String>,
}

pub(super) struct Write<'a> {
    pub method: &'a str,
    /// Below the repository, such as `issues/12/comments`.
    pub rest: &'a str,
    pub body: Value,
    /// The status that says it was done.
    pub done: u16,
    /// It depends on what was read just before. A wait makes that stale, so after one the caller
    /// has to read again, as it does when there was no answer.
    pub needs_fresh_read: bool,
}

struct Request<'a> {
    method: &'a str,
    path: &'a str,
    body: Option<&'a Value>,
    needs_fresh_read: bool,
    retry: Retry,
    /// The reply is plain text, not JSON.
    is_text: bool,
}

impl<'a> Request<'a> {
    fn get(path: &'a str) -> Self {
        Self {
            method: "GET",
            path,
            body: None,
            needs_fresh_read: false,
            retry: Retry::Yes,
            is_text: false,
        }
    }
}

impl std::fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method, self.path.split('?').next().unwrap_or_default())
    }
}

impl GitHub {
    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ForgeError> {
        self.read(&Request::get(path)).map(|(value, _)| value)
    }

    /// The caller removes any escape sequences.
    pub(super) fn get_text(&self, path: &str) -> Result<String, ForgeError> {
        let request = Request { is_text: true, ..Request::get(path) };
        with_retries(Retry::Yes, || self.exchange(&request)).map(|reply| reply.body)
    }

    /// Every item of a list, however many pages it takes.
    pub(super) fn get_all<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, ForgeError> {
        Ok(self.get_pages::<Vec<T>>(path)?.into_iter().flatten().collect())
    }

    /// The first hundred items of a list, and whether there are more.
    pub(super) fn get_first<T: DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<(Vec<T>, bool), ForgeError> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let (items, reply) = self.read(&Request::get(&format!("{path}{separator}per_page=100")))?;
        Ok((items, reply.next_page_query().is_some()))
    }

    /// Every page, for the lists that come wrapped in an object.
    pub(super) fn get_pages<P: DeserializeOwned>(&self, path: &str) -> Result<Vec<P>, ForgeError> {
        let (route, mut query) = match path.split_once('?') {
            Some((route, query)) => (route, format!("{query}&per_page=100")),
            None => (path, "per_page=100".to_owned()),
        };
        let (mut pages, mut asked) = (Vec::new(), Vec::new());
        while !asked.contains(&query) {
            let (page, reply) = self.read(&Request::get(&format!("{route}?{query}")))?;
            pages.push(page);
            let Some(next) = reply.next_page_query() else { return Ok(pages) };
            asked.push(std::mem::replace(&mut query, next.replace(':', "%3A")));
        }
        Err(ForgeError::Unanswered(format!("GitHub's pages of {route} repeat")))
    }

    /// Runs a query; never a mutation, as it is retried like any read.
    pub(super) fn graphql<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: Value,
        retry: Retry,
    ) -> Result<Graph<T>, ForgeError> {
        #[derive(Deserialize)]
        struct Envelope<T> {
            data: Option<T>,
            #[serde(default)]
            errors: Vec<Problem>,
        }
        #[derive(Deserialize)]
        struct Problem {
            message: String,
        }

        let body = json!({"query": query, "variables": variables});
        // Only under this spelling does gh find the endpoint of an Enterprise Server.
        let request = Request { method: "POST", body: Some(&body), retry, ..Request::get(GRAPHQL) };
        let (envelope, reply) = self.read::<Envelope<T>>(&request)?;
        let errors: Vec<_> = envelope.errors.into_iter().map(|problem| problem.message).collect();
        match envelope.data {
            Some(data) => Ok(Graph { data, errors }),
            None => Err(ForgeError::Refused {
                status: reply.status,
                message: format!("GitHub refused a GraphQL query: {}", errors.join("; ")),
            }),
        }
    }

    /// Sends a write that is never repeated here unless GitHub said that it did nothing.
    pub(super) fn write<T: DeserializeOwned>(&self, write: Write) -> Result<T, ForgeError> {
        // Sent to a repository's former name, a write would be redirected and become a read.
        self.repository().map_err(|error| ForgeError::Unavailable(error.into()))?;
        let path = self.path(write.rest);
        let request = Request {
            method: write.method,
            body: Some(&write.body),
            needs_fresh_read: write.needs_fresh_read,
            ..Request::get(&path)
        };
        let reply = self.exchange(&request)?;
        if reply.status != write.done {
            let message =
                format!("GitHub answered {request} with {}, not {}", reply.status, write.done);
            return Err(self.unconfirmed(message));
        }
        self.decode(&request, &reply)
    }

    /// For a write that got a read's reply, which happens when it is redirected.
    pub(super) fn unconfirmed(&self, message: String) -> ForgeError {
        match self.for_repository(self.name().clone()).repository() {
            Ok(now) if now.name != *self.name() => ForgeError::Unavailable(Error::unavailable(
                format!("{} has just been renamed to {}", self.name(), now.name),
            )),
            _ => ForgeError::Unanswered(message),
        }
    }

    fn read<T: DeserializeOwned>(&self, request: &Request) -> Result<(T, Reply), ForgeError> {
        with_retries(request.retry, || {
            self.exchange(request).and_then(|reply| Ok((self.decode(request, &reply)?, reply)))
        })
    }

    /// Returns a 2xx reply, having waited out short rate limits.
    fn exchange(&self, request: &Request) -> Result<Reply, ForgeError> {
        let graphql_limit = locked(&self.graphql_limit).filter(|_| request.path == GRAPHQL);
        if let Some(end) = graphql_limit.filter(|end| *end > Timestamp::now()) {
            return Err(rate_limited(end));
        }
        let mut waits = 0;
        loop {
            let reply = self.call(request)?;
            let Some(wait) = reply.rate_limit(Timestamp::now()) else {
                return self.judge(request, reply);
            };
            if wait > LONGEST_RATE_LIMIT_WAIT || waits == RATE_LIMIT_WAITS {
                let end = Timestamp::now().checked_add(wait).unwrap_or(Timestamp::MAX);
                // Callers continue without GraphQL, and GitHub may ban a client that keeps asking.
                if request.path == GRAPHQL {
                    *locked(&self.graphql_limit) = Some(end);
                }
                return Err(rate_limited(end));
            }
            waits += 1;
            let span = humantime::format_duration(wait);
            self.progress.note(&format!("Waiting {span} for GitHub's rate limit"));
            interrupt::sleep(wait);
            if request.needs_fresh_read {
                return Err(ForgeError::Unanswered(format!("a rate limit delayed {request}")));
            }
        }
    }

    fn judge(&self, request: &Request, reply: Reply) -> Result<Reply, ForgeError> {
        let said = |reply: &Reply| format!("GitHub answered {request} with {}", reply.error_text());
        match reply.status {
            200..300 => Ok(reply),
            401 => Err(self.needs_login(&said(&reply))),
            status @ (404 | 410) => Err(ForgeError::NotFound { status, message: said(&reply) }),
            status @ 400..500 if status != 408 => {
                Err(ForgeError::Refused { status, message: said(&reply) })
            }
            _ => Err(ForgeError::Unanswered(said(&reply))),
        }
    }

    fn call(&self, request: &Request) -> Result<Reply, ForgeError> {
        if interrupt::requested() {
            return Err(ForgeError::Unavailable(Error::unavailable("interrupted")));
        }
        let run = |flag: Option<&str>| {
            let gh = self.gh().args(["api", "-i", "--hostname", &self.host]);
            let mut gh = gh.args(["-X", request.method, request.path]).args(flag);
            if let Some(body) = request.body {
                gh = gh.args(["--input", "-"]).stdin(body.to_string());
            }
            gh.run().map_err(|error| match error.next {
                Some(_) => ForgeError::Unavailable(error),
                // It may have started before the error.
                None => ForgeError::Unanswered(error.message),
            })
        };
        let mut output = run(request.is_text.then_some(ALLOW_COLOURS))?;
        if request.is_text && output.stderr.starts_with(b"unknown flag") {
            output = run(None)?;
        }
        // Unlike JSON, text that was cut short does not show it.
        let is_whole =
            |reply: &Reply| !request.is_text || output.succeeded() || reply.status >= 300;
        match Reply::parse(&String::from_utf8_lossy(&output.stdout)).filter(is_whole) {
            Some(reply) => Ok(reply),
            None if output.ended == GH_NOT_LOGGED_IN => {
                Err(self.needs_login(&format!("gh is not logged in to {}", self.host)))
            }
            None => Err(ForgeError::Unanswered(format!(
                "GitHub did not answer {request}: {}",
                output.error_text()
            ))),
        }
    }

    fn gh(&self) -> Cmd {
        Cmd::new("gh")
            .without_env(["CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG"])
            .env("NO_COLOR", "1")
            .env("GH_PAGER", "cat")
            .env("GH_PROMPT_DISABLED", "1")
            .env("GH_NO_UPDATE_NOTIFIER", "1")
            .timeout(self.timeout)
    }

    fn decode<T: DeserializeOwned>(
        &self,
        request: &Request,
        reply: &Reply,
    ) -> Result<T, ForgeError> {
        serde_json::from_str(&reply.body).map_err(|cause| {
            if cause.is_syntax() {
                self.version_check.call_once(|| self.warn_of_an_old_gh());
            }
            ForgeError::Unanswered(format!("GitHub's answer to {request} is unreadable: {cause}"))
        })
    }

    fn warn_of_an_old_gh(&self) {
        let printed = self.gh().arg("--version").run().map(|output| output.text());
        if let Some(version @ (major, minor)) = printed.ok().as_deref().and_then(version_in)
            && version < OLDEST_SUPPORTED_GH
        {
            let (oldest_major, oldest_minor) = OLDEST_SUPPORTED_GH;
            self.progress.warn(&format!(
                "gh {major}.{minor} damages replies that hold control characters; \
                 install gh {oldest_major}.{oldest_minor} or later"
            ));
        }
    }

    fn needs_login(&self, message: &str) -> ForgeError {
        let next = format!("gh auth login --hostname {}", self.host);
        ForgeError::Unavailable(Error::unavailable(message).with_next(next))
    }
}

fn with_retries<T>(
    retry: Retry,
    read: impl Fn() -> Result<T, ForgeError>,
) -> Result<T, ForgeError> {
    let mut pauses = READ_BACK_OFF.into_iter().filter(|_| retry == Retry::Yes);
    loop {
        match (read(), pauses.next()) {
            (Err(ForgeError::Unanswered(_)), Some(pause)) => interrupt::sleep(pause),
            (outcome, _) => return outcome,
        }
    }
}

fn rate_limited(end: Timestamp) -> ForgeError {
    let seconds = (end.as_second() - Timestamp::now().as_second()).max(0);
    let span = humantime::format_duration(Duration::from_secs(seconds.unsigned_abs()));
    let end = end.strftime("%Y-%m-%d %H:%M:%S UTC");
    let message = format!("GitHub's rate limit is reached until {end} ({span} from now)");
    ForgeError::Unavailable(Error::unavailable(message))
}

pub(super) fn version_in(printed: &str) -> Option<(u32, u32)> {
    let mut numbers = printed.strip_prefix("gh version ")?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encoded_text_holds_no_placeholder_and_no_separator() {
        assert_eq!(encode("o:repo/{owner}&..é"), "o%3Arepo%2F%7Bowner%7D%26%2E%2E%C3%A9");
    }

    #[test]
    fn versions_compare_as_numbers() {
        assert!(version_in("gh version 2.102.0 (2026-01-01)").unwrap() > OLDEST_SUPPORTED_GH);
        assert!(version_in("gh version 2.23.0+dfsg1").unwrap() < OLDEST_SUPPORTED_GH);
        assert_eq!(version_in("gh version DEV"), None);
    }
}
