//! Finds and repairs the worktrees of a clone that was moved.

use crate::git::{Repo, checkout};
use crate::journal::History;
use crate::model::Result;
use crate::state_dirs::StateDirs;

pub(super) fn reconnect_worktrees(repo: &Repo, histories: &[History]) -> Result<()> {
    let transactions = || histories.iter().flat_map(|history| &history.task.transactions);
    let state_dirs = StateDirs::of(repo)?;
    let left_behind = transactions().find_map(|it| state_dirs.left_behind(&it.task, &it.id));
    let state_dirs = left_behind.unwrap_or(state_dirs);
    if state_dirs.root().exists() {
        state_dirs.claim();
    }
    let folders = transactions().map(|it| state_dirs.transaction(&it.task, &it.id));
    let mut worktrees = folders.flat_map(|folder| StateDirs::worktrees_in(&folder));
    worktrees.try_for_each(|worktree| checkout::relink(repo, &worktree))
}
