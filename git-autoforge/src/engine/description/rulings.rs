//! The part of a description that lists the dismissed and deferred findings.

use super::{inert, syntax};
use crate::journal::Transaction;
use crate::model::{Finding, RuledOut};
use crate::reviews::gist_of;

/// Together these bound the section, whose bytes the agent cannot cut.
pub(super) const MOST_LISTED: usize = 30;
pub(super) const MOST_BYTES: usize = 200;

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
    let (text, reason) = gist_of(ruled_out, MOST_BYTES);
    let reason = reason.map(|reason| format!("\n  Reason: {}", inert(&reason))).unwrap_or_default();
    format!(
        "- {} {}: {}{reason}",
        link(&ruled_out.finding),
        ruled_out.ruling.as_str(),
        inert(&text)
    )
}

/// A finding's id, as a link to its comment if it has one.
pub(super) fn link(finding: &Finding) -> String {
    // A finding from a file has its path here.
    let is_link = |url: &&String| {
        url.starts_with("http") && !url.contains(|c: char| c.is_whitespace() || "()<>".contains(c))
    };
    let id = inert(&finding.id);
    finding.url.as_ref().filter(is_link).map_or(id.clone(), |url| format!("[{id}]({url})"))
}
