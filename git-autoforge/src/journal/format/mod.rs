//! The stored types. docs/reference/journal.md describes them for other readers.

mod effect;
mod event;
mod plan;
mod proof;
mod ruling;
mod split;
mod test_set;

pub use effect::{Answer, Effect, Outcome, Topic};
pub use event::{
    BlockedReport, Candidate, Concern, Declined, Entry, Event, Fixed, Guidance, LedgerRow, Pause,
    ResumeWith, Resumption, RunReview, Wait,
};
pub use plan::{
    Goal, Holder, JobSpec, Kept, NO_REVIEWER, OldChange, OldDiagnosis, Options, Plan, Replacement,
    TransactionKind, UndoPlan,
};
pub use proof::{
    Audit, AuditedFinding, Check, CheckedFinding, CheckedRow, Comparison, Explanation, Gap,
    Likeness, OldTest, OldTestFile, OldTestResult, Proof, ProofPlan, ReviewedCommit, Size,
};
pub use ruling::{FollowUpPlan, FollowedUp, Ruling, RulingAction};
pub use split::{Part, Place, SplitPlan};
pub use test_set::{Basis, Omission, TestOutcome, TestReport, TestResult, TestSet, TestSource};

/// The format version of every new entry. Earlier ones are [upgraded](super::upgrade) on reading.
pub const VERSION: u32 = 3;

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde::de::DeserializeOwned;
    use serde_json::{Value, json};

    use crate::journal::{Effect, Event, Outcome, ResumeWith};

    const MANUAL: &str = include_str!("../../../../docs/reference/journal.md");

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
