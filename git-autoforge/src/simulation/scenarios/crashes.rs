//! A kill or a signal just before and just after everything that a process does: each append to the
//! journal, each read, each write and each run of an agent or a command.

use super::{Scenario, each};
use crate::journal::{ResumeWith, TransactionKind};
use crate::model::{Phase, Stage};
use crate::simulation::faults::{Disturbance, WriteFault};
use crate::simulation::machine::Quality;
use crate::simulation::script::Moment::After;
use crate::simulation::script::Request::{Close, Comment, Open, Push, Reopen};
use crate::simulation::world::Setup;

/// Plays the command once for each of its steps, killed at that step, and then to its end. No write
/// may be sent more often than when it is left in peace.
pub(super) fn kill_at_every_step(
    arrange: impl Fn() -> Scenario,
    command: &str,
    check: impl Fn(&Scenario),
) {
    let whole = arrange();
    let earlier = whole.task().transactions.len();
    let first = whole.world().step + 1;
    whole.type_in(command);
    check(&whole);
    let last = whole.world().step;
    assert!(last - first > 30, "it takes only the steps {first} to {last}");
    each(first..=last, |step| {
        let scenario = arrange();
        scenario.world().script.disturbance = Some((step, Disturbance::Crash));
        scenario.type_in(command);
        assert!(scenario.world().reached.contains("a process is killed"));
        let has_begun = scenario.task().transactions.len() > earlier;
        scenario.type_in(if has_begun { "--continue --yes" } else { command });
        check(&scenario);
        assert_eq!(scenario.writes(), whole.writes());
    });
}

#[test]
fn a_replan_survives_a_kill_at_every_step() {
    let setup = Setup { shares_journal: true, ..Setup::plain(TransactionKind::Replan) };
    kill_at_every_step(|| Scenario::new(setup.clone()), "replan --yes", Scenario::assert_replaced);
}

#[test]
fn an_undo_survives_a_kill_at_every_step() {
    kill_at_every_step(Scenario::replaced, "replan --undo --yes", |scenario| {
        scenario.assert_undone();
        assert_eq!(scenario.writes(), [Push, Open, Comment, Close, Reopen, Comment, Close]);
    });
}

#[test]
fn a_run_survives_a_kill_at_every_step() {
    let with_one_finding = || {
        let scenario = Scenario::new(Setup::plain(TransactionKind::Run));
        scenario.world().script.reviews.push_back(true);
        scenario
    };
    kill_at_every_step(with_one_finding, "run --yes", |scenario| {
        scenario.assert_ended(Stage::Ready);
        assert_eq!(scenario.phases(), [Phase::Implement, Phase::Review, Phase::Fix, Phase::Review]);
    });
}

#[test]
fn a_fix_that_is_sent_back_survives_a_kill_at_every_step() {
    let tries = [Quality::Oversized, Quality::BreaksOldTest, Quality::Oversized];
    kill_at_every_step(
        || Scenario::fixing(&tries),
        "run --yes",
        |scenario| {
            scenario.assert_ended(Stage::Ready);
            assert_eq!((scenario.phases().len(), scenario.notices()), (5, 1));
        },
    );
}

#[test]
fn after_a_signal_within_a_write_only_one_that_never_arrived_is_repeated() {
    let fates = [(WriteFault::Dropped, 2), (WriteFault::ReplyLost, 1)];
    let signals = [Disturbance::Crash, Disturbance::Signal];
    for write in [Push, Open, Comment, Close] {
        let cases = fates.into_iter().flat_map(|fate| signals.map(|signal| (write, fate, signal)));
        each(cases, |(write, (fate, times), signal)| {
            let scenario = Scenario::replan();
            scenario.fault(write, fate);
            scenario.at(After(write), move |world| world.disturb(signal));
            let stopped = scenario.start();
            if signal == Disturbance::Signal {
                stopped.pauses(ResumeWith::Continue).says("interrupted");
            }
            scenario.follow_hint();
            scenario.assert_replaced();
            assert_eq!(scenario.sent(write), times);
        });
    }
}
