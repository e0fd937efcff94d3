//! A replan from start to end.

use serde_json::json;

use super::text;
use crate::support::replan::{Project, agent_runs, given, set_agent};

#[test]
fn a_stuck_branch_is_replaced_by_a_validated_one() {
    let project = Project::new("work; result");
    let old = project.git("remote.git", &["rev-parse", "old"]);
    let task = project.replan(&["--yes", "--json"]).expect(0).json();

    let branch = format!("autoforge/task-cart-replan-{}", task["transaction"].as_str().unwrap());
    assert_eq!(project.published(), [branch.as_str()]);
    assert_eq!(task["head"], project.git("remote.git", &["rev-parse", &branch]));
    assert_eq!(
        project.git("remote.git", &["log", "--format=%s", &branch]),
        "Total the cart in cents\nStart the shop"
    );
    assert_eq!(project.git("remote.git", &["rev-parse", "old"]), old);
    for (field, expected) in [
        ("task", json!("task-cart")),
        ("kind", json!("replan")),
        ("stage", json!("done")),
        ("execution_attempt", json!(2)),
        ("escalation_count", json!(1)),
        ("review_round", json!(1)),
        ("superseded", json!(["old"])),
        ("branch", json!(branch)),
        ("pull_request", json!(null)),
        ("worktree", json!(null)),
        ("reason", json!(null)),
        ("next", json!(null)),
    ] {
        assert_eq!(task.get(field), Some(&expected), "{field}");
    }
    assert_eq!(agent_runs(&project), 1);
    assert_eq!(given(&project, 1, "findings.json").as_array().unwrap().len(), 3);
}

#[test]
fn the_agent_is_given_the_whole_request_and_never_the_old_diff() {
    let project = Project::new("echo $AUTOFORGE_PHASE >$RUNS/phase; work; result");
    project.write("epic.md", "# Checkout\n");
    let flags = ["--epic", "../epic.md", "--reason", "It goes in circles", "--yes", "--json"];
    let task = project.replan(&flags).expect(0).json();

    let request = given(&project, 1, "request.json");
    let expected = json!({
        "repository": "work", "epic_url": "epic.md", "issue_url": "cart.md", "issue_number": null,
        "previous_pr_url": "old", "previous_branch": "old",
        "previous_head_sha": project.git("work", &["rev-parse", "old"]), "review_round": 2,
        "default_branch": "main", "base_branch": "main",
        "base_sha": project.git("work", &["rev-parse", "main"]),
        "replacement_branch": task["branch"], "escalation_reason": "It goes in circles",
        "replan_transaction_id": task["transaction"], "execution_attempt": 2,
        "historical_finding_count": 3, "max_pr_title_chars": 256, "max_pr_body_chars": 60_000,
        "corrections": [],
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(request.get(field), Some(value), "{field}");
    }
    assert_eq!(project.read("runs/phase"), "REPLAN_REEXECUTE\n");
    assert_eq!(project.read("runs/context-1/epic.md"), "# Checkout\n");
    for file in ["prompt-1", "context-1/pull-request.md"] {
        assert!(!project.read(format!("runs/{file}")).contains("rounded and rounded again"));
    }
}

#[test]
fn json_is_one_document_with_every_field_at_every_exit_status() {
    let project = Project::new("exit 9");
    let broke_down = project.replan(&["--json"]).expect(4);
    set_agent(&project, "result");
    let rejected = project.resume(&["--json"]).expect(1);
    set_agent(&project, "work; result");
    let paused = project.replan(&["--json"]).expect(3);
    let done = project.resume(&["--yes", "--json"]).expect(0);
    let misused = project.replan(&["--json", "--retry"]).expect(2);
    let outside = project.autoforge("home", &["replan", "--json"]).expect(2);

    let fields = "task kind stage transaction execution_attempt escalation_count review_round \
        superseded branch head pull_request worktree context reason next";
    for ran in [broke_down, rejected, paused, done, misused, outside] {
        let document = ran.json();
        for field in fields.split(' ') {
            assert!(document.get(field).is_some(), "no {field} in {document:#}");
        }
        let error = &document["error"];
        let has_failed = !matches!(ran.code, Some(0 | 3));
        assert_eq!(error["message"].is_string(), has_failed, "{document:#}");
        assert_eq!(error["next"].is_string(), has_failed, "{document:#}");
    }
}

#[test]
fn the_gh_extension_is_the_same_program() {
    let project = Project::new("work; result");
    let mut extension = project.command("work", "gh-autoforge");
    let ran = crate::support::run(extension.args(Project::replan_arguments(&["--json"])), "");
    let paused = ran.expect(3).json();
    let done = project.type_next(&paused, &["--json"]).expect(0).json();
    assert_eq!(done["transaction"], paused["transaction"]);
    assert_eq!(project.published(), [text(&done, "branch")]);
}

#[test]
fn git_alone_shows_every_entry_after_the_branches_are_gone() {
    let project = Project::new("work; [ $run = 1 ] || result");
    project.replan(&["--yes"]).expect(0);
    project.git("work", &["branch", "--quiet", "--delete", "--force", "old"]);
    project.git("work", &["remote", "remove", "origin"]);
    project.git("work", &["reflog", "expire", "--expire=now", "--all"]);
    project.git("work", &["gc", "--quiet", "--prune=now"]);

    let log = project.git("work", &["log", "--glob=refs/autoforge/*", "--notes=autoforge/*"]);
    assert!(log.contains("Round the total") && log.contains("Total the cart in cents"));
    let entries = project.entries();
    assert_eq!(entries.last().unwrap()["event"], "done");
    for entry in entries {
        assert!(log.contains(&entry.to_string()), "{entry} is not in\n{log}");
    }
}
