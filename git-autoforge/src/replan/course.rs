//! What a replan does next. Pure.

use crate::change::{Flow, Situation, pause, record, rivals_among};
use crate::forge::marker::{self, Marker};
use crate::forge::{PrState, PullRequest, Standing};
use crate::journal::{Concern, Event, Source, WayOut};
use crate::model::CommitId;

/// It is never complete: its last step is to record `done`.
pub fn course(now: Situation<'_>) -> Flow {
    let transaction = now.transaction;
    let (Some(work), Some(source)) = (&transaction.work, &transaction.plan.source) else {
        return Err(pause(WayOut::Abort, "the journal's plan has no source or no assignment"));
    };
    now.implement(work)?;
    now.accept(work, |problems| record(Event::Rejected { problems }))?;
    if let Some(candidate) = &work.candidate {
        let replacement = now.propose(candidate, || still_wanted(now, source))?;
        super::supersede::course(now, source, replacement, candidate)?;
    }
    Err(record(Event::Done))
}

/// Passed before the push, and again before the pull request is opened.
fn still_wanted(now: Situation<'_>, source: &Source) -> Flow {
    let name = &source.place.url;
    let standing = now.standing(&source.place)?;
    if standing.state == PrState::Merged {
        return Err(
            now.give_up(vec![format!("{name} was merged while its replacement was being built")])
        );
    }
    if let Some(head) = unseen_head(now, source, standing) {
        let reason = format!(
            "{name} gained new commits while its replacement was being built (it is now at {}). \
             Look at them: the replacement does not have them.",
            head.short()
        );
        now.hold(Concern::SourceMoved(head.clone()), reason)?;
    }
    let others = now.open_pull_requests()?;
    for rival in rivals_among(others, name).filter(|pull| !has_our_id(now, pull)) {
        now.hold(
            Concern::Rival(rival.url.clone()),
            format!("{} is already a replacement of {name}", rival.url),
        )?;
    }
    warn_of_copies(now)
}

fn has_our_id(now: Situation<'_>, pull: &PullRequest) -> bool {
    marker::Transaction::find(&pull.body).is_some_and(|marker| marker.id == now.transaction.id)
}

fn warn_of_copies(now: Situation<'_>) -> Flow {
    for pull in now.open_pull_requests()?.iter().filter(|pull| has_our_id(now, pull)) {
        // In a fork, another branch can have the same name as ours.
        if pull.branch != now.transaction.plan.branch || !now.is_ours(pull.author.as_ref()) {
            now.warn(format!(
                "{} carries a copy of this transaction's marker, and is ignored",
                pull.url
            ))?;
        }
    }
    Ok(())
}

/// A head of the source that neither the plan nor the operator has accounted for.
pub(super) fn unseen_head<'a>(
    now: Situation<'_>,
    source: &Source,
    standing: &'a Standing,
) -> Option<&'a CommitId> {
    let is_known = |head: &CommitId| {
        *head == source.head || now.transaction.waived.contains(&Concern::SourceMoved(head.clone()))
    };
    standing.tip.iter().chain(&standing.head).find(|head| !is_known(head))
}
