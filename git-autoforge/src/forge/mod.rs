//! Where changes are proposed and reviewed.

pub mod discussion;
pub mod github;
mod types;

pub use types::{Account, ForgeError, Issue, NewPullRequest, PrState, PullRequest};
