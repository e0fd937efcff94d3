//! What people do during a replan is seen through GitHub's API and git. What follows from each act,
//! at each moment, is in simulation/scenarios/meddling.rs.

use super::stuck::{SOURCE, Stuck, Write, for_each};
use crate::support::github::{Fault, Hub, OUTSIDER, REVIEWER};

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_commit_that_slips_in_before_the_close_is_reported() {
    let stuck = Stuck::new();
    // A reopen from before the replan does not stop the close.
    stuck.hub.close(SOURCE, REVIEWER);
    stuck.hub.reopen(SOURCE, REVIEWER);
    stuck.hub.before(Write::Close.when(), |hub| drop(hub.push_to(SOURCE)));
    let pause = stuck.replan().expect(3).says("gh pr reopen 2 --repo github.com/acme/shop");
    stuck.assert_linked(&stuck.follow_hint(&pause, "--force"));
    let source = stuck.hub.item(SOURCE);
    assert_eq!(source.comments.iter().filter(|it| it.body.contains("reopen it")).count(), 1);
    assert!(!source.open);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_old_pull_request_that_is_merged_moved_or_reopened_is_not_closed() {
    let act = |hub: &Hub, change| match change {
        "has been merged" => hub.merge(SOURCE, REVIEWER),
        "is now into release" => {
            hub.commit("release", "Release", &[]);
            hub.state().pull(SOURCE).base = "release".into();
        }
        _ => {
            hub.close(SOURCE, REVIEWER);
            hub.reopen(SOURCE, REVIEWER);
        }
    };
    for_each(["has been merged", "is now into release", "closed or reopened"], |change| {
        let stuck = Stuck::new();
        stuck.hub.after(Write::Open.when(), move |hub| act(hub, change));
        let mut ran = stuck.replan().says(change);
        if change != "closed or reopened" {
            ran = stuck.follow_hint(&ran.expect(3), "--force");
        }
        stuck.assert_linked(&ran.says("not closing the old pull request"));
        assert_eq!(stuck.sent(Write::Close), 0);
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_strangers_copies_of_our_pull_request_and_comment_are_not_mistaken_for_ours() {
    let stuck = Stuck::new();
    stuck.hub.fork(OUTSIDER);
    stuck.hub.fault(Write::Open.when(), Fault::Cut);
    stuck.hub.before(Write::Open.when(), |hub| {
        let ours = hub.log().pop().unwrap().request.body;
        // Their fork's branch has the same name as ours.
        let head = ours["head"].as_str().unwrap().replace("acme:", "outsider:");
        hub.commit(&head, "Something else", &[]);
        hub.open_pull(OUTSIDER, &head, "A copy", ours["body"].as_str().unwrap());
    });
    stuck.hub.fault(Write::Comment.when(), Fault::Cut);
    stuck.hub.before(Write::Comment.when(), |hub| {
        let ours = hub.log().pop().unwrap().request.body;
        hub.comment(SOURCE, OUTSIDER, ours["body"].as_str().unwrap());
    });
    let done = stuck.replan().expect(0).says("/pull/3 carries a copy");
    assert_eq!(done.json()["pull_request"], "https://github.com/acme/shop/pull/4");
    assert_eq!(stuck.supersession_comments().len(), 1);
    assert!(!stuck.hub.item(SOURCE).open && stuck.hub.item(3).open);
}
