//! A supervisor or a connection is lost, so a hand-off has no answer.

use super::*;
use crate::support::replan::agent_runs;
use crate::validate::live::{Signal, kill_supervisor, lingering};
use crate::validate::sshd::Sshd;

const ADVICE: &str = "read the state of the world before acting again";

#[track_caller]
fn assert_marked(capture: &Value, recipient: &str, times: usize) {
    let first_line = capture["stderr"].as_str().unwrap().lines().next().unwrap_or_default();
    let start = format!("This was handed to {recipient:?} {times} times");
    assert!(first_line.starts_with(&start) && first_line.contains(ADVICE), "{capture}");
}

#[test]
fn an_agent_whose_supervisor_died_is_ended_relaunched_and_told() {
    let project = project(SLOW_AGENT);
    let live = start_until(&project, "agent-1");
    let first = lingering(&project);
    kill_supervisor(&project);
    let live = live.until_exists(project.path("agent-2"));
    assert!(lingering(&project).iter().all(|pid| !first.contains(pid)));
    assert_marked(&capture(&project, "agent"), "command", 2);
    release(&project, "agent-2");
    live.finish().expect(0);

    assert_published(&project, 2);
    assert_eq!(handoffs(&project, "agent"), [2]);
    assert!(!project.read("runs/prompt-1").contains("was handed to"));
    assert!(project.read("runs/prompt-2").contains(r#"was handed to "command" 2 times"#));
    let capture = capture(&project, "agent");
    assert_marked(&capture, "command", 2);
    let stdout = capture["stdout"].as_str().unwrap();
    assert!(stdout.contains("output of run 1") && stdout.contains("output of run 2"), "{stdout}");
    project.autoforge("work", &["log"]).expect(0).says("was handed to");
}

#[test]
fn a_result_from_the_lost_run_is_not_mistaken_for_a_second_block() {
    let project = project("work; result; [ $run = 2 ] || linger working");
    start_until(&project, "working").signal(Signal::KILL);
    kill_supervisor(&project);
    project.resume(&["--yes"]).expect(0);
    assert_published(&project, 2);
    assert_eq!((handoffs(&project, "agent"), lingering(&project)), (vec![2], vec![]));
}

#[test]
fn there_is_no_fourth_handoff_until_a_person_retries() {
    let project = project(SLOW_AGENT);
    let mut live = start_until(&project, "agent-1");
    for run in 1..=3 {
        live = live.until_exists(project.path(format!("agent-{run}")));
        kill_supervisor(&project);
    }
    let paused = live.finish().expect(3).json();
    assert_eq!(lingering(&project), []);
    let capture = capture(&project, "agent");
    assert_marked(&capture, "command", 3);
    assert!(capture["stderr"].as_str().unwrap().contains("never answered"));
    assert_eq!((&capture["exit_code"], &capture["stdout"]), (&json!(1), &json!("")));

    project.resume(&["--yes"]).expect(3).says("--retry");
    assert_eq!(agent_runs(&project), 3);
    release(&project, "agent-4");
    follow(&project, "work", &paused, &["--yes"]).expect(0);
    assert_published(&project, 4);
    assert_eq!(handoffs(&project, "agent"), [3, 1]);
}

#[test]
fn a_lost_validation_runs_again_in_a_fresh_export() {
    let project = project_with_slow_validation();
    let live = start_until(&project, "check-1");
    release(&project, "check-2");
    kill_supervisor(&project);
    live.finish().expect(0);

    let capture = capture(&project, "command");
    assert_marked(&capture, "slow-check", 2);
    assert_eq!(capture["stdout"], "output of check 1\noutput of check 2\n");
    let shown = project
        .autoforge("work", &["log", "--invocation", capture["invocation"].as_str().unwrap()]);
    assert!(shown.stdout.starts_with("--- stderr\nThis was handed to"), "{shown:?}");
}

#[test]
#[ignore = "needs sshd; run scripts/test"]
fn a_lost_connection_is_handed_over_again_and_rejects_nothing() {
    let project = project_with_slow_validation();
    let sshd = Sshd::start(&project);
    project.git("work", &["config", "autoforge.validation.runner", &sshd.runner]);
    let live = start_until(&project, "check-1");
    release(&project, "check-2");
    sshd.cut();
    live.finish().expect(0);

    assert_published(&project, 1);
    assert_eq!((sshd.connections(), handoffs(&project, "command")), (2, vec![2]));
    assert_marked(&capture(&project, "command"), "slow-check", 2);
}

#[test]
fn a_runner_that_never_answers_leaves_the_command_in_doubt() {
    let project = project("work; result");
    project.git("work", &["config", "autoforge.validation.runner", "false"]);
    let paused = project.replan(&["--yes", "--json"]).expect(3).says("never answered").json();
    assert_eq!(project.published(), [""; 0]);

    project.git("work", &["config", "--unset", "autoforge.validation.runner"]);
    follow(&project, "work", &paused, &["--yes"]).expect(0);
    assert_eq!((agent_runs(&project), handoffs(&project, "command")), (1, vec![3, 1]));
}

#[test]
fn an_unknown_invocation_gets_all_three_causes() {
    let project = project("work; result");
    let ran = project.autoforge("work", &["log", "--invocation", "0123456789abcdef"]).expect(1);
    ran.says("answered already").says("expired").says("lost in a restart").says(ADVICE);
}

#[test]
fn a_commands_capture_is_shown_without_the_credentials_it_was_given() {
    let mut project =
        project_with("[validation]\ncommands = ['echo $NPM_TOKEN']\n", "work; result");
    project.scratch.set_env("NPM_TOKEN", "for-the-build");
    project.git("work", &["config", "autoforge.validation.env", "NPM_TOKEN"]);
    project.replan(&["--yes"]).expect(0);
    assert_eq!(capture(&project, "command")["stdout"], "[redacted validation.env]\n");
}
