//! Where a clone's worktrees, exports, captures and caches live, outside the repository.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::git::Repo;
use crate::model::{Error, InvocationId, IoContext, Result, TaskId, TransactionId};

/// Every path is derived from checked ids, never read from a journal.
#[derive(Clone, Debug)]
pub struct StateDirs {
    root: PathBuf,
    /// Ends the name of the build cache.
    cache_suffix: &'static str,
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
        let digest = Sha256::digest(clone.as_os_str().as_bytes());
        Ok(Self { root: state.join("autoforge").join(hex::encode(&digest[..6])), cache_suffix: "" })
    }

    /// The folder that holds all the rest.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `AUTOFORGE_CACHE`: lasts between exports, for build caches.
    pub fn cache(&self) -> PathBuf {
        self.root.join(format!("cache{}", self.cache_suffix))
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

    /// Holds the worktree, context and prompt of a transaction's `number`th assignment.
    pub fn job(&self, task: &TaskId, id: &TransactionId, number: usize) -> PathBuf {
        let transaction = self.transaction(task, id);
        if number == 0 { transaction } else { transaction.join(format!("job-{number}")) }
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
