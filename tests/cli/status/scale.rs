//! Many pull requests, long histories, and what GitHub allows a query.

use serde_json::json;

use super::*;
use crate::support::github::state::{Review, Thread};
use crate::support::github::{BOT, Fault, OUTSIDER, PRIVATE_MEMBER, When};

/// Each has three rounds, two bots that overwrite a comment, a request for a review, and a
/// commenter of its own.
fn add_ordinary_pull_requests(project: &Project, count: usize) {
    let numbers = project.hub.open_many_pulls(count);
    let mut state = project.hub.state();
    for number in numbers {
        let head = state.pull(number).head.clone();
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
        state.add_comment(number, AUTHOR, "@codex review");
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
fn a_hundred_pull_requests_take_ten_calls_and_110_points() {
    let project = Project::new();
    add_ordinary_pull_requests(&project, 100);
    let report = project.status(&[]);
    assert_eq!(each(&report, "findings_per_round"), json!(vec![[1, 1, 2]; 100]));
    assert_eq!((&report["more"], &report["warnings"]), (&json!(false), &json!([])));

    let log = project.hub.log();
    let (calls, points, nodes) = (log.len(), project.hub.points(), project.hub.most_nodes());
    let measured = json!({"pull_requests": 100, "calls": calls, "points": points, "nodes": nodes});
    println!("measured: {measured}");
    assert!(calls <= 10 && points <= 110, "{measured}");
    assert!(log.iter().all(|exchange| exchange.request.path == "/graphql"));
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
fn a_query_that_times_out_is_split_and_never_sent_again() {
    type Size = fn(&Value) -> usize;
    let pulls: Size = |body| body["query"].as_str().map_or(0, |it| it.matches("...Pull").count());
    let edits: Size = |body| body["variables"]["edited"].as_array().map_or(0, Vec::len);
    let project = Project::new();
    add_ordinary_pull_requests(&project, 12);
    let is_large = When::matching(move |it| pulls(&it.body) > 6 || edits(&it.body) > 18);
    project.hub.fault(is_large.always(), Fault::Status(502));

    let report = project.status(&[]);
    assert_eq!(each(&report, "findings_per_round"), json!(vec![[1, 1, 2]; 12]));
    assert_eq!(report["warnings"], json!([]));
    assert_eq!(each(&report, "warnings"), json!(vec![json!([]); 12]));
    let sizes = |size: Size| {
        let all = project.hub.log().into_iter().map(|it| size(&it.request.body));
        Vec::from_iter(all.filter(|size| *size > 0))
    };
    assert_eq!((sizes(pulls), sizes(edits)), (vec![12, 6, 6], vec![24, 18, 6]));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_graphql_rate_limit_ends_the_calls_wherever_it_comes() {
    let project = Project::new();
    project.scratch.provide("gh");
    add_ordinary_pull_requests(&project, 30);
    // The list, two queries side by side for the pull requests, two for comments, and permissions.
    for (answered, most_calls) in [(0, 1), (1, 3), (3, 5), (5, 6)] {
        project.hub.heal();
        let before = project.hub.log().len();
        project.hub.fault(When::any().skip(answered).always(), Fault::PointsSpent(3000));
        let ran = project.scratch.autoforge("tmp", &["status", "-R", "acme/shop"]).expect(4);
        ran.says("rate limit is reached until 20");
        let calls = project.hub.log().len() - before;
        assert!(calls <= most_calls, "{calls} calls, of which {answered} were answered");
    }
    let in_clone = project.run(&["status", "--json"]).expect(0).says("rate limit is reached");
    assert_eq!(in_clone.json()["offline"], true);

    project.hub.heal();
    project.hub.fault(When::any(), Fault::PointsSpent(0));
    let ran = project.run(&["status"]).expect(0).says("for GitHub's rate limit");
    assert_eq!(ran.stdout.lines().count(), 30);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn reactions_are_read_only_on_requests_for_a_review() {
    let project = Project::new();
    let (hub, number) = (&project.hub, project.open("Coupons", ""));
    hub.react_to_comment(hub.comment(number, AUTHOR, "Nearly there"), CODEX, "+1");
    assert_eq!(project.row(number)["verdict"], "unreviewed");
    assert!(hub.log().iter().all(|it| it.request.body["variables"]["requests"].is_null()));

    hub.react_to_comment(hub.comment(number, AUTHOR, "@codex review"), CODEX, "+1");
    assert_eq!(project.row(number)["verdict"], "clean");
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
    project.hub.open_many_pulls(4);
    project.run(&["replan", "1", "--dry-run"]).expect(0);
    project.hub.state().protection = Some(Vec::new());
    project.status(&["1"]);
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
        "reviewDecision",
        "CrossReferencedEvent",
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
