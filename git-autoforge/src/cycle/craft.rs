//! The results that a run's phases ask for, and the acceptance rules that are their own.

use serde_json::{Value, json};

use super::comment;
use crate::agent::result::{Fields, Object};
use crate::change::accept::{Exam, objections_to};
use crate::change::description::MAX_DESCRIPTION_BYTES;
use crate::change::{Craft, Job, Verdict};
use crate::forge::marker::Marker;
use crate::journal::{Candidate, Declined, Review};
use crate::model::{Finding, Phase, Result};
use crate::replan::Replanning;

pub struct Cycling;

impl Craft for Cycling {
    fn result_template(&self, job: &Job<'_>) -> Value {
        let phase = job.work.assignment.phase;
        let verification = json!({ "tests_run": [], "tests_passed": true });
        match phase {
            Phase::ReplanReexecute => Replanning.result_template(job),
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

    fn judge(&self, exam: &mut Exam<'_>, result: Option<&Object>) -> Result<Option<Verdict>> {
        match exam.job.work.assignment.phase {
            Phase::ReplanReexecute => Replanning.judge(exam, result),
            Phase::Implement => judge_implementation(exam, result),
            Phase::Review => Ok(result.and_then(|result| judge_review(exam, result))),
            Phase::Fix => judge_fix(exam, result),
        }
    }
}

fn judge_implementation(exam: &mut Exam<'_>, result: Option<&Object>) -> Result<Option<Verdict>> {
    exam.check_history(true)?;
    Ok(result.map(|result| {
        exam.check_claims(result);
        let candidate = exam.read_description(result);
        exam.check_description(&candidate);
        Verdict::Pass(candidate)
    }))
}

fn judge_fix(exam: &mut Exam<'_>, result: Option<&Object>) -> Result<Option<Verdict>> {
    exam.check_history(false)?;
    let Some(result) = result else { return Ok(None) };
    exam.check_claims(result);
    let assignment = &exam.job.work.assignment;
    let mut fields = Fields::of(result, &mut exam.corrections);
    let read_row = |row: &mut Fields<'_>| {
        let (finding, reason) =
            (known_finding(row, "finding", &assignment.finding_ids), row.words("reason"));
        Some(Declined { finding: finding?, reason: reason? })
    };
    let declined = if fields.has("declined") {
        fields.rows("declined", read_row).unwrap_or_default()
    } else {
        Vec::new()
    };
    for (index, it) in declined.iter().enumerate() {
        let field = format!("declined[{index}]");
        exam.corrections.extend(objections_to(exam.job, &field, &comment::declined_line(it)));
    }
    let is_declined = |id: &String| declined.iter().any(|it| it.finding == *id);
    if *exam.head == assignment.start && !assignment.finding_ids.iter().all(is_declined) {
        exam.corrections
            .push("nothing was committed, yet not every finding is declined with a reason".into());
    }
    Ok(Some(Verdict::Pass(Candidate { declined, ..Candidate::at(exam.head.clone()) })))
}

fn judge_review(exam: &mut Exam<'_>, result: &Object) -> Option<Verdict> {
    let assignment = &exam.job.work.assignment;
    let mut fields = Fields::of(result, &mut exam.corrections);
    if fields.has("head_sha") {
        fields.echo("head_sha", assignment.start.as_str());
    }
    let observations =
        if fields.has("observations") { fields.texts("observations") } else { Some(Vec::new()) };
    let findings = fields.rows("findings", |row| read_finding(row, &assignment.finding_ids))?;
    let round = assignment.round;
    let numbered = findings.into_iter().zip(1..).map(|(finding, n)| Finding {
        id: format!("R{round}-F{n}"),
        round,
        ..finding
    });
    let review = Review {
        round,
        head: assignment.start.clone(),
        findings: numbered.collect(),
        observations: observations?,
    };
    exam.corrections.extend(review_objections(exam.job, &review));
    Some(Verdict::Reviewed(review))
}

fn read_finding(row: &mut Fields<'_>, earlier: &[String]) -> Option<Finding> {
    let (severity, text) = (row.words("severity"), row.words("text"));
    if severity.as_ref().is_some_and(|it| {
        it.len() > 20 || !it.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    }) {
        row.complain("severity", "must be one short word, such as blocker, major or minor");
    }
    let path = row.has("path").then(|| row.text("path")).flatten().filter(|path| !path.is_empty());
    if path.as_ref().is_some_and(|path| path.contains(|c: char| c == '`' || c.is_control())) {
        row.complain("path", "must be a plain path, on one line");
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
        row.complain(name, format!("is {id:?}, which is not the id of a finding in findings.json"));
    }
    Some(id)
}

/// Each text by itself, so that none leaves a fence for the next to close, and then all as posted.
fn review_objections(job: &Job<'_>, review: &Review) -> Vec<String> {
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
    let mut objections: Vec<_> = findings
        .chain(observations)
        .flat_map(|(field, text)| objections_to(job, &field, text))
        .collect();
    let posted = comment::render(job.transaction, review);
    if objections.is_empty() {
        objections = objections_to(job, "review, as it would be posted", &posted);
    }
    let size =
        posted.len() + comment::marker(job.transaction, review).render().len() + "\n\n\n".len();
    if size > MAX_DESCRIPTION_BYTES {
        objections.push(format!("the review is too long for one comment: {size} bytes, where {MAX_DESCRIPTION_BYTES} are allowed"));
    }
    objections
}
