//! What the tests share.

pub mod github;
pub mod replan;
mod scratch;

pub use scratch::{AUTOFORGE, Ran, Scratch, run};
