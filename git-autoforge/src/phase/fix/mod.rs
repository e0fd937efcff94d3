//! The phase `FIX`: answer the open findings, with commits or with reasons.

mod merge;

use serde_json::{Value, json};

use super::checks::{ResultCheck, known_finding, violations_in};
use super::review::comment;
use super::{Checkout, ContextFile, JobView, OldAttempt, PhaseSpec};
use crate::agent::Role;
use crate::agent::result::{Fields, Object};
use crate::engine::CheckOutcome;
use crate::journal::{Candidate, Declined};
use crate::model::Result;

pub(super) static SPEC: PhaseSpec = PhaseSpec {
    role: Role::Agent,
    checkout: Checkout::Kept,
    old_attempt: OldAttempt::Shown,
    context: ContextFile::GOAL_AND_HISTORY,
    prompt: include_str!("prompt.md"),
    template,
    check,
};

fn template(view: JobView<'_>) -> Value {
    json!({
        "phase": view.job.spec.phase, "status": "success", "head_sha": "",
        "verification": { "tests_run": [], "tests_passed": true }, "declined": [],
    })
}

fn check(check: &mut ResultCheck<'_>, result: Option<&Object>) -> Result<Option<CheckOutcome>> {
    if check.check_history(false)? {
        merge::check_conflicts(check)?;
    }
    let Some(result) = result else { return Ok(None) };
    check.check_claims(result);
    let spec = &check.view.job.spec;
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
        check.corrections.extend(violations_in(check.view, &field, &comment::declined_line(it)));
    }
    let is_declined = |id: &String| declined.iter().any(|it| it.finding == *id);
    if *check.head == spec.start && !spec.finding_ids.iter().all(is_declined) {
        check
            .corrections
            .push("nothing was committed, yet not every finding is declined with a reason".into());
    }
    Ok(Some(CheckOutcome::Pass(Candidate { declined, ..Candidate::at(check.head.clone()) })))
}
