//! What a replan and a run share: getting a commit from an agent, checking it, and publishing it.
//!
//! Deciding is pure (`step`, `produce`, `publish`). `driver` carries the decisions out, through the
//! [`Forge`](crate::forge::Forge) and [`Workshop`] traits, so that a first run, a resumed one and
//! the simulation are the same code.

mod abort;
pub mod accept;
mod bench;
mod connection;
mod context;
pub mod description;
mod driver;
mod footing;
mod goal;
mod ground;
mod job;
mod preview;
mod produce;
mod publish;
mod resume;
mod seen;
mod session;
mod step;
mod subject;
pub mod sweep;
mod target;
mod world;

pub use connection::Connection;
pub use context::Context;
pub use driver::{Driver, Intent};
pub use footing::{Footing, reach};
pub use goal::{Brief, IssueArgument};
pub use ground::Ground;
pub use job::{Craft, Job};
pub use publish::rivals_among;
pub use resume::{Continuation, Resumed, choose_task, fetch_what_it_names};
pub use session::Session;
pub use step::{Command, Flow, Rules, Situation, Step, pause, pause_for, record};
pub use subject::{Reading, Subject};
pub use world::{Inspection, Verdict, Workshop};
