//! Where entries are kept: git notes, here and on the remote.

mod lock;
mod notes;
mod reader;
pub mod share;
mod tips;

pub use lock::{TaskLock, lock_holder, this_clone};
pub use notes::{Notes, mark_superseded, pin, pin_all, pin_name, redact_json};
pub use reader::{History, Unreadable, find_task, read, read_all};
pub use tips::{lost_since, note_tips};
