//! The part of a description that lists the findings which the agent was not given.

use super::{inert, rulings, syntax};
use crate::journal::Transaction;
use crate::reviews::gist;

/// Lists as many as fit into `room` bytes.
pub(super) fn section(transaction: &Transaction, room: usize) -> String {
    let all = transaction.inherited();
    let lines: Vec<_> = all
        .iter()
        .take(rulings::MOST_LISTED)
        .map(|it| format!("- {}: {}\n", rulings::link(it), inert(&gist(it, rulings::MOST_BYTES))))
        .collect();
    let with = |listed: usize| {
        let more = match all.len() - listed {
            0 => String::new(),
            more => format!("- {more} more, which `git autoforge findings` lists\n"),
        };
        format!(
            "**Open findings.** These reached the old pull request while this one was being built, \
             so it does not answer them:\n\n{}{more}\n",
            syntax(transaction).without_actions(&lines[..listed].concat())
        )
    };
    let fitting = (0..=lines.len()).rev().map(with).find(|section| section.len() <= room);
    fitting.filter(|_| !all.is_empty()).unwrap_or_default()
}
