//! The first leg: lock a task by pushing its plan, running none of the project's code.

use std::time::Duration;

use super::{Shared, Ticket, as_job, is_held_by_a_job, release, shared_remote};
use crate::change::{Footing, Session, Subject};
use crate::forge::PrState;
use crate::git::Repo;
use crate::journal::{Kind, Options, Task, Transaction, WayOut, share};
use crate::model::{PrNumber, Result, Stage, TaskId};
use crate::replan::{Case, Request};
use crate::ui::Ui;

/// A job that dies every time would otherwise be paid for on every schedule.
const MOST_TRIES_AT_ONE_HEAD: usize = 3;

pub enum Claim {
    Taken(Ticket),
    /// With the reason.
    Left(String),
}

/// `is_wanted` says that a person asked for it, so that it need not be stuck.
pub fn claim(repo: &Repo, number: PrNumber, is_wanted: bool, ui: &Ui) -> Result<Claim> {
    let progress = ui.progress();
    let (subject, footing) =
        Subject::find(repo.clone(), Some(&number.0.to_string()), None, progress)?;
    if subject.state != PrState::Open {
        return Ok(Claim::Left("it is no longer open".into()));
    }
    let brief = subject.brief(&footing, None, None, progress)?;
    let task = brief.task.clone();
    let Footing { mut ground, login, default_branch, base_branch, base } = footing;
    ground.config.share_journal = true;
    // Preparing sets a worktree up, and those commands are the project's.
    ground.config.validation.setup.clear();

    let mut session = Session::open(ground, &task, ui)?;
    if let Some(reason) = reason_to_stop_trying(session.journal.task(), &subject) {
        return Ok(Claim::Left(reason));
    }
    let ground = &session.ground;
    progress.stage(&format!("reading the reviews of {}", subject.place.url));
    let case = Case {
        ground,
        task: session.journal.task(),
        subject: &subject,
        brief,
        reading: subject.read(ground, &base, false)?,
        default_branch,
        base_branch,
        base,
    };
    if let Some(reason) = case.reason_to_leave().filter(|_| !is_wanted) {
        return Ok(Claim::Left(reason));
    }
    let holder = as_job(ground.holder(login)?);
    let draft =
        case.draft(Request { reason: None, options: Options::default(), holder, parent: None })?;
    if let Some(obstacle) = draft.obstacle(ground.config.replan.limit, &[]) {
        return Ok(Claim::Left(obstacle.message));
    }
    draft.evidence.warnings.iter().for_each(|warning| progress.warn(warning));
    session.ground.begin(&mut session.journal, &draft.id, draft.plan, progress)?;
    Ok(Claim::Taken(Ticket { task, transaction: draft.id }))
}

fn reason_to_stop_trying(task: &Task, subject: &Subject) -> Option<String> {
    let is_of_this_head = |it: &&Transaction| {
        let source = it.plan.source.as_ref().filter(|_| it.plan.kind == Kind::Replan);
        source.is_some_and(|source| source.place == subject.place && source.head == subject.head)
    };
    let tries: Vec<_> = task.transactions.iter().filter(is_of_this_head).collect();
    match tries.iter().find(|it| it.stage != Stage::Aborted) {
        Some(ended) => Some(format!("a replan at this very head was {}", ended.stage)),
        None => (tries.len() >= MOST_TRIES_AT_ONE_HEAD).then(|| {
            format!(
                "{} replans at this very head came to no end, so it needs a person",
                tries.len()
            )
        }),
    }
}

/// Deals with the tasks that jobs hold and have not touched for `patience`. One that had begun to
/// publish gets a ticket to be finished with; any other is released.
pub fn recover(repo: &Repo, patience: Duration, ui: &Ui) -> Result<Vec<Ticket>> {
    let mut tickets = Vec::new();
    for task in share::list(&shared_remote(repo)?)?.into_keys() {
        match recover_one(repo, &task, patience, ui) {
            Ok(ticket) => tickets.extend(ticket),
            // One task's trouble must not hold up all the others, run after run.
            Err(error) => ui.progress().warn(&format!("{task}: {}", error.message)),
        }
    }
    Ok(tickets)
}

fn recover_one(repo: &Repo, task: &TaskId, patience: Duration, ui: &Ui) -> Result<Option<Ticket>> {
    let shared = Shared::fetch(repo, task)?;
    let is_abandoned = |open: &&Transaction| {
        let idle = jiff::Timestamp::now().duration_since(open.updated);
        is_held_by_a_job(open) && Duration::try_from(idle).is_ok_and(|idle| idle >= patience)
    };
    let Some(open) = shared.history.task.open().filter(is_abandoned).cloned() else {
        return Ok(None);
    };
    if open.is_frozen() {
        if !matches!(open.way_out(), Some(WayOut::Continue | WayOut::Later)) {
            let (reason, next) =
                (open.reason().unwrap_or_default(), open.command_for(WayOut::TakeOver));
            ui.progress().warn(&format!("{task} waits for a person: {reason}\n{next}"));
            return Ok(None);
        }
        return Ok(Some(Ticket { task: task.clone(), transaction: open.id }));
    }
    let why = "released, as the job that held it never finished";
    release(&mut shared.open(repo, &open, true, ui)?, &open.id, why)?;
    ui.progress().note(&format!("{task}: {why}"));
    Ok(None)
}
