//! Changes several files, or none of them. Every write of the file tools goes through here.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

use super::{Attributes, EntryKind, Folder};
use crate::edit::refusal::failed;
use crate::model::{Error, Result};

/// The new content of a path.
pub enum Content<'a> {
    File(Cow<'a, [u8]>, Option<Attributes>),
    /// A file that is only read under the lock, and may be lost in a crash. It is not renamed onto
    /// an existing name, because that makes ext4 start writing to the disk at once.
    Cache(Vec<u8>),
    Symlink(&'a Path),
    /// The same file as the step with this number.
    HardLink(usize),
    Nothing,
}

struct FileWrite<'a> {
    folder: &'a Folder,
    name: PathBuf,
    content: Content<'a>,
    /// Whether something is at the name now.
    replaces: bool,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Untouched,
    /// The old file has been linked to a backup name, and is still at its own.
    BackedUp,
    /// The old file is no longer at its own name.
    Swapped,
}

pub struct Transaction<'a> {
    steps: Vec<FileWrite<'a>>,
    made_folders: Vec<(&'a Folder, PathBuf)>,
    /// Makes our temporary names differ from any that a killed run left.
    nonce: u64,
}

impl<'a> Transaction<'a> {
    pub fn new() -> Self {
        Self { steps: Vec::new(), made_folders: Vec::new(), nonce: RandomState::new().hash_one(0) }
    }

    /// Adds a step, and returns its number.
    pub fn set(
        &mut self,
        folder: &'a Folder,
        name: PathBuf,
        replaces: bool,
        content: Content<'a>,
    ) -> usize {
        self.steps.push(FileWrite {
            folder,
            name,
            content,
            replaces,
            progress: Progress::Untouched,
        });
        self.steps.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn commit(mut self) -> Result<()> {
        let _signals = HeldSignals::hold();
        if let Err((index, cause)) = self.run() {
            let error = failed("write", self.steps[index].name.display(), &cause);
            return Err(self.undo(error));
        }
        for (index, step) in self.steps.iter().enumerate().filter(|(_, step)| step.replaces) {
            let _ = step.folder.remove_file(&self.backup(index));
        }
        Ok(())
    }

    /// Whatever needs space comes first, so that a full disk stops us before any name has changed.
    /// Removals come last, so that a moved file always has at least one of its names.
    fn run(&mut self) -> Result<(), (usize, io::Error)> {
        let (removals, writes): (Vec<_>, Vec<_>) = (0..self.steps.len())
            .partition(|&index| matches!(self.steps[index].content, Content::Nothing));
        let (in_the_way, removals): (Vec<_>, Vec<_>) = removals.into_iter().partition(|&removal| {
            writes
                .iter()
                .any(|&write| self.steps[write].name.starts_with(&self.steps[removal].name))
        });
        for index in in_the_way {
            self.swap(index).map_err(|cause| (index, cause))?;
        }
        for &index in &writes {
            self.stage(index).map_err(|cause| (index, cause))?;
        }
        for index in writes.into_iter().chain(removals) {
            self.swap(index).map_err(|cause| (index, cause))?;
        }
        Ok(())
    }

    fn beside(&self, index: usize, suffix: &str) -> PathBuf {
        self.steps[index]
            .name
            .with_file_name(format!(".autoforge-{:x}-{index}.{suffix}", self.nonce))
    }

    fn staged(&self, index: usize) -> PathBuf {
        self.beside(index, "new")
    }

    fn backup(&self, index: usize) -> PathBuf {
        self.beside(index, "old")
    }

    fn stage(&mut self, index: usize) -> io::Result<()> {
        let staged = self.staged(index);
        let FileWrite { folder, name, content, replaces, .. } = &self.steps[index];
        if let (false, Some(parent)) = (replaces, name.parent()) {
            folder.make_folders(parent, |made| self.made_folders.push((folder, made.into())))?;
        }
        match content {
            Content::File(bytes, attributes) => folder.create(&staged, bytes, *attributes),
            Content::Cache(bytes) => folder.create(&staged, bytes, None),
            Content::Symlink(target) => folder.symlink(&staged, target),
            Content::HardLink(other) => folder.hard_link(&self.staged(*other), &staged),
            Content::Nothing => Ok(()),
        }
    }

    fn swap(&mut self, index: usize) -> io::Result<()> {
        let (staged, backup) = (self.staged(index), self.backup(index));
        let FileWrite { folder, name, content, replaces, progress } = &mut self.steps[index];
        let is_removal = matches!(content, Content::Nothing);
        let may_be_absent = is_removal || matches!(content, Content::Cache(_));
        if !*replaces {
            folder.rename_to_new(&staged, name)?;
        } else if !may_be_absent && folder.hard_link(name, &backup).is_ok() {
            // Renaming over the old file means that a reader always finds one of the two versions.
            *progress = Progress::BackedUp;
            folder.rename(&staged, name)?;
        } else if folder.kind(name)? == EntryKind::Folder {
            return Err(io::ErrorKind::IsADirectory.into());
        } else {
            folder.rename(name, &backup)?;
            *progress = Progress::Swapped;
            if !is_removal {
                folder.rename(&staged, name)?;
            }
        }
        *progress = Progress::Swapped;
        Ok(())
    }

    /// Restores the old files, and adds to the error whether that worked.
    fn undo(&self, mut error: Error) -> Error {
        let mut stuck = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let _ = step.folder.remove_file(&self.staged(index));
            if step.progress == Progress::BackedUp {
                let _ = step.folder.remove_file(&self.backup(index));
            } else if step.progress == Progress::Swapped
                && !step.replaces
                && step.folder.remove_file(&step.name).is_err()
            {
                stuck.push(format!("delete {}", step.name.display()));
            }
        }
        // New folders are removed before old files are put back, as one may have an old file's
        // name.
        for (folder, name) in self.made_folders.iter().rev() {
            let _ = folder.remove_folder(name);
        }
        for (index, step) in self.steps.iter().enumerate().rev() {
            let backup = self.backup(index);
            if step.progress == Progress::Swapped
                && step.replaces
                && step.folder.rename(&backup, &step.name).is_err()
            {
                stuck.push(format!("rename {} to {}", backup.display(), step.name.display()));
            }
        }
        if stuck.is_empty() {
            error.message.push_str("; nothing was changed");
            return error;
        }
        Error::unavailable(format!("{error}; undoing the other writes failed too"))
            .with_next(stuck.join(", "))
    }
}

/// While this lives, SIGINT, SIGTERM and SIGHUP wait instead of ending the process through this thread.
pub struct HeldSignals(libc::sigset_t);

impl HeldSignals {
    pub fn hold() -> Self {
        // SAFETY: all zeros is a valid signal set, and each call gets pointers to live sets.
        unsafe {
            // Reaching `ulimit -f` must be an error that we can undo, not the end of the process.
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            let (mut held, mut before) = std::mem::zeroed();
            libc::sigemptyset(&raw mut held);
            for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
                libc::sigaddset(&raw mut held, signal);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &raw const held, &raw mut before);
            Self(before)
        }
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        // SAFETY: the set is the one that `pthread_sigmask` filled in.
        unsafe {
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const self.0, std::ptr::null_mut());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn file(text: &str) -> Content<'_> {
        Content::File(text.as_bytes().into(), None)
    }

    fn names_in(folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[test]
    fn a_failure_on_the_second_of_three_files_restores_the_first() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::open(scratch.path()).unwrap();
        let mut transaction = Transaction::new();
        for name in ["a", "b", "c"] {
            fs::write(scratch.path().join(name), "old").unwrap();
            transaction.set(&folder, name.into(), true, file("new"));
        }
        // All three can be staged; only the second rename fails.
        fs::remove_file(scratch.path().join("b")).unwrap();
        fs::create_dir(scratch.path().join("b")).unwrap();

        let error = transaction.commit().unwrap_err();

        assert_eq!(error.message, "could not write b: is a directory; nothing was changed");
        assert_eq!(fs::read(scratch.path().join("a")).unwrap(), b"old");
        assert_eq!(fs::read(scratch.path().join("c")).unwrap(), b"old");
        assert_eq!(names_in(scratch.path()), ["a", "b", "c"]);
    }

    #[test]
    fn a_failure_undoes_new_folders_and_removals() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::open(scratch.path()).unwrap();
        fs::write(scratch.path().join("a"), "old").unwrap();
        fs::write(scratch.path().join("appeared"), "theirs").unwrap();
        let mut transaction = Transaction::new();
        transaction.set(&folder, "a".into(), true, Content::Nothing);
        transaction.set(&folder, "a/b/c".into(), false, file("new"));
        transaction.set(&folder, "appeared".into(), false, file("new"));

        transaction.commit().unwrap_err();

        assert_eq!(fs::read(scratch.path().join("a")).unwrap(), b"old");
        assert_eq!(fs::read(scratch.path().join("appeared")).unwrap(), b"theirs");
        assert_eq!(names_in(scratch.path()), ["a", "appeared"]);
    }

    #[test]
    fn a_folder_that_became_a_symlink_is_not_followed() {
        let (scratch, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let folder = Folder::open(scratch.path()).unwrap();
        let mut transaction = Transaction::new();
        transaction.set(&folder, "src/a".into(), false, file("new"));
        std::os::unix::fs::symlink(elsewhere.path(), scratch.path().join("src")).unwrap();

        transaction.commit().unwrap_err();

        assert!(names_in(elsewhere.path()).is_empty());
    }
}
