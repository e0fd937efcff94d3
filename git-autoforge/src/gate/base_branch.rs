//! Commits that the base repository's default branch already has. A push to a fork that is behind
//! sends them too, but they are not the pusher's to change.

use std::collections::HashSet;

use super::{Violation, ViolationKind};
use crate::git::Span;
use crate::git::objects::{Commit, ObjectId, Objects};
use crate::model::Result;

#[derive(Default)]
pub struct BaseBranch {
    /// Such as `upstream/main`.
    name: String,
    commits: HashSet<ObjectId>,
}

impl BaseBranch {
    /// `commits` are those of `span`, whose tips are commits.
    pub fn of(objects: &Objects, remote: &str, span: &Span, commits: &[Commit]) -> Result<Self> {
        let Some(branch) = objects.repo().default_branch(remote)? else {
            return Ok(Self::default());
        };
        let hidden = [&span.hidden[..], &[branch.id]].concat();
        let mut commits: HashSet<_> = commits.iter().map(|commit| commit.id).collect();
        for own in objects.commits(&span.tips, &hidden)? {
            commits.remove(&own.id);
        }
        Ok(Self { name: branch.name.trim_start_matches("refs/remotes/").to_owned(), commits })
    }

    pub fn has(&self, commit: ObjectId) -> bool {
        self.commits.contains(&commit)
    }

    /// What remains of a finding in one of its commits. A keyword has already closed its issue. A
    /// secret still counts, because the fork may have more readers than the base.
    pub fn restate(&self, finding: Violation) -> Option<Violation> {
        (finding.kind == ViolationKind::Secret).then(|| Violation {
            problem: format!("{}, which is already on {}", finding.problem, self.name),
            remedy: "ask its owner to revoke it, then exempt it",
            already_on: Some(self.name.clone()),
            ..finding
        })
    }
}
