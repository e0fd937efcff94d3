//! Finds an author's row in the table of review bots, and applies the row's patterns.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use regex::{Regex, RegexBuilder};

use super::known_bots::{Prose, REVIEW_BOTS, ReviewBot};
use crate::config::ReviewSettings;
use crate::forge::discussion::{Post, app_name};
use crate::model::{Finding, Severity};

/// For a login in `review.authors` that has no row.
pub const LISTED: ReviewBot = ReviewBot { whole_runs: true, ..ReviewBot::new("", Prose::Review) };
/// For any other app. Many workflows can share its login, and most of them do not review.
pub const OTHER_APP: ReviewBot = ReviewBot::new("", Prose::Findings);

pub fn known_logins() -> Vec<&'static str> {
    REVIEW_BOTS.iter().map(|bot| bot.login).collect()
}

/// The logins whose comments are reviews.
pub fn authors(settings: &ReviewSettings) -> Vec<String> {
    let known = || known_logins().into_iter().map(String::from).collect();
    settings.authors.clone().unwrap_or_else(known)
}

pub fn named(login: &str) -> Option<&'static ReviewBot> {
    REVIEW_BOTS.iter().find(|bot| app_name(bot.login).eq_ignore_ascii_case(app_name(login)))
}

pub fn author_of(post: &Post) -> Option<&'static ReviewBot> {
    named(post.login().filter(|_| post.by_app())?)
}

pub fn by_signature(body: &str) -> Option<&'static ReviewBot> {
    REVIEW_BOTS.iter().find(|bot| matches(bot.signature, body))
}

/// Whether a finding is rated as a minor one, on its own reviewer's scale.
pub fn is_routine(finding: &Finding) -> bool {
    let bot = finding.author.as_deref().and_then(named);
    finding.severity_class() == Some(Severity::Minor)
        || bot.is_some_and(|bot| finding.severity.as_deref() == Some(bot.routine))
}

/// Some bots report problems in the same format as their notices.
pub fn is_notice(bot: &ReviewBot, body: &str) -> bool {
    matches(bot.not_a_review, body) && !matches(bot.problems, body)
}

pub fn matches(pattern: &str, text: &str) -> bool {
    compiled(pattern).is_some_and(|regex| regex.is_match(text))
}

/// A pattern of the table. Each is compiled at its first use, because a pull request has few bots.
pub fn compiled(pattern: &str) -> Option<&'static Regex> {
    static PATTERNS: LazyLock<HashMap<&str, OnceLock<Regex>>> = LazyLock::new(|| {
        let all = REVIEW_BOTS.iter().flat_map(patterns);
        all.map(|pattern| (pattern, OnceLock::new())).collect()
    });
    Some(PATTERNS.get(pattern)?.get_or_init(|| {
        let regex =
            RegexBuilder::new(pattern).case_insensitive(true).multi_line(true).crlf(true).build();
        regex.expect("a pattern in the source is valid")
    }))
}

pub fn patterns(bot: &ReviewBot) -> impl Iterator<Item = &'static str> {
    let ReviewBot { signature, not_a_review, clean, problems, count, sections, skip, .. } = *bot;
    let all = [signature, not_a_review, clean, problems, count, sections, skip];
    all.into_iter().filter(|pattern| !pattern.is_empty())
}
