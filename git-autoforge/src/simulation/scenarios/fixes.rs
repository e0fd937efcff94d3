//! A run's fixes that break a test, or go beyond their findings.

use super::{Scenario, each};
use crate::journal::TransactionKind;
use crate::model::{Phase, Stage};
use crate::simulation::machine::Quality::{self, BreaksOldTest, Good, Oversized};
use crate::simulation::script::Request::Push;
use crate::simulation::world::Setup;

impl Scenario {
    /// A run on a pull request whose first review finds something, with these tries at its fix.
    pub fn fixing(tries: &[Quality]) -> Self {
        let scenario = Self::new(Setup { adopts: true, ..Setup::plain(TransactionKind::Run) });
        scenario.world().script.reviews.push_back(true);
        scenario.world().script.fixes.extend(tries);
        scenario
    }

    fn tries_at_a_fix(&self) -> usize {
        self.phases().into_iter().filter(|phase| *phase == Phase::Fix).count()
    }

    pub fn notices(&self) -> usize {
        let comments = self.world().forge.pulls[0].comments.clone();
        comments.iter().filter(|comment| comment.body.contains("needs a closer look")).count()
    }
}

#[test]
fn a_fix_that_breaks_a_test_every_time_is_never_pushed() {
    let scenario = Scenario::fixing(&[BreaksOldTest; 3]);
    scenario.start().ends(Stage::Rejected).says("passes on the code before the fix and fails here");
    scenario.type_in("--continue --force").ends(Stage::Rejected);
    assert_eq!((scenario.tries_at_a_fix(), scenario.sent(Push)), (3, 0));
}

#[test]
fn a_large_fix_is_sent_back_once_and_reported_if_it_stays() {
    each([([Oversized, Good], 0), ([Oversized, Oversized], 1)], |(tries, notices)| {
        let scenario = Scenario::fixing(&tries);
        scenario.start();
        scenario.assert_ended(Stage::Ready);
        assert_eq!((scenario.tries_at_a_fix(), scenario.notices()), (2, notices));
    });
}

#[test]
fn a_large_fix_is_not_rejected_when_no_correction_is_left() {
    let scenario = Scenario::fixing(&[BreaksOldTest, BreaksOldTest, Oversized]);
    scenario.start();
    scenario.assert_ended(Stage::Ready);
    assert_eq!((scenario.sent(Push), scenario.notices()), (1, 1));
}
