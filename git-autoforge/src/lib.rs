//! Autoforge gets a change out of a review loop that will not converge.
//!
//! The product is the command line; this library has only its entry point. A release
//! build does not optimise it, so work that takes processor time belongs in `git-autoforge-core`.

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

mod evidence;

mod agent;

mod validate;

mod sandbox;

mod supervisor;

mod mcp;

mod forge;

mod handoff;

mod state_dirs;

mod git;

// These are below all the others.
use git_autoforge_core::{
    check, compare, config, convergence, diagnosis, edit, gate, journal, model, process, ui,
};

/// Runs the command line of this process and returns its exit status.
pub fn main() -> std::process::ExitCode {
    forge::learn_token_variables();
    commands::dispatch(process::arguments()).into()
}

/// What the fuzz targets reach in through.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::edit::fuzzing as edit;
    pub use crate::gate::fuzzing as gate;
}
