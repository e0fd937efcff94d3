//! A task from command to command: dry runs, repeats, aborts and later replans.

use std::path::Path;

use serde_json::json;

use super::text;
use crate::support::replan::{Project, agent_runs, given};

#[test]
fn a_dry_run_shows_the_plan_and_starts_nothing() {
    let project = Project::new("work; result");
    let ran = project.replan(&["--dry-run"]).expect(0);
    ran.says("autoforge/task-cart-replan-<id>")
        .says("3 findings in 2 rounds")
        .says("Rounded twice");
    let plan = project.replan(&["--dry-run", "--json"]).expect(0).json();
    assert_eq!((&plan["stage"], &plan["findings_per_round"]), (&json!(null), &json!([2, 1])));

    assert_eq!(agent_runs(&project), 0);
    project.assert_nothing_journaled();
    project.assert_nothing_published();
}

#[test]
fn repeating_the_first_command_starts_no_second_transaction() {
    let project = Project::new("work; result");
    let first = project.replan(&["--json"]).expect(3).json();
    let entries = project.entries();
    for flags in [&["--json", "--yes"], &["--json", "--force"]] {
        let again = project.replan(flags).expect(3).json();
        assert_eq!(again["transaction"], first["transaction"]);
        assert!(text(&again, "next").contains("--continue"));
    }
    assert_eq!((project.entries(), agent_runs(&project)), (entries, 1));
}

#[test]
fn continuing_an_ended_one_repeats_its_exit_status_and_writes_nothing() {
    for (agent, status) in [("work; result", 0), ("result", 1), ("blocked", 3)] {
        let project = Project::new(agent);
        let ended = project.replan(&["--yes", "--json"]).expect(status).json();
        let refs = || ["work", "remote.git"].map(|dir| project.git(dir, &["for-each-ref"]));
        let before = refs();
        assert_eq!(project.resume(&["--yes", "--force", "--json"]).expect(status).json(), ended);
        project.autoforge("work", &["replan", "--abort"]).expect(0);
        assert_eq!((refs(), agent_runs(&project)), (before, 1));
    }
}

#[test]
fn an_abort_keeps_the_work_and_does_not_count_as_a_replan() {
    let project = Project::new("work; result");
    project.replan(&[]).expect(3);
    let task = project.autoforge("work", &["replan", "--abort", "--json"]).expect(0).json();
    assert_eq!((&task["stage"], &task["published"]), (&json!("aborted"), &json!([])));
    project.assert_nothing_published();
    assert!(Path::new(text(&task, "worktree")).exists());
    project.git("work", &["gc", "--quiet", "--prune=now"]);
    project.git("work", &["cat-file", "-e", text(&task, "head")]);
    project.resume(&["--retry", "--yes"]).expect(0).says("aborted");

    let next = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_ne!(next["transaction"], task["transaction"]);
    assert_eq!((&next["execution_attempt"], &next["escalation_count"]), (&json!(2), &json!(1)));
}

#[test]
fn there_is_nothing_to_continue_before_anything_was_started() {
    let project = Project::new("exit 1");
    for action in ["--continue", "--abort"] {
        project.autoforge("work", &["replan", action]).expect(2).says("started nothing");
    }
    project.assert_nothing_journaled();
}

#[test]
fn a_second_replan_carries_the_history_and_a_third_asks_for_a_person() {
    let project = Project::new("work; result");
    let first = project.replan(&["--yes", "--json"]).expect(0).json();
    project.write("more.md", "- Negative prices\n");
    let replan = |task| {
        let flags = ["--findings", "../more.md", "--yes", "--json"];
        project.autoforge("work", &[&["replan", text(task, "branch")], &flags[..]].concat())
    };

    let second = replan(&first).expect(0).json();
    assert_eq!((&second["task"], &second["execution_attempt"]), (&first["task"], &json!(3)));
    assert_eq!(second["superseded"], json!(["old", first["branch"]]));
    let findings = given(&project, 2, "findings.json");
    let ids: Vec<_> = findings.as_array().unwrap().iter().map(|it| text(it, "id")).collect();
    assert_eq!(ids, ["A1-R1-F1", "A1-R1-F2", "A1-R2-F1", "R1-F1"]);
    assert_eq!(project.read("runs/context-2/issue.md"), project.read("cart.md"));

    let third = replan(&second).expect(3).says("needs a person").json();
    assert_eq!((agent_runs(&project), project.published().len()), (2, 2));
    assert_eq!(project.type_next(&third, &[]).expect(0).json()["escalation_count"], 3);
}

#[test]
fn a_failed_validation_is_evidence_for_the_next_attempt() {
    let project =
        Project::new("if [ $run = 1 ]; then commit cart.txt wrong; else work; fi; result");
    project.replan(&["--yes"]).expect(1);
    project.replan(&["--yes"]).expect(0);
    let failures = given(&project, 2, "verification-failures.json");
    assert_eq!(failures.as_array().unwrap().len(), 1);
    assert_eq!(failures[0]["name"], "grep -q ^correct cart.txt");
}

#[test]
fn with_no_arguments_it_takes_the_current_branch_and_its_own_account_of_itself() {
    let project = Project::new("work; result");
    project.git("work", &["switch", "--quiet", "old"]);
    let ran = project.autoforge("work", &["replan", "--yes", "--json"]).expect(0);
    assert_eq!(ran.says("names no issue").json()["task"], "task-old");
    assert!(project.read("runs/context-1/issue.md").contains("Round the total"));
}

#[test]
fn a_repeat_and_another_issue_under_the_same_name_are_pointed_out() {
    let project = Project::with_settings("replan.limit = 9", "work; result");
    project.replan(&["--yes"]).expect(0);
    project.replan(&["--dry-run"]).expect(0).says("already replaces this commit");
    let without_files = ["replan", "old", "--issue", "../cart.md", "--dry-run"];
    project.autoforge("work", &without_files).expect(0).says("A1-R2-F1");
    project.git("work", &["update-ref", "refs/heads/other", "old~"]);
    project.write("elsewhere/cart.md", "# Paint the cart\n");
    let other = ["replan", "other", "--issue", "../elsewhere/cart.md", "--dry-run"];
    project.autoforge("work", &other).expect(0).says("was about another text");
}
