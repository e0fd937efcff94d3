//! Starts a validation command, and reads how it ended.

use std::path::{Path, PathBuf};

use crate::engine::Command;
use crate::journal::{Answer, Outcome, Transaction};
use crate::model::{CommitId, Error, Result};
use crate::phase::JobView;
use crate::ui::Progress;
use crate::validate::{CommandOutcome, Validator};
use crate::workspace::Workspace;

/// What `timeout` exits with.
const TIMED_OUT: i32 = 124;

pub(super) fn validator<'a>(
    workspace: &'a Workspace,
    progress: &'a Progress,
) -> Result<Validator<'a>> {
    Validator::new(&workspace.repo, &workspace.config, &workspace.state_dirs, progress)
}

/// Where a transaction's commands and tests run, one after another, after one set-up for a commit.
pub fn shared_folder(workspace: &Workspace, transaction: &Transaction) -> PathBuf {
    workspace.state_dirs.transaction(&transaction.task, &transaction.id).join("validation")
}

fn shared_validator<'a>(view: JobView<'a>, progress: &'a Progress) -> Result<Validator<'a>> {
    Ok(validator(view.workspace, progress)?
        .sharing(shared_folder(view.workspace, view.transaction)))
}

/// The command comes from the settings, by its digest, and never from the journal.
pub(super) fn start(
    view: JobView<'_>,
    dir: &Path,
    commit: &CommitId,
    digest: &str,
    progress: &Progress,
) -> Result<()> {
    let mut commands = view.workspace.config.validation.commands.iter();
    let command = commands
        .find(|text| Command::new(text).digest == digest)
        .ok_or_else(|| Error::usage("that command is no longer in validation.commands"))?;
    progress.stage(&format!("validating {}: {command}", commit.short()));
    shared_validator(view, progress)?.start(dir, commit, command)
}

/// Waits for the command. `None` means that it is lost.
pub(super) fn collect(
    view: JobView<'_>,
    dir: &Path,
    command: &str,
    progress: &Progress,
) -> Result<Option<Answer>> {
    let failed =
        |exit_code, tail| Answer { exit_code, ..Answer::unsuccessful(Outcome::Failed, tail) };
    Ok(Some(match shared_validator(view, progress)?.finish(dir)? {
        CommandOutcome::Passed => Answer::succeeded(""),
        CommandOutcome::Failed { exit_code, tail, in_setup: false } => failed(exit_code, tail),
        CommandOutcome::Failed { exit_code, tail, .. } => {
            failed(exit_code, format!("(in validation.setup)\n{tail}"))
        }
        CommandOutcome::TimedOut { tail } => {
            failed(TIMED_OUT, format!("(it timed out; see validation.timeout)\n{tail}"))
        }
        CommandOutcome::Interrupted => Answer::unsuccessful(Outcome::Interrupted, "interrupted"),
        CommandOutcome::Lost { reason } => {
            progress.warn(&format!("no answer from `{command}`: {reason}"));
            return Ok(None);
        }
    }))
}
