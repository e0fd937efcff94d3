//! The phase `IMPLEMENT`: the first version of a change, from its issue.

use serde_json::{Value, json};

use super::checks::ResultCheck;
use super::{Checkout, ContextFile, JobView, OldAttempt, PhaseSpec};
use crate::agent::Role;
use crate::agent::result::Object;
use crate::engine::CheckOutcome;
use crate::model::Result;

pub(super) static SPEC: PhaseSpec = PhaseSpec {
    role: Role::Agent,
    checkout: Checkout::Kept,
    old_attempt: OldAttempt::Shown,
    context: ContextFile::GOAL_AND_HISTORY,
    prompt: include_str!("prompt.md"),
    by_hand: "build the change and commit it in the worktree, and fill in the result file",
    template,
    check,
};

fn template(view: JobView<'_>) -> Value {
    json!({
        "phase": view.job.spec.phase, "status": "success", "head_sha": "",
        "verification": { "tests_run": [], "tests_passed": true }, "pr_title": "", "pr_body": "",
    })
}

fn check(check: &mut ResultCheck<'_>, result: Option<&Object>) -> Result<Option<CheckOutcome>> {
    check.check_history(true)?;
    Ok(result.map(|result| {
        check.check_claims(result);
        let candidate = check.read_description(result);
        check.check_description(&candidate);
        CheckOutcome::Pass(candidate)
    }))
}
