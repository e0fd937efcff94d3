//! The parts of Autoforge that take processor time, and what they need.
//!
//! Cargo sets the level of optimisation for a whole package, and only these are worth optimising.
//! The package serves `git-autoforge` of the same version, and is no interface for other programs.

#![doc(hidden)]

// Top to bottom: a module imports only from those below it.
pub mod check;

pub mod diagnosis;

pub mod convergence;

pub mod compare;

pub mod edit;

pub mod journal;

pub mod gate;

pub mod config;

pub mod git;

pub mod process;

pub mod ui;

pub mod model;
