//! Planning a run: from an issue, or from a pull request that is taken up.

use crate::change::{Brief, Context, Ground, Subject};
use crate::forge::PrState;
use crate::forge::marker::{self, Marker};
use crate::journal::{Assignment, Holder, Kind, Options, Plan, Task};
use crate::model::{BranchName, CommitId, Error, Phase, Result, TransactionId};
use crate::replan::Lineage;

pub struct Start {
    pub brief: Brief,
    /// The pull request to take up, if any.
    pub subject: Option<Subject>,
    pub default_branch: BranchName,
    pub base_branch: BranchName,
    pub base: CommitId,
    pub holder: Holder,
    pub options: Options,
    pub force: bool,
}

pub fn plan(ground: &Ground, task: &Task, start: Start) -> Result<(TransactionId, Plan)> {
    let Start { brief, subject, base, options, .. } = start;
    let (id, new_branch) = ground.name_transaction(&task.id, Kind::Run)?;
    let context = Context { issue: brief.issue, epic: brief.epic, ..Context::default() }
        .store(&ground.repo, &ground.gate)?;
    let (source, lineage) = match &subject {
        Some(subject) => {
            check_takeable(ground, subject)?;
            let reading = subject.read(ground, &base, options.include_outsiders)?;
            (Some(subject.as_source(ground, &reading)?), Lineage::of(task, subject))
        }
        None => {
            if !start.force {
                check_none_is_open(ground, task)?;
            }
            (None, Lineage { escalations: task.escalation_count(), superseded: task.superseded() })
        }
    };
    let assignment = source.is_none().then(|| Assignment {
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
        site: ground.connection.github().map(|hosted| hosted.site.clone()),
        goal: brief.goal,
        branch: subject.map_or(new_branch, |subject| subject.place.branch),
        source,
        default_branch: start.default_branch,
        base_branch: start.base_branch,
        base,
        reason: String::new(),
        execution_attempt: lineage.escalations.saturating_add(1),
        earlier_escalations: lineage.escalations,
        earlier_superseded: lineage.superseded,
        context,
        assignment,
        settings: ground.settings.clone(),
        options,
    };
    Ok((id, plan))
}

fn check_takeable(ground: &Ground, subject: &Subject) -> Result<()> {
    let (name, branch) = (&subject.place.url, &subject.place.branch);
    if subject.state != PrState::Open {
        return Err(Error::refused(format!(
            "{name} is closed or merged, so there is no loop to take up"
        ))
        .with_next("gh autoforge status"));
    }
    match subject.pull.as_ref().zip(ground.connection.github()) {
        Some((pull, hosted)) if pull.head_repository.as_ref() != Some(&hosted.site.publish_to) => {
            Err(Error::refused(format!(
                "the branch of {name} is not in {}, so fixes could not be pushed to it",
                hosted.site.publish_to
            ))
            .with_next(format!("git autoforge replan {}", pull.number.0)))
        }
        Some((pull, hosted))
            if hosted.site.publish_to == hosted.site.repository
                && pull.branch == hosted.api.repository()?.default_branch =>
        {
            Err(Error::refused(format!(
                "{name} comes from the default branch, to which autoforge never pushes"
            ))
            .with_next("gh autoforge status"))
        }
        None if ground.connection.forge().branch_head(branch)?.as_ref() != Some(&subject.head) => {
            Err(Error::refused(format!("the remote's {name} is not at {}", subject.head.short()))
                .with_next("push the branch or pull it, then run this again"))
        }
        _ => Ok(()),
    }
}

/// Starting the same issue twice would open a second pull request for it.
fn check_none_is_open(ground: &Ground, task: &Task) -> Result<()> {
    let open = ground.connection.forge().open_pull_requests()?;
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
