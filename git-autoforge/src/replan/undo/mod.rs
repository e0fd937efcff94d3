//! Undoing a replan: a transaction of its own, which only reopens, comments and closes.

mod steps;

pub use steps::next_step;

use crate::forge::{ChangeStatus, PrState};
use crate::journal::{
    self, Effect, Event, Invocation, JobSpec, Journal, OldChange, Options, Plan, Task, Topic,
    Transaction, TransactionKind, UndoPlan,
};
use crate::model::text::shell_word;
use crate::model::{ChangeRef, CommitId, Error, Result, Stage};
use crate::workspace::Workspace;

/// The replan to undo: the latest that published a replacement and, if `wanted` names a pull request
/// or a branch, involves that one. It may be undone already, so that repeating the command never
/// undoes a second.
pub fn chosen_replan<'a>(task: &'a Task, wanted: Option<&str>) -> Result<&'a Transaction> {
    let has_published =
        |it: &&Transaction| it.plan.kind == TransactionKind::Replan && it.change().is_some();
    let replans: Vec<_> = task.transactions.iter().filter(has_published).collect();
    let is_named =
        |it: &&Transaction| wanted.is_some_and(|name| it.changes().any(|it| it.is_called(name)));
    let Some(index) = replans.iter().rposition(is_named).or(replans.len().checked_sub(1)) else {
        return Err(Error::refused(format!(
            "{} has no replan to undo: none has published a replacement",
            task.id
        ))
        .with_next(format!("git autoforge status {}", task.id)));
    };
    let (chosen, stands) = (replans[index], |it: &&&Transaction| it.stage != Stage::Undone);
    let later = replans[index + 1..].iter().rfind(stands).and_then(|it| it.change());
    match later.filter(|_| chosen.stage != Stage::Undone) {
        None => Ok(chosen),
        Some(later) => Err(Error::refused(format!(
            "{} has been replanned again since, as {}; undo that replan first",
            task.id, later.url
        ))
        .with_next(format!("git autoforge replan --undo {}", shell_word(&later.name())))),
    }
}

/// An undo that is planned and not yet journaled.
pub struct PreparedUndo {
    plan: Plan,
    /// What it will do, for the user to agree to.
    pub summary: String,
}

/// `None` if the replan is undone already. `base` is the head of the base branch.
pub fn prepare(
    workspace: &Workspace,
    task: &Task,
    wanted: Option<&str>,
    base: CommitId,
    force: bool,
) -> Result<Option<PreparedUndo>> {
    let replan = chosen_replan(task, wanted)?;
    let (Some(old_change), Some(replacement)) = (&replan.plan.old, replan.change()) else {
        return Err(Error::unavailable("the journal's plan has no old pull request"));
    };
    if replan.stage == Stage::Undone {
        return Ok(None);
    }
    let forge = workspace.connection.forge();
    let (old, new) = (forge.status(&old_change.change)?, forge.status(replacement)?);
    if new.state == PrState::Merged {
        return Err(Error::refused(steps::was_merged(replacement))
            .with_next(format!("git autoforge status {}", task.id)));
    }
    let gained = steps::new_head(&new, replan.published_head.as_ref());
    if let Some(head) = gained.filter(|_| !force) {
        let name = shell_word(wanted.unwrap_or(task.id.as_str()));
        return Err(Error::paused(steps::gained_commits(replacement, head))
            .with_next(format!("git autoforge replan --undo {name} --force")));
    }
    let state_changes =
        |change: &ChangeRef| change.number.map_or(Ok(0), |number| forge.state_changes(number));
    let undo = UndoPlan {
        replan: replan.id.clone(),
        replacement: replacement.clone(),
        head: new.newest_head().cloned(),
        state_changes: state_changes(replacement)?,
    };
    let old_change = OldChange {
        head: old.newest_head().unwrap_or(&old_change.head).clone(),
        state_changes: state_changes(&old_change.change)?,
        diagnosis: None,
        ..old_change.clone()
    };
    let mut summary = summary(&old_change, &old, replacement, &new);
    if gained.is_some() {
        summary += &format!(" The commits that it has gained stay on {}.", replacement.branch);
    }
    summary += &told_to_move(replan);
    let without_findings =
        |spec| JobSpec { finding_ids: Vec::new(), ruled_out: Vec::new(), ..spec };
    let plan = Plan {
        kind: TransactionKind::Undo,
        parent: None,
        holder: workspace.holder(workspace.connection.viewer()?)?,
        old: Some(old_change),
        base,
        reason: format!("the user asked to undo the replan {}", replan.id),
        execution_attempt: replan.plan.earlier_escalations.saturating_add(1),
        spec: replan.plan.spec.clone().map(without_findings),
        settings: workspace.settings.clone(),
        options: Options::default(),
        proof: Default::default(),
        undo: Some(undo),
        ..replan.plan.clone()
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
        let heads = heads.chain(plan.undo.iter().flat_map(|undo| &undo.head));
        for commit in heads.chain([&plan.base]) {
            if workspace.repo.has_commit(commit)? {
                journal::pin(&workspace.repo, &task, commit)?;
            }
        }
        journal.record(&id, Event::Prepared { plan: Box::new(plan) })?;
        journal.share()
    }
}

fn summary(
    old_change: &OldChange,
    old: &ChangeStatus,
    replacement: &ChangeRef,
    new: &ChangeStatus,
) -> String {
    let (name, other) = (&old_change.change.url, &replacement.url);
    if replacement.number.is_none() {
        let gone = match old.state {
            PrState::Closed => format!(
                "\n{name} has been deleted; `git branch {} {}` brings it back.",
                shell_word(name),
                old_change.head
            ),
            _ => String::new(),
        };
        return format!(
            "Undoing will record that {other} no longer replaces {name}. No branch is changed.{gone}"
        );
    }
    let reopen = match old.state {
        PrState::Closed => format!("reopen {name}"),
        PrState::Open => format!("leave {name} open"),
        PrState::Merged => format!("leave {name} merged"),
    };
    let close = match new.state {
        PrState::Open => format!("close {other} with a comment"),
        _ => format!("comment on {other}, which is closed already"),
    };
    format!("Undoing will {reopen}, then {close}. Nothing is deleted.")
}

/// The pull requests that were stacked on the old one may have moved since.
fn told_to_move(replan: &Transaction) -> String {
    let line = |it: &Invocation| match it.effect {
        Effect::Comment { number, topic: Topic::Stacked, .. } if it.succeeded() => {
            Some(format!("\n{number} was told to move to the replacement, so tell its author."))
        }
        _ => None,
    };
    replan.invocations().filter_map(line).collect()
}
