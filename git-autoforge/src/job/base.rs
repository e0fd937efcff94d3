//! Finds a job's new base, and puts its commits there.

use serde_json::Value;

use crate::agent::result::Object;
use crate::engine::{conflicts_in, rebase_request};
use crate::forge::BaseTip;
use crate::git::checkout;
use crate::git::merges::Merge;
use crate::journal::{self, Candidate, Transaction};
use crate::model::{CommitId, Error, Result};
use crate::phase::JobView;
use crate::workspace::Workspace;

/// The branch that has taken the place of the transaction's base, if that is gone.
pub fn new_base(workspace: &Workspace, transaction: &Transaction) -> Result<Option<BaseTip>> {
    let (Workspace { repo, connection, .. }, plan) = (workspace, &transaction.plan);
    if connection.base_head(repo, &plan.base_branch)?.is_some() {
        return Ok(None);
    }
    // With `--base`, the old pull request's own base says nothing of where ours went.
    let old = plan.old.as_ref().filter(|it| it.base.as_ref() == Some(&plan.base_branch));
    let change = transaction.opened.first().or(old.map(|it| &it.change));
    let status = change.map(|change| connection.forge().status(change)).transpose()?;
    let pull = status.and_then(|status| status.pull_request);
    let tip = match pull.map(|pull| connection.find_base(repo, &pull.base)).transpose()?.flatten() {
        Some(tip) => tip,
        None => connection.successor_of(repo, &base_of(transaction), &plan.default_branch)?,
    };
    journal::pin(repo, &transaction.task, &tip.commit)?;
    Ok(Some(tip))
}

/// The base as the journal last recorded it.
pub fn base_of(transaction: &Transaction) -> BaseTip {
    BaseTip { branch: transaction.plan.base_branch.clone(), commit: transaction.base.clone() }
}

/// The candidate on the new base: rebased or, once it is being pushed, in a trial merge.
pub(super) fn on_new_base(view: JobView<'_>) -> Result<Merge<Candidate>> {
    let JobView { workspace: Workspace { repo, .. }, transaction, job } = view;
    let Some((candidate, from)) = job.candidate().zip(job.left_on.as_ref()) else {
        return Err(Error::usage("there is no work to move to a new base"));
    };
    let mut moved = Merge::Clean(Vec::new());
    if transaction.is_frozen() {
        for head in candidate.heads() {
            moved = moved.and_then(|heads| {
                let merge = repo.trial_merge(&transaction.base, head)?;
                merge.and_then(|merge| Ok(Merge::Clean([heads, vec![merge]].concat())))
            })?;
        }
    } else {
        moved = rebase(view, from, &candidate.head)?.and_then(|head| {
            Ok(Merge::Clean(view.moved(candidate, head)?.heads().into_iter().cloned().collect()))
        })?;
    }
    moved.and_then(|heads| {
        journal::pin_all(repo, &transaction.task, &heads)?;
        Ok(Merge::Clean(candidate.moved_to(&heads)))
    })
}

fn rebase(view: JobView<'_>, from: &CommitId, head: &CommitId) -> Result<Merge<CommitId>> {
    let (repo, start) = (&view.workspace.repo, &view.job.spec.start);
    Ok(match repo.rebase(from, head, start)? {
        Merge::Clean(head) if repo.tree_of(&head)? == repo.tree_of(start)? => {
            Merge::Unknown("the new base has all of its changes already".into())
        }
        merge => merge,
    })
}

/// The earlier start that a worktree's HEAD is still built on. Autoforge never moves a worktree.
pub(super) fn left_on<'a>(view: JobView<'a>, head: &CommitId) -> Result<Option<&'a CommitId>> {
    let (repo, start) = (&view.workspace.repo, &view.job.spec.start);
    for earlier in view.job.earlier_starts.iter().rev() {
        if repo.is_ancestor(earlier, head)? {
            let has_moved = repo.is_ancestor(earlier, start)? && repo.is_ancestor(start, head)?;
            return Ok((!has_moved).then_some(earlier));
        }
    }
    Ok(None)
}

/// The commit to check for a worktree's HEAD, which `result` then names in its place. The inner
/// error is a problem to send back.
pub(super) fn head_to_check(
    view: JobView<'_>,
    head: &CommitId,
    result: Option<&mut Object>,
) -> Result<Result<CommitId, String>> {
    let Some(from) = left_on(view, head)? else { return Ok(Ok(head.clone())) };
    let why = match rebase(view, from, head)? {
        Merge::Clean(rebased) => {
            journal::pin(&view.workspace.repo, &view.transaction.task, &rebased)?;
            let names_head = |claim: &&mut Value| {
                let claim = claim.as_str().unwrap_or_default().trim().to_ascii_lowercase();
                claim.len() >= 7 && head.as_str().starts_with(&claim)
            };
            if let Some(claim) = result.and_then(|it| it.get_mut("head_sha")).filter(names_head) {
                *claim = rebased.as_str().into();
            }
            return Ok(Ok(rebased));
        }
        Merge::Conflicts(paths) => conflicts_in(&paths),
        Merge::Unknown(why) => why,
    };
    Ok(Err(rebase_request(view.transaction.plan.base_branch.as_str(), view.job, from, &why)))
}

/// A worktree has no remote, so a partial clone must get the files of a base that is to be merged.
pub(super) fn fetch_files(view: JobView<'_>) -> Result<()> {
    let spec = &view.job.spec;
    let may_merge = spec.base != spec.start || !view.job.earlier_starts.is_empty();
    if may_merge && !view.phase().is_disposable() {
        checkout::fetch_files(&view.workspace.repo, &spec.base)?;
    }
    Ok(())
}
