//! The part of a description that lists the dismissed and deferred findings.

use super::{inert, syntax};
use crate::journal::Transaction;
use crate::model::RuledOut;
use crate::reviews::gist_of;

/// Together these bound the section, whose bytes the agent cannot cut.
const MOST_LISTED: usize = 30;
const MOST_BYTES: usize = 200;

pub(super) fn section(transaction: &Transaction) -> Option<String> {
    let all = &transaction.main_job()?.spec.ruled_out;
    let mut lines: Vec<_> = all.iter().take(MOST_LISTED).map(line).collect();
    if all.len() > MOST_LISTED {
        lines.push(format!(
            "- and {} more, which `git autoforge findings` lists",
            all.len() - MOST_LISTED
        ));
    }
    let lines = syntax(transaction).without_actions(&lines.join("\n"));
    (!all.is_empty()).then(|| format!("Findings that were dismissed or deferred:\n\n{lines}"))
}

fn line(ruled_out: &RuledOut) -> String {
    let (id, (text, reason)) = (inert(&ruled_out.finding.id), gist_of(ruled_out, MOST_BYTES));
    // A finding from a file has its path here.
    let is_link = |url: &&String| {
        url.starts_with("http") && !url.contains(|c: char| c.is_whitespace() || "()<>".contains(c))
    };
    let name = match ruled_out.finding.url.as_ref().filter(is_link) {
        Some(url) => format!("[{id}]({url})"),
        None => id,
    };
    let reason = reason.map(|reason| format!("\n  Reason: {}", inert(&reason))).unwrap_or_default();
    format!("- {name} {}: {}{reason}", ruled_out.ruling.as_str(), inert(&text))
}
