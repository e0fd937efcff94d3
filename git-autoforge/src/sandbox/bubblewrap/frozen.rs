//! Keeps a path hidden when a program outside the sandbox creates or replaces it.
//!
//! A mount belongs to one directory entry, and is lost when that entry is replaced. A path that
//! does not exist cannot have one at all. So the folder around such a path is frozen: the sandbox
//! gets a new folder, with a mount for each entry that the real one had at the start.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Access, MAX_OVERLAY_ENTRIES, Mounts};

const MAX_LINKS: usize = 8;
/// Bubblewrap fails if an entry is deleted while it is mounted, which happens mostly to new ones.
const SHORT_LIVED: Duration = Duration::from_secs(60);

/// Freezing a writable folder has a cost: what the command adds to it is thrown away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freeze {
    UnlessWritable,
    Always,
}

impl Mounts {
    /// Keeps the rule for `path` in force for the whole run or, if nothing is there, keeps it
    /// absent.
    pub fn guard(&mut self, path: impl AsRef<Path>, freeze: Freeze) {
        for entry in entries_leading_to(path.as_ref()) {
            let known = self.guarded.entry(entry).or_insert(freeze);
            *known = freeze.max(*known);
        }
    }

    /// Freezes a temporary folder, where the names of what must stay hidden are not known.
    pub fn freeze_temporary(&mut self, folder: &Path) {
        self.temporary = folder.canonicalize().ok();
    }

    pub(super) fn frozen_folders(&self) -> BTreeSet<&Path> {
        let mut frozen = BTreeSet::from_iter(self.temporary.as_deref());
        for (entry, &freeze) in &self.guarded {
            let Some(folder) = entry.parent().filter(|folder| can_freeze(folder)) else { continue };
            match (self.rule_for(folder), freeze) {
                (Some((_, Access::Write)), Freeze::UnlessWritable) => {}
                // A folder on the way can be replaced too.
                (Some((top, Access::Overlay)), Freeze::Always) => {
                    frozen.extend(folder.ancestors().take_while(|above| above.starts_with(top)));
                }
                _ => drop(frozen.insert(folder)),
            }
        }
        frozen
    }

    /// The nearest rule at or above a path.
    pub(super) fn rule_for(&self, path: &Path) -> Option<(&PathBuf, &Access)> {
        path.ancestors().find_map(|above| self.rules.get_key_value(above))
    }

    /// What a frozen folder shows. Of too many entries, the plain files are left out first.
    pub(super) fn frozen_entries(&self, entries: Vec<PathBuf>, argv: &[OsString]) -> Vec<PathBuf> {
        let is_needed = |entry: &PathBuf| {
            let is_in = |word: &OsString| {
                memchr::memmem::find(word.as_bytes(), entry.as_os_str().as_bytes()).is_some()
            };
            let next_rule = self.rules.range(entry.clone()..).next();
            next_rule.is_some_and(|(path, _)| path.starts_with(entry)) || argv.iter().any(is_in)
        };
        let (mut shown, mut others): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_needed);
        others.retain(|entry| {
            // git writes the new content to `NAME.lock`, and then renames that.
            let unlocked =
                entry.extension().filter(|it| *it == "lock").map(|_| entry.with_extension(""));
            let is_guarded = self.guarded.contains_key(unlocked.as_ref().unwrap_or(entry));
            !(is_guarded || (entry.parent() == self.temporary.as_deref() && is_new(entry)))
        });
        others.sort_by_cached_key(|entry| {
            let is_setting =
                entry.file_name().is_some_and(|name| name.as_bytes().starts_with(b"."));
            (!is_setting, !entry.is_dir(), entry.clone())
        });
        shown.extend(others.into_iter().take(MAX_OVERLAY_ENTRIES));
        shown
    }
}

/// The system's own folders must stay live: name lookups need the current `/etc/resolv.conf`.
fn can_freeze(folder: &Path) -> bool {
    !(folder.parent().is_none()
        || ["/etc", "/dev", "/proc", "/run"].map(Path::new).contains(&folder))
}

fn is_new(entry: &Path) -> bool {
    let made = entry.symlink_metadata().and_then(|it| it.created().or_else(|_| it.modified()));
    made.is_ok_and(|made| made.elapsed().unwrap_or_default() < SHORT_LIVED)
}

/// The entry that `path` names, or its first missing part, and then the same for each link's
/// target.
fn entries_leading_to(path: &Path) -> Vec<PathBuf> {
    let (mut path, mut entries) = (path.to_owned(), Vec::new());
    while path.is_absolute() && entries.len() < MAX_LINKS {
        let existing = path.ancestors().skip(1).find_map(|above| {
            Some((above.canonicalize().ok()?, path.strip_prefix(above).ok()?.components()))
        });
        let Some((folder, mut rest)) = existing else { break };
        let Some(entry) = rest.next().map(|name| folder.join(name)) else { break };
        let target = fs::read_link(&entry);
        entries.push(entry);
        let Ok(target) = target else { break };
        path = folder.join(target).components().chain(rest).collect();
    }
    entries
}
