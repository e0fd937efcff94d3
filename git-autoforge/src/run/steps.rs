//! What is left to do of a run's present job. Pure.

use super::proof;
use crate::engine::{Flow, State, pause, record};
use crate::forge::PrState;
use crate::journal::{Concern, Event, Job, ResumeWith, Topic};
use crate::model::ChangeRef;
use crate::phase::review::comment;

pub(super) fn finish_job(state: State<'_>) -> Flow {
    let Some(job) = state.transaction.job() else { return Ok(()) };
    state.follow_base()?;
    state.implement(job)?;
    proof::ask_for_less(state, job)?;
    state.accept(job, |problems| state.send_back(job, problems))?;
    proof::prove(state, job)?;
    match state.transaction.change() {
        Some(change) if job.is_skipped() => super::floor::finish_list(state, change),
        Some(change) if job.is_reviewed() => {
            post_review(state, change)?;
            super::floor::finish_list(state, change)
        }
        // The plan's own job opens the pull request, and later ones push to it.
        Some(change) if job.number > 0 => {
            push_fix(state, job, change)?;
            proof::post_notice(state, job, change, || still_open(state, change))?;
            super::replies::reply_to_threads(state, job, change, || still_open(state, change))
        }
        _ => open(state, job),
    }
}

fn open(state: State<'_>, job: &Job) -> Flow {
    let Some(candidate) = job.candidate() else { return Ok(()) };
    state.propose(candidate, || Ok(()))?;
    state.report_duplicates()?;
    match state.discrepancy(candidate)? {
        Some(how) => state.pause_unless_waived(
            Concern::Altered,
            format!(
                "the new pull request {how}. With --force the loop continues with it as it is."
            ),
        ),
        None => Ok(()),
    }
}

fn post_review(state: State<'_>, change: &ChangeRef) -> Flow {
    let (Some(number), Some(review)) = (change.number, state.transaction.reviews().last()) else {
        return Ok(());
    };
    let guard = || state.get_approval().and_then(|()| still_open(state, change));
    let posted = state.comment(
        number,
        Topic::Review,
        (comment::render(state.transaction, review), comment::marker(state.transaction, review)),
        guard,
    )?;
    state.require(posted).map(drop)
}

fn push_fix(state: State<'_>, job: &Job, change: &ChangeRef) -> Flow {
    let reviewed = &job.spec.start;
    match job.candidate() {
        // Every finding was declined, so there is nothing to send.
        Some(candidate) if candidate.head == *reviewed && !job.is_pushed() => {
            Err(record(Event::Pushed { head: reviewed.clone() }))
        }
        // If the lease is lost, someone has pushed, and the next job builds on that.
        Some(candidate) => state
            .push(&candidate.head, &change.branch, Some(reviewed), |_| still_open(state, change))
            .map(drop),
        None => Ok(()),
    }
}

/// Comes before each write. It also follows a branch that has been renamed.
pub(super) fn still_open(state: State<'_>, change: &ChangeRef) -> Flow {
    let status = state.status(change)?;
    require_open(change, status.state)?;
    match status.pull_request.as_ref().filter(|pull| pull.branch != change.branch) {
        Some(pull) => Err(record(Event::Renamed { branch: pull.branch.clone() })),
        None => Ok(()),
    }
}

pub(super) fn require_open(change: &ChangeRef, state: PrState) -> Flow {
    match state {
        PrState::Open => Ok(()),
        PrState::Merged => Err(pause(
            ResumeWith::Abort,
            format!("{} has been merged, so there is nothing left to do", change.url),
        )),
        PrState::Closed => Err(pause(
            ResumeWith::Abort,
            format!("{} has been closed; reopen it and --continue, or --abort", change.url),
        )),
    }
}
