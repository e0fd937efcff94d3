//! One reason not to publish something.

use std::fmt;

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::model::CommitId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Secret,
    ClosingKeyword,
    Mention,
    Marker,
}

/// Displayed, it is one line: where, what, and how to fix it. It never holds a whole secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Violation {
    pub kind: Kind,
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
