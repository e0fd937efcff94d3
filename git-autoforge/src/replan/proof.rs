//! The proof and the audit between a replan's validation and its publishing, and what follows from them. Pure.

use crate::config::ProofMode;
use crate::engine::{Flow, OnObjection, ProofSummary, State, Step, pause_for, record};
use crate::journal::{Audit, Concern, Effect, Event, Job, JobSpec, OldChange, Proof};
use crate::model::text::digest;
use crate::model::{CommitId, Phase};
use crate::ui::program_name;

/// Tests the accepted candidate, has it audited, and stops if there is an objection to it.
pub fn prove<'a>(
    state: State<'a>,
    job: &'a Job,
    old: &'a OldChange,
    on_objection: OnObjection,
) -> Flow {
    let transaction = state.transaction;
    let is_wanted = state.config.proof != ProofMode::Off && !transaction.approved;
    if let Some(audit) = transaction.job().filter(|current| current.is_audit()) {
        return Err(run_audit(state, audit, is_wanted));
    }
    let (true, Some(candidate)) = (is_wanted, job.candidate()) else { return Ok(()) };
    let Some(proof) = &job.proof else {
        let old_code = (&transaction.plan.proof, &old.head);
        return state.measure(job, &job.spec.finding_ids, old_code, on_objection);
    };
    match &job.audit {
        None if state.wants_audit()? => {
            let spec =
                JobSpec { phase: Phase::Audit, start: candidate.head.clone(), ..job.spec.clone() };
            return Err(record(Event::Assigned { spec }));
        }
        Some(audit) if state.can_send_back(job) => {
            let problems = audit_problems(proof, audit);
            if !problems.is_empty() {
                return Err(record(Event::Corrected { problems }));
            }
        }
        _ => {}
    }
    check_objections(state, job, &candidate.head, on_objection)
}

/// An auditor that gives no judgement ends its own job. That is then an objection, not a rejection.
fn run_audit(state: State<'_>, job: &Job, is_wanted: bool) -> Step {
    let unfinished = |why: String, turned_off| {
        let audit = Audit { unfinished: Some(why), turned_off, ..Audit::default() };
        record(Event::Audited { audit })
    };
    let may_stop = !state.transaction.is_running_something();
    match state.wants_audit() {
        Ok(is_on) if may_stop && !(is_on && is_wanted) => {
            return unfinished("it was turned off".into(), true);
        }
        Ok(_) => {}
        Err(step) => return step,
    }
    match state.implement(job) {
        Err(Step::Record(event)) => match *event {
            Event::Rejected { problems } => unfinished(problems.join("\n"), false),
            Event::Blocked { report } => unfinished(report.to_string(), false),
            other => record(other),
        },
        Err(step) => step,
        Ok(()) => unfinished("the journal has no result of it".into(), false),
    }
}

/// What the agent has itself called unresolved is for a person to decide, not for it to retry.
fn audit_problems(proof: &Proof, audit: &Audit) -> Vec<String> {
    let open = audit
        .findings
        .iter()
        .filter(|it| !it.resolved && proof.unresolved().all(|id| *id != it.finding));
    let open =
        open.map(|it| format!("the audit finds {} not resolved: {}", it.finding, it.evidence));
    open.chain(audit.missing.iter().map(|text| format!("the audit objects: {text}"))).collect()
}

fn check_objections(
    state: State<'_>,
    job: &Job,
    head: &CommitId,
    on_objection: OnObjection,
) -> Flow {
    let required = state.config.proof == ProofMode::Require;
    let objections =
        ProofSummary::of(state.transaction).map(|it| it.objections(required)).unwrap_or_default();
    if objections.is_empty() {
        return Ok(());
    }
    if on_objection == OnObjection::Reject {
        return Err(record(Event::Rejected { problems: objections }));
    }
    // `--force` sets aside exactly what a pause has shown, and never works in advance.
    let concern =
        Concern::Objections { head: head.clone(), digest: digest(&objections.concat()), required };
    if state.transaction.waived.contains(&concern) {
        return Ok(());
    }
    state.apply_force(&concern)?;
    let is_test_of_head =
        |effect: &Effect| matches!(effect, Effect::Test { commit, .. } if commit == head);
    let output = job.invocations.iter().rfind(|it| is_test_of_head(&it.effect));
    let output = output.map(|it| {
        format!(
            "\nThe tests' output: {program} log --invocation {}",
            it.id,
            program = program_name()
        )
    });
    let reason = format!(
        "the evidence does not support the replacement (replan.proof is {}), so nothing was published:\n  - {}{}\n\
         Fix it in the worktree and continue with --retry, or publish it as it is with --force; its description then says so.",
        if required { "require" } else { "check" },
        objections.join("\n  - "),
        output.unwrap_or_default(),
    );
    Err(pause_for(concern, reason))
}
