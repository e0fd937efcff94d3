//! The forge that needs git alone: a change is a branch, on a remote or, with none, right here.

use super::{ChangeStatus, Forge, PrState, RemoteChoice};
use crate::git::Repo;
use crate::git::remote::{Pushed, Remote};
use crate::model::{BranchName, ChangeRef, CommitId, Error, Result};

pub struct Plain {
    pub repo: Repo,
    pub remote: Option<Remote>,
    pub base_branch: BranchName,
}

impl Plain {
    /// The branch as others would get it: the remote's, where there is one.
    pub fn fetch_published(&self, branch: &BranchName) -> Result<Option<CommitId>> {
        match (&self.remote, self.branch_head(branch)?) {
            (Some(remote), Some(head)) if !self.repo.has_commit(&head)? => {
                remote.fetch_commit(&branch.to_ref()).map(Some)
            }
            (_, head) => Ok(head),
        }
    }

    /// The user's own copy of the branch, unless the remote's has something that it lacks.
    pub fn newest(&self, branch: &BranchName) -> Result<Option<CommitId>> {
        Ok(match (self.repo.resolve(&branch.to_ref())?, self.fetch_published(branch)?) {
            (Some(local), Some(published)) if self.repo.is_ancestor(&published, &local)? => {
                Some(local)
            }
            (local, published) => published.or(local),
        })
    }
}

impl Forge for Plain {
    fn branch_head(&self, branch: &BranchName) -> Result<Option<CommitId>> {
        match &self.remote {
            Some(remote) => remote.branch_head(branch),
            None => self.repo.resolve(&branch.to_ref()),
        }
    }

    fn push(
        &self,
        commit: &CommitId,
        branch: &BranchName,
        expected: Option<&CommitId>,
    ) -> Result<Pushed> {
        let name = branch.to_ref();
        if let Some(remote) = &self.remote {
            return remote.push_branch(commit, branch, expected);
        }
        if self.repo.resolve(&name)?.as_ref() == Some(commit) {
            return Ok(Pushed::AlreadyThere);
        }
        if self.repo.is_checked_out(branch)? {
            return Ok(Pushed::Refused(format!(
                "{branch} is checked out; switch to another branch first"
            )));
        }
        Ok(if self.repo.swap_ref(&name, expected, commit)? { Pushed::Moved } else { Pushed::Stale })
    }

    fn status(&self, change: &ChangeRef) -> Result<ChangeStatus> {
        let base = self.fetch_published(&self.base_branch)?;
        let (state, head) = match (self.newest(&change.branch)?, base) {
            (Some(head), Some(base)) if self.repo.is_ancestor(&head, &base)? => {
                (PrState::Merged, head)
            }
            (Some(head), _) => (PrState::Open, head),
            (None, _) => {
                return Ok(ChangeStatus {
                    state: PrState::Closed,
                    head: None,
                    tip: None,
                    pull_request: None,
                });
            }
        };
        Ok(ChangeStatus { state, head: Some(head), tip: None, pull_request: None })
    }

    fn fetch(&self, change: &ChangeRef) -> Result<CommitId> {
        self.newest(&change.branch)?.ok_or_else(|| {
            Error::unavailable(format!(
                "the branch {} is neither here nor on the remote",
                change.branch
            ))
            .with_next("push it from the clone that has it")
        })
    }
}

/// The branch that the plain forge builds on unless it is told otherwise.
pub fn default_branch(repo: &Repo, choice: &RemoteChoice) -> Result<Option<BranchName>> {
    if let Some(branch) = choice.remote.as_ref().map(Remote::default_branch).transpose()?.flatten()
    {
        return Ok(Some(branch));
    }
    let usual = repo.usual_default_branches()?;
    for branch in usual.iter().filter_map(|name| name.parse::<BranchName>().ok()) {
        let head = match &choice.remote {
            Some(remote) => remote.branch_head(&branch)?,
            None => repo.resolve(&branch.to_ref())?,
        };
        if head.is_some() {
            return Ok(Some(branch));
        }
    }
    Ok(None)
}
