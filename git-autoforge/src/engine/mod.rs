//! Decides what a transaction does next, and then does it.
//!
//! Deciding is pure (`step`, `build`, `publish`). `driver` performs each step through the traits in
//! `ports` and [`Forge`](crate::forge::Forge), so that a first run, a resumed one and the
//! simulation are the same code.

mod abort;
mod base;
mod budget;
mod build;
mod comments;
pub mod description;
mod driver;
mod duplicates;
mod fix_summary;
mod follow_up;
mod measure;
mod ports;
mod proof_summary;
mod publish;
mod query;
mod read_back;
mod step;
mod write;

pub use base::{conflicts_in, rebase_request};
pub use driver::{Driver, Flags};
pub use fix_summary::FixSummary;
pub use follow_up::follow_up_text;
pub use measure::OnObjection;
pub use ports::{
    CheckOutcome, CheckedResult, Decision, Executor, LateReviews, Ports, Process, Prompter,
    TamperCheck,
};
pub use proof_summary::{ProofSummary, counts_of};
pub use publish::other_replacements;
pub use step::{Command, EngineConfig, Flow, State, Step, pause, pause_for, record};
