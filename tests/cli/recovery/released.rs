//! What release 0.1.0 stored, in version 2 of the journal, is read whole and continued.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::github::state::{Post, Review, Thread};
use crate::support::github::{AUTHOR, GitHub, REPOSITORY, REVIEWER};
use crate::support::replan::{TASK, agent_runs, entries, given, phases_run, set_agent};
use crate::support::{Ran, SOURCE, Scratch, run};

fn fixture(name: &str) -> PathBuf {
    [SOURCE, "tests/fixtures/journal-v2", name].iter().collect()
}

/// Makes the clone `work` from a stream with its branches, its journal and the commits that the
/// journal pins.
fn import(scratch: &Scratch, name: &str) {
    scratch.init("work");
    let stream = scratch.read(fixture(&format!("{name}.fast-import")));
    run(scratch.command("work", "git").args(["fast-import", "--quiet"]), stream).expect(0);
    scratch.git("work", &["reset", "--quiet", "--hard"]);
}

/// `status` and `log` understand every entry, and `log --json` prints each as it is stored.
#[track_caller]
fn assert_read_whole(scratch: &Scratch, task: &str, kind: &str, stage: &str) {
    let status = scratch.autoforge("work", &["status", "--offline", "--json"]).expect(0).json();
    let shown = ["error", "kind", "stage"].map(|field| &status["tasks"][0][field]);
    assert_eq!(shown, [&Value::Null, &json!(kind), &json!(stage)]);

    let mut stored = entries(scratch, "work", task);
    stored.iter_mut().for_each(|entry| entry["task"] = json!(task));
    let log = scratch.autoforge("work", &["log", "--json"]).expect(0);
    assert_eq!((&log.json()["entries"], log.stderr.as_str()), (&json!(stored), ""));
    assert_eq!(scratch.autoforge("work", &["log"]).expect(0).stderr, "");
}

fn with_journal(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.init("work");
    scratch.commit("work", "Start", &[]);
    let file = fixture(name);
    let add = ["notes", "--ref=autoforge/issue-1", "add", "--file", file.to_str().unwrap()];
    scratch.git("work", &add);
    scratch
}

#[test]
fn rulings_and_a_designed_proved_and_audited_replan_and_its_undo_are_read() {
    let scratch = with_journal("undone.jsonl");
    assert_read_whole(&scratch, "issue-1", "undo", "undone");
    let log = scratch.autoforge("work", &["log"]).expect(0);
    log.says("dismissed R1-F2").says("The caller holds the lock").says("reopen #2: done");
}

#[test]
fn a_run_that_waited_and_was_reopened_is_read() {
    assert_read_whole(&with_journal("reopened.jsonl"), "issue-1", "run", "ready");
}

/// A replan of the branch `old`, whose one test looks for `refunds` in the cart.
struct StoppedReplan(Scratch);

impl StoppedReplan {
    #[track_caller]
    fn open(name: &str, stage: &str, agent: &str) -> Self {
        let scratch = Scratch::new();
        import(&scratch, name);
        scratch.git("", &["init", "--quiet", "--bare", "remote.git"]);
        let remote = scratch.path("remote.git");
        scratch.git("work", &["remote", "add", "origin", remote.to_str().unwrap()]);
        scratch.git("work", &["push", "--quiet", "origin", "main", "old"]);
        set_agent(&scratch, agent);
        assert_read_whole(&scratch, TASK, "replan", stage);
        Self(scratch)
    }

    fn resume(&self, flags: &[&str]) -> Ran {
        let before = entries(&self.0, "work", TASK);
        let resume = ["replan", "--continue", "--take-over", "--yes", "--json"];
        let ran = self.0.autoforge("work", &[&resume, flags].concat());
        assert!(entries(&self.0, "work", TASK).starts_with(&before), "old entries were changed");
        ran
    }

    /// Continues to the end, checks the cart that was published, and returns the result.
    #[track_caller]
    fn finish(&self, flags: &[&str], cart: &str) -> Value {
        let done = self.resume(flags).expect(0).json();
        let file = format!("{}:cart.txt", done["branch"].as_str().unwrap());
        assert_eq!(done["stage"], "done");
        assert_eq!(self.0.git("remote.git", &["show", &file]), cart);
        done
    }
}

#[test]
fn a_replan_that_waits_with_its_design_is_built_and_proved() {
    let agent = "commit cart.txt 'correct cents refunds'; result";
    let replan = StoppedReplan::open("designed", "prepared", agent);
    let done = replan.finish(&[], "correct cents refunds");
    assert_eq!(phases_run(&replan.0), ["REPLAN_REEXECUTE"]);
    assert_eq!(replan.0.read("runs/context-1/design.md"), "Design of run 1\n");
    assert_eq!(given(&replan.0, 1, "request.json")["guidance"], json!(["Use whole cents."]));
    assert_eq!(done["proof"]["old_tests"][0]["result"], "passed");
}

#[test]
fn a_replan_that_was_killed_during_its_proof_is_proved_without_its_agent() {
    let replan = StoppedReplan::open("proving", "accepted", "exit 1");
    let done = replan.finish(&[], "correct cents refunds");
    assert_eq!(agent_runs(&replan.0), 0);
    assert_eq!(done["proof"]["old_tests"][0]["result"], "passed");
}

#[test]
fn a_replan_that_was_proved_and_audited_is_published_without_its_agents() {
    let replan = StoppedReplan::open("proved", "accepted", "exit 1");
    let done = replan.finish(&[], "correct cents refunds");
    assert_eq!(agent_runs(&replan.0), 0);
    assert_eq!(done["proof"]["old_tests"][0]["result"], "passed");
    assert_eq!(done["proof"]["audit"]["passed"], true);
}

#[test]
fn a_replan_that_broke_an_old_test_still_needs_force() {
    let replan = StoppedReplan::open("objected", "accepted", "exit 1");
    replan.resume(&[]).expect(3).says("tests/refunds.sh");
    let done = replan.finish(&["--force"], "correct cents");
    assert_eq!(done["proof"]["old_tests"][0]["result"], "failed");
}

#[test]
fn a_replan_whose_proof_was_off_is_published_without_one() {
    let replan = StoppedReplan::open("proof-off", "accepted", "exit 1");
    let done = replan.finish(&[], "correct cents");
    assert_eq!((&done["proof"], agent_runs(&replan.0)), (&Value::Null, 0));
}

/// Puts pull request 2 back as it was when the run paused. The ids are part of findings' URLs.
fn restore_pull_request(scratch: &Scratch, hub: &GitHub) -> String {
    let bare = hub.bare(REPOSITORY);
    scratch.git("work", &["push", "--quiet", "--force", bare.to_str().unwrap(), "main", "topic"]);
    scratch.git("work", &["remote", "add", "origin", "https://github.com/acme/shop.git"]);
    hub.open_issue("Total the cart", "To the cent.");
    hub.open_pull(AUTHOR, "topic", "Total the cart", &format!("Closes {}1", '#'));
    let head = hub.tip("topic").unwrap();

    let saved: Value = serde_json::from_str(&scratch.read(fixture("answered.json"))).unwrap();
    let list = |value: &Value| value.as_array().unwrap().clone().into_iter();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let post = |saved: &Value| Post {
        id: saved["id"].as_u64().unwrap(),
        author: text(&saved["author"]),
        at: text(&saved["at"]).parse().unwrap(),
        body: text(&saved["body"]),
        ..Post::default()
    };
    let review = |saved: Value| Review {
        post: post(&saved["post"]),
        verdict: text(&saved["verdict"]).leak(),
        commit: head.clone(),
    };
    let thread = |saved: Value| Thread {
        path: text(&saved["path"]),
        line: saved["line"].as_u64().unwrap(),
        commit: head.clone(),
        resolved: false,
        outdated: false,
        comments: list(&saved["comments"])
            .map(|comment| (post(&comment["post"]), comment["review"].as_u64().unwrap()))
            .collect(),
    };
    let mut state = hub.state();
    state.item(2).comments = list(&saved["comments"]).map(|saved| post(&saved)).collect();
    state.pull(2).reviews = list(&saved["reviews"]).map(review).collect();
    state.pull(2).threads = list(&saved["threads"]).map(thread).collect();
    // What is posted from now on comes after all of that.
    let newest = state.item(2).comments.last().unwrap().id;
    while state.post("", "").id < newest {}
    head
}

/// Its fixer was given, and declined, two threads (one with an objection), a review's body, a
/// finding that the user added, one of the run's own, and a failed check. The journal knows each by
/// a key, so a change to how keys are made would hand them to the fixer again.
#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_paused_run_does_not_hand_what_was_answered_to_the_fixer_again() {
    let mut scratch = Scratch::new();
    let hub = GitHub::start(&mut scratch);
    import(&scratch, "answered");
    let head = restore_pull_request(&scratch, &hub);
    hub.check_run(&head, "lint", "failure", "two warnings");
    set_agent(&scratch, "exit 1");
    assert_read_whole(&scratch, "issue-1", "run", "reviewing");
    let resume = || scratch.autoforge("work", &["run", "--continue", "--take-over", "--json"]);

    resume().expect(3).says("\"lint\" fails");
    hub.finish_check(&head, "lint", "success", "");
    let ready = resume().expect(0).json();
    assert_eq!((&ready["stage"], &ready["head"]), (&json!("ready"), &json!(head)));
    assert_eq!((agent_runs(&scratch), hub.writes()), (0, Vec::new()));

    hub.thread(2, REVIEWER, ("cart.txt", 3), "Coupons are ignored");
    resume().expect(4);
    let due = given(&scratch, 1, "findings.json");
    let texts = Vec::from_iter(due.as_array().unwrap().iter().map(|finding| &finding["text"]));
    assert_eq!(texts, ["Coupons are ignored"]);
}
