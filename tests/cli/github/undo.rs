//! `replan --undo`. Kills are in crashes.rs, and failed writes in simulation/scenarios/undo.rs.

use serde_json::json;

use super::stuck::{REPLACEMENT, REPLAN, SOURCE, Stuck};
use crate::support::Ran;
use crate::support::github::{AUTHOR, REPOSITORY, REVIEWER, When};

pub const UNDO: [&str; 5] = ["replan", "--undo", "issue-1", "--yes", "--json"];

/// In their order.
pub fn undo_writes() -> [String; 3] {
    [("PATCH", "pulls/2"), ("POST", "issues/3/comments"), ("PATCH", "pulls/3")]
        .map(|(method, path)| format!("{method} /repos/{REPOSITORY}/{path}"))
}

impl Stuck {
    pub fn replaced() -> Self {
        let stuck = Self::new();
        stuck.replan().expect(0);
        stuck
    }

    fn undo(&self) -> Ran {
        self.autoforge("work", &UNDO)
    }

    /// Whether the old pull request and the replacement are open.
    fn open(&self) -> [bool; 2] {
        [SOURCE, REPLACEMENT].map(|number| self.hub.item(number).open)
    }

    #[track_caller]
    pub fn assert_undone(&self, done: &Ran) {
        let report = done.json();
        assert_eq!((done.code, &report["stage"]), (Some(0), &json!("undone")), "{done:#?}");
        assert_eq!((&report["escalation_count"], &report["superseded"]), (&json!(0), &json!([])));
        assert!(report["pull_request"].as_str().unwrap().ends_with("/pull/2"), "{report:#}");
        assert_eq!(self.open(), [true, false]);
        let [comment] = &self.hub.item(REPLACEMENT).comments[..] else { panic!("not one comment") };
        assert!(comment.body.contains("/pull/2"), "{}", comment.body);
        assert_eq!(self.branches_in(REPOSITORY).len(), 1);
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_undone_replan_does_not_count_and_is_not_made_again_unasked() {
    let stuck = Stuck::new();
    stuck.configure("replan.limit", "1");
    stuck.configure("review.hard-rounds", "1");
    stuck.undo().expect(2);
    stuck.replan().expect(0);
    let before = stuck.hub.writes().len();
    let unasked = stuck.autoforge("work", &["replan", "--undo", "3", "--json"]).expect(3);
    assert_eq!(stuck.hub.writes().len(), before);

    stuck.provide("gh");
    stuck.assert_undone(&stuck.follow_hint(&unasked, "--yes"));
    stuck.assert_undone(&stuck.undo().says("already undone"));
    assert_eq!(stuck.hub.writes()[before..], undo_writes());
    let status = stuck.autoforge("work", &["status", "--json"]).expect(0).json();
    let pull = &status["pull_requests"][0];
    assert_eq!(
        (&pull["verdict"], &pull["next"]),
        (&json!("stuck"), &json!("git autoforge replan 2"))
    );
    stuck
        .autoforge("work", &["status", "1"])
        .expect(0)
        .says("title\t#2")
        .says("undo of the replan of #2");
    stuck.autoforge("work", &["log"]).expect(0).says("reopen #2: done").says("undone");

    let if_stuck = || stuck.autoforge("work", &["replan", "2", "--if-stuck", "--yes"]).expect(0);
    if_stuck().says("was undone, so it is not tried again");
    stuck.hub.round(SOURCE, REVIEWER, &["Still floats"]);
    if_stuck().says("/pull/4 replaces");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn new_commits_need_force_and_a_merged_replacement_is_refused() {
    let stuck = Stuck::replaced();
    stuck.hub.push_to(REPLACEMENT);
    let refused = stuck.undo().expect(3).says("has gained commits");
    assert_eq!(stuck.open(), [false, true]);

    // The `--force` covers the commit that was shown, and not the next.
    stuck.hub.after(When::request("PATCH", "/pulls/2"), |hub| drop(hub.push_to(REPLACEMENT)));
    let unasked = stuck.follow_hint(&refused, "--force").expect(3).says("gained stay on");
    let paused = stuck.follow_hint(&unasked, "--yes").expect(3).says("has gained commits");
    assert_eq!(stuck.open(), [true, true]);
    stuck.autoforge("work", &["replan", "--abort"]).expect(0).says("reopen #2");
    assert!(paused.json()["next"].as_str().unwrap().ends_with("--continue issue-1 --force"));

    stuck.hub.merge(REPLACEMENT, REVIEWER);
    let before = (stuck.hub.writes(), stuck.entries());
    stuck.autoforge("work", &[&UNDO[..], &["--force"]].concat()).expect(1).says("has been merged");
    assert_eq!((stuck.hub.writes(), stuck.entries()), before);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn another_clone_undoes_only_the_latest_replan_and_names_who_was_told_to_move() {
    let stuck = Stuck::new();
    stuck.configure("journal.share", "true");
    stuck.autoforge("work", &["findings", "2", "--add", "Keep the receipt"]).expect(0);
    stuck.undo().expect(1).says("has no replan to undo");
    stuck.hub.clone_to("other");
    stuck.autoforge("other", &REPLAN).expect(0);
    stuck.hub.round(REPLACEMENT, REVIEWER, &["Too slow"]);
    let branch = stuck.hub.item(REPLACEMENT).pull().branch.clone();
    stuck.hub.set_branch("on-top", &stuck.hub.tip(&branch).unwrap());
    stuck.hub.commit("on-top", "Add discounts", &[("discounts.txt", "a tenth\n")]);
    let stacked = stuck.hub.open_pull_onto(AUTHOR, "on-top", &branch, "Discounts", "");
    stuck.autoforge("other", &["replan", "3", "--yes"]).expect(0);

    let first = stuck.autoforge("work", &["replan", "--undo", "2", "--yes"]);
    first.expect(1).says(&format!("replan --undo {}", stacked + 1));
    let task = stuck.undo().expect(0).says(&format!("#{stacked} was told to move")).json();
    assert_eq!((&task["escalation_count"], &task["execution_attempt"]), (&json!(1), &json!(2)));
    stuck.undo().expect(0).says("already undone");
    let open = stuck.hub.pulls().into_iter().filter(|it| it.open).map(|it| it.number);
    assert_eq!(Vec::from_iter(open), [REPLACEMENT, stacked]);
}
