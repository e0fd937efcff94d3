//! `git autoforge replan --undo`

use crate::commands::report::Reporter;
use crate::engine::Flags;
use crate::forge::Connection;
use crate::journal::TransactionKind;
use crate::model::text::shell_word;
use crate::model::{Error, Exit, Result};
use crate::replan::undo;
use crate::session::{Continuation, Resumed, Session, choose_task, shared_history};
use crate::workspace::Workspace;

pub fn run(wanted: Option<&str>, flags: Flags, reporter: &mut Reporter<'_>) -> Result<Exit> {
    let (repo, ui) = (reporter.repo.clone(), reporter.ui);
    let id = reporter.task.insert(choose_task(&repo, wanted)?).clone();
    let history = shared_history(&repo, &id)?;
    if history.task.open().is_some_and(|open| open.plan.kind == TransactionKind::Undo) {
        let continuation = Continuation { force: flags.force, ..Continuation::default() };
        return match Session::resume(repo, &id, TransactionKind::Replan, &continuation, ui)? {
            Resumed::Open(session) => super::drive(*session, flags, reporter),
            Resumed::Ended(task) => reporter.report(&task),
        };
    }

    let replan = undo::chosen_replan(&history.task, wanted)?;
    let (forge_repo, base_branch) = (replan.plan.forge_repo.as_ref(), &replan.plan.base_branch);
    let connection = Connection::resume(&repo, forge_repo, base_branch, ui.progress())?;
    // The base branch may have been merged and deleted since.
    let base = match repo.has_commit(&replan.plan.base)? {
        true => replan.plan.base.clone(),
        false => connection.fetch_base(&repo, base_branch)?,
    };
    let mut session = Session::open(Workspace::new(repo, connection, &base, None)?, &id, ui)?;
    let task = session.journal.task();
    let Some(prepared) = undo::prepare(&session.workspace, task, wanted, base, flags.force)? else {
        // A kill may have come between the last entry and its push.
        session.journal.share()?;
        return reporter.report_no_change(session.journal.task(), "that replan is already undone");
    };
    ui.progress().note(&prepared.summary);
    if !flags.yes {
        let force = if flags.force { " --force" } else { "" };
        let name = shell_word(wanted.unwrap_or(id.as_str()));
        let stop = |why: &str| {
            Error::paused(format!("nothing was undone: {why}"))
                .with_next(format!("git autoforge replan --undo {name}{force} --yes"))
        };
        match ui.ask("Undo it? [y/N]").as_deref() {
            Some("y" | "yes") => {}
            Some(_) => return Err(stop("you did not agree")),
            None => return Err(stop("there is no terminal to ask on")),
        }
    }
    prepared.begin(&session.workspace, &mut session.journal)?;
    // `--force` has answered what the user saw, and must not cover commits that come later.
    super::drive(session, Flags { force: false, ..flags }, reporter)
}
