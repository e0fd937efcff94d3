//! A scratch worktree that checks what must hold for any payload at all. The property tests and
//! the fuzz targets share it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Format, Tools};
use crate::model::{Exit, Result};

/// Each file's content, and `None` for each folder.
type Tree = BTreeMap<PathBuf, Option<Vec<u8>>>;

pub struct Trial {
    /// Holds the worktree, so that a write beside it would show.
    scratch: tempfile::TempDir,
    tools: Tools,
    /// Each file's name and header.
    headers: Vec<(String, String)>,
}

impl Trial {
    /// The files count as written by the model, so all their lines are seen.
    pub fn new(files: &[(&str, &[u8])]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("work");
        fs::create_dir_all(root.join(".git")).unwrap();
        fs::write(root.join(".git/HEAD"), "ref: refs/heads/main\n").unwrap();
        let tools = Tools::rooted_at(&root).unwrap();
        let write =
            |&(path, content): &(&str, _)| (path.into(), tools.write(path, content).unwrap());
        let headers = files.iter().map(write).collect();
        Self { scratch, tools, headers }
    }

    /// Applies a payload, in which a line `[PATH]` is replaced by that file's first header.
    pub fn edit(&self, format: Format, payload: &str) -> Result<String> {
        let tagged = self.headers.iter().fold(payload.to_owned(), |payload, (path, header)| {
            payload.replace(&format!("[{path}]\n"), header)
        });
        let before = self.tree();
        let outcome = self.tools.edit(format, tagged.as_bytes());
        let after = self.tree();
        match &outcome {
            Err(error) => {
                assert_eq!(error.exit, Exit::Refused, "{error}");
                assert!(error.next.is_some(), "no remedy: {error}");
                assert_eq!(before, after, "a refusal changed something: {error}");
            }
            Ok(_) => {
                let is_new = |(path, content): &(&PathBuf, _)| before.get(*path) != Some(*content);
                let gone = before.keys().filter(|path| !after.contains_key(*path));
                let changed = after.iter().filter(is_new).map(|(path, _)| path).chain(gone);
                let files: Vec<_> =
                    changed.filter(|path| !path.starts_with("work/.git/autoforge/edit")).collect();
                assert!(!files.is_empty(), "a success changed no file");
                for path in files {
                    assert!(path.starts_with("work") && !path.starts_with("work/.git"), "{path:?}");
                    assert!(!path.to_string_lossy().contains("/.autoforge-"), "{path:?} was left");
                }
            }
        }
        outcome
    }

    pub fn content(&self, path: &str) -> Option<Vec<u8>> {
        fs::read(self.scratch.path().join("work").join(path)).ok()
    }

    fn tree(&self) -> Tree {
        fn add(tree: &mut Tree, top: &Path, folder: &Path) {
            for entry in fs::read_dir(top.join(folder)).unwrap() {
                let path = folder.join(entry.unwrap().file_name());
                let content = fs::read(top.join(&path)).ok();
                if content.is_none() {
                    add(tree, top, &path);
                }
                tree.insert(path, content);
            }
        }
        let mut tree = Tree::new();
        add(&mut tree, self.scratch.path(), Path::new(""));
        tree
    }
}
