//! Clears away the local files of finished transactions.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::config::Places;
use crate::git::{Repo, checkout};
use crate::journal::{self, TaskLock, Transaction, Work};
use crate::model::{Phase, Result, TaskId};
use crate::process::supervisor::{self, State};

const UNPUBLISHED: &str = "it holds unpublished work; --force removes it";

#[derive(Default, Serialize)]
pub struct Swept {
    pub removed: Vec<PathBuf>,
    pub kept: Vec<Kept>,
}

#[derive(Serialize)]
pub struct Kept {
    pub path: PathBuf,
    pub reason: &'static str,
}

pub fn sweep(repo: &Repo, force: bool, dry_run: bool) -> Result<Swept> {
    let places = Places::of(repo)?;
    let mut swept = Swept::default();
    let mut dispose = |path: PathBuf, reason_to_keep: Option<&'static str>| {
        match reason_to_keep {
            Some(reason) => swept.kept.push(Kept { path, reason }),
            None if dry_run => swept.removed.push(path),
            None => checkout::remove(&path).map(|()| swept.removed.push(path))?,
        }
        Ok::<_, crate::model::Error>(())
    };
    let mut anything_running = false;
    for folder in folders_in(places.root()) {
        let Some(task) = task_of(&folder) else { continue };
        let Ok(_lock) = TaskLock::try_take(repo, &task)? else {
            anything_running = true;
            dispose(folder, Some("its task is being worked on"))?;
            continue;
        };
        let history = journal::read(repo, &task)?;
        let owner =
            history.task.transactions.iter().find(|it| places.transaction(&task, &it.id) == folder);
        let is_running = folders_in(&folder.join("invocations")).iter().any(|dir| is_running(dir));
        anything_running |= is_running;
        let reason_to_keep = match owner {
            _ if is_running => Some("something is still running there"),
            _ if history.damage.is_some() => Some("its journal cannot be read in full"),
            Some(transaction) if !transaction.stage.is_final() => Some("its transaction is open"),
            Some(transaction) if !force && holds_unpublished_work(repo, &places, transaction) => {
                Some(UNPUBLISHED)
            }
            None if !force => Some("no journal accounts for it; --force removes it"),
            _ => None,
        };
        dispose(folder, reason_to_keep)?;
    }
    // Exports that `validate` kept, or was killed before removing.
    for folder in folders_in(&places.scratch()) {
        let is_running = is_running(&folder);
        anything_running |= is_running;
        dispose(folder, is_running.then_some("something is still running there"))?;
    }
    if force && !folders_in(&places.cache()).is_empty() {
        dispose(places.cache(), anything_running.then_some("a running command may be using it"))?;
    }
    Ok(swept)
}

fn folders_in(dir: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<_> =
        std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    folders.sort();
    folders
}

fn task_of(folder: &Path) -> Option<TaskId> {
    folder.file_name()?.to_str()?.rsplit_once('-')?.0.parse().ok()
}

fn is_running(dir: &Path) -> bool {
    matches!(supervisor::state(dir), Ok(State::Running))
}

fn holds_unpublished_work(repo: &Repo, places: &Places, transaction: &Transaction) -> bool {
    transaction.finished_work.iter().chain(&transaction.work).any(|work| {
        let worktree =
            places.job(&transaction.task, &transaction.id, work.number).join(Places::WORKTREE);
        worktree.exists() && !is_spent(repo, work, &worktree)
    })
}

/// Whether a worktree has nothing in it that is not published. Nobody can say that of one that
/// cannot be read.
pub(super) fn is_spent(repo: &Repo, work: &Work, worktree: &Path) -> bool {
    let published = if work.pushed { work.head.as_ref() } else { Some(&work.assignment.start) };
    work.assignment.phase == Phase::Review
        || checkout::inspect(repo, worktree)
            .is_ok_and(|found| found.dirty.is_empty() && found.head.as_ref() == published)
}
