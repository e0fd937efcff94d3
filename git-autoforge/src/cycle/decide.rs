//! Which job comes next, once the last is finished. Pure.

use std::collections::HashSet;

use super::course::require_open;
use super::{Limits, report};
use crate::change::{Flow, Situation, pause};
use crate::evidence::without_replies;
use crate::forge::PrState;
use crate::journal::{Concern, Task, Transaction, WayOut, Work};
use crate::model::text::counted;
use crate::model::{CommitId, Evidence, Finding, Phase, UnreadChecks, VerificationFailure};
use crate::policy::{self, Verdict};

/// How a run's pull request stands.
#[derive(Clone, Debug)]
pub struct Survey {
    pub state: PrState,
    pub head: CommitId,
    /// Every round, the run's own included.
    pub evidence: Evidence,
    pub transcript: String,
    /// Whether `head` has the latest candidate in its history.
    pub has_candidate: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Order {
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

#[derive(Debug)]
pub(super) enum Move {
    Assign(Order),
    Escalate(String),
    Ready,
}

pub(super) fn decide(
    now: Situation<'_>,
    task: &Task,
    survey: &Survey,
    limits: Limits<'_>,
) -> Flow<Move> {
    let (run, rounds) = (now.transaction, &survey.evidence.rounds);
    let Some(place) = &run.place else {
        return Err(pause(WayOut::Abort, "the journal names no pull request"));
    };
    require_open(place, survey.state)?;
    let round = rounds
        .last()
        .map_or(0, |last| last.number)
        .max(run.reviews.last().map_or(0, |last| last.round));
    let review = Order::Review { round: round.saturating_add(1) };
    let stop = |way_out, why: String| pause(way_out, format!("{why}\n{}", report(task, rounds)));
    let within_rounds = |next: Move| match run.options.max_rounds {
        Some(most) if run.reviews_made >= most => Err(stop(
            WayOut::MoreRounds,
            format!(
                "{} is not ready after {} (--max-rounds)",
                place.url,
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
                place.url
            );
            now.hold(Concern::ReplanLimit(done), format!("{why}\n{}", report(task, rounds)))?;
        }
        within_rounds(Move::Escalate(reason))
    };
    let judgement = policy::judge(rounds, survey.evidence.head_is_newer, limits.review, true);
    let is_stuck = judgement.verdict == Verdict::Stuck;

    match &run.work {
        None if is_stuck => return escalate(judgement.reason),
        Some(work) if work.assignment.phase == Phase::Review => {}
        Some(work) if work.assignment.phase == Phase::Fix && !has_landed(work, survey) => {
            if survey.head == work.assignment.start {
                let why = format!(
                    "the remote's {} is not at {}, which was reviewed; bring them into step",
                    place.branch,
                    survey.head.short()
                );
                return Err(pause(WayOut::Continue, why));
            }
        }
        _ => return within_rounds(Move::Assign(review)),
    }

    let (findings, keys) = open_findings(run, survey);
    let mut failures: Vec<_> = survey
        .evidence
        .failures
        .iter()
        .filter(|it| it.commit.as_deref() == Some(survey.head.as_str()))
        .cloned()
        .collect();
    if findings.is_empty() {
        if run.reviews.last().is_none_or(|last| last.head != survey.head) {
            return within_rounds(Move::Assign(review));
        }
        if !is_validated(now, task, &survey.head) {
            failures.extend(now.validate(&survey.head)?.map(|text| VerificationFailure {
                name: "validation".into(),
                commit: Some(survey.head.to_string()),
                text,
                url: None,
            }));
        }
        let Some(failure) = failures.first() else {
            return vouch_for_checks(now, survey).map(|()| Move::Ready);
        };
        if fixes(run).any(|work| {
            work.pushed
                && work.assignment.start == survey.head
                && work.latest_head() == Some(&survey.head)
        }) {
            let why = format!(
                "the review is clean, but {:?} fails and the fixer found nothing to change; mend it or run it again",
                failure.name
            );
            return Err(stop(WayOut::Continue, why));
        }
    }
    if is_stuck {
        return escalate(judgement.reason);
    }
    // The policy reads reviews alone, and would let a check that never passes go round for ever.
    if round >= limits.review.hard_rounds {
        return escalate(format!("it is not ready after {}", counted(round as usize, "round")));
    }
    within_rounds(Move::Assign(Order::Fix { round, findings, keys, failures }))
}

/// Checks that could not be read have not passed.
fn vouch_for_checks(now: Situation<'_>, survey: &Survey) -> Flow {
    match &survey.evidence.unread_checks {
        Some(UnreadChecks::ForNow(why)) => Err(pause(WayOut::Later, why)),
        Some(UnreadChecks::Refused(why)) => now.warn(format!("look at its checks yourself: {why}")),
        None => Ok(()),
    }
}

/// A push that went unanswered may be under someone else's by the time we look.
fn has_landed(work: &Work, survey: &Survey) -> bool {
    work.pushed || survey.has_candidate
}

fn fixes(run: &Transaction) -> impl Iterator<Item = &Work> {
    run.finished_work.iter().chain(&run.work).filter(|work| work.assignment.phase == Phase::Fix)
}

/// The findings that no published fix has answered, and the keys of those that are not our reviewer's.
fn open_findings(run: &Transaction, survey: &Survey) -> (Vec<Finding>, Vec<String>) {
    let ours: HashSet<_> =
        run.reviews.iter().flat_map(|review| &review.findings).map(|finding| &finding.id).collect();
    let answered: HashSet<_> = fixes(run)
        .filter(|work| work.pushed)
        .flat_map(|work| &work.assignment.finding_keys)
        .collect();
    // Of a pull request that was taken up, what was said of older heads is history.
    let taken_up = run.plan.source.as_ref().filter(|_| run.absorbed.is_empty());
    let is_history = |index: usize, head: Option<&str>| {
        taken_up.is_some_and(|source| {
            index < source.findings_per_round.len() && head != Some(source.head.as_str())
        })
    };
    let rounds = survey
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
    let latest = run.reviews.last().map(|review| review.findings.clone()).unwrap_or_default();
    ([latest, others].concat(), keys)
}

/// Other reviewers' findings are numbered anew at each reading, so their ids cannot be remembered.
fn key(finding: &Finding) -> String {
    let identity =
        format!("{:?} {:?} {}", finding.url, finding.path, without_replies(&finding.text));
    format!("{:08x}", crc32fast::hash(identity.as_bytes()))
}

/// Whether this very commit has passed every command, in the run or in a replan within it.
fn is_validated(now: Situation<'_>, task: &Task, head: &CommitId) -> bool {
    let run = now.transaction;
    let related =
        task.transactions.iter().filter(|it| it.id == run.id || run.absorbed.contains(&it.id));
    let passed: Vec<_> = related
        .flat_map(|it| &it.invocations)
        .filter(|invocation| invocation.succeeded())
        .collect();
    now.rules
        .commands
        .iter()
        .all(|command| passed.iter().any(|it| it.effect.same_purpose(&command.on(head))))
}
