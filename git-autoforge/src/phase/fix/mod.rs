//! The phase `FIX`: answer the open findings, with commits or with reasons.

mod merge;
mod size;

use serde_json::{Value, json};

pub use self::size::FixWork;
use super::checks::{ResultCheck, known_finding, text_violations, violations_in};
use super::claims::{read_explanations, read_tests};
use super::review::comment;
use super::{Checkout, ContextFile, JobView, OldAttempt, PhaseSpec};
use crate::agent::Role;
use crate::agent::result::{Fields, Object};
use crate::engine::CheckOutcome;
use crate::journal::{Candidate, Declined, Fixed};
use crate::model::Result;

pub(super) static SPEC: PhaseSpec = PhaseSpec {
    role: Role::Agent,
    checkout: Checkout::Kept,
    old_attempt: OldAttempt::Shown,
    context: ContextFile::GOAL_AND_HISTORY,
    prompt: include_str!("prompt.md"),
    by_hand: "commit a fix in the worktree for each finding or decline it, and fill in the result file",
    template,
    check,
};

fn template(view: JobView<'_>) -> Value {
    json!({
        "phase": view.job.spec.phase, "status": "success", "head_sha": "",
        "verification": { "tests_run": [], "tests_passed": true }, "fixed": [], "declined": [],
        "old_tests": [],
    })
}

fn check(check: &mut ResultCheck<'_>, result: Option<&Object>) -> Result<Option<CheckOutcome>> {
    let (view, mut candidate) = (check.view, Candidate::at(check.head.clone()));
    if check.check_history(false)? {
        merge::check_conflicts(check)?;
        if view.workspace.proves() && *check.head != view.job.spec.start {
            candidate.excess = size::excess(view, check.head)?;
        }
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
    let is_declined = |id: &String| declined.iter().any(|it| it.finding == *id);
    let read_fixed = |row: &mut Fields<'_>| {
        let (finding, tests) = (known_finding(row, "finding", &spec.finding_ids), read_tests(row));
        if finding.as_ref().is_some_and(is_declined) {
            row.report("finding", "is declined too");
        }
        Some(Fixed { finding: finding?, tests: tests? })
    };
    if view.workspace.proves() {
        if fields.has("fixed") {
            candidate.fixed = fields.rows("fixed", read_fixed).unwrap_or_default();
        }
        let (commits, place) = ([&spec.start, &spec.base], "of the commit that you started from");
        candidate.old_tests = read_explanations(&mut fields, view, commits, place)?;
    }
    check.corrections.extend(text_violations(view, &candidate));
    for (index, it) in declined.iter().enumerate() {
        let field = format!("declined[{index}]");
        check.corrections.extend(violations_in(check.view, &field, &comment::declined_line(it)));
    }
    if *check.head == spec.start && !spec.finding_ids.iter().all(is_declined) {
        check
            .corrections
            .push("nothing was committed, yet not every finding is declined with a reason".into());
    }
    Ok(Some(CheckOutcome::Pass(Candidate { declined, ..candidate })))
}
