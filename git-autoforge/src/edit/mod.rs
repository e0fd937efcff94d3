//! File tools for agents.

mod format;

pub use format::Format;
