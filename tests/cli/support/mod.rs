//! What the tests share.

pub mod github;
mod scratch;

pub use scratch::{AUTOFORGE, Ran, Scratch, run};
