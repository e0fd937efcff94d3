//! Reading a checkout that someone else has worked in, without running anything they named.

use std::path::{Path, PathBuf};

use super::files::{is_folder, read_ref, read_text};
use super::view::View;
use super::{TIMEOUT, changes, lfs};
use crate::git::Repo;
use crate::model::{CommitId, Error, IoContext, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inspection {
    /// `None` on a branch that has no commit yet.
    pub head: Option<CommitId>,
    /// The branch that HEAD is attached to.
    pub branch: Option<String>,
    /// Paths that differ from HEAD, and those that are neither tracked nor ignored. What the
    /// set-up left does not count.
    pub dirty: Vec<String>,
}

pub fn inspect(repo: &Repo, path: &Path) -> Result<Inspection> {
    let (head, branch) = head_and_branch(path)?;
    let dirty = match &head {
        Some(head) => changes::uncommitted(&View::of(repo, path, head)?)?,
        None => Vec::new(),
    };
    Ok(Inspection { head, branch, dirty })
}

pub fn is_at(path: &Path, commit: &CommitId) -> bool {
    head_and_branch(path).is_ok_and(|(head, _)| head.as_ref() == Some(commit))
}

fn head_and_branch(path: &Path) -> Result<(Option<CommitId>, Option<String>)> {
    let git_dir = git_dir_of(path)?;
    let head = read_text(&git_dir.join("HEAD")).unwrap_or_default();
    Ok(match head.trim().strip_prefix("ref:").map(str::trim) {
        Some(name) => {
            let branch = name.strip_prefix("refs/heads/").unwrap_or(name);
            (read_ref(&git_dir, name), Some(branch.to_owned()))
        }
        None => {
            (Some(head.trim().parse().map_err(|_| damaged(path, "its HEAD is unreadable"))?), None)
        }
    })
}

/// Fetches `commit` from the checkout into the user's repository, and points `pin_ref` at it.
pub fn collect(repo: &Repo, path: &Path, commit: &CommitId, pin_ref: &str) -> Result<()> {
    let view = View::of(repo, path, commit)?;
    let fetched = repo
        .git(["-c", "fetch.fsckObjects=true", "-c", "core.fsync=loose-object,pack,reference"])
        .args(["fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head"])
        .args(["--no-recurse-submodules", "--no-write-commit-graph", "--"])
        .arg(view.git_dir())
        .arg(format!("+HEAD:{pin_ref}"))
        .env("GIT_ALLOW_PROTOCOL", "file")
        .timeout(TIMEOUT)
        .run()?;
    if !fetched.succeeded() || repo.resolve(pin_ref)?.as_ref() != Some(commit) {
        let (short, error_text) = (commit.short(), fetched.error_text());
        let message = format!("could not take {short} from {}: {error_text}", path.display());
        return Err(if reports_bad_objects(&error_text) {
            Error::refused(message)
        } else {
            Error::unavailable(message)
        });
    }
    lfs::collect(repo, &git_dir_of(path)?)
}

pub(super) fn git_dir_of(path: &Path) -> Result<PathBuf> {
    path.metadata().while_trying("find the worktree", path)?;
    let git_dir = path.join(".git");
    if is_folder(&git_dir) && is_folder(&git_dir.join("objects")) {
        return Ok(git_dir);
    }
    Err(damaged(path, "its .git folder was removed or replaced"))
}

/// Whether git refused the candidate's objects. Trying again cannot help, as it can for a full disk.
pub(super) fn reports_bad_objects(error_text: &str) -> bool {
    let signs = [
        "fsck error",
        "corrupt",
        "bad object",
        "not our ref",
        "did not send all",
        "failed to unpack tree",
    ];
    signs.iter().any(|sign| error_text.contains(sign))
}

pub(super) fn damaged(path: &Path, how: &str) -> Error {
    Error::refused(format!("the worktree {} is damaged: {how}", path.display()))
}
