//! A base that moves, conflicts, or is merged and deleted.

use super::{REPLACEMENT, Scenario, each};
use crate::journal::ResumeWith::{Force, Yes};
use crate::journal::TransactionKind;
use crate::model::Phase::{Fix, ReplanReexecute, Review};
use crate::model::{CommitId, PrNumber, Stage};
use crate::simulation::base::Clash;
use crate::simulation::plans::{self, OLD};
use crate::simulation::script::Moment::{After, Before};
use crate::simulation::script::Request::{Comment, Open, Push};
use crate::simulation::world::Setup;

/// The work is on the branch of another pull request, which the base's first move merges.
fn stacked(kind: TransactionKind, adopts: bool) -> Scenario {
    Scenario::new(Setup { is_stacked: true, adopts, ..Setup::plain(kind) })
}

impl Scenario {
    /// The pull request is into `main`, and its head was validated together with all that is there.
    /// Returns that head.
    #[track_caller]
    fn assert_on_main(&self, number: PrNumber) -> CommitId {
        let world = self.world();
        let pull = &world.forge.pull(number).truth;
        assert_eq!(pull.base, plans::branch("main"));
        assert!(world.record.is_validated(&pull.head) && world.is_validated_on_main(&pull.head));
        pull.head.clone()
    }

    fn has_main(&self, head: &CommitId) -> bool {
        let world = self.world();
        world.includes(head, &world.base.tip(&plans::branch("main")).commit)
    }
}

#[test]
fn an_unpublished_replacement_is_rebased_and_validated_again() {
    let scenario = stacked(TransactionKind::Replan, false);
    scenario.type_in("replan").pauses(Yes);
    scenario.meanwhile(|world| world.move_the_base(None));
    scenario.resume();
    scenario.assert_replaced();
    assert!(scenario.has_main(&scenario.assert_on_main(REPLACEMENT)));
}

#[test]
fn a_replacement_that_is_already_pushed_is_validated_as_a_merge() {
    each([After(Push), Before(Open), After(Open)], |moment| {
        let scenario = stacked(TransactionKind::Replan, false);
        scenario.at(moment, |world| world.move_the_base(None));
        scenario.start();
        scenario.assert_replaced();
        assert!(!scenario.has_main(&scenario.assert_on_main(REPLACEMENT)));
        assert_eq!(scenario.sent(Push), 1);
    });
}

#[test]
fn a_pushed_replacement_that_fails_or_conflicts_on_the_new_base_pauses() {
    let cases = [(Clash::FailsValidation, "1 test failed"), (Clash::Conflicts, "in cart.txt")];
    each(cases, |(clash, problem)| {
        let scenario = stacked(TransactionKind::Replan, false);
        scenario.at(Before(Open), move |world| world.move_the_base(Some(clash)));
        scenario.start().pauses(Force).says(problem);
        assert_eq!(scenario.replacements(), []);
        scenario.follow_hint();
        scenario.assert_replaced();
        assert_eq!(scenario.world().forge.pull(REPLACEMENT).truth.base, plans::branch("main"));
    });
}

#[test]
fn unpublished_work_that_fails_or_conflicts_on_the_new_base_goes_back_to_the_agent() {
    each([Clash::FailsValidation, Clash::Conflicts], |clash| {
        let scenario = stacked(TransactionKind::Replan, false);
        scenario.type_in("replan").pauses(Yes);
        scenario.meanwhile(|world| world.move_the_base(Some(clash)));
        scenario.resume();
        scenario.assert_ended(Stage::Done);
        assert_eq!(scenario.phases(), [ReplanReexecute; 2]);
        assert!(scenario.has_main(&scenario.assert_on_main(REPLACEMENT)));
    });
}

#[test]
fn a_run_follows_its_pull_request_and_is_ready_only_if_it_passes_there() {
    each([Clash::FailsValidation, Clash::Conflicts], |clash| {
        let scenario = stacked(TransactionKind::Run, true);
        scenario.at(After(Comment), move |world| world.move_the_base(Some(clash)));
        scenario.start();
        scenario.assert_ended(Stage::Ready);
        assert_eq!(scenario.phases(), [Review, Fix, Review]);
        assert!(scenario.has_main(&scenario.assert_on_main(OLD)));
    });
}

#[test]
fn a_run_opens_its_pull_request_on_the_new_base() {
    let scenario = stacked(TransactionKind::Run, false);
    scenario.world().setup.options.yes = false;
    scenario.type_in("run").pauses(Yes);
    scenario.meanwhile(|world| world.move_the_base(None));
    scenario.resume();
    scenario.assert_ended(Stage::Ready);
    assert!(scenario.has_main(&scenario.assert_on_main(REPLACEMENT)));
}

#[test]
fn a_ready_run_that_is_continued_finds_a_new_conflict() {
    let scenario = Scenario::new(Setup { adopts: true, ..Setup::plain(TransactionKind::Run) });
    scenario.start().ends(Stage::Ready);
    scenario.meanwhile(|world| world.move_the_base(Some(Clash::Conflicts)));
    scenario.resume();
    scenario.assert_ended(Stage::Ready);
    assert_eq!(scenario.phases(), [Review, Fix, Review]);
    assert!(scenario.has_main(&scenario.assert_on_main(OLD)));
}
