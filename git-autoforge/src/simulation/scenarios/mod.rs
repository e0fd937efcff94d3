//! Named stories, played on the simulation's models and clock. Nothing happens in one but what it
//! arranges, and every rule of the seeded schedules is checked on the way.
//!
//! A scenario arranges faults and other people's actions, types commands, and asserts how each ends
//! and what the forge then holds. When one fails, it prints all that happened.

mod base;
mod crashes;
mod failed_writes;
mod fixes;
mod follow_up;
mod meddling;
mod split;
mod undo;
mod waiting;

use std::cell::{RefCell, RefMut};
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::faults::WriteFault;
use super::invariants::Broken;
use super::plans::OLD;
use super::script::{Moment, Request};
use super::user;
use super::world::{Setup, World};
use crate::journal::{Effect, Ending, ResumeWith, Task, Transaction, TransactionKind};
use crate::model::{Phase, PrNumber, Stage};

/// Unless something else is opened first.
const REPLACEMENT: PrNumber = PrNumber(OLD.0 + 1);

struct Scenario(RefCell<World>);

impl Scenario {
    fn new(setup: Setup) -> Self {
        Self(RefCell::new(World::calm(setup)))
    }

    /// The pull request [`OLD`], before its replan.
    fn replan() -> Self {
        Self::new(Setup::plain(TransactionKind::Replan))
    }

    fn world(&self) -> RefMut<'_, World> {
        self.0.borrow_mut()
    }

    /// Acts once, at the next such moment that has no earlier action waiting for it.
    fn at(&self, moment: Moment, action: impl FnOnce(&mut World) + 'static) {
        self.world().script.actions.push((moment, Box::new(action)));
    }

    /// Acts now, between two commands.
    fn meanwhile(&self, action: impl FnOnce(&mut World)) {
        let mut world = self.world();
        world.record.people_acted = true;
        action(&mut world);
    }

    /// Spoils one write: the next of this kind that has no earlier fault waiting for it.
    fn fault(&self, request: Request, fault: WriteFault) {
        self.world().script.fates.push((request, fault));
    }

    /// Types a command, such as `replan --continue --force`.
    fn type_in(&self, command: &str) -> Outcome {
        let pause = self.task().current().and_then(|current| current.pause.clone());
        if let Some(pause) = pause.filter(|_| command.contains("--force")) {
            self.world().record.forced.push(pause.reason);
        }
        obeying_the_rules(|| drop(user::type_in(&self.0, 0, command)));
        Outcome(self.task().current().cloned())
    }

    /// Starts the replan or the run with `--yes`.
    fn start(&self) -> Outcome {
        let kind = self.world().setup.kind;
        self.type_in(&format!("{} --yes", kind.as_str()))
    }

    fn resume(&self) -> Outcome {
        self.type_in("--continue --yes")
    }

    /// Types the command that the last one named as the next.
    fn follow_hint(&self) -> Outcome {
        let task = self.task();
        let current = task.current().unwrap();
        self.type_in(&current.command_for(current.resume_with().expect("a command is named")))
    }

    fn task(&self) -> Task {
        self.world().machines[0].journal.fold()
    }

    /// The phase of each run of an agent.
    fn phases(&self) -> Vec<Phase> {
        let task = self.task();
        let invocations = task.transactions.iter().flat_map(Transaction::invocations);
        let phases = invocations.filter_map(|invocation| match invocation.effect {
            Effect::Agent { phase, .. } => Some(phase),
            _ => None,
        });
        phases.collect()
    }

    /// Every write that reached the forge, whatever became of it.
    fn writes(&self) -> Vec<Request> {
        self.world().record.sent.iter().map(|sent| sent.write.request()).collect()
    }

    fn sent(&self, request: Request) -> usize {
        self.writes().into_iter().filter(|sent| *sent == request).count()
    }

    fn is_open(&self, number: PrNumber) -> bool {
        self.world().forge.pull(number).is_open()
    }

    /// The pull requests that we opened.
    fn replacements(&self) -> Vec<PrNumber> {
        self.world().record.opened().map(|(number, _)| number).collect()
    }

    /// How many comments of ours on the old pull request point to its replacement.
    fn links(&self) -> usize {
        let world = self.world();
        let posted = world.record.sent.iter().filter(|sent| sent.made.is_some());
        posted.filter(|sent| sent.write.is_link_on(OLD)).count()
    }

    /// The task has ended at this stage, and left nothing that the rules forbid.
    #[track_caller]
    fn assert_ended(&self, stage: Stage) {
        let task = self.task();
        Outcome(task.latest().cloned()).ends(stage);
        obeying_the_rules(|| self.world().check_ending(&task));
    }

    /// The replan is done, with one replacement and one link to it, from one run of the agent.
    #[track_caller]
    fn assert_linked(&self) {
        self.assert_ended(Stage::Done);
        assert_eq!((self.replacements().len(), self.links()), (1, 1));
        assert_eq!(self.phases(), [Phase::ReplanReexecute]);
    }

    /// As [`Self::assert_linked`], and no close was sent.
    #[track_caller]
    fn assert_only_linked(&self) {
        self.assert_linked();
        assert_eq!(self.sent(Request::Close), 0);
    }

    /// As [`Self::assert_linked`], with the replacement open and the old pull request closed.
    #[track_caller]
    fn assert_replaced(&self) {
        self.assert_linked();
        assert!(self.is_open(self.replacements()[0]) && !self.is_open(OLD));
    }
}

impl Drop for Scenario {
    fn drop(&mut self) {
        let world = self.0.get_mut();
        if std::thread::panicking() {
            return println!("{}", world.trace.take().unwrap_or_default().join("\n"));
        }
        let unused = Vec::from_iter(world.script.actions.iter().map(|(moment, _)| moment));
        assert!(unused.is_empty(), "these moments never came: {unused:?}");
        assert_eq!(world.script.fates, [], "these writes were never sent");
    }
}

fn obeying_the_rules(play: impl FnOnce()) {
    match catch_unwind(AssertUnwindSafe(play)).map_err(|cause| cause.downcast::<Broken>()) {
        Ok(()) => {}
        Err(Ok(broken)) => panic!("this rule was broken: {}", broken.0),
        Err(Err(cause)) => resume_unwind(cause),
    }
}

/// The transaction as a command left it. There is none if it was killed before its first entry.
struct Outcome(Option<Transaction>);

impl Outcome {
    fn transaction(&self) -> &Transaction {
        self.0.as_ref().expect("a transaction has begun")
    }

    #[track_caller]
    fn pauses(self, resume_with: ResumeWith) -> Self {
        let pause = self.transaction().pause.as_ref();
        assert_eq!(pause.map(|pause| pause.resume_with), Some(resume_with), "{}", self.said());
        self
    }

    #[track_caller]
    fn ends(self, stage: Stage) -> Self {
        assert_eq!(self.transaction().stage, stage, "{}", self.said());
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.said().contains(text), "{text:?} is missing from:\n{}", self.said());
        self
    }

    /// All that the journal has to tell the user, a line each.
    fn said(&self) -> String {
        let transaction = self.transaction();
        let mut lines = transaction.warnings.clone();
        lines.extend(transaction.left_open().map(|why| format!("left open: {why}")));
        lines.extend(transaction.pause.iter().map(|pause| pause.reason.clone()));
        match &transaction.ending {
            Some(Ending::Rejected(problems)) => lines.extend_from_slice(problems),
            Some(Ending::Aborted { published, in_doubt }) => {
                lines.extend(published.iter().map(|write| format!("published: {write}")));
                lines.extend(in_doubt.iter().map(|write| format!("in doubt: {write}")));
            }
            _ => {}
        }
        lines.join("\n")
    }
}

/// Plays each case, and names it in the output of a failure.
fn each<T: Debug>(cases: impl IntoIterator<Item = T>, play: impl Fn(T)) {
    for case in cases {
        println!("case {case:?}");
        play(case);
    }
}
