//! Everything that knows git: the program, and gix.

mod bundle;
pub mod checkout;
pub mod commits;
mod config;
pub mod credential;
pub mod credit;
pub mod diff;
pub mod merges;
mod notes;
pub mod objects;
pub mod own_remote;
mod refs;
pub mod remote;
mod repo;
pub mod url;
pub mod watch;

pub use config::config_entries_outside_a_repo;
pub use notes::parse_refs;
pub use refs::Span;
pub use repo::{Repo, git_program, version};
