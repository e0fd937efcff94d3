//! The phase `DESIGN`: an agent designs the change before it has seen anything of the old attempt.

use serde_json::{Value, json};

use super::checks::ResultCheck;
use super::{Checkout, ContextFile, JobView, OldAttempt, PhaseSpec};
use crate::agent::Role;
use crate::agent::result::{Fields, Object};
use crate::engine::CheckOutcome;
use crate::model::Result;

/// The design is journaled, and quoted whole in the next prompt.
pub const MAX_DESIGN_CHARS: usize = 60_000;

pub(super) static SPEC: PhaseSpec = PhaseSpec {
    role: Role::Agent,
    checkout: Checkout::Borrowed,
    old_attempt: OldAttempt::Hidden,
    context: &[ContextFile::Issue, ContextFile::Epic, ContextFile::Design],
    prompt: include_str!("prompt.md"),
    by_hand: "and write the design in Markdown",
    template,
    check,
};

fn template(view: JobView<'_>) -> Value {
    json!({ "phase": view.job.spec.phase, "status": "success", "design": "" })
}

fn check(check: &mut ResultCheck<'_>, result: Option<&Object>) -> Result<Option<CheckOutcome>> {
    let Some(result) = result else { return Ok(None) };
    let mut fields = Fields::of(result, &mut check.corrections);
    let design = fields.words("design").map(|text| text.trim().replace("\r\n", "\n"));
    if let Some(problem) = design.as_deref().and_then(design_is_too_long) {
        fields.report("design", problem);
    }
    Ok(design.map(CheckOutcome::Designed))
}

/// Completes "the design …".
pub fn design_is_too_long(design: &str) -> Option<String> {
    let length = design.chars().count();
    (length > MAX_DESIGN_CHARS)
        .then(|| format!("is too long: {length} characters, where {MAX_DESIGN_CHARS} are allowed"))
}
