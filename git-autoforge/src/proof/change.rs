//! The files that one change touches.

use crate::git::Repo;
use crate::git::diff::ChangedFile;
use crate::model::{CommitId, Result};

pub struct Change {
    /// Where it left the base.
    pub start: CommitId,
    pub head: CommitId,
    pub files: Vec<ChangedFile>,
}

impl Change {
    /// `None` where this clone does not have the commit at which it left the base.
    pub fn read(repo: &Repo, base: &CommitId, head: &CommitId) -> Result<Option<Self>> {
        let start = repo.fork_point(base, head.as_str())?;
        start.map(|start| Self::between(repo, &start, head)).transpose()
    }

    pub fn between(repo: &Repo, start: &CommitId, head: &CommitId) -> Result<Self> {
        let files = repo.changed_files(start, head)?;
        Ok(Self { start: start.clone(), head: head.clone(), files })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }
}
