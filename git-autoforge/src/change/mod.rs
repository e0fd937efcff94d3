//! What a replan and a run share: getting a commit from an agent, checking it, and publishing it.
//!
//! Deciding is pure (`step`, `produce`, `publish`). `driver` carries the decisions out, through the
//! [`Forge`](crate::forge::Forge) and [`Workshop`] traits, so that a first run, a resumed one and
//! the simulation are the same code.

pub mod abort;
pub mod description;
mod driver;
mod produce;
mod publish;
mod seen;
mod step;
mod world;

pub use driver::{Driver, Intent};
pub use publish::rivals_among;
pub use step::{Command, Flow, Rules, Situation, Step, pause, record};
pub use world::{Inspection, Verdict, Workshop};
