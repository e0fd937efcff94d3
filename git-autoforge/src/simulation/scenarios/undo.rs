//! An undo whose writes fail, or during which people act.

use super::{Outcome, REPLACEMENT, Scenario, each};
use crate::forge::PrState;
use crate::journal::ResumeWith::{Abort, Continue, Force};
use crate::model::Stage;
use crate::simulation::faults::WriteFault;
use crate::simulation::plans::OLD;
use crate::simulation::script::Moment::After;
use crate::simulation::script::Request::{Close, Comment, Reopen};

impl Scenario {
    /// After a replan that went well.
    pub(super) fn replaced() -> Self {
        let scenario = Self::replan();
        scenario.start().ends(Stage::Done);
        scenario
    }

    fn undo(&self) -> Outcome {
        self.type_in("replan --undo --yes")
    }

    /// Whether the old pull request and the replacement are open.
    fn open(&self) -> [bool; 2] {
        [OLD, REPLACEMENT].map(|number| self.is_open(number))
    }

    #[track_caller]
    pub(super) fn assert_undone(&self) {
        self.assert_ended(Stage::Undone);
        assert_eq!(self.open(), [true, false]);
        assert_eq!(self.world().forge.pull(REPLACEMENT).comments.len(), 1);
        assert_eq!(self.task().escalation_count(), 0);
    }
}

#[test]
fn a_lost_write_is_sent_again_and_a_lost_answer_is_found() {
    for (fault, again) in [(WriteFault::Dropped, 1), (WriteFault::ReplyLost, 0)] {
        each([Reopen, Comment, Close], |write| {
            let scenario = Scenario::replaced();
            let before = scenario.sent(write);
            scenario.fault(write, fault);
            scenario.undo();
            scenario.assert_undone();
            assert_eq!(scenario.sent(write), before + 1 + again);
        });
    }
}

#[test]
fn the_replacement_stays_open_until_the_old_pull_request_is() {
    each([WriteFault::Refused, WriteFault::ReplyLost], |fault| {
        let scenario = Scenario::replaced();
        scenario.fault(Reopen, fault);
        if fault == WriteFault::ReplyLost {
            scenario.at(After(Reopen), |world| world.set_state(OLD, PrState::Closed).unwrap());
        }
        scenario.undo().pauses(Continue);
        assert_eq!(scenario.open(), [false, true]);
        scenario.meanwhile(|world| world.set_state(OLD, PrState::Open).unwrap());
        scenario.follow_hint();
        scenario.assert_undone();
        assert_eq!(scenario.sent(Reopen), 1);
    });
}

#[test]
fn a_replacement_that_gains_a_commit_meanwhile_is_closed_only_on_force() {
    let scenario = Scenario::replaced();
    scenario.at(After(Reopen), |world| world.push_to(REPLACEMENT).unwrap());
    scenario.undo().pauses(Force).says("has gained commits");
    assert_eq!(scenario.open(), [true, true]);
    scenario.follow_hint();
    scenario.assert_undone();
}

#[test]
fn a_replacement_that_is_merged_meanwhile_ends_the_undo() {
    let scenario = Scenario::replaced();
    scenario.at(After(Reopen), |world| world.set_state(REPLACEMENT, PrState::Merged).unwrap());
    scenario.undo().pauses(Abort).says("has been merged");
    scenario.follow_hint().says("published: reopen");
    scenario.assert_ended(Stage::Aborted);
}
