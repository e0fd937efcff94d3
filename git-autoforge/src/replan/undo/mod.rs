//! Undoing a replan or a split: a transaction of its own, which only reopens, comments and closes.

mod steps;

pub use steps::next_step;

use crate::forge::{ChangeStatus, PrState};
use crate::journal::{
    self, Effect, Event, Invocation, JobSpec, Journal, OldChange, Options, Plan, Replacement, Task,
    Topic, Transaction, TransactionKind, UndoPlan,
};
use crate::model::text::shell_word;
use crate::model::{ChangeRef, CommitId, Error, Result, Stage};
use crate::workspace::Workspace;

/// The replan or split to undo: the latest that published something and, if `wanted` names a pull
/// request or a branch, involves that one. It may be undone already, so that repeating the command
/// never undoes a second. `command` is the one that the user typed.
pub fn chosen<'a>(
    task: &'a Task,
    command: TransactionKind,
    wanted: Option<&str>,
) -> Result<&'a Transaction> {
    let has_published = |it: &&Transaction| it.plan.kind.replaces() && !it.opened.is_empty();
    let all: Vec<_> = task.transactions.iter().filter(has_published).collect();
    let is_named = |it: &&Transaction| {
        wanted.is_some_and(|name| it.changes().chain(&it.opened).any(|it| it.is_called(name)))
    };
    let Some(index) = all.iter().rposition(is_named).or(all.len().checked_sub(1)) else {
        return Err(Error::refused(format!(
            "{} has no {} to undo: none has published a replacement",
            task.id,
            command.as_str()
        ))
        .with_next(format!("git autoforge status {}", task.id)));
    };
    let (chosen, stands) = (all[index], |it: &&&Transaction| it.stage != Stage::Undone);
    let undo = |it: &Transaction| {
        format!(
            "git autoforge {} --undo {}",
            it.plan.kind.as_str(),
            shell_word(&it.opened[0].name())
        )
    };
    match all[index + 1..].iter().rfind(stands).filter(|_| chosen.stage != Stage::Undone) {
        Some(later) => Err(Error::refused(format!(
            "{} has been replaced again since, by {}; undo that {} first",
            task.id,
            ChangeRef::urls(&later.opened),
            later.plan.kind.as_str()
        ))
        .with_next(undo(later))),
        None if chosen.plan.kind != command => Err(Error::usage(format!(
            "that was a {}, not a {}",
            chosen.plan.kind.as_str(),
            command.as_str()
        ))
        .with_next(undo(chosen))),
        None => Ok(chosen),
    }
}

/// An undo that is planned and not yet journaled.
pub struct PreparedUndo {
    plan: Plan,
    /// What it will do, for the user to agree to.
    pub summary: String,
}

/// `None` if it is undone already. `base` is the head of the base branch.
pub fn prepare(
    workspace: &Workspace,
    done: &Transaction,
    wanted: Option<&str>,
    base: CommitId,
    force: bool,
) -> Result<Option<PreparedUndo>> {
    let (Some(old_change), Some(candidate)) = (&done.plan.old, done.candidate()) else {
        return Err(Error::unavailable("the journal's plan has no old pull request"));
    };
    if done.stage == Stage::Undone {
        return Ok(None);
    }
    let (forge, kind) = (workspace.connection.forge(), done.plan.kind);
    let old = forge.status(&old_change.change)?;
    let state_changes =
        |change: &ChangeRef| change.number.map_or(Ok(0), |number| forge.state_changes(number));
    let (mut replacements, mut states, mut notes) = (Vec::new(), Vec::new(), String::new());
    for (change, published) in done.opened.iter().zip(candidate.heads()) {
        let new = forge.status(change)?;
        if new.state == PrState::Merged {
            return Err(Error::refused(steps::was_merged(change, kind))
                .with_next(format!("git autoforge status {}", done.task)));
        }
        if let Some(head) = steps::new_head(&new, Some(published)) {
            if !force {
                let name = shell_word(wanted.unwrap_or(done.task.as_str()));
                return Err(Error::paused(steps::gained_commits(change, head))
                    .with_next(format!("git autoforge {} --undo {name} --force", kind.as_str())));
            }
            notes += &format!(" The commits that it has gained stay on {}.", change.branch);
        }
        states.push((change, new.state));
        replacements.push(Replacement {
            change: change.clone(),
            head: new.newest_head().cloned(),
            state_changes: state_changes(change)?,
        });
    }
    let undo = UndoPlan { transaction: done.id.clone(), kind, replacements };
    let old_change = OldChange {
        head: old.newest_head().unwrap_or(&old_change.head).clone(),
        state_changes: state_changes(&old_change.change)?,
        diagnosis: None,
        ..old_change.clone()
    };
    let summary = summary(&old_change, &old, &states) + &notes + &told_to_move(done);
    let without_findings =
        |spec| JobSpec { finding_ids: Vec::new(), ruled_out: Vec::new(), ..spec };
    let plan = Plan {
        kind: TransactionKind::Undo,
        parent: None,
        holder: workspace.holder(workspace.connection.viewer()?)?,
        old: Some(old_change),
        base,
        reason: format!("the user asked to undo the {} {}", kind.as_str(), done.id),
        execution_attempt: done.plan.earlier_escalations.saturating_add(1),
        spec: done.plan.spec.clone().map(without_findings),
        settings: workspace.settings.clone(),
        options: Options::default(),
        proof: Default::default(),
        undo: Some(undo),
        split: None,
        ..done.plan.clone()
    };
    Ok(Some(PreparedUndo { plan, summary }))
}

impl PreparedUndo {
    /// Journals it. The caller holds the task's lock, and drives the undo next.
    pub fn begin(self, workspace: &Workspace, journal: &mut Journal<'_>) -> Result<()> {
        let (task, plan) = (journal.task().id.clone(), self.plan);
        let (id, _) = journal::name_transaction(
            &task,
            TransactionKind::Undo,
            &workspace.config.publish.branch_prefix,
        )?;
        let heads = plan.old.iter().map(|old_change| &old_change.head);
        let replacements = plan.undo.iter().flat_map(|undo| &undo.replacements);
        let heads = heads.chain(replacements.flat_map(|it| &it.head));
        for commit in heads.chain([&plan.base]) {
            if workspace.repo.has_commit(commit)? {
                journal::pin(&workspace.repo, &task, commit)?;
            }
        }
        journal.record(&id, Event::Prepared { plan: Box::new(plan) })?;
        journal.share()
    }
}

fn summary(old_change: &OldChange, old: &ChangeStatus, new: &[(&ChangeRef, PrState)]) -> String {
    let name = &old_change.change.url;
    if old_change.change.number.is_none() {
        let other = ChangeRef::urls(new.iter().map(|(change, _)| *change));
        let replace = if new.len() == 1 { "replaces" } else { "replace" };
        let gone = match old.state {
            PrState::Closed => format!(
                "\n{name} has been deleted; `git branch {} {}` brings it back.",
                shell_word(name),
                old_change.head
            ),
            _ => String::new(),
        };
        return format!(
            "Undoing will record that {other} no longer {replace} {name}. No branch is changed.{gone}"
        );
    }
    let reopen = match old.state {
        PrState::Closed => format!("reopen {name}"),
        PrState::Open => format!("leave {name} open"),
        PrState::Merged => format!("leave {name} merged"),
    };
    let close = |(ChangeRef { url, .. }, state): &(&ChangeRef, PrState)| match state {
        PrState::Open => format!("close {url} with a comment"),
        _ => format!("comment on {url}, which is closed already"),
    };
    let closes: Vec<_> = new.iter().rev().map(close).collect();
    format!("Undoing will {reopen}, then {}. Nothing is deleted.", closes.join(", then "))
}

/// The pull requests that were stacked on the old one may have moved since.
fn told_to_move(done: &Transaction) -> String {
    let line = |it: &Invocation| match it.effect {
        Effect::Comment { number, topic: Topic::Stacked, .. } if it.succeeded() => {
            Some(format!("\n{number} was told to move to the replacement, so tell its author."))
        }
        _ => None,
    };
    done.invocations().filter_map(line).collect()
}
