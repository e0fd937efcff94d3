//! `git autoforge replan --undo` and `split --undo`

use super::replacing::drive;
use super::report::Reporter;
use crate::engine::Flags;
use crate::forge::Connection;
use crate::git::Repo;
use crate::journal::{self, TransactionKind};
use crate::model::text::shell_word;
use crate::model::{Error, Exit, Result, Stage, TaskId};
use crate::replan::undo;
use crate::session::{Continuation, Resumed, Session, choose_task, shared_history};
use crate::workspace::Workspace;

pub fn run(
    kind: TransactionKind,
    wanted: Option<&str>,
    flags: Flags,
    reporter: &mut Reporter<'_>,
) -> Result<Exit> {
    let (repo, ui) = (reporter.repo.clone(), reporter.ui);
    let id = task_of_part(&repo, wanted)?.map_or_else(|| choose_task(&repo, wanted), Ok)?;
    reporter.task = Some(id.clone());
    let history = shared_history(&repo, &id)?;
    if history.task.open().is_some_and(|open| open.plan.kind == TransactionKind::Undo) {
        let continuation = Continuation { force: flags.force, ..Continuation::default() };
        return match Session::resume(repo, &id, kind, &continuation, ui)? {
            Resumed::Open(session) => drive(*session, flags, reporter),
            Resumed::Ended(task) => reporter.report(&task),
        };
    }

    let done = undo::chosen(&history.task, kind, wanted)?;
    let (forge_repo, base_branch) = (done.plan.forge_repo.as_ref(), &done.plan.base_branch);
    let connection = Connection::resume(&repo, forge_repo, base_branch, ui.progress())?;
    // The base branch may have been merged and deleted since.
    let base = match repo.has_commit(&done.plan.base)? {
        true => done.plan.base.clone(),
        false => connection.fetch_base(&repo, base_branch)?,
    };
    let mut session = Session::open(Workspace::new(repo, connection, &base, None)?, &id, ui)?;
    let done = undo::chosen(session.journal.task(), kind, wanted)?;
    let Some(prepared) = undo::prepare(&session.workspace, done, wanted, base, flags.force)? else {
        // A kill may have come between the last entry and its push.
        session.journal.share()?;
        return reporter.report_no_change(
            session.journal.task(),
            &format!("that {} is already undone", kind.as_str()),
        );
    };
    ui.progress().note(&prepared.summary);
    if !flags.yes {
        let force = if flags.force { " --force" } else { "" };
        let name = shell_word(wanted.unwrap_or(id.as_str()));
        let stop = |why: &str| {
            Error::paused(format!("nothing was undone: {why}"))
                .with_next(format!("git autoforge {} --undo {name}{force} --yes", kind.as_str()))
        };
        match ui.ask("Undo it? [y/N]").as_deref() {
            Some("y" | "yes") => {}
            Some(_) => return Err(stop("you did not agree")),
            None => return Err(stop("there is no terminal to ask on")),
        }
    }
    prepared.begin(&session.workspace, &mut session.journal)?;
    // `--force` has answered what the user saw, and must not cover commits that come later.
    drive(session, Flags { force: false, ..flags }, reporter)
}

/// The task whose split made this part, unless the part has been replaced in a task of its own.
fn task_of_part(repo: &Repo, wanted: Option<&str>) -> Result<Option<TaskId>> {
    let Some(name) = wanted else { return Ok(None) };
    let histories = journal::read_all(repo)?;
    let transactions = histories.iter().flat_map(|history| &history.task.transactions);
    let naming = transactions.filter(|it| {
        it.plan.kind.replaces()
            && it.changes().chain(&it.opened).any(|change| change.is_called(name))
    });
    let standing = naming.max_by_key(|it| (it.stage != Stage::Undone, it.started));
    Ok(standing.filter(|it| it.plan.split.is_some()).map(|it| it.task.clone()))
}
