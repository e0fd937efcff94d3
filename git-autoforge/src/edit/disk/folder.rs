//! File operations below an open folder that never follow a symlink.
//!
//! Paths are resolved and checked before they get here. Going through descriptors means that a
//! link swapped in after that check makes the operation fail instead of leading it elsewhere.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

const OPEN_FLAGS: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK);
const AS_FOLDER: OFlags = OPEN_FLAGS.union(OFlags::DIRECTORY);

pub struct Folder(OwnedFd);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Absent,
    File,
    Folder,
    Link(PathBuf),
    /// A pipe, socket or device.
    Special,
}

/// What a file keeps when its content is replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Attributes {
    mode: u32,
    owner: (u32, u32),
}

impl From<&Metadata> for Attributes {
    fn from(metadata: &Metadata) -> Self {
        Self { mode: metadata.mode() & 0o777, owner: (metadata.uid(), metadata.gid()) }
    }
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(fs::open(path, AS_FOLDER, Mode::empty())?))
    }

    /// Runs an operation on the last part of a path, in the folder that holds it.
    fn at<T>(
        &self,
        path: &Path,
        operation: impl FnOnce(BorrowedFd, &OsStr) -> rustix::io::Result<T>,
    ) -> rustix::io::Result<T> {
        let mut parts = path.iter();
        let name = parts.next_back().unwrap_or(OsStr::new("."));
        let mut parent: Option<OwnedFd> = None;
        for part in parts {
            let above = parent.as_ref().unwrap_or(&self.0);
            parent = Some(fs::openat(above, part, AS_FOLDER, Mode::empty())?);
        }
        operation(parent.as_ref().unwrap_or(&self.0).as_fd(), name)
    }

    fn open_at(&self, path: &Path, flags: OFlags, mode: Mode) -> rustix::io::Result<OwnedFd> {
        self.at(path, |parent, name| fs::openat(parent, name, flags | OPEN_FLAGS, mode))
    }

    /// A folder below this one, created if it is missing.
    pub fn subfolder(&self, path: &Path) -> io::Result<Self> {
        let open = || self.open_at(path, AS_FOLDER, Mode::empty());
        if let Ok(folder) = open() {
            return Ok(Self(folder));
        }
        self.make_folders(path, |_| {})?;
        Ok(Self(open()?))
    }

    /// Makes a folder and those above it, reporting each that was not there.
    pub fn make_folders(&self, path: &Path, mut made: impl FnMut(&Path)) -> io::Result<()> {
        let mut folder = PathBuf::new();
        for part in path {
            folder.push(part);
            match self.at(&folder, |parent, name| fs::mkdirat(parent, name, Mode::from(0o777))) {
                Ok(()) => made(&folder),
                Err(Errno::EXIST) => {}
                Err(cause) => return Err(cause.into()),
            }
        }
        Ok(())
    }

    pub fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        let kind = self.at(path, |parent, name| {
            let status = fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?;
            Ok(match FileType::from_raw_mode(status.st_mode) {
                FileType::RegularFile => EntryKind::File,
                FileType::Directory => EntryKind::Folder,
                FileType::Symlink => {
                    let target = fs::readlinkat(parent, name, Vec::new())?;
                    EntryKind::Link(OsString::from_vec(target.into_bytes()).into())
                }
                _ => EntryKind::Special,
            })
        });
        match kind {
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(EntryKind::Absent),
            other => Ok(other?),
        }
    }

    pub fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        File::from(self.open_at(path, OFlags::RDONLY, Mode::empty())?).metadata()
    }

    /// Fails with `FileTooLarge`, before reading, if the file has more than `limit` bytes.
    pub fn read(&self, path: &Path, limit: usize) -> io::Result<(Vec<u8>, Metadata)> {
        let file = File::from(self.open_at(path, OFlags::RDONLY, Mode::empty())?);
        let metadata = file.metadata()?;
        if metadata.len() <= limit as u64 {
            let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
            if file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)? <= limit {
                return Ok((bytes, metadata));
            }
        }
        Err(io::ErrorKind::FileTooLarge.into())
    }

    /// Waits for a lock that lasts as long as the returned file is open.
    pub fn lock(&self, path: &Path) -> io::Result<File> {
        let flags = OFlags::RDWR | OFlags::CREATE;
        let file = File::from(self.open_at(path, flags, Mode::from(0o666))?);
        file.lock()?;
        Ok(file)
    }

    /// Writes a file that must not exist yet.
    pub fn create(&self, path: &Path, bytes: &[u8], like: Option<Attributes>) -> io::Result<()> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        let mode = Mode::from(if like.is_some() { 0o600 } else { 0o666 });
        let mut file = File::from(self.open_at(path, flags, mode)?);
        if let Some(Attributes { mode, owner: (user, group) }) = like {
            // Only root may give a file away; anyone else becomes its owner, as with any editor.
            let _ = std::os::unix::fs::fchown(&file, Some(user), Some(group));
            file.set_permissions(Permissions::from_mode(mode))?;
        }
        file.write_all(bytes)
    }

    pub fn symlink(&self, path: &Path, target: &Path) -> io::Result<()> {
        Ok(self.at(path, |parent, name| fs::symlinkat(target, parent, name))?)
    }

    pub fn hard_link(&self, from: &Path, to: &Path) -> io::Result<()> {
        Ok(self.at(from, |source, old| {
            self.at(to, |target, new| fs::linkat(source, old, target, new, AtFlags::empty()))
        })?)
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        Ok(self.at(from, |source, old| {
            self.at(to, |target, new| fs::renameat(source, old, target, new))
        })?)
    }

    /// Renames onto a name that must be free, as far as the file system can promise that.
    pub fn rename_to_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        let renamed = self.at(from, |source, old| {
            self.at(to, |target, new| {
                fs::renameat_with(source, old, target, new, RenameFlags::NOREPLACE)
            })
        });
        match renamed {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => self.rename(from, to),
            other => Ok(other?),
        }
    }

    pub fn remove_file(&self, path: &Path) -> io::Result<()> {
        Ok(self.at(path, |parent, name| fs::unlinkat(parent, name, AtFlags::empty()))?)
    }

    pub fn remove_folder(&self, path: &Path) -> io::Result<()> {
        Ok(self.at(path, |parent, name| fs::unlinkat(parent, name, AtFlags::REMOVEDIR))?)
    }
}
