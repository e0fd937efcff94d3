//! The last job: import the work, or free the task, and publish. No agent or command runs here.

use std::path::Path;

use super::{Shared, Ticket, as_job, release, verify_bundle};
use crate::engine::Flags;
use crate::git::Repo;
use crate::job::new_base;
use crate::journal::{Event, Resumption, Task, Transaction};
use crate::model::{Error, Exit, Result};
use crate::replan;
use crate::session::Session;
use crate::ui::Ui;
use crate::workspace::Mode;

pub fn publish(repo: &Repo, ticket: &Ticket, bundle: &Path, ui: &Ui) -> Result<Task> {
    let shared = Shared::fetch(repo, &ticket.task)?;
    let Some(open) = shared.redeem(ticket)? else { return Ok(shared.history.task) };
    let mut session = shared.open(repo, &open, Mode::CiPublish, ui)?;
    let id = &open.id;
    // One that is approved was imported by an earlier job, and its candidate is on the remote.
    let events = if open.approved {
        vec![Event::Resumed(Resumption::default())]
    } else {
        import_bundle(&session, &open, bundle)?
    };

    let login = session.workspace.connection.viewer()?;
    let claimed =
        Event::Claimed { holder: as_job(session.workspace.holder(login)?), restart: false };
    for event in [claimed].into_iter().chain(events) {
        session.journal.record(id, event)?;
    }

    let state = session.journal.transaction(id)?;
    if state.stage.is_final() {
        // This is what keeps the next run from trying the same head again.
        session.journal.share()?;
    } else if !state.approved
        && let Some(tip) = new_base(&session.workspace, state)?
    {
        // This job may run none of the project's code, so it cannot validate there.
        let why =
            format!("released, as its base was merged into {} and deleted, or renamed", tip.branch);
        release(&mut session, id, &why)?;
        return Err(Error::unavailable(format!("{} is {why}", ticket.task))
            .with_next("the next run starts again from there"));
    } else if verify_bundle::is_ready(&session.workspace, state) {
        let flags = Flags { yes: true, force: false };
        session.drive(flags, |driver, _| driver.drive(id, replan::publish))?;
    } else {
        let said = state.warnings.last().map(|warning| format!(" ({warning})")).unwrap_or_default();
        let why = "released, as the job that did the work left no result";
        release(&mut session, id, why)?;
        return Err(Error::unavailable(format!("{} is {why}{said}", ticket.task))
            .with_next("read that job's log; the next run tries again"));
    }
    Ok(session.journal.task().clone())
}

fn import_bundle(session: &Session<'_>, open: &Transaction, bundle: &Path) -> Result<Vec<Event>> {
    if open.invocations().next().is_some() {
        // An earlier job took it in and stopped short of approving, so its candidate is not here.
        return Ok(vec![Event::Claimed { holder: open.holder.clone(), restart: true }]);
    }
    if bundle.symlink_metadata().is_err() {
        return Ok(Vec::new());
    }
    session.ui.progress().stage("checking the bundle");
    match verify_bundle::examine(&session.workspace, session.journal.task(), &open.id, bundle) {
        Err(error) if error.exit == Exit::Refused => {
            Ok(vec![Event::Rejected { problems: vec![format!("the bundle is refused: {error}")] }])
        }
        examined => examined,
    }
}
