//! `--continue` on a run that is ready.

use super::awaited::Decision;
use super::next_job::{NextAction, next_job};
use super::wait::CleanHead;
use super::{Limits, Planner};
use crate::engine::Driver;
use crate::forge::PrState;
use crate::journal::{Event, Resumption, Task};
use crate::model::{Error, Result, Stage, TransactionId};
use crate::session::decide::{self, Events};

/// Opens the run again if it would now do anything but end as it did. Otherwise it journals nothing.
pub fn reopen_if_needed(
    driver: &mut Driver<'_, '_>,
    id: &TransactionId,
    planner: &dyn Planner,
    limits: Limits<'_>,
    flags: &Resumption,
) -> Result<()> {
    let ready = driver.journal.transaction(id)?;
    let Some(change) = ready.change().filter(|_| ready.stage == Stage::Ready) else {
        return Ok(());
    };
    let state = driver.ports.forge.status(change)?.state;
    if state != PrState::Open {
        let how = if state == PrState::Merged { "merged" } else { "closed" };
        driver.progress.note(&format!("{} has been {how} since it was ready", change.url));
        return Ok(());
    }
    let (task, events) = as_if_reopened(driver.journal.task(), id, flags)?;
    let run = task.transaction(id).unwrap_or(ready);
    let snapshot = planner.snapshot(run)?;
    let is_clean = matches!(
        driver.peek(run, |state| next_job(state, &task, &snapshot, limits)),
        Ok(NextAction::Finish)
    );
    if is_clean && ready.published_head.as_ref() == Some(&snapshot.head) {
        let (head, now) =
            (CleanHead::new(run, &snapshot, planner, limits.review)?, driver.ports.process.now());
        let as_before = Decision::Ready { unsettled: ready.unsettled().to_vec() };
        if driver.peek(run, |state| head.next_step(state, &task, now)) == Ok(as_before) {
            driver.progress.note(&format!("nothing is new on {}", change.url));
            return Ok(());
        }
    }
    events.into_iter().try_for_each(|(id, event)| driver.record(&id, event))
}

/// The task as it would be after the events that reopen the run, and those events.
fn as_if_reopened(task: &Task, id: &TransactionId, flags: &Resumption) -> Result<(Task, Events)> {
    let mut task = task.clone();
    let apply = |task: &mut Task, events: &Events| {
        let mut events = events.iter().cloned();
        events
            .try_for_each(|(id, event)| task.apply(task.next_entry(&id, event)))
            .map_err(Error::unavailable)
    };
    let reopened = vec![(id.clone(), Event::Reopened)];
    apply(&mut task, &reopened)?;
    let resumed = decide::resumptions(&task, flags, false);
    apply(&mut task, &resumed)?;
    Ok((task, [reopened, resumed].concat()))
}
