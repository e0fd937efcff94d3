//! Findings as SARIF 2.1.0, with the properties that code scanning services require.
//!
//! The document is uploaded, so it has no character of any secret.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Violation, ViolationKind};

/// Code scanning rejects a document that has more.
pub const MAX_RESULTS: usize = 25_000;
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// `text_file` is the name of the file that `--text` read.
pub fn document(findings: &[Violation], text_file: &str) -> Value {
    let mut rules: Vec<&Violation> = Vec::new();
    let mut occurrences = HashMap::new();
    let results = findings.iter().take(MAX_RESULTS).map(|finding| {
        let rule_index = rules.iter().position(|it| it.rule == finding.rule).unwrap_or_else(|| {
            rules.push(finding);
            rules.len() - 1
        });
        let occurrence = occurrences.entry((&finding.fingerprint, &finding.path)).or_insert(0);
        *occurrence += 1;
        json!({
            "ruleId": finding.rule,
            "ruleIndex": rule_index,
            "level": "error",
            "message": { "text": message(finding) },
            "locations": [{ "physicalLocation": location(finding, text_file) }],
            // The key by which alerts are matched between runs. Like ours, it survives a rebase.
            "partialFingerprints": {
                "primaryLocationLineHash": format!("{}:{occurrence}", finding.fingerprint),
            },
            "properties": { "fingerprint": finding.fingerprint, "commit": finding.commit },
        })
    });
    let results: Vec<_> = results.collect();
    let driver = json!({
        "name": "autoforge",
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": rules.into_iter().map(rule).collect::<Vec<_>>(),
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "columnKind": "utf16CodeUnits", "results": results }],
    })
}

/// What was found, and why it matters.
fn describe(kind: ViolationKind) -> (&'static str, &'static str) {
    match kind {
        ViolationKind::Secret => {
            ("Credential", "Anyone who can read it can use it. Revoke it if it was published.")
        }
        ViolationKind::ClosingKeyword => {
            ("Closing keyword", "It would close or reopen an issue unintentionally.")
        }
        ViolationKind::Mention => ("Mention", "It would notify a person or a team."),
        ViolationKind::Marker => {
            ("Unsafe markup", "It would imitate or hide the text that autoforge appends.")
        }
    }
}

fn rule(finding: &Violation) -> Value {
    let (what, why) = describe(finding.kind);
    let properties = match finding.kind {
        ViolationKind::Secret => {
            json!({ "tags": ["security", "secret"], "security-severity": "8.0" })
        }
        _ => json!({ "problem.severity": "error" }),
    };
    json!({
        "id": finding.rule,
        "name": finding.rule,
        "shortDescription": { "text": format!("{what} ({})", finding.rule) },
        "fullDescription": { "text": format!("{what} found by the rule {}. {why}", finding.rule) },
        "help": {
            "text": format!("{why} To exempt it, add its fingerprint to gate.allow in .autoforge.toml."),
        },
        "defaultConfiguration": { "level": "error" },
        "properties": properties,
    })
}

fn message(finding: &Violation) -> String {
    let Violation { rule, remedy, fingerprint, .. } = finding;
    let part = match (&finding.path, finding.line) {
        (Some(_), Some(_)) => "",
        (Some(_), None) => "a file name in ",
        (None, Some(_)) => "the message of ",
        (None, None) => "a header of ",
    };
    let place = finding.commit.as_ref().map(|commit| format!(" in {part}{}", commit.short()));
    let merged =
        if finding.already_on.is_some() { ", which is already on the default branch" } else { "" };
    let (what, place) = (describe(finding.kind).0, place.unwrap_or_default());
    format!("{what} ({rule}){place}{merged}. To fix it, {remedy}. Fingerprint: {fingerprint}.")
}

fn location(finding: &Violation, text_file: &str) -> Value {
    // A result needs a location to be accepted, so a commit's message gets a path of its own.
    let path = match (&finding.path, &finding.commit) {
        (Some(path), _) => path.clone(),
        (None, Some(commit)) => format!("commit/{commit}"),
        (None, None) => text_file.to_owned(),
    };
    let region = match finding.region.as_ref().filter(|_| finding.line.is_some()) {
        Some(region) => json!({
            "startLine": region.start.line,
            "startColumn": region.start.column,
            "endLine": region.end.line,
            "endColumn": region.end.column,
        }),
        None => json!({ "startLine": finding.line.unwrap_or(1) }),
    };
    let uri = utf8_percent_encode(&path, ESCAPED_IN_PATH).to_string();
    json!({ "artifactLocation": { "uri": uri }, "region": region })
}
