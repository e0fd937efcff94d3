//! Refusals: where in the payload, what is wrong, and what to do instead.

use std::fmt::{self, Display};
use std::io;

use crate::model::text::clip;
use crate::model::{Error, Result};

/// The most bytes that a file or a payload may have.
pub const SIZE_LIMIT: usize = 32 << 20;

pub fn refuse(cause: impl Display, remedy: impl Display) -> Error {
    Error::refused(cause).with_next(remedy)
}

pub fn too_large(what: impl Display) -> Error {
    refuse(
        format!("{what} is over the limit of {} MiB", SIZE_LIMIT >> 20),
        "split it up, or use another tool for it",
    )
}

/// A failed file operation. It is a refusal where trying again would not help.
pub fn failed(verb: &str, path: impl Display, cause: &io::Error) -> Error {
    use io::ErrorKind::{InvalidFilename, PermissionDenied};
    let message = format!("could not {verb} {path}: {cause}");
    match cause.kind() {
        PermissionDenied => refuse(message, "check the permissions of the file and its folder"),
        InvalidFilename => refuse(message, "use a shorter name"),
        _ => Error::unavailable(message).with_next("fix that, then try again"),
    }
}

/// A piece of the payload, short enough for a message.
pub fn excerpt(text: &str) -> String {
    format!("`{}`", clip(text, 120))
}

/// The part of a payload that asked for something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    /// Counted from 1.
    Line(usize),
    /// An index into `edits`.
    Edit(usize),
    OnlyEdit,
}

impl Position {
    pub fn refuse(self, cause: impl Display, remedy: impl Display) -> Error {
        refuse(format!("{self}: {cause}"), remedy)
    }
}

impl Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(formatter, "payload line {number}"),
            Self::Edit(index) => write!(formatter, "edits[{index}]"),
            Self::OnlyEdit => formatter.write_str("old_string"),
        }
    }
}

pub trait Located {
    /// Says where the error is, ahead of its message.
    #[must_use]
    fn at(self, place: impl Display) -> Self;
}

impl<T> Located for Result<T> {
    fn at(self, place: impl Display) -> Self {
        self.map_err(|error| Error { message: format!("{place}: {}", error.message), ..error })
    }
}
