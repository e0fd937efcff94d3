//! Each way in which a write can fail, at each write of a replan.

use super::{REPLACEMENT, Scenario, each};
use crate::forge::PrState;
use crate::journal::ResumeWith::{Force, Later, Retry};
use crate::model::{Exit, Stage};
use crate::simulation::faults::WriteFault::{self, Dropped, Late, RateLimited, Refused, ReplyLost};
use crate::simulation::plans::{self, OLD};
use crate::simulation::script::Moment::{After, Before};
use crate::simulation::script::Request::{self, Close, Comment, Open, Push};

const WRITES: [Request; 4] = [Push, Open, Comment, Close];

fn with_fault(write: Request, fault: WriteFault) -> Scenario {
    let scenario = Scenario::replan();
    scenario.fault(write, fault);
    scenario
}

#[test]
fn a_write_that_was_lost_is_sent_again_after_a_wait() {
    each(WRITES, |write| {
        let scenario = with_fault(write, Dropped);
        scenario.start();
        scenario.assert_replaced();
        assert_eq!(scenario.sent(write), 2);
        assert_eq!(scenario.world().forge.seconds, 1);
    });
}

#[test]
fn a_write_whose_answer_was_lost_is_found_and_not_sent_again() {
    each(WRITES, |write| {
        let scenario = with_fault(write, ReplyLost);
        scenario.start();
        scenario.assert_replaced();
        assert_eq!(scenario.sent(write), 1);
    });
}

#[test]
fn a_long_rate_limit_is_exit_4_and_can_be_continued() {
    each([Open, Comment, Close], |write| {
        let scenario = with_fault(write, RateLimited);
        let paused = scenario.start().pauses(Later).says("rate limit");
        assert_eq!((paused.transaction().exit(), scenario.is_open(OLD)), (Exit::Unavailable, true));
        scenario.follow_hint();
        scenario.assert_replaced();
    });
}

#[test]
fn there_is_no_fourth_hand_off_until_a_person_asks() {
    each(WRITES, |write| {
        let scenario = Scenario::replan();
        (0..3).for_each(|_| scenario.fault(write, Dropped));
        scenario.start().says("3 times and never answered");
        scenario.resume().pauses(Retry);
        assert_eq!((scenario.sent(write), scenario.is_open(OLD)), (3, true));
        scenario.follow_hint();
        scenario.assert_replaced();
    });
}

#[test]
fn a_write_is_not_repeated_while_its_outcome_cannot_be_read() {
    each(WRITES, |write| {
        let scenario = with_fault(write, ReplyLost);
        scenario.at(After(write), |world| world.script.reads_fail = true);
        scenario.start().pauses(Later);
        scenario.world().script.reads_fail = false;
        scenario.follow_hint();
        scenario.assert_replaced();
        assert_eq!(scenario.sent(write), 1);
    });
}

#[test]
fn a_write_that_lands_just_before_its_repeat_leaves_one_open_replacement() {
    each(WRITES, |write| {
        let scenario = with_fault(write, Late);
        scenario.at(Before(write), |_| {});
        scenario.at(Before(write), |world| world.land_late_writes(true));
        let done = scenario.start();
        if write == Comment {
            done.ends(Stage::Done).says("is a duplicate of");
            assert_eq!((scenario.links(), scenario.replacements().len()), (2, 1));
        } else {
            scenario.assert_replaced();
        }
    });
}

#[test]
fn a_pull_request_that_a_late_write_opens_is_reported() {
    let scenario = with_fault(Open, Late);
    scenario.at(After(Comment), |world| {
        world.set_state(REPLACEMENT, PrState::Closed);
        world.land_late_writes(true);
    });
    scenario.start().pauses(Force);
    let late = scenario.replacements()[0];
    scenario.follow_hint().says(&format!("{} is a duplicate of", plans::url(late)));
    scenario.assert_ended(Stage::Done);
    assert_eq!([OLD, REPLACEMENT, late].map(|it| scenario.is_open(it)), [true, false, true]);
}

#[test]
fn a_refused_write_leaves_the_old_pull_request_open() {
    each([Push, Open, Comment], |write| {
        let scenario = with_fault(write, Refused);
        let paused = scenario.start().says("forbidden");
        assert_eq!(paused.transaction().exit(), Exit::Paused);
        assert_eq!((scenario.sent(write), scenario.sent(Close)), (1, 0));
        scenario.resume();
        scenario.assert_replaced();
    });
}

#[test]
fn an_old_pull_request_that_takes_no_comments_is_left_alone_on_force() {
    let scenario = with_fault(Comment, Refused);
    scenario.start().pauses(Force);
    scenario.follow_hint();
    scenario.assert_ended(Stage::Done);
    assert_eq!(scenario.writes(), [Push, Open, Comment]);
}

#[test]
fn abort_lists_what_went_out_and_undoes_nothing() {
    let opened = format!("published: open the pull request ({})", plans::url(REPLACEMENT));
    let cases = [(ReplyLost, opened.as_str()), (Dropped, "in doubt: open the pull request")];
    each(cases, |(fault, listed)| {
        let scenario = with_fault(Open, fault);
        scenario.at(After(Open), |world| world.script.reads_fail = true);
        scenario.start().pauses(Later);
        scenario.world().script.reads_fail = false;
        scenario.type_in("replan --abort").says("published: push").says(listed);
        scenario.assert_ended(Stage::Aborted);
        assert_eq!(scenario.writes(), [Push, Open]);
    });
}
