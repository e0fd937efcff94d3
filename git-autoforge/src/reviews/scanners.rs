//! Scanners, which report the same lint again on every push.

use std::collections::{HashMap, HashSet};

use super::markup;
use crate::forge::discussion::{Discussion, Thread};

/// The threads in which an app that is no reviewer repeats its own words from an earlier head, by
/// the id of their first post. Those on the present head are not among them, as they are still open.
pub fn repeated_lints<'a>(discussion: &'a Discussion, authors: &[String]) -> HashSet<&'a str> {
    let by_a_scanner =
        |thread: &&Thread| thread.opening.by_app() && !thread.opening.by_one_of(authors);
    let mut threads: Vec<_> = discussion.threads.iter().filter(by_a_scanner).collect();
    threads.sort_by_key(|thread| thread.opening.at);
    let mut first_seen_on = HashMap::new();
    threads.retain(|thread| {
        let commit = thread.commit.as_deref();
        let first =
            first_seen_on.entry((thread.opening.login(), lint_of(thread))).or_insert(commit);
        commit != *first && commit.is_some_and(|commit| commit != discussion.head.as_str())
    });
    threads.into_iter().map(|thread| thread.opening.id.as_str()).collect()
}

/// Its message, without the links that name each alert, and without the advice below a rule.
fn lint_of(thread: &Thread) -> String {
    let message = thread.opening.body.split("\n---").next().unwrap_or_default();
    let text = markup::plain(message);
    pattern!(r"\]\([^)]*\)|https?://\S+|<[^>]*>|\s").replace_all(&text, "").into_owned()
}
