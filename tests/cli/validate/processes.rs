//! Nothing that a command starts outlives it, or holds the run up.

use super::live::{Live, Signal, eventually, install_linger, kill_supervisor, lingering};
use super::{configure, leftovers, project, report, validate};
use crate::support::Scratch;

/// Starts three processes that are hard to stop, and waits until they run. The second has left
/// the process group and lost its parent, and the third has none of the job's variables.
const SPREAD: &str = r#"(trap '' TERM; linger deaf) &
if command -v setsid >/dev/null; then (setsid linger detached &); else (linger detached &); fi
env -i PATH="$PATH" linger bare &
until [ -e ~/../deaf -a -e ~/../detached -a -e ~/../bare ]; do sleep 0.02; done"#;

fn busy_project() -> (Scratch, Live) {
    let scratch = project();
    install_linger(&scratch);
    configure(&scratch, "repo", &[&format!("{SPREAD}\nlinger ready")], "");
    let live = Live::start(&scratch, "repo", &["validate", "--json"]);
    let live = live.until_exists(scratch.path("ready"));
    assert!(lingering(&scratch).len() >= 4);
    (scratch, live)
}

#[test]
fn what_a_command_leaves_in_the_background_is_killed() {
    let scratch = project();
    install_linger(&scratch);
    validate(&scratch, &[SPREAD]).expect(0);
    assert_eq!(lingering(&scratch), []);
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_with_no_trace_of_its_origin_is_killed() {
    let scratch = project();
    install_linger(&scratch);
    let daemon = r#"(env -i PATH="$PATH" setsid linger up >/dev/null 2>&1 &)
        until [ -e ~/../up ]; do sleep 0.02; done"#;
    validate(&scratch, &[daemon]).expect(0);
    assert_eq!(lingering(&scratch), []);
}

#[test]
fn a_time_out_kills_the_whole_tree_and_fails() {
    let scratch = project();
    install_linger(&scratch);
    configure(&scratch, "repo", &["echo begun; linger a & linger b"], "timeout = '2s'");
    let report = report(&scratch, 1);
    assert_eq!(report["commands"][0]["timed_out"], true);
    assert!(report["commands"][0]["output"].as_str().unwrap().starts_with("begun"));
    assert_eq!(lingering(&scratch), []);
}

#[test]
fn an_interruption_stops_the_whole_tree() {
    std::thread::scope(|scope| {
        for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
            scope.spawn(move || {
                let (scratch, live) = busy_project();
                let error = &live.signal(signal).expect(4).json()["error"];
                assert!(error["message"].as_str().unwrap().ends_with("was interrupted"));
                assert_eq!(lingering(&scratch), []);
                assert!(leftovers(&scratch).is_empty());
            });
        }
    });
}

#[test]
fn a_dead_supervisor_gives_no_result_and_leaves_nothing_running() {
    let (scratch, live) = busy_project();
    kill_supervisor(&scratch);
    let report = live.finish().expect(4).says("neither passed nor failed").json();
    assert!(report["commands"][0]["exit_code"].is_null());
    assert_eq!(lingering(&scratch), []);
}

#[test]
fn a_job_whose_autoforge_was_killed_ends_with_its_folder() {
    let (scratch, live) = busy_project();
    live.signal(Signal::KILL);
    assert!(lingering(&scratch).len() >= 4);
    std::fs::rename(&leftovers(&scratch)[0], scratch.path("bin/removed")).unwrap();
    eventually("the job has ended", || lingering(&scratch).is_empty());
}

#[test]
fn a_command_that_reads_gets_no_input() {
    let scratch = project();
    configure(&scratch, "repo", &[r#"test -z "$(cat)""#], "");
    scratch.autoforge_with_input("repo", &["validate"], "for git's hook").expect(0);
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_output() {
    let scratch = project();
    // One line of 300 MB; then the peak sizes of the supervisor and of its parent, autoforge.
    let command = r"head -c 300000000 /dev/zero | tr '\0' x; sleep 0.3; echo
        for pid in $PPID $(cut -d ' ' -f 4 /proc/$PPID/stat); do grep VmHWM /proc/$pid/status; done
        false";
    configure(&scratch, "repo", &[command], "");
    let report = report(&scratch, 1);
    let lines = report["commands"][0]["output"].as_str().unwrap().lines().skip(1);
    let peaks: Vec<u64> =
        lines.map(|line| line.split_whitespace().nth(1).unwrap().parse().unwrap()).collect();
    assert!(peaks.len() == 2 && peaks.iter().all(|&kilobytes| kilobytes < 80_000), "{peaks:?}");
}

#[test]
fn endless_output_keeps_its_two_ends_and_does_not_fill_the_disk() {
    let scratch = project();
    configure(&scratch, "repo", &["echo first; head -c 135000000 /dev/zero; echo last"], "");
    scratch.autoforge("repo", &["validate", "--keep"]).expect(0);
    let kept = scratch.read(leftovers(&scratch)[0].join("stdout"));
    assert!(kept.starts_with("first\n") && kept.ends_with("last\n") && kept.len() < 20 << 20);
    assert!(kept.contains("some is left out here"));
}
