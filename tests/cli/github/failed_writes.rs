//! Each way in which a write can fail, at each write.

use super::stuck::{REPLACEMENT, SOURCE, Stuck, Write, for_each, pairs};
use crate::support::github::{Fault, REPOSITORY, REVIEWER, When};

fn with_fault(write: Write, fault: Fault) -> Stuck {
    let stuck = Stuck::with_installed_gh();
    if matches!(fault, Fault::Hang | Fault::DoneThenHang) {
        stuck.configure("forge.timeout", "5s");
    }
    stuck.hub.fault(write.when(), fault);
    stuck
}

/// Runs `instead` in place of the first real push, with the real git as `$git`.
fn spoil_the_push(stuck: &Stuck, instead: &str) {
    let (git, once) = (stuck.provide("git"), stuck.path("push-was-spoilt"));
    let script = format!(
        "git='{}'\ncase \"$*\" in *' push '*--force-with-lease*)\n\
         if mkdir '{}' 2>/dev/null; then {instead}; fi\nesac\nexec \"$git\" \"$@\"",
        git.display(),
        once.display()
    );
    stuck.script("bin/git", &script);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_write_that_was_lost_is_sent_again() {
    for_each(
        pairs(&Write::ALL, &[Fault::Status(500), Fault::Cut, Fault::Hang]),
        |(write, fault)| {
            let stuck = with_fault(write, fault);
            stuck.assert_replaced(&stuck.replan());
            assert_eq!(stuck.sent(write), 2);
            assert!(stuck.entries().iter().any(|entry| entry["count"] == 2));
        },
    );
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_write_whose_answer_was_lost_is_found_and_not_sent_again() {
    use Fault::*;
    let faults = [DoneThenStatus(502), DoneThenCut, DoneThenHang, DoneThenGarbled];
    for_each(pairs(&Write::ALL, &faults), |(write, fault)| {
        let stuck = with_fault(write, fault);
        stuck.assert_replaced(&stuck.replan());
        assert_eq!(stuck.sent(write), 1);
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_push_that_loses_its_connection_makes_one_branch() {
    let hang_up = "echo 'fatal: the remote end hung up unexpectedly' >&2; exit 128";
    for_each([hang_up.to_owned(), format!("\"$git\" \"$@\" >/dev/null; {hang_up}")], |instead| {
        let stuck = Stuck::with_installed_gh();
        spoil_the_push(&stuck, &instead);
        stuck.assert_replaced(&stuck.replan().says("hung up"));
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_short_rate_limit_is_waited_out() {
    for_each(Write::ALL, |write| {
        let stuck = with_fault(write, Fault::RetryAfter(1));
        stuck.assert_replaced(&stuck.replan().says("rate limit"));
        assert_eq!(stuck.sent(write), 2);
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_long_rate_limit_is_exit_4_and_can_be_continued() {
    for_each(Write::ALL, |write| {
        let stuck = with_fault(write, Fault::QuotaSpent(3000));
        let pause = stuck.replan().expect(4).says("rate limit is reached until");
        assert!(stuck.hub.item(SOURCE).open);
        stuck.assert_replaced(&stuck.follow_hint(&pause, "--continue"));
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn there_is_no_fourth_hand_off_until_a_person_asks() {
    for_each(Write::ALL, |write| {
        let stuck = Stuck::with_installed_gh();
        stuck.hub.fault(write.when().always(), Fault::Status(503));
        stuck.replan().expect(3).says("3 times and never answered");
        stuck.hub.heal();
        let pause = stuck.resume().expect(3);
        assert_eq!(stuck.sent(write), 3);
        assert!(stuck.hub.item(SOURCE).open);
        stuck.assert_replaced(&stuck.follow_hint(&pause, "--retry"));
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_write_is_not_repeated_while_its_outcome_cannot_be_read() {
    for_each(Write::ALL, |write| {
        let stuck = with_fault(write, Fault::DoneThenStatus(502));
        stuck.hub.after(write.when(), |hub| hub.fault(When::any().always(), Fault::Status(503)));
        let pause = stuck.replan().expect(4);
        stuck.hub.heal();
        stuck.assert_replaced(&stuck.follow_hint(&pause, "--continue"));
        assert_eq!(stuck.sent(write), 1);
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_write_that_lands_just_before_its_repeat_leaves_one_open_replacement() {
    for_each(Write::ALL, |write| {
        let stuck = with_fault(write, Fault::Late);
        stuck.hub.before(write.when().skip(1), |hub| hub.apply_late_writes());
        let done = stuck.replan().expect(0);
        if write == Write::Comment {
            done.says("is a duplicate of");
            assert_eq!((stuck.supersession_comments().len(), stuck.replacements().len()), (2, 1));
        } else {
            stuck.assert_replaced(&done);
        }
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_pull_request_that_a_late_write_opens_is_reported() {
    let stuck = with_fault(Write::Open, Fault::Late);
    stuck.hub.after(Write::Comment.when(), |hub| {
        hub.close(REPLACEMENT, REVIEWER);
        hub.apply_late_writes();
    });
    let pause = stuck.replan().expect(3);
    stuck.follow_hint(&pause, "--force").expect(0).says("/pull/4 is a duplicate of");
    assert_eq!(stuck.replacements().iter().filter(|it| it.open).count(), 1);
    assert!(stuck.hub.item(SOURCE).open);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_unanswered_close_is_not_repeated_over_a_reopen() {
    let stuck = with_fault(Write::Close, Fault::DoneThenStatus(502));
    stuck.hub.after(Write::Close.when(), |hub| hub.reopen(SOURCE, REVIEWER));
    stuck.assert_linked(&stuck.replan().says("reopened"));
    assert_eq!((stuck.sent(Write::Close), stuck.hub.item(SOURCE).open), (1, true));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_refused_pull_request_or_comment_leaves_the_old_pull_request_open() {
    for_each([(Write::Open, 422), (Write::Comment, 403)], |(write, status)| {
        let stuck = with_fault(write, Fault::Status(status));
        stuck.replan().expect(3).says(&status.to_string());
        assert_eq!((stuck.sent(write), stuck.sent(Write::Close)), (1, 0));
        stuck.assert_replaced(&stuck.resume());
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_old_pull_request_that_takes_no_comments_is_left_alone_on_force() {
    let stuck = Stuck::with_installed_gh();
    stuck.hub.fault(Write::Comment.when().always(), Fault::Status(403));
    stuck.follow_hint(&stuck.replan().expect(3), "--force").expect(0);
    assert_eq!((stuck.sent(Write::Close), stuck.replacements().len()), (0, 1));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn abort_lists_what_went_out_and_undoes_nothing() {
    for_each([(Fault::DoneThenCut, "/pull/3"), (Fault::Cut, "In doubt")], |(fault, listed)| {
        let stuck = with_fault(Write::Open, fault);
        stuck.hub.before(Write::Open.when(), |hub| hub.fault(When::any(), Fault::QuotaSpent(3000)));
        stuck.replan().expect(4);
        let writes = stuck.hub.writes();
        let aborted = stuck.autoforge("work", &["replan", "--abort"]).expect(0).says(listed);
        aborted.says(&stuck.branches_in(REPOSITORY)[0]);
        assert_eq!(stuck.hub.writes(), writes);
        assert!(stuck.hub.pulls().iter().all(|it| it.open));
    });
}
