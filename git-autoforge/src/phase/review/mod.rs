//! The phase `REVIEW`: judge one head, in a checkout that is thrown away.

pub mod comment;

use serde_json::{Value, json};

use super::checks::{ResultCheck, known_finding, violations_in};
use super::{Checkout, ContextFile, JobView, OldAttempt, PhaseSpec};
use crate::agent::Role;
use crate::agent::result::{Fields, Object};
use crate::engine::CheckOutcome;
use crate::engine::description;
use crate::forge::marker::Marker;
use crate::journal::RunReview;
use crate::model::{AuthorRole, Finding, Phase, Result};

pub(super) static SPEC: PhaseSpec = PhaseSpec {
    role: Role::Reviewer,
    checkout: Checkout::Disposable,
    old_attempt: OldAttempt::Shown,
    context: &[
        ContextFile::Issue,
        ContextFile::Epic,
        ContextFile::PullRequest,
        ContextFile::Findings,
        ContextFile::Observations,
        ContextFile::Failures,
        ContextFile::Declined,
        ContextFile::Claimed,
        ContextFile::Proof,
    ],
    prompt: include_str!("prompt.md"),
    by_hand: "review the change in the worktree, and list your findings in the result file; there is nothing to commit",
    template,
    check,
};

fn template(view: JobView<'_>) -> Value {
    json!({
        "phase": view.job.spec.phase, "status": "success",
        "findings": [{ "severity": "major", "text": "", "path": null, "line": null, "repeats": null }],
        "observations": [],
    })
}

/// For the prompt: the head of the run's last review, and what has changed since.
pub fn since_last_round(view: JobView<'_>) -> Result<Option<Value>> {
    let (repo, spec) = (&view.workspace.repo, &view.job.spec);
    let last = view.transaction.reviews().last().filter(|_| spec.phase == Phase::Review);
    // Another clone may have reviewed a commit that was force-pushed away.
    let Some(last) = last.filter(|last| repo.has_commit(&last.head) == Ok(true)) else {
        return Ok(None);
    };
    let files = repo.diffstat(&last.head, &spec.start)?;
    Ok(Some(json!({ "round": last.round, "head": last.head, "files": files })))
}

fn check(check: &mut ResultCheck<'_>, result: Option<&Object>) -> Result<Option<CheckOutcome>> {
    Ok(result.and_then(|result| read_review(check, result)))
}

fn read_review(check: &mut ResultCheck<'_>, result: &Object) -> Option<CheckOutcome> {
    let spec = &check.view.job.spec;
    let mut fields = Fields::of(result, &mut check.corrections);
    if fields.has("head_sha") {
        fields.echo("head_sha", spec.start.as_str());
    }
    let observations =
        if fields.has("observations") { fields.texts("observations") } else { Some(Vec::new()) };
    let findings = fields.rows("findings", |row| read_finding(row, &spec.finding_ids))?;
    let round = spec.round;
    let role = if check.view.job.by_hand { AuthorRole::Maintainer } else { AuthorRole::Bot };
    let numbered = findings.into_iter().zip(1..).map(|(finding, n)| Finding {
        id: format!("R{round}-F{n}"),
        round,
        role: Some(role),
        ..finding
    });
    let review = RunReview {
        round,
        head: spec.start.clone(),
        findings: numbered.collect(),
        observations: observations?,
    };
    check.corrections.extend(review_violations(check.view, &review));
    Some(CheckOutcome::Reviewed(review))
}

fn read_finding(row: &mut Fields<'_>, earlier: &[String]) -> Option<Finding> {
    let (severity, text) = (row.words("severity"), row.words("text"));
    if severity.as_ref().is_some_and(|it| {
        it.len() > 20 || !it.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    }) {
        row.report("severity", "must be one short word, such as blocker, major or minor");
    }
    let path = row.has("path").then(|| row.text("path")).flatten().filter(|path| !path.is_empty());
    if path.as_ref().is_some_and(|path| path.contains(|c: char| c == '`' || c.is_control())) {
        row.report("path", "must be a plain path, on one line");
    }
    Some(Finding {
        line: row.has("line").then(|| row.count("line")).flatten(),
        repeats: row.has("repeats").then(|| known_finding(row, "repeats", earlier)).flatten(),
        severity: Some(severity?.to_lowercase()),
        text: text?,
        path,
        ..Finding::default()
    })
}

/// Each text by itself, so that none leaves a fence for the next to close, and then all as posted.
fn review_violations(view: JobView<'_>, review: &RunReview) -> Vec<String> {
    let findings = review
        .findings
        .iter()
        .enumerate()
        .map(|(index, it)| (format!("findings[{index}].text"), &it.text));
    let observations = review
        .observations
        .iter()
        .enumerate()
        .map(|(index, text)| (format!("observations[{index}]"), text));
    let mut violations: Vec<_> = findings
        .chain(observations)
        .flat_map(|(field, text)| violations_in(view, &field, text))
        .collect();
    let posted = comment::render(view.transaction, review);
    if violations.is_empty() {
        violations = violations_in(view, "review, as it would be posted", &posted);
    }
    let size =
        posted.len() + comment::marker(view.transaction, review).render().len() + "\n\n\n".len();
    let most = description::limits(view.transaction).description_bytes;
    if size > most {
        violations.push(format!(
            "the review is too long for one comment: {size} bytes, where {most} are allowed"
        ));
    }
    violations
}
