//! Judges a review: whether it is looping, why, and what would end it.
//!
//! [`judge`] is the one entry, and is pure. `causes` has its rules, and `remedies` its advice and
//! commands. What it knows of the reviewed commits is read by `commits`, followed from version to
//! version by `trace`, and counted by `facts`.

mod causes;
mod commits;
mod facts;
mod judge;
mod judgement;
mod keep;
mod recurring;
mod remedies;
mod repeats;
mod reversals;
mod stray;
mod trace;
mod version;

pub use self::causes::FIRST_ROUND;
pub use self::commits::read_commits;
pub use self::judge::{Case, findings_per_round, judge};
pub use self::judgement::{Cause, Escalation, Judgement, Remedy, Side, Standing, Verdict};
pub use self::recurring::{Recurring, recurring, title};
pub use self::repeats::chains;

/// The files and whole folders that came later, as a diagnosis of these rounds would name them.
pub fn later_work(commits: facts::CommitFacts) -> Vec<String> {
    commits.growth.later.into_iter().map(|part| part.path).collect()
}

#[cfg(test)]
mod tests;
