//! Everything that starts another program.

mod capture;
mod cmd;
mod environment;
pub mod interrupt;
mod job;
pub mod sandbox;
pub mod supervisor;
mod tree;

pub use capture::{Capture, Ending, Held, Stream};
pub use cmd::{Cmd, Ended, Output};
pub use environment::Environment;
pub use job::Job;
