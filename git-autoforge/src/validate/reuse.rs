//! Runs `validation.setup` once for many commands on one commit.
//!
//! The first job copies its export after the set-up. Before each later job, the export is made the
//! same as that copy again. It stays at one path, which a virtual environment depends on. Only the
//! latest commit is kept, because a set-up may also change things outside its export.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::git::checkout;
use crate::model::{IoContext, Result};
use crate::state_dirs::StateDirs;

/// Shell commands that copy the export to the folder `$copy`. A set-up that leaves a process, such
/// as a database, is needed again for each command, and so is not copied. Such a process has become
/// a child of our parent, which only Linux does and shows.
pub(super) const COPY_SCRIPT: &str = r#"
children=$(grep -ls "^PPid:[[:space:]]*$PPID\$" /proc/[0-9]*/status)
[ "$children" != "/proc/$$/status" ] || { cp -RP . "$copy/tree" && : >"$copy/done"; } 2>/dev/null
"#;

/// The copy in a folder that several jobs share.
pub(super) struct SavedExport<'a>(pub &'a Path);

impl SavedExport<'_> {
    /// The first job writes here, so nothing in it is followed if it is a link.
    pub fn folder(&self) -> PathBuf {
        self.0.join("copy")
    }

    /// Its time of change is that at which the export was last the same as the copy.
    fn stamp(&self) -> PathBuf {
        self.folder().join("done")
    }

    fn exists(&self) -> bool {
        let tree = self.folder().join("tree").symlink_metadata();
        self.stamp().symlink_metadata().is_ok() && tree.is_ok_and(|tree| tree.is_dir())
    }

    pub fn clear(&self) -> Result<()> {
        checkout::remove(&self.folder()).and_then(|()| StateDirs::create(&self.folder()))
    }

    /// `key` names all that the export depends on. It counts once the job has been collected.
    pub fn label(&self, key: &str) -> Result<()> {
        checkout::remove(&self.0.join("key"))?;
        fs::write(self.0.join("next-key"), key).while_trying("write in", self.0)
    }

    /// Keeps what the job in `dir` left for the next. Returns whether there can be a next.
    pub fn take_back(&self, dir: &Path) -> bool {
        let keep = || {
            move_private_folders(dir, self.0)?;
            fs::rename(self.0.join("next-key"), self.0.join("key"))
        };
        self.exists() && keep().is_ok()
    }

    /// Returns whether `export` is now as the set-up with this key left it, for the job in `dir`.
    pub fn restore(&self, key: &str, export: &Path, dir: &Path) -> bool {
        let restore = || {
            let since = changed_at(&self.stamp().symlink_metadata()?);
            fs::remove_file(self.stamp())?;
            mirror(&self.folder().join("tree"), export, since)?;
            move_private_folders(self.0, dir)?;
            fs::File::create_new(self.stamp())
        };
        self.exists()
            && fs::read_to_string(self.0.join("key")).is_ok_and(|it| it == key)
            && restore().is_ok()
    }
}

/// A sandbox keeps its home and temporary folders in its job's folder, and a set-up may write there.
fn move_private_folders(from: &Path, to: &Path) -> io::Result<()> {
    let (from, to) = (from.join("sandbox"), to.join("sandbox"));
    if from.exists() { fs::rename(from, to) } else { Ok(()) }
}

/// Unlike the time of modification, no program can set this one back.
fn changed_at(metadata: &Metadata) -> (i64, i64) {
    (metadata.ctime(), metadata.ctime_nsec())
}

/// A file that is put back gets the present time, so a build tool sees that it has changed.
fn mirror(from: &Path, to: &Path, since: (i64, i64)) -> io::Result<()> {
    let (wanted, mut found) = (from.symlink_metadata()?, to.symlink_metadata().ok());
    let is_kept = |found: &Metadata| {
        found.file_type() == wanted.file_type()
            && (found.is_dir() || (changed_at(found) < since && found.len() == wanted.len()))
    };
    if let Some(other) = found.take_if(|found| !is_kept(found)) {
        remove(to, &other)?;
    }
    if wanted.is_dir() {
        if found.is_none() {
            fs::create_dir(to)?;
        }
        for entry in to.read_dir()? {
            let entry = entry?;
            if from.join(entry.file_name()).symlink_metadata().is_err() {
                remove(&entry.path(), &entry.metadata()?)?;
            }
        }
        for entry in from.read_dir()? {
            let name = entry?.file_name();
            mirror(&from.join(&name), &to.join(&name), since)?;
        }
        fs::set_permissions(to, wanted.permissions())
    } else if found.is_some() {
        Ok(())
    } else if wanted.is_symlink() {
        std::os::unix::fs::symlink(from.read_link()?, to)
    } else if wanted.is_file() {
        fs::copy(from, to).map(drop)
    } else {
        Err(io::ErrorKind::Unsupported.into())
    }
}

fn remove(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_a_command_did_is_undone_and_no_link_is_followed() {
        let folder = tempfile::tempdir().unwrap();
        let run = |script: &str| {
            let output = std::process::Command::new("sh")
                .args(["-ec", script])
                .current_dir(&folder)
                .output()
                .unwrap();
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        run("mkdir -p export/d export/e copy outside; echo 1 | tee export/a export/b export/d/c outside/c
             ln -s a export/l; cp -RP export copy/tree; : >copy/done; printf k >key
             echo 2 >export/a; touch -r export/b export/a; rm -r export/b export/d export/l
             ln -s ../outside export/d; mkdir export/e/new; echo 3 >outside/c");
        let (saved, export) = (SavedExport(folder.path()), folder.path().join("export"));
        assert!(!saved.restore("other", &export, folder.path()));
        assert!(saved.restore("k", &export, folder.path()));
        assert_eq!(run("diff -r copy/tree export; cat outside/c; readlink export/l"), "3\na\n");
    }
}
