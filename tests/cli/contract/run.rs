//! The loop, with checks and people that answer late.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::site::Site;
use super::{OLD, Shop};
use crate::support::gitea::eventually;
use crate::support::github::{AUTHOR, REVIEWER};
use crate::support::replan::given;
use crate::support::{AUTOFORGE, Ran};

on_each_forge!(an_issue_becomes_a_reviewed_pull_request, it_waits_for_a_check_and_answers_a_thread);

pub(super) const AGENT: &str = r#"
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
    let shop = Shop::<S>::new("[publish]\nreplies = true\n[review]\nwait = '5m'\n", AGENT);
    let first = shop.propose(AUTHOR, "old", "correct, by hand\n");
    shop.site.report(&first, "slow-build", "pending");

    let mut run = shop.command("work", AUTOFORGE);
    run.args(["run", "--pr", "2", "--yes", "--json"]).stdin(Stdio::null());
    let mut run = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut seen = Vec::new();
    let waits = progress.by_ref().any(|line| {
        seen.push(line);
        seen.last().unwrap().contains("slow-build")
    });
    assert!(waits, "{seen:#?}");
    shop.site.object(OLD, REVIEWER, 1, "Floats lose cents");
    shop.site.report(&first, "slow-build", "failure");

    let head = || shop.site.pulls().remove(0).head;
    eventually(|| head() != first || run.try_wait().unwrap().is_some());
    shop.site.report(&head(), "slow-build", "success");
    let stderr = Vec::from_iter(seen.into_iter().chain(progress)).join("\n");
    let task = Ran { stderr, ..run.wait_with_output().unwrap().into() }.expect(0).json();
    assert_eq!([&task["stage"], &task["head"]], ["ready", &*head()]);
    assert!(task["unsettled"].as_array().is_none_or(Vec::is_empty), "{task:#}");

    let is_fix = |run: &usize| given(&shop, *run, "request.json")["phase"] == "FIX";
    let fix = (1..).find(is_fix).unwrap();
    assert!(given(&shop, fix, "verification-failures.json").to_string().contains("slow-build"));
    let [(1, reply)] = &shop.site.replies(OLD)[..] else { panic!("{:#?}", shop.site.replies(OLD)) };
    assert!(reply.contains(&head()[..7]), "{reply}");
}
