//! Autoforge is killed, interrupted or aborted while something runs.

use super::*;
use crate::support::replan::{TASK, agent_runs};
use crate::validate::live::{Signal, eventually, lingering, processes_with};

#[test]
fn a_live_agent_is_joined_by_the_next_process() {
    let project = project(SLOW_AGENT);
    start_until(&project, "agent-1").signal(Signal::KILL);
    let next = Live::start(&project, "work", &["replan", "--continue", "--yes"]);
    eventually("it follows the agent", || project.events().contains(&"resumed".into()));
    release(&project, "agent-1");
    next.finish().expect(0);

    assert_published(&project, 1);
    assert_eq!((agent_runs(&project), handoffs(&project, "agent")), (1, vec![1]));
    assert_eq!(capture(&project, "agent")["stderr"], "");
}

#[test]
fn an_agent_that_finished_after_a_kill_is_collected() {
    let project = project(SLOW_AGENT);
    start_until(&project, "agent-1").signal(Signal::KILL);
    release(&project, "agent-1");
    let supervisor = format!(" supervise {}", project.path("").display());
    eventually("the agent has ended", || processes_with(&supervisor).is_empty());

    project.resume(&["--yes"]).expect(0);
    assert_published(&project, 1);
    assert_eq!((agent_runs(&project), handoffs(&project, "agent")), (1, vec![1]));
}

#[test]
fn a_validation_outlives_a_kill_and_is_not_repeated() {
    let project = project_with_slow_validation();
    start_until(&project, "check-1").signal(Signal::KILL);
    release(&project, "check-1");
    project.resume(&["--yes"]).expect(0);

    assert_published(&project, 1);
    assert!(!project.path("check-2").exists());
    assert_eq!(handoffs(&project, "command"), [1]);
    let capture = capture(&project, "command");
    assert_eq!(
        (&capture["stdout"], &capture["stderr"]),
        (&json!("output of check 1\n"), &json!(""))
    );
}

#[test]
fn a_set_up_does_not_run_on_after_a_kill() {
    let project = project_with("[validation]\nsetup = ['linger setup']\n", "work; result");
    start_until(&project, "setup").signal(Signal::KILL);
    assert_eq!(project.events(), [""; 0]);
    project.autoforge("work", &["gc"]).expect(0);
    eventually("the set-up has been stopped", || lingering(&project).is_empty());
    release(&project, "setup");
    project.replan(&["--yes"]).expect(0);
}

#[test]
fn a_signal_stops_the_agents_tree_and_says_how_to_continue() {
    for signal in [Signal::INT, Signal::TERM] {
        let agent = "if [ $run = 1 ]; then commit notes begun; linger helper & linger working; fi";
        let project = project(&format!("{agent}; test -e notes; work; result"));
        let paused = start_until(&project, "working").signal(signal).expect(3).json();
        assert_eq!(lingering(&project), []);
        assert!(paused["reason"].as_str().unwrap().starts_with("interrupted"), "{paused}");

        follow(&project, "work", &paused, &["--yes"]).expect(0);
        assert_published(&project, 2);
        // Our own kill is an answer, so the second run is a new invocation and carries no mark.
        assert_eq!(handoffs(&project, "agent"), [1, 1]);
        assert!(!project.read("runs/prompt-2").contains("was handed to"));
    }
}

#[test]
fn an_interrupted_validation_is_no_failure_and_the_agent_is_not_run_again() {
    let project = project_with_slow_validation();
    let paused = start_until(&project, "check-1").signal(Signal::INT).expect(3).json();
    assert_eq!((&paused["stage"], lingering(&project)), (&json!("implemented"), vec![]));
    release(&project, "check-2");
    follow(&project, "work", &paused, &["--yes"]).expect(0);
    assert_eq!((agent_runs(&project), handoffs(&project, "command")), (1, vec![1, 1]));
}

#[test]
fn abort_stops_a_live_process_and_keeps_the_work() {
    let project = project("work; linger working");
    let live = start_until(&project, "working");
    let aborted = project.autoforge("work", &["replan", "--abort", "--json"]).expect(0).json();
    live.finish().expect(3);

    assert_eq!((&aborted["stage"], lingering(&project)), (&json!("aborted"), vec![]));
    let worktree = aborted["worktree"].as_str().unwrap();
    assert!(project.read(format!("{worktree}/cart.txt")).starts_with("correct"));
    assert_eq!(project.published(), [""; 0]);
}

#[test]
fn abort_stops_an_agent_that_outlived_a_kill() {
    let project = project(SLOW_AGENT);
    start_until(&project, "agent-1").signal(Signal::KILL);
    project.autoforge("work", &["replan", "--abort", TASK]).expect(0).says("aborted");
    assert_eq!(lingering(&project), []);
}

#[test]
fn status_tells_a_live_process_from_a_dead_one() {
    let project = project(SLOW_AGENT);
    let task = || project.autoforge("work", &["status", "--json"]).json()["tasks"][0].take();
    let live = start_until(&project, "agent-1");
    assert!(task()["reason"].as_str().unwrap().starts_with("running, as process"));
    live.signal(Signal::KILL);
    release(&project, "agent-1");
    eventually("the lock is free", || task()["reason"].is_null());
    follow(&project, "work", &task(), &["--yes"]).expect(0);
}
