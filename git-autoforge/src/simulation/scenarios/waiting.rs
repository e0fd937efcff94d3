//! A check that takes long, on a forge that is sometimes down.

use std::ops::Range;

use super::Scenario;
use crate::journal::ResumeWith::{Continue, Later};
use crate::journal::TransactionKind;
use crate::model::{Phase, Stage};
use crate::simulation::waiting::{Responders, WAIT};
use crate::simulation::world::Setup;

fn run(check_passes: u64, outage: Range<u64>) -> Scenario {
    let scenario = Scenario::new(Setup { adopts: true, ..Setup::plain(TransactionKind::Run) });
    scenario.world().responders = Responders::with_check(check_passes, outage);
    scenario
}

#[test]
fn a_wait_outlasts_an_outage() {
    let scenario = run(600, 5..1200);
    scenario.start().ends(Stage::Ready);
    assert!((1200..WAIT.as_secs()).contains(&scenario.world().forge.seconds));
}

#[test]
fn an_outage_that_outlasts_the_wait_ends_it_at_its_deadline() {
    let scenario = run(600, 5..u64::MAX);
    scenario.start().pauses(Later).says("502");
    assert_eq!(scenario.world().forge.seconds, WAIT.as_secs());
}

#[test]
fn a_check_that_outlasts_the_wait_pauses_and_is_awaited_again() {
    let scenario = run(2000, 0..0);
    scenario.start().pauses(Continue).says("build: pending");
    scenario.follow_hint().ends(Stage::Ready);
    assert_eq!(scenario.phases(), [Phase::Review]);
}
