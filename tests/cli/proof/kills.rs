//! Autoforge is killed during each step of the proof.

use rustix::process::Signal;

use super::audit::{audit, audited};
use super::*;
use crate::support::replan::agent_runs;
use crate::validate::live::{Live, install_linger, kill_supervisor, lingering};

/// Its tests and its auditor wait at `$ROOT/STEP` if there is a file `stop-at-STEP`.
fn stopping_at(step: &str) -> Project {
    let test = r#"test = 'stop-at "$(cut -d " " -f 1 cart.txt)"; sh "$1"'"#;
    let answer = json!({
        "ledger": [row(&FINDINGS, "covered_by_test", &["tests/cents.sh"])],
        "old_tests": [{ "path": "tests/refunds.sh", "reason": "It was wrong." }],
    });
    let agent = format!("cart cents coupons; add_test cents; {}", result(answer));
    let project = audited(test, &agent, &format!("stop-at audit; {}", audit(&[], &[])));
    install_linger(&project);
    project.script("bin/stop-at", r#"if rm "$ROOT/stop-at-$1" 2>/dev/null; then linger "$1"; fi"#);
    project.write(format!("stop-at-{step}"), "");
    project
}

fn start(project: &Project, step: &str) -> Live {
    Live::start(project, "work", &Project::replan_arguments(&["--yes"]))
        .until_exists(project.path(step))
}

/// Gives the number of exports of the old head, the candidate and the base.
#[track_caller]
fn finish(project: &Project) -> [usize; 3] {
    let task = project.resume(&["--yes", "--json"]).expect(0).json();
    assert_eq!(old_tests(&task), ["tests/coupons.sh passed", "tests/refunds.sh explained"]);
    assert_eq!(
        (&task["proof"]["findings"][2]["check"], &task["proof"]["audit"]["passed"]),
        (&json!("proven"), &json!(true))
    );
    assert_eq!(project.published().len(), 1);
    ["old", task["head"].as_str().unwrap(), "main"].map(|commit| exports_of(project, commit))
}

#[test]
fn nothing_is_run_again_after_a_kill() {
    // The first word of the cart on the old head, the candidate and the base; and the audit.
    for step in ["floats", "correct", "empty", "audit"] {
        let project = stopping_at(step);
        start(&project, step).signal(Signal::KILL);
        assert_unpublished(&project);
        project.write(format!("{step}.go"), "");
        assert_eq!((finish(&project), agent_runs(&project)), ([1, 1, 1], 2), "{step}");
    }
}

#[test]
fn a_kill_at_the_comparison_loses_nothing() {
    let project = stopping_at("nothing");
    let git = which::which("git").unwrap();
    let kill =
        r#"case "$*" in *--numstat*) mkdir "$ROOT/killed" 2>/dev/null && kill -9 $PPID ;; esac"#;
    project.script("bin/git", &format!("{kill}\nexec {} \"$@\"", git.display()));
    assert_eq!(project.replan(&["--yes"]).code, None);
    assert_eq!(project.events().last().unwrap(), "accepted");
    assert_eq!((finish(&project), agent_runs(&project)), ([1, 1, 1], 2));
}

#[test]
fn tests_whose_supervisor_died_too_are_run_again_in_an_untouched_export() {
    let project = stopping_at("correct");
    start(&project, "correct").signal(Signal::KILL);
    kill_supervisor(&project);
    assert_eq!(finish(&project), [1, 1, 1]);
    assert_eq!(lingering(&project), []);
}

#[test]
fn an_interruption_or_an_abort_stops_the_tests_and_the_audit() {
    let project = stopping_at("floats");
    start(&project, "floats").signal(Signal::INT).expect(3).says("interrupted");
    assert_eq!(lingering(&project), []);
    assert_eq!(finish(&project), [2, 1, 1]);

    let project = stopping_at("audit");
    start(&project, "audit").signal(Signal::KILL);
    project.autoforge("work", &["replan", "--abort"]).expect(0).says("nothing was published");
    assert_eq!(lingering(&project), []);
}
