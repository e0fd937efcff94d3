//! A replan from start to end.

use serde_json::json;

use crate::support::replan::{Project, agent_runs, given};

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
