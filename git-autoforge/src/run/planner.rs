//! The real [`Planner`]: reads the pull request, and prepares contexts and replans.

use std::cell::RefCell;
use std::collections::HashSet;

use super::{BaseStatus, JobRequest, Planner, Poll, PullSnapshot, poll};
use crate::forge::{PrState, Requirements};
use crate::journal::{self, JobSpec, Journal, Transaction};
use crate::model::text::counted;
use crate::model::{
    AuthorRole, ChangeRef, CommitId, Error, Observation, Phase, Result, ReviewHistory, Round,
    TransactionId,
};
use crate::phase::Context;
use crate::replan::{self, Caller, Declined, Obstacle, Request};
use crate::session::cleanup::remove_finished;
use crate::target::{Base, GoalText, Reviews, Target, Trust};
use crate::triage::{FIRST_ROUND, Judgement};
use crate::ui::Progress;
use crate::workspace::Workspace;

pub struct LivePlanner<'a> {
    workspace: &'a Workspace,
    progress: &'a Progress,
    /// Each round reads the same gaps again; each is reported once.
    warned: RefCell<HashSet<String>>,
}

impl<'a> LivePlanner<'a> {
    pub fn new(workspace: &'a Workspace, progress: &'a Progress) -> Self {
        Self { workspace, progress, warned: RefCell::default() }
    }

    fn read(&self, run: &Transaction, target: &Target) -> Result<Reviews> {
        let trust = Trust { outsiders: run.options.include_outsiders, own_logins: &run.logins };
        let reviews = target.reviews(self.workspace, &run.plan.base, trust)?;
        if target.pull.is_none() {
            return Ok(Reviews { history: own_history(run, &target.head), ..reviews });
        }
        let history = &reviews.history;
        let withheld = (history.withheld > 0).then(|| {
            format!(
                "withheld {} from people without write access",
                counted(history.withheld, "comment")
            )
        });
        for warning in history
            .warnings
            .iter()
            .chain(&withheld)
            .filter(|it| self.warned.borrow_mut().insert((*it).clone()))
        {
            self.progress.warn(warning);
        }
        Ok(reviews)
    }

    /// The commits are read only where they can decide something. The replan limit is left to
    /// `next_job`, which lets the user waive it.
    fn judge(
        &self,
        run: &Transaction,
        target: &Target,
        base: &CommitId,
        history: &ReviewHistory,
    ) -> Judgement {
        let may_loop = history.rounds.len() >= FIRST_ROUND && !history.head_is_newer;
        let base = may_loop.then_some(base);
        target.judge(self.workspace, std::slice::from_ref(run), 0, base, history)
    }
}

/// A branch without a pull request has only the reviews in the journal.
pub fn own_history(run: &Transaction, head: &CommitId) -> ReviewHistory {
    let observations = run.reviews().iter().flat_map(|review| &review.observations);
    let observation = |text: &String| Observation {
        text: text.clone(),
        role: Some(AuthorRole::Bot),
        ..Observation::default()
    };
    ReviewHistory {
        rounds: own_rounds(run),
        head_is_newer: run.reviews().last().is_some_and(|last| last.head != *head),
        observations: observations.map(observation).collect(),
        ..ReviewHistory::default()
    }
}

/// The reviews that the run itself has made of its present pull request.
pub fn own_rounds(run: &Transaction) -> Vec<Round> {
    let round = |it: &journal::RunReview| Round {
        number: it.round,
        head: Some(it.head.to_string()),
        findings: it.findings.clone(),
    };
    run.reviews().iter().map(round).collect()
}

fn change_of(run: &Transaction) -> Result<&ChangeRef> {
    run.change()
        .ok_or_else(|| Error::usage(format!("the run of {} has published nothing yet", run.task)))
}

impl Planner for LivePlanner<'_> {
    fn snapshot(&self, run: &Transaction) -> Result<PullSnapshot> {
        let target = Target::at(self.workspace, change_of(run)?)?;
        let reviews = if target.state == PrState::Open {
            let mut reviews = self.read(run, &target)?;
            let rulings = target.rulings(&self.workspace.repo, &run.task)?;
            rulings.apply(&mut reviews.history);
            rulings.apply_to_earlier_attempts(&mut reviews.history);
            reviews
        } else {
            Reviews::default()
        };
        let repo = &self.workspace.repo;
        let has_candidate = match run.candidate() {
            Some(candidate) => {
                repo.has_commit(&candidate.head)?
                    && repo.is_ancestor(&candidate.head, &target.head)?
            }
            None => false,
        };
        let base = BaseStatus::read(self.workspace, run, &target)?;
        Ok(PullSnapshot {
            judgement: self.judge(run, &target, &base.tip.commit, &reviews.history),
            base,
            state: target.state,
            head: target.head,
            history: reviews.history,
            transcript: reviews.transcript,
            checks: reviews.checks,
            has_candidate,
        })
    }

    fn poll(&self, run: &Transaction, head: &CommitId) -> Result<Option<Poll>> {
        poll::poll(self.workspace, run, head)
    }

    fn requirements(&self, run: &Transaction) -> Requirements {
        let number = run.change().and_then(|change| change.number);
        let hosted = self.workspace.connection.host().zip(number);
        hosted
            .map(|(host, number)| host.requirements(number, &run.plan.base_branch))
            .unwrap_or_default()
    }

    fn had_checks(&self, run: &Transaction, snapshot: &PullSnapshot) -> Result<bool> {
        poll::had_checks(self.workspace, run, snapshot)
    }

    fn assign(
        &self,
        journal: &Journal<'_>,
        run: &Transaction,
        snapshot: &PullSnapshot,
        request: JobRequest,
    ) -> Result<JobSpec> {
        let Workspace { repo, gate, .. } = self.workspace;
        remove_finished(self.workspace, run)?;
        let (phase, round) = (request.phase(), request.round());
        let (findings, fingerprints, failures) = match request {
            JobRequest::Review { .. } => {
                let head = snapshot.head.short();
                self.progress.note(&match run.options.has_no_reviewer() {
                    true => {
                        format!("round {round}: the review of {head} is left to people and bots")
                    }
                    false => format!("round {round}: reviewing {head}"),
                });
                let history = &snapshot.history;
                let failures =
                    [history.failures.clone(), replan::validation_failures(journal.task())];
                (history.findings().cloned().collect(), Vec::new(), failures.concat())
            }
            JobRequest::Fix { findings, keys, mut failures, .. } => {
                let counts = [(findings.len(), "finding"), (failures.len(), "failed check")];
                let some = counts.into_iter().filter(|(count, _)| *count > 0);
                let what: Vec<_> = some.map(|(count, noun)| counted(count, noun)).collect();
                if snapshot.base.update.is_none() {
                    self.progress.note(&format!("round {round}: fixing {}", what.join(" and ")));
                }
                self.workspace.add_failure_details(&mut failures);
                (findings, keys, failures)
            }
        };
        let earlier = replan::earlier_observations(repo, journal.task(), change_of(run)?)?;
        let mut claimed = Vec::new();
        if phase == Phase::Review && run.reviews().is_empty() {
            claimed = replan::claimed_findings(repo, journal.task(), change_of(run)?)?;
            claimed.retain(|it| {
                snapshot.history.ruled_out.iter().all(|out| out.finding.key != it.key)
            });
        }
        let context = Context {
            pull_request: snapshot.transcript.clone(),
            findings,
            observations: [earlier, snapshot.history.observations.clone()].concat(),
            failures,
            declined: run.declined().cloned().collect(),
            claimed,
            ..Context::load(repo, run.goal_context())?
        };
        let (stored, base) = (context.store(repo, gate)?, snapshot.base.tip.commit.clone());
        for commit in [&stored, &base, &snapshot.head] {
            journal::pin(repo, &run.task, commit)?;
        }
        let threads = super::replies::threads_of(&context.findings);
        let finding_ids = context.findings.into_iter().map(|finding| finding.id).collect();
        Ok(JobSpec {
            phase,
            start: snapshot.head.clone(),
            base,
            context: stored,
            finding_ids,
            ruled_out: snapshot.history.ruled_out.clone(),
            fingerprints,
            threads,
            round,
        })
    }

    fn escalate(
        &self,
        journal: &mut Journal<'_>,
        run: &TransactionId,
        reason: String,
        force: bool,
    ) -> Result<Option<String>> {
        let (workspace, run) = (self.workspace, journal.transaction(run)?);
        let target = Target::at(workspace, change_of(run)?)?;
        let Context { issue, epic, .. } = Context::load(&workspace.repo, run.goal_context())?;
        let plan = &run.plan;
        let request = Request {
            caller: Caller::Run(run.id.clone()),
            target: &target,
            goal_text: GoalText { task: run.task.clone(), goal: plan.goal.clone(), issue, epic },
            reviews: self.read(run, &target)?,
            base: Base {
                branch: plan.base_branch.clone(),
                commit: workspace.connection.fetch_base(&workspace.repo, &plan.base_branch)?,
                default_branch: plan.default_branch.clone(),
            },
            reason: Some(reason),
            keep: &[],
            options: run.options.clone(),
            holder: run.holder.clone(),
            if_stuck: false,
            force,
        };
        let declined = replan::start(workspace, journal, request, self.progress)?.err();
        Ok(declined.map(|declined| match declined {
            Declined::Obstacle(Obstacle::OtherReplacement(other)) => format!(
                "{} is stuck, but {other} is already an open replacement of it",
                target.change.url
            ),
            Declined::Obstacle(obstacle) => obstacle.to_string(),
            Declined::NotNeeded(reason) => reason,
            Declined::OtherRemedy(judgement) => judgement.why_paused(&target.change.url),
        }))
    }
}
