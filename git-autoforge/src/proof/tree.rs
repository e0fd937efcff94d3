//! A commit's files, read without a checkout.

use std::collections::{BTreeMap, BTreeSet};

use crate::git::Repo;
use crate::git::diff::Entry;
use crate::git::objects::Objects;
use crate::model::{CommitId, Result};

/// The text files of a project, by their path from its top.
pub trait Files {
    fn paths(&self) -> Vec<&str>;

    fn has(&self, path: &str) -> bool;

    /// `None` if there is no such file, or it is not text.
    fn text(&self, path: &str) -> Option<String>;
}

pub struct Tree {
    objects: Objects,
    entries: BTreeMap<String, Entry>,
}

impl Tree {
    /// Links and submodules are left out, as they are never laid over another commit.
    pub fn at(repo: &Repo, commit: &CommitId) -> Result<Self> {
        let regular = repo.entries(commit)?.into_iter().filter(|(_, entry)| entry.is_regular());
        Ok(Self { objects: Objects::open(repo)?, entries: regular.collect() })
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.entries.get(path).map(|entry| Ok(self.objects.read(entry.id)?.1)).transpose()
    }

    pub fn is_executable(&self, path: &str) -> bool {
        self.entries.get(path).is_some_and(|entry| entry.is_executable())
    }

    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        let paths = self.entries.keys().chain(other.entries.keys());
        paths.filter(|path| self.differs(other, path)).map(String::as_str).collect()
    }

    pub fn differs(&self, other: &Self, path: &str) -> bool {
        let identity = |tree: &Self| tree.entries.get(path).map(|entry| (entry.id, entry.mode));
        identity(self) != identity(other)
    }
}

impl Files for Tree {
    fn paths(&self) -> Vec<&str> {
        self.entries.keys().map(String::as_str).collect()
    }

    fn has(&self, path: &str) -> bool {
        self.entries.contains_key(path)
    }

    fn text(&self, path: &str) -> Option<String> {
        String::from_utf8(self.read(path).ok()??).ok()
    }
}

#[cfg(test)]
impl<const N: usize> Files for [(&str, &str); N] {
    fn paths(&self) -> Vec<&str> {
        self.iter().map(|(path, _)| *path).collect()
    }

    fn has(&self, path: &str) -> bool {
        self.text(path).is_some()
    }

    fn text(&self, path: &str) -> Option<String> {
        self.iter().find(|(known, _)| *known == path).map(|(_, text)| (*text).to_owned())
    }
}

/// The folder of a path, which is empty at the top.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// A file's name without its last extension.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The path from `folder` to something inside it.
pub fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The path from the top to `relative`, which starts in `folder`.
pub fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

/// The runs of letters, digits and underscores in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
