//! Autoforge gets a change out of a review loop that will not converge.
//!
//! The product is the command line; this library only lets two binaries share it.

// Top to bottom: a module imports only from those below it.
#[cfg(test)]
mod layering;

#[cfg(test)]
mod simulation;

mod commands;

mod ci;

mod setup;

mod run;

mod replan;

mod session;

mod target;

mod job;

mod phase;

mod workspace;

mod engine;

mod diagnosis;

mod convergence;

mod evidence;

mod agent;

mod validate;

mod compare;

mod sandbox;

mod edit;

mod forge;

mod handoff;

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
    commands::dispatch(std::env::args_os().collect()).into()
}

/// What the fuzz targets reach in through.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::edit::fuzzing as edit;
    pub use crate::gate::fuzzing as gate;
}
