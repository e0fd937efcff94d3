//! The state that is kept between calls: snapshots, seen lines and named registers.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::disk::{Content, Folder, Transaction, Worktree};
use super::refusal::failed;
use super::text::digest;
use crate::model::{Error, Result};

const FOLDER: &str = "autoforge/edit";
const REGISTERS: &str = "registers.json";
/// Older snapshots are dropped. Their tags are then refused as unknown, and the model reads again.
const SNAPSHOTS_PER_PATH: usize = 256;

/// One version of a file that the model was shown.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    pub tag: String,
    pub digest: String,
    /// Half-open runs of lines, counted from 0.
    seen: Vec<(usize, usize)>,
}

impl Snapshot {
    /// The seen lines of a file that has `count` of them.
    pub fn seen(&self, count: usize) -> impl Iterator<Item = usize> {
        self.seen.iter().flat_map(move |&(start, end)| start..end.min(count))
    }
}

/// The text of each named register.
pub type Registers = BTreeMap<String, String>;

/// A file of the state, read when it is first needed.
struct Stored<T> {
    value: T,
    /// The file's content when it was read, or `None` if it did not exist.
    bytes: Option<Vec<u8>>,
}

/// Holds the worktree's lock. Nothing is written except through [`State::save_in`].
pub struct State {
    folder: Folder,
    /// By file name. Each path has a file of its own, so a call pays only for those it names.
    snapshots: BTreeMap<PathBuf, Stored<Vec<Snapshot>>>,
    registers: Option<Stored<Registers>>,
    _lock: File,
}

impl State {
    pub fn lock(worktree: &Worktree) -> Result<Self> {
        let folder = worktree.git_files().subfolder(Path::new(FOLDER)).map_err(unusable)?;
        let lock = folder.lock(Path::new("lock")).map_err(unusable)?;
        Ok(Self { folder, snapshots: BTreeMap::new(), registers: None, _lock: lock })
    }

    /// The snapshots of a resolved name, oldest first.
    pub fn snapshots(&mut self, name: &Path) -> Result<&mut Vec<Snapshot>> {
        use std::collections::btree_map::Entry;
        let file = format!("{}.json", &digest(name.as_os_str().as_bytes())[..32]);
        let stored = match self.snapshots.entry(file.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let stored = Stored::load(&self.folder, entry.key())?;
                entry.insert(stored)
            }
        };
        Ok(&mut stored.value)
    }

    /// Records that these lines of this content were seen, and returns the content's tag.
    pub fn record(
        &mut self,
        name: &Path,
        digest: &str,
        seen: impl Iterator<Item = usize>,
    ) -> Result<String> {
        let snapshots = self.snapshots(name)?;
        let mut snapshot = match snapshots.iter().position(|known| known.digest == digest) {
            Some(index) => snapshots.remove(index),
            None => {
                Snapshot { tag: free_tag(digest, snapshots), digest: digest.into(), seen: vec![] }
            }
        };
        let mut runs = merged(seen.map(|line| (line, line + 1)));
        runs.append(&mut snapshot.seen);
        runs.sort();
        snapshot.seen = merged(runs.into_iter());
        let tag = snapshot.tag.clone();
        snapshots.push(snapshot);
        snapshots.drain(..snapshots.len().saturating_sub(SNAPSHOTS_PER_PATH));
        Ok(tag)
    }

    pub fn registers(&mut self) -> Result<&mut Registers> {
        let stored = match self.registers.take() {
            Some(stored) => stored,
            None => Stored::load(&self.folder, Path::new(REGISTERS))?,
        };
        Ok(&mut self.registers.insert(stored).value)
    }

    /// Adds what has changed to a transaction, so that it is saved only if the files are.
    pub fn save_in<'a>(&'a self, transaction: &mut Transaction<'a>) {
        for (file, stored) in self.snapshots.iter().filter(|(_, stored)| !stored.value.is_empty()) {
            if let Some(bytes) = stored.changed() {
                transaction.set(&self.folder, file.clone(), stored.exists(), Content::Cache(bytes));
            }
        }
        // A register may be the only copy of what was cut.
        if let Some(stored) = &self.registers
            && let Some(bytes) = stored.changed()
        {
            let content = Content::File(bytes.into(), None);
            transaction.set(&self.folder, REGISTERS.into(), stored.exists(), content);
        }
    }

    pub fn save(self) -> Result<()> {
        let mut transaction = Transaction::new();
        self.save_in(&mut transaction);
        transaction.commit()
    }
}

impl<T: Default + Serialize + DeserializeOwned> Stored<T> {
    fn load(folder: &Folder, file: &Path) -> Result<Self> {
        let bytes = match folder.read(file, usize::MAX) {
            Ok((bytes, _)) => Some(bytes),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Err(cause) => return Err(unusable(cause)),
        };
        // A damaged file counts as empty: that can only cause a refusal, which says to read again.
        let value = bytes.as_ref().and_then(|bytes| serde_json::from_slice(bytes).ok());
        Ok(Self { value: value.unwrap_or_default(), bytes })
    }

    fn exists(&self) -> bool {
        self.bytes.is_some()
    }

    /// Returns the bytes to store, or `None` if the file already holds them.
    fn changed(&self) -> Option<Vec<u8>> {
        serde_json::to_vec(&self.value).ok().filter(|bytes| self.bytes.as_ref() != Some(bytes))
    }
}

fn unusable(cause: io::Error) -> Error {
    failed("use", format_args!("{FOLDER} in the git directory"), &cause)
        .with_next("make it a real folder that you can write to, or delete it")
}

/// Returns the first four digits of the digest, counted up until no other snapshot has that tag.
fn free_tag(digest: &str, taken: &[Snapshot]) -> String {
    let first = u16::from_str_radix(&digest[..4], 16).unwrap_or_default();
    let mut tags = (0..=u16::MAX).map(|step| format!("{:04X}", first.wrapping_add(step)));
    tags.find(|tag| taken.iter().all(|snapshot| snapshot.tag != *tag)).unwrap_or_default()
}

/// Joins the sorted runs that touch.
fn merged(runs: impl Iterator<Item = (usize, usize)>) -> Vec<(usize, usize)> {
    let mut merged: Vec<(usize, usize)> = Vec::new();
    for (start, end) in runs {
        match merged.last_mut() {
            Some(last) if start <= last.1 => last.1 = last.1.max(end),
            _ => merged.push((start, end)),
        }
    }
    merged
}
