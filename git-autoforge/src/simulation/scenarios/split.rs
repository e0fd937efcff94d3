//! A split that is killed, loses replies, or meets other people.

use super::crashes::kill_at_every_step;
use super::{Scenario, each};
use crate::forge::PrState;
use crate::journal::{ResumeWith, TransactionKind};
use crate::model::Stage;
use crate::simulation::faults::{Disturbance, WriteFault};
use crate::simulation::plans::OLD;
use crate::simulation::script::Moment::After;
use crate::simulation::script::Request::{Close, Comment, Open, Push, Reopen};
use crate::simulation::world::Setup;

impl Scenario {
    fn split() -> Self {
        Self::new(Setup::plain(TransactionKind::Split))
    }

    #[track_caller]
    fn assert_split(&self) {
        self.assert_ended(Stage::Done);
        let open = self.replacements().into_iter().map(|part| self.is_open(part));
        assert_eq!((open.collect(), self.links(), self.is_open(OLD)), (vec![true; 3], 1, false));
    }
}

#[test]
fn a_kill_at_any_step_leaves_one_of_each_part() {
    kill_at_every_step(Scenario::split, "split --yes", |scenario| {
        scenario.assert_split();
        assert_eq!(scenario.writes(), [Push, Open, Push, Open, Push, Open, Comment, Close]);
    });
}

#[test]
fn a_lost_reply_to_any_write_leaves_one_of_each_part() {
    let writes = [(Push, 3), (Open, 3), (Comment, 1), (Close, 1)];
    let writes =
        writes.into_iter().flat_map(|(write, count)| (0..count).map(move |nth| (write, nth)));
    each(writes.flat_map(|it| [(it, false), (it, true)]), |((write, nth), is_killed)| {
        let scenario = Scenario::split();
        for _ in 0..nth {
            scenario.fault(write, WriteFault::Answered);
            scenario.at(After(write), |_| {});
        }
        scenario.fault(write, WriteFault::ReplyLost);
        if is_killed {
            scenario.at(After(write), |world| world.disturb(Disturbance::Crash));
        } else {
            scenario.at(After(write), |_| {});
        }
        scenario.start();
        scenario.resume();
        scenario.assert_split();
        assert_eq!(scenario.writes().len(), 8);
    });
}

#[test]
fn the_old_pull_request_stays_open_if_a_lower_part_has_been_closed() {
    let scenario = Scenario::split();
    scenario.at(After(Comment), |world| {
        let first = world.record.opened().next().unwrap().0;
        world.set_state(first, PrState::Closed).unwrap();
    });
    scenario.start().pauses(ResumeWith::Force).says("/11 has been closed");
    scenario.type_in("--continue --force").ends(Stage::Done);
    assert!(scenario.is_open(OLD));
}

#[test]
fn an_undo_survives_a_kill_at_every_step_and_closes_each_part() {
    let split = || {
        let scenario = Scenario::split();
        scenario.start().ends(Stage::Done);
        scenario
    };
    kill_at_every_step(split, "split --undo --yes", |scenario| {
        scenario.assert_ended(Stage::Undone);
        assert!(
            scenario.is_open(OLD)
                && !scenario.replacements().into_iter().any(|it| scenario.is_open(it))
        );
        assert_eq!(
            scenario.writes()[8..],
            [Reopen, Comment, Close, Comment, Close, Comment, Close]
        );
    });
}
