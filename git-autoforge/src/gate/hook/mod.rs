//! The gate as a pre-push hook.

mod input;

pub use input::{Update, parse_updates, update_from_pre_commit};

use super::remotes::Destination;
use super::{Gate, Report, Rules};
use crate::git::Span;
use crate::git::objects::{ObjectId, Objects};
use crate::model::Result;

/// Up to this many commits are checked before the remote's tracking refs are read.
const FEW_COMMITS: usize = 32;

/// Tips that are checked by the same rules.
type Group<'a> = (&'a Rules, Vec<ObjectId>);

impl Gate {
    /// Checks what the destination lacks. `rules` has an entry for each update.
    pub fn check_push(
        &self,
        objects: &Objects,
        destination: &Destination,
        updates: &[Update],
        rules: &[Rules],
    ) -> Result<Report> {
        let mut groups: Vec<Group<'_>> = Vec::new();
        for (update, rules) in updates.iter().zip(rules) {
            match groups.iter_mut().find(|(same, _)| *same == rules) {
                Some((_, tips)) => tips.extend(update.new),
                None => groups.push((rules, update.new.into_iter().collect())),
            }
        }
        groups.retain(|(_, tips)| !tips.is_empty());

        let mut hidden: Vec<_> = updates.iter().filter_map(|update| update.old).collect();
        if self.is_small_and_clean(objects, &groups, &hidden) {
            return Ok(Report::default());
        }
        // Where git reports a tip that we can follow, or none, a tracking ref can only be stale:
        // someone may have rewound the branch to purge the secret that it would exempt.
        let reported = updates.iter().filter(|it| it.old.is_none_or(|old| objects.has(old)));
        let reported: Vec<_> = reported.filter_map(Update::remote_branch).collect();
        hidden.extend(destination.known_tips(objects.repo(), &reported)?);
        let mut report = Report::default();
        for (rules, tips) in groups {
            report.merge(self.check_span(
                objects,
                &Span { tips, hidden: hidden.clone() },
                rules,
            )?);
        }
        Ok(report)
    }

    /// Learning exactly what the destination lacks means reading each of its tips, of which there
    /// may be thousands. The commits on top of the tips that git reports include all it lacks, so
    /// if they have no findings and close no issues, the push is clean.
    fn is_small_and_clean(
        &self,
        objects: &Objects,
        groups: &[Group<'_>],
        old: &[ObjectId],
    ) -> bool {
        let is_clean = |(rules, tips): &Group<'_>| {
            let span = Span { tips: tips.clone(), hidden: old.to_vec() };
            objects.commits(tips, old).is_ok_and(|commits| commits.len() <= FEW_COMMITS)
                && self.check_span(objects, &span, rules).is_ok_and(|report| report.is_empty())
        };
        old.iter().any(|&id| objects.has(id)) && groups.iter().all(is_clean)
    }
}
