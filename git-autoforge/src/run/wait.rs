//! Waits for a head's checks and reviewers, and then calls it ready.

use std::time::Duration;

use super::awaited::{Decision, Situation, decide};
use super::{Planner, PullSnapshot, floor};
use crate::config;
use crate::engine::{Driver, Flow, State};
use crate::forge::{Check, CheckState};
use crate::journal::{Event, Task, Transaction};
use crate::model::{Responses, Result, TransactionId};

/// The part of a [`PullSnapshot`] that a wait depends on, which takes far fewer calls to read.
pub struct Poll {
    pub checks: Vec<Check>,
    pub responses: Responses,
}

/// A head on which nothing is left to fix.
pub(super) struct CleanHead<'a> {
    snapshot: &'a PullSnapshot,
    planner: &'a dyn Planner,
    settings: &'a config::ReviewSettings,
    expects_checks: bool,
}

impl<'a> CleanHead<'a> {
    pub fn new(
        run: &Transaction,
        snapshot: &'a PullSnapshot,
        planner: &'a dyn Planner,
        settings: &'a config::ReviewSettings,
    ) -> Result<Self> {
        let has_none = snapshot.checks.is_empty() && snapshot.history.unread_checks.is_none();
        let expects_checks =
            has_none && !settings.wait.is_zero() && planner.had_checks(run, snapshot)?;
        Ok(Self { snapshot, planner, settings, expects_checks })
    }

    /// Returns once the run is ready or paused, or the pull request has to be read again.
    pub fn finish(&self, driver: &mut Driver<'_, '_>, id: &TransactionId) -> Result<()> {
        let (task, now) = (driver.journal.task().clone(), driver.ports.process.now());
        match driver.drive(id, |state| self.next_step(state, &task, now))? {
            Some(Decision::Sleep { awaited, duration, left }) => {
                self.wait(driver, id, awaited, duration, left)
            }
            // Posting takes time, and may include a question to the user.
            Some(Decision::Ready { unsettled })
                if driver.journal.task().last_seq == task.last_seq =>
            {
                driver.record(id, Event::Ready { head: self.snapshot.head.clone(), unsettled })
            }
            _ => Ok(()),
        }
    }

    pub fn next_step(&self, state: State<'_>, task: &Task, now: jiff::Timestamp) -> Flow<Decision> {
        let decision = decide(state, self.situation(now))?;
        // The list comes last, so that one comment has what late reviews add to it.
        if let (Decision::Ready { .. }, Some(change)) = (&decision, &state.transaction.change) {
            floor::list(state, task, change)?;
        }
        Ok(decision)
    }

    fn situation(&self, now: jiff::Timestamp) -> Situation<'a> {
        let Self { snapshot, settings, expects_checks, .. } = *self;
        let PullSnapshot { head, checks, history, .. } = snapshot;
        Situation { head, checks, responses: &history.responses, expects_checks, now, settings }
    }

    /// Polls until something has happened that may change what to do next.
    fn wait(
        &self,
        driver: &mut Driver<'_, '_>,
        id: &TransactionId,
        mut awaited: Vec<String>,
        mut duration: Duration,
        mut left: Duration,
    ) -> Result<()> {
        let (process, head) = (driver.ports.process, &self.snapshot.head);
        let run = driver.journal.transaction(id)?;
        let most =
            humantime::format_duration(Duration::from_secs(left.as_secs_f64().round() as u64));
        driver.progress.stage(&format!("waiting on {} for up to {most}", head.short()));
        while !process.interrupted() {
            driver.progress.activity(&format!("waiting for {}", awaited.join(", ")));
            process.wait(duration);
            if process.interrupted() || duration >= left {
                break;
            }
            // If a poll fails, the full read that follows reports why.
            let Ok(Some(Poll { checks, responses })) = self.planner.poll(run, head) else { break };
            let may_have_work = responses.submitted != self.snapshot.history.responses.submitted
                || checks.iter().any(|check| check.state == CheckState::Failed);
            let polled = Situation {
                checks: &checks,
                responses: &responses,
                ..self.situation(process.now())
            };
            match driver.peek(run, |state| decide(state, polled)) {
                Ok(Decision::Sleep { awaited: a, duration: d, left: l }) if !may_have_work => {
                    (awaited, duration, left) = (a, d, l);
                }
                _ => break,
            }
        }
        driver.progress.clear();
        if process.interrupted() { driver.pause_for_interruption(id) } else { Ok(()) }
    }
}
