//! People who act while a replan is under way.

use super::stuck::{REPLACEMENT, SOURCE, Stuck, Write, for_each, pairs};
use crate::support::Ran;
use crate::support::github::{Fault, Hub, OPERATOR, OUTSIDER, REPOSITORY, REVIEWER, When};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Moment {
    /// From `prepared` to `accepted`, in which GitHub is not read.
    Building,
    /// Paused for the user's yes.
    Accepted,
    Pushed,
    Opened,
    Linked,
    /// Between our last read and our close.
    Closing,
}

use Moment::*;

const MOMENTS: [Moment; 6] = [Building, Accepted, Pushed, Opened, Linked, Closing];

/// Replans, with `act` happening at that moment.
fn disturbed(moment: Moment, act: impl Fn(&Hub) + Send + Sync + 'static) -> (Stuck, Ran) {
    let stuck = Stuck::new();
    let once_there = |path: std::path::PathBuf| When::matching(move |_| path.exists());
    let branches = stuck.hub.bare(REPOSITORY).join("refs/heads/autoforge");
    match moment {
        Building => stuck.hub.before(once_there(stuck.path("runs/prompt-1")), act),
        Accepted => {
            stuck.autoforge("work", &["replan", "2"]).expect(3);
            act(&stuck.hub);
        }
        Pushed => stuck.hub.before(once_there(branches), act),
        Opened => stuck.hub.after(Write::Open.when(), act),
        Linked => stuck.hub.after(Write::Comment.when(), act),
        Closing => stuck.hub.before(Write::Close.when(), act),
    }
    let ran = if moment == Accepted { stuck.resume() } else { stuck.replan() };
    (stuck, ran)
}

#[track_caller]
fn assert_only_commented(stuck: &Stuck, done: &Ran) {
    stuck.assert_linked(done);
    assert_eq!(stuck.sent(Write::Close), 0);
}

/// The race is reported on the old pull request and to the user, and nothing is reopened.
#[track_caller]
fn assert_race_is_reported(stuck: &Stuck, pause: Ran) {
    let pause = pause.expect(3).says("gh pr reopen 2 --repo github.com/acme/shop");
    stuck.assert_linked(&stuck.follow_hint(&pause, "--force"));
    let source = stuck.hub.item(SOURCE);
    assert_eq!(source.comments.iter().filter(|it| it.body.contains("reopen it")).count(), 1);
    assert!(!source.open);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_old_pull_request_gains_a_commit() {
    for_each(MOMENTS, |moment| {
        let (stuck, ran) = disturbed(moment, |hub| drop(hub.push_to(SOURCE)));
        if moment == Closing {
            return assert_race_is_reported(&stuck, ran);
        }
        ran.expect(3).says("gained new commits");
        let pause = stuck.resume().expect(3);
        if moment < Pushed {
            stuck.assert_nothing_published();
        }
        assert_eq!(stuck.replacements().len(), usize::from(moment >= Opened));
        let done = stuck.follow_hint(&pause, "--force");
        if moment < Opened {
            stuck.assert_replaced(&done);
        } else {
            assert_only_commented(&stuck, &done);
        }
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn force_does_not_cover_a_commit_that_the_user_has_not_seen() {
    let (stuck, pause) = disturbed(Building, |hub| drop(hub.push_to(SOURCE)));
    stuck.hub.after(Write::Open.when(), |hub| drop(hub.push_to(SOURCE)));
    stuck.follow_hint(&pause, "--force").expect(3).says("gained new commits");
    assert_eq!(stuck.sent(Write::Close), 0);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_old_pull_request_is_merged() {
    for_each(MOMENTS, |moment| {
        let (stuck, ran) = disturbed(moment, |hub| hub.merge(SOURCE, REVIEWER));
        let ran = ran.says("merged");
        match moment {
            Building | Accepted => {
                assert_eq!(ran.expect(1).json()["stage"], "rejected");
                stuck.assert_nothing_published();
            }
            Pushed => {
                stuck.follow_hint(&ran.expect(3), "--abort").expect(0);
                assert_eq!(stuck.hub.writes(), [""; 0]);
            }
            Opened | Linked => {
                assert_only_commented(&stuck, &stuck.follow_hint(&ran.expect(3), "--force"));
            }
            Closing => drop(stuck.assert_linked(&ran)),
        }
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_old_pull_request_is_given_another_base() {
    let (stuck, ran) = disturbed(Accepted, |hub| {
        hub.commit("release", "Release", &[]);
        hub.state().pull(SOURCE).base = "release".into();
    });
    let paused = ran.expect(3).says("is now into release");
    assert_only_commented(&stuck, &stuck.follow_hint(&paused, "--force"));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_old_pull_request_is_closed_or_closed_and_reopened() {
    for_each(pairs(&MOMENTS, &[false, true]), |(moment, reopened)| {
        let (stuck, done) = disturbed(moment, move |hub| {
            hub.close(SOURCE, REVIEWER);
            hub.state().set_open(SOURCE, REVIEWER, reopened);
        });
        if moment == Closing {
            stuck.assert_replaced(&done);
        } else {
            assert_only_commented(&stuck, &done.says("not closing the old pull request"));
            assert_eq!(stuck.hub.item(SOURCE).open, reopened);
        }
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_old_pull_request_that_is_reopened_after_our_close_stays_open() {
    let stuck = Stuck::new();
    stuck.hub.after(Write::Close.when(), |hub| hub.reopen(SOURCE, REVIEWER));
    stuck.assert_linked(&stuck.replan().says("reopened"));
    stuck.resume().expect(0);
    assert_eq!((stuck.sent(Write::Close), stuck.hub.item(SOURCE).open), (1, true));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_reopen_from_before_the_replan_does_not_stop_the_close() {
    let stuck = Stuck::new();
    stuck.hub.close(SOURCE, REVIEWER);
    stuck.hub.reopen(SOURCE, REVIEWER);
    stuck.assert_replaced(&stuck.replan());
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_replacement_that_has_changed_is_not_trusted() {
    let changes = ["has been closed", "was not validated", "marker", "the base release"];
    for_each(pairs(&[Opened, Linked], &changes), |(moment, change)| {
        let (stuck, ran) = disturbed(moment, move |hub| match change {
            "has been closed" => hub.close(REPLACEMENT, REVIEWER),
            "was not validated" => drop(hub.push_to(REPLACEMENT)),
            "marker" => hub.state().item(REPLACEMENT).body = "Rewritten".into(),
            _ => {
                hub.commit("release", "Branch off", &[]);
                hub.state().pull(REPLACEMENT).base = "release".into();
            }
        });
        let pause = ran.expect(3).says(change);
        assert_eq!(stuck.supersession_comments().len(), usize::from(moment == Linked));
        assert_only_commented(&stuck, &stuck.follow_hint(&pause, "--force"));
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_replacement_that_is_closed_as_the_old_pull_request_is_closed_is_reported() {
    let (stuck, pause) = disturbed(Closing, |hub| hub.close(REPLACEMENT, REVIEWER));
    assert_race_is_reported(&stuck, pause);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_summary_that_a_bot_adds_to_the_replacement_stops_nothing() {
    let (stuck, done) = disturbed(Opened, |hub| {
        let mut state = hub.state();
        let body = &mut state.item(REPLACEMENT).body;
        *body = body.replace('\n', "\r\n") + "\r\n<!-- summary -->\r\nIt counts cents.";
    });
    stuck.assert_replaced(&done);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_unanswered_pull_request_that_was_closed_at_once_is_not_opened_again() {
    let stuck = Stuck::new();
    stuck.hub.fault(Write::Open.when(), Fault::DoneThenCut);
    stuck.hub.after(Write::Open.when(), |hub| hub.close(REPLACEMENT, REVIEWER));
    stuck.replan().expect(3).says("has been closed");
    assert_eq!((stuck.sent(Write::Open), stuck.hub.item(SOURCE).open), (1, true));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn our_branch_is_not_adopted_when_someone_else_made_it() {
    for_each([false, true], |at_our_commit| {
        let stuck = Stuck::new();
        let waiting = stuck.autoforge("work", &["replan", "2", "--json"]).expect(3).json();
        let branch = waiting["branch"].as_str().unwrap();
        if at_our_commit {
            let refspec = format!("{}:refs/heads/{branch}", waiting["head"].as_str().unwrap());
            stuck.git("work", &["push", "https://github.com/acme/shop.git", &refspec]);
        } else {
            stuck.hub.commit(branch, "Something else", &[]);
        }
        let theirs = stuck.hub.tip(branch);
        let pause = stuck.resume().expect(3).says("will not be adopted");
        stuck.autoforge("work", &["replan", "--continue", "--force", "--retry"]).expect(3);
        stuck.follow_hint(&pause, "--abort").expect(0);
        assert_eq!((stuck.hub.tip(branch), stuck.hub.writes()), (theirs, Vec::new()));
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_pull_request_that_someone_else_opened_from_our_branch_is_not_adopted() {
    for_each([None, Some(Fault::Cut)], |fault| {
        let stuck = Stuck::new();
        // They get in just ahead of our request, with its very text.
        stuck.hub.before(Write::Open.when(), |hub| {
            let ours = hub.log().pop().unwrap().request.body;
            let field = |name| ours[name].as_str().unwrap();
            hub.open_pull(REVIEWER, field("head"), field("title"), field("body"));
        });
        fault.inspect(|fault| stuck.hub.fault(Write::Open.when(), *fault));
        stuck.replan().expect(3);
        let pause = stuck.resume().expect(3).says("will not be adopted");
        stuck.follow_hint(&pause, "--abort").expect(0);
        assert_eq!(stuck.hub.writes().len(), 1);
        assert!(stuck.hub.pulls().iter().all(|it| it.open && it.author != OPERATOR));
        let published = stuck.entries().pop().unwrap()["published"].to_string();
        assert!(!published.contains("/pull/3"), "{published}");
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn our_marker_on_another_branch_only_gives_a_warning() {
    for_each([false, true], |same_name_in_a_fork| {
        let stuck = Stuck::new();
        stuck.hub.fork(OUTSIDER);
        stuck.hub.fault(Write::Open.when(), Fault::Cut);
        stuck.hub.before(Write::Open.when(), move |hub| {
            let ours = hub.log().pop().unwrap().request.body;
            let head = match same_name_in_a_fork {
                true => ours["head"].as_str().unwrap().replace("acme:", "outsider:"),
                false => "copy".into(),
            };
            hub.commit(&head, "Something else", &[]);
            hub.open_pull(OUTSIDER, &head, "A copy", ours["body"].as_str().unwrap());
        });
        let done = stuck.replan().expect(0).says("/pull/3 carries a copy");
        assert_eq!(done.json()["pull_request"], "https://github.com/acme/shop/pull/4");
        assert!(!stuck.hub.item(SOURCE).open && stuck.hub.item(3).open);
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_copy_of_our_comment_is_not_mistaken_for_ours() {
    let stuck = Stuck::new();
    stuck.hub.fault(Write::Comment.when(), Fault::Cut);
    stuck.hub.before(Write::Comment.when(), |hub| {
        let ours = hub.log().pop().unwrap().request.body;
        hub.comment(SOURCE, OUTSIDER, ours["body"].as_str().unwrap());
    });
    stuck.assert_replaced(&stuck.replan());
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn our_branch_is_not_pushed_again_once_someone_has_deleted_it() {
    let (stuck, pause) = disturbed(Pushed, |hub| {
        std::fs::remove_dir_all(hub.bare(REPOSITORY).join("refs/heads/autoforge")).unwrap();
    });
    let pause = pause.expect(3).says("deleted or moved the branch");
    stuck.follow_hint(&pause, "--abort").expect(0);
    assert_eq!((stuck.branches_in(REPOSITORY).len(), stuck.hub.item(SOURCE).open), (0, true));
}
