//! `findings`, and what its rulings change.

use serde_json::{Value, json};

use super::stuck::{REPLACEMENT, SOURCE, Stuck};
use crate::support::Ran;
use crate::support::github::{AUTHOR, REVIEWER};
use crate::support::replan::{given, set_agent};

fn findings(stuck: &Stuck, args: &[&str]) -> Ran {
    stuck.autoforge("work", &[&["findings"], args].concat())
}

/// Each row as `id ruling text`.
fn rows(list: &Value) -> Vec<String> {
    let row = |row: &Value| {
        let [id, ruling, text] = ["id", "ruling", "text"].map(|it| row[it].as_str().unwrap_or("-"));
        format!("{id} {ruling} {text}")
    };
    list.as_array().unwrap().iter().map(row).collect()
}

fn listed(stuck: &Stuck, clone: &str, name: &str) -> Vec<String> {
    rows(&stuck.autoforge(clone, &["findings", name, "--json"]).expect(0).json()["findings"])
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_ruling_stays_with_its_finding_and_reaches_the_agent_and_the_description() {
    let stuck = Stuck::new();
    let threads = stuck.hub.round(SOURCE, REVIEWER, &["A typo", "It races", "Rename it"]);
    let reason = format!("The caller holds the lock, @owner says. Fixes {}9 <!--", '#');
    findings(&stuck, &["issue-1", "--dismiss", "R2-F2", "--reason", &reason])
        .expect(0)
        .says("R2-F2 dismissed: It races");
    findings(&stuck, &["2", "--defer", "r2-f3"]).expect(0);
    findings(&stuck, &["issue-1", "--add", "cart.txt:1: total an empty cart"]).expect(0);
    assert_eq!(stuck.hub.writes(), [""; 0]);

    stuck.hub.state().pull(SOURCE).threads.retain(|it| it.comments[0].0.id != threads[0]);
    stuck.hub.reply(SOURCE, threads[2], AUTHOR, "Later");
    assert_eq!(
        listed(&stuck, "work", "2"),
        [
            "R1-F1 - Floats lose cents",
            "R2-F1 dismissed It races",
            &format!("R2-F2 deferred Rename it\n\nReply from {AUTHOR}:\nLater"),
            "R2-F3 added cart.txt:1: total an empty cart",
        ]
    );

    let replacement = stuck.assert_replaced(&stuck.replan());
    assert_eq!(
        rows(&given(&stuck, 1, "findings.json")),
        ["R1-F1 - Floats lose cents", "R2-F3 - cart.txt:1: total an empty cart"]
    );
    assert_eq!(given(&stuck, 1, "rulings.json")[0]["reason"], reason);
    let prompt = stuck.read("runs/prompt-1");
    assert!(prompt.contains("R2-F1 dismissed") && prompt.contains("holds the lock"), "{prompt}");
    let body = &replacement.body;
    for text in ["[R2-F1](https://", "dismissed: It races", "holds the lock", "deferred: Rename it"]
    {
        assert!(body.contains(text), "{text}: {body}");
    }
    assert!(!body.contains("@owner") && !body.contains("#9") && !body.contains("9 <!--"), "{body}");

    stuck.hub.round(REPLACEMENT, REVIEWER, &["Too slow"]);
    findings(&stuck, &["1", "--restore", "A1-R2-F3"]).expect(0).says("neither dismissed");
    findings(&stuck, &["3", "--restore", "A1-R2-F2"]).expect(0).says("restored: Rename it");
    findings(&stuck, &["3", "--defer", "A1-R1-F1"]).expect(0);
    stuck.autoforge("work", &["replan", "3", "--yes"]).expect(0);
    let gists = |file| {
        let rows = rows(&given(&stuck, 2, file));
        Vec::from_iter(rows.iter().map(|it| it.lines().next().unwrap().to_owned()))
    };
    assert_eq!(
        gists("findings.json"),
        ["A1-R2-F2 - Rename it", "A1-R2-F3 - cart.txt:1: total an empty cart", "R1-F1 - Too slow"]
    );
    assert_eq!(
        gists("rulings.json"),
        ["A1-R1-F1 deferred Floats lose cents", "A1-R2-F1 dismissed It races"]
    );
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn rulings_change_the_verdict_in_every_clone_that_shares_the_journal() {
    let stuck = Stuck::new();
    stuck.configure("review.hard-rounds", "2");
    stuck.configure("journal.share", "true");
    stuck.hub.round(SOURCE, REVIEWER, &["It races"]);
    let status = || stuck.autoforge("work", &["status", "--json"]).expect(0).json();
    assert_eq!(status()["pull_requests"][0]["verdict"], "stuck");

    findings(&stuck, &["2", "--dismiss", "R2-F1", "--reason", "It cannot"]).expect(0);
    let report = status();
    let pull = &report["pull_requests"][0];
    assert_eq!((&pull["verdict"], &pull["findings_per_round"]), (&json!("clean"), &json!([1, 0])));
    assert_eq!(report["tasks"], json!([]), "a ruling starts no task");
    stuck.autoforge("work", &["status", "1"]).expect(0).says("1 finding dismissed or deferred");
    stuck.autoforge("work", &["log", "2"]).expect(0).says("dismissed R2-F1").says("It cannot");

    stuck.hub.clone_to("other");
    stuck.autoforge("other", &["replan", "2", "--if-stuck", "--yes"]).expect(0).says("is clean");
    stuck.autoforge("other", &["findings", "2", "--restore", "R2-F1"]).expect(0);
    assert_eq!(listed(&stuck, "work", "2")[1], "R2-F1 - It races");
    assert_eq!(status()["pull_requests"][0]["verdict"], "stuck");

    stuck.autoforge("other", &["replan", "2"]).expect(3);
    findings(&stuck, &["2", "--defer", "R2-F1"]).expect(3).says("held by another clone");
    stuck.autoforge("other", &["replan", "--continue", "--yes"]).expect(0);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_blocked_agent_starts_again_with_the_rulings_made_since() {
    let stuck = Stuck::new();
    stuck.hub.round(SOURCE, REVIEWER, &["Round down", "Round up"]);
    findings(&stuck, &["2", "--defer", "R1-F1"]).expect(0);
    set_agent(&stuck, r#"if [ "$run" = 1 ]; then blocked; else work; result; fi"#);
    stuck.replan().expect(3);

    findings(&stuck, &["issue-1", "--dismiss", "R2-F2", "--reason", "We round down"])
        .expect(0)
        .says("when its agent next starts");
    findings(&stuck, &["issue-1", "--restore", "R1-F1"]).expect(0);
    findings(&stuck, &["issue-1", "--add", "Keep the receipt"]).expect(0);
    stuck.autoforge("work", &["replan", "--continue", "--retry", "--yes"]).expect(0);
    assert_eq!(
        rows(&given(&stuck, 2, "findings.json")),
        ["R1-F1 - Floats lose cents", "R2-F1 - Round down", "R2-F3 - Keep the receipt"]
    );
    assert!(stuck.hub.item(REPLACEMENT).body.contains("We round down"));
}
