//! Replacing a change whose review will not converge.

mod earlier_attempts;
mod start;
mod steps;
mod supersede;

pub use earlier_attempts::{EarlierAttempts, validation_failures};
pub use start::{PreparedReplan, ReplanInput, Request};
pub use steps::next_step;
