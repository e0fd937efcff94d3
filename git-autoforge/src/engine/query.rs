//! Reads of the world. Each changes nothing, and is cached under its argument until the next action.

use serde_json::Value;

use super::{CheckedResult, Flow, LateReviews, Ports, State, Step};
use crate::forge::discussion::Thread;
use crate::forge::{BaseTip, ChangeStatus, Comment, Issue, PullRequest};
use crate::git::merges::Merge;
use crate::journal::{Answer, Candidate, Transaction};
use crate::model::{BranchName, ChangeRef, CommitId, InvocationId, PrNumber, Result};

/// Most cost a call to the forge, so a decision asks only for those it needs.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    AgentName { job: usize },
    WantsDesign,
    WantsAudit,
    Tampering(Value),
    Violations(CommitId),
    Status(ChangeRef),
    BranchHead(BranchName),
    OpenPullRequestsAbout(PrNumber),
    PullRequestsOnto(BranchName),
    PullRequestsFrom(BranchName),
    Comments(PrNumber),
    IssuesAfter(PrNumber),
    Threads(PrNumber),
    StateChanges(PrNumber),
    LateReviews,
}

impl Query {
    /// Whether it is quick, and so is still made after an interruption.
    pub fn is_quick(&self) -> bool {
        matches!(
            self,
            Self::AgentName { .. } | Self::WantsDesign | Self::WantsAudit | Self::Tampering(_)
        )
    }
}

type Cache<Argument, Answer> = Vec<(Argument, Answer)>;

/// What has been learnt since the last action.
#[derive(Debug, Default)]
pub struct Observations {
    agent_names: Cache<usize, Option<String>>,
    wants_design: Cache<(), bool>,
    wants_audit: Cache<(), bool>,
    tampering: Cache<Value, Vec<String>>,
    violations: Cache<CommitId, Vec<String>>,
    statuses: Cache<ChangeRef, ChangeStatus>,
    branch_heads: Cache<BranchName, Option<CommitId>>,
    open_pull_requests_about: Cache<PrNumber, Vec<PullRequest>>,
    pull_requests_onto: Cache<BranchName, Vec<PullRequest>>,
    pull_requests_from: Cache<BranchName, Vec<PullRequest>>,
    comments: Cache<PrNumber, Vec<Comment>>,
    issues_after: Cache<PrNumber, Vec<Issue>>,
    threads: Cache<PrNumber, Vec<Thread>>,
    state_changes: Cache<PrNumber, usize>,
    late_reviews: Cache<(), LateReviews>,
    /// What [`Step::Collect`] gave.
    pub collected: Cache<InvocationId, Option<Answer>>,
    /// What [`Step::CheckResult`] gave, by the job's number.
    pub checked: Cache<usize, CheckedResult>,
    /// What [`Step::FindNewBase`] gave.
    pub new_base: Option<Option<BaseTip>>,
    /// What [`Step::MoveToNewBase`] gave, by the base.
    pub on_new_base: Cache<CommitId, Merge<Candidate>>,
    /// Whether [`Step::Watch`] has just taken its snapshot, so that there is nothing to compare yet.
    pub has_fresh_snapshot: bool,
}

impl Observations {
    pub fn read(
        &mut self,
        query: Query,
        transaction: &Transaction,
        ports: Ports<'_>,
    ) -> Result<()> {
        let Ports { forge, executor, tamper, .. } = ports;
        match query {
            Query::AgentName { job } => {
                self.agent_names.push((job, executor.agent_name(transaction)?))
            }
            Query::WantsDesign => self.wants_design.push(((), executor.wants_design(transaction))),
            Query::WantsAudit => self.wants_audit.push(((), executor.wants_audit(transaction))),
            Query::Tampering(it) => self.tampering.push((it.clone(), tamper.changes_since(&it)?)),
            Query::Violations(it) => self.violations.push((it, executor.violations(transaction)?)),
            Query::Status(it) => self.statuses.push((it.clone(), forge.status(&it)?)),
            Query::BranchHead(it) => self.branch_heads.push((it.clone(), forge.branch_head(&it)?)),
            Query::OpenPullRequestsAbout(it) => {
                self.open_pull_requests_about.push((it, forge.open_pull_requests_about(it.0)?))
            }
            Query::PullRequestsOnto(it) => {
                self.pull_requests_onto.push((it.clone(), forge.pull_requests_onto(&it)?))
            }
            Query::PullRequestsFrom(it) => {
                self.pull_requests_from.push((it.clone(), forge.pull_requests_from(&it)?))
            }
            Query::LateReviews => self.late_reviews.push(((), executor.late_reviews(transaction)?)),
            Query::Comments(it) => self.comments.push((it, forge.comments(it)?)),
            Query::IssuesAfter(it) => {
                let mut issues = Vec::new();
                for login in &transaction.logins {
                    issues.extend(forge.issues_after(it, login.as_deref())?);
                }
                issues.sort_by_key(|issue| issue.number);
                issues.dedup_by_key(|issue| issue.number);
                self.issues_after.push((it, issues))
            }
            Query::Threads(it) => self.threads.push((it, forge.threads(it)?)),
            Query::StateChanges(it) => self.state_changes.push((it, forge.state_changes(it)?)),
        }
        Ok(())
    }

    pub fn found_tampering(&self) -> bool {
        self.tampering.iter().any(|(_, changes)| !changes.is_empty())
    }
}

fn cached<'a, A: PartialEq + Clone, T>(
    cache: &'a Cache<A, T>,
    argument: &A,
    step: impl FnOnce(A) -> Step,
) -> Flow<&'a T> {
    let known = cache.iter().find(|(known, _)| known == argument);
    known.map(|(_, answer)| answer).ok_or_else(|| step(argument.clone()))
}

fn query<A>(query: impl FnOnce(A) -> Query) -> impl FnOnce(A) -> Step {
    |argument| Step::Query(query(argument))
}

/// Each gives the answer, or else the step that gets it.
impl<'a> State<'a> {
    pub(super) fn agent_name(self, job: usize) -> Flow<&'a Option<String>> {
        cached(&self.observations.agent_names, &job, query(|job| Query::AgentName { job }))
    }

    pub fn wants_design(self) -> Flow<bool> {
        cached(&self.observations.wants_design, &(), query(|()| Query::WantsDesign)).copied()
    }

    pub fn wants_audit(self) -> Flow<bool> {
        cached(&self.observations.wants_audit, &(), query(|()| Query::WantsAudit)).copied()
    }

    pub(super) fn tampering(self, snapshot: &Value) -> Flow<&'a Vec<String>> {
        cached(&self.observations.tampering, snapshot, query(Query::Tampering))
    }

    pub(super) fn violations(self, candidate: &CommitId) -> Flow<&'a Vec<String>> {
        cached(&self.observations.violations, candidate, query(Query::Violations))
    }

    pub fn status(self, change: &ChangeRef) -> Flow<&'a ChangeStatus> {
        cached(&self.observations.statuses, change, query(Query::Status))
    }

    pub(super) fn is_on_branch(self, commit: &CommitId, branch: &BranchName) -> Flow<bool> {
        let head = cached(&self.observations.branch_heads, branch, query(Query::BranchHead))?;
        Ok(head.as_ref() == Some(commit))
    }

    /// Those that mention the change, and maybe others. A plain branch has none.
    pub fn open_pull_requests_about(self, change: &ChangeRef) -> Flow<&'a [PullRequest]> {
        let Some(number) = &change.number else { return Ok(&[]) };
        let cache = &self.observations.open_pull_requests_about;
        Ok(cached(cache, number, query(Query::OpenPullRequestsAbout))?)
    }

    pub(super) fn pull_requests_onto(self, branch: &BranchName) -> Flow<&'a Vec<PullRequest>> {
        cached(&self.observations.pull_requests_onto, branch, query(Query::PullRequestsOnto))
    }

    pub(super) fn pull_requests_from(self, branch: &BranchName) -> Flow<&'a Vec<PullRequest>> {
        cached(&self.observations.pull_requests_from, branch, query(Query::PullRequestsFrom))
    }

    pub(super) fn comments(self, number: PrNumber) -> Flow<&'a Vec<Comment>> {
        cached(&self.observations.comments, &number, query(Query::Comments))
    }

    /// Oldest first. They include all that the transaction's holders have opened.
    pub(super) fn issues_after(self, number: PrNumber) -> Flow<&'a Vec<Issue>> {
        cached(&self.observations.issues_after, &number, query(Query::IssuesAfter))
    }

    pub fn threads(self, number: PrNumber) -> Flow<&'a Vec<Thread>> {
        cached(&self.observations.threads, &number, query(Query::Threads))
    }

    pub fn state_changes(self, number: PrNumber) -> Flow<usize> {
        cached(&self.observations.state_changes, &number, query(Query::StateChanges)).copied()
    }

    pub fn late_reviews(self) -> Flow<&'a LateReviews> {
        cached(&self.observations.late_reviews, &(), query(|()| Query::LateReviews))
    }

    pub(super) fn collected(self, invocation: &InvocationId) -> Flow<&'a Option<Answer>> {
        cached(&self.observations.collected, invocation, Step::Collect)
    }

    /// `None` once the journal has it.
    pub(super) fn new_base(self) -> Flow<Option<&'a BaseTip>> {
        let found = self.observations.new_base.as_ref().ok_or(Step::FindNewBase)?;
        Ok(found.as_ref().filter(|tip| tip.branch != self.transaction.plan.base_branch))
    }

    pub(super) fn on_new_base(self) -> Flow<&'a Merge<Candidate>> {
        cached(&self.observations.on_new_base, &self.transaction.base, |_| Step::MoveToNewBase)
    }

    pub(super) fn checked_result(self, job: usize) -> Flow<&'a CheckedResult> {
        cached(&self.observations.checked, &job, |job| Step::CheckResult { job })
    }
}
