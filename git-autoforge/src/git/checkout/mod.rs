//! Private checkouts: an agent's worktree, or a validation export.
//!
//! Each is a repository of its own that borrows the user's objects. Whatever runs in one may
//! write its config, so from then on we look at it only through a git folder of our own.

mod changes;
mod files;
mod git_dir;
mod gitlinks;
mod inspect;
mod lfs;
mod no_push;
mod only_copy;
mod parent;
mod relink;
mod submodules;
mod view;

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use changes::{has_baseline, record_baseline};
use git_dir::GitDir;
pub use gitlinks::unfetchable_links;
pub use inspect::{Inspection, collect, inspect, is_at};
pub use lfs::open_large_file;
pub use no_push::without_pushes;
pub use only_copy::holds_only_copy;
use parent::ParentRepo;
pub use parent::borrowed_paths;
pub use relink::{borrows_from, relink};

use super::Repo;
use crate::model::{CommitId, IoContext, Result};

/// For git commands that may wait on the network, or on a file that an agent made a pipe.
const TIMEOUT: Duration = Duration::from_secs(30 * 60);

const ALTERNATES: &str = "objects/info/alternates";

#[derive(Clone, Copy, PartialEq, Eq)]
enum History {
    Borrowed,
    /// Only the one commit, in objects of its own.
    Shallow,
}

/// Checks a commit out at `path`. One that is already there is left as it is.
pub fn create(repo: &Repo, commit: &CommitId, path: &Path) -> Result<()> {
    build(repo, commit, path, History::Borrowed)
}

/// Gets a commit's files into a partial clone, so that its checkouts can merge that commit.
pub fn fetch_files(repo: &Repo, commit: &CommitId) -> Result<()> {
    ParentRepo::open(repo)?.fetch_missing_files(commit)
}

/// As [`create`], but shallow and borrowing nothing, so that it works on another machine.
pub fn create_portable(repo: &Repo, commit: &CommitId, path: &Path) -> Result<()> {
    build(repo, commit, path, History::Shallow)
}

/// It is made beside its place and moved there whole, so that no mark inside, which an agent could
/// delete, decides whether there is work to keep.
fn build(repo: &Repo, commit: &CommitId, path: &Path, history: History) -> Result<()> {
    let path = std::path::absolute(path).while_trying("find", path)?;
    if path.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Ok(());
    }
    let draft = draft_of(&path);
    delete(&draft)?;
    let built = ParentRepo::open(repo)
        .and_then(|parent_repo| populate(&parent_repo, commit, &draft, history))
        .and_then(|()| std::fs::rename(&draft, &path).while_trying("create", &path));
    if built.is_err() {
        let _ = delete(&draft);
    }
    built
}

fn populate(
    parent_repo: &ParentRepo,
    commit: &CommitId,
    top: &Path,
    history: History,
) -> Result<()> {
    parent_repo.fetch_missing_files(commit)?;
    let private = GitDir::create(top, top, commit)?;
    private.set_up(commit, &parent_repo.settings())?;
    private.borrow_from(parent_repo.repo())?;
    // Tags are listed meanwhile, since a large project has thousands.
    let (tags, files) = std::thread::scope(|scope| {
        let tags =
            scope.spawn(|| parent_repo.tags((history == History::Shallow).then_some(commit)));
        let files = write_files(parent_repo, &private, commit);
        (tags.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), files)
    });
    files?;
    private.write("packed-refs", tags?)?;
    submodules::populate(parent_repo, &private, top, history)?;
    if history == History::Shallow {
        private.stop_borrowing(commit)?;
    }
    Ok(())
}

fn write_files(parent_repo: &ParentRepo, private: &GitDir, commit: &CommitId) -> Result<()> {
    let read_tree = || {
        let git = private.git(["-c", "checkout.workers=0"]).args(lfs::OFFLINE);
        git.args(["read-tree", "--reset", "-u", "--no-recurse-submodules", commit.as_str()])
            .without_env(["GIT_LFS_SKIP_SMUDGE"])
            .read(&format!("check out {}", commit.short()))
    };
    match read_tree() {
        Err(error) if error.message.contains("filter lfs failed") => {
            lfs::fetch(parent_repo, commit)?;
            read_tree().map(drop)
        }
        result => result.map(drop),
    }
}

/// Removes a checkout, or any other folder of ours. One that is not there is no error.
pub fn remove(path: &Path) -> Result<()> {
    // Moved aside first, so that half a checkout is never taken for a whole one.
    let draft = draft_of(path);
    delete(&draft)?;
    delete(if std::fs::rename(path, &draft).is_ok() { &draft } else { path })
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

fn delete(path: &Path) -> Result<()> {
    let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
    if !metadata.is_dir() {
        return std::fs::remove_file(path).while_trying("remove", path);
    }
    let removed = std::fs::remove_dir_all(path).or_else(|_| {
        // Go's module cache and Bazel leave folders that even their owner may not write.
        make_writable(path)?;
        std::fs::remove_dir_all(path)
    });
    removed.while_trying("remove", path)
}

fn make_writable(top: &Path) -> io::Result<()> {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o700))?;
        for entry in folder.read_dir()? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            }
        }
    }
    Ok(())
}
