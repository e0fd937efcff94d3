//! What a replan does next. Pure.

use super::design::design;
use super::proof::prove;
use crate::engine::{Flow, OnObjection, State, other_replacements, pause, record};
use crate::forge::marker::{self, Marker};
use crate::forge::{ChangeStatus, PrState, PullRequest};
use crate::journal::{Concern, Event, Job, OldChange, ResumeWith};
use crate::model::CommitId;

/// Returns the next step of a replan. The last one records that it is done.
pub fn next_step(state: State<'_>) -> Flow {
    state.follow_base()?;
    build_and_prove(state, OnObjection::Pause)?;
    publish(state)
}

/// The end of a replan or a split. It runs none of the project's code. The caller has seen to it that the candidate may be published.
pub fn publish(state: State<'_>) -> Flow {
    let (job, old) = job_and_old_change(state)?;
    if let Some(candidate) = job.candidate() {
        let replacements = state.propose(candidate, || still_wanted(state, old))?;
        super::supersede::next_step(state, old, replacements, candidate)?;
    }
    Err(record(Event::Done))
}

/// All that comes before the question whether to publish.
pub fn build_and_prove(state: State<'_>, on_objection: OnObjection) -> Flow {
    let (job, old) = job_and_old_change(state)?;
    design(state, job)?;
    state.implement(job)?;
    state.accept(job, |problems| record(Event::Rejected { problems }))?;
    prove(state, job, old, on_objection)
}

fn job_and_old_change(state: State<'_>) -> Flow<(&Job, &OldChange)> {
    let both = state.transaction.main_job().zip(state.transaction.plan.old.as_ref());
    both.ok_or_else(|| {
        pause(ResumeWith::Abort, "the journal's plan has no old pull request or no job")
    })
}

/// Passed before the push, and again before the pull request is opened.
fn still_wanted(state: State<'_>, old: &OldChange) -> Flow {
    let name = &old.change.url;
    let status = state.status(&old.change)?;
    if status.state == PrState::Merged {
        return Err(state.reject_or_pause(vec![format!(
            "{name} was merged while its replacement was being built"
        )]));
    }
    if let Some(head) = unseen_head(state, old, status) {
        let reason = format!(
            "{name} gained new commits while its replacement was being built (it is now at {}). \
             Look at them: the replacement does not have them.",
            head.short()
        );
        state.pause_unless_waived(Concern::OldMoved(head.clone()), reason)?;
    }
    for rival in rivals(state, old)? {
        state.pause_unless_waived(
            Concern::Rival(rival.url.clone()),
            format!("{} is already a replacement of {name}", rival.url),
        )?;
    }
    warn_of_copies(state, state.open_pull_requests_about(&old.change)?)?;
    // Once the description is journaled, the reviews are not read again until the close.
    if state.transaction.is_frozen() { Ok(()) } else { super::late_reviews::take_in(state, old) }
}

/// The open replacements of the old pull request that other transactions made.
pub(super) fn rivals<'a>(state: State<'a>, old: &'a OldChange) -> Flow<Vec<&'a PullRequest>> {
    let open = state.open_pull_requests_about(&old.change)?;
    Ok(other_replacements(open, &old.change.url).filter(|pull| !has_our_id(state, pull)).collect())
}

fn has_our_id(state: State<'_>, pull: &PullRequest) -> bool {
    marker::Transaction::find(&pull.body).is_some_and(|marker| marker.id == state.transaction.id)
}

fn warn_of_copies(state: State<'_>, open: &[PullRequest]) -> Flow {
    for pull in open.iter().filter(|pull| has_our_id(state, pull)) {
        // In a fork, another branch can have the same name as ours.
        if !state.transaction.branches().contains(&pull.branch)
            || !state.is_ours(pull.author.as_ref())
        {
            state.warn(format!(
                "{} carries a copy of this transaction's marker, and is ignored",
                pull.url
            ))?;
        }
    }
    Ok(())
}

/// A head of the old pull request that neither the plan nor the user has accounted for.
pub(super) fn unseen_head<'a>(
    state: State<'_>,
    old: &OldChange,
    status: &'a ChangeStatus,
) -> Option<&'a CommitId> {
    let is_known = |head: &CommitId| {
        *head == old.head || state.transaction.waived.contains(&Concern::OldMoved(head.clone()))
    };
    status.tip.iter().chain(&status.head).find(|head| !is_known(head))
}
