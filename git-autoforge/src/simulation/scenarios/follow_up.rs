//! The issue that lists deferred findings.

use super::{Scenario, each};
use crate::journal::{ResumeWith, TransactionKind};
use crate::model::Stage;
use crate::simulation::faults::{Disturbance, WriteFault};
use crate::simulation::plans::{self, OLD};
use crate::simulation::script::Moment::After;
use crate::simulation::script::Request::{Comment, OpenIssue};
use crate::simulation::world::Setup;

/// A run that adopts a pull request on which its floor has deferred two findings.
fn run_with_deferrals() -> Scenario {
    let mut setup = Setup { adopts: true, ..Setup::plain(TransactionKind::Run) };
    setup.options.follow_up = true;
    let scenario = Scenario::new(setup);
    scenario.type_in("findings --defer a,b");
    scenario
}

#[test]
fn a_run_opens_one_issue_whichever_reply_is_lost_to_a_kill() {
    each([OpenIssue, Comment], |write| {
        let scenario = run_with_deferrals();
        if write == Comment {
            // The first comment is the review.
            scenario.fault(Comment, WriteFault::Answered);
            scenario.at(After(Comment), |_| {});
        }
        scenario.fault(write, WriteFault::ReplyLost);
        scenario.at(After(write), |world| world.disturb(Disturbance::Crash));
        scenario.start();
        scenario.resume().ends(Stage::Ready);
        let entries = scenario.task().last_seq;
        scenario.resume().ends(Stage::Ready);
        assert_eq!(scenario.writes(), [Comment, OpenIssue, Comment]);
        assert_eq!(scenario.task().last_seq, entries);
    });
}

#[test]
fn a_run_lists_them_in_a_comment_if_the_issue_is_refused() {
    let scenario = run_with_deferrals();
    scenario.fault(OpenIssue, WriteFault::Refused);
    scenario.start().ends(Stage::Ready).says("could not open the follow-up issue");
    let list = scenario.world().forge.pull(OLD).comments[1].body.clone();
    assert!(list.starts_with("Autoforge deferred"), "{list}");
}

#[test]
fn it_leaves_a_paused_replan_as_it_is() {
    let scenario = Scenario::replan();
    scenario.type_in("replan").pauses(ResumeWith::Yes);
    scenario.type_in("findings --defer a --follow-up").pauses(ResumeWith::Yes);
    assert_eq!(scenario.writes(), [OpenIssue, Comment]);
    scenario.follow_hint().ends(Stage::Done);
}

#[test]
fn nothing_is_added_to_a_closed_issue_or_to_a_strangers_copy() {
    let scenario = Scenario::replan();
    scenario.type_in("findings --defer a --follow-up");
    scenario.meanwhile(|world| {
        let body = world.forge.issues[0].0.body.clone();
        world.forge.issues[0].0.is_open = false;
        world.forge.open_issue(plans::account(Some("stranger")), &body);
    });
    scenario.type_in("findings --defer b --follow-up");
    assert_eq!(scenario.writes(), [OpenIssue, Comment, OpenIssue, Comment]);
    let last = scenario.world().forge.issues[2].0.body.clone();
    assert!(last.contains("- b:") && !last.contains("- a:"), "{last}");
}

#[test]
fn an_issue_that_is_opened_late_is_reported_as_a_duplicate() {
    let scenario = Scenario::replan();
    scenario.fault(OpenIssue, WriteFault::Late);
    scenario.at(After(OpenIssue), |_| {});
    scenario.at(After(OpenIssue), |world| world.land_late_writes(true));
    scenario.type_in("findings --defer a --follow-up");
    assert!(scenario.task().follow_ups[0].warnings[0].contains("is a duplicate of"));
    assert_eq!(scenario.world().forge.follow_up_links(), 1);
}
