//! The file system: which paths may be touched, and writing several files as one.

mod folder;
mod transaction;
mod worktree;

pub use folder::{Attributes, EntryKind, Folder};
pub use transaction::{Content, HeldSignals, Transaction};
pub use worktree::{LastLink, Worktree};
