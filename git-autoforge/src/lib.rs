//! Autoforge finds why a review is not converging, and carries out the cure with evidence.
//!
//! The product is the command line; this library has only its entry point.

// Top to bottom: a module imports only from those below it.
#[cfg(test)]
mod layering;

#[cfg(test)]
mod simulation;

mod commands;

mod ci;

mod setup;

mod check;

mod split;

mod run;

mod replan;

mod session;

mod job;

mod target;

mod phase;

mod workspace;

mod engine;

mod triage;

mod reviews;

mod agent;

mod proof;

mod validate;

mod sandbox;

mod supervisor;

mod forge;

mod handoff;

mod state_dirs;

mod edit;

mod journal;

mod gate;

mod config;

mod git;

mod process;

mod ui;

mod model;

/// Runs the command line of this process and returns its exit status.
pub fn main() -> std::process::ExitCode {
    forge::learn_token_variables();
    commands::dispatch().into()
}

/// What the fuzz targets reach in through.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::edit::fuzzing as edit;
    pub use crate::gate::fuzzing as gate;
}
