//! What has become of the part below one of a split's parts.

use super::Target;
use crate::forge::{BaseTip, Connection, PrState, RemoteChoice, marker, plain_default_branch};
use crate::git::Repo;
use crate::journal;
use crate::model::{BranchName, ChangeRef, CommitId, Result};
use crate::workspace::Workspace;

/// A part that has been merged, in whatever way.
pub struct MergedPart {
    pub branch: BranchName,
    /// Its last head.
    pub head: CommitId,
    pub into: BranchName,
}

impl Target {
    /// The part just below this one, if this is a part and that one is merged. A branch with no pull
    /// request has been merged if `base` has its changes.
    pub fn merged_below(
        &self,
        workspace: &Workspace,
        base: &BranchName,
    ) -> Result<Option<MergedPart>> {
        let Workspace { repo, connection, .. } = workspace;
        let Some(pull) = &self.pull else {
            let below = journaled_below(repo, connection, &self.change.branch)?;
            let Some(BaseTip { branch, commit: head }) = below.filter(|it| it.branch != *base)
            else {
                return Ok(None);
            };
            let is_merged = has_changes(repo, connection, base, &head)?;
            return Ok(is_merged.then(|| MergedPart { branch, head, into: base.clone() }));
        };
        let stack = marker::genuine(pull).map(|marker| marker.stack).unwrap_or_default();
        let Some(pair) = stack.windows(2).find(|pair| pair[1] == pull.branch) else {
            return Ok(None);
        };
        let (forge, branch) = (connection.forge(), pair[0].clone());
        let mut pulls = forge.pull_requests_from(&branch)?.into_iter();
        let Some(below) = pulls.find(|it| it.state == PrState::Merged) else { return Ok(None) };
        if !repo.has_commit(&below.head)? {
            let (number, url) = (Some(below.number), below.url);
            forge.fetch(&ChangeRef { number, url, branch: branch.clone() })?;
        }
        Ok(Some(MergedPart { branch, head: below.head, into: below.base }))
    }
}

/// The base of a part that has no pull request to name one: the part below, until that is merged.
pub(super) fn unmerged_below(
    repo: &Repo,
    choice: &RemoteChoice,
    branch: &BranchName,
) -> Result<Option<BranchName>> {
    let connection = Connection::plain(repo, choice, branch.clone());
    let Some(below) = journaled_below(repo, &connection, branch)? else { return Ok(None) };
    let Some(default) = plain_default_branch(repo, choice)? else { return Ok(None) };
    let is_open = connection.base_head(repo, &below.branch)?.is_some()
        && !has_changes(repo, &connection, &default, &below.commit)?;
    Ok(is_open.then_some(below.branch))
}

/// Its head is the one that it was published at, if its branch is gone.
fn journaled_below(
    repo: &Repo,
    connection: &Connection,
    branch: &BranchName,
) -> Result<Option<BaseTip>> {
    // This spares every other branch the reading of all journals.
    if !branch.as_str().contains("-split-") {
        return Ok(None);
    }
    let histories = journal::read_all(repo)?;
    let mut transactions = histories.iter().flat_map(|history| &history.task.transactions);
    let published = transactions.find_map(|split| {
        let pair = split.parts().windows(2).find(|pair| split.branch_of(&pair[1]) == *branch)?;
        Some(BaseTip { branch: split.branch_of(&pair[0]), commit: pair[0].head.clone() })
    });
    let Some(published) = published else { return Ok(None) };
    Ok(connection.refresh_base(repo, &published.branch)?.or(Some(published)))
}

fn has_changes(
    repo: &Repo,
    connection: &Connection,
    base: &BranchName,
    head: &CommitId,
) -> Result<bool> {
    let tip = connection.refresh_base(repo, base)?;
    tip.map_or(Ok(false), |tip| repo.has_changes_of(&tip.commit, head))
}
