//! Verifies the bundle from the untrusted CI job. It came from a machine on which
//! an agent and the candidate's own code ran, so any byte of it may be theirs.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::notes_ref;
use crate::config::ProofMode;
use crate::engine::CheckOutcome;
use crate::engine::ProofSummary;
use crate::git::Repo;
use crate::git::objects::Objects;
use crate::journal::{self, Candidate, Effect, Entry, Event, Proof, Task, Transaction};
use crate::model::{CommitId, Error, Result, TransactionId};
use crate::phase::JobView;
use crate::phase::checks::ResultCheck;
use crate::workspace::Workspace;

/// Far beyond any honest job, and little enough to keep in the project's repository for good.
const MOST_ENTRIES: usize = 1000;
const MOST_BYTES: usize = 16 << 20;

/// The events to journal for a bundle, none of which lets anything be published that has not
/// passed the acceptance rules here. An error with exit 1 says why it is refused.
pub fn examine(
    workspace: &Workspace,
    task: &Task,
    id: &TransactionId,
    file: &Path,
) -> Result<Vec<Event>> {
    let tip = workspace.repo.read_bundle(file)?.remove(&notes_ref(&task.id));
    let tip = tip.ok_or_else(|| Error::refused(format!("it has no journal of {}", task.id)))?;
    let mut events = Vec::new();
    for entry in added_entries(&workspace.repo, task, &tip)? {
        if entry.transaction != *id {
            return Err(Error::refused(format!("entry {} is of another transaction", entry.seq)));
        }
        events.extend(admit(entry)?);
    }

    let claimed = fold(task, id, &events)?;
    if is_ready(workspace, &claimed) {
        let ours = check_again(workspace, &claimed)?;
        journal::pin(&workspace.repo, &task.id, &ours.head)?;
        for event in &mut events {
            if let Event::Checked { candidate } = event {
                candidate.clone_from(&ours);
            }
        }
    }
    Ok(events)
}

/// Whether a transaction has an accepted candidate, with a finished proof and no objection to it.
pub fn is_ready(workspace: &Workspace, transaction: &Transaction) -> bool {
    let settings = &workspace.config.replan;
    let is_proved = |summary: ProofSummary<'_>| {
        summary.objections(settings.proof == ProofMode::Require).is_empty()
            && (summary.independent_audit().is_some() || !settings.audit.is_on(|| false))
    };
    let needs_proof = workspace.proves() && !transaction.approved;
    !transaction.stage.is_final()
        && transaction.job().is_some_and(|job| job.is_accepted() && job.number == 0)
        && (!needs_proof || ProofSummary::of(transaction).is_some_and(is_proved))
}

/// The entries that follow ours, all of which must be there unchanged.
fn added_entries(repo: &Repo, task: &Task, tip: &CommitId) -> Result<Vec<Entry>> {
    let unreadable = |why: String| Error::refused(format!("its journal cannot be read: {why}"));
    let text = notes_at(repo, tip).map_err(|error| unreadable(error.message))?;
    let lines: BTreeSet<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let lines: Result<Vec<Value>, _> = lines.into_iter().map(serde_json::from_str).collect();
    let mut lines = lines.map_err(|cause| unreadable(cause.to_string()))?;
    lines.sort_by_key(|line| line["seq"].as_u64());

    let ours = journal::read(repo, &task.id)?.lines();
    let added = lines
        .strip_prefix(&ours[..])
        .ok_or_else(|| Error::refused("its journal does not continue the shared one"))?;
    if added.len() > MOST_ENTRIES {
        return Err(Error::refused(format!("it adds more than {MOST_ENTRIES} entries")));
    }
    let read = |(line, seq): (&Value, u64)| match serde_json::from_value::<Entry>(line.clone()) {
        Ok(entry) if entry.seq == seq && entry.v == journal::VERSION => Ok(entry),
        Ok(_) => Err(unreadable(format!("entry {seq} is missing, doubled or of another version"))),
        Err(cause) => Err(unreadable(cause.to_string())),
    };
    added.iter().zip(task.last_seq + 1..).map(read).collect()
}

fn notes_at(repo: &Repo, tip: &CommitId) -> Result<String> {
    let (objects, mut text) = (Objects::open(repo)?.offline(), String::new());
    for file in objects.files(tip.into())? {
        text += &String::from_utf8_lossy(&objects.read(file.id)?.1);
        text.push('\n');
        if text.len() > MOST_BYTES {
            return Err(Error::refused("it is larger than 16 MiB"));
        }
    }
    Ok(text)
}

/// Only what a job without a token can truly have done. What concerned its machine alone is dropped.
fn admit(entry: Entry) -> Result<Option<Event>> {
    match entry.event {
        Event::Watched { .. } => Ok(None),
        Event::Paused { pause } => {
            Ok(Some(Event::warning(format!("the job stopped: {}", pause.reason))))
        }
        Event::Tested { proof } => {
            Ok(Some(Event::Tested { proof: Proof { from_ci: true, ..proof } }))
        }
        Event::Assigned { spec } if spec.phase.is_nested() => Ok(Some(Event::Assigned { spec })),
        event @ (Event::Invoked {
            effect: Effect::Agent { .. } | Effect::Command { .. } | Effect::Test { .. },
            ..
        }
        | Event::Designed { .. }
        | Event::Compared { .. }
        | Event::Audited { .. }
        | Event::HandedOff { .. }
        | Event::Answered { .. }
        | Event::Implemented { .. }
        | Event::Corrected { .. }
        | Event::Checked { .. }
        | Event::Accepted { .. }
        | Event::Warned { .. }
        | Event::Rejected { .. }
        | Event::Blocked { .. }) => Ok(Some(event)),
        other => {
            let other = serde_json::to_value(other).unwrap_or_default();
            let name = other["effect"]["kind"].as_str().or(other["event"].as_str());
            Err(Error::refused(format!(
                "entry {} ({}) is not the agent's, a check's or the validation's",
                entry.seq,
                name.unwrap_or_default()
            )))
        }
    }
}

/// The transaction as it would be after these events.
fn fold(task: &Task, id: &TransactionId, events: &[Event]) -> Result<Transaction> {
    let mut task = task.clone();
    for event in events.iter().cloned() {
        task.apply(task.next_entry(id, event))
            .map_err(|why| Error::refused(format!("its journal makes no sense: {why}")))?;
    }
    task.transaction(id).cloned().ok_or_else(|| Error::refused("it has no such transaction"))
}

/// The candidate as this machine reads it from the commits and the agent's result.
fn check_again(workspace: &Workspace, claimed: &Transaction) -> Result<Candidate> {
    let view = JobView::current(workspace, claimed)?;
    let result = view.job.result.as_ref().and_then(Value::as_object).cloned();
    let (Some(Candidate { head, .. }), Some(mut result)) = (view.job.candidate(), result) else {
        return Err(Error::refused("it accepts work that has no result"));
    };
    if !workspace.repo.has_commit(head)?
        || workspace.repo.resolve(head.as_str())?.as_ref() != Some(head)
    {
        return Err(Error::refused(format!("it lacks the commit {head}")));
    }
    // Signing off remakes the commits, so the agent may have named another.
    result.insert("head_sha".into(), head.as_str().into());
    let mut check = ResultCheck::new(view, head);
    let outcome = (view.phase().check)(&mut check, Some(&result))?;
    let mut problems = [check.rejections, check.corrections].concat();
    for command in workspace.engine_config()?.commands {
        let tries = claimed.invocations_for(&command.on(head));
        let answer = tries.iter().find(|it| it.is_settled()).and_then(|it| it.answer.as_ref());
        if answer.is_none_or(|it| it.outcome != journal::Outcome::Succeeded || it.exit_code != 0) {
            problems.push(format!("`{}` did not pass on {}", command.text, head.short()));
        }
    }
    match outcome {
        Some(CheckOutcome::Pass(candidate)) if problems.is_empty() => Ok(candidate),
        _ => Err(Error::refused(format!("its candidate fails here:\n{}", problems.join("\n")))),
    }
}
