//! The stored types. Their stored names never change; docs/journal.md describes them.

mod effect;
mod event;
mod plan;
mod proof;
mod ruling;
mod version;

pub use effect::{Answer, Effect, Outcome, Topic};
pub use event::{
    BlockedReport, Candidate, Concern, Declined, Entry, Event, Guidance, LedgerRow, Pause,
    ResumeWith, Resumption, RunReview, Wait,
};
pub use plan::{
    Goal, Holder, JobSpec, NO_REVIEWER, OldChange, OldDiagnosis, Options, Plan, TransactionKind,
    UndoPlan,
};
pub use proof::{
    Audit, AuditedFinding, CheckedRow, Comparison, Explanation, Gap, Likeness, OldTest,
    OldTestResult, Overlay, Proof, ProofPlan, ReviewedCommit, RowCheck, Size, TestCase,
    TestOutcome, TestResult, TestStage,
};
pub use ruling::{Ruling, RulingAction};
pub use version::READABLE;
