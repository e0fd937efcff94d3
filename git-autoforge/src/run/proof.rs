//! What a fix has to pass besides validation, and what is said of it afterwards. Pure.

use crate::config::ProofMode;
use crate::engine::{FixSummary, Flow, OnObjection, State, Step, record};
use crate::forge::marker;
use crate::journal::{Event, Job, ProofPlan, ReviewedCommit, Topic};
use crate::model::ChangeRef;

/// A large fix may be the right one, so it is sent back only once, and never rejected.
pub(super) fn ask_for_less(state: State<'_>, job: &Job) -> Flow {
    let excess = job.candidate().map_or(&[][..], |candidate| &candidate.excess);
    if excess.is_empty() || job.was_too_large || job.is_accepted() || !state.can_send_back(job) {
        return Ok(());
    }
    let request = "make the fix smaller, so that it does only what the findings ask. If it cannot \
                   be, answer with it as it is; the reviewer is then told";
    Err(record(Event::Corrected { problems: [excess, &[request.into()]].concat() }))
}

/// Measures an accepted fix against the head that it started from.
pub(super) fn prove(state: State<'_>, job: &Job) -> Flow {
    let start = &job.spec.start;
    // The merge that brings a stack's part up to date is made by git, in no worktree.
    let is_new_work = job.head.as_ref().is_some_and(|head| head != start);
    if !job.is_fix()
        || !is_new_work
        || state.config.proof == ProofMode::Off
        || state.transaction.is_frozen()
        || job.proof.is_some()
    {
        return Ok(());
    }
    let repeats = job.comparison.as_ref().ok_or(Step::Compare)?.repeats.clone();
    let mut findings = job.spec.finding_ids.clone();
    findings.retain(|id| job.candidate().is_some_and(|fix| !fix.declines(id)));
    let reviewed = vec![ReviewedCommit { commit: start.clone(), findings: findings.clone() }];
    // A run works only on a branch that the user can push to, and validates its code anyway.
    let plan = ProofPlan { may_run_old_code: true, reviewed, repeats };
    state.measure(job, &findings, (&plan, start), OnObjection::Pause)
}

/// People who review get no prompt, so they are told in a comment. One that fails is only a warning.
pub(super) fn post_notice(
    state: State<'_>,
    fix: &Job,
    change: &ChangeRef,
    still_open: impl FnOnce() -> Flow,
) -> Flow {
    let notice = FixSummary::of(fix).filter(|_| fix.is_pushed()).and_then(FixSummary::notice);
    let Some((number, text)) = change.number.zip(notice) else { return Ok(()) };
    let marker = marker::Fix { transaction: state.transaction.id.clone(), job: fix.number };
    state.warn_if_failed(state.comment(number, Topic::Fix, (text, marker), still_open)?)
}
