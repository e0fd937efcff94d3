//! The results that a run's phases ask for, and the acceptance rules that are their own.

use serde_json::{Value, json};

use crate::agent::result::{Fields, Object};
use crate::engine::CheckOutcome;
use crate::engine::description::MAX_DESCRIPTION_BYTES;
use crate::forge::marker::Marker;
use crate::job::{JobDirs, PhaseSpec};
use crate::journal::{Candidate, Declined, Review};
use crate::model::{Finding, Phase, Result};
use crate::phase::ReplanPhase;
use crate::phase::checks::{ResultCheck, violations_in};
use crate::phase::review::comment;

pub struct RunPhases;

impl PhaseSpec for RunPhases {
    fn result_template(&self, dirs: &JobDirs<'_>) -> Value {
        let phase = dirs.job.spec.phase;
        let verification = json!({ "tests_run": [], "tests_passed": true });
        match phase {
            Phase::ReplanReexecute => ReplanPhase.result_template(dirs),
            Phase::Implement => json!({
                "phase": phase, "status": "success", "head_sha": "", "verification": verification, "pr_title": "", "pr_body": "",
            }),
            Phase::Review => json!({
                "phase": phase, "status": "success",
                "findings": [{ "severity": "major", "text": "", "path": null, "line": null, "repeats": null }],
                "observations": [],
            }),
            Phase::Fix => json!({
                "phase": phase, "status": "success", "head_sha": "", "verification": verification,
                "declined": [],
            }),
        }
    }

    fn judge(
        &self,
        check: &mut ResultCheck<'_>,
        result: Option<&Object>,
    ) -> Result<Option<CheckOutcome>> {
        match check.dirs.job.spec.phase {
            Phase::ReplanReexecute => ReplanPhase.judge(check, result),
            Phase::Implement => judge_implementation(check, result),
            Phase::Review => Ok(result.and_then(|result| judge_review(check, result))),
            Phase::Fix => judge_fix(check, result),
        }
    }
}

fn judge_implementation(
    check: &mut ResultCheck<'_>,
    result: Option<&Object>,
) -> Result<Option<CheckOutcome>> {
    check.check_history(true)?;
    Ok(result.map(|result| {
        check.check_claims(result);
        let candidate = check.read_description(result);
        check.check_description(&candidate);
        CheckOutcome::Pass(candidate)
    }))
}

fn judge_fix(check: &mut ResultCheck<'_>, result: Option<&Object>) -> Result<Option<CheckOutcome>> {
    check.check_history(false)?;
    let Some(result) = result else { return Ok(None) };
    check.check_claims(result);
    let spec = &check.dirs.job.spec;
    let mut fields = Fields::of(result, &mut check.corrections);
    let read_row = |row: &mut Fields<'_>| {
        let (finding, reason) =
            (known_finding(row, "finding", &spec.finding_ids), row.words("reason"));
        Some(Declined { finding: finding?, reason: reason? })
    };
    let declined = if fields.has("declined") {
        fields.rows("declined", read_row).unwrap_or_default()
    } else {
        Vec::new()
    };
    for (index, it) in declined.iter().enumerate() {
        let field = format!("declined[{index}]");
        check.corrections.extend(violations_in(check.dirs, &field, &comment::declined_line(it)));
    }
    let is_declined = |id: &String| declined.iter().any(|it| it.finding == *id);
    if *check.head == spec.start && !spec.finding_ids.iter().all(is_declined) {
        check
            .corrections
            .push("nothing was committed, yet not every finding is declined with a reason".into());
    }
    Ok(Some(CheckOutcome::Pass(Candidate { declined, ..Candidate::at(check.head.clone()) })))
}

fn judge_review(check: &mut ResultCheck<'_>, result: &Object) -> Option<CheckOutcome> {
    let spec = &check.dirs.job.spec;
    let mut fields = Fields::of(result, &mut check.corrections);
    if fields.has("head_sha") {
        fields.echo("head_sha", spec.start.as_str());
    }
    let observations =
        if fields.has("observations") { fields.texts("observations") } else { Some(Vec::new()) };
    let findings = fields.rows("findings", |row| read_finding(row, &spec.finding_ids))?;
    let round = spec.round;
    let numbered = findings.into_iter().zip(1..).map(|(finding, n)| Finding {
        id: format!("R{round}-F{n}"),
        round,
        ..finding
    });
    let review = Review {
        round,
        head: spec.start.clone(),
        findings: numbered.collect(),
        observations: observations?,
    };
    check.corrections.extend(review_violations(check.dirs, &review));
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

fn known_finding(row: &mut Fields<'_>, name: &str, ids: &[String]) -> Option<String> {
    let id = row.text(name).filter(|id| name != "repeats" || !id.is_empty())?;
    if !ids.contains(&id) {
        row.report(name, format!("is {id:?}, which is not the id of a finding in findings.json"));
    }
    Some(id)
}

/// Each text by itself, so that none leaves a fence for the next to close, and then all as posted.
fn review_violations(dirs: &JobDirs<'_>, review: &Review) -> Vec<String> {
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
        .flat_map(|(field, text)| violations_in(dirs, &field, text))
        .collect();
    let posted = comment::render(dirs.transaction, review);
    if violations.is_empty() {
        violations = violations_in(dirs, "review, as it would be posted", &posted);
    }
    let size =
        posted.len() + comment::marker(dirs.transaction, review).render().len() + "\n\n\n".len();
    if size > MAX_DESCRIPTION_BYTES {
        violations.push(format!("the review is too long for one comment: {size} bytes, where {MAX_DESCRIPTION_BYTES} are allowed"));
    }
    violations
}
