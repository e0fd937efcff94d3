//! Finds quoted text in a file, forgiving more on each rung of a ladder.

mod fold;
mod ladder;
mod misses;
mod rewrite;

pub use ladder::{Fit, Ladder, Wanted};
pub use misses::{ambiguous, nearest_rows};
pub use rewrite::rewrite;
