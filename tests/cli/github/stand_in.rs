//! The stand-ins themselves, held against GitHub's published description and the real gh.

use serde_json::{Value, json};

use crate::support::github::{
    AUTHOR, BOT, DELETED, Fault, GitHub, OPERATOR, OUTSIDER, REVIEWER, When, schema,
};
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
        ("POST", "issues", json!({"title": "New", "body": "Text"}), 201),
    ];
    let reads = format!(
        "pulls?state=all pulls/3 pulls/3/reviews pulls/3/comments issues/2 issues/3 issues/2/parent \
         issues?state=all&creator=operator issues/1/sub_issues pulls?base=main check-runs/{job}/annotations \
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

/// What `gh api` exits with, and the status, the link to the next page and the body that it prints.
fn printed(scratch: &Scratch, method: &str, path: &str, body: &str) -> (Option<i32>, Vec<String>) {
    let mut gh = scratch.command("", "gh");
    gh.args(["api", "-i", "--hostname", "github.com", "-X", method, path]);
    if !body.is_empty() {
        gh.args(["--input", "-"]);
    }
    let ran = run(&mut gh, body);
    let (head, body) = ran.stdout.split_once("\r\n\r\n").unwrap_or_default();
    let head = head.lines().filter(|line| line.starts_with("HTTP/") || line.starts_with("Link:"));
    (ran.code, head.chain([body]).map(String::from).collect())
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_quick_gh_sends_and_prints_what_the_real_one_does() {
    let [quick, real] = [false, true].map(|is_real| {
        let mut scratch = Scratch::new();
        let hub = GitHub::start(&mut scratch);
        if is_real {
            scratch.provide("gh");
        }
        hub.open_many_pulls(2);
        let comment = r#"{"body": "Naïve"}"#;
        let mut replies = vec![
            printed(&scratch, "GET", "repos/acme/shop/pulls?per_page=1", ""),
            printed(&scratch, "GET", "repos/acme/shop/pulls/9", ""),
            printed(&scratch, "POST", "repos/acme/shop/issues/1/comments", comment),
        ];
        hub.fault(When::any(), Fault::Cut);
        replies.push(printed(&scratch, "POST", "repos/acme/shop/issues/1/comments", comment));
        hub.rename("acme/store");
        replies.push(printed(&scratch, "POST", "repos/acme/shop/issues/1/comments", comment));
        let requests = hub.log().into_iter().map(|exchange| format!("{:?}", exchange.request));
        (replies, Vec::from_iter(requests))
    });
    assert_eq!(quick, real);
    let statuses = Vec::from_iter(real.0.iter().map(|(status, _)| status.unwrap()));
    assert_eq!(statuses, [0, 1, 0, 1, 0]);
}
