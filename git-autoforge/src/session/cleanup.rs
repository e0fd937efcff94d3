//! Clears away the local files of finished transactions.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::agent;
use crate::config::user_file;
use crate::git::{Repo, checkout};
use crate::job::{JobDirs, release_captures};
use crate::journal::{self, Job, TaskLock, Transaction};
use crate::model::{Result, TaskId};
use crate::phase::PhaseSpec;
use crate::state_dirs::StateDirs;
use crate::supervisor::{self, State};
use crate::validate;
use crate::workspace::Workspace;

const UNPUBLISHED: &str = "it holds unpublished work; --force removes it";

#[derive(Default, Serialize)]
pub struct GcReport {
    pub removed: Vec<PathBuf>,
    pub kept: Vec<Kept>,
}

#[derive(Serialize)]
pub struct Kept {
    pub path: PathBuf,
    pub reason: &'static str,
}

pub fn gc(repo: &Repo, force: bool, dry_run: bool) -> Result<GcReport> {
    super::moved::reconnect_worktrees(repo, &journal::read_all(repo)?)?;
    let state_dirs = StateDirs::of(repo)?;
    let mut report = GcReport::default();
    let old_code = state_dirs.for_old_code();
    let caches = [&state_dirs, &old_code].map(|it| [it.cache(), it.tool_caches()]).concat();
    let mut dispose = |path: PathBuf, reason_to_keep: Option<&'static str>| {
        match reason_to_keep {
            Some(reason) => report.kept.push(Kept { path, reason }),
            None if dry_run => report.removed.push(path),
            None => {
                // Commands write the cache, so nothing in it may be read as a job's record.
                let jobs = if caches.contains(&path) { Vec::new() } else { jobs_in(&path) };
                jobs.iter().try_for_each(|dir| supervisor::stop(dir))?;
                checkout::remove(&path)?;
                report.removed.push(path);
            }
        }
        Ok::<_, crate::model::Error>(())
    };
    let mut anything_running = false;
    for folder in folders_in(state_dirs.root()) {
        let Some(task) = task_of(&folder) else { continue };
        let Ok(_lock) = TaskLock::try_take(repo, &task)? else {
            anything_running = true;
            dispose(folder, Some("its task is being worked on"))?;
            continue;
        };
        let history = journal::read(repo, &task)?;
        let owner = history
            .task
            .transactions
            .iter()
            .find(|it| state_dirs.transaction(&task, &it.id) == folder);
        let is_running = invocations_in(&folder).iter().any(|dir| is_running(dir));
        anything_running |= is_running;
        let reason_to_keep = match owner {
            _ if is_running => Some("something is still running there"),
            _ if history.unreadable.is_some() => Some("its journal cannot be read in full"),
            Some(transaction) if !transaction.stage.is_final() => Some("its transaction is open"),
            Some(transaction)
                if !force && holds_unpublished_work(repo, &state_dirs, transaction) =>
            {
                Some(UNPUBLISHED)
            }
            None if !force && !died_in_set_up(&folder) => {
                Some("no journal accounts for it; --force removes it")
            }
            _ => None,
        };
        dispose(folder, reason_to_keep)?;
    }
    // Exports that `validate` kept, or was killed before removing.
    for folder in folders_in(&state_dirs.scratch()) {
        let is_in_use = validate::is_in_use(&folder);
        anything_running |= is_in_use;
        dispose(folder, is_in_use.then_some("something is still running there"))?;
    }
    for cache in caches.iter().filter(|cache| force && !folders_in(cache).is_empty()) {
        dispose(cache.clone(), anything_running.then_some("a running command may be using it"))?;
    }
    Ok(report)
}

/// Ends all that runs on this machine for a task, whatever its journal has come to say. The caller
/// holds the task's lock.
pub fn stop_jobs(repo: &Repo, task: &TaskId) -> Result<()> {
    let folders = folders_in(StateDirs::of(repo)?.root());
    let folders = folders.iter().filter(|folder| task_of(folder).as_ref() == Some(task));
    folders.flat_map(|folder| jobs_in(folder)).try_for_each(|dir| supervisor::stop(&dir))
}

/// Where a transaction's folder, or one of `validate`, may have had something started.
fn jobs_in(folder: &Path) -> Vec<PathBuf> {
    let set_ups =
        StateDirs::worktrees_in(folder).into_iter().map(|it| validate::set_up_folder(&it));
    [vec![folder.to_owned()], set_ups.collect(), invocations_in(folder)].concat()
}

fn invocations_in(folder: &Path) -> Vec<PathBuf> {
    folders_in(&folder.join("invocations"))
}

/// Its process was killed before there was a journal, or anyone's work.
fn died_in_set_up(folder: &Path) -> bool {
    validate::set_up_folder(&folder.join(StateDirs::WORKTREE)).exists()
        && invocations_in(folder).is_empty()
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

/// Removes what finished jobs no longer need. Work that was refused, or is not committed, stays.
pub fn remove_finished(workspace: &Workspace, transaction: &Transaction) -> Result<()> {
    release_captures(workspace, transaction)?;
    if !transaction.is_running_something() {
        // As with any export, one that cannot be removed changes no result, and is left to gc.
        let _ = checkout::remove(&crate::job::shared_folder(workspace, transaction));
    }
    let is_in_use = |job: &Job| {
        let mut in_use = transaction.job().into_iter().chain(transaction.main_job());
        !transaction.stage.is_final() && in_use.any(|it| it.number == job.number)
    };
    for job in jobs_with_a_folder(transaction).filter(|job| !is_in_use(job)) {
        let dirs = JobDirs::new(&workspace.state_dirs, transaction, job);
        agent::forget(&dirs.agent_state())?;
        if (job.is_reviewed() || job.is_accepted())
            && dirs.worktree().exists()
            && is_fully_published(&workspace.repo, transaction, job, &dirs.worktree())
        {
            checkout::remove(&dirs.worktree())?;
        }
    }
    Ok(())
}

fn jobs_with_a_folder(transaction: &Transaction) -> impl Iterator<Item = &Job> {
    transaction.jobs.iter().filter(|job| job.folder() == job.number)
}

fn holds_unpublished_work(repo: &Repo, state_dirs: &StateDirs, transaction: &Transaction) -> bool {
    jobs_with_a_folder(transaction).any(|job| {
        let dirs = JobDirs::new(state_dirs, transaction, job);
        (dirs.worktree().exists() && !is_fully_published(repo, transaction, job, &dirs.worktree()))
            || dirs.worktree_aside().exists()
            || has_unsaved_text(&dirs, transaction, job)
    })
}

/// Whether a person has written a design or a description that the journal does not have.
fn has_unsaved_text(dirs: &JobDirs, transaction: &Transaction, job: &Job) -> bool {
    let differs = |file: PathBuf, saved: Option<&str>, part: fn(String) -> Option<String>| {
        let written = || user_file::read_even_if_empty(&file, "file").ok().and_then(part);
        let is_saved = |text: &str| text.is_empty() || Some(text) == saved.map(str::trim);
        file.exists() && !written().is_some_and(|text| is_saved(text.trim()))
    };
    let description =
        |text: String| Some(descriptions_in(&agent::result::from_file(&text).ok()?.into()));
    let proposed = || transaction.parts().iter().map(|part| part.body.clone()).collect();
    let saved = job.result.as_ref().map_or_else(proposed, descriptions_in);
    differs(dirs.design_file(), transaction.design.text.as_deref(), Some)
        || differs(dirs.result_file(), Some(&saved), description)
}

/// A result's `pr_body`, or those of all its parts.
fn descriptions_in(result: &Value) -> String {
    let parts = result["parts"].as_array().into_iter().flatten();
    parts.chain([result]).filter_map(|it| it["pr_body"].as_str()).collect()
}

/// Whether a worktree has nothing in it that is not published. Nobody can say that of one that
/// cannot be read.
fn is_fully_published(repo: &Repo, transaction: &Transaction, job: &Job, worktree: &Path) -> bool {
    let published =
        if job.is_pushed() { job.head.as_ref() } else { Some(transaction.worktree_start(job)) };
    let has_nothing_else = |head| {
        checkout::is_at(worktree, head)
            && checkout::holds_only_copy(repo, worktree, head) == Ok(false)
    };
    PhaseSpec::of(job.spec.phase).is_disposable() || published.is_some_and(has_nothing_else)
}
