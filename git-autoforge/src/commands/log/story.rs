//! Chooses the entries that `log` shows without `--verbose`.

use crate::journal::{Answer, Candidate, Effect, Entry, Event, Invocation, Outcome, Task};

/// The word that the entry's row starts with, or `None` for bookkeeping. `event` is its stored name.
///
/// An invocation gets one row: that of its answer, or of its start while it has no answer.
pub fn label<'a>(task: &Task, entry: &Entry, event: &'a str) -> Option<&'a str> {
    match &entry.event {
        Event::Watched { .. }
        | Event::Assigned { .. }
        | Event::Compared { .. }
        | Event::FollowingUp { .. }
        | Event::Implemented { .. }
        | Event::HandedOff { count: ..=1, .. }
        | Event::Rechecked { race: None } => None,
        Event::Checked { candidate } if *candidate == Candidate::at(candidate.head.clone()) => None,
        Event::Tested { proof }
            if proof.old_tests.is_empty() && proof.ledger.is_empty() && !proof.has_a_pass() =>
        {
            None
        }
        Event::Invoked { .. } => {
            invocation_of(task, entry).is_none_or(|it| it.answer.is_none()).then_some("started")
        }
        Event::Answered { answer, .. } => {
            invocation_of(task, entry).map_or(Some(event), |it| answer_label(&it.effect, answer))
        }
        Event::LeftOpen { .. } => Some("left-open"),
        _ => Some(event),
    }
}

/// The invocation that the entry starts or answers.
pub fn invocation_of<'a>(task: &'a Task, entry: &Entry) -> Option<&'a Invocation> {
    let (Event::Invoked { invocation, .. } | Event::Answered { invocation, .. }) = &entry.event
    else {
        return None;
    };
    task.transaction(&entry.transaction)?.invocation(invocation)
}

fn answer_label(effect: &Effect, answer: &Answer) -> Option<&'static str> {
    match (answer.outcome, effect) {
        // The `pushed` or `opened` entry that follows says the same.
        (Outcome::Succeeded, Effect::Push { .. } | Effect::Open { .. })
            if !answer.observed && answer.stderr.is_empty() =>
        {
            None
        }
        (Outcome::Succeeded, _) => Some(if effect.is_outside_write() { "wrote" } else { "ran" }),
        (Outcome::InDoubt, _) => Some("in-doubt"),
        (Outcome::Interrupted, _) => Some("interrupted"),
        (Outcome::Failed | Outcome::Conflict | Outcome::Unavailable, _) => Some("failed"),
    }
}
