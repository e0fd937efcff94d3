//! Where a clone's worktrees, exports, captures and caches live, outside the repository.

mod owner;

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::git::{Repo, checkout};
use crate::model::{Error, InvocationId, IoContext, Result, TaskId, TransactionId};

const JOB_PREFIX: &str = "job-";

/// Every path is derived from checked ids, never read from a journal.
#[derive(Clone, Debug)]
pub struct StateDirs {
    root: PathBuf,
    /// Ends the name of the build cache.
    cache_suffix: &'static str,
    /// The clone's git folder.
    clone: PathBuf,
}

impl StateDirs {
    pub const WORKTREE: &str = "worktree";
    pub const CONTEXT: &str = "context";

    pub fn of(repo: &Repo) -> Result<Self> {
        let state = xdg::BaseDirectories::new().state_home.filter(|path| path.is_absolute());
        let state = state.ok_or_else(|| {
            Error::usage("there is no folder for worktrees: neither XDG_STATE_HOME nor HOME is set")
                .with_next("set one of them to an absolute path")
        })?;
        let clone = repo.common_dir().canonicalize().while_trying("find", repo.common_dir())?;
        let home = state.join("autoforge");
        Ok(Self { root: home.join(owner::folder_name(&home, &clone)), cache_suffix: "", clone })
    }

    /// Makes these folders follow the clone if it is moved.
    pub fn claim(&self) {
        if let Some((home, name)) = self.root.parent().zip(self.root.file_name()) {
            // A read-only clone or a full disk must not stop the command: the folders still work.
            let _ = owner::claim(home, &name.to_string_lossy(), &self.clone);
        }
    }

    /// The folders that hold a transaction of this clone, if it was moved before it had claimed
    /// any.
    pub fn left_behind(&self, task: &TaskId, id: &TransactionId) -> Option<Self> {
        if self.root.exists() || owner::has_record(&self.clone) {
            return None;
        }
        let roots = self.root.parent()?.read_dir().ok()?.flatten();
        roots.map(|root| Self { root: root.path(), ..self.clone() }).find(|other| {
            let mut worktrees = Self::worktrees_in(&other.transaction(task, id)).into_iter();
            worktrees.any(|it| checkout::borrows_from(&it).is_some_and(|clone| !clone.exists()))
        })
    }

    /// Where the jobs in a transaction's folder have, or would have, their worktrees.
    pub fn worktrees_in(transaction: &Path) -> Vec<PathBuf> {
        let entries = transaction.read_dir().into_iter().flatten().flatten();
        let later = entries.filter(|it| it.file_name().to_string_lossy().starts_with(JOB_PREFIX));
        let jobs = [transaction.to_owned()].into_iter().chain(later.map(|entry| entry.path()));
        jobs.map(|job| job.join(Self::WORKTREE)).collect()
    }

    /// The folder that holds all the rest.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `AUTOFORGE_CACHE`: lasts between exports, for build caches.
    pub fn cache(&self) -> PathBuf {
        self.root.join(format!("cache{}", self.cache_suffix))
    }

    /// Holds what the sandbox shows in place of the user's caches, such as `~/.npm`.
    pub fn tool_caches(&self) -> PathBuf {
        self.root.join(format!("tool-caches{}", self.cache_suffix))
    }

    /// The name of the build cache on a `validation.runner`.
    pub fn runner_cache_name(&self) -> String {
        format!("{}{}", self.root.file_name().unwrap_or_default().display(), self.cache_suffix)
    }

    /// The same folders, but with the build cache of a replaced change's code.
    pub fn for_old_code(&self) -> Self {
        Self { cache_suffix: ".old-code", ..self.clone() }
    }

    /// Exports and captures of commands that belong to no transaction.
    pub fn scratch(&self) -> PathBuf {
        self.root.join("scratch")
    }

    pub fn transaction(&self, task: &TaskId, id: &TransactionId) -> PathBuf {
        self.root.join(format!("{task}-{}", &id.as_str()[..12]))
    }

    /// Holds the worktree, context and prompt of a transaction's `number`th job.
    pub fn job(&self, task: &TaskId, id: &TransactionId, number: usize) -> PathBuf {
        let transaction = self.transaction(task, id);
        if number == 0 { transaction } else { transaction.join(format!("{JOB_PREFIX}{number}")) }
    }

    /// Holds one invocation's job, capture and export.
    pub fn invocation(
        &self,
        task: &TaskId,
        id: &TransactionId,
        invocation: &InvocationId,
    ) -> PathBuf {
        self.transaction(task, id).join("invocations").join(invocation.as_str())
    }

    /// Creates a folder that only the user can read, since captures are not yet redacted.
    pub fn create(dir: &Path) -> Result<()> {
        std::fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(dir)
            .while_trying("create", dir)
    }
}
