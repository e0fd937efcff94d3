//! What an undo does next: reopen the old pull request, then close its replacements. Pure.

use crate::engine::{Flow, State, pause, record};
use crate::forge::{ChangeStatus, PrState, marker};
use crate::journal::{
    Concern, Effect, Event, OldChange, Outcome, Replacement, ResumeWith, Topic, TransactionKind,
    UndoPlan,
};
use crate::model::{ChangeRef, CommitId, PrNumber};

/// Returns the next step of an undo. The last one records that the replan or the split is undone.
pub fn next_step(state: State<'_>) -> Flow {
    let plan = &state.transaction.plan;
    let Some((old_change, undo)) = plan.old.as_ref().zip(plan.undo.as_ref()) else {
        return Err(pause(ResumeWith::Abort, "the journal's plan does not say what to undo"));
    };
    let steps = Undo { state, old_change, undo };
    match old_change.change.number {
        // Reopen first: a crash in between must not leave the work without a pull request.
        Some(old) => {
            steps.reopen(old)?;
            undo.replacements.iter().rev().try_for_each(|it| steps.close(&it.change))?;
        }
        None => steps.replacements_are_unchanged()?,
    }
    Err(record(Event::Undone))
}

/// A head of an open replacement that is not the expected one.
pub(super) fn new_head<'a>(
    status: &'a ChangeStatus,
    expected: Option<&CommitId>,
) -> Option<&'a CommitId> {
    status.newest_head().filter(|head| status.state == PrState::Open && Some(*head) != expected)
}

pub(super) fn was_merged(replacement: &ChangeRef, kind: TransactionKind) -> String {
    format!("{} has been merged, so the {} cannot be undone", replacement.url, kind.as_str())
}

pub(super) fn gained_commits(replacement: &ChangeRef, head: &CommitId) -> String {
    format!(
        "{} has gained commits (it is now at {}). With --force it is given up all the same, \
         and they stay on {}.",
        replacement.url,
        head.short(),
        replacement.branch
    )
}

#[derive(Clone, Copy)]
struct Undo<'a> {
    state: State<'a>,
    old_change: &'a OldChange,
    undo: &'a UndoPlan,
}

impl Undo<'_> {
    fn reopen(self, number: PrNumber) -> Flow {
        let effect = Effect::Reopen { number };
        if !self.is_needed(&effect, &self.old_change.change, PrState::Closed)? {
            return Ok(());
        }
        let invocation = self.state.deliver(effect, || {
            self.replacements_are_unchanged().and_then(|()| self.old_has_its_branch())
        })?;
        if let Some(answer) = invocation.answer.as_ref().filter(|it| it.outcome == Outcome::Failed)
        {
            let OldChange { change, head, .. } = self.old_change;
            let reason = format!(
                "could not reopen {}: {}\nIf its branch {} was deleted or force-pushed, put it back at {head}. \
                 Otherwise ask a maintainer to reopen it. Then continue. To cancel, use --abort.",
                change.url, answer.stderr, change.branch
            );
            return Err(pause(ResumeWith::Continue, reason));
        }
        self.state.require(invocation).map(drop)
    }

    fn close(self, replacement: &ChangeRef) -> Flow {
        let Some(number) = replacement.number else { return Ok(()) };
        let guard = || {
            self.replacements_are_unchanged()
                .and_then(|()| self.old_is_not_closed(replacement))
                .and_then(|()| self.old_has_its_branch())
        };
        let text = format!(
            "The {} that opened this pull request was undone, and the work continues in {}. \
             This branch stays as it is.",
            self.undo.kind.as_str(),
            self.old_change.change.url
        );
        let marker = marker::Undone { transaction: self.state.transaction.id.clone() };
        self.state.require(self.state.comment(number, Topic::Undone, (text, marker), guard)?)?;
        let effect = Effect::Close { number };
        if self.is_needed(&effect, replacement, PrState::Open)? {
            self.state.require(self.state.deliver(effect, guard)?)?;
        }
        // A forge has no conditional close, so read what became of it.
        match self.state.status(replacement)?.state {
            PrState::Merged => {
                Err(pause(ResumeWith::Abort, was_merged(replacement, self.undo.kind)))
            }
            PrState::Open => {
                self.state.warn(format!("{} has been reopened, and is left open", replacement.url))
            }
            PrState::Closed => Ok(()),
        }
    }

    /// False if the change is not in the state `from`, and no write of ours may be the reason.
    fn is_needed(self, effect: &Effect, change: &ChangeRef, from: PrState) -> Flow<bool> {
        let tries = self.state.transaction.invocations_for(effect);
        Ok(tries.iter().any(|it| it.succeeded() || it.may_have_happened())
            || self.state.status(change)?.state == from)
    }

    fn replacements_are_unchanged(self) -> Flow {
        for Replacement { change, head, .. } in &self.undo.replacements {
            let status = self.state.status(change)?;
            if status.state == PrState::Merged {
                return Err(pause(ResumeWith::Abort, was_merged(change, self.undo.kind)));
            }
            if let Some(head) = new_head(status, head.as_ref()) {
                let concern = Concern::ReplacementMoved(head.clone());
                self.state.pause_unless_waived(concern, gained_commits(change, head))?;
            }
        }
        Ok(())
    }

    /// Some forges reopen a pull request whose branch is gone, and then cannot merge it.
    fn old_has_its_branch(self) -> Flow {
        let OldChange { change, head, .. } = self.old_change;
        let status = self.state.status(change)?;
        let has_repository = status.pull_request.iter().all(|pull| pull.head_repository.is_some());
        if status.state == PrState::Merged || (status.tip.is_some() && has_repository) {
            return Ok(());
        }
        let reason = format!(
            "the branch {} of {} was deleted, so that pull request could not be merged. Put the \
             branch back at {head}, then continue. To cancel, use --abort.",
            change.branch, change.url
        );
        Err(pause(ResumeWith::Continue, reason))
    }

    fn old_is_not_closed(self, replacement: &ChangeRef) -> Flow {
        if self.state.status(&self.old_change.change)?.state != PrState::Closed {
            return Ok(());
        }
        let reason = format!(
            "{} has been closed again, so {} was left as it is. Reopen the old one and continue. To cancel, use --abort.",
            self.old_change.change.url, replacement.url
        );
        Err(pause(ResumeWith::Continue, reason))
    }
}
