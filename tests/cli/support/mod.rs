//! What the tests share.

pub mod github;
pub mod replan;
mod scratch;

pub use scratch::{AUTOFORGE, Ran, Scratch, run};

/// The top of this repository.
pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
