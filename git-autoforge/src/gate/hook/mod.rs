//! The gate as a pre-push hook.

mod input;

pub use input::{Update, parse_updates, update_from_pre_commit};

use super::remotes::Destination;
use super::{Gate, Report, Rules};
use crate::git::objects::{DiscoveredRepo, ObjectId, Objects, Span};
use crate::model::Result;

/// How far to look for a known tip before using the full walk.
const NEARBY_COMMITS: usize = 32;

pub struct Push<'a> {
    pub setup: &'a DiscoveredRepo,
    pub objects: &'a Objects,
    pub destination: &'a Destination,
    pub updates: &'a [Update],
}

impl Gate {
    /// Checks what the destination lacks. `rules` has an entry for each update.
    pub fn check_push(&self, push: &Push<'_>, rules: &[Rules]) -> Result<Report> {
        let mut groups: Vec<(&Rules, Vec<ObjectId>)> = Vec::new();
        for (update, rules) in push.updates.iter().zip(rules) {
            match groups.iter_mut().find(|(same, _)| *same == rules) {
                Some((_, tips)) => tips.extend(update.new),
                None => groups.push((rules, update.new.into_iter().collect())),
            }
        }
        groups.retain(|(_, tips)| !tips.is_empty());

        let mut hidden: Vec<_> = push.updates.iter().filter_map(|update| update.old).collect();
        if groups.is_empty() || self.is_clean_near_known_tip(push.objects, &groups, &hidden) {
            return Ok(Report::default());
        }
        // Where git reports a tip that we can follow, or none, a tracking ref can only be stale:
        // someone may have rewound the branch to purge the secret that it would exempt.
        let reported =
            push.updates.iter().filter(|it| it.old.is_none_or(|old| push.objects.has(old)));
        let reported: Vec<_> = reported.filter_map(Update::remote_branch).collect();
        hidden.extend(push.destination.known_tips(push.setup, push.objects, &reported)?);
        if self.is_clean_near_known_tip(push.objects, &groups, &hidden) {
            return Ok(Report::default());
        }
        let mut report = Report::default();
        for (rules, tips) in groups {
            let span = Span { tips, hidden: hidden.clone() };
            report.merge(self.check_span(push.objects, &span, rules)?);
        }
        Ok(report)
    }

    /// Learning exactly what the destination lacks means reading each of its tips, of which there
    /// may be thousands. A few commits on top of a known one are sure to include all it lacks, so
    /// if they have no findings and close no issues, the push is clean.
    fn is_clean_near_known_tip(
        &self,
        objects: &Objects,
        groups: &[(&Rules, Vec<ObjectId>)],
        known: &[ObjectId],
    ) -> bool {
        let is_clean = |rules, tip| {
            objects.edge(tip, known, NEARBY_COMMITS).is_some_and(|hidden| {
                let report = self.check_span(objects, &Span { tips: vec![tip], hidden }, rules);
                report.is_ok_and(|report| report.is_empty())
            })
        };
        match groups {
            [(rules, tips)] if tips.len() == 1 && !known.is_empty() => is_clean(rules, tips[0]),
            _ => false,
        }
    }
}
