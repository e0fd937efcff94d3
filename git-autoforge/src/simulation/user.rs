//! A user who types whatever command is named next, and what each command does before it
//! hands over to the driver.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::invariants::{Planned, rule};
use super::planner::REPLAN_LIMIT;
use super::plans::{self, CONFIG};
use super::steering;
use super::storage::{self, ADOPT};
use super::world::{Instance, Killed, World};
use crate::engine::{Driver, Flags, Ports};
use crate::journal::{
    Concern, Event, Holder, Journal, Pause, Plan, ResumeWith, Resumption, Task, Transaction,
    TransactionKind,
};
use crate::model::{BranchName, Result, Stage, TransactionId};
use crate::run::{self, Limits};
use crate::session::decide::{self, Submission};
use crate::ui::Progress;

const MOST_COMMANDS: usize = 200;

/// Types commands until the task has ended, and returns its journal.
pub fn run_to_the_end(world: &RefCell<World>) -> Task {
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
    let kind = world.borrow().setup.kind.as_str();
    let more = world.borrow_mut().faults.rng.usize(..3);
    type_in(world, clone, &format!("git autoforge {kind} --continue --take-over"));
    for _ in 0..more {
        if world.borrow().machines[clone].journal.holder() == Some(clone) {
            type_next(world, clone);
        }
    }
}

/// Reads `status` and does as it says. Gives the journal instead if there is no more to do.
fn type_next(cell: &RefCell<World>, clone: usize) -> Option<Task> {
    let mut world = cell.borrow_mut();
    let (task, count) = (world.machines[clone].journal.fold(), world.faults.count);
    let command = match task.current() {
        None => format!(
            "git autoforge {}{}",
            world.setup.kind.as_str(),
            if world.setup.yes { " --yes" } else { "" }
        ),
        Some(current) => match world.choose_resume_with(current, clone) {
            Some(resume_with) => {
                current.command_for(resume_with) + world.guidance_flags(current, resume_with)
            }
            None if world.looks_again(current) => current.command_for(ResumeWith::Continue),
            None => return Some(task),
        },
    };
    let pause = pause_of(&task);
    drop(world);
    let after = type_in(cell, clone, &command);
    let mut world = cell.borrow_mut();
    if let Some((pause, after)) = pause.zip(after).filter(|_| world.faults.count == count) {
        rule(pause_of(&after) != Some(pause), "the command that a pause names leaves it");
    }
    world.forge.seconds += world.faults.rng.u64(..40);
    None
}

/// Where it waits: at a pause, or in a run whose replan has ended for good. Work that had to be
/// moved to another base may be asked about again.
fn pause_of(task: &Task) -> Option<(TransactionId, BranchName, Option<Pause>)> {
    let current = task.current()?;
    let is_over =
        current.stage.is_final() && !current.can_retry() && current.resume_with().is_some();
    let place = || (current.id.clone(), current.plan.base_branch.clone(), current.pause.clone());
    (is_over || current.pause.is_some()).then(place)
}

impl World {
    /// What a claim changes in the model.
    fn claim(&mut self, clone: usize, transaction: &Transaction) {
        let machine = &mut self.machines[clone];
        // The old snapshot goes with the claim.
        machine.trusted_hooks = machine.hooks;
        (machine.work_is_done, machine.awaits_a_person) = (false, false);
        machine.answered.clear();
        let mut attempt = transaction.current_attempt().iter();
        if attempt.any(|it| it.is_outstanding() && it.effect.is_outside_write()) {
            self.reach("a take-over finds a write announced");
        }
    }

    fn choose_resume_with(&mut self, current: &Transaction, clone: usize) -> Option<ResumeWith> {
        let mut resume_with = current.resume_with()?;
        let is_refused = current.can_retry();
        if is_refused && self.faults.percent(50) {
            return current.plan.parent.is_some().then_some(ResumeWith::Abort);
        }
        if !current.stage.is_final() && self.faults.percent(3) {
            self.record.people_acted = true;
            return Some(ResumeWith::Abort);
        }
        let machine = &mut self.machines[clone];
        match (&current.pause, resume_with) {
            (Some(_), ResumeWith::Revert)
                if machine.hooks != machine.trusted_hooks && self.faults.rng.bool() =>
            {
                machine.hooks = machine.trusted_hooks
            }
            (Some(pause), ResumeWith::Force | ResumeWith::Revert) => {
                if pause.reason.contains(&format!("hooks, version {}", machine.hooks)) {
                    machine.trusted_hooks = machine.hooks;
                }
                self.record.forced.push(pause.reason.clone());
                resume_with = ResumeWith::Force;
            }
            (Some(Pause { concern: Some(Concern::Unanswered(head)), reason, .. }), _) => {
                resume_with = self.answer_for_bot(head, reason);
            }
            (Some(pause), ResumeWith::Continue)
                if pause.reason.contains("fix it or run it again") =>
            {
                self.faults.count += 1;
                self.push_to(current.change()?.number?);
            }
            _ => {}
        }
        if is_refused {
            self.reach("ended work is retried");
            self.machines[clone].work_is_done = false;
        }
        let can_be_fixed =
            current.stage == Stage::Rejected && current.job().is_some_and(|job| !job.is_design());
        if self.machines[clone].awaits_a_person || (is_refused && can_be_fixed) {
            self.do_work(clone, current);
        }
        Some(resume_with)
    }
}

/// Runs one command, and gives the journal as it left it, unless it was killed or failed.
pub fn type_in(world: &RefCell<World>, clone: usize, command: &str) -> Option<Task> {
    let instance = Instance::new(world, clone);
    instance.world().note(format_args!("{clone} $ {command}"));
    instance.world().machines[clone].is_busy = true;
    let outcome = catch_unwind(AssertUnwindSafe(|| instance.execute(command)));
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

impl Instance<'_> {
    fn execute(&self, command: &str) -> Result<Task> {
        let has = |flag| command.split(' ').any(|word| word == flag);
        self.world().record.agreed |= has("--yes");
        let mut journal = Journal::new(self, self.catch_up()?);
        let here = plans::holder(&self.world().setup, self.clone);
        match journal.task().latest() {
            _ if has("findings") => self.defer_findings(&mut journal, command)?,
            None => self.begin(&mut journal, |world, id| plans::first(&world.setup, id))?,
            Some(replan) if has("--undo") => {
                let plan = self.world().plan_to_undo(replan);
                self.begin(&mut journal, |_, _| plan)?
            }
            Some(outer)
                if !decide::can_continue(outer, has("--retry"))
                    && !decide::may_look_again(outer, &here, has("--take-over")) =>
            {
                return Ok(journal.task().clone());
            }
            Some(outer) if decide::must_claim(outer, &here, has("--take-over"))? => {
                self.claim(&mut journal, &here)?
            }
            Some(_) => {}
        }
        if has("--continue") {
            let max_rounds = command.split_once("--max-rounds ").map(|(_, it)| it.parse().unwrap());
            let yes = has("--yes") && self.world().setup.kind == TransactionKind::Run;
            // Another clone may have got further since the user looked.
            let is_guided = has("--guidance") && journal.task().current().unwrap().can_rework();
            let guidance = is_guided.then(|| steering::guidance(has("--review-design")));
            let flags = Resumption {
                retry: has("--retry"),
                max_rounds,
                budget: super::budget::of_command(command),
                yes,
                guidance,
                ..Resumption::default()
            };
            let flags = decide::admit_guidance(journal.task(), &flags)?;
            self.record_resumption(&mut journal, flags)?;
        }
        let outer = journal.task().latest().map(|outer| (outer.id.clone(), outer.plan.kind));
        let mut driver = Driver {
            journal: &mut journal,
            ports: Ports {
                forge: self,
                executor: self,
                tamper: self,
                prompter: self,
                process: self,
            },
            config: if self.world().setup.proves { &CONFIG } else { &plans::WITHOUT_PROOF },
            progress: &Progress::silent(),
            flags: Flags { yes: has("--yes"), force: has("--force") },
        };
        if has("findings") {
            if has("--follow-up") {
                self.follow_up(&mut driver, here)?;
            }
            return Ok(journal.task().clone());
        }
        let (id, kind) = outer.unwrap();
        if has("--abort") {
            driver.abort(self.trusts_its_hooks())?;
        } else if kind == TransactionKind::Run {
            self.drive_run(&mut driver, &id)?;
        } else if kind == TransactionKind::Undo {
            driver.drive(&id, crate::replan::undo::next_step)?;
        } else if kind == TransactionKind::Split {
            driver.drive(&id, crate::split::next_step)?;
        } else {
            driver.drive(&id, crate::replan::next_step)?;
        }
        if self.trusts_its_hooks() {
            // The outcome is the same, whether or not other clones learn of it.
            let _ = journal.share();
        }
        Ok(journal.task().clone())
    }

    fn drive_run(&self, driver: &mut Driver<'_, '_>, id: &TransactionId) -> Result<()> {
        let review = &self.world().responders.settings();
        let limits = Limits { review, replans: REPLAN_LIMIT };
        run::reopen_if_needed(driver, id, self, limits, &Resumption::default())?;
        let run = driver.journal.transaction(id)?;
        if run.stage == Stage::Ready {
            self.check_nothing_is_new(run);
        }
        run::drive(driver, id, self, limits)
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

    fn begin(
        &self,
        journal: &mut Journal<'_>,
        plan: impl FnOnce(&World, &TransactionId) -> Plan,
    ) -> Result<()> {
        let id = TransactionId::from(self.world().faults.rng.u128(..));
        let plan = plan(&self.world(), &id);
        self.world().record.plans.push(Planned::of(&id, &plan));
        journal.record(&id, Event::Prepared { plan: Box::new(plan) })?;
        journal.share()
    }

    fn record_resumption(&self, journal: &mut Journal<'_>, flags: Resumption) -> Result<()> {
        let current = journal.task().current().unwrap();
        let submission = decide::submission(current, &flags, &self.world().machines[self.clone]);
        let events = decide::resumptions(journal.task(), &flags, submission == Submission::ByHand);
        events.into_iter().try_for_each(|(id, event)| journal.record(&id, event))
    }

    fn claim(&self, journal: &mut Journal<'_>, here: &Holder) -> Result<()> {
        let claims = decide::claims(journal.task(), here, |commit| {
            let world = self.world();
            // What is on the forge can be fetched.
            let is_published = world.forge.branches.values().any(|it| world.record.has(it, commit));
            Ok(is_published || world.machines[self.clone].journal.pins.contains(commit))
        });
        rule(claims.is_ok(), "a candidate that is being published was shared");
        for (id, claim) in claims? {
            self.world().claim(self.clone, journal.transaction(&id)?);
            journal.record(&id, claim)?;
        }
        journal.share()
    }
}
