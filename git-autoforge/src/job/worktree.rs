//! Makes a job's worktree, and runs `validation.setup` in it.

use std::path::{Path, PathBuf};

use super::command_run::validator;
use crate::git::checkout;
use crate::model::{CommitId, Error, IoContext, Result};
use crate::state_dirs::StateDirs;
use crate::ui::Progress;
use crate::validate::CommandOutcome;
use crate::workspace::Workspace;

/// Exists once the worktree is set up.
pub(super) fn ready_marker(worktree: &Path) -> PathBuf {
    worktree.with_added_extension("ready")
}

/// Makes a worktree and sets it up, unless that has been done.
pub fn make_worktree(
    workspace: &Workspace,
    path: &Path,
    commit: &CommitId,
    progress: &Progress,
) -> Result<()> {
    let done = ready_marker(path);
    if done.exists() && path.exists() {
        return Ok(());
    }
    let _ = std::fs::remove_file(&done);
    StateDirs::create(path.parent().unwrap_or(path))?;
    checkout::create(&workspace.repo, commit, path)?;
    if !workspace.mode.may_run_project_code() {
        return Ok(());
    }
    let has_setup = !workspace.config.validation.setup.is_empty();
    if has_setup {
        progress.stage("running validation.setup in the worktree");
    }
    let failure = match validator(workspace, progress)?.set_up(path)? {
        CommandOutcome::Passed => {
            if has_setup {
                checkout::record_baseline(&workspace.repo, path, commit)?;
            }
            return std::fs::write(&done, "").while_trying("write", &done);
        }
        CommandOutcome::Failed { exit_code, tail, .. } => {
            format!("failed with exit code {exit_code}:\n{tail}")
        }
        CommandOutcome::TimedOut { tail } => format!("timed out:\n{tail}"),
        CommandOutcome::Interrupted => {
            return Err(Error::paused("validation.setup was interrupted"));
        }
        CommandOutcome::Lost { reason } => {
            return Err(Error::unavailable(format!("validation.setup gave no answer: {reason}")));
        }
    };
    Err(Error::refused(format!("validation.setup on {} {failure}", commit.short()))
        .with_next("fix it until `git autoforge validate` gets past it"))
}
