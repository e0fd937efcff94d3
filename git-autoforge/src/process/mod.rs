//! Everything that starts another program.

mod capture;
mod cmd;
mod command_spec;
mod environment;
pub mod interrupt;
pub mod known_secrets;
mod memo;
pub mod sandbox;
pub mod supervisor;
mod tree;

pub use capture::{Capture, Ending, OutputFile, Stream};
pub use cmd::{Cmd, Coprocess, Ended, Output};
pub use command_spec::CommandSpec;
pub use environment::Environment;
pub use memo::Memo;
