//! Everything that knows git: the program, and gix.

mod bundle;
pub mod checkout;
pub mod commits;
pub mod credential;
pub mod diff;
pub mod merges;
mod notes;
pub mod objects;
pub mod remote;
mod repo;
pub mod url;
pub mod watch;

pub use notes::parse_refs;
pub use repo::{Repo, config_entries_outside_a_repo, git_program, parse_config, version};
