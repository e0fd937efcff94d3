//! Picks the cause: the first rule that fits decides. Pure.

use std::collections::HashSet;

use super::facts::{History, hot_files};
use super::trace::Provenance;
use super::{Cause, Diagnosis};
use crate::model::text::counted;
use crate::model::{Result, Round, Severity};
use crate::triage;

/// Before this round, a review is not called a loop.
pub const FIRST_ROUND: usize = 4;
/// A change that is still this small is not too large, however much it has grown.
const FEWEST_LINES_OF_GROWTH: usize = 20;

/// What is known about a change apart from its commits.
#[derive(Clone, Copy, Default)]
pub struct ReviewState<'a> {
    pub rounds: &'a [Round],
    /// The ids of findings that were declined.
    pub declined: &'a [String],
    /// On the current head.
    pub failed_checks: usize,
    pub has_conflict: bool,
}

/// If `history` could not be read, its error says why.
pub fn diagnose(review: ReviewState<'_>, history: Result<History>) -> Diagnosis {
    let (cause, reason) = first_that_fits(review, &history);
    let history = history.ok();
    let advice = advice(cause, review, history.as_ref());
    let hot_files = hot_files(review.rounds, history.as_ref());
    let (origins, growth) = history.map(|it| (it.origins, it.growth)).unzip();
    Diagnosis {
        cause,
        remedy: cause.remedy(),
        reason,
        advice,
        next: None,
        origins,
        growth,
        hot_files,
    }
}

fn first_that_fits(review: ReviewState<'_>, history: &Result<History>) -> (Cause, String) {
    let rounds = review.rounds;
    if rounds.len() < FIRST_ROUND {
        return (Cause::None, format!("no loop is diagnosed before round {FIRST_ROUND}"));
    }
    // Whatever went wrong before a review without findings is over.
    if rounds.last().is_some_and(|last| last.findings.is_empty()) {
        return checks(review).unwrap_or((Cause::None, "the latest round has no findings".into()));
    }
    if let Some(found) = nits(rounds).or_else(|| declined_returns(review)) {
        return found;
    }
    // Without the commits, a contradiction cannot be excluded, and it comes before the other rules.
    let history = match history {
        Ok(history) => history,
        Err(error) => return (Cause::Unknown, error.message.clone()),
    };
    let is_level = triage::is_level(rounds);
    reversals(history)
        .or_else(|| recurring(rounds))
        .or_else(|| fix_churn(rounds, history).filter(|_| is_level))
        .or_else(|| growth(history).filter(|_| is_level))
        .unwrap_or_else(|| {
            let trend =
                if is_level { "are level, but no known cause fits" } else { "show no loop" };
            (Cause::None, format!("the findings {trend}"))
        })
}

fn nits(rounds: &[Round]) -> Option<(Cause, String)> {
    let mut findings = rounds.last_chunk::<2>()?.iter().flat_map(|round| &round.findings);
    let all_minor = findings.all(|finding| finding.severity_class() == Some(Severity::Minor));
    all_minor.then(|| (Cause::Nits, "the last two rounds have only minor findings".into()))
}

fn declined_returns(review: ReviewState<'_>) -> Option<(Cause, String)> {
    if review.declined.is_empty() {
        return None;
    }
    let latest = review.rounds.last()?.number;
    let findings = || review.rounds.iter().flat_map(|round| &round.findings);
    triage::recurring(review.rounds).findings.iter().find_map(|chain| {
        let ids: HashSet<_> = chain.ids.iter().filter(|id| review.declined.contains(id)).collect();
        let declined = findings().find(|finding| ids.contains(&finding.id))?;
        let returns = chain.rounds.iter().filter(|round| **round > declined.round).count();
        let reason =
            format!("finding {} was declined, and has come back {returns} times", declined.id);
        (returns >= 2 && chain.rounds.last() == Some(&latest))
            .then_some((Cause::Contradiction, reason))
    })
}

fn reversals(history: &History) -> Option<(Cause, String)> {
    let [earlier, later] = history.reversals.last_chunk()?;
    let place = match (&earlier.path, &later.path) {
        (one, other) if one == other => one.clone(),
        (one, other) => format!("{one} and {other}"),
    };
    let reason = format!(
        "the fixes for rounds {} and {} put back what an earlier fix had changed in {place}",
        earlier.round, later.round
    );
    Some((Cause::Contradiction, reason))
}

fn recurring(rounds: &[Round]) -> Option<(Cause, String)> {
    let id = &triage::in_each_of_the_last_three(rounds)?.id;
    Some((Cause::Recurring, format!("finding {id} came up in each of the last three rounds")))
}

fn fix_churn(rounds: &[Round], history: &History) -> Option<(Cause, String)> {
    let total: usize = rounds.last_chunk::<3>()?.iter().map(|round| round.findings.len()).sum();
    let recent = history.origins.findings.iter().rev().take(total);
    let on_fixes = recent.filter(|finding| finding.provenance == Some(Provenance::Fix)).count();
    let reason = format!(
        "{on_fixes} of the {total} findings in the last three rounds are on lines that fixes wrote"
    );
    (on_fixes * 2 > total).then_some((Cause::FixChurn, reason))
}

fn growth(history: &History) -> Option<(Cause, String)> {
    let (first, latest) = (history.growth.first, history.growth.latest);
    let reason = format!(
        "the change has grown from {first} to {latest} lines, and findings are not falling"
    );
    (latest >= first * 2 && latest >= FEWEST_LINES_OF_GROWTH).then_some((Cause::Growth, reason))
}

fn checks(review: ReviewState<'_>) -> Option<(Cause, String)> {
    let failed = (review.failed_checks > 0).then(|| counted(review.failed_checks, "failed check"));
    let conflict = review.has_conflict.then(|| "a conflict with the base".to_owned());
    let left = failed.into_iter().chain(conflict).reduce(|a, b| format!("{a} and {b}"))?;
    Some((Cause::Checks, format!("the review has no findings, but the change has {left}")))
}

fn advice(cause: Cause, review: ReviewState<'_>, history: Option<&History>) -> String {
    let part = history.and_then(|history| history.growth.split_off.as_ref());
    match cause {
        Cause::Nits => "move the remaining findings to an issue, and finish".into(),
        Cause::Contradiction => "a person must choose one side, and say so in the review".into(),
        Cause::Recurring => "build it again with a design that prevents this finding".into(),
        Cause::FixChurn => {
            "build it again from a clean base, with the findings as constraints".into()
        }
        Cause::Growth => match part {
            Some(part) => format!(
                "build it again, smaller; {} ({}) came later and could be split off",
                part.path,
                counted(part.lines, "line")
            ),
            None => "build it again, smaller, with only what the issue asks for".into(),
        },
        Cause::Checks => match (review.failed_checks, review.has_conflict) {
            (0, _) => "merge the base and resolve the conflict".into(),
            (_, false) => "fix the checks; a replan would not help".into(),
            (_, true) => "merge the base, resolve the conflict, and fix the checks".into(),
        },
        Cause::None | Cause::Unknown => "continue with the review".into(),
    }
}
