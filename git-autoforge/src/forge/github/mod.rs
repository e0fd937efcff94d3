//! GitHub, through gh.

pub mod reviews;
