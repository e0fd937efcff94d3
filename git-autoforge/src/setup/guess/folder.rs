//! The working tree as an export would have it, and the folders that may hold a project.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::Path;

use crate::config::user_file;
use crate::git::Repo;
use crate::model::Result;
use crate::model::text::shell_word;

/// How far below the top a project is looked for.
const DEEPEST: usize = 2;

/// A manifest in one of these belongs to documentation, test data or somebody else's code.
const NOT_PROJECTS: &str = "bench benches benchmark benchmarks demo demos doc docs e2e example \
    examples fixtures fuzz node_modules sample samples template templates test testdata tests \
    third-party third_party vendor";

/// Without what git ignores, as libraries often do their lock file.
pub struct Files<'a> {
    top: &'a Path,
    paths: BTreeSet<String>,
}

impl<'a> Files<'a> {
    pub fn list(repo: &Repo, top: &'a Path) -> Result<Self> {
        Ok(Self { top, paths: repo.unignored_files(".")?.into_iter().collect() })
    }

    pub fn top(&self) -> Folder<'_> {
        Folder { files: self, prefix: "" }
    }

    /// The top first, and each folder before those in it.
    pub fn project_folders(&self) -> Vec<Folder<'_>> {
        let may_be_project = |name: &str| {
            !name.starts_with('.')
                && !name.contains(char::is_control)
                && !NOT_PROJECTS.split(' ').any(|other| name.eq_ignore_ascii_case(other))
        };
        let prefixes = self.paths.iter().map(|path| prefix_of(path));
        let near = prefixes.filter(|prefix| prefix.matches('/').count() <= DEEPEST);
        let near: BTreeSet<_> = near.collect();
        let kept = near.into_iter().filter(|prefix| prefix.split('/').all(may_be_project));
        kept.map(|prefix| Folder { files: self, prefix }).collect()
    }
}

fn prefix_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

#[derive(Clone, Copy)]
pub struct Folder<'a> {
    files: &'a Files<'a>,
    /// Empty for the top, else the path from there with a slash at its end.
    prefix: &'a str,
}

impl<'a> Folder<'a> {
    pub fn is_top(self) -> bool {
        self.prefix.is_empty()
    }

    pub fn path(self) -> &'a str {
        self.prefix.trim_end_matches('/')
    }

    pub fn contains(self, other: Self) -> bool {
        other.prefix.starts_with(self.prefix)
    }

    /// The path from this folder to one that it contains.
    pub fn path_to(self, inner: Self) -> &'a str {
        inner.prefix.strip_prefix(self.prefix).unwrap_or_default().trim_end_matches('/')
    }

    fn paths(self) -> impl Iterator<Item = &'a str> {
        let rest =
            self.files.paths.range::<str, _>((Bound::Included(self.prefix), Bound::Unbounded));
        rest.map(String::as_str).take_while(move |path| path.starts_with(self.prefix))
    }

    /// All files in it, at any depth, by their path from here.
    pub fn files(self) -> impl Iterator<Item = &'a str> {
        self.paths().map(move |path| &path[self.prefix.len()..])
    }

    /// The folders in it, at any depth, that have a file of this name.
    pub fn folders_with(self, name: &str) -> impl Iterator<Item = Self> {
        let prefixes = self.paths().filter_map(move |path| {
            Some(prefix_of(path)).filter(|prefix| path[prefix.len()..] == *name)
        });
        prefixes.filter(move |it| *it != self.prefix).map(move |prefix| Self { prefix, ..self })
    }

    /// Those of [`Files::project_folders`] that are in it.
    pub fn inner_folders(self) -> impl Iterator<Item = Self> {
        let all = self.files.project_folders().into_iter();
        all.filter(move |it| self.contains(*it) && it.prefix != self.prefix)
    }

    pub fn has(self, name: &str) -> bool {
        let path = format!("{}{name}", self.prefix);
        self.files.paths.contains(&path) && self.files.top.join(path).is_file()
    }

    /// A file that cannot be read only makes the guess poorer.
    pub fn text(self, name: &str) -> String {
        let path = self.files.top.join(self.prefix).join(name);
        let read = || user_file::read_even_if_empty(&path, "file").ok();
        self.has(name).then(read).flatten().unwrap_or_default()
    }

    pub fn toml(self, name: &str) -> toml::Value {
        toml::Value::Table(self.text(name).parse().unwrap_or_default())
    }

    /// The command that runs `command` in this folder, from the top.
    pub fn run(self, command: &str) -> String {
        if self.is_top() { command.into() } else { format!("{} && {command}", cd(self.path())) }
    }
}

pub fn cd(path: &str) -> String {
    let dot = if path.starts_with('-') { "./" } else { "" };
    format!("cd {dot}{}", shell_word(path))
}
