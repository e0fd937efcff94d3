//! A worktree to edit.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Ran, Scratch};

pub const FORMATS: [&str; 4] = ["hashline", "replace", "sloppy", "apply_patch"];

pub struct Work {
    pub scratch: Scratch,
}

impl Work {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let work = Self { scratch: Scratch::new() };
        work.scratch.git("", &["init", "--quiet", "--template=", "work"]);
        for (path, content) in files {
            work.put(path, content);
        }
        work
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.scratch.path("work").join(path)
    }

    /// Writes a file directly, without the tools.
    pub fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        self.scratch.write(self.path(path), content);
    }

    pub fn get(&self, path: &str) -> String {
        self.scratch.read(self.path(path))
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    pub fn run(&self, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
        self.scratch.autoforge_with_input("work", args, input)
    }

    /// Reads a file, and returns its header line.
    pub fn read(&self, path: &str) -> String {
        header(&self.run(&["read", path], "").expect(0))
    }

    #[track_caller]
    pub fn edit(&self, format: &str, payload: &str) -> Ran {
        self.run(&["edit", "--format", format], payload).expect(0)
    }

    /// Asserts a refusal that says all these things, gives a remedy, and changes nothing.
    #[track_caller]
    pub fn refuses(&self, format: &str, payload: impl AsRef<[u8]>, says: &[&str]) {
        self.refuses_call(&["edit", "--format", format], payload, says);
    }

    #[track_caller]
    pub fn refuses_call(&self, args: &[&str], input: impl AsRef<[u8]>, says: &[&str]) {
        let before = self.files();
        let mut ran = self.run(args, input).expect(1).says("\nhint: ");
        assert_eq!(ran.stdout, "");
        for text in says {
            ran = ran.says(text);
        }
        assert!(self.files() == before, "a refusal changed something: {}", ran.stderr);
    }

    /// Everything on the scratch machine, the tools' state included, but not their lock.
    pub fn files(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.scratch.path("")]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let (path, kind) = (entry.path(), entry.file_type().unwrap());
                folders.extend(kind.is_dir().then(|| path.clone()));
                if !["autoforge", "autoforge/edit", "edit/lock"]
                    .iter()
                    .any(|end| path.ends_with(end))
                {
                    files.insert(path.clone(), kind.is_file().then(|| fs::read(path).unwrap()));
                }
            }
        }
        files
    }

    /// A payload that changes one whole line, after whatever reading the format needs.
    pub fn line_edit(
        &self,
        format: &str,
        path: &str,
        number: usize,
        old: &str,
        new: &str,
    ) -> String {
        let read = self.run(&["read", path], "");
        let header = if read.code == Some(0) { header(&read) } else { format!("[{path}#0000]\n") };
        let added: String = new.split('\n').map(|line| format!("+{line}\n")).collect();
        match format {
            "hashline" => format!("{header}PUT {number}.={number}:\n{added}"),
            "replace" => json!({ "path": path, "old_string": old, "new_string": new }).to_string(),
            "sloppy" => format!("*** Edit File: {path}\n*** Find\n{old}\n*** Replace\n{new}\n"),
            _ => patch(&format!("*** Update File: {path}\n@@\n-{old}\n{added}")),
        }
    }
}

pub fn header(ran: &Ran) -> String {
    format!("{}\n", ran.stdout.lines().find(|line| line.starts_with('[')).unwrap())
}

/// The output with each tag as `TAG`.
pub fn untagged(ran: &Ran) -> String {
    regex::Regex::new(r"(?m)#[0-9A-F]{4}\]$").unwrap().replace_all(&ran.stdout, "#TAG]").into()
}

pub fn patch(sections: &str) -> String {
    format!("*** Begin Patch\n{sections}*** End Patch\n")
}

/// "line 1" to "line N".
pub fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}
