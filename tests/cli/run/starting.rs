//! What `run` says before it starts, and a run by hand.

use serde_json::json;

use super::github::Shop;
use super::{Script, next_of, phases};
use crate::support::github::{AUTHOR, REVIEWER};

#[test]
#[ignore = "needs gh; run scripts/test"]
fn open_sub_issues_and_a_pull_request_that_closes_the_issue_are_warnings() {
    let shop = Shop::new("", Script::reviewing("reviewed"));
    shop.open_pull();
    shop.hub.commit("other", "Tidy", &[("other.txt", "tidy\n")]);
    shop.hub.open_pull(AUTHOR, "other", "Tidy", "See #1. It does not fix #1.");
    for title in ["Round the \x1b[2Jtax", "Finished long ago"] {
        let child = shop.hub.open_issue(title, "");
        shop.hub.state().item(child).parent = Some(1);
    }
    shop.hub.close(5, REVIEWER);

    let ran = shop.run(&["1", "--yes"]).expect(0).says("git autoforge run --pr 2");
    let first_lines = Vec::from_iter(ran.stderr.lines().take(3));
    assert!(first_lines[1].contains("#1 has 1 open sub-issue."), "{ran:#?}");
    assert!(first_lines[2].contains("/issues/4 Round the"), "{ran:#?}");
    for absent in ["--pr 3", "Finished long ago", "\x1b"] {
        assert!(!ran.stderr.contains(absent), "{ran:#?}");
    }
    assert_eq!(ran.json()["warnings"].as_array().unwrap().len(), 2);
    assert_eq!(shop.open_pulls(), [2, 3, 6]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_issues_number_in_place_of_a_pull_requests_names_the_right_command() {
    let shop = Shop::new("", Script::reviewing("reviewed"));
    let refusal = |args: &[&str]| shop.scratch.autoforge("work", args).expect(2);
    refusal(&["replan", "1"]).says("no open pull request closes it").says("autoforge run 1");
    shop.open_pull();
    refusal(&["replan", "1"]).says("its open pull request is #2").says("autoforge replan 2");
    refusal(&["run", "--pr", "1"]).says("autoforge run --pr 2");
    assert_eq!((phases(&shop.scratch).as_str(), shop.hub.writes().len()), ("", 0));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn with_manual_a_person_implements_and_reviews() {
    let shop = Shop::new("", Script::reviewing("reviewed"));
    shop.run(&["1", "--manual", "--agent", "claude"]).expect(2);
    let task = shop.run(&["1", "--manual", "--yes"]).expect(3).says("it is your turn").json();
    let path = |label: &str| {
        let mut lines = task["reason"].as_str().unwrap().lines();
        lines.find_map(|line| line.trim().strip_prefix(label)).unwrap().trim()
    };
    shop.scratch.commit(path("worktree:"), "Total the cart", &[("cart.txt", "correct\n")]);
    let mut result: serde_json::Value = shop.scratch.read(path("result:")).parse().unwrap();
    (result["pr_title"], result["pr_body"]) = (json!("Total the cart"), json!("By hand."));
    shop.scratch.write(path("result:"), result.to_string());
    shop.scratch
        .autoforge("work", &next_of(&task))
        .expect(3)
        .says("in the phase REVIEW: read the prompt, review the change");

    shop.scratch.write("clean.json", r#"{"phase": "REVIEW", "status": "success", "findings": []}"#);
    let task = shop.run(&["--continue", "--result", "../clean.json"]).expect(0).json();
    assert_eq!((&task["stage"], shop.posted_rounds(2)), (&json!("ready"), vec![1]));
    assert_eq!(phases(&shop.scratch), "");
}
