//! `status` beside `replan`: the same verdict, and what the journal adds.

use serde_json::json;

use super::*;
use crate::support::github::{BOT, OUTSIDER};

pub const AGENT: &str = include_str!("agent.sh");

/// Two rounds are stuck here, and a scripted agent is configured.
fn impatient() -> Project {
    let project = Project::new();
    let settings = "[review]\nhard-rounds = 2\n[validation]\ncommands = [\"test -s cart.txt\"]\n";
    project.hub.commit("main", "Set autoforge up", &[(".autoforge.toml", settings)]);
    project.set("agent.sandbox", "off");
    project.use_agent(AGENT);
    project
}

impl Project {
    /// Each run of it adds its prompt to the file `prompts`.
    pub(super) fn use_agent(&self, script: &str) {
        let (agent, prompts) =
            (self.scratch.write("agent.sh", script), self.scratch.path("prompts"));
        self.set(
            "agent.command",
            &format!("tee -a {} | sh {}", prompts.display(), agent.display()),
        );
    }

    pub(super) fn if_stuck(&self, number: u64) -> Ran {
        self.run(&["replan", &number.to_string(), "--if-stuck", "--yes"])
    }

    fn journals(&self) -> String {
        self.scratch.git("work", &["for-each-ref", "refs/notes", "refs/autoforge"])
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn status_agrees_with_a_dry_run_on_every_verdict() {
    let project = Project::new();
    project.set("review.soft-rounds", "6");
    for counts in [&[][..], &[1, 0], &[2, 1], &[1; 5], &[1; 6]] {
        project.reviewed("A change", counts);
    }
    let (hub, number) = (&project.hub, project.open("With bots", ""));
    let sticky = hub.comment(number, CLAUDE, "- One\n- Two");
    hub.round(number, BOT, &["Three", "Four", "Five"]);
    hub.edit_comment(number, sticky, "- Six");
    hub.thread(number, OUTSIDER, ("a.rs", 1), "Not counted");
    hub.push_to(number);
    hub.state().page_size = 4;

    let report = project.status(&[]);
    assert_eq!(
        each(&report, "verdict"),
        json!(["stuck", "circling", "converging", "awaiting-review", "unreviewed", "clean"])
    );
    project.use_agent(AGENT);
    for listed in report["pull_requests"].as_array().unwrap() {
        let number = listed["number"].to_string();
        let dry_run = project.run(&["replan", &number, "--dry-run", "--json"]).expect(0).json();
        for field in ["findings_per_round", "verdict", "task"] {
            assert_eq!(listed[field], dry_run[field], "{field} of {number}");
        }
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn if_stuck_leaves_every_other_verdict_alone() {
    let project = impatient();
    project.set("review.hard-rounds", "6");
    for counts in [&[][..], &[1, 0], &[2, 1], &[1; 5], &[1; 6]] {
        project.reviewed("A change", counts);
    }
    project.hub.push_to(5);
    for listed in project.status(&[])["pull_requests"].as_array().unwrap() {
        let ran = project.if_stuck(listed["number"].as_u64().unwrap()).expect(0);
        ran.says(listed["reason"].as_str().unwrap().split(';').next().unwrap());
    }
    assert_eq!((project.hub.writes(), project.journals()), (vec![], String::new()));
    assert!(!project.scratch.path("prompts").exists());
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn if_stuck_replans_until_a_person_is_needed() {
    let project = impatient();
    project.set("replan.limit", "1");
    let issue = project.hub.open_issue("Coupons", "A coupon lowers the total.");
    let old = project.open("Add coupons", &format!("Fixes #{issue}"));
    for _ in 0..2 {
        project.hub.round(old, REVIEWER, &["The total goes negative with a large coupon"]);
    }
    project.if_stuck(old).expect(0);
    assert!(project.scratch.read("prompts").contains("still 1 finding after 2 rounds"));

    let report = project.status(&["1"]);
    assert_eq!(
        (each(&report, "number"), &report["tasks"][0]["stage"]),
        (json!([3]), &json!("done"))
    );
    let attempt = &report["attempts"][0];
    assert_eq!(attempt["findings_per_round"], json!([1, 1]));
    assert_eq!(attempt["ledger"][0]["findings"], json!(["R1-F1", "R2-F1"]));
    assert_eq!(attempt["validation"][0]["exit_code"], 0);
    assert_eq!(report["recurring"]["findings"][0]["rounds"], json!([1, 2]));
    let offline = project.run(&["status", "2", "--offline"]).expect(0);
    let offline = offline.says("replan of #2 as #3").says("The total is never negative");
    offline
        .says("passed\ttest -s cart.txt")
        .says("coming back in https://github.com/acme/shop/pull/2");

    project.rounds(3, &[2, 2]);
    project.hub.clone_to("fresh");
    project.scratch.git("fresh", &["config", "autoforge.replan.limit", "1"]);
    let writes = project.hub.writes();
    for clone in ["work", "fresh"] {
        let report = project.scratch.autoforge(clone, &["status", "--json"]).json();
        assert_eq!(
            (each(&report, "verdict"), each(&report, "task")),
            (json!(["needs-person"]), json!(["issue-1"]))
        );
        let asks =
            project.scratch.autoforge(clone, &["replan", "3", "--if-stuck", "--yes", "--json"]);
        assert_eq!(asks.expect(3).json()["escalation_count"], 1, "{clone}");
    }
    assert_eq!(project.hub.writes(), writes);

    // Another pull request for the same issue is the same task.
    let other = project.open("Add coupons again", &format!("Fixes #{issue}"));
    project.rounds(other, &[1, 1]);
    assert_eq!(project.row(other)["verdict"], "needs-person");
    project.if_stuck(other).expect(3);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn if_stuck_never_tries_a_rejected_or_blocked_head_again() {
    let rejected = AGENT.replace("\"tests_passed\": true", "\"tests_passed\": false");
    let blocked = AGENT.replace(
        "\"status\": \"success\"",
        r#""status": "blocked", "message": "Stop", "blocking_reason": "The issue contradicts itself",
           "root_cause_assessment": "Two goals", "recommended_human_decision": "Choose one""#,
    );
    for (script, code, stage) in [(rejected, 1, "rejected"), (blocked, 3, "blocked")] {
        let project = impatient();
        let number = project.reviewed("Add coupons", &[1, 1]);
        project.use_agent(&script);
        project.if_stuck(number).expect(code);
        let (prompts, journals) = (project.scratch.read("prompts"), project.journals());

        project.use_agent(AGENT);
        project.if_stuck(number).says(stage);
        assert_eq!((project.scratch.read("prompts"), project.journals()), (prompts, journals));
        let report = project.status(&[]);
        assert_eq!(report["tasks"][0]["stage"], stage);
        assert_eq!(each(&report, "next"), json!(["git autoforge replan --continue pr-1 --retry"]));
        assert_eq!(project.hub.writes(), [""; 0]);

        project.rounds(number, &[1]);
        assert_eq!(project.row(number)["next"], "git autoforge replan 1");
        project.if_stuck(number).expect(0);
        assert!(!project.hub.item(number).open);
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn open_transactions_come_first_and_ended_tasks_last() {
    let project = impatient();
    project.if_stuck(project.reviewed("Replaced", &[1, 1])).expect(0);
    let waiting = project.reviewed("In hand", &[2, 2]);
    project.run(&["replan", &waiting.to_string(), "--manual"]).expect(3);

    let column = |args: &[&str], index| {
        let rows = project.run(args).expect(0).stdout;
        rows.lines().map(|row| row.split('\t').nth(index).unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(column(&["status"], 0), ["pr-3", "3", "2", "pr-1"]);
    assert_eq!(column(&["status"], 4), ["prepared", "stuck", "unreviewed", "done"]);
    assert_eq!(column(&["status"], 6)[..2], ["git autoforge replan --continue pr-3"; 2]);
    let calls = project.hub.log().len();
    assert_eq!(column(&["status", "--offline"], 0), ["pr-3", "pr-1"]);
    assert_eq!(project.hub.log().len(), calls);
    let shown = project.on_terminal(80, &[("NO_COLOR", "1")], &["status"]);
    let titles = ["Open transactions", "Open pull requests", "Ended tasks"];
    assert!(titles.map(|title| shown.find(title).unwrap()).is_sorted(), "{shown}");

    // A damaged journal is shown as such, and hides no other.
    let note = ["notes", "--ref", "autoforge/pr-1", "append", "-m", "not JSON", "main"];
    project.scratch.git("work", &note);
    assert_eq!(column(&["status", "--offline"], 4), ["prepared", "damaged"]);
}
