//! An operator who types whatever command is named next, and what each command does before it
//! hands over to the driver.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::plans::{self, RULES};
use super::rules::{Planned, rule};
use super::storage::{self, ADOPT};
use super::world::{Controller, Killed, World};
use crate::change::{Driver, Intent};
use crate::journal::{Event, Journal, Pause, Resumption, Task, Transaction, WayOut};
use crate::model::{Error, Result, Stage, TransactionId};
use crate::ui::Progress;

const MOST_COMMANDS: usize = 80;

/// Types commands until the task has ended, and returns its journal.
pub fn see_it_through(world: &RefCell<World>) -> Task {
    for _ in 0..MOST_COMMANDS {
        let clone = world.borrow().shared.holder().unwrap_or(0);
        if let Some(task) = type_next(world, clone) {
            return task;
        }
    }
    rule(false, "every schedule ends in a final stage");
    unreachable!()
}

pub fn take_over(world: &RefCell<World>, clone: usize) {
    if world.borrow().shared.holder().is_none_or(|holder| holder == clone) {
        return;
    }
    let more = world.borrow_mut().chance.rng.usize(..3);
    type_in(world, clone, "git autoforge replan --continue --take-over");
    for _ in 0..more {
        if world.borrow().machines[clone].journal.holder() == Some(clone) {
            type_next(world, clone);
        }
    }
}

/// Reads `status` and does as it says. Gives the journal instead if there is no more to do.
fn type_next(cell: &RefCell<World>, clone: usize) -> Option<Task> {
    let mut world = cell.borrow_mut();
    let task = world.machines[clone].journal.fold();
    let command = match task.current() {
        None => format!("git autoforge replan{}", if world.setup.yes { " --yes" } else { "" }),
        Some(current) => match world.choose_way_out(current, clone) {
            Some(way_out) => current.command_for(way_out),
            None => return Some(task),
        },
    };
    let (troubles, pause) = (world.chance.troubles, pause_of(&task));
    drop(world);
    let after = type_in(cell, clone, &command);
    let mut world = cell.borrow_mut();
    if let Some((pause, after)) = pause.zip(after).filter(|_| world.chance.troubles == troubles) {
        rule(pause_of(&after) != Some(pause), "the command that a pause names leaves it");
    }
    world.hub.seconds += world.chance.rng.u64(..40);
    None
}

fn pause_of(task: &Task) -> Option<Pause> {
    task.current()?.pause.clone()
}

impl World {
    fn choose_way_out(&mut self, current: &Transaction, clone: usize) -> Option<WayOut> {
        let way_out = current.way_out()?;
        if current.stage.is_final() && self.chance.percent(50) {
            return None;
        }
        if !current.stage.is_final() && self.chance.percent(3) {
            self.record.people_acted = true;
            return Some(WayOut::Abort);
        }
        let machine = &mut self.machines[clone];
        match (&current.pause, way_out) {
            (Some(pause), WayOut::Force) => {
                if pause.reason.contains(&format!("hooks, version {}", machine.hooks)) {
                    machine.trusted_hooks = machine.hooks;
                }
                self.record.forced.push(pause.reason.clone());
            }
            _ => {}
        }
        if current.stage.is_final() {
            self.reach("ended work is retried");
            self.machines[clone].work_stands = false;
        }
        if self.machines[clone].awaits_a_person || current.stage == Stage::Rejected {
            self.do_work(clone);
        }
        Some(way_out)
    }
}

/// Runs one command, and gives the journal as it left it, unless it was killed or failed.
fn type_in(world: &RefCell<World>, clone: usize, command: &str) -> Option<Task> {
    let controller = Controller::new(world, clone);
    controller.world().note(format_args!("{clone} $ {command}"));
    controller.world().machines[clone].is_busy = true;
    let outcome = catch_unwind(AssertUnwindSafe(|| controller.execute(command)));
    let mut world = world.borrow_mut();
    world.machines[clone].is_busy = false;
    match outcome {
        Ok(Ok(task)) => return Some(task),
        Ok(Err(error)) => {
            world.note(format_args!("{clone} fails: {error}"));
            rule(!error.message.contains("refusing to journal"), "the fold takes every step");
            if error.next.as_deref() == Some(ADOPT) {
                world.machines[clone].journal.list = world.shared.list.clone();
            }
        }
        Err(cause) if cause.is::<Killed>() => {}
        Err(cause) => resume_unwind(cause),
    }
    None
}

impl Controller<'_> {
    fn execute(&self, command: &str) -> Result<Task> {
        let has = |flag| command.split(' ').any(|word| word == flag);
        self.world().record.agreed |= has("--yes");
        let mut journal = Journal::new(self, self.catch_up()?);
        if journal.task().current().is_none() {
            self.begin(&mut journal)?;
        } else if journal.task().open().is_none() && !has("--retry") {
            return Ok(journal.task().clone());
        } else if self.world().machines[self.clone].journal.holder() != Some(self.clone) {
            if !has("--take-over") {
                return Err(Error::paused("it is held by another clone"));
            }
            self.claim(&mut journal)?;
        }
        let current = journal.task().current().unwrap();
        let (id, stage) = (current.id.clone(), current.stage);
        if has("--continue") {
            let was_asked = self.world().machines[self.clone].awaits_a_person;
            let by_hand = was_asked || stage == Stage::Rejected;
            let resumption = Resumption { retry: has("--retry"), by_hand, ..Resumption::default() };
            journal.record(&id, Event::Resumed(resumption))?;
        }
        let mut driver = Driver {
            journal: &mut journal,
            forge: self,
            workshop: self,
            rules: &RULES,
            progress: &Progress::silent(),
            intent: Intent { yes: has("--yes"), force: has("--force") },
        };
        if has("--abort") {
            driver.abort(&id, self.trusts_its_hooks())?;
        } else {
            driver.drive(&id, crate::replan::course)?;
        }
        if self.trusts_its_hooks() {
            // The outcome stands, whether or not other clones learn of it.
            let _ = journal.share();
        }
        Ok(journal.task().clone())
    }

    fn trusts_its_hooks(&self) -> bool {
        let machine = &self.world().machines[self.clone];
        machine.hooks == machine.trusted_hooks
    }

    fn catch_up(&self) -> Result<Task> {
        let world = &mut *self.world();
        let journal = &mut world.machines[self.clone].journal;
        if world.shared.extends(journal) {
            journal.list.clone_from(&world.shared.list);
        } else if !journal.extends(&world.shared) {
            return Err(storage::diverged());
        }
        journal.pins.extend_from_slice(&world.shared.pins);
        Ok(journal.fold())
    }

    fn begin(&self, journal: &mut Journal<'_>) -> Result<()> {
        let id = TransactionId::from(self.world().chance.rng.u128(..));
        let plan = plans::replan(&self.world().setup, &id);
        self.world().record.plans.push(Planned::of(&id, &plan));
        journal.record(&id, Event::Prepared { plan: Box::new(plan) })?;
        journal.share()
    }

    fn claim(&self, journal: &mut Journal<'_>) -> Result<()> {
        let current = journal.task().current().unwrap();
        let mut world = self.world();
        let holder = plans::holder(&world.setup, self.clone);
        let machine = &mut world.machines[self.clone];
        let restart = current.candidate().is_none_or(|it| !machine.journal.pins.contains(&it.head));
        rule(!(restart && current.is_frozen()), "a candidate that is being published was shared");
        // What was done to this clone's hooks was reported when it last held the task.
        machine.trusted_hooks = machine.hooks;
        (machine.work_stands, machine.awaits_a_person) = (false, false);
        machine.answered.clear();
        if current.turn().iter().any(|it| it.is_outstanding() && it.effect.is_outside_write()) {
            world.reach("a take-over finds a write announced");
        }
        drop(world);
        journal.record(&current.id.clone(), Event::Claimed { holder, restart })?;
        journal.share()
    }
}
