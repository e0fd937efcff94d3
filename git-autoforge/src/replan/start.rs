//! The first step: gather the evidence, settle the plan, and find what stands in its way.

use super::earlier_attempts::{EarlierAttempts, validation_failures};
use crate::convergence::{self, Judgement, Verdict};
use crate::engine::other_replacements;
use crate::forge::PrState;
use crate::journal::{Holder, JobSpec, Kind, Options, Plan, Task};
use crate::model::text::{counted, shell_word};
use crate::model::{BranchName, CommitId, Error, Evidence, Phase, Result, Stage, TransactionId};
use crate::phase::Context;
use crate::target::{GoalText, Reviews, Target};
use crate::workspace::Workspace;

/// A change that may have to be replaced, with all that is known of it.
pub struct ReplanInput<'a> {
    pub workspace: &'a Workspace,
    pub task: &'a Task,
    pub target: &'a Target,
    pub goal_text: GoalText,
    pub reviews: Reviews,
    pub default_branch: BranchName,
    pub base_branch: BranchName,
    pub base: CommitId,
}

/// What the operator, or the run that escalates, asks for.
pub struct Request {
    pub reason: Option<String>,
    pub options: Options,
    pub holder: Holder,
    pub parent: Option<TransactionId>,
}

/// A transaction that is planned and not yet journaled.
pub struct PreparedReplan {
    pub id: TransactionId,
    pub plan: Plan,
    pub evidence: Evidence,
    pub judgement: Judgement,
    /// Other open replacements of the source.
    pub rivals: Vec<String>,
}

impl ReplanInput<'_> {
    fn has_replans_left(&self) -> bool {
        EarlierAttempts::of(self.task, self.target).escalations < self.workspace.config.replan.limit
    }

    pub fn judgement(&self) -> Judgement {
        let evidence = &self.reviews.evidence;
        convergence::judge(
            &evidence.rounds,
            evidence.head_is_newer,
            &self.workspace.config.review,
            self.has_replans_left(),
        )
    }

    /// Why `--if-stuck` leaves it alone, if it does.
    pub fn reason_to_leave(&self) -> Option<String> {
        let (name, judgement) = (&self.target.change.url, self.judgement());
        let same_head = self.task.transactions.iter().filter(|it| {
            it.plan.source.as_ref().is_some_and(|source| {
                source.change == self.target.change && source.head == self.target.head
            }) && it.plan.kind == Kind::Replan
        });
        let tried = same_head
            .map(|it| it.stage)
            .rfind(|stage| matches!(stage, Stage::Rejected | Stage::Blocked | Stage::Done));
        match (self.target.state, judgement.verdict, tried) {
            (PrState::Closed | PrState::Merged, ..) => Some(format!("{name} is no longer open")),
            (_, _, Some(stage)) => Some(format!(
                "a replan of {name} at this very head was {stage}, so it is not tried again"
            )),
            (_, Verdict::Stuck | Verdict::NeedsPerson, None) => None,
            (_, verdict, None) => {
                Some(format!("{name} is {verdict}, not stuck: {}", judgement.reason))
            }
        }
    }

    pub fn draft(self, request: Request) -> Result<PreparedReplan> {
        let (judgement, earlier_attempts) =
            (self.judgement(), EarlierAttempts::of(self.task, self.target));
        let Self { workspace, task, target, goal_text, reviews, .. } = self;
        let mut source = target.as_source(workspace, &reviews)?;
        source.reviewers.retain(|login| Some(login) != request.holder.login.as_ref());
        let mut evidence = reviews.evidence;
        let known = Some(&target.change.url).filter(|_| !evidence.rounds.is_empty());
        evidence.earlier_findings =
            earlier_attempts.findings(workspace, task, known, request.options.include_outsiders)?;
        evidence.failures.extend(validation_failures(task));
        evidence.warnings.extend(doubt_about(task, target, &goal_text, workspace)?);
        let context = Context {
            issue: goal_text.issue,
            epic: goal_text.epic,
            pull_request: reviews.transcript,
            findings: evidence.findings().cloned().collect(),
            observations: evidence.observations.clone(),
            failures: evidence.failures.clone(),
            declined: Vec::new(),
        };
        let stored = context.store(&workspace.repo, &workspace.gate)?;
        let (id, branch) = workspace.name_transaction(&task.id, Kind::Replan)?;
        let open = workspace.connection.forge().open_pull_requests()?;
        let plan = Plan {
            kind: Kind::Replan,
            parent: request.parent,
            holder: request.holder,
            forge_repo: workspace.connection.github().map(|hosted| hosted.forge_repo.clone()),
            goal: goal_text.goal,
            spec: Some(JobSpec {
                phase: Phase::ReplanReexecute,
                start: self.base.clone(),
                base: self.base.clone(),
                context: stored.clone(),
                finding_ids: context.findings.into_iter().map(|finding| finding.id).collect(),
                finding_keys: Vec::new(),
                round: u32::try_from(evidence.rounds.len()).unwrap_or(u32::MAX),
            }),
            source: Some(source),
            default_branch: self.default_branch,
            base_branch: self.base_branch,
            base: self.base,
            branch,
            reason: request.reason.unwrap_or_else(|| match judgement.verdict {
                Verdict::Stuck | Verdict::NeedsPerson | Verdict::Circling => {
                    judgement.reason.clone()
                }
                _ => format!(
                    "the operator asked for it after {}",
                    counted(evidence.rounds.len(), "review round")
                ),
            }),
            execution_attempt: earlier_attempts.escalations.saturating_add(2),
            earlier_escalations: earlier_attempts.escalations,
            earlier_superseded: earlier_attempts.superseded,
            context: stored,
            settings: workspace.settings.clone(),
            options: Options {
                draft: request.options.draft || target.pull.as_ref().is_some_and(|pull| pull.draft),
                ..request.options
            },
        };
        let rivals =
            other_replacements(&open, &target.change.url).map(|pull| pull.url.clone()).collect();
        Ok(PreparedReplan { id, plan, evidence, judgement, rivals })
    }
}

/// What the plain forge has no list of pull requests, or issue numbers, to catch.
fn doubt_about(
    task: &Task,
    target: &Target,
    goal_text: &GoalText,
    workspace: &Workspace,
) -> Result<Option<String>> {
    let done =
        task.transactions.iter().rfind(|it| it.is_finished_replan() && target.pull.is_none());
    let Some((done, replacement)) = done.and_then(|it| Some((it, it.change.as_ref()?))) else {
        return Ok(None);
    };
    if done.plan.source.as_ref().is_some_and(|source| source.head == target.head) {
        return Ok(Some(format!("{} already replaces this very head", replacement.url)));
    }
    let is_another = *replacement != target.change
        && Context::load(&workspace.repo, &done.plan.context)?.issue != goal_text.issue;
    Ok(is_another.then(|| {
        format!(
            "{} was about another text, and its findings and count are carried over; \
             for a different issue, give the file a different name",
            task.id
        )
    }))
}

impl PreparedReplan {
    /// What only `--force` gets past. `arguments` are the operator's, for the command that does.
    pub fn obstacle(&self, limit: u32, arguments: &[String]) -> Option<Error> {
        let done = self.plan.earlier_escalations;
        let message = if done >= limit {
            format!(
                "this task has been replanned {} already (replan.limit is {limit}), so it needs a person: \
                 another attempt is unlikely to help until the issue, the design or the review changes",
                counted(done as usize, "time")
            )
        } else {
            format!(
                "{} is already an open replacement of it; use that one, or close it",
                self.rivals.first()?
            )
        };
        let words: Vec<_> = arguments.iter().map(|argument| shell_word(argument)).collect();
        Some(
            Error::paused(message)
                .with_next(format!("git autoforge replan --force {}", words.join(" ")).trim_end()),
        )
    }
}
