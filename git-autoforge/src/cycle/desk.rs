//! The real [`Desk`]: reads the pull request, and prepares contexts and replans.

use std::cell::RefCell;
use std::collections::HashSet;

use super::{Desk, Order, Survey};
use crate::change::{Brief, Context, Ground, Reading, Subject};
use crate::evidence;
use crate::forge::{PrState, PullRequest};
use crate::journal::{self, Assignment, Journal, Options, Place, Transaction};
use crate::model::text::counted;
use crate::model::{Error, Evidence, Phase, Result, Round, TransactionId};
use crate::replan::{self, Case, Request};
use crate::ui::Progress;

pub struct Office<'a> {
    ground: &'a Ground,
    progress: &'a Progress,
    /// Each round reads the same gaps again; the operator hears of each once.
    warned: RefCell<HashSet<String>>,
}

impl<'a> Office<'a> {
    pub fn new(ground: &'a Ground, progress: &'a Progress) -> Self {
        Self { ground, progress, warned: RefCell::default() }
    }

    fn read(&self, run: &Transaction, subject: &Subject) -> Result<Reading> {
        let (Some(pull), Some(hosted)) = (&subject.pull, self.ground.connection.github()) else {
            let rounds = own_rounds(run);
            let head_is_newer = run.reviews.last().is_some_and(|last| last.head != subject.head);
            let observations = run.reviews.iter().flat_map(|review| &review.observations);
            let observations = observations
                .map(|text| crate::model::Observation { text: text.clone(), ..Default::default() })
                .collect();
            let evidence = Evidence { rounds, head_is_newer, observations, ..Evidence::default() };
            return Ok(Reading { evidence, ..subject.read(self.ground, &run.plan.base, false)? });
        };
        let (settings, outsiders) = (&self.ground.config.review, run.options.include_outsiders);
        let pull = PullRequest { head: subject.head.clone(), ..pull.clone() };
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
        Ok(Reading {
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
    run.reviews.iter().map(round).collect()
}

fn place_of(run: &Transaction) -> Result<&Place> {
    run.place
        .as_ref()
        .ok_or_else(|| Error::usage(format!("the run of {} has published nothing yet", run.task)))
}

impl Desk for Office<'_> {
    fn survey(&self, run: &Transaction) -> Result<Survey> {
        let subject = Subject::at(self.ground, place_of(run)?)?;
        let reading = if subject.state == PrState::Open {
            self.read(run, &subject)?
        } else {
            Reading::default()
        };
        let repo = &self.ground.repo;
        let has_candidate = match run.candidate() {
            Some(candidate) => {
                repo.has_commit(&candidate.head)?
                    && repo.is_ancestor(&candidate.head, &subject.head)?
            }
            None => false,
        };
        Ok(Survey {
            state: subject.state,
            head: subject.head,
            evidence: reading.evidence,
            transcript: reading.transcript,
            has_candidate,
        })
    }

    fn assign(
        &self,
        journal: &Journal<'_>,
        run: &Transaction,
        survey: &Survey,
        order: Order,
    ) -> Result<Assignment> {
        let Ground { repo, gate, connection, .. } = self.ground;
        self.ground.tidy(run)?;
        let (phase, round, findings, finding_keys, mut failures) = match order {
            Order::Review { round } => (
                Phase::Review,
                round,
                survey.evidence.findings().cloned().collect(),
                Vec::new(),
                Vec::new(),
            ),
            Order::Fix { round, findings, keys, failures } => {
                (Phase::Fix, round, findings, keys, failures)
            }
        };
        self.progress.note(&match phase {
            Phase::Review => format!("round {round}: reviewing {}", survey.head.short()),
            _ => {
                let counts = [(findings.len(), "finding"), (failures.len(), "failed check")];
                let some = counts.into_iter().filter(|(count, _)| *count > 0);
                let what: Vec<_> = some.map(|(count, noun)| counted(count, noun)).collect();
                format!("round {round}: fixing {}", what.join(" and "))
            }
        });
        if phase == Phase::Review {
            failures =
                [survey.evidence.failures.clone(), replan::validation_failures(journal.task())]
                    .concat();
        }
        let context = Context {
            pull_request: survey.transcript.clone(),
            findings,
            observations: survey.evidence.observations.clone(),
            failures,
            declined: run.declined.clone(),
            ..Context::load(repo, &run.plan.context)?
        };
        let (stored, base) =
            (context.store(repo, gate)?, connection.fetch_base(repo, &run.plan.base_branch)?);
        for commit in [&stored, &base, &survey.head] {
            journal::pin(repo, &run.task, commit)?;
        }
        let finding_ids = context.findings.into_iter().map(|finding| finding.id).collect();
        Ok(Assignment {
            phase,
            start: survey.head.clone(),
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
        let (ground, run) = (self.ground, journal.transaction(run)?);
        let subject = Subject::at(ground, place_of(run)?)?;
        let Context { issue, epic, .. } = Context::load(&ground.repo, &run.plan.context)?;
        let case = Case {
            ground,
            task: journal.task(),
            subject: &subject,
            brief: Brief { task: run.task.clone(), goal: run.plan.goal.clone(), issue, epic },
            reading: self.read(run, &subject)?,
            default_branch: run.plan.default_branch.clone(),
            base_branch: run.plan.base_branch.clone(),
            base: ground.connection.fetch_base(&ground.repo, &run.plan.base_branch)?,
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
                subject.place.url
            )));
        }
        draft.plan.options.ignored_rivals = draft.rivals;
        ground.begin(journal, &draft.id, draft.plan, self.progress).map(|()| None)
    }
}
