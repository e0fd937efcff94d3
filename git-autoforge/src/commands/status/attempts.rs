//! What the journal says of a task's attempts.

use jiff::Timestamp;
use serde::Serialize;

use crate::git::Repo;
use crate::journal::{Effect, LedgerRow, Outcome, Task, Transaction, TransactionKind};
use crate::model::{ChangeRef, CommitId, Finding, ReviewHistory, Stage, TransactionId, Usage};

/// One transaction.
#[derive(Serialize)]
pub struct Attempt {
    pub transaction: TransactionId,
    pub kind: TransactionKind,
    pub execution_attempt: u32,
    pub stage: Stage,
    #[serde(skip)]
    pub subject: String,
    /// The URL or branch of what it replaces or adopts.
    #[serde(rename = "source")]
    pub old: Option<String>,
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
            old: plan.old.as_ref().map(|old| old.change.url.clone()),
            findings_per_round: findings_per_round(transaction),
            replacement: transaction.opened.last().map(|change| change.url.clone()),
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
    let old = transaction.plan.old.as_ref().map(|old| name(&old.change));
    let names =
        |changes: Vec<&ChangeRef>| changes.into_iter().map(name).collect::<Vec<_>>().join(", ");
    if let Some((undo, old)) = transaction.plan.undo.as_ref().zip(old.as_ref()) {
        let new = names(undo.replacements.iter().map(|it| &it.change).collect());
        return format!("undo of the {} of {old} as {new}", undo.kind.as_str());
    }
    let (kind, new) = (transaction.plan.kind, names(transaction.opened.iter().collect()));
    match (kind.as_str(), old.filter(|_| kind.replaces()), new.as_str()) {
        (kind, Some(old), "") => format!("{kind} of {old}"),
        (kind, Some(old), new) => format!("{kind} of {old} as {new}"),
        (kind, None, "") => kind.to_owned(),
        (kind, None, change) => format!("{kind} on {change}"),
    }
}

pub fn findings_per_round(transaction: &Transaction) -> Vec<usize> {
    match &transaction.plan.old {
        Some(old) if transaction.plan.kind != TransactionKind::Run => {
            old.findings_per_round.clone()
        }
        _ => transaction.reviews().iter().map(|review| review.findings.len()).collect(),
    }
}

/// The latest review history that the journal holds, and the change that it is of.
pub fn journaled_reviews<'a>(
    repo: &Repo,
    task: &'a Task,
) -> Option<(&'a ChangeRef, ReviewHistory)> {
    task.transactions.iter().rev().find_map(|transaction| {
        let reviewed = transaction.reviews().iter().flat_map(|review| review.findings.clone());
        let (change, findings): (_, Vec<Finding>) = if transaction.reviews().is_empty() {
            // A clone that fetched only the notes lacks the context.
            let file = repo.file_at(&transaction.plan.context, "findings.json").ok()??;
            (&transaction.plan.old.as_ref()?.change, serde_json::from_slice(&file).ok()?)
        } else {
            (transaction.change()?, reviewed.collect())
        };
        Some((change, ReviewHistory::from_stored(findings)))
    })
}
