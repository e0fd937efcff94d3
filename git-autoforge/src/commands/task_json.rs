//! A task as the `--json` documents show it.

use std::path::PathBuf;

use serde::Serialize;

use crate::engine::{FixSummary, ProofSummary};
use crate::journal::{
    Audit, CheckedFinding, CheckedRow, OldTestFile, Part, Proof, Task, Transaction, TransactionKind,
};
use crate::model::{BranchName, CommitId, Error, Finding, PartName, Stage, TaskId, TransactionId};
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
    pub parts: Vec<PartJson>,
    pub dropped: Vec<String>,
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
        // Of a split these are the top of the stack, and only once that is open.
        let change =
            outer.opened.get(outer.parts().len().max(outer.opened.len()).saturating_sub(1));
        Self {
            kind: Some(outer.plan.kind),
            stage: Some(outer.stage),
            transaction: Some(outer.id.clone()),
            execution_attempt: Some(task.execution_attempt()),
            escalation_count: Some(task.escalation_count()),
            review_round: outer.review_round(),
            superseded: task.superseded().into_iter().map(|superseded| superseded.url).collect(),
            branch: change.map(|change| change.branch.clone()).or_else(|| outer.branches().pop()),
            head: outer.head().cloned(),
            pull_request: change
                .filter(|change| change.number.is_some())
                .map(|change| change.url.clone()),
            worktree: existing(StateDirs::WORKTREE),
            context: existing(StateDirs::CONTEXT),
            reason: current.reason(),
            next: current.resume_with().map(|resume_with| current.command_for(resume_with)),
            proof: ProofJson::of(task),
            unsettled: outer.unsettled().to_vec(),
            deferred: task.deferrals().map(|(_, ruling)| ruling.finding.clone()).collect(),
            follow_up: change
                .and_then(|change| task.followed_up(change.number?))
                .map(|it| it.issue.clone()),
            parts: PartJson::all(outer),
            dropped: outer.plan.split.iter().flat_map(|split| split.dropped.clone()).collect(),
            ..unstarted
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct PartJson {
    name: PartName,
    title: String,
    paths: Vec<String>,
    /// By their ids on the old pull request.
    findings: Vec<String>,
    closes: bool,
    /// These two are `None` in a proposal.
    branch: Option<BranchName>,
    head: Option<CommitId>,
    pull_request: Option<String>,
}

impl PartJson {
    pub fn of(part: &Part) -> Self {
        Self {
            name: part.name.clone(),
            title: part.title.clone(),
            paths: part.paths.clone(),
            findings: part.findings.iter().map(|finding| finding.id.clone()).collect(),
            closes: part.closes,
            branch: None,
            head: None,
            pull_request: None,
        }
    }

    fn all(split: &Transaction) -> Vec<Self> {
        let Some(candidate) = split.candidate() else {
            return split.parts().iter().map(Self::of).collect();
        };
        let checked = |(index, part): (usize, &Part)| Self {
            findings: split.open_findings(candidate, index).into_iter().map(|it| it.id).collect(),
            branch: Some(split.branch_of(part)),
            head: Some(part.head.clone()),
            pull_request: split
                .opened
                .get(index)
                .filter(|it| it.number.is_some())
                .map(|it| it.url.clone()),
            ..Self::of(part)
        };
        candidate.parts.iter().enumerate().map(checked).collect()
    }
}

/// Of the latest replan, which in a run may be over already.
pub fn latest_proof(task: &Task) -> Option<ProofSummary<'_>> {
    let latest = task.latest()?;
    let mut related = task.transactions.iter().rev().take_while(|it| it.id != latest.id);
    let mut summary = ProofSummary::of(related.next().unwrap_or(latest))?;
    let published = task.current().and_then(|current| current.published_head.as_ref());
    summary.is_outdated = published.is_some_and(|head| head != summary.head());
    Some(summary)
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ProofJson {
    old_tests: Vec<Row<OldTestFile>>,
    findings: Vec<Row<CheckedFinding>>,
    ledger: Vec<CheckedRow>,
    copied: Option<u8>,
    audit: Option<AuditJson>,
}

#[derive(Clone, Debug, Serialize)]
struct Row<T> {
    #[serde(flatten)]
    row: T,
    /// The commit of the fix that it is about, if it is not about a replacement.
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<CommitId>,
}

#[derive(Clone, Debug, Serialize)]
struct AuditJson {
    passed: bool,
    #[serde(flatten)]
    audit: Audit,
}

impl ProofJson {
    /// That of the latest replan, followed by those of a run's fixes.
    fn of(task: &Task) -> Option<Self> {
        let mut json = None;
        if let Some(summary) = latest_proof(task) {
            let audit = summary.independent_audit().cloned();
            json.insert(Self {
                ledger: summary.proof.ledger.clone(),
                copied: summary.proof.likeness.copied,
                audit: audit.map(|audit| AuditJson { passed: audit.passed(), audit }),
                ..Self::default()
            })
            .add(summary.proof, None);
        }
        for fix in task.current()?.standing_fixes().filter_map(FixSummary::of) {
            json.get_or_insert_default().add(fix.proof, Some(&fix.candidate.head));
        }
        json
    }

    fn add(&mut self, proof: &Proof, fix: Option<&CommitId>) {
        let Proof { old_tests, findings, .. } = proof.clone();
        self.old_tests.extend(old_tests.into_iter().map(|row| Row { row, fix: fix.cloned() }));
        self.findings.extend(findings.into_iter().map(|row| Row { row, fix: fix.cloned() }));
    }
}
