//! The findings that the fixer has still to answer. Pure.

use crate::journal::{Job, RulingAction, Task, Transaction};
use crate::model::without_replies;
use crate::model::{CommitId, Finding, ReviewHistory, VerificationFailure};
use crate::reviews::objection;

/// The run's own come first. Those of people and bots are due whichever head they were made on.
pub(super) fn findings(run: &Transaction, task: &Task, history: &ReviewHistory) -> Vec<Finding> {
    let own = || run.reviews().iter().flat_map(|review| &review.findings);
    let is_ruled_out =
        |it: &Finding| history.ruled_out.iter().any(|ruled| ruled.finding.key == it.key);
    let is_restored = |it: &Finding| {
        let mut rulings = task.rulings.iter();
        rulings.any(|ruling| ruling.action == RulingAction::Restore && ruling.finding.key == it.key)
    };
    // Each of its reviews is of the whole change, and so replaces the one before.
    let latest = run.reviews().last().map_or(&[][..], |review| &review.findings);
    let mut due: Vec<_> = own()
        .filter(|it| (latest.contains(it) || is_restored(it)) && !is_ruled_out(it))
        .filter(|it| fixes_given(run, it).next().is_none())
        .cloned()
        .collect();
    for round in &history.rounds {
        for finding in &round.findings {
            let is_own = own().any(|it| it.key == finding.key);
            let is_answered = fixes_given(run, finding)
                .any(|fix| !round.head.as_ref().is_some_and(|head| came_after(run, fix, head)));
            if !(is_own || finding.is_resolved || is_answered) {
                due.push(finding.clone());
            }
        }
    }
    due
}

/// Identifies a finding that a fix was given, since ids are counted anew at each reading. It changes
/// if the finding is reworded, or if its author replies that it is not fixed.
///
/// Journals store only this hash, which cannot be upgraded. So the text that is hashed must never
/// change, or a continued run would be given its answered findings again.
pub(super) fn fingerprint(finding: &Finding) -> String {
    let optional =
        |text: Option<&str>| text.map_or("None".into(), |text| format!("Some({text:?})"));
    let identity = match (finding.url.as_deref(), &finding.key) {
        (None, None) => "None".into(),
        (None, Some(key)) => format!("Some(Origin({:?}))", key.as_str()),
        (url, _) => {
            let path = optional(finding.path.as_deref());
            format!("{} {path} {}", optional(url), without_replies(&finding.text))
        }
    };
    digest(&(identity + objection(finding).unwrap_or_default()))
}

/// Identifies a failed check that a fix was given, by its name.
pub(super) fn failure_fingerprint(failure: &VerificationFailure) -> String {
    digest(&format!("failure {}", failure.name))
}

/// Whether a fix of this head was given the failure, and changed nothing.
pub(super) fn was_left(run: &Transaction, head: &CommitId, failure: &VerificationFailure) -> bool {
    let mut idle = fixes(run).filter(|job| {
        job.is_pushed() && job.spec.start == *head && job.latest_head() == Some(head)
    });
    idle.any(|job| job.spec.fingerprints.contains(&failure_fingerprint(failure)))
}

fn digest(identity: &str) -> String {
    format!("{:08x}", crc32fast::hash(identity.as_bytes()))
}

pub(super) fn fixes(run: &Transaction) -> impl Iterator<Item = &Job> {
    run.jobs.iter().filter(|job| job.is_fix())
}

/// The published fixes that were given this finding.
fn fixes_given<'a>(run: &'a Transaction, finding: &Finding) -> impl Iterator<Item = &'a Job> {
    let fingerprint = fingerprint(finding);
    fixes(run).filter(move |job| job.is_pushed() && job.spec.fingerprints.contains(&fingerprint))
}

/// Whether a run has pushed a fix for this finding, which leaves its thread unresolved.
pub fn was_fixed(task: &Task, finding: &Finding) -> bool {
    let fingerprint = fingerprint(finding);
    let mut pushed = task.transactions.iter().flat_map(fixes).filter(|job| job.is_pushed());
    pushed.any(|job| {
        let mut given = job.spec.finding_ids.iter().zip(&job.spec.fingerprints);
        given.any(|(id, it)| {
            *it == fingerprint && job.candidate().is_some_and(|fix| !fix.declines(id))
        })
    })
}

/// A bot that overwrites one comment can say the same of a head that has the fix.
fn came_after(run: &Transaction, fix: &Job, head: &str) -> bool {
    let mut later = run.jobs.iter().filter(|job| job.number > fix.number);
    fix.spec.start.as_str() != head && later.any(|job| job.spec.start.as_str() == head)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::FindingKey;

    #[test]
    fn fingerprints_are_those_that_journals_hold() {
        let key = Some(FindingKey::thread("9"));
        let finding = Finding { key, text: "Wrong".into(), ..Finding::default() };
        assert_eq!(fingerprint(&finding), "5f72ff66");
        let (url, path) = (Some("https://example.com/1".into()), Some("a.py".into()));
        assert_eq!(fingerprint(&Finding { url, path, ..finding }), "562fe20d");
    }
}
