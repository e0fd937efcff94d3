//! Starts a job's agent, and reads how its run ended.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::prompt::write_prompt;
use super::{JobDirs, design_worktree, make_worktree};
use crate::agent::result::{self, Object};
use crate::agent::{self, Agent};
use crate::git::checkout;
use crate::handoff::sentences;
use crate::journal::{Answer, Effect, Invocation, Job, OldChange, Outcome, Transaction};
use crate::model::budget::dollars;
use crate::model::{Error, Resource, Result, Usage};
use crate::phase::{Checkout, JobView, OldAttempt};
use crate::supervisor;
use crate::ui::{Progress, program_name};
use crate::workspace::Workspace;

pub(super) fn invocation_dir(view: JobView<'_>, invocation: &Invocation) -> PathBuf {
    let Transaction { task, id, .. } = view.transaction;
    view.workspace.state_dirs.invocation(task, id, &invocation.id)
}

/// `None` is a person.
pub(super) fn agent_of(view: JobView<'_>) -> Result<Option<Agent>> {
    view.workspace.agents(&view.transaction.options).of(view.phase().role)
}

pub(super) fn start(view: JobView<'_>, invocation: &Invocation, progress: &Progress) -> Result<()> {
    let (JobView { workspace, job, .. }, dirs) = (view, JobDirs::of(view));
    let agent = agent_of(view)?.ok_or_else(|| Error::usage("there is no agent to run"))?;
    agent.preflight(&workspace.repo, progress)?;
    if view.phase().checkout == Checkout::Disposable {
        // Each attempt sees the exact head, whatever the last one did to its copy.
        checkout::remove(&dirs.worktree())?;
    }
    design_worktree::lend(view, progress)?;
    make_worktree(workspace, &dirs.worktree(), view.transaction.worktree_start(job), progress)?;
    let prompt = write_prompt(view, Some(&agent), sentences::mark(invocation))?;
    // A person's earlier result must not be taken for this run's.
    let _ = std::fs::rename(dirs.result_file(), dirs.result_file().with_added_extension("old"));
    let budget = view.transaction.budget(&workspace.config.budget);
    // A run that is sent again may find nothing left, and zero means no limit to many programs.
    let left = |it| view.transaction.spending.left_of(&budget, it).map(|left| left.max(1));
    let assignment = agent::Assignment {
        phase: job.spec.phase,
        section: view.phase().role.noun(),
        worktree: &dirs.worktree(),
        context: &dirs.context(),
        prompt: &prompt,
        hidden: &hidden_values(view),
        resume: conversation_to_continue(view),
        state: &dirs.agent_state(),
        time_left: left(Resource::Time).map(Duration::from_millis),
        cost_left: left(Resource::Cost).map(dollars),
    };
    let (role, worktree) = (view.phase().role.noun(), dirs.worktree());
    progress.stage(&format!("running the {role} ({}) in {}", agent.name(), worktree.display()));
    let dir = invocation_dir(view, invocation);
    agent.start(&dir, &assignment, &workspace.repo, &workspace.state_dirs)
}

/// A correction or an answer continues the job's own conversation, and a first run that of the design.
fn conversation_to_continue(view: JobView<'_>) -> Option<&str> {
    fn latest(job: &Job) -> Option<&str> {
        job.invocations.iter().rev().find_map(|it| it.answer.as_ref()?.session.as_deref())
    }
    let job = view.job;
    let designs = view.transaction.jobs.iter().filter(|it| it.is_design() && job.folder() == 0);
    match latest(job) {
        None => designs.rev().find_map(latest),
        own => own.filter(|_| job.is_guided || !job.corrections.is_empty()),
    }
}

/// A CI job has the branch and the commit that it runs for in its variables.
fn hidden_values(view: JobView<'_>) -> Vec<String> {
    let old = view.transaction.plan.old.as_ref();
    let Some(OldChange { change, head, .. }) =
        old.filter(|_| view.phase().old_attempt == OldAttempt::Hidden)
    else {
        return Vec::new();
    };
    let branch = &change.branch;
    vec![branch.to_string(), format!("refs/heads/{branch}"), head.to_string(), change.url.clone()]
}

/// Waits for the run. `None` means that it is lost.
pub(super) fn collect(
    view: JobView<'_>,
    invocation: &Invocation,
    progress: &Progress,
) -> Result<Option<Answer>> {
    let dir = invocation_dir(view, invocation);
    let outcome = finish(view, &dir, progress)?;
    for deleted in agent::deleted_branches(&dir, &view.workspace.repo)? {
        progress.warn(&deleted);
    }
    design_worktree::take_back(view, progress)?;
    let finished = match outcome {
        agent::Outcome::Lost => return Ok(None),
        agent::Outcome::Interrupted(usage) => {
            let answer = Answer::unsuccessful(Outcome::Interrupted, "interrupted");
            return Ok(Some(Answer { usage: reported(usage), ..answer }));
        }
        agent::Outcome::Finished(finished) => finished,
    };
    let answer = match finished.failure {
        Some(failure) => Answer::unsuccessful(Outcome::Unavailable, failure.message),
        None if did_nothing(view, &finished.message) => Answer::unsuccessful(
            Outcome::Unavailable,
            format!(
                "it exited 0 with no work done: no commit, no change and no result block. That usually means that \
                 its tool calls were denied; see `{program} log --invocation {}`.",
                invocation.id,
                program = program_name()
            ),
        ),
        None => Answer::succeeded(""),
    };
    let usage = reported(finished.usage);
    let budget = view.transaction.budget(&view.workspace.config.budget);
    if usage.is_none() && budget.caps().any(|(resource, _)| resource != Resource::Time) {
        progress.warn(
            "the agent ended without reporting its usage, so the budget does not count this run",
        );
    }
    let milliseconds = finished.elapsed.and_then(|it| it.as_millis().try_into().ok());
    Ok(Some(Answer {
        exit_code: finished.exit_code,
        usage,
        milliseconds,
        session: finished.session,
        ..answer
    }))
}

fn reported(usage: Usage) -> Option<Usage> {
    (usage != Usage::default()).then_some(usage)
}

fn finish(view: JobView<'_>, dir: &Path, progress: &Progress) -> Result<agent::Outcome> {
    agent::finish(dir, progress, &view.workspace.gate)
}

fn did_nothing(view: JobView<'_>, message: &str) -> bool {
    if message.contains(result::OPENING) || view.phase().is_disposable() {
        return false;
    }
    // A worktree that cannot be read is reported when the result is checked.
    checkout::inspect(&view.workspace.repo, &JobDirs::of(view).worktree()).is_ok_and(|found| {
        found.dirty.is_empty()
            && found.head.as_ref() == Some(view.transaction.worktree_start(view.job))
    })
}

/// The result block of the current attempt. The inner error is a problem to send back.
pub(super) fn read_result(view: JobView<'_>) -> Result<Result<Object, String>> {
    let run = view.job.current_attempt().iter().rfind(|it| is_agent(it) && it.succeeded());
    let outcome = run.map(|it| finish(view, &invocation_dir(view, it), &Progress::silent()));
    Ok(match outcome.transpose()? {
        Some(agent::Outcome::Finished(finished)) => result::extract(&finished.message),
        _ => Err("the agent's output is no longer on disk; print the result block again".into()),
    })
}

fn is_agent(invocation: &Invocation) -> bool {
    matches!(invocation.effect, Effect::Agent { .. })
}

/// Deletes agents' unredacted output once nothing is left to read from it.
pub fn release_captures(workspace: &Workspace, transaction: &Transaction) -> Result<()> {
    let unchecked =
        transaction.job().filter(|job| job.is_working() && !transaction.stage.is_final());
    for invocation in transaction.invocations().filter(|it| is_agent(it)) {
        let is_needed = (invocation.succeeded() || invocation.answer.is_none())
            && unchecked.is_some_and(|job| job.current_attempt().contains(invocation));
        let dir =
            workspace.state_dirs.invocation(&transaction.task, &transaction.id, &invocation.id);
        if !is_needed
            && dir.exists()
            && !matches!(supervisor::state(&dir)?, supervisor::State::Running)
        {
            agent::release(&dir)?;
        }
    }
    Ok(())
}
