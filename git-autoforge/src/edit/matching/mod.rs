//! Finds quoted text in a file. Each pass allows more differences than the one before.

mod fold;
mod fuzzy;
mod indent;
mod misses;
mod rewrite;

pub use fuzzy::{Fit, FuzzyMatcher, Wanted};
pub use indent::{Depth, QUOTE_WITH_INDENT, has_partial_indent};
pub use misses::{ambiguous, nearest_rows};
pub use rewrite::rewrite;
