//! The whole loop: implement, then review and fix until clean, replanning when stuck.
//!
//! Each job goes through `change`, exactly as a replan's does. This module only decides which job
//! comes next (`decide`), and reads the pull request in order to (`desk`).

mod comment;
mod course;
mod craft;
mod decide;
mod desk;
mod prepare;
mod report;

pub use craft::Cycling;
pub use decide::{Order, Survey};
pub use desk::{Office, own_rounds};
pub use prepare::{Start, plan};
pub use report::report;

use self::decide::Move;
use crate::change::Driver;
use crate::config;
use crate::journal::{Assignment, Event, Journal, Transaction, WayOut};
use crate::model::{Result, Stage, TransactionId};
use crate::replan;

/// What a run needs of the world beyond that which a single change does.
pub trait Desk {
    /// Reads the pull request and all its reviews.
    fn survey(&self, run: &Transaction) -> Result<Survey>;

    /// Prepares the context of the next job.
    fn assign(
        &self,
        journal: &Journal<'_>,
        run: &Transaction,
        survey: &Survey,
        order: Order,
    ) -> Result<Assignment>;

    /// Journals a replan of the run's pull request, or says what only `force` gets past.
    fn escalate(
        &self,
        journal: &mut Journal<'_>,
        run: &TransactionId,
        reason: String,
        force: bool,
    ) -> Result<Option<String>>;
}

/// When a review counts as stuck, and how often it may then be replanned.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub review: &'a config::Review,
    pub replans: u32,
}

/// Goes round until the run is ready, paused or ended.
pub fn drive(
    driver: &mut Driver<'_, '_>,
    id: &TransactionId,
    desk: &dyn Desk,
    limits: Limits<'_>,
) -> Result<()> {
    loop {
        let run = driver.journal.transaction(id)?;
        driver.intent.yes |= run.options.yes;
        let replan = driver.journal.task().replan_within(run).filter(|_| !run.stage.is_final());
        let goes_on = match replan.map(|replan| replan.id.clone()) {
            Some(replan) => finish_replan(driver, id, replan)?,
            None if driver.drive(id, course::finish_job)?.is_none() => false,
            None => choose_next(driver, id, desk, limits)?,
        };
        if !goes_on {
            return Ok(());
        }
    }
}

fn finish_replan(
    driver: &mut Driver<'_, '_>,
    run: &TransactionId,
    replan: TransactionId,
) -> Result<bool> {
    driver.drive(&replan, replan::course)?;
    let is_done = driver.journal.transaction(&replan)?.stage == Stage::Done;
    if is_done {
        driver.record(run, Event::Replaced { replan })?;
    }
    Ok(is_done)
}

fn choose_next(
    driver: &mut Driver<'_, '_>,
    id: &TransactionId,
    desk: &dyn Desk,
    limits: Limits<'_>,
) -> Result<bool> {
    let task = driver.journal.task().clone();
    let survey = match desk.survey(driver.journal.transaction(id)?) {
        Ok(survey) => survey,
        Err(error) => return driver.pause_on(id, error).map(|()| false),
    };
    let Some(next) = driver.drive(id, |now| decide::decide(now, &task, &survey, limits))? else {
        return Ok(false);
    };
    if driver.journal.task().last_seq != task.last_seq {
        // Deciding took a validation, and so perhaps an hour: look again before acting.
        return Ok(true);
    }
    if let Err(error) = act(driver, id, desk, &survey, next) {
        // Once a replan is journaled, it is the replan that waits.
        let waiting = driver.journal.task().open().map_or(id, |open| &open.id).clone();
        return driver.pause_on(&waiting, error).map(|()| false);
    }
    Ok(true)
}

fn act(
    driver: &mut Driver<'_, '_>,
    id: &TransactionId,
    desk: &dyn Desk,
    survey: &Survey,
    next: Move,
) -> Result<()> {
    match next {
        Move::Ready => driver.record(id, Event::Ready { head: survey.head.clone() }),
        Move::Assign(order) => {
            let assignment =
                desk.assign(driver.journal, driver.journal.transaction(id)?, survey, order)?;
            driver.record(id, Event::Assigned { assignment })
        }
        Move::Escalate(reason) => {
            driver.progress.note(&format!("the review is stuck, so it is replanned: {reason}"));
            match desk.escalate(driver.journal, id, reason, driver.intent.force)? {
                Some(obstacle) => driver.pause(id, WayOut::Force, obstacle),
                None => Ok(()),
            }
        }
    }
}
