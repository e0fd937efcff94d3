//! What the journal says of a task's attempts.

use jiff::Timestamp;
use serde::Serialize;

use crate::git::Repo;
use crate::journal::{Effect, Kind, LedgerRow, Outcome, Task, Transaction};
use crate::model::{ChangeRef, CommitId, Evidence, Finding, Stage, TransactionId, Usage};

/// One transaction.
#[derive(Serialize)]
pub struct Attempt {
    pub transaction: TransactionId,
    pub kind: Kind,
    pub execution_attempt: u32,
    pub stage: Stage,
    #[serde(skip)]
    pub subject: String,
    /// The URL or branch of what it replaces or adopts.
    pub source: Option<String>,
    /// Of the old pull request, or in a run, of the run's own reviews.
    pub findings_per_round: Vec<usize>,
    pub replacement: Option<String>,
    pub started: Timestamp,
    pub updated: Timestamp,
    pub reason: Option<String>,
    pub ledger: Vec<LedgerRow>,
    pub validation: Vec<Validation>,
    pub usage: Usage,
}

#[derive(Serialize)]
pub struct Validation {
    pub command: String,
    pub commit: CommitId,
    /// `None` until it has answered.
    pub outcome: Option<Outcome>,
    pub exit_code: Option<i32>,
}

impl Attempt {
    pub fn of(transaction: &Transaction) -> Self {
        let validation = transaction.invocations().filter_map(|invocation| {
            let Effect::Command { commit, command, .. } = &invocation.effect else { return None };
            Some(Validation {
                command: command.clone(),
                commit: commit.clone(),
                outcome: invocation.outcome(),
                exit_code: invocation.answer.as_ref().map(|answer| answer.exit_code),
            })
        });
        let plan = &transaction.plan;
        Self {
            transaction: transaction.id.clone(),
            kind: plan.kind,
            execution_attempt: plan.execution_attempt,
            stage: transaction.stage,
            subject: subject(transaction),
            source: plan.source.as_ref().map(|source| source.change.url.clone()),
            findings_per_round: findings_per_round(transaction),
            replacement: transaction.change.as_ref().map(|change| change.url.clone()),
            started: transaction.started,
            updated: transaction.updated,
            reason: transaction.reason(),
            ledger: transaction.candidate().map(|it| it.ledger.clone()).unwrap_or_default(),
            validation: validation.collect(),
            usage: transaction.usage(),
        }
    }
}

/// Such as "replan of #12 as #15".
pub fn subject(transaction: &Transaction) -> String {
    let name =
        |change: &ChangeRef| change.number.map_or_else(|| change.url.clone(), |it| it.to_string());
    let source = transaction.plan.source.as_ref().map(|source| name(&source.change));
    if let Some((undo, source)) = transaction.plan.undo.as_ref().zip(source.as_ref()) {
        return format!("undo of the replan of {source} as {}", name(&undo.replacement));
    }
    match (transaction.plan.kind, source, transaction.change.as_ref().map(name)) {
        (Kind::Replan, Some(source), Some(change)) => format!("replan of {source} as {change}"),
        (Kind::Replan, Some(source), None) => format!("replan of {source}"),
        (kind, _, Some(change)) => format!("{} on {change}", kind.as_str()),
        (kind, _, None) => kind.as_str().to_owned(),
    }
}

pub fn findings_per_round(transaction: &Transaction) -> Vec<usize> {
    match &transaction.plan.source {
        Some(source) if transaction.plan.kind != Kind::Run => source.findings_per_round.clone(),
        _ => transaction.reviews().iter().map(|review| review.findings.len()).collect(),
    }
}

/// The latest review history that the journal holds, and the change that it is of.
pub fn journaled_reviews<'a>(repo: &Repo, task: &'a Task) -> Option<(&'a ChangeRef, Evidence)> {
    task.transactions.iter().rev().find_map(|transaction| {
        let reviewed = transaction.reviews().iter().flat_map(|review| review.findings.clone());
        let (change, findings): (_, Vec<Finding>) = if transaction.reviews().is_empty() {
            // A clone that fetched only the notes lacks the context.
            let file = repo.file_at(&transaction.plan.context, "findings.json").ok()??;
            (&transaction.plan.source.as_ref()?.change, serde_json::from_slice(&file).ok()?)
        } else {
            (transaction.change.as_ref()?, reviewed.collect())
        };
        Some((change, Evidence::from_stored(findings)))
    })
}
