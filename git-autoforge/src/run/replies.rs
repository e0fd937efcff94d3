//! One reply in each thread that a fix answered or declined. Pure.

use std::collections::BTreeMap;

use crate::engine::{FixSummary, Flow, State};
use crate::forge::discussion::Thread;
use crate::forge::marker::{self, Marker};
use crate::journal::{Candidate, Effect, Job};
use crate::model::{ChangeRef, Finding, PrNumber};
use crate::phase::review::comment::declined_reason;

/// The value of `JobSpec::threads`.
pub fn threads_of(findings: &[Finding]) -> BTreeMap<String, String> {
    let thread = |it: &Finding| Some((it.id.clone(), it.key.as_ref()?.opening_post()?.into()));
    findings.iter().filter_map(thread).collect()
}

/// Does nothing until the fix is on the branch. A reply that fails is only a warning.
pub(super) fn reply_to_threads(
    state: State<'_>,
    fix: &Job,
    change: &ChangeRef,
    still_open: impl Fn() -> Flow,
) -> Flow {
    let is_wanted = state.config.replies && fix.is_pushed() && !fix.spec.threads.is_empty();
    let Some((number, candidate)) = change.number.zip(fix.candidate()).filter(|_| is_wanted) else {
        return Ok(());
    };
    let announced =
        || fix.current_attempt().iter().filter(|it| matches!(it.effect, Effect::Reply { .. }));
    // All are journaled before the first is sent, so that one read decides them all.
    if announced().all(|it| it.handoffs == 0) {
        for thread in state.threads(number)? {
            if let Some(reply) = reply_in(state, fix, candidate, number, thread) {
                state.announce(&reply)?;
            }
        }
    }
    for reply in announced() {
        // A fix that declines everything pushes nothing, so the user may not have been asked yet.
        let guard = || state.get_approval().and_then(|()| still_open());
        state.warn_if_failed(state.post(reply.effect.clone(), guard)?)?;
    }
    Ok(())
}

/// `None` if the fix was not given this thread, or has nothing new to say in it.
fn reply_in(
    state: State<'_>,
    fix: &Job,
    candidate: &Candidate,
    number: PrNumber,
    thread: &Thread,
) -> Option<Effect> {
    let (finding, id) = fix.spec.threads.iter().find(|(_, id)| **id == thread.opening.id)?;
    let (text, commit) = match candidate.declined.iter().find(|it| it.finding == *finding) {
        Some(it) => (format!("Autoforge's fixer declined this: {}", declined_reason(it)), None),
        None => {
            let label = FixSummary::of(fix).and_then(|summary| summary.label(finding));
            let label = label.map(|text| format!("\n\n{text}")).unwrap_or_default();
            let head = &candidate.head;
            (format!("Autoforge's fixer addressed this in {head}.{label}"), Some(head.clone()))
        }
    };
    // An unresolved thread is given to every later run too.
    let last = thread.replies.last().filter(|post| state.is_ours(post.author.as_ref()));
    let said_before = last.and_then(|post| marker::Reply::find(&post.body));
    if said_before.is_some_and(|before| before.commit.is_some() || commit.is_none()) {
        return None;
    }
    let transaction = state.transaction.id.clone();
    let marker = marker::Reply { transaction, job: fix.number, thread: id.clone(), commit };
    Some(Effect::Reply { number, thread: id.clone(), body: state.body(&text, &marker) })
}
