//! Cutting a change whose review has outgrown it into a stack of parts.
//!
//! `files` reads what git and the findings say of each file, and `proposal` groups the files into
//! parts. `prepare` commits those and makes the plan. From there on it is a transaction like a
//! replan, with one job, and is published by the same steps.

mod files;
mod given;
mod prepare;
mod proposal;
mod texts;
mod uses;

pub use given::GivenPart;
pub use prepare::{Request, prepare};

use crate::engine::{Flow, State};

/// Returns the next step of a split. The last one records that it is done.
pub fn next_step(state: State<'_>) -> Flow {
    state.follow_base()?;
    if let Some(job) = state.transaction.job() {
        state.implement(job)?;
        state.accept(job, |problems| state.send_back(job, problems))?;
    }
    crate::replan::publish(state)
}
