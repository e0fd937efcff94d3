//! The pull requests that a transaction opens: one for each part of a split, and otherwise one.

use super::{Job, Transaction};
use crate::journal::{Candidate, Part, Place};
use crate::model::{BranchName, ChangeRef, CommitId, Finding, Phase, RuledOut, Stage};

/// A branch to push, with the pull request to open from it.
pub struct Publication<'a> {
    /// Its position in the stack, from 0.
    pub index: usize,
    pub branch: BranchName,
    pub base: BranchName,
    pub head: &'a CommitId,
    pub title: &'a str,
    pub part: Option<&'a Part>,
}

impl Transaction {
    /// A split's parts: those that were checked or, until then, the proposal.
    pub fn parts(&self) -> &[Part] {
        match (self.candidate(), &self.plan.split) {
            (Some(candidate), _) => &candidate.parts,
            (None, Some(split)) => &split.proposal,
            (None, None) => &[],
        }
    }

    /// In the order in which they are opened, and are to be merged.
    pub fn publications<'a>(&self, candidate: &'a Candidate) -> Vec<Publication<'a>> {
        let mut below = self.plan.base_branch.clone();
        let publication = |(index, head)| {
            let part: Option<&Part> = candidate.parts.get(index);
            let branch = part.map_or(self.plan.branch.clone(), |part| self.branch_of(part));
            let base = std::mem::replace(&mut below, branch.clone());
            let title = part.map_or(&candidate.title, |part| &part.title);
            Publication { index, branch, base, head, title, part }
        };
        candidate.heads().into_iter().enumerate().map(publication).collect()
    }

    /// The name goes before the transaction's id, because a marker is trusted only on a branch that
    /// ends in that id.
    pub fn branch_of(&self, part: &Part) -> BranchName {
        let prefix = self.plan.branch.as_str().trim_end_matches(self.id.as_str());
        let branch = format!("{prefix}{}-{}", part.name, self.id).parse();
        branch.unwrap_or_else(|_| self.plan.branch.clone())
    }

    /// The branches that it publishes to.
    pub fn branches(&self) -> Vec<BranchName> {
        match self.parts() {
            [] => vec![self.plan.branch.clone()],
            parts => parts.iter().map(|part| self.branch_of(part)).collect(),
        }
    }

    /// The pull request or branch with which the task goes on. Of a split that is the part that
    /// closes the issue, and each other part is a task of its own.
    pub fn change(&self) -> Option<&ChangeRef> {
        match self.parts() {
            [] => self.opened.last(),
            parts => self.opened.get(parts.iter().position(|part| part.closes)?),
        }
    }

    /// Whether it is a replan or a split that is done.
    pub fn has_replaced(&self) -> bool {
        self.plan.kind.replaces() && self.stage == Stage::Done
    }

    /// The commit that a job's worktree is made at. It has a split's proposal or a replan's kept paths,
    /// even once the base has changed, and the work is then moved there afterwards.
    pub fn worktree_start<'a>(&'a self, job: &'a Job) -> &'a CommitId {
        let given = match job.spec.phase {
            Phase::Split => self.plan.split.as_ref().map(|split| &split.head),
            Phase::ReplanReexecute => self.plan.kept().map(|kept| &kept.commit),
            _ => None,
        };
        given.unwrap_or(&job.spec.start)
    }

    /// The old pull request's findings that are open on a publication. One that came late and has
    /// no place goes to the last.
    pub fn open_findings(&self, candidate: &Candidate, index: usize) -> Vec<Finding> {
        let parts = &candidate.parts;
        let dropped = self.plan.split.as_ref().map_or(&[][..], |split| &split.dropped);
        let last = Place::Part(parts.len().saturating_sub(1));
        let is_here =
            |it: &&Finding| Place::of(it, parts, dropped).unwrap_or(last) == Place::Part(index);
        let own = parts.get(index).into_iter().flat_map(|part| &part.findings);
        own.chain(self.inherited().iter().filter(is_here)).cloned().collect()
    }

    /// What a change that it opened takes over from the old one: its first head, the findings that
    /// are open on it, and those that were ruled out.
    pub fn inheritance(
        &self,
        change: &ChangeRef,
    ) -> Option<(&CommitId, Vec<Finding>, &[RuledOut])> {
        let candidate = self.candidate().filter(|_| self.plan.kind.replaces())?;
        let index = self.opened.iter().position(|opened| opened.is(change))?;
        let ruled_out = candidate.parts.get(index).map_or(&[][..], |part| &part.ruled_out);
        Some((*candidate.heads().get(index)?, self.open_findings(candidate, index), ruled_out))
    }
}
