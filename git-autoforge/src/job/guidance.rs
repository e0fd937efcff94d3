//! Reads the issue again when guidance is given: the answer to an agent's question is often there.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::config::user_file;
use crate::forge;
use crate::journal::{self, Transaction};
use crate::model::{CommitId, IoContext, Result};
use crate::phase::{Context, IssueReader};
use crate::ui::Progress;
use crate::workspace::Workspace;

/// A context with the issue as it is now, if that can be read.
pub fn fresh_issue(
    workspace: &Workspace,
    transaction: &Transaction,
    progress: &Progress,
) -> Result<Option<CommitId>> {
    let Some(issue) = read_issue(workspace, transaction, progress)? else { return Ok(None) };
    let Workspace { repo, gate, .. } = workspace;
    let epic = Context::load(repo, &transaction.plan.context)?.epic;
    let commit = Context { issue, epic, ..Context::default() }.store(repo, gate)?;
    journal::pin(repo, &transaction.task, &commit)?;
    Ok(Some(commit))
}

/// `None` means that the saved text stays.
fn read_issue(
    workspace: &Workspace,
    transaction: &Transaction,
    progress: &Progress,
) -> Result<Option<String>> {
    let goal = &transaction.plan.goal;
    if goal.from_old_change {
        return Ok(None);
    }
    let keep_saved = || {
        progress
            .warn(&format!("{} cannot be read again, so its saved text is used", goal.issue_url));
        Ok(None)
    };
    if goal.bound.is_empty() {
        let path = std::fs::read(issue_file_record(workspace, transaction)).ok();
        return match path.map(|bytes| PathBuf::from(OsString::from_vec(bytes))) {
            Some(path) if path.is_file() => user_file::read(&path, "issue file").map(Some),
            _ => keep_saved(),
        };
    }
    // A branch with no pull request can still be for an issue on the forge.
    let issues_only = match workspace.connection.host() {
        Some(_) => None,
        None => {
            let subject = |_: &_| goal.bound.first().copied().map(forge::Subject::Issue);
            forge::connect(&workspace.repo, subject, progress)?.1
        }
    };
    let Some(host) = workspace.connection.host().or(issues_only.as_deref()) else {
        return keep_saved();
    };
    progress.stage(&format!("reading {} again", goal.issue_url));
    let issues: Result<Vec<_>, _> = goal.bound.iter().map(|number| host.issue(*number)).collect();
    let issues = match issues {
        Err(forge::ForgeError::NotFound { .. }) => return keep_saved(),
        other => other?,
    };
    let reader = IssueReader { include_outsiders: transaction.options.include_outsiders, progress };
    reader.read(host, &issues).map(Some)
}

/// Notes where the issue's file is. The journal cannot say, as no path in it is ever opened.
pub fn remember_issue_file(
    workspace: &Workspace,
    transaction: &Transaction,
    file: &Path,
) -> Result<()> {
    // A pipe has no path, and cannot be read twice.
    let Ok(file) = file.canonicalize() else { return Ok(()) };
    let record = issue_file_record(workspace, transaction);
    std::fs::write(&record, file.as_os_str().as_bytes()).while_trying("write", &record)
}

fn issue_file_record(workspace: &Workspace, transaction: &Transaction) -> PathBuf {
    let outer = transaction.plan.parent.as_ref().unwrap_or(&transaction.id);
    workspace.state_dirs.transaction(&transaction.task, outer).join("issue-file")
}
