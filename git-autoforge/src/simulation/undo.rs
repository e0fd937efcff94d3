//! The plan of an undo, and what must hold of its writes.

use super::forge::Write;
use super::invariants::{Read, rule};
use super::world::{Instance, World};
use crate::forge::PrState;
use crate::journal::{OldChange, Options, Plan, Transaction, TransactionKind, UndoPlan};
use crate::model::PrNumber;

/// The pull requests that an undo swaps back.
#[derive(Clone, Copy)]
pub struct Swapped {
    old: PrNumber,
    replacement: PrNumber,
}

impl Swapped {
    pub fn of(plan: &Plan) -> Option<Self> {
        let replacement = plan.undo.as_ref()?.replacement.number?;
        Some(Self { old: plan.old.as_ref()?.change.number?, replacement })
    }
}

impl World {
    /// What preparing would have found.
    pub fn plan_to_undo(&self, replan: &Transaction) -> Plan {
        let (old, replacement) =
            (replan.plan.old.clone().unwrap(), replan.change().unwrap().clone());
        let [old_pull, new_pull] =
            [&old.change, &replacement].map(|change| self.forge.pull(change.number.unwrap()));
        let undo = UndoPlan {
            replan: replan.id.clone(),
            replacement,
            head: Some(new_pull.truth.head.clone()),
            state_changes: new_pull.state_changes,
        };
        Plan {
            kind: TransactionKind::Undo,
            parent: None,
            old: Some(OldChange { state_changes: old_pull.state_changes, ..old }),
            options: Options::default(),
            undo: Some(undo),
            ..replan.plan.clone()
        }
    }
}

impl Instance<'_> {
    pub fn check_write_of_undo(&self, Swapped { old, replacement }: Swapped, write: &Write) {
        let saw_other_than = |wanted: PrNumber, unwanted: PrState| {
            self.window.borrow().saw(|read| {
                matches!(read, Read::Pull { number, state, .. } if *number == wanted && *state != unwanted)
            })
        };
        rule(
            saw_other_than(replacement, PrState::Merged),
            "an undo writes only after a read of the replacement, unmerged",
        );
        match write {
            Write::Reopen(number) => rule(*number == old, "only the old pull request is reopened"),
            Write::Close(number) | Write::Comment(number, _) => rule(
                *number == replacement && saw_other_than(old, PrState::Closed),
                "an undo leaves the replacement alone until the old pull request is open",
            ),
            _ => rule(false, "an undo only reopens, comments and closes"),
        }
    }
}
