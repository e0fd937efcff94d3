//! A person's part: blocked and rejected work, `--retry`, `--manual` and `--result`.

use std::path::Path;

use serde_json::{Value, json};

use super::text;
use crate::support::replan::{Project, agent_runs, set_agent};

/// Starts a manual replan, and returns the task with its result file filled in but not saved.
pub fn start_by_hand(project: &Project) -> (Value, Value) {
    let task = project.replan(&["--manual", "--json"]).expect(3).json();
    let mut result: Value = serde_json::from_str(&project.read(result_file(&task))).unwrap();
    (result["pr_title"], result["pr_body"]) = (json!("Total the café’s cart"), json!("By hand."));
    (task, result)
}

fn result_file(task: &Value) -> &str {
    text(task, "reason")
        .lines()
        .find_map(|line| line.trim().strip_prefix("result:"))
        .unwrap()
        .trim()
}

pub fn fix_by_hand(project: &Project, task: &Value) -> String {
    project.commit(text(task, "worktree"), "Fix it", &[("cart.txt", "correct, by hand\n")])
}

#[test]
fn a_blocked_result_is_shown_whole_and_can_be_retried() {
    let project = Project::new("blocked");
    let mut ran = project.replan(&["--yes"]).expect(3);
    for part in
        ["I cannot continue", "contradicts itself", "two owners", "pick one", "cart.md", "old"]
    {
        ran = ran.says(part);
    }
    project.assert_nothing_published();
    let task = project.resume(&["--json"]).expect(3).json();
    assert_eq!(task["stage"], "blocked");
    assert!(Path::new(text(&task, "worktree")).exists());

    set_agent(&project, "work; result");
    project.type_next(&task, &["--yes"]).expect(0);
    assert_eq!((agent_runs(&project), project.published().len()), (2, 1));
}

#[test]
fn a_retry_checks_the_fixed_head_from_the_start() {
    let project = Project::new("commit cart.txt wrong; result");
    let task = project.replan(&["--yes", "--json"]).expect(1).json();
    assert_eq!(task["next"], "git autoforge replan --continue task-cart --retry");

    project.commit(text(&task, "worktree"), "Fixes #99", &[("cart.txt", "correct\n")]);
    project.type_next(&task, &["--yes"]).expect(1).says("#99");
    project.assert_nothing_published();

    project.git(text(&task, "worktree"), &["reset", "--quiet", "--hard", "HEAD~"]);
    let fixed = fix_by_hand(&project, &task);
    let done = project.type_next(&task, &["--yes", "--json"]).expect(0).json();
    assert_eq!(project.git("remote.git", &["rev-parse", text(&done, "branch")]), fixed);
    assert_eq!((agent_runs(&project), &done["transaction"]), (1, &task["transaction"]));
}

#[test]
fn a_retry_can_bring_a_new_result() {
    let project =
        Project::new(r#"work; result '"historical_findings_considered": 1' | tee $RUNS/said"#);
    project.replan(&["--yes"]).expect(1);
    project.resume(&["--retry", "--yes"]).expect(1).says("only 1 of the 3");

    project.write("result.txt", project.read("runs/said").replace(r#"ed": 1}"#, r#"ed": 3}"#));
    project.resume(&["--retry", "--result", "../result.txt", "--yes"]).expect(0);
    assert_eq!((agent_runs(&project), project.published().len()), (1, 1));
}

#[test]
fn manual_work_goes_through_the_same_checks() {
    let project = Project::new("exit 1");
    let (task, mut result) = start_by_hand(&project);
    assert_eq!(task["stage"], "prepared");
    let prompt = Path::new(result_file(&task)).with_file_name("prompt.md");
    assert!(text(&task, "reason").contains(prompt.to_str().unwrap()));
    assert!(project.read(prompt).contains("An empty cart crashes"));
    assert!(project.read(format!("{}/issue.md", text(&task, "context"))).contains("To the cent."));

    project.type_next(&task, &[]).expect(3).says("it is your turn");
    let head = fix_by_hand(&project, &task);
    result["pr_body"] = json!("Fixes #9");
    project.write(result_file(&task), result.to_string());
    project.type_next(&task, &["--yes"]).expect(3).says("would close that issue");
    project.assert_nothing_published();

    result["pr_body"] = json!("By hand.");
    project.write(result_file(&task), result.to_string());
    let done = project.type_next(&task, &["--yes", "--json"]).expect(0).json();
    assert_eq!((text(&done, "head"), agent_runs(&project)), (head.as_str(), 0));
    assert_eq!(project.published(), [text(&done, "branch")]);
}

#[test]
fn a_result_that_is_filled_in_before_any_commit_is_rejected_and_can_be_fixed() {
    let project = Project::new("exit 1");
    let (task, result) = start_by_hand(&project);
    project.write("result.json", result.to_string());
    project.resume(&["--result", "../result.json", "--yes"]).expect(1).says("HEAD is the base");

    fix_by_hand(&project, &task);
    project.resume(&["--retry", "--yes"]).expect(0).says("Total the café’s cart");
}

#[test]
fn an_agent_can_take_over_from_a_person() {
    let project = Project::new("work; result");
    start_by_hand(&project);
    project.resume(&["--agent", "command", "--yes"]).expect(0);
    assert_eq!((agent_runs(&project), project.published().len()), (1, 1));
}

#[test]
fn with_no_agent_the_work_is_left_to_a_person() {
    let project = Project::new("exit 1");
    project.git("", &["config", "--global", "--unset", "autoforge.agent.command"]);
    project.replan(&[]).expect(3).says("no agent is configured").says("it is your turn");
}

#[test]
fn a_retry_runs_an_agent_again_that_never_gave_a_result() {
    let project = Project::new("work");
    let task = project.replan(&["--yes", "--json"]).expect(1).json();
    set_agent(&project, "result");
    project.type_next(&task, &["--yes"]).expect(0);
    assert_eq!((agent_runs(&project), project.published().len()), (4, 1));
}

#[test]
fn a_commit_made_at_the_question_is_taken_in_only_on_request() {
    let project = Project::new("work; result");
    let task = project.replan(&["--json"]).expect(3).json();
    let fixed = fix_by_hand(&project, &task);
    let left_out = project.resume(&["--json"]).expect(3).says("--retry would use it").json();
    assert_eq!(left_out["head"], task["head"]);
    let done = project.resume(&["--retry", "--yes", "--json"]).expect(0).json();
    assert_eq!(project.git("remote.git", &["rev-parse", text(&done, "branch")]), fixed);
}

#[test]
fn a_result_file_that_is_edited_at_the_question_is_checked_and_used() {
    let project = Project::new("exit 1");
    let (task, mut result) = start_by_hand(&project);
    fix_by_hand(&project, &task);
    project.write(result_file(&task), format!("```json\n{result:#}\n```\n"));
    project.resume(&[]).expect(3).says("no terminal");
    assert!(!project.resume(&[]).expect(3).stderr.contains("checking the result"));

    result["pr_title"] = json!("A better title");
    project.write(result_file(&task), result.to_string());
    assert_eq!(project.resume(&["--yes", "--json"]).expect(0).json()["title"], "A better title");
}

#[test]
fn another_agent_is_refused_at_the_question() {
    let project = Project::new("work; result");
    project.replan(&[]).expect(3);
    let refused = project.resume(&["--retry", "--agent", "command", "--yes"]).expect(2);
    refused.says("nothing for an agent to fix").says("--abort");
    project.assert_nothing_published();
}
