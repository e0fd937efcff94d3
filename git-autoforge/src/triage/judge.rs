//! Derives the verdict, the remedy and the command from one cause, so that they cannot disagree.

use super::causes::{FIRST_ROUND, Found, Rules};
use super::facts::{CommitFacts, hot_files};
use super::remedies::{Cure, cure};
use super::{Cause, Escalation, Judgement, Remedy, Verdict};
use crate::config::{Escalate, ReviewSettings};
use crate::forge::Provider;
use crate::model::text::counted;
use crate::model::{Result, Round};

/// A loop is stuck once a cause has been found in this many rounds in a row.
const ROUNDS_TO_LAST: usize = 3;

/// What is known about a change, apart from its commits.
#[derive(Clone, Copy, Default)]
pub struct Case<'a> {
    pub rounds: &'a [Round],
    pub head_is_newer: bool,
    /// The ids of the findings that a fixer declined.
    pub declined: &'a [String],
    /// How many checks fail on the current head.
    pub failed_checks: usize,
    pub has_conflict: bool,
    pub replans_are_used_up: bool,
    /// What a command calls it: a pull request's number or URL, or a branch.
    pub name: &'a str,
    /// `None` for a branch without a pull request.
    pub provider: Option<&'a dyn Provider>,
}

/// If no reviewed commit could be read, the error in `commits` says why.
pub fn judge(case: Case<'_>, commits: Result<CommitFacts>, settings: &ReviewSettings) -> Judgement {
    let (commits, unread) = match commits {
        Ok(commits) => (Some(commits), None),
        Err(error) => (None, Some(error.message)),
    };
    let (as_reviewed, mut found) = as_reviewed(case, commits.as_ref(), settings);
    let is_looping = as_reviewed <= Verdict::Circling;
    let total = case.rounds.len();
    let is_diagnosed = as_reviewed <= Verdict::Converging && total >= FIRST_ROUND;
    if let Some(why) = unread.filter(|_| is_diagnosed) {
        found.reason += &format!(" (judged by counts alone: {why})");
        if found.cause == Cause::None {
            found.cause = Cause::Unknown;
        }
    }

    let reason = &found.reason;
    let (verdict, summary) = match (as_reviewed, case.rounds.last()) {
        (Verdict::Clean, _) => {
            let since = if case.head_is_newer { ", though the head has moved since" } else { "" };
            (Verdict::Clean, format!("round {total} had no findings{since}"))
        }
        (_, Some(latest)) if case.head_is_newer => {
            let open = counted(latest.findings.len(), "finding");
            let mut summary = format!("the head has moved since round {total}, which had {open}");
            if is_looping {
                summary += &format!("; until then it was {as_reviewed}");
            }
            (Verdict::AwaitingReview, summary)
        }
        (Verdict::Stuck, _) if case.replans_are_used_up => {
            (Verdict::NeedsPerson, format!("{reason}, and the replan limit is used up"))
        }
        _ => (as_reviewed, reason.clone()),
    };

    let Cure { remedy, advice, next, sides, keep } = cure(&found, verdict, case, commits.as_ref());
    let earliest = match settings.escalate {
        Escalate::Stuck => Verdict::Stuck,
        Escalate::Advised => Verdict::Circling,
    };
    let must_replan = remedy == Remedy::Replan || total >= settings.hard_rounds as usize;
    let escalation = if must_replan { Escalation::Replan } else { Escalation::Pause };
    let hot_files = hot_files(case.rounds, commits.as_ref());
    let stray_files = commits.iter().flat_map(|it| it.stray_files.clone()).collect();
    let unread_rounds = commits.iter().flat_map(|it| it.unread_rounds.clone()).collect();
    let (origins, growth) = commits.map(|it| (it.origins, it.growth)).unzip();
    Judgement {
        verdict,
        summary,
        cause: found.cause,
        reason: found.reason,
        remedy,
        advice,
        next: Some(next),
        sides,
        keep,
        is_looping,
        escalation: (verdict <= earliest).then_some(escalation),
        disputed_in: found.dispute.map(|dispute| dispute.round),
        origins,
        growth,
        hot_files,
        stray_files,
        unread_rounds,
    }
}

/// The verdict and its cause as of the latest round, whatever has been pushed since.
fn as_reviewed(
    case: Case<'_>,
    commits: Option<&CommitFacts>,
    settings: &ReviewSettings,
) -> (Verdict, Found) {
    let (counts, total) = (findings_per_round(case.rounds), case.rounds.len());
    let latest = match counts.last() {
        None => return (Verdict::Unreviewed, Found::new(Cause::None, "it has not been reviewed")),
        Some(0) => return (Verdict::Clean, after_a_clean_round(case)),
        Some(&latest) => counted(latest, "finding"),
    };
    let last_three = counts.last_chunk::<3>().filter(|three| !three.contains(&0));
    let is_falling = |[a, b, c]: &[usize; 3]| a > b && b > c;
    let limit = match last_three {
        _ if total >= settings.hard_rounds as usize => {
            Some(format!("still {latest} after {}", counted(total, "round")))
        }
        Some(three @ [a, b, c]) if total >= settings.soft_rounds as usize && !is_falling(three) => {
            Some(format!("findings are not falling after {total} rounds ({a}, {b}, {c})"))
        }
        _ => None,
    };

    let rules = Rules::new(case, commits, limit.is_some());
    match (rules.cause_after(total), limit) {
        (Some(found), Some(_)) => (Verdict::Stuck, found),
        (Some(found), None) => {
            // A recurring finding has, by its definition, lasted three rounds already.
            let has_lasted = (found.cause == Cause::Recurring && total > FIRST_ROUND)
                || (1..ROUNDS_TO_LAST).all(|back| {
                    rules.cause_after(total - back).is_some_and(|it| it.cause == found.cause)
                });
            (if has_lasted { Verdict::Stuck } else { Verdict::Circling }, found)
        }
        (None, Some(reason)) => (Verdict::Stuck, Found::new(Cause::Rounds, reason)),
        (None, None) => {
            let reason = match last_three {
                Some(three @ [a, b, c]) if is_falling(three) => {
                    format!("findings are falling ({a}, {b}, {c})")
                }
                _ => format!("round {total} had {latest}"),
            };
            (Verdict::Converging, Found::new(Cause::None, reason))
        }
    }
}

/// Whatever went wrong before a round without findings is over.
fn after_a_clean_round(case: Case<'_>) -> Found {
    let failed = (case.failed_checks > 0).then(|| counted(case.failed_checks, "failed check"));
    let conflict = case.has_conflict.then(|| "a conflict with the base".to_owned());
    let left = failed.into_iter().chain(conflict).reduce(|a, b| format!("{a} and {b}"));
    match left.filter(|_| case.rounds.len() >= FIRST_ROUND) {
        Some(left) => Found::new(
            Cause::Checks,
            format!("the review has no findings, but the change has {left}"),
        ),
        None => Found::new(Cause::None, "the latest round has no findings"),
    }
}

pub fn findings_per_round(rounds: &[Round]) -> Vec<usize> {
    rounds.iter().map(|round| round.findings.len()).collect()
}
