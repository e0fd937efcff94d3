//! Sets autoforge up: in a project, on a machine, and in CI.

pub mod completions;
pub mod doctor;
pub mod guess;
pub mod hook;
pub mod init;
pub mod install;
pub mod manual;
mod signed_file;
mod skill;
