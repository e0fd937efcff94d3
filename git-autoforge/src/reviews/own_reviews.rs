//! Puts a run's findings back into the history when their comment was deleted or edited.

use std::collections::HashSet;

use super::assign_ids;
use crate::journal::RunReview;
use crate::model::{Finding, ReviewHistory, Round};

/// They keep their ids, so that no other finding is taken for one of them.
pub(super) fn restore_own_reviews(history: &mut ReviewHistory, reviews: &[RunReview]) {
    let present: HashSet<_> = history.all_findings().map(|it| it.key.clone()).collect();
    let rounds = &mut history.rounds;
    for review in reviews {
        let missing = review.findings.iter().filter(|it| !present.contains(&it.key));
        let missing: Vec<Finding> = missing.cloned().collect();
        if missing.is_empty() {
            continue;
        }
        for other in rounds.iter_mut().flat_map(|round| &mut round.findings) {
            if missing.iter().any(|own| own.id == other.id) {
                other.id.clear();
            }
        }
        let (number, head) = (review.round, Some(review.head.to_string()));
        match rounds.iter_mut().rfind(|round| round.head == head && round.number <= number) {
            Some(round) => {
                round.number = number;
                round.findings.splice(..0, missing);
            }
            None => {
                let index = rounds.partition_point(|round| round.number < number);
                rounds.insert(index, Round { number, head, findings: missing });
            }
        }
        renumber(rounds);
    }
}

fn renumber(rounds: &mut [Round]) {
    let mut least = 1;
    for round in rounds.iter_mut() {
        round.number = round.number.max(least);
        least = round.number + 1;
    }
    assign_ids(rounds);
}
