//! Planning a run: from an issue, or from a pull request that is taken up.

use crate::forge::PrState;
use crate::forge::marker::{self, Marker};
use crate::journal::{Holder, JobSpec, Kind, Options, Plan, Task};
use crate::model::{BranchName, CommitId, Error, Phase, Result, TransactionId};
use crate::phase::Context;
use crate::replan::EarlierAttempts;
use crate::target::{GoalText, Target};
use crate::workspace::Workspace;

pub struct Start {
    pub goal_text: GoalText,
    /// The pull request to take up, if any.
    pub target: Option<Target>,
    pub default_branch: BranchName,
    pub base_branch: BranchName,
    pub base: CommitId,
    pub holder: Holder,
    pub options: Options,
    pub force: bool,
}

pub fn plan(workspace: &Workspace, task: &Task, start: Start) -> Result<(TransactionId, Plan)> {
    let Start { goal_text, target, base, options, .. } = start;
    let (id, new_branch) = workspace.name_transaction(&task.id, Kind::Run)?;
    let context = Context { issue: goal_text.issue, epic: goal_text.epic, ..Context::default() }
        .store(&workspace.repo, &workspace.gate)?;
    let (source, earlier_attempts) = match &target {
        Some(target) => {
            check_adoptable(workspace, target)?;
            let reviews = target.read(workspace, &base, options.include_outsiders)?;
            (Some(target.as_source(workspace, &reviews)?), EarlierAttempts::of(task, target))
        }
        None => {
            if !start.force {
                check_none_is_open(workspace, task)?;
            }
            (
                None,
                EarlierAttempts {
                    escalations: task.escalation_count(),
                    superseded: task.superseded(),
                },
            )
        }
    };
    let spec = source.is_none().then(|| JobSpec {
        phase: Phase::Implement,
        start: base.clone(),
        base: base.clone(),
        context: context.clone(),
        finding_ids: Vec::new(),
        finding_keys: Vec::new(),
        round: 1,
    });
    let plan = Plan {
        kind: Kind::Run,
        parent: None,
        holder: start.holder,
        forge_repo: workspace.connection.github().map(|hosted| hosted.forge_repo.clone()),
        goal: goal_text.goal,
        branch: target.map_or(new_branch, |target| target.change.branch),
        source,
        default_branch: start.default_branch,
        base_branch: start.base_branch,
        base,
        reason: String::new(),
        execution_attempt: earlier_attempts.escalations.saturating_add(1),
        earlier_escalations: earlier_attempts.escalations,
        earlier_superseded: earlier_attempts.superseded,
        context,
        spec,
        settings: workspace.settings.clone(),
        options,
    };
    Ok((id, plan))
}

fn check_adoptable(workspace: &Workspace, target: &Target) -> Result<()> {
    let (name, branch) = (&target.change.url, &target.change.branch);
    if target.state != PrState::Open {
        return Err(Error::refused(format!(
            "{name} is closed or merged, so there is no loop to take up"
        ))
        .with_next("gh autoforge status"));
    }
    match target.pull.as_ref().zip(workspace.connection.github()) {
        Some((pull, hosted))
            if pull.head_repository.as_ref() != Some(&hosted.forge_repo.publish_to) =>
        {
            Err(Error::refused(format!(
                "the branch of {name} is not in {}, so fixes could not be pushed to it",
                hosted.forge_repo.publish_to
            ))
            .with_next(format!("git autoforge replan {}", pull.number.0)))
        }
        Some((pull, hosted))
            if hosted.forge_repo.publish_to == hosted.forge_repo.repository
                && pull.branch == hosted.api.repository()?.default_branch =>
        {
            Err(Error::refused(format!(
                "{name} comes from the default branch, to which autoforge never pushes"
            ))
            .with_next("gh autoforge status"))
        }
        None if workspace.connection.forge().branch_head(branch)?.as_ref()
            != Some(&target.head) =>
        {
            Err(Error::refused(format!("the remote's {name} is not at {}", target.head.short()))
                .with_next("push the branch or pull it, then run this again"))
        }
        _ => Ok(()),
    }
}

/// Starting the same issue twice would open a second pull request for it.
fn check_none_is_open(workspace: &Workspace, task: &Task) -> Result<()> {
    let open = workspace.connection.forge().open_pull_requests()?;
    let is_for_task = |body: &str| {
        marker::Implementation::find(body).is_some_and(|marker| marker.task == task.id)
    };
    match open.iter().find(|pull| marker::genuine(pull).is_some() && is_for_task(&pull.body)) {
        Some(pull) => Err(Error::paused(format!(
            "{} is already open for {}; take that up, or start another with --force",
            pull.url, task.id
        ))
        .with_next(format!("git autoforge run --pr {}", pull.number.0))),
        None => Ok(()),
    }
}
