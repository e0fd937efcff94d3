//! An HTTP reply from a forge, or from a proxy in front of it.

use std::borrow::Cow;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use ureq::http::{HeaderMap, HeaderName};

use crate::model::text::clip;
use crate::ui::one_line;

/// How long to wait for a rate limit that names no time.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
/// Limits are counted by the hour, so a longer wait is a damaged header or a wrong clock.
const LONGEST_PLAUSIBLE_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    /// Reads a reply as `gh api --include` prints it. Returns `None` if it ends among the headers.
    pub fn parse(printed: &str) -> Option<Self> {
        let (first, mut rest) = printed.split_once('\n')?;
        let status = first.strip_prefix("HTTP/")?.split_whitespace().nth(1)?.parse().ok()?;
        let mut headers = HeaderMap::new();
        loop {
            let (line, after) = rest.split_once('\n')?;
            rest = after;
            if line.trim().is_empty() {
                return Some(Self { status, headers, body: rest.into() });
            }
            let (name, value) = line.split_once(':')?;
            headers
                .try_append(name.parse::<HeaderName>().ok()?, value.trim().parse().ok()?)
                .ok()?;
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn number(&self, header: &str) -> Option<u64> {
        self.header(header)?.parse().ok()
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// Returns the query of the link to the next page.
    pub fn next_page_query(&self) -> Option<&str> {
        let next = self.header("link")?.split('<').find(|link| link.contains("rel=\"next\""))?;
        Some(next.split_once('>')?.0.split_once('?')?.1)
    }

    /// Returns how long to wait, if this is a rate limit. A 403 can also be an ordinary refusal.
    pub fn rate_limit(&self, now: Timestamp) -> Option<Duration> {
        let is_spent = self.number("x-ratelimit-remaining") == Some(0);
        let says_so = || {
            self.header("retry-after").is_some()
                || self.text().to_lowercase().contains("rate limit")
        };
        let is_limit = self.status == 429 || (self.status == 403 && (is_spent || says_so()));
        is_limit.then(|| self.time_to_wait(is_spent, now))
    }

    /// Returns the wait that a rate limit asks for. Every reply names the time at which the quota
    /// is reset, so that counts only if the quota `is_spent`.
    pub fn time_to_wait(&self, is_spent: bool, now: Timestamp) -> Duration {
        let reset = self.number("x-ratelimit-reset").filter(|_| is_spent);
        let until = |at: u64| at.saturating_sub(now.as_second().unsigned_abs()).saturating_add(1);
        let seconds = self.number("retry-after").or(reset.map(until));
        seconds.map_or(DEFAULT_WAIT, Duration::from_secs).min(LONGEST_PLAUSIBLE_WAIT)
    }

    /// Returns the status with its reasons, as in "422 (Validation Failed: base is invalid)".
    pub fn error_text(&self) -> String {
        let text = self.text();
        let reasons = match serde_json::from_str(&text) {
            Ok(json) => reasons_in(&json),
            Err(_) if text.trim_start().starts_with('<') => String::new(),
            Err(_) => text.into_owned(),
        };
        match one_line(reasons.trim()).as_str() {
            "" => self.status.to_string(),
            reasons => format!("{} ({})", self.status, clip(reasons, 500)),
        }
    }
}

fn reasons_in(json: &Value) -> String {
    let details = json["errors"].as_array().into_iter().flatten().filter_map(|error| {
        let sentence = error.as_str().or(error["message"].as_str()).map(str::to_owned);
        sentence.or_else(|| {
            Some(format!("{} is {}", error["field"].as_str()?, error["code"].as_str()?))
        })
    });
    let summary = json["message"].as_str().map(str::to_owned);
    summary.into_iter().chain(details).collect::<Vec<_>>().join(": ")
}
