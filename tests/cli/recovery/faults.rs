//! One fault at one call of git in a replan that shares its journal, for a seeded sample of its calls.

use super::*;
use crate::support::replan::{agent_runs, user_state};

/// How many calls each kind of fault is tried at. `AUTOFORGE_TEST_EVERY_CALL=1` tries them all.
const SAMPLES: usize = 6;

/// Runs `fault` in place of autoforge's Nth call; the agent's and the remote's do not count.
/// It leaves the folder `fired`. Calls at the same moment can count past N, so the first to make
/// that folder is the one.
fn project_that_fails(call: usize, fault: &str) -> Project {
    let project = project_with(&format!("{SETTINGS}[journal]\nshare = true\n"), "work; result");
    let script = format!(
        r#"if [ -z "$AUTOFORGE_JOBS" ]; then
    echo >> "$ROOT/calls"
    if [ ! -e "$ROOT/fired" ] && [ $(($(wc -l < "$ROOT/calls"))) -ge {call} ] &&
        mkdir "$ROOT/fired" 2>/dev/null
    then {fault}; fi
fi"#
    );
    intercept_git(&project, &script);
    project
}

fn start(project: &Project) -> Ran {
    Live::start(project, "work", &Project::replan_arguments(&["--yes"])).finish()
}

/// Returns the exit status of each run that met the fault.
fn survives(fault: &str, seed: u64) -> Vec<Option<i32>> {
    let undisturbed = project_that_fails(1, ":");
    start(&undisturbed).expect(0);
    let mut calls: Vec<_> = (1..=undisturbed.read("calls").lines().count()).collect();
    if std::env::var_os("AUTOFORGE_TEST_EVERY_CALL").is_none() {
        calls = fastrand::Rng::with_seed(seed).choose_multiple(calls, SAMPLES);
    }
    let (mut codes, mut failed) = (Vec::new(), Vec::new());
    for call in calls {
        match std::panic::catch_unwind(|| recovers(call, fault)) {
            Ok(first) => codes.push(first.code),
            Err(_) => failed.push(call),
        }
    }
    assert_eq!(failed, [0; 0], "calls at which it did not recover");
    assert!(codes.len() >= SAMPLES, "only {} calls of git were seen", codes.len());
    codes
}

/// Returns the run that met the fault.
fn recovers(call: usize, fault: &str) -> Ran {
    let project = project_that_fails(call, fault);
    project.write("work/uncommitted", "");
    let faulty_git = project.read("bin/git");
    project.provide("git");
    let before = user_state(&project, "work");
    project.script("bin/git", &faulty_git);
    let first = start(&project);
    project.provide("git");
    assert!(project.path("fired").exists(), "call {call} was never made: {first:?}");
    assert!(!first.stderr.contains("panicked"), "call {call}: {first:?}");

    let second = if project.events().is_empty() {
        project.replan(&["--yes"])
    } else {
        project.resume(&["--yes"])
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
    assert_eq!(user_state(&project, "work"), before, "call {call}");
    first
}

#[test]
fn a_kill_after_each_sampled_call_is_survived() {
    let codes = survives(r#""$GIT" "$@"; kill -KILL 0"#, 1);
    assert!(codes.iter().all(Option::is_none), "a kill missed autoforge: {codes:?}");
}

#[test]
fn ctrl_c_during_each_sampled_call_is_survived() {
    // At the last calls there is nothing left to interrupt.
    let codes = survives("kill -INT 0; exit 130", 2);
    assert!(codes.contains(&Some(3)), "no run was interrupted: {codes:?}");
}

#[test]
fn the_failure_of_each_sampled_call_is_survived() {
    // The failure of some calls is only worth a warning.
    let codes = survives("echo 'fatal: No space left on device' >&2; exit 128", 3);
    assert!(codes.contains(&Some(4)), "no run failed: {codes:?}");
}
