//! The real [`Planner`]: reads the pull request, and prepares contexts and replans.

use std::cell::RefCell;
use std::collections::HashSet;

use super::{JobRequest, Planner, PullSnapshot};
use crate::evidence;
use crate::forge::{PrState, PullRequest};
use crate::journal::{self, JobSpec, Journal, Options, Transaction};
use crate::model::text::counted;
use crate::model::{ChangeRef, Error, Evidence, Result, Round, TransactionId};
use crate::phase::Context;
use crate::replan::{self, ReplanInput, Request};
use crate::session::begin;
use crate::session::cleanup::remove_finished;
use crate::target::{GoalText, Reviews, Target};
use crate::ui::Progress;
use crate::workspace::Workspace;

pub struct LivePlanner<'a> {
    workspace: &'a Workspace,
    progress: &'a Progress,
    /// Each round reads the same gaps again; the operator hears of each once.
    warned: RefCell<HashSet<String>>,
}

impl<'a> LivePlanner<'a> {
    pub fn new(workspace: &'a Workspace, progress: &'a Progress) -> Self {
        Self { workspace, progress, warned: RefCell::default() }
    }

    fn read(&self, run: &Transaction, target: &Target) -> Result<Reviews> {
        let (Some(pull), Some(hosted)) = (&target.pull, self.workspace.connection.github()) else {
            let rounds = own_rounds(run);
            let head_is_newer = run.reviews().last().is_some_and(|last| last.head != target.head);
            let observations = run.reviews().iter().flat_map(|review| &review.observations);
            let observations = observations
                .map(|text| crate::model::Observation { text: text.clone(), ..Default::default() })
                .collect();
            let evidence = Evidence { rounds, head_is_newer, observations, ..Evidence::default() };
            return Ok(Reviews { evidence, ..target.read(self.workspace, &run.plan.base, false)? });
        };
        let (settings, outsiders) = (&self.workspace.config.review, run.options.include_outsiders);
        let pull = PullRequest { head: target.head.clone(), ..pull.clone() };
        let mut discussion = hosted.api.discussion(&pull, settings)?;
        // An operator who works from a fork has no write access, but the run must hear its own reviews.
        for comment in &mut discussion.comments {
            comment.post.by_insider |=
                run.logins.iter().flatten().any(|login| comment.post.login() == Some(login));
        }
        let evidence = evidence::from_discussion(&discussion, settings, outsiders);
        let withheld = (evidence.withheld > 0).then(|| {
            format!(
                "withheld {} from people without write access",
                counted(evidence.withheld, "comment")
            )
        });
        for warning in evidence
            .warnings
            .iter()
            .chain(&withheld)
            .filter(|it| self.warned.borrow_mut().insert((*it).clone()))
        {
            self.progress.warn(warning);
        }
        Ok(Reviews {
            evidence,
            transcript: evidence::transcript(&pull, &discussion, outsiders),
            reviewers: discussion.human_reviewers(),
        })
    }
}

/// The reviews that the run itself has made of its present pull request.
pub fn own_rounds(run: &Transaction) -> Vec<Round> {
    let round = |it: &journal::Review| Round {
        number: it.round,
        head: Some(it.head.to_string()),
        findings: it.findings.clone(),
    };
    run.reviews().iter().map(round).collect()
}

fn change_of(run: &Transaction) -> Result<&ChangeRef> {
    run.change
        .as_ref()
        .ok_or_else(|| Error::usage(format!("the run of {} has published nothing yet", run.task)))
}

impl Planner for LivePlanner<'_> {
    fn snapshot(&self, run: &Transaction) -> Result<PullSnapshot> {
        let target = Target::at(self.workspace, change_of(run)?)?;
        let reviews = if target.state == PrState::Open {
            self.read(run, &target)?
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
        Ok(PullSnapshot {
            state: target.state,
            head: target.head,
            evidence: reviews.evidence,
            transcript: reviews.transcript,
            has_candidate,
        })
    }

    fn assign(
        &self,
        journal: &Journal<'_>,
        run: &Transaction,
        snapshot: &PullSnapshot,
        request: JobRequest,
    ) -> Result<JobSpec> {
        let Workspace { repo, gate, connection, .. } = self.workspace;
        remove_finished(self.workspace, run)?;
        let (phase, round) = (request.phase(), request.round());
        let (findings, finding_keys, failures) = match request {
            JobRequest::Review { .. } => {
                self.progress.note(&format!("round {round}: reviewing {}", snapshot.head.short()));
                let evidence = &snapshot.evidence;
                let failures =
                    [evidence.failures.clone(), replan::validation_failures(journal.task())];
                (evidence.findings().cloned().collect(), Vec::new(), failures.concat())
            }
            JobRequest::Fix { findings, keys, failures, .. } => {
                let counts = [(findings.len(), "finding"), (failures.len(), "failed check")];
                let some = counts.into_iter().filter(|(count, _)| *count > 0);
                let what: Vec<_> = some.map(|(count, noun)| counted(count, noun)).collect();
                self.progress.note(&format!("round {round}: fixing {}", what.join(" and ")));
                (findings, keys, failures)
            }
        };
        let context = Context {
            pull_request: snapshot.transcript.clone(),
            findings,
            observations: snapshot.evidence.observations.clone(),
            failures,
            declined: run.declined().to_vec(),
            ..Context::load(repo, &run.plan.context)?
        };
        let (stored, base) =
            (context.store(repo, gate)?, connection.fetch_base(repo, &run.plan.base_branch)?);
        for commit in [&stored, &base, &snapshot.head] {
            journal::pin(repo, &run.task, commit)?;
        }
        let finding_ids = context.findings.into_iter().map(|finding| finding.id).collect();
        Ok(JobSpec {
            phase,
            start: snapshot.head.clone(),
            base,
            context: stored,
            finding_ids,
            finding_keys,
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
        let Context { issue, epic, .. } = Context::load(&workspace.repo, &run.plan.context)?;
        let case = ReplanInput {
            workspace,
            task: journal.task(),
            target: &target,
            goal_text: GoalText {
                task: run.task.clone(),
                goal: run.plan.goal.clone(),
                issue,
                epic,
            },
            reviews: self.read(run, &target)?,
            default_branch: run.plan.default_branch.clone(),
            base_branch: run.plan.base_branch.clone(),
            base: workspace.connection.fetch_base(&workspace.repo, &run.plan.base_branch)?,
        };
        let options = Options { ignored_rivals: Vec::new(), ..run.options.clone() };
        let mut draft = case.draft(Request {
            reason: Some(reason),
            options,
            holder: run.holder.clone(),
            parent: Some(run.id.clone()),
        })?;
        if let Some(rival) = draft.rivals.first().filter(|_| !force) {
            return Ok(Some(format!(
                "{} is stuck, but {rival} is already an open replacement of it",
                target.change.url
            )));
        }
        draft.plan.options.ignored_rivals = draft.rivals;
        begin(workspace, journal, &draft.id, draft.plan, self.progress).map(|()| None)
    }
}
