//! Exchanges journals with a remote, where the notes ref is also the lock between clones.
//!
//! The ref is only ever pushed forwards. That is a lease on our own history: it holds if an earlier
//! push of ours landed unanswered, and fails as soon as any other clone has added an entry.

use std::collections::{BTreeMap, BTreeSet};

use super::notes::{REF_PREFIX, pin_folder, ref_name, set_aside};
use crate::git::Repo;
use crate::git::remote::{Pushed, Remote};
use crate::journal::{History, Task, pin_name};
use crate::model::{CommitId, Error, Result, TaskId};

/// How this clone's journal of a task stood to the remote's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SyncState {
    Same,
    /// Ours has entries that the remote lacks.
    Ahead,
    /// Ours was behind, and has caught up.
    Fetched,
    /// Each has entries that the other lacks.
    Diverged(CommitId),
}

/// The remote's journals, with their tips.
pub fn list(remote: &Remote) -> Result<BTreeMap<TaskId, CommitId>> {
    let refs = remote.list(&[&format!("{REF_PREFIX}*")])?.into_iter();
    Ok(refs
        .filter_map(|(name, tip)| Some((name.strip_prefix(REF_PREFIX)?.parse().ok()?, tip)))
        .collect())
}

/// Catches up with the remote, whose tip `list` gave. The caller holds the task's lock.
pub fn pull(
    repo: &Repo,
    remote: &Remote,
    task: &TaskId,
    theirs: Option<&CommitId>,
) -> Result<SyncState> {
    let name = ref_name(task);
    let ours = repo.resolve(&name)?;
    if ours.as_ref() == theirs {
        return Ok(SyncState::Same);
    }
    if theirs.is_none() {
        return Ok(SyncState::Ahead);
    }
    let theirs = remote.fetch_commit(&name)?;
    match &ours {
        Some(ours) if repo.is_ancestor(&theirs, ours)? => Ok(SyncState::Ahead),
        Some(ours) if !repo.is_ancestor(ours, &theirs)? => Ok(SyncState::Diverged(theirs)),
        _ => take(repo, remote, task, ours.as_ref(), &theirs).map(|()| SyncState::Fetched),
    }
}

/// Gives up this clone's journal for the remote's, and returns the ref that keeps the old one.
pub fn adopt(
    repo: &Repo,
    remote: &Remote,
    task: &TaskId,
    theirs: &CommitId,
) -> Result<Option<String>> {
    let ours = repo.resolve(&ref_name(task))?;
    let saved = ours.as_ref().map(|ours| set_aside(repo, task, ours)).transpose()?;
    take(repo, remote, task, ours.as_ref(), theirs)?;
    Ok(saved)
}

fn take(
    repo: &Repo,
    remote: &Remote,
    task: &TaskId,
    ours: Option<&CommitId>,
    theirs: &CommitId,
) -> Result<()> {
    // Pins first, so that no entry ever names a commit that is not here.
    let pins = format!("{}/*", pin_folder(task));
    remote.fetch(&[format!("{pins}:{pins}")])?;
    if repo.swap_ref(&ref_name(task), ours, theirs)? {
        return Ok(());
    }
    Err(Error::unavailable(format!("the journal of {task} changed while it was being fetched"))
        .with_next("git autoforge sync"))
}

pub fn diverged(task: &TaskId) -> Error {
    Error::paused(format!(
        "another clone has written to the journal of {task}, so this one may publish nothing for it; \
         its own work stays pinned under {}",
        pin_folder(task)
    ))
    .with_next(format!("git autoforge sync {task} --force"))
}

impl History {
    /// Pushes the journal as it is.
    pub fn push(&self, repo: &Repo, remote: &Remote) -> Result<()> {
        self.stored.tip.as_ref().map_or(Ok(()), |tip| push(repo, remote, &self.task, tip))
    }
}

pub(super) fn push(repo: &Repo, remote: &Remote, task: &Task, tip: &CommitId) -> Result<()> {
    let here = repo.refs_under(&format!("{}/", pin_folder(&task.id)))?;
    let pins = shareable(task).into_iter().map(|commit| pin_name(&task.id, commit));
    let pins = pins.filter(|pin| here.contains_key(pin)).map(|pin| format!("{pin}:{pin}"));
    let refspecs: Vec<_> =
        [format!("{tip}:{}", ref_name(&task.id))].into_iter().chain(pins).collect();
    let why = match remote.push_forwards(&refspecs)? {
        Pushed::Moved | Pushed::AlreadyThere => return Ok(()),
        Pushed::Stale => return Err(diverged(&task.id)),
        Pushed::Refused(why) | Pushed::Unanswered(why) => why,
    };
    // Servers word a lost race in many ways, and a push that got no answer may have landed.
    match list(remote)?.get(&task.id) {
        Some(theirs) if theirs == tip => Ok(()),
        Some(theirs) if !(repo.has_commit(theirs)? && repo.is_ancestor(theirs, tip)?) => {
            Err(diverged(&task.id))
        }
        _ => Err(Error::unavailable(format!(
            "could not share the journal with {}: {why}",
            remote.name
        ))),
    }
}

/// The commits that may be pushed: contexts, and candidates that the user agreed to publish. Any
/// other candidate may hold the secret for which it was refused.
fn shareable(task: &Task) -> BTreeSet<&CommitId> {
    let mut commits = BTreeSet::new();
    for transaction in &task.transactions {
        commits.insert(&transaction.plan.context);
        commits.extend(&transaction.fresh_issue);
        // A split's proposal and a replan's kept paths have only what a pull request has published.
        let plan = &transaction.plan;
        let taken = plan.split.iter().map(|it| &it.head).chain(plan.kept().map(|it| &it.commit));
        commits.extend(taken.filter(|_| plan.forge_repo.is_some()));
        if let Some(job) = transaction.job() {
            commits.insert(&job.spec.context);
            commits.extend(job.latest_head().filter(|_| job.is_accepted() && transaction.approved));
        }
    }
    commits
}
