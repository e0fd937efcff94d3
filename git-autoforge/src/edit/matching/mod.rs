//! Finds quoted text in a file. Each pass allows more differences than the one before.

mod fold;
mod fuzzy;
mod misses;
mod rewrite;

pub use fuzzy::{Fit, FuzzyMatcher, Wanted};
pub use misses::{ambiguous, nearest_rows};
pub use rewrite::rewrite;
