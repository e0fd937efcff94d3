//! One fault at one call of git, anywhere in a replan that shares its journal.

use super::*;
use crate::support::replan::{agent_runs, operators_things};

/// How many calls each kind of fault is tried at. `AUTOFORGE_TEST_EVERY_CALL=1` tries them all.
const SAMPLES: usize = 6;

/// Runs `fault` in place of the controller's Nth call; the agent's and the remote's do not count.
fn project_that_fails(call: usize, fault: &str) -> Project {
    let project = project_with(&format!("{SETTINGS}[journal]\nshare = true\n"), "work; result");
    let script = format!(
        r#"if [ -z "$AUTOFORGE_JOBS" ]; then
    echo >> "$ROOT/calls"
    if [ $(($(wc -l < "$ROOT/calls"))) = {call} ]; then {fault}; fi
fi"#
    );
    intercept_git(&project, &script);
    project
}

fn start(project: &Project) -> Ran {
    Live::start(project, "work", &Project::replan_arguments(&["--yes"])).finish()
}

fn survives(fault: &str, seed: u64) {
    let undisturbed = project_that_fails(0, fault);
    start(&undisturbed).expect(0);
    let mut calls: Vec<_> = (1..=undisturbed.read("calls").lines().count()).collect();
    if std::env::var_os("AUTOFORGE_TEST_EVERY_CALL").is_none() {
        calls = fastrand::Rng::with_seed(seed).choose_multiple(calls, SAMPLES);
    }
    let failed: Vec<_> = calls
        .into_iter()
        .filter(|&call| std::panic::catch_unwind(|| recovers(call, fault)).is_err())
        .collect();
    assert_eq!(failed, [0; 0], "calls at which it did not recover");
}

fn recovers(call: usize, fault: &str) {
    let project = project_that_fails(call, fault);
    project.write("work/uncommitted", "");
    let faulty_git = project.read("bin/git");
    project.provide("git");
    let before = operators_things(&project, "work");
    project.script("bin/git", &faulty_git);
    let first = start(&project);
    project.provide("git");
    assert!(!first.stderr.contains("panicked"), "call {call}: {first:?}");

    let second = if project.events().is_empty() {
        project.replan(&["--yes"])
    } else {
        project.go_on(&["--yes"])
    };
    assert_eq!(
        second.code,
        Some(0),
        "call {call}:\n{}{}\n{}{}",
        first.stderr,
        first.stdout,
        second.stderr,
        second.stdout
    );
    assert_eq!(agent_runs(&project), 1, "call {call}: {first:?}");
    assert_published(&project, 1);
    assert_gapless(&project.entries());
    assert_eq!(operators_things(&project, "work"), before, "call {call}");
}

#[test]
fn a_kill_after_any_call_is_survived() {
    survives(r#""$GIT" "$@"; kill -KILL 0"#, 1);
}

#[test]
fn ctrl_c_during_any_call_is_survived() {
    survives("kill -INT 0; exit 130", 2);
}

#[test]
fn the_failure_of_any_call_is_survived() {
    survives("echo 'fatal: No space left on device' >&2; exit 128", 3);
}
