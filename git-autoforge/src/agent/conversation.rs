//! The conversations that a transaction's agents had: kept to be resumed, then deleted.

use std::fs;
use std::path::{Path, PathBuf};

use super::presets::{self, Preset};
use super::record;
use crate::git::checkout;
use crate::model::{Result, Usage};

const INDEX: &str = "conversations";
const DEEPEST_STORE: usize = 4;

pub struct Conversation {
    preset: &'static dyn Preset,
    id: String,
}

impl Conversation {
    /// The id came from outside, and ends up in a file's name and on a command line.
    pub fn new(preset: &'static dyn Preset, id: &str) -> Option<Self> {
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let is_valid = is_plain && (24..=64).contains(&id.len()) && !id.starts_with('-');
        is_valid.then(|| Self { preset, id: id.into() })
    }

    pub fn from_token(token: &str) -> Option<Self> {
        let (name, id) = token.split_once('-')?;
        Self::new(presets::named(name)?, id)
    }

    pub fn token(&self) -> String {
        format!("{}-{}", self.preset.name(), self.id)
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// What it has used so far, if `preset` can resume it. That finds its conversations in `store`.
    pub fn resumable_by(
        &self,
        preset: &dyn Preset,
        store: Option<&Path>,
        state: &Path,
    ) -> Result<Option<Usage>> {
        let is_gone = store.is_some_and(|store| self.files_in(store).is_empty());
        if preset.name() != self.preset.name() || is_gone {
            return Ok(None);
        }
        record::read(&self.entry(state))
    }

    /// Notes that it exists. Without `spent`, it will be deleted but not resumed.
    pub fn remember(&self, state: &Path, spent: Option<Usage>) -> Result<()> {
        crate::state_dirs::StateDirs::create(&state.join(INDEX))?;
        record::write(&self.entry(state), &spent)
    }

    fn entry(&self, state: &Path) -> PathBuf {
        state.join(INDEX).join(self.token())
    }

    fn files_in(&self, store: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        self.find_in(store, DEEPEST_STORE, &mut found);
        found
    }

    fn find_in(&self, folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().contains(&self.id) {
                found.push(entry.path());
            } else if depth > 1 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.find_in(&entry.path(), depth - 1, found);
            }
        }
    }
}

/// The part of a transaction's agent state that the agent itself may write.
pub fn private_store(state: &Path) -> PathBuf {
    state.join("store")
}

/// What the sandbox shows in place of [`Preset::conversation_store`].
pub fn sandboxed_store(state: &Path, preset: &dyn Preset) -> PathBuf {
    state.join(preset.name())
}

/// Deletes the agents' own records of a transaction, which nobody has redacted.
pub fn forget(state: &Path) -> Result<()> {
    let entries = fs::read_dir(state.join(INDEX)).into_iter().flatten().flatten();
    let known = entries.filter_map(|entry| Conversation::from_token(entry.file_name().to_str()?));
    let among_the_users =
        known.filter_map(|it| Some(it.files_in(&it.preset.conversation_store()?)));
    for path in among_the_users.flatten() {
        // A folder holds what did not fit in the conversation's file.
        fs::remove_file(&path).or_else(|_| checkout::remove(&path))?;
    }
    checkout::remove(state)
}
