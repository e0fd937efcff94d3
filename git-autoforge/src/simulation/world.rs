//! Everything that outlives a process, and the process's way into it.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeSet;
use std::fmt::Arguments;
use std::panic::resume_unwind;

use super::base::BaseModel;
use super::faults::{Disturbance, Faults};
use super::forge::ForgeModel;
use super::invariants::{Record, Window, rule};
use super::machine::Machine;
use super::script::Script;
use super::storage::Entries;
use super::waiting::Responders;
use super::{plans, user};
use crate::journal::{NO_REVIEWER, Options, TransactionKind};
use crate::model::CommitId;

/// No command needs nearly this many steps.
const MOST_STEPS: u64 = 20_000;

pub struct World {
    pub setup: Setup,
    pub faults: Faults,
    pub script: Script,
    pub forge: ForgeModel,
    pub base: BaseModel,
    pub responders: Responders,
    pub machines: [Machine; 2],
    /// The remote's copy of the journal.
    pub shared: Entries,
    pub record: Record,
    /// Counts the steps of all processes, and so orders everything.
    pub step: u64,
    pub reached: BTreeSet<&'static str>,
    pub trace: Option<Vec<String>>,
    commits: u64,
}

/// How the project and the first command are set up.
#[derive(Clone, Debug)]
pub struct Setup {
    pub kind: TransactionKind,
    /// Whether a run adopts a pull request, rather than starting from an issue.
    pub adopts: bool,
    pub is_stacked: bool,
    pub on_github: bool,
    pub from_fork: bool,
    pub shares_journal: bool,
    pub has_terminal: bool,
    pub yes: bool,
    pub options: Options,
    /// `None` is an app.
    pub logins: [Option<&'static str>; 2],
    pub percent_poor_work: u32,
    /// False is a replan that an older release began.
    pub proves: bool,
    pub may_run_old_code: bool,
    pub audits: bool,
    pub designs: bool,
    /// Whether the user sometimes gives guidance.
    pub guides: bool,
}

impl Setup {
    /// One user with no terminal, on a forge, with the default settings.
    pub fn plain(kind: TransactionKind) -> Self {
        Self {
            kind,
            adopts: false,
            is_stacked: false,
            on_github: true,
            from_fork: false,
            shares_journal: false,
            has_terminal: false,
            yes: true,
            options: Options { yes: kind == TransactionKind::Run, ..Options::default() },
            logins: [Some("operator"), Some("colleague")],
            percent_poor_work: 0,
            proves: true,
            may_run_old_code: true,
            audits: false,
            designs: false,
            guides: false,
        }
    }
}

impl World {
    /// A world in which only what is scripted happens.
    pub fn calm(setup: Setup) -> Self {
        Self {
            faults: Faults::none(),
            forge: ForgeModel::new(plans::old(&setup)),
            base: BaseModel::still(),
            responders: Responders::none(),
            setup,
            ..Self::new(TransactionKind::Replan, 0, true)
        }
    }

    pub fn new(kind: TransactionKind, seed: u64, traced: bool) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut percent = |percent| rng.u32(..100) < percent;
        let (is_run, yes) = (kind == TransactionKind::Run, percent(70));
        let is_split = kind == TransactionKind::Split;
        let mut base = BaseModel::new(seed);
        let responders = Responders::new(seed);
        let has_no_reviewer = is_run && responders.replaces_the_reviewer;
        let setup = Setup {
            kind,
            is_stacked: base.starts_stacked(),
            adopts: percent(30),
            on_github: is_run || percent(92),
            from_fork: !is_run && percent(20),
            shares_journal: percent(50),
            has_terminal: percent(50),
            yes,
            options: Options {
                manual: percent(5),
                keep_old: !is_run && percent(8),
                yes: is_run && yes,
                as_given: is_split && seed % 3 == 1,
                design: !is_split,
                review_design: kind == TransactionKind::Replan && seed.is_multiple_of(7),
                max_rounds: (is_run && percent(10)).then_some(2),
                reviewer: has_no_reviewer.then(|| NO_REVIEWER.into()),
                budget: super::budget::of_seed(seed),
                ..Options::default()
            },
            logins: [percent(80).then_some("operator"), percent(80).then_some("colleague")],
            percent_poor_work: if percent(15) { 60 } else { 0 },
            proves: percent(70),
            may_run_old_code: percent(85),
            audits: percent(40),
            designs: seed.is_multiple_of(3),
            guides: seed % 5 == 1,
        };
        Self {
            faults: Faults::new(
                rng,
                if is_run && setup.proves {
                    400
                } else if is_run {
                    320
                } else if is_split {
                    260
                } else if setup.proves {
                    170
                } else {
                    130
                },
            ),
            forge: ForgeModel::new(plans::old(&setup)).with_stack(seed.is_multiple_of(4)),
            script: Script::default(),
            base,
            responders,
            setup,
            machines: Default::default(),
            shared: Entries::default(),
            record: Record::default(),
            step: 0,
            reached: BTreeSet::new(),
            trace: traced.then(Vec::new),
            commits: plans::FIXED_COMMITS,
        }
    }

    pub fn note(&mut self, what: Arguments<'_>) {
        if let Some(trace) = &mut self.trace {
            trace.push(format!("{:4} {what}", self.step));
        }
    }

    pub fn reach(&mut self, state: &'static str) {
        self.note(format_args!("* {state}"));
        self.reached.insert(state);
    }

    pub fn new_commit(&mut self, parent: &CommitId) -> CommitId {
        self.commits += 1;
        let commit = plans::commit(self.commits);
        self.record.parents.insert(commit.clone(), parent.clone());
        commit
    }
}

/// Unwinds a process: nothing more of it runs, as after SIGKILL.
pub struct Killed;

/// One run of the program in one clone. It is every port of its driver, and the journal's store.
pub struct Instance<'a> {
    shared_world: &'a RefCell<World>,
    pub clone: usize,
    pub window: RefCell<Window>,
    pub signalled: Cell<bool>,
}

impl<'a> Instance<'a> {
    pub fn new(world: &'a RefCell<World>, clone: usize) -> Self {
        let window = RefCell::new(Window::from(world.borrow().step));
        Self { shared_world: world, clone, window, signalled: Cell::new(false) }
    }

    pub fn world(&self) -> RefMut<'a, World> {
        self.shared_world.borrow_mut()
    }

    /// Does one thing to the world. Anything can happen just before it, and just after.
    pub fn act<T>(&self, act: impl FnOnce(&mut World) -> T) -> T {
        self.step();
        let outcome = act(&mut self.world());
        self.step();
        outcome
    }

    /// Time has passed or something was written, so what was read before no longer counts.
    pub fn forget(&self, world: &World) {
        self.window.replace(Window::from(world.step));
    }

    fn step(&self) {
        let mut world = self.world();
        world.step += 1;
        rule(world.step < MOST_STEPS, "every command ends");
        world.land_late_writes(false);
        world.let_the_base_move();
        match world.disturbance() {
            Some(Disturbance::Crash) => {
                world.reach("a process is killed");
                resume_unwind(Box::new(Killed));
            }
            Some(Disturbance::Signal) => {
                world.reach("a process gets a signal");
                self.signalled.set(true);
            }
            Some(Disturbance::Person) => world.let_a_person_act(),
            Some(Disturbance::TakeOver) if !world.machines[1 - self.clone].is_busy => {
                // This process is suspended meanwhile, and then continues unaware.
                drop(world);
                user::take_over(self.shared_world, 1 - self.clone);
            }
            _ => {}
        }
    }
}
