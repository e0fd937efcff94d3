//! Everything that starts another program.

mod cmd;
pub mod interrupt;
pub mod sandbox;

pub use cmd::{Cmd, Ended, Output};
