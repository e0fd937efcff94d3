//! Lends the replan's worktree to an agent that is designing, and takes it back.
//!
//! An agent can continue a conversation only in the folder where it began, so a design runs in the
//! worktree that the change is later built in. What the agent changes there is thrown away. What a
//! person had changed is moved aside for that time.

use std::path::Path;

use super::JobDirs;
use crate::git::checkout;
use crate::model::{IoContext, Result};
use crate::phase::{Checkout, JobView};
use crate::state_dirs::StateDirs;
use crate::ui::Progress;

pub(super) fn lend(view: JobView<'_>, progress: &Progress) -> Result<()> {
    if !is_designing(view) {
        return Ok(());
    }
    take_back(view, progress)?;
    let dirs = JobDirs::of(view);
    let (worktree, aside, lent) = (dirs.worktree(), dirs.worktree_aside(), dirs.lent_marker());
    if has_changes(view, &worktree) {
        progress.note("moving your changes in the worktree aside while the agent designs");
        std::fs::rename(&worktree, &aside).while_trying("move", &worktree)?;
    }
    StateDirs::create(lent.parent().unwrap_or(&lent))?;
    std::fs::write(&lent, "").while_trying("write", &lent)
}

/// Each part can be repeated after a kill. An unchanged worktree is kept, since setting one up can
/// take minutes.
pub(super) fn take_back(view: JobView<'_>, progress: &Progress) -> Result<()> {
    if !is_designing(view) {
        return Ok(());
    }
    let dirs = JobDirs::of(view);
    let (worktree, aside, lent) = (dirs.worktree(), dirs.worktree_aside(), dirs.lent_marker());
    if lent.exists() {
        if has_changes(view, &worktree) {
            progress
                .note("discarding what the agent changed in the worktree while it was designing");
            checkout::remove(&worktree)?;
        }
        std::fs::remove_file(&lent).while_trying("remove", &lent)?;
    }
    if aside.exists() && !has_changes(view, &worktree) {
        checkout::remove(&worktree)?;
        std::fs::rename(&aside, &worktree).while_trying("move", &aside)?;
        // It was set up before it was moved, even if the set-up of its stand-in failed.
        let ready = super::worktree::ready_marker(&worktree);
        std::fs::write(&ready, "").while_trying("write", &ready)?;
    }
    Ok(())
}

/// An abort also collects the runs of earlier jobs, when the worktree may hold the real work.
fn is_designing(view: JobView<'_>) -> bool {
    view.phase().checkout == Checkout::Borrowed
        && view.transaction.job().is_some_and(|job| job.number == view.job.number)
}

/// One that cannot be read counts as changed.
fn has_changes(view: JobView<'_>, worktree: &Path) -> bool {
    let (repo, start) = (&view.workspace.repo, &view.job.spec.start);
    let is_as_made = |found: checkout::Inspection| {
        found.dirty.is_empty() && found.branch.is_none() && found.head.as_ref() == Some(start)
    };
    worktree.exists()
        && !(checkout::inspect(repo, worktree).is_ok_and(is_as_made)
            && checkout::holds_only_copy(repo, worktree, start) == Ok(false))
}
