//! The validation commands.
