//! A task as the `--json` documents show it.

use std::path::PathBuf;

use serde::Serialize;

use crate::engine::ProofSummary;
use crate::journal::{Audit, CheckedFinding, CheckedRow, OldTestFile, Task, TransactionKind};
use crate::model::{BranchName, CommitId, Error, Finding, Stage, TaskId, TransactionId};
use crate::state_dirs::StateDirs;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub task: Option<TaskId>,
    pub kind: Option<TransactionKind>,
    pub stage: Option<Stage>,
    pub transaction: Option<TransactionId>,
    pub execution_attempt: Option<u32>,
    pub escalation_count: Option<u32>,
    pub review_round: Option<usize>,
    pub superseded: Vec<String>,
    pub branch: Option<BranchName>,
    pub head: Option<CommitId>,
    pub pull_request: Option<String>,
    pub worktree: Option<PathBuf>,
    pub context: Option<PathBuf>,
    pub reason: Option<String>,
    pub next: Option<String>,
    pub proof: Option<ProofJson>,
    pub unsettled: Vec<String>,
    pub deferred: Vec<Finding>,
    pub follow_up: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl Summary {
    pub fn of(task: &Task, state_dirs: &StateDirs) -> Self {
        let unstarted = Self { task: Some(task.id.clone()), ..Self::default() };
        let (Some(outer), Some(current)) = (task.latest(), task.current()) else {
            return unstarted;
        };
        // A run whose replan is in progress is still on the old pull request, but the work is the replan's.
        let dir = current.main_job().map(|job| state_dirs.job(&task.id, &current.id, job.number));
        let existing = |name| dir.as_ref().map(|dir| dir.join(name)).filter(|path| path.exists());
        let change = outer.change();
        Self {
            kind: Some(outer.plan.kind),
            stage: Some(outer.stage),
            transaction: Some(outer.id.clone()),
            execution_attempt: Some(task.execution_attempt()),
            escalation_count: Some(task.escalation_count()),
            review_round: outer.review_round(),
            superseded: task.superseded().into_iter().map(|superseded| superseded.url).collect(),
            branch: Some(change.map_or(&outer.plan.branch, |change| &change.branch).clone()),
            head: outer.head().cloned(),
            pull_request: change
                .filter(|change| change.number.is_some())
                .map(|change| change.url.clone()),
            worktree: existing(StateDirs::WORKTREE),
            context: existing(StateDirs::CONTEXT),
            reason: current.reason(),
            next: current.resume_with().map(|resume_with| current.command_for(resume_with)),
            proof: latest_proof(task).map(ProofJson::of),
            unsettled: outer.unsettled().to_vec(),
            deferred: task.deferrals().map(|(_, ruling)| ruling.finding.clone()).collect(),
            follow_up: change
                .and_then(|change| task.followed_up(change.number?))
                .map(|it| it.issue.clone()),
            ..unstarted
        }
    }
}

/// Of the latest replan, which in a run may be over already.
pub fn latest_proof(task: &Task) -> Option<ProofSummary<'_>> {
    let latest = task.latest()?;
    let mut related = task.transactions.iter().rev().take_while(|it| it.id != latest.id);
    ProofSummary::of(related.next().unwrap_or(latest))
}

#[derive(Clone, Debug, Serialize)]
pub struct ProofJson {
    old_tests: Vec<OldTestFile>,
    findings: Vec<CheckedFinding>,
    ledger: Vec<CheckedRow>,
    copied: Option<u8>,
    audit: Option<AuditJson>,
}

#[derive(Clone, Debug, Serialize)]
struct AuditJson {
    passed: bool,
    #[serde(flatten)]
    audit: Audit,
}

impl ProofJson {
    fn of(summary: ProofSummary<'_>) -> Self {
        Self {
            old_tests: summary.proof.old_tests.clone(),
            findings: summary.proof.findings.clone(),
            ledger: summary.proof.ledger.clone(),
            copied: summary.proof.likeness.copied,
            audit: summary
                .audit
                .map(|audit| AuditJson { passed: audit.passed(), audit: audit.clone() }),
        }
    }
}
