//! People who act while a replan is under way.

use super::{Outcome, REPLACEMENT, Scenario, each};
use crate::forge::PrState::{Closed, Merged, Open};
use crate::forge::discussion::Approval;
use crate::journal::ResumeWith::{Abort, Force, Yes};
use crate::model::{Finding, FindingKey, PrNumber, Stage};
use crate::simulation::faults::WriteFault;
use crate::simulation::plans::{self, OLD};
use crate::simulation::script::Moment::{After, Before, Working};
use crate::simulation::script::Request;
use crate::simulation::world::World;

/// How far the replan has come.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum When {
    Building,
    /// It is paused for the user's yes.
    Accepted,
    Pushed,
    Opened,
    Linked,
    /// Between our last read and our close.
    Closing,
}

use When::*;

const ANY_TIME: [When; 6] = [Building, Accepted, Pushed, Opened, Linked, Closing];

/// Replans, while a person does this.
fn disturbed(
    when: When,
    action: impl FnOnce(&mut World) -> Option<()> + 'static,
) -> (Scenario, Outcome) {
    let scenario = Scenario::replan();
    let action = |world: &mut World| action(world).expect("it can be done");
    let moment = match when {
        Building => Working,
        Accepted => {
            scenario.type_in("replan").pauses(Yes);
            scenario.meanwhile(action);
            let outcome = scenario.resume();
            return (scenario, outcome);
        }
        Pushed => After(Request::Push),
        Opened => After(Request::Open),
        Linked => After(Request::Comment),
        Closing => Before(Request::Close),
    };
    scenario.at(moment, action);
    let outcome = scenario.start();
    (scenario, outcome)
}

/// The race is reported on the old pull request and to the user, and nothing is reopened.
#[track_caller]
fn assert_race_is_reported(scenario: &Scenario, outcome: Outcome) {
    outcome.pauses(Force).says("pr reopen 10");
    scenario.follow_hint();
    scenario.assert_linked();
    let comments = scenario.world().forge.pull(OLD).comments.clone();
    assert_eq!(comments.iter().filter(|comment| comment.body.contains("reopen it")).count(), 1);
    assert!(!scenario.is_open(OLD));
}

#[test]
fn the_old_pull_request_gains_a_commit() {
    each(ANY_TIME, |when| {
        let (scenario, outcome) = disturbed(when, |world| world.push_to(OLD));
        if when == Closing {
            return assert_race_is_reported(&scenario, outcome);
        }
        outcome.pauses(Force).says("gained new commits");
        scenario.resume().pauses(Force);
        assert_eq!(scenario.writes().is_empty(), when < Pushed);
        assert_eq!(scenario.replacements().len(), usize::from(when >= Opened));
        scenario.follow_hint();
        if when < Opened { scenario.assert_replaced() } else { scenario.assert_only_linked() }
    });
}

#[test]
fn force_does_not_cover_a_commit_that_the_user_has_not_seen() {
    let (scenario, _) = disturbed(Building, |world| world.push_to(OLD));
    scenario.at(After(Request::Open), |world| world.push_to(OLD).unwrap());
    scenario.follow_hint().pauses(Force).says("gained new commits");
    assert_eq!(scenario.sent(Request::Close), 0);
}

#[test]
fn the_old_pull_request_is_merged() {
    each(ANY_TIME, |when| {
        let (scenario, outcome) = disturbed(when, |world| world.set_state(OLD, Merged));
        let outcome = outcome.says("merged");
        match when {
            Building | Accepted => {
                scenario.assert_ended(Stage::Rejected);
                assert_eq!(scenario.writes(), []);
            }
            Pushed => {
                outcome.pauses(Abort);
                scenario.follow_hint().ends(Stage::Aborted);
                assert_eq!(scenario.writes(), [Request::Push]);
            }
            Opened | Linked => {
                outcome.pauses(Force);
                scenario.follow_hint();
                scenario.assert_only_linked();
            }
            Closing => scenario.assert_linked(),
        }
    });
}

#[test]
fn a_merge_that_the_forge_lets_our_close_follow_is_reported() {
    let scenario = Scenario::replan();
    scenario.at(After(Request::Close), |world| world.forge.pull_mut(OLD).truth.state = Merged);
    scenario.start().says("was merged just as it was to be closed");
    scenario.assert_linked();
}

#[test]
fn the_old_pull_request_is_given_another_base() {
    let (scenario, outcome) = disturbed(Accepted, |world| {
        world.forge.pull_mut(OLD).truth.base = plans::branch("release");
        Some(())
    });
    outcome.pauses(Force).says("is now into release");
    scenario.follow_hint();
    scenario.assert_only_linked();
}

#[test]
fn the_old_pull_request_is_closed_or_closed_and_reopened() {
    each(ANY_TIME.into_iter().flat_map(|when| [(when, false), (when, true)]), |(when, reopens)| {
        let (scenario, outcome) = disturbed(when, move |world| {
            world.set_state(OLD, Closed)?;
            if reopens { world.set_state(OLD, Open) } else { Some(()) }
        });
        if when == Closing {
            return scenario.assert_replaced();
        }
        outcome.says("left open: ");
        scenario.assert_only_linked();
        assert_eq!(scenario.is_open(OLD), reopens);
    });
}

#[test]
fn an_old_pull_request_that_is_reopened_after_our_close_stays_open() {
    each([WriteFault::Answered, WriteFault::ReplyLost], |fate| {
        let scenario = Scenario::replan();
        scenario.fault(Request::Close, fate);
        scenario.at(After(Request::Close), |world| world.set_state(OLD, Open).unwrap());
        scenario.start().says("reopened");
        scenario.resume();
        scenario.assert_linked();
        assert_eq!((scenario.sent(Request::Close), scenario.is_open(OLD)), (1, true));
    });
}

#[test]
fn a_replacement_that_has_changed_is_not_trusted() {
    let changes = ["has been closed", "was not validated", "marker", "the base release"];
    let cases = changes.into_iter().flat_map(|change| [(Opened, change), (Linked, change)]);
    each(cases, |(when, change)| {
        let (scenario, outcome) = disturbed(when, move |world| {
            let pull = &mut world.forge.pull_mut(REPLACEMENT).truth;
            match change {
                "marker" => pull.body = "Rewritten".into(),
                "the base release" => pull.base = plans::branch("release"),
                "has been closed" => world.set_state(REPLACEMENT, Closed)?,
                _ => world.push_to(REPLACEMENT)?,
            }
            Some(())
        });
        outcome.pauses(Force).says(change);
        assert_eq!(scenario.links(), usize::from(when == Linked));
        scenario.follow_hint();
        scenario.assert_only_linked();
    });
}

#[test]
fn a_replacement_that_is_closed_as_the_old_pull_request_is_closed_is_reported() {
    let (scenario, outcome) = disturbed(Closing, |world| world.set_state(REPLACEMENT, Closed));
    assert_race_is_reported(&scenario, outcome);
}

#[test]
fn a_summary_that_a_bot_adds_to_the_replacement_stops_nothing() {
    let (scenario, _) = disturbed(Opened, |world| {
        let body = &mut world.forge.pull_mut(REPLACEMENT).truth.body;
        *body = body.replace('\n', "\r\n") + "\r\n<!-- summary -->\r\nIt counts cents.";
        Some(())
    });
    scenario.assert_replaced();
}

#[test]
fn an_unanswered_pull_request_that_was_closed_at_once_is_not_opened_again() {
    let scenario = Scenario::replan();
    scenario.fault(Request::Open, WriteFault::ReplyLost);
    scenario.at(After(Request::Open), |world| world.set_state(REPLACEMENT, Closed).unwrap());
    scenario.start().pauses(Force).says("has been closed");
    assert_eq!((scenario.sent(Request::Open), scenario.is_open(OLD)), (1, true));
}

#[test]
fn a_pull_request_that_someone_else_opened_from_our_branch_is_not_adopted() {
    each([WriteFault::Answered, WriteFault::Dropped], |fate| {
        let scenario = Scenario::replan();
        scenario.fault(Request::Open, fate);
        // They get in just ahead of our request, with its very text.
        scenario.at(Before(Request::Open), |world| {
            world.open_from_our_branch(world.record.plans[0].branches[0].clone()).unwrap();
        });
        scenario.start();
        scenario.resume().pauses(Abort).says("will not be adopted");
        let listed = scenario.follow_hint().said();
        scenario.assert_ended(Stage::Aborted);
        assert_eq!(scenario.writes(), [Request::Push, Request::Open]);
        assert!(!listed.contains(&plans::url(REPLACEMENT)), "{listed}");
    });
}

#[test]
fn our_marker_on_another_branch_only_gives_a_warning() {
    let scenario = Scenario::replan();
    let (copy, ours) = (REPLACEMENT, PrNumber(REPLACEMENT.0 + 1));
    scenario.fault(Request::Open, WriteFault::Dropped);
    scenario.at(Before(Request::Open), |world| {
        let id = world.record.plans[0].id.clone();
        world.open_with_marker(&id, plans::branch("copy"), OLD, "our marker is copied");
    });
    scenario.start().says(&format!("{} carries a copy", plans::url(copy)));
    scenario.assert_replaced();
    assert_eq!((scenario.replacements(), scenario.is_open(copy)), (vec![ours], true));
}

#[test]
fn a_copy_of_our_comment_is_not_mistaken_for_ours() {
    let scenario = Scenario::replan();
    scenario.fault(Request::Comment, WriteFault::Dropped);
    scenario.at(Before(Request::Comment), |world| {
        world.copy_our_comment().unwrap();
    });
    scenario.start();
    scenario.assert_replaced();
}

#[test]
fn our_branch_is_not_pushed_again_once_someone_has_deleted_it() {
    let (scenario, outcome) = disturbed(Pushed, |world| {
        world.forge.branches.remove(&world.record.plans[0].branches[0]).map(drop)
    });
    outcome.pauses(Abort).says("deleted or moved the branch");
    scenario.follow_hint().ends(Stage::Aborted);
    assert_eq!((scenario.sent(Request::Push), scenario.is_open(OLD)), (1, true));
}

#[test]
fn an_approval_pauses_until_the_last_read_before_the_close() {
    each([Building, Accepted, Pushed, Opened, Linked], |when| {
        let (scenario, outcome) = disturbed(when, |world| {
            let approval = Approval { id: "7".into(), login: "maintainer".into() };
            world.record.late_reviews.approvals.push(approval);
            Some(())
        });
        outcome.pauses(Force).says("maintainer approved");
        scenario.follow_hint();
        scenario.assert_replaced();
    });
}

#[test]
fn a_finding_that_comes_before_the_close_is_inherited_once() {
    each([Building, Accepted, Pushed, Opened, Linked], |when| {
        let (scenario, outcome) = disturbed(when, |world| {
            let finding = Finding { key: Some(FindingKey::thread("9")), ..Finding::default() };
            world.record.late_reviews.findings.push(finding);
            Some(())
        });
        scenario.assert_replaced();
        let replan = outcome.transaction();
        assert_eq!(replan.inherited().len(), 1);
        let is_told = replan.warnings.iter().any(|it| it.contains("after the description"));
        assert_eq!(is_told, when >= Pushed);
    });
}
