//! The core's `git`, with the parts that only wait for git and the disk.

pub mod checkout;
pub mod watch;

pub use git_autoforge_core::git::*;
