//! One reason not to publish something.

use std::fmt;
use std::ops::Range;

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::model::CommitId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ViolationKind {
    Secret,
    ClosingKeyword,
    Mention,
    Marker,
}

/// Displayed, it is one line: where, what, and how to fix it. It never holds a whole secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Violation {
    pub kind: ViolationKind,
    pub rule: String,
    /// The commit or annotated tag. Absent for `--text`.
    pub commit: Option<CommitId>,
    /// Absent for a message, an author field and `--text`.
    pub path: Option<String>,
    /// From 1, in the file, message or text. An author field and a file's name have none.
    pub line: Option<usize>,
    /// Depends on what was found and not on where, so it survives a rebase or a squash.
    pub fingerprint: String,
    pub problem: String,
    pub remedy: &'static str,
    /// The base repository's default branch, if the commit is on it.
    pub already_on: Option<String>,
    /// Where a secret starts, and the place after its end.
    #[serde(skip)]
    pub region: Option<Range<Position>>,
}

/// Both count from 1. Columns are UTF-16 code units, as in editors and SARIF.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };

    /// The position after `text`, which starts here.
    #[must_use]
    pub fn after(self, text: &[u8]) -> Self {
        let (column, last_line) = match memchr::memrchr(b'\n', text) {
            Some(newline) => (1, &text[newline + 1..]),
            None => (self.column, text),
        };
        let units = last_line.iter().map(|byte| match byte {
            0x80..=0xbf => 0,
            0xf0..=0xf7 => 2,
            _ => 1,
        });
        let line = self.line + memchr::memchr_iter(b'\n', text).count();
        Self { line, column: column + units.sum::<usize>() }
    }
}

impl Violation {
    /// Such as `1f0c3a9b2e src/app.py:12`.
    pub fn place(&self) -> String {
        let within = match (&self.path, self.line, &self.commit) {
            (Some(path), Some(line), _) => format!("{path}:{line}"),
            (Some(path), None, _) => format!("the name of {path}"),
            (None, Some(line), Some(_)) => format!("message line {line}"),
            (None, Some(line), None) => format!("line {line}"),
            (None, None, _) => "author or other header".to_owned(),
        };
        let within = within.replace(char::is_control, "?");
        match &self.commit {
            Some(commit) => format!("{} {within}", commit.short()),
            None => within,
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}; {}", self.place(), self.problem, self.remedy)
    }
}

pub(super) fn fingerprint(found: &[u8]) -> String {
    let digest = Sha256::new().chain_update(b"autoforge\0").chain_update(found).finalize();
    hex::encode(&digest[..8])
}
