//! The first job: lock a task by pushing its plan, running none of the project's code.

use std::time::Duration;

use super::{Shared, Ticket, as_job, is_held_by_a_job, release, shared_remote};
use crate::forge::PrState;
use crate::git::Repo;
use crate::journal::{Options, ResumeWith, Task, Transaction, TransactionKind, share};
use crate::model::{PrNumber, Result, Stage, TaskId};
use crate::phase::IssueReader;
use crate::replan::{self, Caller, Declined, Request};
use crate::session::Session;
use crate::target::{Connected, Target, Trust};
use crate::triage::Judgement;
use crate::ui::Ui;
use crate::workspace::Mode;

/// A job that dies every time would otherwise be paid for on every schedule.
const MOST_TRIES_AT_ONE_HEAD: usize = 3;

pub enum Claim {
    Taken(Ticket),
    /// With the reason.
    Left(String),
    /// It is looping, but needs a remedy that a person carries out.
    OtherRemedy(Box<Judgement>),
}

/// `is_wanted` says that a person asked for it, so that it need not be stuck.
pub fn claim(repo: &Repo, number: PrNumber, is_wanted: bool, ui: &Ui) -> Result<Claim> {
    let progress = ui.progress();
    let (target, connected) =
        Target::find(repo.clone(), "replan", Some(&number.0.to_string()), None, progress)?;
    if target.state != PrState::Open {
        return Ok(Claim::Left("it is no longer open".into()));
    }
    let goal_text = target.goal_text(&connected, None, None, IssueReader::of_insiders(progress))?;
    let task = goal_text.task.clone();
    let Connected { mut workspace, login, base } = connected;
    workspace.mode = Mode::CiClaim;

    let mut session = Session::open(workspace, &task, ui)?;
    if let Some(reason) = reason_to_stop_trying(session.journal.task(), &target) {
        return Ok(Claim::Left(reason));
    }
    let workspace = &session.workspace;
    progress.stage(&format!("reading the reviews of {}", target.change.url));
    let request = Request {
        caller: Caller::Ci,
        target: &target,
        goal_text,
        reviews: target.reviews(workspace, &base.commit, Trust::default())?,
        base,
        reason: None,
        keep: &[],
        options: Options::default(),
        holder: as_job(workspace.holder(login)?),
        if_stuck: !is_wanted,
        force: false,
    };
    Ok(match replan::start(workspace, &mut session.journal, request, progress)? {
        Ok(transaction) => Claim::Taken(Ticket { task, transaction }),
        Err(Declined::NotNeeded(reason)) => Claim::Left(reason),
        Err(Declined::OtherRemedy(judgement)) => Claim::OtherRemedy(judgement),
        Err(Declined::Obstacle(obstacle)) => Claim::Left(obstacle.to_string()),
    })
}

fn reason_to_stop_trying(task: &Task, target: &Target) -> Option<String> {
    let is_of_this_head = |it: &&Transaction| {
        let old = it.plan.old.as_ref().filter(|_| it.plan.kind == TransactionKind::Replan);
        old.is_some_and(|old| old.change == target.change && old.head == target.head)
    };
    let tries: Vec<_> = task.transactions.iter().filter(is_of_this_head).collect();
    match tries.iter().find(|it| it.stage != Stage::Aborted) {
        Some(ended) => Some(format!("a replan of this commit was {}", ended.stage)),
        None => (tries.len() >= MOST_TRIES_AT_ONE_HEAD).then(|| {
            format!("{} replans of this commit did not finish, so it needs a person", tries.len())
        }),
    }
}

/// Handles the tasks that jobs hold and have not touched for `stale_after`. One that had begun to
/// publish gets a ticket to be finished with; any other is released.
pub fn recover(repo: &Repo, stale_after: Duration, ui: &Ui) -> Result<Vec<Ticket>> {
    let mut tickets = Vec::new();
    for task in share::list(&shared_remote(repo)?)?.into_keys() {
        match recover_one(repo, &task, stale_after, ui) {
            Ok(ticket) => tickets.extend(ticket),
            // One task's error must not block all the others on every run.
            Err(error) => ui.progress().warn(&format!("{task}: {}", error.message)),
        }
    }
    Ok(tickets)
}

fn recover_one(
    repo: &Repo,
    task: &TaskId,
    stale_after: Duration,
    ui: &Ui,
) -> Result<Option<Ticket>> {
    let shared = Shared::fetch(repo, task)?;
    let is_abandoned = |open: &&Transaction| {
        let idle = jiff::Timestamp::now().duration_since(open.updated);
        is_held_by_a_job(open) && Duration::try_from(idle).is_ok_and(|idle| idle >= stale_after)
    };
    let Some(open) = shared.history.task.open().filter(is_abandoned).cloned() else {
        return Ok(None);
    };
    if open.is_frozen() {
        if !matches!(open.resume_with(), Some(ResumeWith::Continue | ResumeWith::Later)) {
            let (reason, next) =
                (open.reason().unwrap_or_default(), open.command_for(ResumeWith::TakeOver));
            ui.progress().warn(&format!("{task} is waiting for a person: {reason}\n{next}"));
            return Ok(None);
        }
        return Ok(Some(Ticket { task: task.clone(), transaction: open.id }));
    }
    let why = "released, as the job that held it never finished";
    release(&mut shared.open(repo, &open, Mode::CiClaim, ui)?, &open.id, why)?;
    ui.progress().note(&format!("{task}: {why}"));
    Ok(None)
}
