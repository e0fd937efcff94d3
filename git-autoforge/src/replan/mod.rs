//! Replacing a change whose review will not converge.

mod course;
mod craft;
mod lineage;
mod prepare;
mod supersede;

pub use course::course;
pub use craft::Replanning;
pub use lineage::{Lineage, validation_failures};
pub use prepare::{Case, Draft, Request};
