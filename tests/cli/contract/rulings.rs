//! `findings` and `replan --undo`.

use serde_json::{Value, json};

use super::site::Site;
use super::{OLD, Shop};
use crate::support::gitea::{Gitea, eventually};
use crate::support::github::{GitHub, REVIEWER};
use crate::support::replan::given;

on_each_forge!(
    a_ruling_outlasts_a_deleted_comment_and_is_in_the_description,
    an_undo_needs_force_for_new_commits_and_frees_the_limit,
    an_undo_refuses_a_merged_replacement,
);

const REPLAN: [&str; 3] = ["replan", "2", "--yes"];
const UNDO: [&str; 4] = ["replan", "--undo", "issue-1", "--yes"];
const REPLACEMENT: u64 = 3;

/// What only a maintainer does.
trait Maintained: Site {
    fn delete_first_thread(&self, number: u64);
    fn merge_pull(&self, number: u64);
}

impl Maintained for GitHub {
    fn delete_first_thread(&self, number: u64) {
        self.state().pull(number).threads.remove(0);
    }

    fn merge_pull(&self, number: u64) {
        self.merge(number, REVIEWER);
    }
}

impl Maintained for Gitea {
    fn delete_first_thread(&self, number: u64) {
        let reviews = format!("pulls/{number}/reviews");
        let first = format!("{reviews}/{}", self.list(&reviews)[0]["id"]);
        self.call(REVIEWER, "DELETE", &first, Value::Null);
    }

    fn merge_pull(&self, number: u64) {
        let pull = format!("pulls/{number}");
        assert!(eventually(|| self.call(REVIEWER, "GET", &pull, Value::Null)["mergeable"] == true));
        self.call(REVIEWER, "POST", &format!("{pull}/merge"), json!({ "Do": "merge" }));
    }
}

fn a_ruling_outlasts_a_deleted_comment_and_is_in_the_description<S: Maintained>() {
    let shop = Shop::<S>::stuck("");
    shop.site.object(OLD, REVIEWER, 2, "It races");
    shop.site.object(OLD, REVIEWER, 3, "Rename it");
    let findings = |args: &[&str]| shop.json(&[&["findings", "2"], args].concat()).expect(0).json();
    findings(&["--dismiss", "R1-F2", "--reason", "The caller locks it. Reopens #1, fixes #1"]);
    findings(&["--defer", "R1-F3"]);
    shop.site.delete_first_thread(OLD);

    let listed = findings(&["--add", "Keep the receipt"]);
    let rows = listed["findings"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(rows.map(|it| json!([it["id"], it["text"], it["ruling"]]))),
        json!([
            ["R1-F1", "It races", "dismissed"],
            ["R1-F2", "Rename it", "deferred"],
            ["R1-F3", "Keep the receipt", "added"],
        ])
    );
    findings(&["--restore", "R1-F2"]);

    let body = shop.assert_replaced(&shop.json(&REPLAN)).body;
    let given = given(&shop, 1, "findings.json");
    let texts = given.as_array().unwrap().iter().map(|it| &it["text"]);
    assert_eq!(Vec::from_iter(texts), ["Rename it", "Keep the receipt"]);
    assert!(body.contains("dismissed: It races\n  Reason: The caller locks it."), "{body}");
    assert_eq!(body.matches("#1").count(), 1, "only its own closing line acts: {body}");
}

fn an_undo_needs_force_for_new_commits_and_frees_the_limit<S: Maintained>() {
    let shop = Shop::<S>::stuck("[replan]\nlimit = 1\n[review]\nhard-rounds = 1\n");
    let branch = shop.assert_replaced(&shop.json(&REPLAN)).branch;
    let gained = shop.site.commit(&branch, "Polish", &[("notes.txt", "mine\n")]);
    shop.json(&UNDO).expect(3).says("has gained commits");
    assert_eq!(shop.open_pulls(), [REPLACEMENT]);

    shop.json(&[&UNDO[..], &["--force"]].concat()).expect(0);
    assert_eq!((shop.open_pulls(), shop.site.conversation(REPLACEMENT).len()), (vec![OLD], 1));
    assert!(shop.git("work", &["ls-remote", "origin", &branch]).starts_with(&gained));
    let status = shop.json(&["status"]).expect(0).json();
    assert_eq!(
        [&status["tasks"][0]["stage"], &status["pull_requests"][0]["verdict"]],
        ["undone", "stuck"]
    );

    shop.json(&[&REPLAN[..], &["--if-stuck"]].concat()).expect(0).says("was undone");
    assert_eq!(shop.json(&REPLAN).expect(0).json()["escalation_count"], 1);
    assert_eq!(shop.open_pulls(), [4]);
}

fn an_undo_refuses_a_merged_replacement<S: Maintained>() {
    let shop = Shop::<S>::stuck("");
    shop.assert_replaced(&shop.json(&REPLAN));
    shop.site.merge_pull(REPLACEMENT);
    shop.json(&[&UNDO[..], &["--force"]].concat()).expect(1).says("has been merged");
    assert_eq!((shop.open_pulls().len(), shop.site.conversation(REPLACEMENT).len()), (0, 0));
}
