//! File tools for agents: read, grep, write, and four edit formats over one engine.
//!
//! A format (`formats`) finds its places (`matching`, `blocks`) and states them as changes
//! (`splice`) in a `plan`. Only when the whole payload is planned does `disk` write anything.

mod blocks;
mod disk;
mod format;
mod formats;
#[cfg(fuzzing)]
pub mod fuzzing;
mod grep;
pub mod language;
mod listing;
mod matching;
pub mod mcp;
mod plan;
#[cfg(test)]
mod properties;
mod refusal;
mod splice;
mod state;
mod syntax_check;
#[cfg(test)]
mod tests;
mod text;
mod tools;
#[cfg(any(test, fuzzing))]
mod trial;

pub use disk::HeldSignals;
pub use format::Format;
pub use listing::LineRange;
pub use refusal::{SIZE_LIMIT, refuse};
pub use tools::{Tools, read_payload};
