//! Starting other programs for a short while, and the environment that they get.

mod cmd;
mod environment;
pub mod interrupt;
pub mod known_secrets;

pub use cmd::{Cmd, Coprocess, Ended, Output};
pub use environment::{Environment, NO_TRANSPORT};
