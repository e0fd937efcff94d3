//! Gathers the review history for a replan, and makes its plan.

use super::earlier_attempts::{EarlierAttempts, validation_failures};
use super::start::{Caller, Declined, Obstacle, Request};
use crate::engine::other_replacements;
use crate::forge::PrState;
use crate::gate::Gate;
use crate::journal::{
    self, JobSpec, OldDiagnosis, Options, Plan, ProofPlan, ReviewedCommit, Task, TransactionKind,
};
use crate::model::text::{clip, counted};
use crate::model::{Phase, Result, ReviewHistory, Stage, TransactionId};
use crate::phase::Context;
use crate::reviews::Rulings;
use crate::target::{GoalText, Target};
use crate::triage::{Cause, Escalation, FIRST_ROUND, Judgement, Remedy, Verdict};
use crate::ui::one_line;
use crate::workspace::Workspace;

/// A transaction that is planned and not yet journaled.
pub struct PreparedReplan {
    pub id: TransactionId,
    pub plan: Plan,
    pub history: ReviewHistory,
    pub judgement: Judgement,
    /// `None` with `force`.
    pub obstacle: Option<Obstacle>,
}

impl Request<'_> {
    /// Why `--if-stuck` leaves it alone, if it does.
    pub(super) fn reason_to_skip(&self, task: &Task, judgement: &Judgement) -> Option<Declined> {
        let name = &self.target.change.url;
        let same_head =
            task.transactions.iter().filter(|it| {
                it.plan.old.as_ref().is_some_and(|old| {
                    old.change == self.target.change && old.head == self.target.head
                }) && it.plan.command() == TransactionKind::Replan
            });
        let tried = same_head.map(|it| it.stage).rfind(|stage| {
            matches!(stage, Stage::Rejected | Stage::Blocked | Stage::Done | Stage::Undone)
        });
        if self.target.state != PrState::Open {
            return Some(Declined::NotNeeded(format!("{name} is no longer open")));
        }
        if let Some(stage) = tried {
            return Some(Declined::NotNeeded(format!(
                "a replan of {name} at this commit was {stage}, so it is not tried again"
            )));
        }
        let Judgement { verdict, summary, .. } = judgement;
        match judgement.escalation {
            Some(Escalation::Replan) => None,
            Some(Escalation::Pause) => Some(Declined::OtherRemedy(Box::new(judgement.clone()))),
            None => Some(Declined::NotNeeded(format!("{name} is {verdict}, not stuck: {summary}"))),
        }
    }

    pub(super) fn plan(
        self,
        workspace: &Workspace,
        task: &Task,
        judgement: Judgement,
        rulings: &Rulings,
    ) -> Result<PreparedReplan> {
        let earlier_attempts = EarlierAttempts::of(task, self.target);
        let Self { target, goal_text, reviews, base, holder, options, .. } = self;
        let mut old = target.as_old_change(workspace, &reviews)?;
        old.reviewers.retain(|login| Some(login) != holder.login.as_ref());
        let mut history = reviews.history;
        old.diagnosis =
            to_store(&judgement, &workspace.gate).filter(|_| history.rounds.len() >= FIRST_ROUND);
        let known = Some(&target.change.url).filter(|_| !history.rounds.is_empty());
        earlier_attempts.add_to(&mut history, workspace, task, known, options.include_outsiders)?;
        rulings.apply_to_earlier_attempts(&mut history);
        workspace.add_failure_details(&mut history.failures);
        history.failures.extend(validation_failures(task));
        history.warnings.extend(plain_forge_warning(task, target, &goal_text, workspace)?);
        let context = Context {
            issue: goal_text.issue,
            epic: goal_text.epic,
            pull_request: reviews.transcript,
            findings: history.findings().cloned().collect(),
            observations: history.observations.clone(),
            failures: history.failures.clone(),
            declined: Vec::new(),
            claimed: Vec::new(),
        };
        let stored = context.store(&workspace.repo, &workspace.gate)?;
        let (id, branch) = journal::name_transaction(
            &task.id,
            TransactionKind::Replan,
            &workspace.config.publish.branch_prefix,
        )?;
        let others = rivals_of(workspace, target)?;
        let parent = match self.caller {
            Caller::Run(run) => Some(run),
            Caller::Command | Caller::Ci => None,
        };
        let (done, limit) = (earlier_attempts.escalations, workspace.config.replan.limit);
        let obstacle = match others.first() {
            _ if self.force => None,
            _ if done >= limit && parent.is_none() => Some(Obstacle::Limit { done, limit }),
            other => other.cloned().map(Obstacle::OtherReplacement),
        };
        let proof = proof_plan(workspace, target, &history, options.include_outsiders)?;
        let mut plan = Plan {
            proof,
            undo: None,
            split: None,
            kind: TransactionKind::Replan,
            parent,
            holder,
            forge_repo: workspace.connection.forge_repo(),
            goal: goal_text.goal,
            spec: Some(JobSpec {
                phase: Phase::ReplanReexecute,
                start: base.commit.clone(),
                base: base.commit.clone(),
                context: stored.clone(),
                finding_ids: context.findings.into_iter().map(|finding| finding.id).collect(),
                ruled_out: history.ruled_out.clone(),
                fingerprints: Vec::new(),
                threads: Default::default(),
                round: u32::try_from(history.rounds.len()).unwrap_or(u32::MAX),
            }),
            old: Some(old),
            default_branch: base.default_branch,
            base_branch: base.branch,
            base: base.commit,
            branch,
            reason: self.reason.unwrap_or_else(|| match judgement.verdict {
                Verdict::Stuck | Verdict::NeedsPerson | Verdict::Circling => {
                    clip(&one_line(&workspace.gate.redact(&judgement.summary)), 300).into_owned()
                }
                _ => format!(
                    "the user asked for it after {}",
                    counted(history.rounds.len(), "review round")
                ),
            }),
            execution_attempt: earlier_attempts.escalations.saturating_add(2),
            earlier_escalations: earlier_attempts.escalations,
            earlier_superseded: earlier_attempts.superseded,
            context: stored,
            settings: workspace.settings.clone(),
            options: Options {
                draft: options.draft || target.pull.as_ref().is_some_and(|pull| pull.draft),
                ignored_rivals: others,
                ..options
            },
        };
        super::keep::keep(workspace, &mut plan, self.keep, &history)?;
        Ok(PreparedReplan { id, plan, history, judgement, obstacle })
    }
}

fn proof_plan(
    workspace: &Workspace,
    target: &Target,
    history: &ReviewHistory,
    include_outsiders: bool,
) -> Result<ProofPlan> {
    let may_run_old_code = include_outsiders || may_run_code_of(workspace, target)?;
    let rounds = history.rounds.iter().filter(|round| !round.findings.is_empty());
    let reviewed = rounds.map(|round| ReviewedCommit {
        // A findings file does not say which commit was reviewed.
        commit: round
            .head
            .as_ref()
            .and_then(|head| head.parse().ok())
            .unwrap_or(target.head.clone()),
        findings: round.findings.iter().map(|finding| finding.id.clone()).collect(),
    });
    let repeats = crate::job::repeats_in(&history.rounds);
    Ok(ProofPlan { may_run_old_code, reviewed: reviewed.collect(), repeats })
}

/// The URLs of the open pull requests that already replace a change.
pub fn rivals_of(workspace: &Workspace, target: &Target) -> Result<Vec<String>> {
    let Some(number) = target.change.number else { return Ok(Vec::new()) };
    let open = workspace.connection.forge().open_pull_requests_about(number.0)?;
    Ok(other_replacements(&open, &target.change.url).map(|pull| pull.url.clone()).collect())
}

/// Whether a change is in this repository, or its author has write access.
pub fn may_run_code_of(workspace: &Workspace, target: &Target) -> Result<bool> {
    match target.pull.as_ref().zip(workspace.connection.host()) {
        Some((pull, host)) if pull.head_repository != Some(host.name()) => {
            let access = pull.author.as_ref().map(|author| host.has_write_access(&author.login));
            Ok(access.transpose()? == Some(true))
        }
        _ => Ok(true),
    }
}

/// The remedy is left out unless it is this replan: the user has already decided.
fn to_store(judgement: &Judgement, gate: &Gate) -> Option<OldDiagnosis> {
    let shown = match (judgement.cause, judgement.remedy) {
        (Cause::Unknown, _) => return None,
        // The plan's reason already says how many rounds there have been.
        (Cause::None | Cause::Rounds, _) => 0,
        (_, Remedy::Replan) => 2,
        _ => 1,
    };
    let lines = judgement.conclusion().into_iter().take(shown).chain(judgement.facts());
    let safe = |text: &str| clip(&one_line(&gate.redact(text)), 300).into_owned();
    let lines: Vec<_> = lines.map(|(label, text)| (label.to_owned(), safe(&text))).collect();
    (!lines.is_empty()).then(|| OldDiagnosis { cause: judgement.cause.to_string(), lines })
}

/// Warns of mistakes that the plain forge cannot detect, as it has no pull requests or issue numbers.
fn plain_forge_warning(
    task: &Task,
    target: &Target,
    goal_text: &GoalText,
    workspace: &Workspace,
) -> Result<Option<String>> {
    let done =
        task.transactions.iter().rfind(|it| it.is_finished_replan() && target.pull.is_none());
    let Some((done, replacement)) = done.and_then(|it| Some((it, it.change()?))) else {
        return Ok(None);
    };
    if done.plan.old.as_ref().is_some_and(|old| old.head == target.head) {
        return Ok(Some(format!("{} already replaces this commit", replacement.url)));
    }
    let is_another = *replacement != target.change
        && goal_text.goal.bound.is_empty()
        && Context::load(&workspace.repo, done.goal_context())?.issue != goal_text.issue;
    Ok(is_another.then(|| {
        format!(
            "{} was about another text, and its findings and count are carried over; \
             for a different issue, give the file a different name",
            task.id
        )
    }))
}
