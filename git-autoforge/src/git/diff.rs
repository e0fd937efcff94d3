//! What changed between two commits, file by file.

use super::Repo;
use super::objects::Objects;
pub use super::objects::{ChangedFile, Entry};
use crate::model::{CommitId, Result};

impl Repo {
    pub fn changed_files(&self, from: &CommitId, to: &CommitId) -> Result<Vec<ChangedFile>> {
        let objects = Objects::open(self)?;
        objects.diff(Some(objects.commit(from.into())?.tree), objects.commit(to.into())?.tree)
    }

    /// The tree of `from`, with those of the changes up to `to` whose paths `is_taken` picks.
    pub fn tree_with_some_changes(
        &self,
        from: &CommitId,
        to: &CommitId,
        is_taken: impl Fn(&str) -> bool,
    ) -> Result<String> {
        let objects = Objects::open(self)?;
        let (from, to) = (objects.commit(from.into())?.tree, objects.commit(to.into())?.tree);
        Ok(objects.mix(from, to, is_taken)?.to_string())
    }

    /// How many lines were added, and how many removed.
    pub fn count_changed_lines(&self, from: &CommitId, to: &CommitId) -> Result<(u64, u64)> {
        let diff = self.diff_tree(&["--numstat", "--find-renames", from.as_str(), to.as_str()]);
        let count = |line: &str| {
            let mut numbers = line.split('\t').map(str::parse::<u64>);
            Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
        };
        let listing = diff.read("read a diff")?.text();
        Ok(listing.lines().filter_map(count).fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1)))
    }

    pub fn patch(&self, from: &CommitId, to: &CommitId) -> Result<String> {
        let diff = self.diff_tree(&["--patch", "--find-renames", from.as_str(), to.as_str()]);
        Ok(diff.read("read a diff")?.text())
    }

    /// Every entry of a commit's tree that is no folder, by its path.
    pub fn entries(&self, commit: &CommitId) -> Result<Vec<(String, Entry)>> {
        let objects = Objects::open(self)?;
        let files = objects.diff(None, objects.commit(commit.into())?.tree)?;
        Ok(files.into_iter().filter_map(|file| Some((file.path, file.after?))).collect())
    }
}
