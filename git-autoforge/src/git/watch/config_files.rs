//! Every config file that can affect the user's repository, each read on its own.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::git::{Repo, config};
use crate::model::{Error, Result};

/// An include that names a pipe makes git wait for ever.
const TIMEOUT: Duration = Duration::from_secs(60);
const DEEPEST_SUBMODULE_PATH: usize = 12;

#[derive(Clone, Debug)]
pub struct ConfigFile {
    pub path: PathBuf,
    /// Keys, with their section and name in lower case, and values, in the file's order.
    pub entries: Vec<(String, String)>,
}

impl ConfigFile {
    /// The files that it includes, which need not exist.
    pub fn includes(&self) -> impl Iterator<Item = PathBuf> {
        let folder = self.path.parent().unwrap_or(&self.path);
        let includes = self.entries.iter().filter(|(key, _)| is_include(key));
        includes.map(move |(_, value)| expand_path(value, folder))
    }
}

/// The system's, the user's, the repository's, its worktrees' and its submodules' files, and
/// all that they include. An include counts whatever its condition, which can come true later.
pub fn config_files(repo: &Repo) -> Result<Vec<ConfigFile>> {
    let mut unread = files_that_git_reads(repo)?;
    for git_dir in git_dirs(repo) {
        unread.extend(["config", "config.worktree"].map(|name| git_dir.join(name)));
    }
    let (mut seen, mut files) = (BTreeSet::new(), Vec::new());
    while let Some(path) = unread.pop() {
        if !path.canonicalize().is_ok_and(|real| real.is_file() && seen.insert(real)) {
            continue;
        }
        let file = ConfigFile { entries: entries_of(&path)?, path };
        unread.extend(file.includes());
        files.push(file);
    }
    Ok(files)
}

/// A path as git config spells it: absolute, under `~/`, or relative to `folder`.
pub fn expand_path(value: &str, folder: &Path) -> PathBuf {
    match (value.strip_prefix("~/"), std::env::var_os("HOME")) {
        (Some(rest), Some(home)) => Path::new(&home).join(rest),
        _ => folder.join(value),
    }
}

/// The repository's own git folder, and those of its linked worktrees and submodules.
pub(super) fn git_dirs(repo: &Repo) -> Vec<PathBuf> {
    let mut found = vec![repo.common_dir().to_owned()];
    for holder in ["worktrees", "modules"] {
        find_git_dirs(&repo.common_dir().join(holder), DEEPEST_SUBMODULE_PATH, &mut found);
    }
    found
}

fn find_git_dirs(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| depth > 0 && entry.file_type().is_ok_and(|it| it.is_dir()))
    {
        let path = entry.path();
        if path.join("HEAD").is_file() {
            find_git_dirs(&path.join("modules"), depth - 1, found);
            found.push(path);
        } else {
            find_git_dirs(&path, depth - 1, found);
        }
    }
}

fn is_include(key: &str) -> bool {
    key == "include.path" || (key.starts_with("includeif.") && key.ends_with(".path"))
}

fn files_that_git_reads(repo: &Repo) -> Result<Vec<PathBuf>> {
    let listing = repo.git(["config", "--list", "--null", "--show-origin", "--name-only"]);
    let output = listing.timeout(TIMEOUT).read("read git config")?;
    let origins = output.stdout.split(|&byte| byte == 0).step_by(2);
    let paths: BTreeSet<_> = origins.filter_map(|origin| origin.strip_prefix(b"file:")).collect();
    let top = repo.work_tree().unwrap_or(repo.git_dir());
    Ok(paths.into_iter().map(|path| top.join(OsStr::from_bytes(path))).collect())
}

fn entries_of(path: &Path) -> Result<Vec<(String, String)>> {
    let file = gix::config::File::from_path_no_includes(path.into(), gix::config::Source::Local);
    let file = file.map_err(|cause| {
        Error::unavailable(format!("could not read {}: {}", path.display(), cause.probable_cause()))
    })?;
    Ok(config::entries_in(&file).into_iter().map(|entry| (entry.key, entry.value)).collect())
}
