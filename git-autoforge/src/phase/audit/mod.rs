//! The phase `AUDIT`: a second agent judges a replacement against the old findings.

use serde_json::{Value, json};

use super::checks::{ResultCheck, known_finding, some_of};
use super::{Checkout, ContextFile, JobView, OldAttempt, PhaseSpec};
use crate::agent::Role;
use crate::agent::result::{Fields, Object};
use crate::engine::CheckOutcome;
use crate::journal::{Audit, AuditedFinding};
use crate::model::Result;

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
        ContextFile::OldTests,
        ContextFile::OldDiff,
        ContextFile::Proof,
    ],
    prompt: include_str!("prompt.md"),
    by_hand: "judge whether the change in the worktree resolves each finding, and say so in the result file; there is nothing to commit",
    template,
    check,
};

fn template(view: JobView<'_>) -> Value {
    json!({
        "phase": view.job.spec.phase, "status": "success",
        "audit": [{ "finding": "<id>", "resolved": true, "evidence": "" }], "missing": [],
    })
}

fn check(check: &mut ResultCheck<'_>, result: Option<&Object>) -> Result<Option<CheckOutcome>> {
    Ok(result.and_then(|result| read_audit(check, result)).map(CheckOutcome::Audited))
}

fn read_audit(check: &mut ResultCheck<'_>, result: &Object) -> Option<Audit> {
    let ids = &check.view.job.spec.finding_ids;
    let mut fields = Fields::of(result, &mut check.corrections);
    let missing = if fields.has("missing") { fields.texts("missing") } else { Some(Vec::new()) };
    let mut findings = fields.rows("audit", |row| {
        let (finding, resolved) = (known_finding(row, "finding", ids), row.flag("resolved"));
        let evidence = row.words("evidence");
        Some(AuditedFinding { finding: finding?, resolved: resolved?, evidence: evidence? })
    })?;
    // Of two rows on one finding, the one that objects counts.
    findings.sort_by(|a, b| (&a.finding, a.resolved).cmp(&(&b.finding, b.resolved)));
    findings.dedup_by(|a, b| a.finding == b.finding);
    let is_left_out = |id: &&String| findings.binary_search_by(|it| it.finding.cmp(id)).is_err();
    let left_out: Vec<_> = ids.iter().filter(is_left_out).collect();
    if !left_out.is_empty() {
        fields.report("audit", format!("is incomplete: it has no row for {}", some_of(&left_out)));
    }
    let missing: Vec<_> = missing?.into_iter().filter(|text| !text.trim().is_empty()).collect();
    Some(Audit { findings, missing, ..Audit::default() })
}
