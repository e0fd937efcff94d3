//! What changed between two commits, file by file.

use super::Repo;
use super::objects::ObjectId;
use crate::model::{CommitId, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    pub path: String,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// What a tree has at one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: ObjectId,
    pub mode: u32,
}

impl Entry {
    /// Not a symbolic link or a submodule.
    pub fn is_regular(self) -> bool {
        self.mode & 0o170_000 == 0o100_000
    }

    pub fn is_executable(self) -> bool {
        self.mode & 0o100 != 0
    }

    fn parse(mode: &str, id: &str) -> Option<Self> {
        let mode = u32::from_str_radix(mode, 8).ok().filter(|mode| *mode != 0)?;
        Some(Self { id: id.parse().ok()?, mode })
    }
}

impl Repo {
    /// A renamed file is one that is removed and one that is added.
    pub fn changed_files(&self, from: &CommitId, to: &CommitId) -> Result<Vec<ChangedFile>> {
        let diff =
            self.diff_tree(&["-z", "--no-renames", "--no-abbrev", from.as_str(), to.as_str()]);
        let listing = diff.read("read a diff")?.text();
        let fields: Vec<_> = listing.split('\0').collect();
        let parse = |&[about, path]: &[&str; 2]| {
            let [old_mode, new_mode, old, new, _] =
                about.strip_prefix(':')?.split(' ').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let (before, after) = (Entry::parse(old_mode, old), Entry::parse(new_mode, new));
            Some(ChangedFile { path: path.to_owned(), before, after })
        };
        Ok(fields.as_chunks().0.iter().filter_map(parse).collect())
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
        let command = self.git(["ls-tree", "-r", "--full-tree", "-z", commit.as_str()]);
        let parse = |line: &str| {
            let (about, path) = line.split_once('\t')?;
            let [mode, _, id] = about.split(' ').collect::<Vec<_>>()[..] else { return None };
            Some((path.to_owned(), Entry::parse(mode, id)?))
        };
        Ok(command.read("read a tree")?.text().split('\0').filter_map(parse).collect())
    }
}
