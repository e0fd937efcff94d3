//! Which test files to run for a change: its own, and those that it could have silenced.

use std::collections::{BTreeMap, BTreeSet};

use super::Change;
use super::export::Tests;
use super::test_files::{FileRole, TestPaths};
use super::test_names::own_name;
use super::test_part::{Part, has_settings};
use super::tree::{Files, Tree, extension, file_name, folder_of, inside, stem, words};
use crate::git::Repo;
use crate::journal::TestSource;
use crate::model::text::digest;
use crate::model::{CommitId, Result};

/// What one change does to the tests.
pub struct TestEdits<'a> {
    repo: &'a Repo,
    paths: &'a TestPaths,
    change: &'a Change,
    edits: Vec<Edit<'a>>,
}

/// A file's part that belongs to the tests, before and after.
struct Edit<'a> {
    path: &'a str,
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

/// A commit's tests, with the edits that the `merged` change makes to them.
pub fn reference(commit: &CommitId, merged: Option<&Change>) -> TestSource {
    let edits = merged.map(|change| (change.start.clone(), change.head.clone()));
    let digest = digest(&format!("{commit} {:?}", merged.map(|change| change.head.as_str())));
    TestSource { commit: commit.clone(), edits, digest }
}

impl<'a> TestEdits<'a> {
    pub fn of(repo: &'a Repo, paths: &'a TestPaths, change: &'a Change) -> Result<Self> {
        let open = |commit| Tests::open(repo, paths, &reference(commit, None));
        let (start, head, mut edits) = (open(&change.start)?, open(&change.head)?, Vec::new());
        for path in change.paths() {
            let (before, after) = (start.part(path)?, head.part(path)?);
            edits.extend((before != after).then_some(Edit { path, before, after }));
        }
        Ok(Self { repo, paths, change, edits })
    }

    /// The tests as they are at the head of the change.
    pub fn source(&self) -> TestSource {
        let edits = self
            .edits
            .iter()
            .map(|edit| (edit.path, edit.after.as_deref().map(|part| digest(&hex::encode(part)))));
        let identity = serde_json::json!([self.change.start, edits.collect::<Vec<_>>()]);
        TestSource {
            commit: self.change.head.clone(),
            edits: None,
            digest: digest(&identity.to_string()),
        }
    }

    /// The files that it adds to the tests or changes there, with their part that belongs to them.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let files = self.edits.iter().filter_map(|edit| Some((edit.path, edit.after.as_deref()?)));
        files.filter(|(path, _)| {
            matches!(Part::of(self.paths, path), Some(Part::Whole | Part::Inline))
        })
    }

    /// The test files that it adds or changes. If it changes only their helpers or data, those
    /// that may use them.
    pub fn own(&self) -> Result<Vec<String>> {
        let tests = self.files().filter(|(path, part)| holds_tests(self.paths, path, part));
        let tests: Vec<_> = tests.map(|(path, _)| path.to_owned()).collect();
        if !tests.is_empty() {
            return Ok(tests);
        }
        let is_support = |edit: &Edit<'_>| self.paths.role(edit.path) == FileRole::Support;
        self.affected(&self.source(), is_support)
    }

    /// The files of `reference` whose results it could have changed other than through the code.
    pub fn exposed(&self, reference: &TestSource) -> Result<Vec<String>> {
        // A new file changes nothing for other tests, unless their runner loads it by itself.
        self.affected(reference, |edit| {
            let mentions = |word: &str| {
                edit.after
                    .as_ref()
                    .is_some_and(|part| memchr::memmem::find(part, word.as_bytes()).is_some())
            };
            edit.before.is_some()
                || has_settings(edit.path)
                || edit.path.split('/').any(|name| matches!(name, "__mocks__" | "__init__.py"))
                || (extension(edit.path) == "go"
                    && (mentions("func TestMain(") || mentions("func init(")))
        })
    }

    fn affected(
        &self,
        source: &TestSource,
        is_wanted: impl Fn(&Edit<'_>) -> bool,
    ) -> Result<Vec<String>> {
        let edits: Vec<_> = self.edits.iter().filter(|edit| is_wanted(edit)).collect();
        if edits.is_empty() {
            return Ok(Vec::new());
        }
        let (tests, mut affected) = (Tests::open(self.repo, self.paths, source)?, Vec::new());
        let mut all = tests.edited_paths();
        all.extend(tests.tree.paths());
        for path in all {
            let is_inline = Part::of(self.paths, path) == Some(Part::Inline);
            if !is_inline && self.paths.role(path) != FileRole::Test {
                continue;
            }
            let reaches: Vec<_> = edits.iter().map(|edit| self.reach(edit.path, path)).collect();
            if reaches.iter().all(|reach| *reach == Reach::No) {
                continue;
            }
            let Some(part) = tests.part(path)?.filter(|part| holds_tests(self.paths, path, part))
            else {
                continue;
            };
            let text = String::from_utf8_lossy(&part);
            let is_reached = reaches.iter().any(|reach| match reach {
                Reach::IfItMentions(module) => text.contains(module),
                other => *other == Reach::Yes,
            });
            affected.extend(is_reached.then(|| path.to_owned()));
        }
        Ok(affected)
    }

    /// Whether an edit to one file can change what the tests in another do.
    fn reach<'p>(&self, edited: &'p str, test: &str) -> Reach<'p> {
        let below =
            |folder: &str| if inside(folder, test).is_some() { Reach::Yes } else { Reach::No };
        let is_rust_test_file = extension(test) == "rs" && self.paths.role(test) == FileRole::Test;
        match (self.paths.role(edited), extension(edited)) {
            _ if edited == test => Reach::Yes,
            _ if has_settings(edited) => below(folder_of(edited)),
            (FileRole::Support, _) => below(folder_that_uses(edited)),
            // The test files of a package share their helpers.
            (_, "go") if extension(test) == "go" && folder_of(edited) == folder_of(test) => {
                Reach::Yes
            }
            // It may have declared the module that the tests are in.
            (FileRole::Other, "rs") if is_rust_test_file => below(folder_of(edited)),
            (_, "rs") if is_rust_test_file && file_name(edited) == "main.rs" => {
                below(folder_of(edited))
            }
            (FileRole::Test, kind) if kind != "go" && kind == extension(test) => {
                Reach::IfItMentions(stem(edited))
            }
            _ => Reach::No,
        }
    }

    /// For each name of a test, the files at the head in which to look for it.
    pub fn locate<'n>(
        &self,
        names: impl Iterator<Item = &'n String>,
    ) -> Result<BTreeMap<String, Vec<String>>> {
        let (tests, mut located) =
            (Tests::open(self.repo, self.paths, &self.source())?, BTreeMap::new());
        let mut texts = None;
        for name in BTreeSet::from_iter(names) {
            let file = name.split("::").next().and_then(|it| it.split(" > ").next());
            let file = file.unwrap_or_default().trim_start_matches("./");
            if tests.tree.has(file) {
                located.insert(name.clone(), vec![file.to_owned()]);
                continue;
            }
            let texts = match &mut texts {
                Some(texts) => texts,
                unread => unread.insert(self.test_texts(&tests.tree)?),
            };
            let own = own_name(name);
            let is_word = words(own).eq([own]);
            let has_it = |text: &str| {
                if is_word { words(text).any(|it| it == own) } else { text.contains(own) }
            };
            let mut files: Vec<_> = texts
                .iter()
                .filter(|(_, text)| has_it(text))
                .map(|(path, _)| path.clone())
                .collect();
            // A title may be put together when the test runs.
            if files.is_empty() {
                files = self.own()?;
            }
            located.insert(name.clone(), files);
        }
        Ok(located)
    }

    fn test_texts(&self, tree: &Tree) -> Result<Vec<(String, String)>> {
        let mut texts = Vec::new();
        for path in tree.paths() {
            let part = Part::of(self.paths, path);
            let may_hold_tests =
                part == Some(Part::Inline) || self.paths.role(path) == FileRole::Test;
            let Some(part) = part.filter(|_| may_hold_tests) else { continue };
            let content = tree.read(path)?.and_then(|content| part.extract(content));
            texts.extend(
                content.map(|it| (path.to_owned(), String::from_utf8_lossy(&it).into_owned())),
            );
        }
        Ok(texts)
    }
}

#[derive(PartialEq)]
enum Reach<'a> {
    No,
    Yes,
    /// One test file can import helpers from another.
    IfItMentions(&'a str),
}

fn holds_tests(paths: &TestPaths, path: &str, part: &[u8]) -> bool {
    let is_test_file = paths.role(path) == FileRole::Test;
    if extension(path) != "rs" {
        return is_test_file;
    }
    // A file that only declares modules, as in `#[cfg(test)] mod tests;`, has none of its own.
    let has_code = part.iter().any(|byte| b"{!".contains(byte));
    has_code && (is_test_file || Part::of(paths, path) == Some(Part::Inline))
}

/// The folder whose tests may use a helper, a snapshot or a data file.
fn folder_that_uses(support: &str) -> &str {
    let above = |names: &[&str]| {
        let folders = std::iter::successors(Some(support), |it| {
            Some(folder_of(it)).filter(|it| !it.is_empty())
        });
        folders.filter(|folder| names.contains(&file_name(folder))).last().map(folder_of)
    };
    above(&["testdata", "__snapshots__"])
        .or(above(&["test", "tests", "__tests__", "spec"]))
        .unwrap_or_default()
}
