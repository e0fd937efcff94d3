//! Which job comes next, once the last is finished. Pure.

use std::collections::HashSet;

use super::steps::require_open;
use super::{Limits, summary};
use crate::convergence;
use crate::diagnosis::{Diagnosis, Escalation, escalation};
use crate::engine::{Flow, State, pause};
use crate::evidence::without_replies;
use crate::forge::PrState;
use crate::journal::{Concern, Job, ResumeWith, Task, Transaction};
use crate::model::text::counted;
use crate::model::{CommitId, Evidence, Finding, Phase, UnreadChecks, VerificationFailure};

/// The state of a run's pull request.
#[derive(Clone, Debug)]
pub struct PullSnapshot {
    pub state: PrState,
    pub head: CommitId,
    /// Every round, the run's own included.
    pub evidence: Evidence,
    pub transcript: String,
    /// Whether `head` has the latest candidate in its history.
    pub has_candidate: bool,
    /// Only if `review.escalate` is `advised`.
    pub diagnosis: Option<Diagnosis>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JobRequest {
    Review {
        round: u32,
    },
    Fix {
        round: u32,
        findings: Vec<Finding>,
        keys: Vec<String>,
        failures: Vec<VerificationFailure>,
    },
}

impl JobRequest {
    pub fn phase(&self) -> Phase {
        match self {
            Self::Review { .. } => Phase::Review,
            Self::Fix { .. } => Phase::Fix,
        }
    }

    pub fn round(&self) -> u32 {
        let (Self::Review { round } | Self::Fix { round, .. }) = self;
        *round
    }
}

#[derive(Debug)]
pub(super) enum NextAction {
    Assign(JobRequest),
    Escalate(String),
    Ready,
}

pub(super) fn next_job(
    state: State<'_>,
    task: &Task,
    snapshot: &PullSnapshot,
    limits: Limits<'_>,
) -> Flow<NextAction> {
    let (run, rounds) = (state.transaction, &snapshot.evidence.rounds);
    let Some(change) = &run.change else {
        return Err(pause(ResumeWith::Abort, "the journal names no pull request"));
    };
    require_open(change, snapshot.state)?;
    let round = rounds
        .last()
        .map_or(0, |last| last.number)
        .max(run.reviews().last().map_or(0, |last| last.round));
    let review = JobRequest::Review { round: round.saturating_add(1) };
    let stop =
        |resume_with, why: String| pause(resume_with, format!("{why}\n{}", summary(task, rounds)));
    let within_rounds = |next: NextAction| match run.options.max_rounds {
        Some(most) if run.reviews_made() >= most => Err(stop(
            ResumeWith::MoreRounds,
            format!(
                "{} is not ready after {} (--max-rounds)",
                change.url,
                counted(most as usize, "review")
            ),
        )),
        _ => Ok(next),
    };
    let escalate = |reason: String| {
        let done = task.escalation_count();
        if done >= limits.replans {
            let why = format!(
                "{} needs a person: {reason}, and the replan limit is used up. --force replans once more.",
                change.url
            );
            state.pause_unless_waived(
                Concern::ReplanLimit(done),
                format!("{why}\n{}", summary(task, rounds)),
            )?;
        }
        within_rounds(NextAction::Escalate(reason))
    };
    let judgement =
        convergence::judge(rounds, snapshot.evidence.head_is_newer, limits.review, true);
    let escalation =
        escalation(rounds.len(), &judgement, snapshot.diagnosis.as_ref(), limits.review);
    let reason_to_replan = || match &escalation {
        Some(Escalation::Replan(reason)) => Ok(Some(reason.clone())),
        Some(Escalation::AskPerson(reason)) => {
            let why = format!("{} needs a person to decide: {reason}", change.url);
            // Continuing from this pause is the person's answer.
            if run.resumed_from.as_ref().is_some_and(|pause| pause.reason.starts_with(&why)) {
                return Ok(None);
            }
            let how = "Say in the review which side is right, or push the change yourself.";
            Err(stop(ResumeWith::Continue, format!("{why}. {how}")))
        }
        None => Ok(None),
    };

    match run.job() {
        None if let Some(reason) = reason_to_replan()? => return escalate(reason),
        Some(job) if job.spec.phase == Phase::Review => {}
        Some(job) if job.spec.phase == Phase::Fix && !has_landed(job, snapshot) => {
            if snapshot.head == job.spec.start {
                let why = format!(
                    "the remote's {} is not at {}, which was reviewed; bring them into step",
                    change.branch,
                    snapshot.head.short()
                );
                return Err(pause(ResumeWith::Continue, why));
            }
        }
        _ => return within_rounds(NextAction::Assign(review)),
    }

    let (findings, keys) = open_findings(run, snapshot);
    let mut failures: Vec<_> = snapshot
        .evidence
        .failures
        .iter()
        .filter(|it| it.commit.as_deref() == Some(snapshot.head.as_str()))
        .cloned()
        .collect();
    if findings.is_empty() {
        if run.reviews().last().is_none_or(|last| last.head != snapshot.head) {
            return within_rounds(NextAction::Assign(review));
        }
        if !is_validated(state, task, &snapshot.head) {
            failures.extend(state.validate(&snapshot.head)?.map(|text| VerificationFailure {
                name: "validation".into(),
                commit: Some(snapshot.head.to_string()),
                text,
                url: None,
            }));
        }
        let Some(failure) = failures.first() else {
            return require_readable_checks(state, snapshot).map(|()| NextAction::Ready);
        };
        if fixes(run).any(|job| {
            job.is_pushed()
                && job.spec.start == snapshot.head
                && job.latest_head() == Some(&snapshot.head)
        }) {
            let why = format!(
                "the review is clean, but {:?} fails and the fixer found nothing to change; fix it or run it again",
                failure.name
            );
            return Err(stop(ResumeWith::Continue, why));
        }
    }
    if let Some(reason) = reason_to_replan()? {
        return escalate(reason);
    }
    // The policy reads reviews alone, and would let a check that never passes go round for ever.
    if round >= limits.review.hard_rounds {
        return escalate(format!("it is not ready after {}", counted(round as usize, "round")));
    }
    within_rounds(NextAction::Assign(JobRequest::Fix { round, findings, keys, failures }))
}

/// Checks that could not be read have not passed.
fn require_readable_checks(state: State<'_>, snapshot: &PullSnapshot) -> Flow {
    match &snapshot.evidence.unread_checks {
        Some(UnreadChecks::ForNow(why)) => Err(pause(ResumeWith::Later, why)),
        Some(UnreadChecks::Refused(why)) => {
            state.warn(format!("look at its checks yourself: {why}"))
        }
        None => Ok(()),
    }
}

/// A push that went unanswered may be under someone else's by the time we read it.
fn has_landed(job: &Job, snapshot: &PullSnapshot) -> bool {
    job.is_pushed() || snapshot.has_candidate
}

fn fixes(run: &Transaction) -> impl Iterator<Item = &Job> {
    run.jobs.iter().filter(|job| job.spec.phase == Phase::Fix)
}

/// The findings that no published fix has answered, and the keys of those that are not our reviewer's.
fn open_findings(run: &Transaction, snapshot: &PullSnapshot) -> (Vec<Finding>, Vec<String>) {
    let ours: HashSet<_> = run
        .reviews()
        .iter()
        .flat_map(|review| &review.findings)
        .map(|finding| &finding.id)
        .collect();
    let answered: HashSet<_> =
        fixes(run).filter(|job| job.is_pushed()).flat_map(|job| &job.spec.finding_keys).collect();
    // Of a pull request that was adopted, what was said of older heads is history.
    let adopted = run.plan.source.as_ref().filter(|_| run.finished_replans().is_empty());
    let is_history = |index: usize, head: Option<&str>| {
        adopted.is_some_and(|source| {
            index < source.findings_per_round.len() && head != Some(source.head.as_str())
        })
    };
    let rounds = snapshot
        .evidence
        .rounds
        .iter()
        .enumerate()
        .filter(|(index, round)| !is_history(*index, round.head.as_deref()));
    let others =
        rounds.flat_map(|(_, round)| &round.findings).filter(|finding| !ours.contains(&finding.id));
    let (others, keys): (Vec<_>, Vec<_>) = others
        .map(|finding| (finding.clone(), key(finding)))
        .filter(|(_, key)| !answered.contains(key))
        .unzip();
    let latest = run.reviews().last().map(|review| review.findings.clone()).unwrap_or_default();
    ([latest, others].concat(), keys)
}

/// Other reviewers' findings are numbered anew at each reading, so their ids cannot be remembered.
fn key(finding: &Finding) -> String {
    let identity =
        format!("{:?} {:?} {}", finding.url, finding.path, without_replies(&finding.text));
    format!("{:08x}", crc32fast::hash(identity.as_bytes()))
}

/// Whether this commit has passed every command, in the run or in a replan within it.
fn is_validated(state: State<'_>, task: &Task, head: &CommitId) -> bool {
    let run = state.transaction;
    let related = task
        .transactions
        .iter()
        .filter(|it| it.id == run.id || run.finished_replans().contains(&it.id));
    let passed: Vec<_> = related
        .flat_map(|it| it.invocations())
        .filter(|invocation| invocation.succeeded())
        .collect();
    state
        .config
        .commands
        .iter()
        .all(|command| passed.iter().any(|it| it.effect.same_target(&command.on(head))))
}
