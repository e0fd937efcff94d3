//! The phase `REVIEW`.

pub mod comment;
