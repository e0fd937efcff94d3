//! The whole loop: implement, then review and fix until clean, replanning when stuck.
//!
//! Each job goes through `engine`, exactly as a replan's does. This module only decides which job
//! comes next (`next_job`), from what it reads of the pull request (`planner`). Once there is none,
//! it waits for checks and reviewers (`wait`).

mod awaited;
mod base;
mod due;
mod floor;
mod head;
mod issue_checks;
mod next_job;
mod planner;
mod poll;
mod proof;
mod reopen;
mod replies;
mod start;
mod steps;
mod summary;
mod wait;

pub use base::BaseStatus;
pub use due::was_fixed;
pub use head::{HeadFacts, Signal, SignalState};
pub use next_job::{JobRequest, PullSnapshot};
pub use planner::{LivePlanner, own_history, own_rounds};
pub use reopen::reopen_if_needed;
#[cfg(test)]
pub use replies::threads_of;
pub use start::{RunTarget, start};
pub use summary::summary;
pub use wait::Poll;

use self::next_job::NextAction;
use self::wait::CleanHead;
use crate::config;
use crate::engine::Driver;
use crate::forge::Requirements;
use crate::journal::{Candidate, Event, JobSpec, Journal, ResumeWith, Ruling, Transaction};
use crate::model::text::counted;
use crate::model::{CommitId, Result, Stage, TransactionId};
use crate::replan;

/// What a run needs of the world beyond that which a single change does.
pub trait Planner {
    /// Reads the pull request and all its reviews.
    fn snapshot(&self, run: &Transaction) -> Result<PullSnapshot>;

    /// Reads what a wait depends on. `None` means that only a new snapshot can tell, as when the
    /// pull request has been closed or has another head.
    fn poll(&self, run: &Transaction, head: &CommitId) -> Result<Option<Poll>>;

    /// Reads what the rules of the pull request's base ask of it.
    fn requirements(&self, run: &Transaction) -> Requirements;

    /// Whether the base or an earlier head had checks.
    fn had_checks(&self, run: &Transaction, snapshot: &PullSnapshot) -> Result<bool>;

    /// Prepares the context of the next job.
    fn assign(
        &self,
        journal: &Journal<'_>,
        run: &Transaction,
        snapshot: &PullSnapshot,
        request: JobRequest,
    ) -> Result<JobSpec>;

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
    pub review: &'a config::ReviewSettings,
    pub replans: u32,
}

/// Goes round until the run is ready, paused or ended.
pub fn drive(
    driver: &mut Driver<'_, '_>,
    id: &TransactionId,
    planner: &dyn Planner,
    limits: Limits<'_>,
) -> Result<()> {
    // A wait that ends early has read the pull request, so that it can outlast a failed read.
    let mut just_read = None;
    loop {
        let run = driver.journal.transaction(id)?;
        driver.flags.yes |= run.options.yes;
        let replan = driver.journal.task().replan_within(run).filter(|_| !run.stage.is_final());
        let continues = match replan.map(|replan| replan.id.clone()) {
            Some(replan) => finish_replan(driver, id, replan)?,
            None if just_read.is_some() => {
                choose_next(driver, id, planner, limits, &mut just_read)?
            }
            None if driver.drive(id, steps::finish_job)?.is_none() => false,
            None => choose_next(driver, id, planner, limits, &mut just_read)?,
        };
        if !continues {
            return Ok(());
        }
    }
}

fn finish_replan(
    driver: &mut Driver<'_, '_>,
    run: &TransactionId,
    replan: TransactionId,
) -> Result<bool> {
    driver.drive(&replan, replan::next_step)?;
    let is_done = driver.journal.transaction(&replan)?.stage == Stage::Done;
    if is_done {
        driver.record(run, Event::Replaced { replan })?;
    }
    Ok(is_done)
}

fn choose_next(
    driver: &mut Driver<'_, '_>,
    id: &TransactionId,
    planner: &dyn Planner,
    limits: Limits<'_>,
    just_read: &mut Option<PullSnapshot>,
) -> Result<bool> {
    let (task, run) = (driver.journal.task().clone(), driver.journal.transaction(id)?);
    let snapshot = match just_read.take().map_or_else(|| planner.snapshot(run), Ok) {
        Ok(snapshot) => snapshot,
        Err(error) => return driver.pause_on(id, error).map(|()| false),
    };
    let Some(next) =
        driver.drive(id, |state| next_job::next_job(state, &task, &snapshot, limits))?
    else {
        return Ok(false);
    };
    if driver.journal.task().last_seq != task.last_seq {
        // Deciding took a validation, and so perhaps an hour: read again before acting.
        return Ok(true);
    }
    if let Err(error) = act(driver, id, planner, &snapshot, next, limits, just_read) {
        // Once a replan is journaled, it is the replan that waits.
        let open = driver.journal.task().open();
        if open.is_some_and(|open| open.pause.is_some()) {
            return Err(error);
        }
        let waiting = open.map_or(id, |open| &open.id).clone();
        return driver.pause_on(&waiting, error).map(|()| false);
    }
    Ok(true)
}

fn record_rulings(driver: &mut Driver<'_, '_>, id: &TransactionId, all: Vec<Ruling>) -> Result<()> {
    driver.journal.record_all(id, all.into_iter().map(|it| Event::Ruled { ruling: Box::new(it) }))
}

fn act(
    driver: &mut Driver<'_, '_>,
    id: &TransactionId,
    planner: &dyn Planner,
    snapshot: &PullSnapshot,
    next: NextAction,
    limits: Limits<'_>,
    just_read: &mut Option<PullSnapshot>,
) -> Result<()> {
    match next {
        NextAction::Finish => {
            let run = driver.journal.transaction(id)?;
            *just_read =
                CleanHead::new(run, snapshot, planner, limits.review)?.finish(driver, id)?;
            Ok(())
        }
        NextAction::Defer(rulings) => {
            let count = counted(rulings.len(), "finding");
            driver.progress.note(&format!("deferring {count} below review.floor"));
            record_rulings(driver, id, rulings)
        }
        NextAction::Renumber(rulings) => record_rulings(driver, id, rulings),
        NextAction::Assign(request) => {
            let spec = planner.assign(
                driver.journal,
                driver.journal.transaction(id)?,
                snapshot,
                request,
            )?;
            driver.record(id, Event::Assigned { spec })
        }
        NextAction::Update(request, merge) => {
            let base = &snapshot.base.tip.branch;
            driver
                .progress
                .note(&format!("the part below was squashed, so {base} is merged into this one"));
            let run = driver.journal.transaction(id)?;
            let spec = planner.assign(driver.journal, run, snapshot, request)?;
            let candidate = Candidate::at(merge);
            driver.journal.record_all(id, [Event::Assigned { spec }, Event::Checked { candidate }])
        }
        NextAction::Escalate(reason) => {
            driver.progress.note(&format!("the review is stuck, so it is replanned: {reason}"));
            match planner.escalate(driver.journal, id, reason, driver.flags.force)? {
                Some(obstacle) => driver.pause(id, ResumeWith::Force, obstacle),
                None => Ok(()),
            }
        }
    }
}
