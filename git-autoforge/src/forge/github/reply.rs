//! An HTTP reply, as `gh api --include` prints it.

use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::model::text::clip;

/// What GitHub asks for when a rate limit names no time.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
/// Limits are counted by the hour, so a longer wait is a damaged header or a wrong clock.
const LONGEST_PLAUSIBLE_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: String,
}

impl Reply {
    /// `None` unless the status and all the headers are there.
    pub fn parse(printed: &str) -> Option<Self> {
        let (first, mut rest) = printed.split_once('\n')?;
        let status = first.strip_prefix("HTTP/")?.split_whitespace().nth(1)?.parse().ok()?;
        let mut headers = Vec::new();
        loop {
            let (line, after) = rest.split_once('\n')?;
            rest = after;
            if line.trim().is_empty() {
                return Some(Self { status, headers, body: rest.to_owned() });
            }
            let (name, value) = line.split_once(':')?;
            headers.push((name.to_ascii_lowercase(), value.trim().to_owned()));
        }
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// The query that asks for the next page. The rest of the link is dropped, so that a reply
    /// cannot send us anywhere else.
    pub fn next_page_query(&self) -> Option<&str> {
        let next = self.header("link")?.split('<').find(|link| link.contains("rel=\"next\""))?;
        Some(next.split_once('>')?.0.split_once('?')?.1)
    }

    /// How long to wait, if this reply is a rate limit.
    pub fn rate_limit(&self, now: Timestamp) -> Option<Duration> {
        let graphql = self.graphql_rate_limit();
        if !matches!(self.status, 403 | 429) && graphql.is_none() {
            return None;
        }
        let number = |name| self.header(name)?.parse::<u64>().ok();
        let seconds = number("retry-after").or_else(|| {
            // A query can cost more than the points that remain.
            let spent = number("x-ratelimit-remaining") == Some(0)
                || graphql.as_ref().is_some_and(|message| !message.contains("secondary"));
            let reset = number("x-ratelimit-reset").filter(|_| spent)?;
            Some(reset.saturating_sub(now.as_second().unsigned_abs()).saturating_add(1))
        });
        let said = self.status == 429
            || graphql.is_some()
            || self.body.to_ascii_lowercase().contains("rate limit");
        let wait = seconds.map(Duration::from_secs).or(said.then_some(DEFAULT_WAIT))?;
        Some(wait.min(LONGEST_PLAUSIBLE_WAIT))
    }

    /// The error's message, in lower case. GraphQL reports a rate limit with status 200.
    fn graphql_rate_limit(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Envelope {
            errors: Vec<Value>,
        }

        let errors = serde_json::from_str::<Envelope>(&self.body).ok()?.errors;
        errors.iter().find_map(|error| {
            let message = error["message"].as_str().unwrap_or_default().to_ascii_lowercase();
            let is_limit = matches!(error["type"].as_str(), Some("RATE_LIMITED" | "RATE_LIMIT"));
            (is_limit || message.contains("rate limit")).then_some(message)
        })
    }

    /// The status with GitHub's reasons, as in "422 (Validation Failed: base is invalid)".
    pub fn error_text(&self) -> String {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let details = body["errors"].as_array().into_iter().flatten().filter_map(|error| {
            let sentence = error.as_str().or(error["message"].as_str()).map(str::to_owned);
            sentence.or_else(|| {
                Some(format!("{} is {}", error["field"].as_str()?, error["code"].as_str()?))
            })
        });
        let summary = body["message"].as_str().map(str::to_owned);
        match summary.into_iter().chain(details).collect::<Vec<_>>().join(": ").as_str() {
            "" => self.status.to_string(),
            reasons => format!("{} ({})", self.status, clip(reasons, 500)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(status: u16, headers: &str, body: &str) -> Reply {
        Reply::parse(&format!("HTTP/2.0 {status} Words\n{headers}\r\n{body}")).unwrap()
    }

    #[test]
    fn output_that_ends_among_the_headers_is_no_reply() {
        for printed in ["", "{}\n", "HTTP/1.1 200 OK\n", "HTTP/1.1 200 OK\nDate: x\r\n"] {
            assert!(Reply::parse(printed).is_none(), "{printed:?}");
        }
    }

    #[test]
    fn only_the_query_of_the_next_link_is_kept() {
        let links = "Link: <https://a/b?page=1>; rel=\"prev\", <https://c/d?page=3&x=1,2>; rel=\"next\"\r\n";
        assert_eq!(reply(200, links, "[]").next_page_query(), Some("page=3&x=1,2"));
        let last = reply(200, "Link: <https://a/b?page=1>; rel=\"prev\"\r\n", "[]");
        assert_eq!(last.next_page_query(), None);
    }

    #[test]
    fn a_rate_limit_is_distinguished_from_a_refusal() {
        let now = Timestamp::from_second(1000).unwrap();
        let wait = |status, headers, body| {
            reply(status, headers, body).rate_limit(now).map(|wait| wait.as_secs())
        };
        let spent = "X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 1500\r\n";
        let plenty = "X-Ratelimit-Remaining: 9\r\nX-Ratelimit-Reset: 1500\r\n";
        assert_eq!(wait(403, "Retry-After: 7\r\n", ""), Some(7));
        assert_eq!(wait(403, spent, ""), Some(501));
        assert_eq!(wait(403, plenty, "a secondary rate limit"), Some(60));
        assert_eq!(wait(429, "Retry-After: 18446744073709551615\r\n", ""), Some(86_400));
        assert_eq!(wait(403, plenty, "Must have push access"), None);
        assert_eq!(wait(200, spent, ""), None);

        let limited = r#"{"errors": [{"type": "RATE_LIMITED", "message": "Exceeded"}]}"#;
        assert_eq!(wait(200, spent, limited), Some(501));
        assert_eq!(wait(200, plenty, limited), Some(501));
        assert_eq!(wait(200, "", limited), Some(60));
        assert_eq!(wait(200, spent, r#"{"errors": [{"type": "RATE_LIMIT"}]}"#), Some(501));
        assert_eq!(
            wait(200, plenty, r#"{"errors": [{"message": "secondary rate limit"}]}"#),
            Some(60)
        );
        assert_eq!(wait(200, spent, r#"{"data": {"body": "RATE_LIMITED"}, "errors": [{}]}"#), None);
    }

    #[test]
    fn an_error_text_holds_every_reason() {
        let body = r#"{"message": "Failed", "errors": [{"field": "base", "code": "invalid"}, {"message": "exists"}]}"#;
        assert_eq!(reply(422, "", body).error_text(), "422 (Failed: base is invalid: exists)");
        assert_eq!(reply(502, "", "<html>").error_text(), "502");
    }
}
