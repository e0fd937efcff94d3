//! The plan of an undo, and what must hold of its writes.

use super::forge::Write;
use super::invariants::{Read, rule};
use super::world::{Instance, World};
use crate::forge::PrState;
use crate::journal::{
    OldChange, Options, Plan, Replacement, Transaction, TransactionKind, UndoPlan,
};
use crate::model::{ChangeRef, PrNumber};

/// The pull requests that an undo swaps back.
pub struct Swapped {
    old: PrNumber,
    replacements: Vec<PrNumber>,
}

impl Swapped {
    pub fn of(plan: &Plan) -> Option<Self> {
        let replacements = plan.undo.as_ref()?.replacements.iter().flat_map(|it| it.change.number);
        Some(Self { old: plan.old.as_ref()?.change.number?, replacements: replacements.collect() })
    }
}

impl World {
    /// What preparing would have found.
    pub fn plan_to_undo(&self, replan: &Transaction) -> Plan {
        let old = replan.plan.old.clone().unwrap();
        let old_pull = self.forge.pull(old.change.number.unwrap());
        let replacement = |change: &ChangeRef| {
            let pull = self.forge.pull(change.number.unwrap());
            Replacement {
                change: change.clone(),
                head: Some(pull.truth.head.clone()),
                state_changes: pull.state_changes,
            }
        };
        let replacements = replan.opened.iter().map(replacement).collect();
        let undo =
            UndoPlan { transaction: replan.id.clone(), kind: replan.plan.kind, replacements };
        Plan {
            kind: TransactionKind::Undo,
            parent: None,
            old: Some(OldChange { state_changes: old_pull.state_changes, ..old }),
            options: Options::default(),
            undo: Some(undo),
            split: None,
            ..replan.plan.clone()
        }
    }
}

impl Instance<'_> {
    pub fn check_write_of_undo(&self, Swapped { old, replacements }: &Swapped, write: &Write) {
        let saw_other_than = |wanted: PrNumber, unwanted: PrState| {
            self.window.borrow().saw(|read| {
                matches!(read, Read::Pull { number, state, .. } if *number == wanted && *state != unwanted)
            })
        };
        rule(
            replacements.iter().all(|it| saw_other_than(*it, PrState::Merged)),
            "an undo writes only after a read of each replacement, unmerged",
        );
        match write {
            Write::Reopen(number) => rule(number == old, "only the old pull request is reopened"),
            Write::Close(number) | Write::Comment(number, _) => rule(
                replacements.contains(number) && saw_other_than(*old, PrState::Closed),
                "an undo leaves the replacement alone until the old pull request is open",
            ),
            _ => rule(false, "an undo only reopens, comments and closes"),
        }
    }
}
