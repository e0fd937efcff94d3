//! Everything that knows git: the program, and gix.

pub mod checkout;
pub mod objects;
mod repo;
pub mod watch;

pub use repo::{Repo, git_program};
