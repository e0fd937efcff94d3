//! Replacing a change whose review will not converge.

mod course;
mod supersede;
