//! One commit's code with another commit's tests, as an export will have them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::imports::without_missing_imports;
use super::merge::merge;
use super::syntax::{blanked, unused_go_imports};
use super::test_files::{TestPaths, is_javascript};
use super::test_part::Part;
use super::tree::{Files, Tree, extension, words};
use crate::git::Repo;
use crate::journal::{TestSet, TestSource};
use crate::model::{CommitId, Result};

/// The files of a [`TestSource`].
pub struct Tests<'a> {
    paths: &'a TestPaths,
    pub tree: Tree,
    /// The start and the head of the change that is merged in.
    edits: Option<(Tree, Tree)>,
}

impl<'a> Tests<'a> {
    pub fn open(repo: &Repo, paths: &'a TestPaths, source: &TestSource) -> Result<Self> {
        let edits = match &source.edits {
            Some((start, head)) => Some((Tree::at(repo, start)?, Tree::at(repo, head)?)),
            None => None,
        };
        Ok(Self { paths, tree: Tree::at(repo, &source.commit)?, edits })
    }

    pub fn edited_paths(&self) -> BTreeSet<&str> {
        self.edits.iter().flat_map(|(start, head)| start.differences(head)).collect()
    }

    /// The part of a file that belongs to the tests, if it has one.
    pub fn part(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(part) = Part::of(self.paths, path) else { return Ok(None) };
        let read = |tree: &Tree| tree.read(path).map(|it| it.and_then(|it| part.extract(it)));
        let ours = read(&self.tree)?;
        let Some((start, head)) =
            self.edits.as_ref().filter(|(start, head)| start.differs(head, path))
        else {
            return Ok(ours);
        };
        let (ancestor, theirs) = (read(start)?, read(head)?);
        let texts = [&ancestor, &ours, &theirs].map(|it| str::from_utf8(it.as_deref()?).ok());
        Ok(match texts {
            _ if theirs == ancestor => ours,
            _ if ours == ancestor => theirs,
            // A file that either side deleted stays deleted.
            _ if ours.is_none() => None,
            [Some(ancestor), Some(ours), Some(theirs)]
                if !matches!(part, Part::Json | Part::Toml) =>
            {
                Some(merge(ancestor, ours, theirs).into_bytes())
            }
            _ => theirs,
        })
    }

    fn is_executable(&self, path: &str) -> bool {
        self.tree.is_executable(path) || self.edits.iter().any(|(_, head)| head.is_executable(path))
    }

    /// The commits whose code these tests were written for.
    fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.edits.iter().map(|(_, head)| head).chain([&self.tree])
    }
}

pub struct LaidFile {
    pub content: Vec<u8>,
    pub is_executable: bool,
}

pub struct Export {
    tree: Tree,
    /// What differs from the commit. `None` removes a file.
    pub overlay: BTreeMap<String, Option<LaidFile>>,
    /// Words of the JavaScript that the tests were written for, which this commit's code lacks.
    pub missing_names: HashSet<String>,
}

impl Export {
    pub fn new(repo: &Repo, paths: &TestPaths, commit: &CommitId, set: &TestSet) -> Result<Self> {
        let (overlay, missing_names) = Default::default();
        let mut export = Self { tree: Tree::at(repo, commit)?, overlay, missing_names };
        let tests = Tests::open(repo, paths, &set.source)?;
        export.lay(&tests)?;
        if set.source.commit != *commit || set.source.edits.is_some() {
            export.leave_out_missing_imports(&tests, &set.files);
        }
        export.omit(set);
        Ok(export)
    }

    fn lay(&mut self, tests: &Tests<'_>) -> Result<()> {
        let mut differing = self.tree.differences(&tests.tree);
        differing.extend(tests.edited_paths());
        for path in differing {
            let Some(part) = Part::of(tests.paths, path) else { continue };
            let wanted = tests.part(path)?;
            let content = if part == Part::Whole {
                wanted
            } else {
                let Some(text) = self.tree.text(path) else { continue };
                // A file that the tests' own commit lacks keeps the part that it has.
                if !tests.trees().any(|tree| tree.has(path))
                    || part.extract(text.clone().into()) == wanted
                {
                    continue;
                }
                let wanted = String::from_utf8_lossy(wanted.as_deref().unwrap_or_default());
                let Some(replaced) = part.replace(&text, &wanted) else { continue };
                Some(replaced.into_bytes())
            };
            let is_executable = tests.is_executable(path);
            self.overlay
                .insert(path.into(), content.map(|content| LaidFile { content, is_executable }));
        }
        Ok(())
    }

    fn leave_out_missing_imports(&mut self, tests: &Tests<'_>, files: &[String]) {
        let scripts: Vec<_> = files.iter().filter(|path| is_javascript(path)).collect();
        if scripts.is_empty() {
            return;
        }
        for tree in tests.trees() {
            let mut code = self.tree.differences(tree);
            code.retain(|path| is_javascript(path) && Part::of(tests.paths, path).is_none());
            let words_in = |tree: &Tree| -> HashSet<String> {
                let texts: Vec<_> = code.iter().filter_map(|path| tree.text(path)).collect();
                texts.iter().flat_map(|text| words(text)).map(String::from).collect()
            };
            let missing = &words_in(tree) - &words_in(&self.tree);
            self.missing_names.extend(missing);
            for path in &scripts {
                if let Some(text) = without_missing_imports(path, tree, self) {
                    self.rewrite(path, text);
                }
            }
        }
    }

    fn omit(&mut self, set: &TestSet) {
        for path in BTreeSet::from_iter(set.omit.iter().map(|omission| &omission.path)) {
            let parts = set.omit.iter().filter(|omission| omission.path == *path);
            let ranges: Option<Vec<_>> =
                parts.map(|it| it.bytes.map(|(from, to)| from..to)).collect();
            let Some((text, ranges)) = self.text(path).zip(ranges) else {
                self.overlay.insert(path.clone(), None);
                continue;
            };
            let rest = blanked(&text, ranges);
            let unused =
                if extension(path) == "go" { unused_go_imports(&text, &rest) } else { Vec::new() };
            self.rewrite(path, blanked(&rest, unused));
        }
    }

    fn rewrite(&mut self, path: &str, text: String) {
        let file = LaidFile { content: text.into_bytes(), is_executable: false };
        self.overlay.insert(path.into(), Some(file));
    }
}

impl Files for Export {
    fn paths(&self) -> Vec<&str> {
        let all = self.tree.paths().into_iter().chain(self.overlay.keys().map(String::as_str));
        BTreeSet::from_iter(all).into_iter().filter(|path| self.has(path)).collect()
    }

    fn has(&self, path: &str) -> bool {
        self.overlay.get(path).map_or_else(|| self.tree.has(path), Option::is_some)
    }

    fn text(&self, path: &str) -> Option<String> {
        match self.overlay.get(path) {
            Some(file) => String::from_utf8(file.as_ref()?.content.clone()).ok(),
            None => self.tree.text(path),
        }
    }
}
