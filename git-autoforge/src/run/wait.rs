//! Waits for a head's checks and reviewers, and then calls it ready.

use std::time::Duration;

use super::awaited::{Decision, Situation, Sleep, decide};
use super::{HeadFacts, Planner, PullSnapshot, floor};
use crate::config;
use crate::engine::{Driver, Flow, State};
use crate::forge::{CheckState, Checks, Requirements, Unread};
use crate::journal::{Event, Task, Transaction};
use crate::model::{Error, Exit, Responses, Result, TransactionId};

/// The part of a [`PullSnapshot`] that a wait depends on, which takes far fewer calls to read.
pub struct Poll {
    pub checks: Checks,
    pub responses: Responses,
}

/// A head on which nothing is left to fix.
pub(super) struct CleanHead<'a> {
    snapshot: &'a PullSnapshot,
    planner: &'a dyn Planner,
    settings: &'a config::ReviewSettings,
    requirements: Requirements,
    expects_checks: bool,
    needs_a_review: bool,
}

impl<'a> CleanHead<'a> {
    pub fn new(
        run: &Transaction,
        snapshot: &'a PullSnapshot,
        planner: &'a dyn Planner,
        settings: &'a config::ReviewSettings,
    ) -> Result<Self> {
        let has_none = snapshot.checks == Checks::default();
        let expects_checks =
            has_none && !settings.wait.is_zero() && planner.had_checks(run, snapshot)?;
        let needs_a_review = run.reviews().last().is_none_or(|last| last.head != snapshot.head);
        let requirements = planner.requirements(run);
        Ok(Self { snapshot, planner, settings, requirements, expects_checks, needs_a_review })
    }

    /// Returns once the run is ready or paused, or has to decide again. If something happened
    /// during a wait, it returns the pull request as it is now.
    pub fn finish(
        &self,
        driver: &mut Driver<'_, '_>,
        id: &TransactionId,
    ) -> Result<Option<PullSnapshot>> {
        let (task, process) = (driver.journal.task().clone(), driver.ports.process);
        match driver.drive(id, |state| self.next_step(state, &task, process.now()))? {
            Some(Decision::Sleep(sleep)) => {
                let changed = self.wait(driver, driver.journal.transaction(id)?, sleep);
                driver.progress.clear();
                if process.interrupted() {
                    return driver.pause_for_interruption(id).map(|()| None);
                }
                return changed;
            }
            // Posting takes time, and may include a question to the user.
            Some(Decision::Ready { unsettled })
                if driver.journal.task().last_seq == task.last_seq =>
            {
                driver.record(id, Event::Ready { head: self.snapshot.head.clone(), unsettled })?;
            }
            _ => {}
        }
        Ok(None)
    }

    pub fn next_step(&self, state: State<'_>, task: &Task, now: jiff::Timestamp) -> Flow<Decision> {
        let PullSnapshot { checks, history, .. } = self.snapshot;
        let decision = decide(state, self.situation(checks, &history.responses, now))?;
        // The list comes last, so that one comment has what late reviews add to it.
        if let (Decision::Ready { .. }, Some(change)) = (&decision, state.transaction.change()) {
            floor::list(state, task, change)?;
        }
        Ok(decision)
    }

    fn situation<'b>(
        &'b self,
        checks: &'b Checks,
        responses: &'b Responses,
        now: jiff::Timestamp,
    ) -> Situation<'b> {
        let Self { snapshot, settings, ref requirements, expects_checks, needs_a_review, .. } =
            *self;
        let wait_for = &settings.wait_for;
        let facts =
            HeadFacts { checks, requirements, responses, wait_for, needs_a_review, expects_checks };
        Situation { head: &snapshot.head, facts, now, most: settings.wait }
    }

    /// Polls until the time is up, or something has happened that may change what to do next.
    fn wait(
        &self,
        driver: &Driver<'_, '_>,
        run: &Transaction,
        mut sleep: Sleep,
    ) -> Result<Option<PullSnapshot>> {
        let (process, head) = (driver.ports.process, &self.snapshot.head);
        let most = Duration::from_secs(sleep.left.as_secs_f64().round() as u64);
        let most = humantime::format_duration(most);
        driver.progress.stage(&format!("waiting on {} for up to {most}", head.short()));
        let sleep_after = |checks: &Checks, responses: &Responses| {
            let situation = self.situation(checks, responses, process.now());
            match driver.peek(run, |state| decide(state, situation)) {
                Ok(Decision::Sleep(sleep)) => Some(sleep),
                _ => None,
            }
        };
        let mut has_warned = false;
        loop {
            driver.progress.activity(&format!("waiting for {}", sleep.awaited.join(", ")));
            process.wait(sleep.duration);
            if process.interrupted() || sleep.duration >= sleep.left {
                return Ok(None);
            }
            let read = match self.planner.poll(run, head) {
                Ok(Some(poll))
                    if !self.needs_a_full_read(&poll)
                        && let Some(next) = sleep_after(&poll.checks, &poll.responses) =>
                {
                    sleep = next;
                    continue;
                }
                Err(error) if error.exit == Exit::Unavailable => Err(error),
                _ => self.planner.snapshot(run),
            };
            let error = match read {
                Err(error) if error.exit == Exit::Unavailable && !process.interrupted() => error,
                read => return read.map(Some),
            };
            let Some(next) = sleep_after(&outage(&error), &self.snapshot.history.responses) else {
                return Err(error);
            };
            if !std::mem::replace(&mut has_warned, true) {
                driver.progress.warn(&format!("{error}; trying again until the wait ends"));
            }
            sleep = Sleep { awaited: sleep.awaited, ..next };
        }
    }

    fn needs_a_full_read(&self, Poll { checks, responses }: &Poll) -> bool {
        responses.submitted != self.snapshot.history.responses.submitted
            || checks.all.iter().any(|check| check.state == CheckState::Failed)
            || self.requirements.unread.as_ref().is_some_and(|unread| unread.is_temporary)
    }
}

/// While the forge does not answer, nothing is known of the checks.
fn outage(error: &Error) -> Checks {
    let unread = Unread { why: error.message.clone(), is_temporary: true };
    Checks { all: Vec::new(), unread: Some(unread) }
}
