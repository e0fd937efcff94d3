//! Each clone's journal, and the remote's, which only ever moves forwards.

use std::rc::Rc;

use super::invariants::rule;
use super::plans;
use super::world::Instance;
use crate::journal::{Entry, Event, Store, Task};
use crate::model::{CommitId, Error, Result};

pub const ADOPT: &str = "git autoforge sync --force";

#[derive(Clone, Default)]
pub struct Entries {
    pub list: Vec<Rc<Entry>>,
    /// The commits that travel with them.
    pub pins: Vec<CommitId>,
}

impl Entries {
    pub fn extends(&self, other: &Self) -> bool {
        other.list.last().is_none_or(|last| {
            self.list.get(other.list.len() - 1).is_some_and(|ours| Rc::ptr_eq(ours, last))
        })
    }

    pub fn fold(&self) -> Task {
        let mut task = Task::new(plans::task());
        for entry in &self.list {
            rule(task.apply(Entry::clone(entry)).is_ok(), "what was stored can be folded");
        }
        task
    }

    /// The clone that last began or claimed a transaction.
    pub fn holder(&self) -> Option<usize> {
        self.list.iter().rev().find_map(|entry| match &entry.event {
            Event::Prepared { plan } => plan.holder.id.parse().ok(),
            Event::Claimed { holder, .. } => holder.id.parse().ok(),
            _ => None,
        })
    }
}

pub fn diverged() -> Error {
    Error::paused("another clone has written to the journal").with_next(ADOPT)
}

impl Store for &Instance<'_> {
    fn redact(&self, entry: Entry) -> Result<Entry> {
        Ok(entry)
    }

    fn append(&mut self, entries: &[(Entry, CommitId)]) -> Result<()> {
        self.act(|world| {
            if world.faults.fails() {
                world.reach("an append fails");
                return Err(Error::unavailable("no space left on device"));
            }
            for (entry, _) in entries {
                if world.trace.is_some() {
                    let event = serde_json::to_string(&entry.event).unwrap();
                    world.note(format_args!("{} journals {event:.260}", self.clone));
                }
                self.check_entry(world, entry);
                world.machines[self.clone].journal.list.push(Rc::new(entry.clone()));
            }
            Ok(())
        })
    }

    fn share(&mut self, task: &Task) -> Result<()> {
        if !self.world().setup.shares_journal {
            return Ok(());
        }
        self.act(|world| {
            self.check_trust(world);
            if !world.machines[self.clone].journal.extends(&world.shared) {
                world.reach("the old holder's journal push fails");
                return Err(diverged());
            }
            let fails = world.faults.fails();
            if !fails || world.faults.rng.bool() {
                world.note(format_args!("{} shares the journal", self.clone));
                world.shared.list.clone_from(&world.machines[self.clone].journal.list);
                let agreed = task.transactions.iter().filter(|it| it.approved);
                let accepted = agreed.filter_map(|it| it.job().filter(|it| it.is_accepted()));
                world.shared.pins.extend(accepted.filter_map(|job| job.latest_head().cloned()));
            }
            if fails { Err(Error::unavailable("could not share the journal")) } else { Ok(()) }
        })
    }

    fn take_interference(&mut self) -> Option<String> {
        None
    }
}
