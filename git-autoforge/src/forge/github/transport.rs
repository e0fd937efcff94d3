//! Delivers requests through `gh api`.

use std::sync::Once;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{GitHubProvider, program};
use crate::forge::api::{Reply, Request, Transport};
use crate::forge::{ForgeError, Provider};
use crate::model::{Error, Exit};
use crate::process::Ended;
use crate::ui::Progress;

/// gh finds the GraphQL endpoint of an Enterprise Server only under this spelling.
pub const GRAPHQL: &str = "graphql";
/// Recent versions of gh print no text that has colours without it, and older ones do not know it.
const ALLOW_COLOURS: &str = "--allow-escape-sequences";
const GH_NOT_LOGGED_IN: Ended = Ended::Code(4);

pub struct Gh {
    host: String,
    /// The time limit of each call.
    timeout: Duration,
    progress: Progress,
    version_check: Once,
}

impl Gh {
    pub fn new(host: &str, timeout: Duration, progress: &Progress) -> Self {
        Self { host: host.into(), timeout, progress: progress.clone(), version_check: Once::new() }
    }

    fn needs_login(&self, message: &str) -> Error {
        Error::unavailable(message).with_next(format!("gh auth login --hostname {}", self.host))
    }
}

impl Transport for Gh {
    fn name(&self) -> &'static str {
        GitHubProvider.name()
    }

    fn send(&self, request: &Request) -> Result<Reply, ForgeError> {
        let run = |flag: Option<&str>| {
            let gh =
                program::gh().timeout(self.timeout).args(["api", "-i", "--hostname", &self.host]);
            let mut gh = gh.args(["-X", request.method.as_str(), request.path]).args(flag);
            if let Some(body) = request.body {
                gh = gh.args(["--input", "-"]).stdin(body.to_string());
            }
            gh.run().map_err(|error| match GitHubProvider.missing_program() {
                Some(_) => ForgeError::Unavailable(error),
                // It may have started, and sent the request, before the error.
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
            None if output.ended == GH_NOT_LOGGED_IN => Err(ForgeError::Unavailable(
                self.needs_login(&format!("gh is not logged in to {}", self.host)),
            )),
            None => Err(ForgeError::Unanswered(format!(
                "GitHub did not answer {request}: {}",
                output.error_text()
            ))),
        }
    }

    fn rate_limit(&self, request: &Request, reply: &Reply, now: Timestamp) -> Option<Duration> {
        reply.rate_limit(now).or_else(|| {
            let message = (request.path == GRAPHQL).then(|| graphql_rate_limit(reply))??;
            // A query can cost more than the points that remain, so those need not be zero.
            Some(reply.time_to_wait(!message.contains("secondary"), now))
        })
    }

    fn explain(&self, _: &Request, reply: &Reply, message: &str) -> Option<Error> {
        (reply.status == 401).then(|| self.needs_login(message))
    }

    fn on_invalid_json(&self) {
        self.version_check.call_once(|| {
            if let Err(Error { exit: Exit::Usage, message, next }) = program::version() {
                self.progress.warn(&format!("{message}; {}", next.unwrap_or_default()));
            }
        });
    }
}

/// Returns the message, in lower case, of a rate limit that GraphQL reports with status 200.
fn graphql_rate_limit(reply: &Reply) -> Option<String> {
    #[derive(Deserialize)]
    struct Envelope {
        errors: Vec<Value>,
    }

    let errors = serde_json::from_slice::<Envelope>(&reply.body).ok()?.errors;
    errors.iter().find_map(|error| {
        let message = error["message"].as_str().unwrap_or_default().to_ascii_lowercase();
        let is_limit = matches!(error["type"].as_str(), Some("RATE_LIMITED" | "RATE_LIMIT"));
        (is_limit || message.contains("rate limit")).then_some(message)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forge::api::scripted::reply;

    #[test]
    fn graphql_reports_a_rate_limit_in_its_body() {
        let gh = Gh::new("github.com", Duration::ZERO, &Progress::silent());
        let wait = |body| {
            let reply = reply(200, "X-Ratelimit-Remaining: 9\nX-Ratelimit-Reset: 1500\n", body);
            let now = Timestamp::from_second(1000).unwrap();
            gh.rate_limit(&Request::get(GRAPHQL), &reply, now).map(|wait| wait.as_secs())
        };
        assert_eq!(wait(r#"{"errors": [{"type": "RATE_LIMITED"}]}"#), Some(501));
        assert_eq!(wait(r#"{"errors": [{"message": "A secondary rate limit"}]}"#), Some(60));
        assert_eq!(wait(r#"{"data": {"body": "RATE_LIMITED"}, "errors": [{}]}"#), None);
    }
}
