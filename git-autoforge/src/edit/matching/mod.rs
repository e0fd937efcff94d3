//! Finds quoted text in a file, forgiving more on each rung of a ladder.

mod fold;
mod fuzzy;
mod misses;
mod rewrite;

pub use fuzzy::{Fit, FuzzyMatcher, Wanted};
pub use misses::{ambiguous, nearest_rows};
pub use rewrite::rewrite;
