//! Reads the git folders in a checkout as plain files, because git would run what they name.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::git::parse_refs;
use crate::model::{BranchName, CommitId};

/// Only a regular file, and only so much of it: a pipe or a device would never end.
pub fn read_bytes(path: &Path) -> Option<Vec<u8>> {
    path.symlink_metadata().ok().filter(|found| found.is_file())?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(64 << 20).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

pub fn read_text(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&read_bytes(path)?).into_owned())
}

pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn packed_refs(git_dir: &Path) -> BTreeMap<String, CommitId> {
    parse_refs(&read_text(&git_dir.join("packed-refs")).unwrap_or_default())
}

pub fn read_ref(git_dir: &Path, name: &str) -> Option<CommitId> {
    // The rules for a branch's name keep this one inside the git folder.
    name.strip_prefix("refs/")?.parse::<BranchName>().ok()?;
    match read_text(&git_dir.join(name)) {
        Some(loose) => loose.trim().parse().ok(),
        None => packed_refs(git_dir).remove(name),
    }
}

/// Every ref and detached HEAD that holds an object id, including those of linked worktrees.
pub fn all_refs(git_dir: &Path) -> BTreeMap<String, CommitId> {
    let mut refs = packed_refs(git_dir);
    let linked = entries_of(&git_dir.join("worktrees")).map(|folder| folder.join("HEAD"));
    let mut unread: Vec<_> = linked.chain([git_dir.join("HEAD"), git_dir.join("refs")]).collect();
    while let Some(path) = unread.pop() {
        unread.extend(entries_of(&path));
        if let Some(id) = read_text(&path).and_then(|text| text.trim().parse().ok()) {
            refs.insert(path.strip_prefix(git_dir).unwrap_or(&path).display().to_string(), id);
        }
    }
    refs
}

/// Every commit that HEAD, a branch or the stash has been at.
pub fn reflog_commits(git_dir: &Path) -> Vec<CommitId> {
    let linked = entries_of(&git_dir.join("worktrees")).map(|folder| folder.join("logs/HEAD"));
    let own = ["logs/HEAD", "logs/refs/heads", "logs/refs/stash"].map(|log| git_dir.join(log));
    let (mut unread, mut commits): (Vec<_>, Vec<CommitId>) =
        (linked.chain(own).collect(), Vec::new());
    while let Some(path) = unread.pop() {
        unread.extend(entries_of(&path));
        let log = read_text(&path).unwrap_or_default();
        commits.extend(log.lines().filter_map(|line| line.split(' ').nth(1)?.parse().ok()));
    }
    commits.retain(|id| id.as_str().bytes().any(|digit| digit != b'0'));
    commits
}

/// The git folder of the repository at `top`. A submodule's `.git` may be a file that names it.
pub fn git_dir_at(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    let named = read_text(&entry).and_then(|it| Some(top.join(it.strip_prefix("gitdir:")?.trim())));
    Some(named.unwrap_or(entry)).filter(|git_dir| is_folder(&git_dir.join("objects")))
}

/// The git folders of a checkout and of every repository in it, outermost first. Links are not
/// followed.
pub fn git_dirs_in(top: &Path) -> Vec<PathBuf> {
    let (mut found, mut unsearched) = (Vec::new(), vec![top.to_owned()]);
    while let Some(folder) = unsearched.pop() {
        let is_in_dot_git =
            folder.strip_prefix(top).is_ok_and(|it| it.iter().any(|it| it == ".git"));
        if is_in_dot_git && is_folder(&folder.join("objects")) {
            unsearched.push(folder.join("modules"));
            found.push(folder);
        } else if is_folder(&folder) {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            unsearched.extend(folders.map(|entry| entry.path()));
        }
    }
    found.sort_by_key(|git_dir| git_dir.components().count());
    found
}

fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = is_folder(folder).then(|| folder.read_dir().ok()).flatten();
    entries.into_iter().flatten().flatten().map(|entry| entry.path())
}
