//! How a command ends, and the error that reaches the user.

use std::fmt::Display;

use serde::Serialize;

/// The exit statuses, which are part of the public contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// A finding, a failed command, a rejected replacement.
    Refused = 1,
    /// Bad usage or configuration.
    Usage = 2,
    /// Waiting for a person.
    Paused = 3,
    /// Could not run (network, gh, disk); safe to continue later.
    Unavailable = 4,
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// What went wrong and what to do about it. Modules whose callers branch on the cause keep an
/// error enum of their own and convert it into this.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    #[serde(skip)]
    pub exit: Exit,
    pub message: String,
    /// The next step, as a command wherever there is one.
    pub next: Option<String>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    fn new(exit: Exit, message: impl Display) -> Self {
        Self { exit, message: message.to_string(), next: None }
    }

    pub fn refused(message: impl Display) -> Self {
        Self::new(Exit::Refused, message)
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Exit::Usage, message)
    }

    pub fn paused(message: impl Display) -> Self {
        Self::new(Exit::Paused, message)
    }

    pub fn unavailable(message: impl Display) -> Self {
        Self::new(Exit::Unavailable, message)
    }

    #[must_use]
    pub fn with_next(mut self, next: impl Display) -> Self {
        self.next = Some(next.to_string());
        self
    }
}

/// Turns a failed file operation into exit 4, naming the file.
pub trait IoContext<T> {
    /// `verb` completes "could not … PATH".
    fn while_trying(self, verb: &str, path: &std::path::Path) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn while_trying(self, verb: &str, path: &std::path::Path) -> Result<T> {
        self.map_err(|cause| {
            Error::unavailable(format!("could not {verb} {}: {cause}", path.display()))
        })
    }
}
