//! Reads through the real gh that fail, come in pages, or are out of date. The rules of retrying
//! are tested in-process, in `forge/api`.

use super::stuck::{REPLACEMENT, SOURCE, Stuck, Write, for_each};
use crate::support::github::{AUTHOR, Fault, OUTSIDER, REVIEWER, When};
use crate::support::replan::agent_runs;

const DRY_RUN: [&str; 3] = ["replan", "2", "--dry-run"];

fn threads() -> When {
    When::request("GET", "/pulls/2/comments")
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_read_that_fails_once_is_tried_again() {
    use Fault::*;
    let stuck = Stuck::with_installed_gh();
    stuck.hub.fault(threads(), Cut);
    stuck.hub.fault(When::request("GET", "/pulls/2/reviews"), DoneThenCutShort);
    stuck.hub.fault(When::request("GET", "/issues/2/comments"), RetryAfter(0));
    stuck.autoforge("work", &DRY_RUN).expect(0).says("Floats lose cents").says("rate limit");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn partial_evidence_is_no_evidence() {
    for_each(["/pulls/2/comments", "/pulls/2/reviews", "/issues/2/comments"], |list| {
        let stuck = Stuck::with_installed_gh();
        stuck.hub.round(SOURCE, REVIEWER, &["On the second page"]);
        stuck.hub.comment(SOURCE, REVIEWER, "One");
        stuck.hub.comment(SOURCE, REVIEWER, "Two");
        stuck.hub.state().page_size = 1;
        stuck.hub.fault(When::request("GET", list).skip(1).always(), Fault::Status(403));
        stuck.replan().expect(4).says("403");
        stuck.assert_nothing_published();
        assert_eq!((agent_runs(&stuck), stuck.entries().len()), (0, 0));
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn nobody_is_mistaken_for_an_outsider_because_the_question_went_unanswered() {
    let stuck = Stuck::new();
    stuck.hub.comment(SOURCE, OUTSIDER, "It loses money");
    stuck.hub.fault(When::request("GET", "/permission").always(), Fault::Status(502));
    stuck.replan().expect(4).says("502");
    stuck.assert_nothing_published();
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn status_continues_through_rest_while_graphql_is_down() {
    let stuck = Stuck::new();
    stuck.hub.fault(When::request("POST", "/graphql").always(), Fault::Status(502));
    let report = stuck.autoforge("work", &["status", "--json"]).expect(0).json();
    assert_eq!(report["pull_requests"][0]["findings_per_round"], serde_json::json!([1]));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn extras_that_cannot_be_read_are_only_a_warning() {
    let stuck = Stuck::new();
    let extras = ["/graphql", "/check-runs", "/status", "/statuses", "/parent", "/reactions"];
    let is_extra = When::matching(move |it| extras.iter().any(|end| it.path.ends_with(end)));
    stuck.hub.fault(is_extra.always(), Fault::Status(404));
    stuck.assert_replaced(&stuck.replan().says("warning"));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_long_rate_limit_is_exit_4_with_the_time() {
    let stuck = Stuck::with_installed_gh();
    stuck.hub.fault(When::any().always(), Fault::QuotaSpent(3000));
    stuck.replan().expect(4).says("rate limit is reached until 20").says(" UTC");
    assert_eq!(stuck.hub.log().len(), 1);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn after_a_graphql_rate_limit_a_replan_sends_no_further_query() {
    let stuck = Stuck::with_installed_gh();
    stuck.hub.comment(SOURCE, AUTHOR, "@codex review");
    stuck.hub.fault(When::request("POST", "/graphql").always(), Fault::PointsSpent(3000));
    stuck.autoforge("work", &DRY_RUN).expect(0).says("rate limit is reached").says("Floats lose");
    assert_eq!(stuck.hub.log().iter().filter(|it| it.request.path == "/graphql").count(), 1);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_old_gh_is_named_only_when_a_reply_is_damaged() {
    let stuck = Stuck::with_installed_gh();
    let gh = stuck.provide("gh");
    let version = "[ \"$1\" != --version ] || exec echo gh version 2.23.0";
    stuck.script("bin/gh", &format!("{version}\nexec '{}' \"$@\"", gh.display()));
    assert!(!stuck.autoforge("work", &DRY_RUN).expect(0).stderr.contains("2.40"));
    stuck.hub.fault(threads().always(), Fault::DoneThenGarbled);
    stuck.autoforge("work", &DRY_RUN).expect(4).says("install gh 2.40 or later");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn our_own_comment_is_found_on_a_later_page() {
    let stuck = Stuck::new();
    for _ in 0..100 {
        stuck.hub.comment(SOURCE, AUTHOR, "Ping");
    }
    stuck.hub.fault(Write::Comment.when(), Fault::DoneThenCut);
    stuck.assert_replaced(&stuck.replan());
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_replacement_whose_head_lags_is_waited_for() {
    for_each([None, Some(Fault::DoneThenStatus(502))], |fault| {
        let stuck = Stuck::new();
        stuck.hub.after(Write::Open.when(), |hub| {
            let stale = hub.tip("main").unwrap();
            hub.state().pull(REPLACEMENT).stale_heads = vec![stale; 2];
        });
        fault.inspect(|fault| stuck.hub.fault(Write::Open.when(), *fault));
        stuck.assert_replaced(&stuck.replan().says("waiting for the pull request"));
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_commit_that_the_api_does_not_show_yet_keeps_the_old_pull_request_open() {
    for_each(["old", "author:old"], |head| {
        let stuck = Stuck::from_branch(head);
        stuck.hub.after(Write::Comment.when(), move |hub| {
            let stale = hub.tip(head).unwrap();
            hub.push_to(SOURCE);
            hub.state().pull(SOURCE).stale_heads = vec![stale; 100];
        });
        stuck.replan().expect(3).says("gained new commits");
        assert_eq!(stuck.sent(Write::Close), 0);
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_head_that_lags_at_the_start_is_not_mistaken_for_a_new_commit() {
    for_each(["old", "author:old"], |head| {
        let stuck = Stuck::from_branch(head);
        let stale = stuck.hub.tip(head).unwrap();
        stuck.hub.push_to(SOURCE);
        stuck.hub.state().pull(SOURCE).stale_heads = vec![stale];
        stuck.assert_replaced(&stuck.replan());
    });
}
