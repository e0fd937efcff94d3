//! What an agent is given and asked for in each phase, and the checks on its result.
//!
//! A phase is one folder with a [`PhaseSpec`]. `job/` runs any phase from its spec alone.

mod audit;
pub mod checks;
mod claims;
mod context;
mod design;
mod fix;
mod implement;
mod issues;
mod merges;
mod replan;
mod request;
pub mod review;
pub mod split;

pub use context::{Context, ContextFile};
pub use design::{MAX_DESIGN_CHARS, design_is_too_long};
pub use fix::FixWork;
pub use issues::IssueReader;
pub use review::comment::declined_in_review;
use serde_json::Value;

use self::checks::ResultCheck;
use crate::agent::Role;
use crate::agent::result::Object;
use crate::engine::CheckOutcome;
use crate::journal::{Candidate, Job, Transaction};
use crate::model::{CommitId, Error, Phase, Result};
use crate::workspace::Workspace;

/// The macros that every phase's prompt can import as `shared`.
pub const SHARED_PROMPT: &str = include_str!("shared.md");

pub struct PhaseSpec {
    /// Whose settings choose and confine the agent.
    pub role: Role,
    pub checkout: Checkout,
    pub old_attempt: OldAttempt,
    /// All that the agent may see, in its prompt or its context folder, besides `request.json`.
    pub context: &'static [ContextFile],
    pub prompt: &'static str,
    /// What a person who does the phase is asked to do, after "read the prompt, ".
    pub by_hand: &'static str,
    /// A successful result, with the fields that are only echoed filled in.
    pub template: fn(JobView<'_>) -> Value,
    /// Notes every problem of the work, and of its result if there is one that claims success.
    /// What it returns counts only if it noted none.
    pub check: fn(&mut ResultCheck<'_>, Option<&Object>) -> Result<Option<CheckOutcome>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checkout {
    /// Its commits are the job's work.
    Kept,
    /// It is made afresh for each run, and nothing in it is used.
    Disposable,
    /// It is that of the job that follows, and changes to it are discarded.
    Borrowed,
}

/// How much the prompt and `request.json` show of the work that was reviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OldAttempt {
    /// Not even its branch or commit.
    Hidden,
    /// Its reviews, without the code that they quote.
    WithoutCode,
    Shown,
}

impl PhaseSpec {
    pub fn of(phase: Phase) -> &'static Self {
        match phase {
            Phase::Design => &design::SPEC,
            Phase::ReplanReexecute => &replan::SPEC,
            Phase::Implement => &implement::SPEC,
            Phase::Review => &review::SPEC,
            Phase::Fix => &fix::SPEC,
            Phase::Audit => &audit::SPEC,
            Phase::Split => &split::SPEC,
        }
    }

    /// Whether nothing in its worktree is used.
    pub fn is_disposable(&self) -> bool {
        self.checkout != Checkout::Kept
    }
}

/// A job, with what surrounds it.
#[derive(Clone, Copy)]
pub struct JobView<'a> {
    pub workspace: &'a Workspace,
    pub transaction: &'a Transaction,
    pub job: &'a Job,
}

impl<'a> JobView<'a> {
    pub fn current(workspace: &'a Workspace, transaction: &'a Transaction) -> Result<Self> {
        let job = transaction.job();
        let job = job.ok_or_else(|| Error::usage(format!("{} has no job", transaction.task)))?;
        Ok(Self { workspace, transaction, job })
    }

    pub fn phase(self) -> &'static PhaseSpec {
        PhaseSpec::of(self.job.spec.phase)
    }

    /// The commits whose history is not this job's work, and is not held against it: where it
    /// started, and the base.
    pub fn published(self, head: &CommitId) -> Result<Vec<CommitId>> {
        let (Workspace { repo, connection, .. }, spec) = (self.workspace, &self.job.spec);
        let mut published = vec![spec.start.clone(), spec.base.clone()];
        published.dedup();
        // A person may have merged a newer base than the job was given.
        if repo.adds_a_merge(&published, head)? {
            let tip = connection.find_base(repo, &self.transaction.plan.base_branch)?;
            published.extend(tip.map(|tip| tip.commit));
        }
        Ok(published)
    }

    /// As [`Self::published`], but a replan's commit with the kept paths goes out with its work.
    pub fn already_out(self, head: &CommitId) -> Result<Vec<CommitId>> {
        let mut published = self.published(head)?;
        published[0].clone_from(self.job.builds_on());
        Ok(published)
    }

    /// The candidate, once its commits have been made again on the job's start and end in `head`.
    pub fn moved(self, candidate: &Candidate, head: CommitId) -> Result<Candidate> {
        if candidate.parts.is_empty() {
            return Ok(candidate.moved_to(&[head]));
        }
        let commits = self.workspace.repo.commits_between(&self.job.spec.start, &head)?;
        Ok(candidate.moved_to(&Vec::from_iter(commits.iter().map(|it| it.id.to_commit_id()))))
    }

    /// The job's context, without what its phase may not see.
    pub fn load_context(self) -> Result<Context> {
        let (repo, wanted) = (&self.workspace.repo, self.phase().context);
        let mut context = Context::load_only(repo, &self.job.spec.context, wanted)?;
        if let Some(fresh) = &self.transaction.fresh_issue {
            context.issue = Context::load_only(repo, fresh, &[ContextFile::Issue])?.issue;
        }
        Ok(context)
    }

    /// The replan's design, if there is one and the phase may see it.
    pub fn design(self) -> Option<&'a str> {
        let may_see = self.phase().context.contains(&ContextFile::Design);
        self.transaction.design.text.as_deref().filter(|_| may_see)
    }
}
