//! Starts a transaction, after checking what would otherwise fail an hour later.

use crate::agent::Role;
use crate::config::nested;
use crate::git::checkout;
use crate::job::make_worktree;
use crate::journal::{self, Event, Journal, Plan};
use crate::model::{Error, Result, TransactionId};
use crate::process::interrupt;
use crate::state_dirs::StateDirs;
use crate::ui::{Progress, as_typed};
use crate::workspace::Workspace;

/// Sets a transaction up and journals it. Nothing is journaled unless all is ready.
pub fn begin(
    workspace: &Workspace,
    journal: &mut Journal<'_>,
    id: &TransactionId,
    plan: Plan,
    progress: &Progress,
) -> Result<()> {
    let task = journal.task().id.clone();
    interrupt::catch();
    let prepare = || {
        preflight(workspace, &plan, progress)?;
        workspace.save_settings(&task, id)?;
        let proposal = plan.split.as_ref().map(|split| &split.head);
        if let Some(spec) = plan.spec.as_ref().filter(|_| !plan.options.as_given) {
            let worktree = workspace.state_dirs.job(&task, id, 0).join(StateDirs::WORKTREE);
            make_worktree(workspace, &worktree, proposal.unwrap_or(&spec.start), progress)?;
        }
        let named =
            [&plan.base, &plan.context].into_iter().chain(plan.old.as_ref().map(|old| &old.head));
        journal::pin_all(
            &workspace.repo,
            &task,
            named.chain(proposal).chain(plan.kept().map(|kept| &kept.commit)),
        )
    };
    if let Err(error) = prepare() {
        let _ = checkout::remove(&workspace.state_dirs.transaction(&task, id));
        return Err(if interrupt::requested() {
            Error::paused("interrupted before anything was started")
                .with_next("run the same command again")
        } else {
            error
        });
    }
    journal.record(id, Event::Prepared { plan: Box::new(plan) })?;
    // Take the lock between clones now, before an agent's hour is spent on a race that is lost.
    journal.share()
}

fn preflight(workspace: &Workspace, plan: &Plan, progress: &Progress) -> Result<()> {
    workspace.engine_config()?;
    workspace.agents(&plan.options).check_budget(plan)?;
    workspace.repo.identity()?;
    if workspace.repo.signs_commits()? {
        workspace.repo.try_signing(&plan.base)?;
    }
    if let Some(agent) = workspace.agents(&plan.options).of(Role::Agent)?
        && workspace.mode.may_run_project_code()
    {
        agent.preflight(&workspace.repo, progress)?;
    }
    if workspace.proves() {
        workspace.test_paths()?;
        if plan.kind == crate::journal::TransactionKind::Replan
            && workspace.agents(&plan.options).wants_audit()
            && workspace.mode.may_run_project_code()
        {
            workspace
                .agents(&plan.options)
                .of(Role::Reviewer)?
                .iter()
                .try_for_each(|it| it.preflight(&workspace.repo, progress))?;
        }
    }
    nested::warn_of_all(&workspace.repo);
    if workspace.config.validation.commands.is_empty() {
        progress.warn(&as_typed("validation.commands is empty, so nothing shows that the work passes; `git autoforge init` suggests some"));
    }
    let head =
        plan.old.as_ref().filter(|old| old.change.branch == plan.branch).map(|old| &old.head);
    workspace.connection.check_push_access(head.unwrap_or(&plan.base), &plan.branch)
}
