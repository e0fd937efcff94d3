//! Makes a split's plan, with the proposal committed on the base.

use std::collections::{HashMap, HashSet};

use super::given::{self, GivenPart};
use super::proposal::{Group, propose};
use super::texts::OldTexts;
use crate::engine::conflicts_in;
use crate::forge::PrState;
use crate::git::credit::Credits;
use crate::git::merges::Merge;
use crate::journal::{
    self, Holder, JobSpec, Options, Part, Plan, SplitPlan, Task, TransactionKind,
};
use crate::model::paths::PathGlob;
use crate::model::text::{shell_word, some_of};
use crate::model::{CommitId, Error, PartName, Phase, Result, ReviewHistory, TransactionId};
use crate::phase::split::{commit_parts, share_findings};
use crate::phase::{Context, checks};
use crate::replan::{EarlierAttempts, may_run_code_of, rivals_of};
use crate::target::{Base, GoalText, Reviews, Target, fetch_reviewed};
use crate::workspace::Workspace;

/// A change to split, with all that is known about it. The rulings are applied to its reviews.
pub struct Request<'a> {
    pub target: &'a Target,
    pub goal_text: GoalText,
    pub reviews: Reviews,
    pub base: Base,
    pub options: Options,
    pub holder: Holder,
    pub parts: &'a [GivenPart],
    pub drop: &'a [PathGlob],
    pub closes: Option<PartName>,
}

/// A split that is planned and not yet journaled. Its parts have no commits yet.
pub struct PreparedSplit {
    pub id: TransactionId,
    pub plan: Plan,
    /// Why it may not be started, if it may not.
    pub refusal: Option<Error>,
    /// The old change merged with the base.
    whole: CommitId,
    credits: Credits,
}

pub fn prepare(workspace: &Workspace, task: &Task, request: Request<'_>) -> Result<PreparedSplit> {
    let (repo, target, base) = (&workspace.repo, request.target, &request.base);
    let whole = merged_with_base(workspace, target, base)?;
    let credits = Credits::read(repo, &base.commit, &target.head)?;
    let history = &request.reviews.history;
    let open: Vec<_> = history.findings().filter(|it| !it.is_resolved).cloned().collect();
    let mut split = cut(workspace, &request, &whole, &credits)?;
    let shares = share_findings(
        &mut split.proposal,
        &split.dropped,
        &open,
        &history.ruled_out,
        &HashMap::new(),
    );
    split.dropped_findings = shares.dropped;
    let refusal = refusal(workspace, &request, &split)?;

    let Request { goal_text, reviews, base, holder, options, .. } = request;
    let mut old = target.as_old_change(workspace, &reviews)?;
    old.reviewers.retain(|login| Some(login) != holder.login.as_ref());
    let ReviewHistory { observations, ruled_out, rounds, .. } = reviews.history;
    let finding_ids = open.iter().map(|finding| finding.id.clone()).collect();
    let context = Context {
        issue: goal_text.issue,
        epic: goal_text.epic,
        pull_request: reviews.transcript,
        findings: open,
        observations,
        ..Context::default()
    };
    let context = context.store(repo, &workspace.gate)?;
    let kind = TransactionKind::Split;
    let (id, branch) =
        journal::name_transaction(&task.id, kind, &workspace.config.publish.branch_prefix)?;
    let earlier = EarlierAttempts::of(task, target);
    let plan = Plan {
        kind,
        parent: None,
        holder,
        forge_repo: workspace.connection.forge_repo(),
        goal: goal_text.goal,
        old: Some(old),
        spec: Some(JobSpec {
            phase: Phase::Split,
            start: base.commit.clone(),
            base: base.commit.clone(),
            context: context.clone(),
            finding_ids,
            ruled_out,
            fingerprints: Vec::new(),
            threads: Default::default(),
            round: u32::try_from(rounds.len()).unwrap_or(u32::MAX),
        }),
        default_branch: base.default_branch,
        base_branch: base.branch,
        base: base.commit,
        branch,
        reason: String::new(),
        execution_attempt: earlier.escalations.saturating_add(1),
        earlier_escalations: earlier.escalations,
        earlier_superseded: earlier.superseded,
        context,
        settings: workspace.settings.clone(),
        options: Options {
            draft: options.draft || target.pull.as_ref().is_some_and(|pull| pull.draft),
            ignored_rivals: rivals_of(workspace, target)?,
            guidance: task.guidance_with(&options.guidance)?,
            ..options
        },
        proof: Default::default(),
        undo: None,
        split: Some(split),
    };
    Ok(PreparedSplit { id, plan, refusal, whole, credits })
}

fn merged_with_base(workspace: &Workspace, target: &Target, base: &Base) -> Result<CommitId> {
    let (name, branch) = (&target.change.url, &base.branch);
    let nothing = || {
        Error::refused(format!("{branch} has all of {name} already, so there is nothing to split"))
            .with_next("git autoforge status")
    };
    if target.state == PrState::Merged {
        return Err(nothing());
    }
    match workspace.repo.trial_merge(&base.commit, &target.head)? {
        Merge::Clean(whole)
            if workspace.repo.tree_of(&whole)? == workspace.repo.tree_of(&base.commit)? =>
        {
            Err(nothing())
        }
        Merge::Clean(whole) => Ok(whole),
        Merge::Conflicts(paths) => Err(Error::refused(format!(
            "{name} does not merge with {branch}: {}. Merge that into it, then split it.",
            conflicts_in(&paths)
        ))
        .with_next(format!("git autoforge run --pr {}", shell_word(&target.change.name())))),
        Merge::Unknown(why) => {
            Err(Error::unavailable(format!("could not merge {name} with {branch}: {why}")))
        }
    }
}

/// The parts with their files and texts.
fn cut(
    workspace: &Workspace,
    request: &Request<'_>,
    whole: &CommitId,
    credits: &Credits,
) -> Result<SplitPlan> {
    let (repo, base, history) = (&workspace.repo, &request.base.commit, &request.reviews.history);
    let head = &request.target.head;
    let mut changed = repo.changed_files(base, whole)?;
    let mut paths = changed.iter().map(|file| file.path.clone()).collect();
    let dropped = given::take_dropped(&mut paths, request.drop)?;
    let (groups, doubts) = if request.parts.is_empty() {
        if let Some(remote) = workspace.connection.remote() {
            // A reviewed commit that cannot be fetched only makes the proposal coarser.
            let _ = fetch_reviewed(repo, remote, &[], &[], [history]);
        }
        changed.retain(|file| dropped.binary_search(&file.path).is_err());
        propose(
            &super::files::read(workspace, (base, head), &changed, history, credits)?,
            !dropped.is_empty(),
        )
    } else {
        (given::groups(request.parts, &paths, &dropped)?, Vec::new())
    };
    let closing = closing_part(request, &groups, &dropped)?;
    let subject =
        repo.commits_between(base, head)?.first().map(|it| it.subject()).unwrap_or_default();
    let texts = OldTexts::of(workspace, request.target, &subject);
    let part = |(index, group): (usize, &Group)| Part {
        name: group.name.clone(),
        head: whole.clone(),
        title: texts.title(group, groups.len() == 1),
        body: texts.body(group),
        paths: group.paths.clone(),
        findings: Vec::new(),
        ruled_out: Vec::new(),
        closes: closing == Some(index),
    };
    Ok(SplitPlan {
        proposal: groups.iter().enumerate().map(part).collect(),
        doubts,
        head: whole.clone(),
        dropped,
        dropped_findings: Vec::new(),
        closes: request.closes.clone(),
    })
}

fn closing_part(
    request: &Request<'_>,
    groups: &[Group],
    dropped: &[String],
) -> Result<Option<usize>> {
    let Some(name) = &request.closes else {
        return Ok(dropped.is_empty().then(|| groups.len() - 1));
    };
    if request.goal_text.goal.bound.is_empty() {
        return Err(Error::usage(format!(
            "--closes cannot be used: {} closes no issue",
            request.target.change.url
        ))
        .with_next("name the issue with --issue N"));
    }
    let index = groups.iter().position(|group| group.name == *name);
    // Guidance can tell the agent to make a part of that name.
    if index.is_none() && request.options.guidance.is_empty() {
        let names = Vec::from_iter(groups.iter().map(|group| group.name.as_str()));
        return Err(Error::usage(format!("--closes: no part is called {name}"))
            .with_next(format!("name one of {}", some_of(&names))));
    }
    Ok(index)
}

fn refusal(
    workspace: &Workspace,
    request: &Request<'_>,
    split: &SplitPlan,
) -> Result<Option<Error>> {
    let (target, options) = (request.target, &request.options);
    let repository = workspace.connection.host().map(|host| host.repository()).transpose()?;
    let is_one_part = options.as_given && split.proposal.len() == 1;
    if let Some(repository) = repository.filter(|it| it.can_push == Some(false) && !is_one_part) {
        return Ok(Some(
            Error::refused(format!(
                "you have no push access to {}, and a stack cannot be opened from a fork, since each part's base must be a branch there",
                repository.name
            ))
            .with_next("ask a maintainer to split it, or cut it down to one part with --part and --drop"),
        ));
    }
    Ok((!options.include_outsiders && !may_run_code_of(workspace, target)?).then(|| {
        Error::refused(format!(
            "the author of {} has no write access, and a split would run their code and push it to this repository",
            target.change.url
        ))
        .with_next("read the change, then add --include-outsiders")
    }))
}

impl PreparedSplit {
    /// Commits the proposal, and gives the plan to journal. What the gate finds in it is in the old
    /// change itself, so it is refused now, before an agent is paid to find that out.
    pub fn commit(self, workspace: &Workspace) -> Result<(TransactionId, Plan)> {
        let (Self { id, mut plan, whole, credits, .. }, repo) = (self, &workspace.repo);
        let Some(mut split) = plan.split.take() else { return Ok((id, plan)) };
        let (mut taken, mut trees) = (HashSet::new(), Vec::new());
        for part in &split.proposal {
            taken.extend(part.paths.iter().map(String::as_str));
            trees.push(
                repo.tree_with_some_changes(&plan.base, &whole, |path| taken.contains(path))?,
            );
        }
        let count = taken.len();
        let heads = commit_parts(repo, &credits, &plan, &plan.base, &split.proposal, &trees)?;
        split.proposal.iter_mut().zip(&heads).for_each(|(part, head)| part.head = head.clone());
        split.head = heads.last().unwrap_or(&whole).clone();

        let left_out = repo.changed_files(&split.head, &whole)?.into_iter().map(|file| file.path);
        let kept = repo.changed_files(&plan.base, &split.head)?;
        if !left_out.eq(split.dropped.iter().cloned()) || kept.len() != count {
            return Err(Error::usage("the change puts a file in the place of a folder, or the reverse, and --drop takes only one of the two")
                .with_next("drop both, or neither"));
        }
        let problems = checks::commit_violations(
            workspace,
            &plan,
            std::slice::from_ref(&plan.base),
            &split.head,
        )?;
        if !problems.is_empty() {
            return Err(Error::refused(format!("the change does not pass the gate, so no part is published:\n  {}", problems.join("\n  ")))
                .with_next("remove that on the old branch, leave the file out with --drop, or exempt it with gate.allow-paths"));
        }
        Ok((id, Plan { split: Some(split), ..plan }))
    }
}
