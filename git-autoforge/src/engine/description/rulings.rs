//! The part of a description that lists the dismissed and deferred findings.

use super::inert;
use crate::gate::Syntax;
use crate::model::text::clip;
use crate::model::{Finding, RuledOut};
use crate::reviews::gist_of;
use crate::triage;
use crate::ui::one_line;

/// Together these bound the section, whose bytes the agent cannot cut.
const MOST_LISTED: usize = 30;
const MOST_BYTES: usize = 200;

pub(super) fn section(all: &[RuledOut], syntax: &Syntax) -> Option<String> {
    let mut lines: Vec<_> = all.iter().take(MOST_LISTED).map(line).collect();
    if all.len() > MOST_LISTED {
        lines.push(format!(
            "- and {} more, which `git autoforge findings` lists",
            all.len() - MOST_LISTED
        ));
    }
    let lines = syntax.without_actions(&lines.join("\n"));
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
    let id = inert(&finding.id);
    finding.link().map_or(id.clone(), |url| format!("[{id}]({url})"))
}

/// An item of a list of deferred findings.
pub fn deferred_line(finding: &Finding) -> String {
    let place = finding.path.as_ref().map(|path| match finding.line {
        Some(line) => format!(" ({path}:{line})"),
        None => format!(" ({path})"),
    });
    let severity = finding.severity.as_ref().map(|word| format!(", {word}")).unwrap_or_default();
    let title = triage::title(&finding.text);
    let text = format!("{}{severity}: {title}{}", finding.id, place.unwrap_or_default());
    let link = finding.link().map(|url| format!(" ([comment]({url}))"));
    format!("- {}{}", inert(&one_line(&clip(&text, 300))), link.unwrap_or_default())
}
