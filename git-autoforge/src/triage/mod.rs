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

/// What a diagnosis of these commits would name: the files and whole folders that came later, and
/// the stray files.
pub fn later_and_stray(commits: facts::CommitFacts) -> [Vec<String>; 2] {
    [commits.growth.later, commits.stray_files]
        .map(|parts| parts.into_iter().map(|it| it.path).collect())
}

#[cfg(test)]
mod tests;
