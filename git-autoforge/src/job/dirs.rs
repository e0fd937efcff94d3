//! Where one job's files are.

use std::path::PathBuf;

use crate::journal::{Job, Transaction};
use crate::phase::JobView;
use crate::state_dirs::StateDirs;

pub struct JobDirs {
    root: PathBuf,
    is_design: bool,
}

impl JobDirs {
    pub fn new(state_dirs: &StateDirs, transaction: &Transaction, job: &Job) -> Self {
        let root = state_dirs.job(&transaction.task, &transaction.id, job.folder());
        Self { root, is_design: job.is_design() }
    }

    pub fn of(view: JobView<'_>) -> Self {
        Self::new(&view.workspace.state_dirs, view.transaction, view.job)
    }

    pub fn worktree(&self) -> PathBuf {
        self.root.join(StateDirs::WORKTREE)
    }

    /// Where a worktree with a person's changes is kept while an agent designs.
    pub fn worktree_aside(&self) -> PathBuf {
        self.root.join("set-aside")
    }

    /// Exists while all changes in the worktree are those of an agent that is designing.
    pub fn lent_marker(&self) -> PathBuf {
        self.root.join("lent")
    }

    pub fn context(&self) -> PathBuf {
        self.root.join(StateDirs::CONTEXT)
    }

    pub fn prompt_file(&self) -> PathBuf {
        self.root.join("prompt.md")
    }

    /// Where a person writes their result.
    pub fn result_file(&self) -> PathBuf {
        self.root.join(if self.is_design { "design.json" } else { "result.json" })
    }

    /// Where a person edits or writes the design.
    pub fn design_file(&self) -> PathBuf {
        self.root.join("design.md")
    }

    /// What the agent's program keeps in order to resume its conversation.
    pub fn agent_state(&self) -> PathBuf {
        self.root.join("agent")
    }
}
