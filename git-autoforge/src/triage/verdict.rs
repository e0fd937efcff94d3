//! Is this review stuck? Pure.

use std::fmt;

use serde::Serialize;

use super::recurring;
use crate::config;
use crate::model::Round;
use crate::model::text::counted;

/// With fewer rounds than this, the verdict is never `circling`.
const ROUNDS_TO_CIRCLE: usize = 5;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    NeedsPerson,
    Stuck,
    Circling,
    Converging,
    AwaitingReview,
    Unreviewed,
    Clean,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NeedsPerson => "needs-person",
            Self::Stuck => "stuck",
            Self::Circling => "circling",
            Self::Converging => "converging",
            Self::AwaitingReview => "awaiting-review",
            Self::Unreviewed => "unreviewed",
            Self::Clean => "clean",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// One sentence, with no full stop. It quotes no reviewer, because it reaches a prompt
    /// outside any fence.
    pub reason: String,
}

pub fn judge(
    rounds: &[Round],
    head_is_newer: bool,
    settings: &config::ReviewSettings,
    replans_left: bool,
) -> Judgement {
    match first_matching_rule(rounds, head_is_newer, settings) {
        (Verdict::Stuck, reason) if !replans_left => Judgement {
            verdict: Verdict::NeedsPerson,
            reason: format!("{reason}, and the replan limit is used up"),
        },
        (verdict, reason) => Judgement { verdict, reason },
    }
}

/// Whether each of the last three rounds had findings, and their number did not fall each time.
pub fn is_level(rounds: &[Round]) -> bool {
    let counts = rounds.last_chunk::<3>().map(|three| three.each_ref().map(|it| it.findings.len()));
    counts.is_some_and(|[a, b, c]| a.min(b).min(c) > 0 && !(a > b && b > c))
}

pub fn findings_per_round(rounds: &[Round]) -> Vec<usize> {
    rounds.iter().map(|round| round.findings.len()).collect()
}

fn first_matching_rule(
    rounds: &[Round],
    head_is_newer: bool,
    settings: &config::ReviewSettings,
) -> (Verdict, String) {
    let counts = findings_per_round(rounds);
    let total = counts.len();
    let Some(&latest) = counts.last() else {
        return (Verdict::Unreviewed, "it has not been reviewed".into());
    };
    if latest == 0 {
        let since = if head_is_newer { ", though the head has moved since" } else { "" };
        return (Verdict::Clean, format!("round {total} had no findings{since}"));
    }
    let open = counted(latest, "finding");
    if head_is_newer {
        let reason = format!("the head has moved since round {total}, which had {open}");
        return (Verdict::AwaitingReview, reason);
    }
    if total >= settings.hard_rounds as usize {
        return (Verdict::Stuck, format!("still {open} after {}", counted(total, "round")));
    }
    let last_three = counts.last_chunk::<3>().filter(|three| !three.contains(&0));
    let level = last_three.filter(|_| is_level(rounds));
    let level = level
        .map(|[a, b, c]| format!("findings are not falling after {total} rounds ({a}, {b}, {c})"));
    if let Some(reason) = &level
        && total >= settings.soft_rounds as usize
    {
        return (Verdict::Stuck, reason.clone());
    }
    if total >= ROUNDS_TO_CIRCLE {
        if let Some(finding) = recurring::in_each_of_the_last_three(rounds) {
            let reason = format!("finding {} came up in each of the last three rounds", finding.id);
            return (Verdict::Stuck, reason);
        }
        if let Some(reason) = level {
            return (Verdict::Circling, reason);
        }
    }
    let reason = match last_three {
        Some([a, b, c]) if level.is_none() => format!("findings are falling ({a}, {b}, {c})"),
        _ => format!("round {total} had {open}"),
    };
    (Verdict::Converging, reason)
}
