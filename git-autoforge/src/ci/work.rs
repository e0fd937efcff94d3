//! The second job: the agent, the validation and the proof. It only reads the remote, and calls no forge.

use std::path::Path;

use super::{Shared, Ticket, notes_ref};
use crate::agent::Role;
use crate::engine::{Flags, OnObjection};
use crate::git::Repo;
use crate::journal::{Task, pin_name};
use crate::model::{Error, IoContext, Result};
use crate::replan::build_and_prove;
use crate::ui::Ui;
use crate::workspace::Mode;

pub fn work(repo: &Repo, ticket: &Ticket, bundle: &Path, ui: &Ui) -> Result<Task> {
    let bundle = std::path::absolute(bundle).while_trying("find", bundle)?;
    let shared = Shared::fetch(repo, &ticket.task)?;
    let Some(open) = shared.redeem(ticket)?.filter(|open| open.invocations().next().is_none())
    else {
        return Ok(shared.history.task);
    };
    let mut session = shared.open(repo, &open, Mode::CiWork, ui)?;
    let agent = session.workspace.agents(&open.options).of(Role::Agent)?.ok_or_else(|| {
        Error::usage("no agent is configured or on PATH, and a job cannot ask a person")
            .with_next("install an agent in this job, or set git config autoforge.agent.command")
    })?;
    agent.preflight(&session.workspace.repo, ui.progress())?;
    session.workspace.agents(&open.options).check_budget(&open.plan)?;
    // Find out before the agent's hour, not after it, that its work would have nowhere to go.
    let folder = bundle.parent().unwrap_or(&bundle);
    std::fs::create_dir_all(folder)
        .and_then(|()| tempfile::tempfile_in(folder))
        .while_trying("write in", folder)?;
    let driven = session.drive(Flags::default(), |driver, _| {
        driver.drive(&open.id, |state| build_and_prove(state, OnObjection::Reject))
    });

    // Written whatever came of it. Commits that did not pass the gate stay behind, as they may
    // hold the secret for which they were refused.
    let candidate = session.journal.transaction(&open.id)?.candidate();
    let pin = candidate.map(|candidate| pin_name(&ticket.task, &candidate.head));
    let refs: Vec<_> = [notes_ref(&ticket.task)].into_iter().chain(pin).collect();
    repo.write_bundle(&bundle, &refs, &open.plan.base)?;
    driven.map(|_| session.journal.task().clone())
}
