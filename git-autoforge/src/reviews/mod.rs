//! From a review history to rounds and findings.

/// A regular expression, compiled at its first use.
macro_rules! pattern {
    ($($source:expr),+ $(,)?) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!($($source),+)).expect("a pattern in the source is valid")
        });
        &*COMPILED
    }};
}

mod bots;
mod classify;
mod details_blocks;
mod files;
mod from_discussion;
mod headings;
mod inline;
mod issue;
mod known_bots;
mod labels;
mod listed;
mod markup;
mod numbered;
mod outline;
mod own_replies;
mod own_reviews;
mod phrases;
mod prose;
mod quoted_code;
mod resolution;
mod responses;
mod roles;
mod rounds;
mod rulings;
mod scanners;
mod series;
mod status_comment;
mod transcript;
mod wording;

use std::collections::{HashMap, HashSet};

pub use bots::{authors, is_routine, known_logins};
pub use files::from_files;
pub use from_discussion::from_discussion;
pub use issue::issue_page;
pub use listed::listed_findings;
pub use own_replies::remove_own_replies;
pub use quoted_code::without_quoted_code;
pub use resolution::objection;
pub use responses::names_login;
pub use roles::Roles;
pub use rulings::{Rulings, added_finding, gist, gist_of};
pub use transcript::transcript;
pub use wording::{Wording, says_it_is_a_repeat};

use crate::model::{Finding, ReviewHistory, Round};

/// Joins two histories. The rounds of `later` follow those of `earlier`, and get new ids.
pub fn merge(mut earlier: ReviewHistory, mut later: ReviewHistory) -> ReviewHistory {
    if let Some(last) = earlier.rounds.last().map(|round| round.number) {
        let mut taken = earlier.findings().map(|finding| finding.id.clone()).collect();
        let mut renamed = HashMap::new();
        for (round, step) in later.rounds.iter_mut().zip(1..) {
            round.number = last.saturating_add(step);
            let mut ids = free_ids(round.number, &mut taken);
            for finding in &mut round.findings {
                finding.round = round.number;
                finding.repeats =
                    finding.repeats.take().map(|id| renamed.get(&id).cloned().unwrap_or(id));
                let id = ids.next().unwrap_or_default();
                renamed.insert(std::mem::replace(&mut finding.id, id.clone()), id);
            }
        }
    }
    if !later.rounds.is_empty() {
        earlier.head_is_newer = later.head_is_newer;
    }
    earlier.rounds.extend(later.rounds);
    earlier.earlier_findings.extend(later.earlier_findings);
    earlier.observations.extend(later.observations);
    earlier.own_remarks.extend(later.own_remarks);
    earlier.failures.extend(later.failures);
    earlier.withheld += later.withheld;
    earlier.warnings.extend(later.warnings);
    earlier
}

/// Gives each finding its round and a unique id. An id that a reviewer chose is kept, because
/// people and later rounds refer to it.
fn assign_ids(rounds: &mut [Round]) {
    let mut taken = HashSet::new();
    for finding in rounds.iter_mut().flat_map(|round| &mut round.findings) {
        if !taken.insert(finding.id.clone()) {
            finding.id.clear();
        }
    }
    for Round { number, findings, .. } in rounds {
        let mut ids = free_ids(*number, &mut taken);
        for finding in findings {
            finding.round = *number;
            if finding.id.is_empty() {
                finding.id = ids.next().unwrap_or_default();
            }
        }
    }
}

fn free_ids(round: u32, taken: &mut HashSet<String>) -> impl Iterator<Item = String> {
    (1u64..).map(move |index| format!("R{round}-F{index}")).filter(|id| taken.insert(id.clone()))
}

/// A finding with the location and severity that its text names.
fn finding_from(text: &str) -> Finding {
    let (path, line) = labels::location(text).map_or((None, None), |(p, line)| (Some(p), line));
    let severity = labels::severity(text);
    Finding { text: text.trim().to_owned(), severity, path, line, ..Finding::default() }
}

#[cfg(test)]
mod tests;
