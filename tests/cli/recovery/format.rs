//! Journals that other releases wrote: older ones are read as they are, newer ones are left alone.

use std::path::{Path, PathBuf};

use super::*;
use crate::support::replan::{TASK, agent_runs, entries, set_agent};
use crate::support::{SOURCE, run};

/// Journals of issue 7 that the driver wrote in the simulation, with the kind and stage of each.
const JOURNALS: [(&str, &str, &str); 7] = [
    ("source-moved.jsonl", "replan", "done"),
    ("in-doubt.jsonl", "replan", "done"),
    ("raced.jsonl", "replan", "done"),
    ("blocked.jsonl", "replan", "blocked"),
    ("taken-over.jsonl", "run", "aborted"),
    ("interrupted.jsonl", "run", "aborted"),
    ("replanned.jsonl", "run", "ready"),
];

fn fixture(name: &str) -> PathBuf {
    Path::new(SOURCE).join("tests/fixtures/journal-v1").join(name)
}

fn lines_of(scratch: &Scratch, name: &str) -> Vec<Value> {
    scratch.read(fixture(name)).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_version_1_journal_is_read_whole() {
    for (name, kind, stage) in JOURNALS {
        let scratch = Scratch::new();
        scratch.init("work");
        scratch.commit("work", "Start", &[]);
        let file = fixture(name);
        let add = ["notes", "--ref=autoforge/issue-7", "add", "--file", file.to_str().unwrap()];
        scratch.git("work", &add);

        let status = scratch.autoforge("work", &["status", "--offline", "--json"]).expect(0).json();
        let task = &status["tasks"][0];
        assert_eq!(task["error"], Value::Null, "{name}");
        assert_eq!((&task["kind"], &task["stage"]), (&json!(kind), &json!(stage)), "{name}");
        let mut expected = lines_of(&scratch, name);
        expected.iter_mut().for_each(|line| line["task"] = json!("issue-7"));
        let log = scratch.autoforge("work", &["log", "--json"]).expect(0);
        assert_eq!((&log.json()["entries"], log.stderr.as_str()), (&json!(expected), ""), "{name}");
    }
}

#[test]
fn a_replan_that_version_1_paused_is_finished_without_its_agent() {
    let scratch = Scratch::new();
    scratch.init("work");
    let stream = scratch.read(fixture("paused.fast-import"));
    run(scratch.command("work", "git").args(["fast-import", "--quiet"]), stream).expect(0);
    scratch.git("work", &["reset", "--quiet", "--hard"]);
    set_agent(&scratch, "exit 1");
    let before = entries(&scratch, "work", TASK);

    let finish = ["replan", "--continue", "--take-over", "--yes", "--json"];
    let done = scratch.autoforge("work", &finish).expect(0).json();
    assert_eq!((&done["stage"], agent_runs(&scratch)), (&json!("done"), 0));
    let file = format!("{}:cart.txt", done["branch"].as_str().unwrap());
    assert_eq!(scratch.git("work", &["show", &file]), "correct, in attempt 2 run 1");
    let after = entries(&scratch, "work", TASK);
    assert!(after.starts_with(&before));
    assert!(after[before.len()..].iter().all(|entry| entry["v"] == 3), "{after:?}");
}

const JOURNAL: &str = "refs/notes/autoforge/task-cart";

/// Adds an entry to the journal as another release would, and gives the journal's new tip.
fn add_entry(project: &Project, version: u32, mut entry: Value) -> String {
    let last = project.entries().pop().unwrap();
    (entry["v"], entry["seq"]) = (json!(version), json!(last["seq"].as_u64().unwrap() + 1));
    (entry["at"], entry["transaction"]) = (last["at"].clone(), last["transaction"].clone());
    project.git("work", &["notes", "--ref", JOURNAL, "append", "-m", &entry.to_string(), "old"]);
    project.git("work", &["rev-parse", JOURNAL])
}

#[test]
fn whatever_a_newer_release_wrote_asks_for_an_upgrade_and_is_kept() {
    let project = project("work; result");
    project.replan(&[]).expect(3);
    project.autoforge("work", &["sync"]).expect(0);
    let newer = add_entry(&project, 4, json!({ "event": "levitated" }));
    let refused = project.resume(&["--yes"]).expect(3).says("format version 4");
    let refused = refused.says("upgrade autoforge");
    assert!(!refused.stderr.contains("damaged") && !refused.stderr.contains("git log"));
    project.autoforge("work", &["log"]).expect(0).says("prepared").says("newer autoforge");
    project.autoforge("work", &["gc", "--force"]).expect(0).says("kept");
    project.autoforge("work", &["sync", TASK, "--force"]).expect(3).says("upgrade autoforge");
    assert_eq!(project.git("work", &["rev-parse", JOURNAL]), newer);
}
