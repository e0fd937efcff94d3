//! Format versions, by which a release knows whether it may continue a transaction.

use crate::journal::{Concern, Effect, Event, NO_REVIEWER, Pause, ResumeWith, Task, Topic};
use crate::model::TransactionId;

/// Every version that this release reads.
pub const READABLE: std::ops::RangeInclusive<u32> = 1..=2;

impl Event {
    /// The oldest format whose readers act on all of it correctly. Every event is named, so that
    /// nobody adds one without deciding this.
    fn min_version(&self) -> u32 {
        match self {
            // An older release would publish the replacement without its proof.
            Self::Prepared { plan } if plan.proof.is_some() => 2,
            Self::Prepared { plan } if plan.options.has_no_reviewer() => 2,
            Self::Resumed(flags) if flags.reviewer.as_deref() == Some(NO_REVIEWER) => 2,
            Self::Waiting { .. }
            | Self::Reopened
            | Self::Invoked { effect: Effect::Comment { topic: Topic::Deferred(_), .. }, .. }
            | Self::Paused { pause: Pause { concern: Some(Concern::Unanswered(_)), .. } }
            | Self::Waived { concern: Concern::Unanswered(_) } => 2,
            // Every later entry of an undo keeps the version of its first.
            Self::Prepared { plan } if plan.undo.is_some() => 2,
            Self::Ruled { .. } | Self::Reassigned { .. } | Self::Undone => 2,
            // An older release would spend more than the user allowed.
            Self::Prepared { plan } if !plan.options.budget.is_empty() => 2,
            Self::Resumed(resumption) if !resumption.budget.is_empty() => 2,
            Self::Paused { pause: Pause { resume_with: ResumeWith::MoreBudget, .. } }
            | Self::Paused { pause: Pause { concern: Some(Concern::Unmerged(_)), .. } }
            | Self::Waived { concern: Concern::Unmerged(_) }
            | Self::Retargeted { .. } => 2,
            // An older release would take it for a plan on the default forge.
            Self::Prepared { plan } if plan.forge_repo.iter().any(|it| it.forge.is_some()) => 2,
            // An older release would build without hearing the user.
            Self::Prepared { plan }
                if plan.options.review_design || !plan.options.guidance.is_empty() =>
            {
                2
            }
            Self::Resumed(flags) if flags.guidance.is_some() || flags.design.is_some() => 2,
            Self::Designed { .. }
            | Self::Paused { pause: Pause { resume_with: ResumeWith::Design, .. } } => 2,
            Self::Assigned { spec } => spec.phase.format_version(),
            Self::Invoked { effect: Effect::Test { .. } | Effect::Reply { .. }, .. }
            | Self::Invoked { effect: Effect::Comment { topic: Topic::Stacked, .. }, .. }
            | Self::Compared { .. }
            | Self::Tested { .. }
            | Self::Audited { .. }
            | Self::Paused { pause: Pause { concern: Some(Concern::Evidence { .. }), .. } }
            | Self::Waived { concern: Concern::Evidence { .. } } => 2,
            Self::Prepared { .. }
            | Self::Claimed { .. }
            | Self::Invoked { .. }
            | Self::HandedOff { .. }
            | Self::Answered { .. }
            | Self::Watched { .. }
            | Self::Implemented { .. }
            | Self::Corrected { .. }
            | Self::Checked { .. }
            | Self::Accepted { .. }
            | Self::Approved
            | Self::Pushed { .. }
            | Self::Opened { .. }
            | Self::LeftOpen { .. }
            | Self::Rechecked { .. }
            | Self::Warned { .. }
            | Self::Reviewed { .. }
            | Self::Replaced { .. }
            | Self::Paused { .. }
            | Self::Resumed(_)
            | Self::Waived { .. }
            | Self::Ready { .. }
            | Self::Done
            | Self::Rejected { .. }
            | Self::Blocked { .. }
            | Self::Aborted { .. } => 1,
        }
    }
}

impl Task {
    /// The version in which to write a transaction's next entry. It is the lowest that will do, so
    /// that clones with an older release can still take part, and it never falls.
    pub(in crate::journal) fn version_for(
        &self,
        transaction: &TransactionId,
        event: &Event,
    ) -> u32 {
        let so_far = self.transaction(transaction).map_or(1, |transaction| transaction.version);
        so_far.max(event.min_version())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde::de::DeserializeOwned;
    use serde_json::{Value, json};

    use crate::journal::{Effect, Event, Outcome, ResumeWith};

    const MANUAL: &str = include_str!("../../../../docs/journal.md");

    fn quoted(text: &str) -> impl Iterator<Item = String> {
        text.split('`').skip(1).step_by(2).map(String::from)
    }

    /// serde lists every variant when it meets one that it does not know.
    fn variants<T: DeserializeOwned>(unknown: Value) -> BTreeSet<String> {
        let error = serde_json::from_value::<T>(unknown).err().unwrap().to_string();
        quoted(error.split_once("expected one of").unwrap().1).collect()
    }

    fn first_column(heading: &str) -> BTreeSet<String> {
        let table = MANUAL.split("\n\n").find(|block| block.starts_with(heading)).unwrap();
        table.lines().skip(2).flat_map(|row| quoted(row).next()).collect()
    }

    fn values_of(field: &str) -> BTreeSet<String> {
        let row = MANUAL.lines().find(|row| row.starts_with(&format!("| {field} |"))).unwrap();
        quoted(row.split('|').nth(2).unwrap()).collect()
    }

    #[test]
    fn the_manual_lists_exactly_the_names_that_can_be_stored() {
        assert_eq!(first_column("| `event` | fields"), variants::<Event>(json!({ "event": "?" })));
        assert_eq!(values_of("an effect's `kind`"), variants::<Effect>(json!({ "kind": "?" })));
        assert_eq!(values_of("an answer's `outcome`"), variants::<Outcome>(json!("?")));
        assert_eq!(values_of("a pause's `way_out`"), variants::<ResumeWith>(json!("?")));
    }
}
