//! The user's repository, reached through the git program.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::objects::Objects;
use crate::model::{CommitId, Error, Result};
use crate::process::{Cmd, Memo};

/// Variables by which a parent, above all git running a hook, points git at a repository.
const LOCATION_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_SHALLOW_FILE",
];

/// git, pointed at no repository, running no hook or monitor, and seeing history as a push would.
pub fn git_program() -> Cmd {
    Cmd::new("git")
        .without_env(LOCATION_VARIABLES)
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .env("GIT_GRAFT_FILE", "/dev/null/none")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("LC_ALL", "C")
        .args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"])
        .args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"])
}

/// What `git --version` prints.
pub fn version() -> Result<String> {
    Ok(git_program().arg("--version").read("ask git for its version")?.text())
}

#[derive(Clone, Debug)]
pub struct Repo {
    git_dir: PathBuf,
    common_dir: PathBuf,
    work_tree: Option<PathBuf>,
    pub memo: Memo,
}

impl Repo {
    /// A repository whose absolute paths are already known.
    pub fn at(git_dir: PathBuf, common_dir: PathBuf, work_tree: Option<PathBuf>) -> Self {
        Self { git_dir, common_dir, work_tree, memo: Memo::default() }
    }

    /// The repository that git itself would use here.
    pub fn discover() -> Result<Self> {
        let output = Cmd::new("git")
            .args(["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"])
            .arg("--show-toplevel")
            .run()?;
        // In a bare repository git prints the first two, then fails on the third.
        let lines = output.stdout.split(|&b| b == b'\n').filter(|line| !line.is_empty());
        let mut paths = lines.map(|line| PathBuf::from(OsStr::from_bytes(line)));
        match (paths.next(), paths.next()) {
            (Some(git_dir), Some(common_dir)) => Ok(Self::at(git_dir, common_dir, paths.next())),
            _ => Err(Error::usage(format!("this needs a git repository: {}", output.error_text()))
                .with_next("run it inside a clone of the project")),
        }
    }

    /// This worktree's own git folder.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git folder that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    pub fn work_tree(&self) -> Option<&Path> {
        self.work_tree.as_deref()
    }

    /// A git command in this repository; see [`git_program`].
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        let top = self.work_tree().unwrap_or(&self.git_dir);
        git_program().dir(top).arg("--git-dir").arg(&self.git_dir).args(args)
    }

    /// As [`Self::git`], for a question about full object ids, whose answer cannot change.
    pub(super) fn git_once(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        self.git(args).once(&self.memo)
    }

    /// The commit that a revision names, if any.
    pub fn resolve(&self, revision: &str) -> Result<Option<CommitId>> {
        if let Some(commit) = Objects::open(self)?.plain_commit(revision) {
            return Ok(Some(commit.to_commit_id()));
        }
        let commit = format!("{revision}^{{commit}}");
        let output =
            self.git(["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).run()?;
        Ok(output.text().parse().ok().filter(|_| output.succeeded()))
    }

    /// The ref that a symbolic ref points to, if it is one.
    pub fn symbolic_ref(&self, name: &str) -> Result<Option<String>> {
        let output = self.git(["symbolic-ref", "--quiet", name]).run()?;
        Ok(output.succeeded().then(|| output.text()))
    }

    /// Where `commit` and the revision diverged, if they share any history.
    pub fn fork_point(&self, commit: &CommitId, revision: &str) -> Result<Option<CommitId>> {
        let Some(other) = self.resolve(revision)? else { return Ok(None) };
        if Objects::open(self)?.reaches_soon((&other).into(), commit.into()) == Some(true) {
            return Ok(Some(commit.clone()));
        }
        let found = self.git_once(["merge-base", commit.as_str(), other.as_str()]);
        Ok(found.run()?.text().parse().ok())
    }

    pub fn is_tracked(&self, path: &Path) -> Result<bool> {
        let list = self.git(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"]);
        Ok(list.arg(path).run()?.succeeded())
    }

    /// Every git config entry whose key matches, in order of rising precedence. A key with no
    /// value is git's way to write `true`. The config is read once, so what an agent writes there
    /// later changes nothing here.
    pub fn config_entries(&self, key_pattern: &str) -> Result<Vec<(String, String)>> {
        read_config(self.git_once(["config"]), key_pattern)
    }

    /// The value of one git config key, spelled with its section and name in lower case.
    pub fn config_value(&self, key: &str) -> Result<Option<String>> {
        let mut entries = self.config_entries(&format!("^{}$", regex::escape(key)))?;
        Ok(entries.pop().map(|(_, value)| value))
    }

    /// Whether the key's value comes from this clone's own config or from the command line.
    pub fn is_set_for_this_clone(&self, key: &str) -> Result<bool> {
        let found = self.git(["config", "--show-scope", "--get", key]).run()?.text();
        Ok(matches!(found.split('\t').next(), Some("local" | "worktree" | "command")))
    }

    /// What to try, in order, where no remote says which branch is the default.
    pub fn usual_default_branches(&self) -> Result<Vec<String>> {
        let configured = self.config_value("init.defaultbranch")?;
        Ok(configured.into_iter().chain(["main", "master", "trunk"].map(String::from)).collect())
    }

    /// The files of the working tree that match, and are tracked or could be.
    pub fn unignored_files(&self, pathspec: &str) -> Result<Vec<String>> {
        let list = self.git(["--work-tree", ".", "ls-files", "-zco", "--exclude-standard", "--"]);
        let listed = list.arg(pathspec).read("list the files")?.stdout;
        Ok(String::from_utf8_lossy(&listed).split_terminator('\0').map(String::from).collect())
    }

    /// A file's content in a commit, if it is there.
    pub fn file_at(&self, commit: &CommitId, path: &str) -> Result<Option<Vec<u8>>> {
        let objects = Objects::open(self)?;
        let blob = objects.blob_at(objects.commit(commit.into())?.tree, path)?;
        blob.map(|blob| Ok(objects.read(blob)?.1)).transpose()
    }
}

/// As [`Repo::config_entries`], for a command that runs with no repository.
pub fn config_entries_outside_a_repo(key_pattern: &str) -> Result<Vec<(String, String)>> {
    read_config(git_program().arg("config"), key_pattern)
}

fn read_config(git_config: Cmd, key_pattern: &str) -> Result<Vec<(String, String)>> {
    let output = git_config.args(["--list", "--null"]).run()?;
    if !output.succeeded() {
        return Err(Error::usage(format!("could not read git config: {}", output.error_text())));
    }
    let wanted = Regex::new(key_pattern).map_err(Error::usage)?;
    Ok(parse_config(&output.stdout).into_iter().filter(|(key, _)| wanted.is_match(key)).collect())
}

/// What `git config --list --null` prints.
pub fn parse_config(listing: &[u8]) -> Vec<(String, String)> {
    let text = String::from_utf8_lossy(listing);
    let entries = text.split_terminator('\0').map(|it| it.split_once('\n').unwrap_or((it, "true")));
    entries.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}
