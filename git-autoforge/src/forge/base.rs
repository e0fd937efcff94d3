//! Finds a base branch, or the one that took its place once it was merged and deleted.

use super::{Connection, PrState};
use crate::git::Repo;
use crate::model::{BranchName, CommitId, Error, Result};

/// Longer than any stack of pull requests. Branches can have been merged into each other.
const MOST_MERGES: usize = 20;

/// A branch and its head, which is in this clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BaseTip {
    pub branch: BranchName,
    pub commit: CommitId,
}

impl Connection {
    /// The head of a base branch, fetched now.
    pub fn fetch_base(&self, repo: &Repo, branch: &BranchName) -> Result<CommitId> {
        self.find_base(repo, branch)?.map(|tip| tip.commit).ok_or_else(|| self.no_such_base(branch))
    }

    pub fn no_such_base(&self, branch: &BranchName) -> Error {
        let place = self
            .remote()
            .map_or("in this repository".into(), |remote| format!("on {}", remote.name));
        Error::usage(format!("there is no branch {branch} {place} to build on"))
    }

    /// Where a base branch is now. Nothing is fetched.
    pub fn base_head(&self, repo: &Repo, branch: &BranchName) -> Result<Option<CommitId>> {
        match self.remote() {
            Some(remote) => remote.branch_head(branch),
            None => repo.resolve(&branch.to_ref()),
        }
    }

    /// As [`Self::fetch_base`], where the branch may be gone.
    pub fn find_base(&self, repo: &Repo, branch: &BranchName) -> Result<Option<BaseTip>> {
        let commit = match (self.base_head(repo, branch)?, self.remote()) {
            (None, _) => return Ok(None),
            (Some(_), Some(remote)) => remote.fetch_commit(&branch.to_ref())?,
            (Some(commit), None) => commit,
        };
        Ok(Some(BaseTip { branch: branch.clone(), commit }))
    }

    /// As [`Self::find_base`], for a branch that has probably not moved since it was fetched.
    pub fn refresh_base(&self, repo: &Repo, branch: &BranchName) -> Result<Option<BaseTip>> {
        match self.base_head(repo, branch)? {
            Some(commit) if repo.has_commit(&commit)? => {
                Ok(Some(BaseTip { branch: branch.clone(), commit }))
            }
            Some(_) => self.find_base(repo, branch),
            None => Ok(None),
        }
    }

    /// The branch into which a deleted one was merged, as the forge's pull requests say.
    pub fn merged_into(&self, repo: &Repo, deleted: &BranchName) -> Result<Option<BaseTip>> {
        let Some(host) = self.host() else { return Ok(None) };
        let mut branch = deleted.clone();
        for _ in 0..MOST_MERGES {
            let pulls = host.pull_requests_from(host.repository()?.name.owner(), &branch)?;
            let merged = pulls.into_iter().filter(|pull| pull.state == PrState::Merged);
            let Some(latest) = merged.max_by_key(|pull| pull.number) else { break };
            branch = latest.base;
            if let Some(tip) = self.find_base(repo, &branch)? {
                return Ok(Some(tip));
            }
        }
        Ok(None)
    }

    /// Returns the branch that took the place of one that is gone: its new name, the branch that it
    /// was merged into, or else the default branch if that has its changes.
    pub fn successor_of(
        &self,
        repo: &Repo,
        deleted: &BaseTip,
        default_branch: &BranchName,
    ) -> Result<BaseTip> {
        let renamed = match (self.remote(), self.host()) {
            // The default branch cannot be deleted, so it has been renamed.
            (Some(remote), _) if deleted.branch == *default_branch => remote.default_branch()?,
            (_, Some(host)) => host.renamed_branch(&deleted.branch)?,
            _ => None,
        };
        if let Some(tip) = renamed.map(|name| self.find_base(repo, &name)).transpose()?.flatten() {
            return Ok(tip);
        }
        if let Some(tip) = self.merged_into(repo, &deleted.branch)? {
            return Ok(tip);
        }
        match self.find_base(repo, default_branch)? {
            Some(tip) if repo.has_changes_of(&tip.commit, &deleted.commit)? => Ok(tip),
            _ => Err(Error::paused(format!(
                "the base branch {} was deleted, and no branch was found that it was merged into. \
                 Put it back (it was at {}) or change the pull request's base, then continue. \
                 To cancel, use --abort.",
                deleted.branch, deleted.commit
            ))),
        }
    }
}
