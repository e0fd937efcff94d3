//! The gate's report, in words.

use crate::config;
use crate::gate::{Reference, Report, Violation, ViolationKind};
use crate::ui::program_name;

const MAX_SHOWN: usize = 100;

/// The findings, then the issues that would be closed or reopened.
pub fn describe(report: &Report) -> Vec<String> {
    let mut paragraphs: Vec<_> =
        report.findings.iter().take(MAX_SHOWN).map(describe_finding).collect();
    if report.findings.len() > MAX_SHOWN {
        let more = report.findings.len() - MAX_SHOWN;
        paragraphs.push(format!(
            "And {more} more. To list them all, run `{} check --json`.",
            program_name()
        ));
    }
    for references in [&report.closes, &report.reopens] {
        let Some(verb) = references.first().map(|first| first.action.verb()) else { continue };
        let issues: Vec<_> = references.iter().map(Reference::to_string).collect();
        paragraphs.push(format!("On the default branch, this would {verb} {}.", issues.join(", ")));
    }
    paragraphs
}

fn describe_finding(finding: &Violation) -> String {
    let by_fingerprint = format!("add \"{}\" to gate.allow", finding.fingerprint);
    let by_mark = match finding.kind {
        _ if finding.commit.is_none() || finding.line.is_none() => "",
        ViolationKind::Secret if finding.already_on.is_none() => {
            ", or mark the line autoforge:allow in that commit"
        }
        _ => "",
    };
    format!(
        "{}: {}\n  fix:    {}\n  exempt: {by_fingerprint} in {}{by_mark}",
        finding.place(),
        finding.problem,
        finding.remedy,
        config::FILE_NAME,
    )
}
