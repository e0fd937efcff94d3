//! Runs one job on this machine.

mod dirs;
mod executor;
mod preview;

pub use dirs::{JobDirs, PhaseSpec};
pub use executor::LocalExecutor;
