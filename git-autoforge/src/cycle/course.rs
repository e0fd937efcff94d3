//! What is left to do of a run's present job. Pure.

use super::comment;
use crate::change::{Flow, Situation, pause, record};
use crate::forge::PrState;
use crate::journal::{Concern, Event, Place, Topic, WayOut, Work};
use crate::model::Phase;

pub(super) fn finish_job(now: Situation<'_>) -> Flow {
    let Some(work) = &now.transaction.work else { return Ok(()) };
    now.implement(work)?;
    now.accept(work, |problems| now.send_back(work, problems))?;
    match (work.assignment.phase, &now.transaction.place) {
        (Phase::Review, Some(place)) => post_review(now, place),
        (Phase::Fix, Some(place)) => push_fix(now, work, place),
        _ => open(now, work),
    }
}

fn open(now: Situation<'_>, work: &Work) -> Flow {
    let Some(candidate) = &work.candidate else { return Ok(()) };
    let place = now.propose(candidate, || Ok(()))?;
    now.report_duplicates(place)?;
    match now.discrepancy(place, candidate)? {
        Some(how) => now.hold(
            Concern::Altered,
            format!("the new pull request {how}. With --force the loop goes on with it as it is."),
        ),
        None => Ok(()),
    }
}

fn post_review(now: Situation<'_>, place: &Place) -> Flow {
    let (Some(number), Some(review)) = (place.number, now.transaction.reviews.last()) else {
        return Ok(());
    };
    let guard = || now.get_approval().and_then(|()| still_open(now, place));
    let posted = now.comment(
        number,
        Topic::Review,
        (comment::render(now.transaction, review), comment::marker(now.transaction, review)),
        guard,
    )?;
    now.require(posted).map(drop)
}

fn push_fix(now: Situation<'_>, work: &Work, place: &Place) -> Flow {
    let reviewed = &work.assignment.start;
    match &work.candidate {
        // Every finding was declined, so there is nothing to send.
        Some(candidate) if candidate.head == *reviewed && !work.pushed => {
            Err(record(Event::Pushed { head: reviewed.clone() }))
        }
        // If the lease is lost, someone has pushed, and the next job builds on that.
        Some(candidate) => now
            .push(&candidate.head, &place.branch, Some(reviewed), |_| still_open(now, place))
            .map(drop),
        None => Ok(()),
    }
}

fn still_open(now: Situation<'_>, place: &Place) -> Flow {
    require_open(place, now.standing(place)?.state)
}

pub(super) fn require_open(place: &Place, state: PrState) -> Flow {
    match state {
        PrState::Open => Ok(()),
        PrState::Merged => Err(pause(
            WayOut::Abort,
            format!("{} has been merged, so there is nothing left to do", place.url),
        )),
        PrState::Closed => Err(pause(
            WayOut::Abort,
            format!("{} has been closed; if that is undone, --continue goes on", place.url),
        )),
    }
}
