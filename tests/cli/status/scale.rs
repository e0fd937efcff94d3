//! Many pull requests, long histories, and what GitHub allows a query.

use serde_json::json;

use super::*;
use crate::support::github::state::{Pull, Review, Thread};
use crate::support::github::{BOT, Fault, OUTSIDER, PRIVATE_MEMBER, When};

/// Each has three rounds, two bots that overwrite a comment, and a commenter of its own.
fn add_ordinary_pull_requests(project: &Project, count: u64) {
    let head = project.hub.commit("shared", "Make the change", &[("change.txt", "1")]);
    for _ in 0..count {
        let mut state = project.hub.state();
        let pull = Pull {
            base: "main".into(),
            owner: "acme".into(),
            branch: "shared".into(),
            head: head.clone(),
            ..Pull::default()
        };
        let number = state.add_item(AUTHOR, "A change", "", Some(pull));
        for commit in ["a".repeat(40), "b".repeat(40), head.clone()] {
            let post = state.post(PRIVATE_MEMBER, "");
            let comments = vec![(state.post(PRIVATE_MEMBER, &format!("Flaw{}", post.id)), post.id)];
            let thread = Thread {
                path: "a.rs".into(),
                line: 1,
                commit: commit.clone(),
                resolved: false,
                outdated: false,
                comments,
            };
            state.pull(number).threads.push(thread);
            state.pull(number).reviews.push(Review { post, verdict: "COMMENTED", commit });
        }
        state.add_comment(number, &format!("visitor-{number}"), "When will this land?");
        for (bot, body) in [(CLAUDE, "- One more"), (BOT, "## Walkthrough")] {
            let (mut post, edit) = (state.post(bot, body), state.post("", ""));
            (post.earlier_bodies, post.edited_at) = (vec!["Reviewing…".into()], vec![edit.at]);
            state.item(number).comments.push(post);
        }
    }
}

/// scripts/bench reads the line that this prints.
#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_hundred_pull_requests_take_six_calls() {
    let project = Project::new();
    add_ordinary_pull_requests(&project, 100);
    let report = project.status(&[]);
    assert_eq!(each(&report, "findings_per_round"), json!(vec![[1, 1, 2]; 100]));
    assert_eq!((&report["more"], &report["warnings"]), (&json!(false), &json!([])));

    let log = project.hub.log();
    assert!(log.len() <= 6 && log.iter().all(|exchange| exchange.request.path == "/graphql"));
    let nodes = project.hub.most_nodes();
    println!("measured: {}", json!({"pull_requests": 100, "calls": log.len(), "nodes": nodes}));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn pull_requests_beyond_the_limit_are_mentioned() {
    let project = Project::new();
    add_ordinary_pull_requests(&project, 101);
    let ran = project.run(&["status"]).expect(0).says("only the 100 most recently updated");
    assert_eq!(ran.stdout.lines().count(), 100);
    let ran = project.run(&["status", "--limit", "500"]).expect(0);
    assert_eq!((ran.stdout.lines().count(), ran.stderr.as_str()), (101, ""));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_query_that_times_out_is_asked_again_in_halves() {
    let project = Project::new();
    add_ordinary_pull_requests(&project, 12);
    let is_large = |query: &str| query.matches("...Pull").count() > 6;
    let large = When::matching(move |request| request.body["query"].as_str().is_some_and(is_large));
    project.hub.fault(large.always(), Fault::Status(502));
    let report = project.status(&[]);
    assert_eq!(each(&report, "findings_per_round"), json!(vec![[1, 1, 2]; 12]));
    assert_eq!(report["warnings"], json!([]));
}

/// A pull request of which every list takes several pages, and that needs every kind of query.
fn long_history() -> Project {
    let project = Project::new();
    let (hub, number) = (&project.hub, project.open("Coupons", ""));
    let sticky = hub.comment(number, CLAUDE, "Reviewing…");
    for round in 0..6 {
        project.rounds(number, &[2]);
        hub.edit_comment(number, sticky, &format!("- Concern{round}"));
        hub.comment(number, OUTSIDER, "Any news?");
        let head = hub.item(number).pull().head.clone();
        hub.check_run(&head, "tests", "failure", "1 failed");
    }
    (0..5).for_each(|fan| hub.react(number, &format!("fan-{fan}"), "+1"));
    hub.push_to(number);
    hub.react(number, CODEX, "+1");
    hub.state().page_size = 4;
    project
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_long_history_is_paged_to_its_end() {
    let project = long_history();
    assert_eq!(project.row(1)["findings_per_round"], json!([3, 3, 3, 3, 3, 3, 0]));
    assert_eq!(project.status(&["1"])["failed_checks"].as_array().unwrap().len(), 6);
}

#[test]
#[ignore = "needs gh and node; run scripts/test"]
fn every_query_fits_the_published_schema() {
    const VALIDATE: &str = "
        import { validate } from '@octokit/graphql-schema';
        import { json } from 'node:stream/consumers';
        const problems = (query) => validate(query).map((problem) => problem.message);
        console.log(JSON.stringify((await json(process.stdin)).map(problems)));";

    let project = long_history();
    project.row(1);
    let log = project.hub.log();
    let mut queries: Vec<&str> =
        log.iter().filter_map(|it| it.request.body["query"].as_str()).collect();
    for field in [
        "pullRequests(",
        "reviews(",
        "after: \"",
        "collaborators(",
        "userContentEdits(",
        "contexts(",
        "Blob",
    ] {
        assert!(queries.iter().any(|query| query.contains(field)), "no query has {field}");
    }
    // To show that the validator can fail.
    queries.push("{ viewer { nothing } }");

    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/share/graphql");
    let mut node = project.scratch.command(folder, project.scratch.provide("node"));
    node.args(["--input-type=module", "--eval", VALIDATE]);
    let problems = crate::support::run(&mut node, json!(queries).to_string()).expect(0).json();
    let (wrong, ours) = problems.as_array().unwrap().split_last().unwrap();
    assert_ne!(*wrong, json!([]));
    assert_eq!(ours, vec![json!([]); queries.len() - 1]);
}
