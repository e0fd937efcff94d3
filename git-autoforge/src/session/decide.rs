//! Which events `--continue` and `--take-over` write. Pure, and shared with the simulation.

use crate::journal::{Event, Holder, ResumeWith, Resumption, Task, Transaction, TransactionKind};
use crate::model::{CommitId, Error, Result, Stage, TransactionId};
use crate::phase::PhaseSpec;

/// Events to journal in order, each with its transaction.
pub type Events = Vec<(TransactionId, Event)>;

/// Whether `--continue`, with or without `--retry`, has anything to do in a transaction.
pub fn can_continue(transaction: &Transaction, retry: bool) -> bool {
    !transaction.stage.is_final() || (retry && transaction.can_retry())
}

/// Whether `--continue` opens a run that is ready, to see whether it has more to do.
pub fn may_look_again(transaction: &Transaction, here: &Holder, take_over: bool) -> bool {
    transaction.stage == Stage::Ready && (transaction.holder.id == here.id || take_over)
}

/// Whether the clone `here` has to claim a transaction first, which only `--take-over` allows.
pub fn must_claim(transaction: &Transaction, here: &Holder, take_over: bool) -> Result<bool> {
    match transaction.holder.id == here.id {
        false if !take_over => Err(Error::paused(format!(
            "{} is held by another clone ({}); taking it over stops that one from publishing",
            transaction.task, transaction.holder.name
        ))
        .with_next(transaction.command_for(ResumeWith::TakeOver))),
        is_ours => Ok(!is_ours),
    }
}

/// Claims the latest transaction, and the replan inside it. Work whose commits have not reached
/// this clone starts again.
pub fn claims(
    task: &Task,
    holder: &Holder,
    has_commit: impl Fn(&CommitId) -> Result<bool>,
) -> Result<Events> {
    let mut held: Vec<_> = task.latest().into_iter().chain(task.current()).collect();
    held.dedup_by_key(|transaction| &transaction.id);
    let claim = |transaction: &Transaction| {
        let restart = match transaction.main_job() {
            _ if transaction.stage.is_final() => false,
            Some(job) if job.is_pushed() || job.is_reviewed() => false,
            Some(job) if let Some(candidate) = job.candidate() => !has_commit(&candidate.head)?,
            job => job.is_some(),
        };
        if restart && transaction.is_frozen() {
            return Err(Error::unavailable(
                "the candidate that is being published has not reached this clone",
            )
            .with_next("run `git autoforge sync` in the clone that has it"));
        }
        Ok((transaction.id.clone(), Event::Claimed { holder: holder.clone(), restart }))
    };
    held.into_iter().map(claim).collect()
}

/// Resumes the latest transaction, and the replan inside it.
pub fn resumptions(task: &Task, flags: &Resumption, by_hand: bool) -> Events {
    let (Some(outer), Some(current)) = (task.latest(), task.current()) else { return Vec::new() };
    let mut events = Vec::new();
    if current.id != outer.id {
        let flags = Resumption { retry: false, ..flags.clone() };
        events.push((outer.id.clone(), Event::Resumed(flags)));
    }
    if can_continue(current, flags.retry) {
        events.push((current.id.clone(), Event::Resumed(Resumption { by_hand, ..flags.clone() })));
    }
    events
}

/// Refuses guidance that no agent would get. Otherwise it opens work that was blocked or rejected.
pub fn admit_guidance(task: &Task, flags: &Resumption) -> Result<Resumption> {
    let (Some(guidance), Some(outer), Some(current)) =
        (&flags.guidance, task.latest(), task.current())
    else {
        return Ok(flags.clone());
    };
    let refuse = |why: &str, next: String| Err(Error::usage(why).with_next(next));
    let resume = current.command_for(ResumeWith::Continue);
    if !can_continue(outer, true) {
        let next =
            "give it to a new replan or run, or add a finding with `git autoforge findings --add`";
        return refuse(
            &format!("--guidance cannot be used: {} has ended ({})", task.id, outer.stage),
            next.into(),
        );
    }
    if guidance.redesign && !current.is_paused_for_design() {
        return refuse(
            "--continue takes --review-design only while a design waits for review",
            resume,
        );
    }
    match outer.plan.kind {
        TransactionKind::Undo => refuse("--guidance cannot be used: an undo runs no agent", resume),
        TransactionKind::Replan | TransactionKind::Split if !current.can_rework() => {
            refuse("--guidance cannot be used: the work is already being published", resume)
        }
        _ => Ok(Resumption { retry: flags.retry || current.can_retry(), ..flags.clone() }),
    }
}

/// What a person may have left for the current job.
pub trait JobFiles {
    fn has_worktree(&self) -> bool;

    fn has_result_file(&self) -> bool;

    /// Whether the result file, which exists, is no longer the result that was checked.
    fn has_new_result(&self) -> bool;

    /// Whether the worktree's HEAD is no longer the one that was checked.
    fn has_new_head(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Submission {
    None,
    /// The worktree and the result are now a person's, to be checked as they are.
    ByHand,
    /// Accepted work was changed, and only `--retry` would use the change.
    NeedsRetry,
    /// The result was changed after its push was journaled.
    TooLate,
}

/// What a `--continue` without `--result` makes of the job's files.
pub fn submission(current: &Transaction, flags: &Resumption, files: &dyn JobFiles) -> Submission {
    let Some(job) = current.job().filter(|_| flags.agent.is_none() && files.has_worktree()) else {
        return Submission::None;
    };
    if flags.guidance.is_some() && current.can_rework() {
        return Submission::None;
    }
    let has_file = files.has_result_file();
    if has_file && job.is_working() {
        return Submission::ByHand;
    }
    // A disposable checkout cannot be fixed, and with no result there is nothing to check it by.
    if PhaseSpec::of(job.spec.phase).is_disposable() || !(has_file || job.result.is_some()) {
        return Submission::None;
    }
    if current.stage == Stage::Rejected {
        return Submission::ByHand;
    }
    let can_change = job.is_accepted() && !current.is_frozen() && current.watch.is_none();
    match (can_change && files.has_new_head(), flags.retry) {
        (false, _) if !(has_file && job.is_accepted() && files.has_new_result()) => {
            Submission::None
        }
        (false, _) if can_change => Submission::ByHand,
        (false, _) if current.is_frozen() => Submission::TooLate,
        (false, _) => Submission::None,
        (true, true) => Submission::ByHand,
        (true, false) => Submission::NeedsRetry,
    }
}

/// Refuses `--retry --agent` at the question before publishing, where no agent would run.
pub fn check_agent_is_wanted(current: &Transaction, flags: &Resumption) -> Result<()> {
    if flags.retry
        && flags.agent.is_some()
        && flags.guidance.is_none()
        && current.resume_with() == Some(ResumeWith::Yes)
    {
        let abort = current.command_for(ResumeWith::Abort);
        return Err(Error::usage(
            "--retry --agent cannot be used: the work was accepted, so there is nothing for an agent to fix",
        )
        .with_next(format!(
            "say what to change with --guidance, change it in the worktree and use --retry alone, or run `{abort}` and start again with --agent"
        )));
    }
    Ok(())
}

/// Refuses `--result` where it can no longer, or not yet, be used.
pub fn check_result_is_wanted(current: &Transaction) -> Result<()> {
    let why = if current.is_frozen() || current.job().is_some_and(|job| job.is_reviewed()) {
        "--result cannot be used: the earlier result is already being published"
    } else if current.is_running_something() {
        "--result cannot be used while an agent or a command may still be running"
    } else {
        return Ok(());
    };
    Err(Error::usage(why).with_next(current.command_for(ResumeWith::Continue)))
}
