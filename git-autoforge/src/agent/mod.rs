//! Running a coding agent.

pub mod prompt;
pub mod result;
