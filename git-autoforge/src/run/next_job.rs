//! Which job comes next, once the last is finished. Pure.

use super::due::fixes;
use super::steps::require_open;
use super::{BaseStatus, Limits, due, floor, summary};
use crate::engine::{Flow, State, pause, record};
use crate::forge::{Checks, PrState};
use crate::journal::{Concern, Event, Job, Pause, ResumeWith, Ruling, Task, Transaction};
use crate::model::text::counted;
use crate::model::{CommitId, Finding, Phase, ReviewHistory, VerificationFailure};
use crate::triage::{Escalation, Judgement, Remedy};

/// The state of a run's pull request.
#[derive(Clone, Debug)]
pub struct PullSnapshot {
    pub state: PrState,
    pub head: CommitId,
    pub base: BaseStatus,
    /// Every round, the run's own included.
    pub history: ReviewHistory,
    pub transcript: String,
    pub checks: Checks,
    /// Whether `head` has the latest candidate in its history.
    pub has_candidate: bool,
    pub judgement: Judgement,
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
    /// A fix whose commit is made already. The fixer gets the request only if that fails validation.
    Update(JobRequest, CommitId),
    Escalate(String),
    Defer(Vec<Ruling>),
    /// Deferrals to be journaled again, as their findings' ids have changed.
    Renumber(Vec<Ruling>),
    /// Nothing is left to fix, so it is ready once nothing is awaited.
    Finish,
}

pub(super) fn next_job(
    state: State<'_>,
    task: &Task,
    snapshot: &PullSnapshot,
    limits: Limits<'_>,
) -> Flow<NextAction> {
    let (run, rounds) = (state.transaction, &snapshot.history.rounds);
    let Some(change) = run.change() else {
        return Err(pause(ResumeWith::Abort, "the journal names no pull request"));
    };
    require_open(change, snapshot.state)?;
    snapshot.base.follow(state, change)?;
    let (round, next_round) = round_numbers(run, snapshot);
    if let Some((merge, failure)) = snapshot.base.pending_update(&snapshot.head) {
        let keys = vec![due::failure_fingerprint(&failure)];
        if !fixes(run).any(|job| job.spec.start == snapshot.head && job.spec.fingerprints == keys) {
            let fix =
                JobRequest::Fix { round, findings: Vec::new(), keys, failures: vec![failure] };
            return Ok(NextAction::Update(fix, merge.clone()));
        }
    }
    let review = JobRequest::Review { round: next_round };
    let findings = due::findings(run, task, &snapshot.history);
    let deferred = floor::below(limits.review.floor, round, &findings, task);
    if !deferred.is_empty() {
        let rulings = deferred.into_iter().map(|it| floor::ruling(it, change, &snapshot.head));
        return Ok(NextAction::Defer(rulings.collect()));
    }
    let renumbered = floor::renumbered(&snapshot.history, task, change);
    if !renumbered.is_empty() {
        return Ok(NextAction::Renumber(renumbered));
    }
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
    let judgement = &snapshot.judgement;
    let reason_to_replan = || match judgement.escalation {
        Some(Escalation::Replan) => Ok(Some(judgement.reason.clone())),
        Some(Escalation::Pause) => {
            pause_for_remedy(run, judgement, &change.url, &summary(task, rounds)).map(|()| None)
        }
        None => Ok(None),
    };

    let mut failures: Vec<_> = snapshot
        .history
        .failures
        .iter()
        .filter(|it| it.commit.as_deref() == Some(snapshot.head.as_str()))
        .cloned()
        .collect();
    let conflict = snapshot.base.conflict(&snapshot.head);
    failures.extend(conflict.clone());
    // A fix gets its own review, so a second one of a head that has to change would be wasted.
    let is_reviewed = !rounds.is_empty() && !snapshot.history.head_is_newer;
    let needs_only_a_fix = is_reviewed && !failures.is_empty() && run.job().is_none();

    match run.job() {
        None if let Some(reason) = reason_to_replan()? => return escalate(reason),
        None if needs_only_a_fix => {}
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

    if findings.is_empty() && !needs_only_a_fix {
        if !has_had_its_round(run, &snapshot.head) {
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
        if failures.is_empty() {
            let is_validated = |commit: &CommitId| is_validated(state, task, commit);
            failures.extend(snapshot.base.validate(state, &snapshot.head, is_validated)?);
        }
        let Some(failure) = failures.first() else {
            return Ok(NextAction::Finish);
        };
        if failures.iter().all(|failure| due::was_left(run, &snapshot.head, failure)) {
            let why = format!(
                "the review is clean, but {:?} fails and the fixer found nothing to change; fix it or run it again",
                failure.name
            );
            return Err(stop(ResumeWith::Continue, why));
        }
    }
    // A conflict alone says nothing against the change.
    let may_replan = !(findings.is_empty() && failures == conflict.as_slice());
    if may_replan && let Some(reason) = reason_to_replan()? {
        return escalate(reason);
    }
    // The policy reads reviews alone, and would let a check that never passes go round for ever.
    // An adopted pull request with a long history gets one fix first.
    if may_replan && round >= limits.review.hard_rounds && fixes(run).next().is_some() {
        return escalate(format!("it is not ready after {}", counted(round as usize, "round")));
    }
    let keys = findings
        .iter()
        .map(due::fingerprint)
        .chain(failures.iter().map(due::failure_fingerprint))
        .collect();
    within_rounds(NextAction::Assign(JobRequest::Fix { round, findings, keys, failures }))
}

/// Pauses once for each cause that a replan would not cure. Continuing is the person's answer.
fn pause_for_remedy(run: &Transaction, judgement: &Judgement, url: &str, summary: &str) -> Flow {
    let concern =
        Concern::Looping { cause: judgement.cause.to_string(), round: judgement.disputed_in };
    if run.waived.contains(&concern) {
        return Ok(());
    }
    let (why, command) = (judgement.why_paused(url), judgement.next.as_deref().unwrap_or_default());
    let then = match judgement.remedy {
        Remedy::Split => "which ends this run. To go on without a split, continue",
        _ => "then continue",
    };
    let reason = format!("{why}.\nRun `{command}`, {then}.\n{summary}");
    let pause = Pause { concern: Some(concern), ..Pause::new(ResumeWith::Continue, reason) };
    Err(record(Event::Paused { pause }))
}

/// A push that went unanswered may be under someone else's by the time we read it.
fn has_landed(job: &Job, snapshot: &PullSnapshot) -> bool {
    job.is_pushed() || snapshot.has_candidate
}

/// The number of the latest round, and that of the run's next review.
fn round_numbers(run: &Transaction, snapshot: &PullSnapshot) -> (u32, u32) {
    let head = snapshot.head.as_str();
    let of_all =
        snapshot.history.rounds.last().map(|it| (it.number, it.head.as_deref() == Some(head)));
    let own = run.latest_round().map(|(number, of)| (*number, of.as_str() == head));
    let known = || of_all.into_iter().chain(own);
    // With no reviewer of its own, a run adds nothing to the round that a head already has.
    let after = |(number, is_of_head): (u32, bool)| {
        number.saturating_add((!(is_of_head && run.options.has_no_reviewer())).into())
    };
    (known().map(|(number, _)| number).max().unwrap_or(0), known().map(after).max().unwrap_or(1))
}

/// Whether the run has reviewed this head or, having no reviewer, has left that to others.
fn has_had_its_round(run: &Transaction, head: &CommitId) -> bool {
    if run.options.has_no_reviewer() {
        return run.latest_round().is_some_and(|(_, of)| of == head);
    }
    run.reviews().last().is_some_and(|last| last.head == *head)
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
