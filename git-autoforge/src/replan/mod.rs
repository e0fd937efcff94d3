//! Replacing a change whose review will not converge.

mod design;
mod earlier_attempts;
mod keep;
mod late_reviews;
mod prepare;
mod proof;
mod rivals;
mod stacked;
mod start;
mod steps;
mod supersede;
pub mod undo;

pub use earlier_attempts::{
    EarlierAttempts, claimed_findings, earlier_observations, validation_failures,
};
pub use prepare::{PreparedReplan, may_run_code_of, rivals_of};
pub use start::{
    Caller, Declined, Obstacle, Request, findings_in_rounds, prepare, report_gaps, start,
};
pub use steps::{build_and_prove, next_step, publish};
