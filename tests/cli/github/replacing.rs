//! Replans that nothing disturbs.

use serde_json::json;

use super::stuck::{ISSUE, REPLACEMENT, SOURCE, Stuck, Write, for_each};
use crate::support::github::{AUTHOR, Fault, OPERATOR, REVIEWER, When, schema};
use crate::support::replan::{agent_runs, given};

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_pull_request_is_replaced_linked_and_closed() {
    let stuck = Stuck::with_installed_gh();
    stuck.hub.commit("main", "Move on", &[("later.txt", "The clone does not have this.\n")]);
    let done = stuck.replan();
    let replacement = stuck.assert_replaced(&done);

    assert!(!done.stderr.contains("warning"), "{}", done.stderr);
    assert_eq!(replacement.title, "Total the cart in cents");
    assert!(!replacement.pull().draft);
    for part in [
        "A fresh reimplementation.",
        "Supersedes https://github.com/acme/shop/pull/2 by @author",
        "\nCloses #1\n",
        "<!-- autoforge-implementation {\"task\":\"issue-1\"} -->",
        "<!-- autoforge-transaction {",
    ] {
        assert!(replacement.body.contains(part), "{part:?} is not in {}", replacement.body);
    }
    let report = done.json();
    let branch = format!("autoforge/1-replan-{}", report["transaction"].as_str().unwrap());
    assert_eq!(report["branch"], branch);
    assert_eq!(report["superseded"], json!(["https://github.com/acme/shop/pull/2"]));
    let counts = ["execution_attempt", "escalation_count", "review_round"].map(|it| &report[it]);
    assert_eq!(counts, [2, 1, 1]);

    let (writes, entries) = (stuck.hub.writes(), stuck.entries());
    assert_eq!(writes.len(), 3, "{writes:?}");
    stuck.resume().expect(0);
    assert_eq!((stuck.hub.writes(), stuck.entries()), (writes, entries));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn it_is_found_by_url_by_branch_and_as_the_current_branch() {
    for_each([Some("https://github.com/acme/shop/pull/2/files"), Some("old"), None], |target| {
        let mut stuck = Stuck::new();
        if target.is_none() {
            stuck.user_runs(&["fetch", "--quiet"]);
            stuck.user_runs(&["switch", "--quiet", "--force", "old"]);
        }
        let args: Vec<_> = ["replan", "--yes", "--json"].into_iter().chain(target).collect();
        stuck.assert_replaced(&stuck.autoforge("work", &args));
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn what_cannot_be_replaced_is_refused_before_any_work() {
    let stuck = Stuck::new();
    let replan = |target| stuck.autoforge("work", &["replan", target, "--yes"]);
    replan("99").expect(2).says("has no pull request #99");
    replan("1").expect(2).says("#1 is an issue");
    replan("https://github.com/other/shop/pull/2").expect(2).says("not in this clone's repository");
    stuck.hub.merge(SOURCE, REVIEWER);
    replan("2").expect(1).says("merged");
    stuck.assert_nothing_published();
    assert_eq!((agent_runs(&stuck), stuck.entries().len()), (0, 0));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn nothing_is_published_on_a_dry_run_or_before_the_user_agrees() {
    let stuck = Stuck::new();
    stuck.hub.commit("on-top", "Build on it", &[]);
    let stacked = stuck.hub.open_pull(AUTHOR, "on-top", "Discounts", "");
    stuck.hub.state().pull(stacked).base = "old".into();

    stuck.autoforge("work", &["replan", "2", "--dry-run"]).expect(0).says("Floats lose cents");
    assert_eq!(stuck.entries().len(), 0);
    let pause = stuck.autoforge("work", &["replan", "2", "--json"]).expect(3).says("#3 Discounts");
    stuck.replan().expect(3).says("--continue");
    stuck.assert_nothing_published();
    stuck.assert_replaced(&stuck.follow_hint(&pause, "--yes"));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn keep_old_only_comments_and_draft_opens_a_draft() {
    let stuck = Stuck::new();
    let done = stuck.autoforge("work", &["replan", "2", "-y", "--json", "--keep-old", "--draft"]);
    assert!(stuck.assert_linked(&done).pull().draft);
    assert_eq!(stuck.sent(Write::Close), 0);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn every_issue_that_the_old_pull_request_closes_stays_bound() {
    let stuck = Stuck::new();
    let other = stuck.hub.open_issue("Empty carts", "They must not crash.");
    let epic = stuck.hub.open_issue("Checkout", "The whole of paying.");
    stuck.hub.state().item(ISSUE).parent = Some(epic);
    stuck.hub.state().item(SOURCE).body =
        format!("Fixes #1, closes acme/shop#{other}, fixes other/shop#4, fixes #99");

    let body = stuck.assert_replaced(&stuck.replan().says("#99")).body;
    assert_eq!(
        Vec::from_iter(body.lines().filter(|it| it.contains("Closes"))),
        ["Closes #1", "Closes #3"]
    );
    let issues = stuck.read("runs/context-1/issue.md");
    assert!(issues.contains("To the cent.") && issues.contains("They must not crash."), "{issues}");
    assert!(stuck.read("runs/context-1/epic.md").contains("The whole of paying."));
    assert_eq!(
        given(&stuck, 1, "request.json")["epic_url"],
        "https://github.com/acme/shop/issues/4"
    );
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_old_pull_request_with_no_issue_is_its_own_task() {
    let stuck = Stuck::new();
    stuck.hub.state().item(SOURCE).body.clear();
    let done = stuck.replan().says("names no issue");
    assert!(!stuck.assert_replaced(&done).body.contains("Closes"));
    assert_eq!(done.json()["task"], "pr-2");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn people_milestone_chosen_labels_and_draft_are_carried_over() {
    let stuck = Stuck::with_installed_gh();
    stuck.decorate_source();
    stuck.hub.review(SOURCE, OPERATOR, "COMMENTED", "I would be the new author");
    stuck.hub.state().pull(SOURCE).draft = true;
    stuck.hub.after(Write::Open.when(), |hub| {
        hub.state().item(REPLACEMENT).labels.push("by-a-bot".into());
    });

    let replacement = stuck.assert_replaced(&stuck.replan());
    assert_eq!(replacement.labels, ["by-a-bot", "area/cart"]);
    assert_eq!(replacement.assignees, [AUTHOR]);
    assert_eq!(replacement.milestone, Some(4));
    assert_eq!(replacement.pull().requested_reviewers, [REVIEWER]);
    assert!(replacement.pull().draft);
    assert_eq!(schema::departures(&stuck.hub.log()), [""; 0]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn what_cannot_be_carried_over_is_only_a_warning() {
    for_each([Fault::Status(422), Fault::Status(500)], |fault| {
        let stuck = Stuck::new();
        stuck.decorate_source();
        stuck.hub.fault(When::request("POST", "/assignees").always(), fault);
        let replacement = stuck.assert_replaced(&stuck.replan().says("warning: could not"));
        assert_eq!((replacement.assignees.len(), replacement.milestone), (0, Some(4)));
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn what_a_rate_limit_delayed_is_carried_over_on_continue() {
    let stuck = Stuck::new();
    stuck.decorate_source();
    stuck.hub.fault(When::request("POST", "/assignees"), Fault::QuotaSpent(3000));
    stuck.replan().expect(4);
    assert_eq!(stuck.assert_replaced(&stuck.resume()).assignees, [AUTHOR]);
}
