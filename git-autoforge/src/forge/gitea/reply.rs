//! An HTTP reply of Gitea's, or of a proxy in front of it.

use std::time::Duration;

use serde_json::Value;
use ureq::http::HeaderMap;

use crate::model::RepoName;
use crate::model::text::clip;
use crate::ui::one_line;

/// For a rate limit that names no time in seconds.
const DEFAULT_WAIT: Duration = Duration::from_secs(10);

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The link itself is never followed, so that a reply cannot send the token elsewhere.
    pub fn has_next_page(&self) -> bool {
        self.header("link").is_some_and(|links| links.contains("rel=\"next\""))
    }

    /// The new name, if this redirects to another repository. The rest of the location is dropped.
    pub fn moved_to(&self) -> Option<RepoName> {
        let location = self.header("location").filter(|_| (300..400).contains(&self.status))?;
        let (_, path) = location.split('?').next()?.split_once("/api/v1/repos/")?;
        path.splitn(3, '/').take(2).collect::<Vec<_>>().join("/").parse().ok()
    }

    /// How long to wait, if this is a rate limit. Gitea has none, but a public server's proxy may.
    pub fn rate_limit(&self) -> Option<Duration> {
        let seconds = self.header("retry-after").and_then(|value| value.parse::<u32>().ok());
        let wait = seconds.map_or(DEFAULT_WAIT, |seconds| Duration::from_secs(seconds.into()));
        (self.status == 429).then_some(wait)
    }

    /// The reason that it gives for an error. A page of HTML gives none.
    pub fn reason(&self) -> String {
        let text = String::from_utf8_lossy(&self.body);
        match serde_json::from_str::<Value>(&text) {
            Ok(json) => json["message"].as_str().unwrap_or_default().to_owned(),
            Err(_) if text.trim_start().starts_with('<') => String::new(),
            Err(_) => text.into_owned(),
        }
    }
}

/// As in "409 (pull request already exists)".
pub fn status_text(status: u16, reason: &str) -> String {
    match one_line(reason.trim()) {
        reason if reason.is_empty() => status.to_string(),
        reason => format!("{status} ({})", clip(&reason, 500)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(status: u16, header: (&'static str, &str), body: &str) -> Reply {
        let mut headers = HeaderMap::new();
        headers.insert(header.0, header.1.parse().unwrap());
        Reply { status, headers, body: body.into() }
    }

    #[test]
    fn only_a_name_is_taken_from_a_redirect() {
        let moved =
            |status, to| reply(status, ("location", to), "").moved_to().map(|it| it.to_string());
        assert_eq!(moved(301, "/api/v1/repos/o/new").unwrap(), "o/new");
        assert_eq!(moved(307, "https://other/git/api/v1/repos/p/r/pulls?page=1").unwrap(), "p/r");
        assert_eq!(moved(302, "https://login.example.com/?to=/api/v1/repos/o/r"), None);
        assert_eq!(moved(301, "/api/v1/repos/../admin"), None);
        assert_eq!(moved(201, "/api/v1/repos/o/r"), None);
    }

    #[test]
    fn an_error_may_be_json_or_text_or_a_page_or_empty() {
        let text = |body| status_text(409, &reply(409, ("date", "x"), body).reason());
        assert_eq!(text(r#"{"message": "it exists", "url": "u"}"#), "409 (it exists)");
        assert_eq!(text("it exists\n"), "409 (it exists)");
        assert_eq!([text("\n<html>"), text(""), text("null")], ["409"; 3]);
    }

    #[test]
    fn only_a_429_is_a_rate_limit() {
        let wait = |status, after| reply(status, ("retry-after", after), "").rate_limit();
        assert_eq!(wait(429, "3"), Some(Duration::from_secs(3)));
        assert_eq!(wait(429, "Fri, 01 Jan 2027 00:00:00 GMT"), Some(DEFAULT_WAIT));
        assert_eq!(wait(503, "3"), None);
    }
}
