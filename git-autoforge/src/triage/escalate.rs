//! `review.escalate`: when `--if-stuck`, a run and CI stop fixing. Pure.

use super::{Diagnosis, Remedy};
use crate::config::{self, Escalate};
use crate::triage::{Judgement, Verdict};

/// With the reason.
#[derive(Debug, PartialEq, Eq)]
pub enum Escalation {
    Replan(String),
    AskPerson(String),
}

/// `diagnosis` is needed only if `review.escalate` is `advised`.
pub fn escalation(
    rounds: usize,
    judgement: &Judgement,
    diagnosis: Option<&Diagnosis>,
    settings: &config::ReviewSettings,
) -> Option<Escalation> {
    let is_stuck = match judgement.verdict {
        Verdict::Stuck | Verdict::NeedsPerson => true,
        Verdict::Circling | Verdict::Converging => false,
        // A fix that nobody has reviewed yet may be the one that ends the loop.
        Verdict::AwaitingReview | Verdict::Unreviewed | Verdict::Clean => return None,
    };
    if settings.escalate == Escalate::Stuck || rounds >= settings.hard_rounds as usize {
        return is_stuck.then(|| Escalation::Replan(judgement.reason.clone()));
    }
    let Diagnosis { remedy, reason, .. } = diagnosis?;
    match remedy {
        Remedy::Replan => Some(Escalation::Replan(reason.clone())),
        Remedy::Decide => Some(Escalation::AskPerson(reason.clone())),
        Remedy::Defer | Remedy::FixChecks | Remedy::Continue => None,
    }
}
