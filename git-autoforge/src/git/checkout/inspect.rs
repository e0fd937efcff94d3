//! Reading a checkout that someone else has worked in, without running anything they named.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{GitDir, ParentRepo, TIMEOUT, lfs};
use crate::git::Repo;
use crate::model::{BranchName, CommitId, Error, IoContext, Result};
use crate::process::Cmd;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inspection {
    /// `None` on a branch that has no commit yet.
    pub head: Option<CommitId>,
    /// The branch that HEAD is attached to.
    pub branch: Option<String>,
    /// Paths that differ from HEAD, and those that are neither tracked nor ignored.
    pub dirty: Vec<String>,
}

pub fn inspect(repo: &Repo, path: &Path) -> Result<Inspection> {
    let git_dir = git_dir_of(path)?;
    let head = read_text(&git_dir.join("HEAD")).unwrap_or_default();
    let (head, branch) = match head.trim().strip_prefix("ref:").map(str::trim) {
        Some(name) => {
            let branch = name.strip_prefix("refs/heads/").unwrap_or(name);
            (read_ref(&git_dir, name), Some(branch.to_owned()))
        }
        None => {
            (Some(head.trim().parse().map_err(|_| damaged(path, "its HEAD is unreadable"))?), None)
        }
    };
    let dirty = match &head {
        Some(head) => View::of(repo, path, head)?.dirty_paths()?,
        None => Vec::new(),
    };
    Ok(Inspection { head, branch, dirty })
}

/// Fetches `commit` from the checkout into the user's repository, and points `pin_ref` at it.
pub fn collect(repo: &Repo, path: &Path, commit: &CommitId, pin_ref: &str) -> Result<()> {
    let view = View::of(repo, path, commit)?;
    let fetched = repo
        .git(["-c", "fetch.fsckObjects=true", "-c", "core.fsync=loose-object,pack,reference"])
        .args(["fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head"])
        .args(["--no-recurse-submodules", "--no-write-commit-graph", "--"])
        .arg(view.private.git_dir())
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

/// A git folder of our own over a checkout's files and objects.
struct View {
    private: GitDir,
    top: PathBuf,
    _folder: tempfile::TempDir,
}

impl View {
    fn of(repo: &Repo, path: &Path, head: &CommitId) -> Result<Self> {
        let top = std::path::absolute(path).while_trying("find", path)?;
        let theirs = git_dir_of(&top)?;
        let folder = tempfile::Builder::new().prefix("autoforge-view").tempdir();
        let folder = folder.while_trying("create a folder in", &std::env::temp_dir())?;
        let settings = ParentRepo::open(repo)?.file_settings();
        let private = GitDir::create(folder.path(), &top, head, &settings)?;
        private.borrow_from(repo)?;
        // Linked one by one, to leave out their alternates and their commit graph.
        let (their_objects, our_objects) = (theirs.join("objects"), folder.path().join("objects"));
        let link = || {
            std::fs::remove_dir(our_objects.join("pack"))?;
            for entry in their_objects.read_dir()? {
                let entry = entry?;
                if entry.file_name() != "info" && entry.file_type()?.is_dir() {
                    std::os::unix::fs::symlink(entry.path(), our_objects.join(entry.file_name()))?;
                }
            }
            Ok(())
        };
        link().while_trying("read", &their_objects)?;
        private
            .write("info/exclude", read_text(&theirs.join("info/exclude")).unwrap_or_default())?;
        Ok(Self { private, top, _folder: folder })
    }

    /// With no config but ours there is no filter for their attributes to name.
    fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        let git = self.private.git(args).without_env(["GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"]);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").timeout(TIMEOUT)
    }

    fn dirty_paths(&self) -> Result<Vec<String>> {
        let purpose = format!("read the state of {}", self.top.display());
        self.git(["read-tree", "HEAD"]).read(&purpose).map_err(|error| {
            if reports_bad_objects(&error.message) {
                damaged(&self.top, "its HEAD names a commit that cannot be read")
            } else {
                error
            }
        })?;
        // Looking inside a submodule would run git there, with the config found there.
        let status = self.git(["status", "--porcelain", "-z", "--ignore-submodules=dirty"]);
        let status =
            status.args(["--untracked-files=normal", "--no-renames"]).read(&purpose)?.text();
        let has_large_files = self.top.join(".git/lfs").is_dir();
        let entries = status.split('\0').filter_map(|entry| entry.split_at_checked(3));
        let dirty = entries.filter(|&(state, path)| {
            !(has_large_files && state == " M " && self.is_unchanged_large_file(path))
        });
        Ok(dirty.map(|(_, path)| path.to_owned()).collect())
    }

    fn is_unchanged_large_file(&self, path: &str) -> bool {
        let blob = self.git(["cat-file", "blob", &format!("HEAD:{path}")]).run();
        blob.is_ok_and(|blob| lfs::points_to(&blob.text(), &self.top.join(path)))
    }
}

fn git_dir_of(path: &Path) -> Result<PathBuf> {
    path.metadata().while_trying("find the worktree", path)?;
    let git_dir = path.join(".git");
    let is_folder = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_dir());
    if is_folder(&git_dir) && is_folder(&git_dir.join("objects")) {
        return Ok(git_dir);
    }
    Err(damaged(path, "its .git folder was removed or replaced"))
}

/// Such a failure is the candidate's, and will not pass by waiting as a full disk may.
fn reports_bad_objects(error_text: &str) -> bool {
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

fn damaged(path: &Path, how: &str) -> Error {
    Error::refused(format!("the worktree {} is damaged: {how}", path.display()))
}

fn read_ref(git_dir: &Path, name: &str) -> Option<CommitId> {
    // The rules for a branch's name keep this one inside the git folder.
    name.strip_prefix("refs/")?.parse::<BranchName>().ok()?;
    if let Some(loose) = read_text(&git_dir.join(name)) {
        return loose.trim().parse().ok();
    }
    let packed = read_text(&git_dir.join("packed-refs"))?;
    let mut entries = packed.lines().filter_map(|line| line.split_once(' '));
    entries.find(|&(_, packed_name)| packed_name == name)?.0.parse().ok()
}

/// Only a regular file, and only so much of it: a pipe or a device would never end.
fn read_text(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|found| found.is_file())?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(64 << 20).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
