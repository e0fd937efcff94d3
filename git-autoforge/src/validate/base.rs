//! The commit to compare a failure with, when nobody has named one.

use crate::git::Repo;
use crate::model::{CommitId, Result};

pub struct Base {
    /// The default branch, as a person would write it.
    pub branch: String,
    pub commit: CommitId,
}

impl Base {
    fn new(ref_name: &str, commit: CommitId) -> Self {
        Self { branch: ref_name.splitn(3, '/').last().unwrap_or_default().into(), commit }
    }
}

/// Where `commit` left the default branch or, if it is on that branch, its parent.
pub fn of(repo: &Repo, commit: &CommitId) -> Result<Option<Base>> {
    let Some(branch) = default_branch(repo)? else { return Ok(None) };
    let fork_point = repo.fork_point(commit, &branch)?;
    let base = match fork_point {
        Some(same) if same == *commit => repo.resolve(&format!("{commit}^"))?,
        other => other,
    };
    Ok(base.map(|commit| Base::new(&branch, commit)))
}

/// The tip of the default branch, on which a new change would be built.
pub fn tip(repo: &Repo) -> Result<Option<Base>> {
    let Some(branch) = default_branch(repo)? else { return Ok(None) };
    Ok(repo.resolve(&branch)?.map(|commit| Base::new(&branch, commit)))
}

/// From what is known locally, without asking the remote.
fn default_branch(repo: &Repo) -> Result<Option<String>> {
    let remote = format!("refs/remotes/{}", repo.own_remote_name());
    let mut candidates = Vec::from_iter(repo.symbolic_ref(&format!("{remote}/HEAD"))?);
    let usual = repo.usual_default_branches()?;
    for place in [remote.as_str(), "refs/heads"] {
        candidates.extend(usual.iter().map(|name| format!("{place}/{name}")));
    }
    for candidate in candidates {
        if repo.resolve(&candidate)?.is_some() {
            return Ok(Some(candidate));
        }
    }
    Ok(None)
}
