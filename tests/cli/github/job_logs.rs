//! What an agent is told about a failed Actions job.

use super::stuck::{SOURCE, Stuck, for_each};
use crate::support::github::{Fault, Hub, When};
use crate::support::replan::{agent_runs, entries, set_agent};

fn key() -> String {
    format!("AKIA{}", "Q7XK2MZP4WJ5RT3B")
}

fn fail_a_job(hub: &Hub, head: &str) {
    let log = [
        "##[group]Run make\n##[endgroup]\nthe build went well",
        "##[group]Run make test\nenv:\n  REGION: north\n##[endgroup]\nthe first test passed",
        &"another test passed\n".repeat(2000),
        &format!("connecting with {}\n\x1b[31mFAILED\x1b[0m total: 99 is not 100", key()),
        "##[error]Process completed with exit code 2.\nPost job cleanup.\nremoving the checkout",
    ];
    let annotation = format!("A cent is lost, says {}", key());
    hub.failed_job(head, "tests", &[("cart.txt", 7, &annotation)], &log.join("\n"));
}

/// `run` counts the agent's runs from 1.
#[track_caller]
fn assert_told(stuck: &Stuck, run: usize) {
    let files =
        [format!("runs/prompt-{run}"), format!("runs/context-{run}/verification-failures.json")];
    for text in files.map(|file| stuck.read(file)) {
        for wanted in ["cart.txt:7: failure: A cent is lost", "`make test`", "FAILED total: 99"] {
            assert!(text.contains(wanted), "{wanted} is missing from {text}");
        }
        for other in [&key(), "went well", "north", "the first test", "removing the", "[31m"] {
            assert!(!text.contains(other), "{other} is in {text}");
        }
    }
    assert!(!format!("{:?}", entries(stuck, "work", "issue-1")).contains(&key()));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_replan_gets_the_annotations_and_the_redacted_end_of_the_failing_step() {
    // Recent versions of gh need a flag to print a log, and older ones refuse that flag.
    // The quick gh leaves a call with that flag to the real one.
    for_each([true, false], |is_recent| {
        let stuck = Stuck::new();
        if let (false, Ok(older)) = (is_recent, which::which("gh-pinned")) {
            stuck.provide_as("real-gh", &older);
        }
        fail_a_job(&stuck.hub, &stuck.hub.tip("old").unwrap());
        if !is_recent {
            stuck.hub.push_to(SOURCE);
        }
        stuck.assert_replaced(&stuck.replan());
        assert_told(&stuck, 1);
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_fixer_gets_them_too_and_status_does_not_ask_for_them() {
    let stuck = Stuck::new();
    let head = stuck.hub.commit("old", "Use cents", &[("cart.txt", "correct\n")]);
    fail_a_job(&stuck.hub, &head);
    stuck.autoforge("work", &["status", "2"]).expect(0);
    let logs_read =
        || stuck.hub.log().iter().filter(|it| it.request.path.ends_with("/logs")).count();
    assert_eq!(logs_read(), 0);

    let review = r#"block '{"phase": "REVIEW", "status": "success", "findings": []}'"#;
    set_agent(&stuck, &format!("[ $AUTOFORGE_PHASE = REVIEW ] || exit 9; {review}"));
    stuck.autoforge("work", &["run", "--pr", "2", "--yes"]).expect(4).says("exit status 9");
    assert_told(&stuck, agent_runs(&stuck));
    assert_eq!(logs_read(), 1);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_log_that_cannot_be_read_does_not_stop_a_replan() {
    // Logs expire, which is no reason to warn.
    for_each([(403, true), (410, false)], |(status, warns)| {
        let stuck = Stuck::new();
        fail_a_job(&stuck.hub, &stuck.hub.tip("old").unwrap());
        stuck.hub.fault(When::request("GET", "/logs").always(), Fault::Status(status));
        let done = stuck.replan();
        stuck.assert_replaced(&done);
        assert_eq!(done.stderr.contains("needs read access to Actions"), warns, "{done:#?}");
        let prompt = stuck.read("runs/prompt-1");
        assert!(prompt.contains("A cent is lost") && prompt.contains("The log could not be read"));
    });
}
