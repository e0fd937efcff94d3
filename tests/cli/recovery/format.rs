//! Journals that version 1 wrote. Every later build must read them as they are.

use std::collections::BTreeSet;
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
fn the_journals_have_every_event_that_the_manual_lists() {
    let scratch = Scratch::new();
    let page = scratch.read(Path::new(SOURCE).join("docs/journal.md"));
    let table = page.split("\n\n").find(|block| block.starts_with("| `event` | fields")).unwrap();
    let listed = table.lines().skip(2).map(|row| row.split('`').nth(1).unwrap().to_owned());
    let lines = JOURNALS.iter().flat_map(|(name, ..)| lines_of(&scratch, name));
    let kept = lines.map(|line| line["event"].as_str().unwrap().to_owned());
    assert_eq!(BTreeSet::from_iter(kept), BTreeSet::from_iter(listed));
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
    assert!(entries(&scratch, "work", TASK).starts_with(&before));
}
