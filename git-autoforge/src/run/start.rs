//! Planning a run: from an issue, or from an adopted pull request.

use super::issue_checks;
use crate::agent::Role;
use crate::forge::{self, PrState};
use crate::git::Repo;
use crate::journal::{
    self, Event, Holder, JobSpec, NO_REVIEWER, Options, Plan, Task, TransactionKind,
};
use crate::model::{BranchName, Error, Phase, Result, TaskId, TransactionId};
use crate::phase::{Context, IssueReader};
use crate::replan::EarlierAttempts;
use crate::session::{Session, begin};
use crate::target::{Base, Connected, GoalText, IssueArgument, Target, Trust, WantedBase};
use crate::ui::{Progress, Ui};
use crate::workspace::Workspace;

/// What a run works on, with the connection to its forge.
pub struct RunTarget {
    connected: Connected,
    goal_text: GoalText,
    /// The pull request or branch to adopt, if any.
    adopted: Option<Target>,
}

impl RunTarget {
    /// An issue that has no change yet.
    pub fn issue(
        repo: Repo,
        issue: &IssueArgument,
        epic: Option<&IssueArgument>,
        base: Option<BranchName>,
        progress: &Progress,
    ) -> Result<Self> {
        let (choice, host) = forge::connect(&repo, |_| Some(issue.subject()), progress)?;
        if let (Some(unknown), IssueArgument::Number(_)) = (choice.unknown_forge(), issue) {
            return Err(unknown.into());
        }
        // An issue in a file can do without the forge's client, on a plain branch.
        let host = host.filter(|host| {
            host.provider().missing_program().is_none() || matches!(issue, IssueArgument::Number(_))
        });
        let goal_text =
            GoalText::of_argument(issue, host.as_deref(), IssueReader::of_insiders(progress))?
                .with_epic(epic, host.as_deref(), progress)?;
        Ok(Self {
            connected: Connected::new(repo, &choice, host, WantedBase::Named(base))?,
            goal_text,
            adopted: None,
        })
    }

    /// An existing pull request or branch, named as for [`Target::find`].
    pub fn change(
        repo: Repo,
        change: Option<&str>,
        issue: Option<&IssueArgument>,
        epic: Option<&IssueArgument>,
        progress: &Progress,
    ) -> Result<Self> {
        let (target, connected) = Target::find(repo, "run --pr", change, None, progress)?;
        let goal_text =
            target.goal_text(&connected, issue, epic, IssueReader::of_insiders(progress))?;
        Ok(Self { connected, goal_text, adopted: Some(target) })
    }

    pub fn task(&self) -> &TaskId {
        &self.goal_text.task
    }
}

/// Locks the task and journals a new run, which the caller then drives. With `force`, it starts
/// even if the issue has an open pull request.
pub fn start(target: RunTarget, mut options: Options, force: bool, ui: &Ui) -> Result<Session<'_>> {
    let RunTarget { connected: Connected { workspace, login, base }, goal_text, adopted } = target;
    let mut session = Session::open(workspace, &goal_text.task, ui)?;
    let (workspace, task) = (&session.workspace, session.journal.task());
    if workspace.agents(&options).has_no_reviewer() {
        // It may be a setting, and what a run does with a review job must follow from its journal.
        options.reviewer = Some(NO_REVIEWER.into());
    }
    options.manual = workspace.agents(&options).of(Role::Agent)?.is_none();
    options.guidance = task.guidance_with(&options.guidance)?;
    if let Some(reviewer) = workspace.agents(&options).of(Role::Reviewer)? {
        reviewer.preflight(&workspace.repo, ui.progress())?;
    }
    let holder = workspace.holder(login)?;
    let warnings = match (&adopted, workspace.connection.host()) {
        (None, Some(host)) => issue_checks::check(host, &goal_text, force)?,
        _ => Vec::new(),
    };
    warnings.iter().for_each(|warning| ui.progress().warn(warning));
    let (id, plan) = plan(workspace, task, goal_text, adopted, base, holder, options)?;
    begin(workspace, &mut session.journal, &id, plan, ui.progress())?;
    for message in warnings {
        session.journal.record(&id, Event::warning(message))?;
    }
    Ok(session)
}

fn plan(
    workspace: &Workspace,
    task: &Task,
    goal_text: GoalText,
    target: Option<Target>,
    Base { branch: base_branch, commit: base, default_branch }: Base,
    holder: Holder,
    options: Options,
) -> Result<(TransactionId, Plan)> {
    let (id, new_branch) = journal::name_transaction(
        &task.id,
        TransactionKind::Run,
        &workspace.config.publish.branch_prefix,
    )?;
    let context = Context { issue: goal_text.issue, epic: goal_text.epic, ..Context::default() }
        .store(&workspace.repo, &workspace.gate)?;
    let (old, earlier_attempts) = match &target {
        Some(target) => {
            check_adoptable(workspace, target)?;
            let reviews =
                target.reviews(workspace, &base, Trust::outsiders(options.include_outsiders))?;
            (Some(target.as_old_change(workspace, &reviews)?), EarlierAttempts::of(task, target))
        }
        None => (
            None,
            EarlierAttempts { escalations: task.escalation_count(), superseded: task.superseded() },
        ),
    };
    let spec = old.is_none().then(|| JobSpec {
        phase: Phase::Implement,
        start: base.clone(),
        base: base.clone(),
        context: context.clone(),
        finding_ids: Vec::new(),
        ruled_out: Vec::new(),
        fingerprints: Vec::new(),
        threads: Default::default(),
        round: 1,
    });
    let plan = Plan {
        kind: TransactionKind::Run,
        proof: Default::default(),
        undo: None,
        split: None,
        parent: None,
        holder,
        forge_repo: workspace.connection.forge_repo(),
        goal: goal_text.goal,
        branch: target.map_or(new_branch, |target| target.change.branch),
        old,
        default_branch,
        base_branch,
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
        return Err(Error::refused(format!("{name} is closed or merged, so it cannot be adopted"))
            .with_next("gh autoforge status"));
    }
    match target.pull.as_ref().zip(workspace.connection.hosted()) {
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
                && pull.branch == hosted.host.repository()?.default_branch =>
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
