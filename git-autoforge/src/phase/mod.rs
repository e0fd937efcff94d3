//! What an agent is given and asked for in each phase, and the checks on its result.

pub mod checks;
pub mod context;
mod replan;
pub mod review;

pub use context::Context;
pub use replan::ReplanPhase;
