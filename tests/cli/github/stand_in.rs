//! The stand-in itself, held against GitHub's published description.

use serde_json::{Value, json};

use crate::support::github::{AUTHOR, BOT, DELETED, GitHub, OPERATOR, OUTSIDER, REVIEWER, schema};
use crate::support::{Scratch, run};

fn api(scratch: &Scratch, method: &str, path: &str, body: &Value) {
    let mut gh = scratch.command("", "gh");
    gh.args(["api", "-X", method, path]);
    if !body.is_null() {
        gh.args(["--input", "-"]);
    }
    run(&mut gh, body.to_string());
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn every_route_answers_as_the_published_schema_says() {
    let mut scratch = Scratch::new();
    let hub = GitHub::start(&mut scratch);
    scratch.provide("gh");
    let (epic, issue) = (hub.open_issue("Epic", ""), hub.open_issue("Issue", "Text"));
    hub.state().item(issue).parent = Some(epic);
    hub.fork(OPERATOR);
    hub.commit("operator:new", "New", &[]);
    hub.commit("old", "Old", &[]);
    let pull = hub.open_pull(AUTHOR, "old", "Old", "");
    let threads = hub.round(pull, BOT, &["One"]);
    hub.reply(pull, threads[0], DELETED, "A reply");
    hub.review(pull, OPERATOR, "PENDING", "Not yet");
    hub.comment(pull, OUTSIDER, "A comment");
    hub.react(pull, BOT, "+1");
    let head = hub.tip("old").unwrap();
    hub.check_run(&head, "tests", "failure", "One failed");
    hub.check_run(&head, "lint", "pending", "");
    hub.commit_status(&head, "deploy", "error", "No room");
    hub.failed_job(&head, "build", &[("a.rs", 1, "No such type")], "");
    let job = hub.state().checks.last().unwrap().post.id;

    let new = json!({"title": "New", "body": "", "base": "main", "head": "operator:new"});
    let replies = format!("pulls/3/comments/{}/replies", threads[0]);
    let writes = [
        ("POST", "pulls", new.clone(), 201),
        ("POST", "pulls", new, 422),
        ("POST", "issues/3/comments", json!({"body": "Text"}), 201),
        ("POST", "issues/3/comments", json!({"body": "x".repeat(65_537)}), 422),
        ("POST", "issues/3/labels", json!({"labels": ["bug"]}), 200),
        ("POST", "issues/3/assignees", json!({"assignees": [AUTHOR]}), 201),
        ("PATCH", "issues/3", json!({"milestone": 1}), 200),
        ("POST", "pulls/3/requested_reviewers", json!({"reviewers": [REVIEWER]}), 201),
        ("PATCH", "pulls/3", json!({"state": "closed"}), 200),
        ("PATCH", "pulls/3", json!({"state": "open"}), 200),
        ("POST", &replies, json!({"body": "Text"}), 201),
    ];
    let reads = format!(
        "pulls?state=all pulls/3 pulls/3/reviews pulls/3/comments issues/2 issues/3 issues/2/parent \
         issues/1/sub_issues pulls?base=main check-runs/{job}/annotations \
         issues/3/comments issues/3/events issues/3/reactions collaborators/outsider/permission \
         commits/{head}/check-runs commits/{head}/status commits/{head}/statuses"
    );
    let reads = reads.split(' ').map(|rest| ("GET", rest, Value::Null, 200));
    for (method, rest, body, status) in writes.into_iter().chain(reads) {
        api(&scratch, method, &format!("repos/acme/shop/{rest}"), &body);
        let response = hub.log().pop().unwrap().response.unwrap();
        assert_eq!(response.status, status, "{method} {rest}");
        assert_ne!(response.body, json!([]), "{rest} shows nothing to check");
    }
    for path in ["user", "repos/acme/shop", "repos/operator/shop"] {
        api(&scratch, "GET", path, &Value::Null);
    }

    let mut log = hub.log();
    assert_eq!(schema::departures(&log), [""; 0]);

    log[0].request.body["titel"] = "New".into();
    let reply = &mut log[0].response.as_mut().unwrap().body;
    reply["head"]["sha"] = 1.into();
    reply.as_object_mut().unwrap().remove("number");
    assert_eq!(schema::departures(&log).len(), 3, "the check must be able to fail");
}
