//! Finds quoted text in a file. Each pass allows more differences than the one before.

mod depth;
mod fold;
mod fuzzy;
mod indent;
mod misses;
mod rewrite;

pub use depth::{Depth, has_partial_indent, nests_unlike_the_file, unclear_depth, with_rows};
pub use fuzzy::{Fit, FuzzyMatcher, Wanted};
pub use indent::{has_same_indent, keeps_its_depth};
pub use misses::{ambiguous, nearest_rows};
pub use rewrite::rewrite;
