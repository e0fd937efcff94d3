//! A review as it is posted, in the form that `evidence` reads back. Pure.

use crate::forge::marker;
use crate::journal::{Declined, RunReview, Transaction};
use crate::model::Finding;
use crate::model::text::clip;
use crate::ui::one_line;

const DECLINED_HEADING: &str = "## Declined by the fixer";
const MOST_DECLINED: usize = 20;

/// `run` is the run that made the review, whose last fix may have declined findings.
pub fn render(run: &Transaction, review: &RunReview) -> String {
    let mut parts = vec![format!(
        "# AI Code Review — Round {}\n\nReviewed commit: {}",
        review.round, review.head
    )];
    parts.extend(review.findings.iter().map(finding));
    if review.findings.is_empty() {
        parts.push("No findings.".into());
    }
    if !review.observations.is_empty() {
        parts.push("## Observations".into());
        parts.extend(review.observations.iter().map(|text| without_headings(text)));
    }
    let fix = run.other_jobs().next_back().filter(|job| job.is_pushed());
    let declined = fix.and_then(|job| job.candidate()).map_or(&[][..], |it| &it.declined);
    if !declined.is_empty() {
        parts.push(DECLINED_HEADING.into());
        parts.extend(
            declined.iter().take(MOST_DECLINED).map(|it| format!("- {}", declined_line(it))),
        );
        let more = declined.len().saturating_sub(MOST_DECLINED);
        parts.extend((more > 0).then(|| format!("- and {more} more")));
    }
    parts.join("\n\n")
}

pub fn declined_line(declined: &Declined) -> String {
    format!("{}: {}", declined.finding, declined_reason(declined))
}

/// As it is gated and published.
pub fn declined_reason(declined: &Declined) -> String {
    clip(&one_line(&declined.reason), 400).into()
}

/// The ids of the findings that a posted review lists as declined.
pub fn declined_in_review(text: &str) -> impl Iterator<Item = &str> {
    let list = text.lines().skip_while(|line| *line != DECLINED_HEADING);
    list.filter_map(|line| Some(line.strip_prefix("- ")?.split_once(": ")?.0))
}

pub fn marker(run: &Transaction, review: &RunReview) -> marker::ReviewMarker {
    marker::ReviewMarker {
        transaction: run.id.clone(),
        round: review.round,
        head: review.head.clone(),
    }
}

fn finding(finding: &Finding) -> String {
    let text = finding.text.trim();
    let (title, rest) = match text.split_once('\n') {
        _ if text.starts_with(['`', '~']) && text.contains('\n') => ("See below", text),
        Some(split) => split,
        None => (text, ""),
    };
    let severity = finding.severity.as_deref().unwrap_or("unrated");
    let change = finding.path.as_ref().map(|path| match finding.line {
        Some(line) => format!("`{path}:{line}`"),
        None => format!("`{path}`"),
    });
    let parts = [
        Some(format!("### {} [{severity}] {}", finding.id, title.trim())),
        change,
        Some(without_headings(rest)).filter(|rest| !rest.is_empty()),
        finding.repeats.as_ref().map(|earlier| format!("Repeats {earlier}.")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

/// With a space before it, a line of the reviewer's cannot be read back as a finding of its own.
fn without_headings(text: &str) -> String {
    let indent =
        |line: &str| if line.starts_with('#') { format!(" {line}") } else { line.to_owned() };
    text.trim_matches('\n').trim_end().lines().map(indent).collect::<Vec<_>>().join("\n")
}
