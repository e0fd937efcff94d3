//! The loop, with checks and people that answer late.

use super::site::Site;
use super::{OLD, Shop};
use crate::support::github::{AUTHOR, REVIEWER};
use crate::support::replan::given;
use crate::validate::live::Live;

on_each_forge!(an_issue_becomes_a_reviewed_pull_request, it_waits_for_a_check_and_answers_a_thread);

pub const AGENT: &str = r#"
case $AUTOFORGE_PHASE in
REVIEW) block '{"phase": "REVIEW", "status": "success", "findings": []}' ;;
*) work; result ;;
esac"#;

fn an_issue_becomes_a_reviewed_pull_request<S: Site>() {
    let shop = Shop::<S>::new("", AGENT);
    let task = shop.json(&["run", "1", "--yes"]).expect(0).json();
    let [pull] = &shop.site.pulls()[..] else { panic!("{:#?}", shop.site.pulls()) };
    assert_eq!([&task["stage"], &task["head"]], ["ready", &*pull.head]);
    assert!(pull.is_open && pull.body.contains("Closes #1"), "{pull:#?}");
    let status = shop.json(&["status"]).expect(0).json();
    assert_eq!(status["pull_requests"][0]["verdict"], "clean", "{status:#}");
}

fn it_waits_for_a_check_and_answers_a_thread<S: Site>() {
    let shop = Shop::<S>::new("[publish]\nreplies = true\n", AGENT);
    let head = || shop.site.pulls().remove(0).head;
    let first = shop.propose(AUTHOR, "old", "correct, by hand\n");
    shop.site.report(&first, "slow-build", "pending");

    let run = Live::start(&shop, "work", &["run", "--pr", "2", "--yes", "--json"]);
    let run = run.until_says("waiting for slow-build");
    shop.site.report(&first, "slow-build", "failure");
    let run = run.until_says("waiting for checks that have not started");
    shop.site.report(&head(), "slow-build", "success");
    let task = run.finish().expect(0).json();
    assert_eq!([&task["stage"], &task["head"]], ["ready", &*head()]);
    assert_eq!(task["unsettled"], serde_json::json!([]));
    assert_eq!(given(&shop, 2, "verification-failures.json")[0]["name"], "slow-build");

    shop.site.object(OLD, REVIEWER, 1, "Floats lose cents");
    shop.git("work", &["config", "autoforge.review.wait", "0"]);
    shop.json(&["run", "--continue"]).expect(0);
    assert_eq!(given(&shop, 4, "findings.json")[0]["text"], "Floats lose cents");
    let [(1, reply)] = &shop.site.replies(OLD)[..] else { panic!("{:#?}", shop.site.replies(OLD)) };
    assert!(reply.contains(&head()), "{reply}");
}
