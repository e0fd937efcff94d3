//! The worktree that the tools are confined to.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::{EntryKind, Folder};
use crate::edit::refusal::{SIZE_LIMIT, excerpt, failed, refuse, too_large};
use crate::model::{Error, IoContext, Result};

/// As many symlinks as Linux follows in one path.
const MOST_LINKS: usize = 40;
const LONGEST_PATH: usize = 4096;

pub struct Worktree {
    root: PathBuf,
    git_dir: PathBuf,
    /// The folder from which relative paths start.
    current: PathBuf,
    files: Folder,
    git_files: Folder,
}

/// Whether a path whose last part is a symlink means the link or its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LastLink {
    Target,
    Itself,
}

impl Worktree {
    /// The worktree around a folder. Starting git to ask would take longer than most edits do, and
    /// would let variables and settings move the boundary.
    pub fn around(folder: &Path) -> Result<Self> {
        let current = folder.canonicalize().map_err(|cause| {
            Error::usage(format!("could not enter {}: {cause}", folder.display()))
                .with_next("name a folder that exists")
        })?;
        let found = current.ancestors().find_map(|root| Some((root, git_dir_of(root)?)));
        let Some((root, git_dir)) = found else {
            return Err(Error::usage(format!("{} is not in a git worktree", current.display()))
                .with_next("run it inside a clone of the project"));
        };
        Ok(Self {
            files: Folder::open(root).while_trying("open", root)?,
            git_files: Folder::open(&git_dir).while_trying("open", &git_dir)?,
            root: root.to_owned(),
            git_dir,
            current,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_at_root(&self) -> bool {
        self.current == self.root
    }

    pub fn files(&self) -> &Folder {
        &self.files
    }

    pub fn git_files(&self) -> &Folder {
        &self.git_files
    }

    /// Reads a resolved file; `path` is how the caller spelled it.
    pub fn read(&self, name: &Path, path: &str) -> Result<(Vec<u8>, Metadata)> {
        self.files.read(name, SIZE_LIMIT).map_err(|cause| match cause.kind() {
            io::ErrorKind::FileTooLarge => too_large(path),
            _ => failed("read", path, &cause),
        })
    }

    /// Whether a name below the root is git's own, or that of a repository nested in this one.
    pub fn belongs_to_git(&self, name: &Path) -> bool {
        name.iter().any(is_dot_git) || self.root.join(name).starts_with(&self.git_dir)
    }

    /// The name below the root, free of symlinks, that a path resolves to, and what is there.
    pub fn resolve(&self, path: &str, last: LastLink) -> Result<(PathBuf, EntryKind)> {
        self.resolve_with(path, last, &|_| None)
    }

    /// As [`Self::resolve`], with `planned` overriding the disk.
    pub fn resolve_with(
        &self,
        path: &str,
        last: LastLink,
        planned: &dyn Fn(&Path) -> Option<EntryKind>,
    ) -> Result<(PathBuf, EntryKind)> {
        if path.is_empty() || path.len() > LONGEST_PATH || path.contains(['\0', '\n', '\r']) {
            return Err(refuse(
                format!("{} is not a usable path", excerpt(&path.escape_debug().to_string())),
                "name a file, relative to the current directory",
            ));
        }
        let mut walk = Walk { worktree: self, planned, path, links: 0 };
        let end = walk.along(self.current.clone(), Path::new(path), last)?;
        let name = end.strip_prefix(&self.root).map_err(|_| walk.outside())?;
        let kind = walk.kind(&end)?;
        if kind != EntryKind::Folder && (path.ends_with('/') || path.ends_with("/.")) {
            return Err(refuse(format!("{path} names a directory"), "name a file"));
        }
        Ok((name.to_owned(), kind))
    }
}

struct Walk<'a> {
    worktree: &'a Worktree,
    planned: &'a dyn Fn(&Path) -> Option<EntryKind>,
    path: &'a str,
    links: usize,
}

impl Walk<'_> {
    fn along(&mut self, mut here: PathBuf, path: &Path, last: LastLink) -> Result<PathBuf> {
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            match part {
                Component::CurDir => continue,
                Component::ParentDir => drop(here.pop()),
                _ => here.push(part),
            }
            let is_last = parts.peek().is_none();
            let mut kind = self.kind(&here)?;
            if let EntryKind::Link(target) = &kind
                && (!is_last || last == LastLink::Target)
            {
                here = self.through(&here, target)?;
                kind = self.kind(&here)?;
            }
            if !is_last && matches!(kind, EntryKind::File | EntryKind::Special) {
                let file = here.file_name().unwrap_or_default().display();
                let cause = format!("{}: {file} is a file, not a directory", self.path);
                return Err(refuse(cause, "choose another path"));
            }
        }
        Ok(here)
    }

    fn through(&mut self, link: &Path, target: &Path) -> Result<PathBuf> {
        self.links += 1;
        if self.links > MOST_LINKS {
            return Err(refuse(format!("{} is a loop of symlinks", self.path), "name a real file"));
        }
        let folder = link.parent().unwrap_or(link).to_owned();
        let end = self.along(folder, target, LastLink::Target)?;
        if link.starts_with(&self.worktree.root) && !end.starts_with(&self.worktree.root) {
            let cause = format!("{} goes through a symlink to outside the worktree", self.path);
            return Err(refuse(cause, self.stay_inside()));
        }
        Ok(end)
    }

    fn kind(&self, place: &Path) -> Result<EntryKind> {
        let Ok(name) = place.strip_prefix(&self.worktree.root) else {
            // An absolute path may reach the root through a link, as /tmp does on macOS. Nothing
            // else outside the worktree is looked at, so that no response reveals what exists
            // there.
            return Ok(place.read_link().map_or(EntryKind::Folder, EntryKind::Link));
        };
        if self.worktree.belongs_to_git(name) {
            let cause = format!("{} is in .git, which these tools never touch", self.path);
            return Err(refuse(cause, "use git commands for that"));
        }
        let on_disk = || self.worktree.files.kind(name);
        (self.planned)(name).map_or_else(on_disk, Ok).map_err(|e| failed("look up", self.path, &e))
    }

    fn outside(&self) -> Error {
        refuse(format!("{} is outside the worktree", self.path), self.stay_inside())
    }

    fn stay_inside(&self) -> String {
        format!("name a file inside {}", self.worktree.root.display())
    }
}

/// The git folder of the worktree whose top is `root`: `.git`, or the folder that it points to.
fn git_dir_of(root: &Path) -> Option<PathBuf> {
    let mut git_dir = root.join(".git");
    if git_dir.is_file() {
        let pointer = std::fs::read(&git_dir).ok()?;
        git_dir = root.join(OsStr::from_bytes(pointer.strip_prefix(b"gitdir:")?.trim_ascii()));
    }
    git_dir.join("HEAD").symlink_metadata().ok()?;
    git_dir.canonicalize().ok()
}

/// File systems on macOS ignore case, and some ignore these invisible characters too.
fn is_dot_git(name: &OsStr) -> bool {
    let is_ignored = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let name = name.to_string_lossy();
    name.chars().filter(|c| !is_ignored(c)).map(|c| c.to_ascii_lowercase()).eq(".git".chars())
}
