//! `status`, and the verdicts that it shares with `replan`.

mod diagnosis;
mod habits;
mod list;
mod replans;
mod reviews;
mod scale;
mod skill;

use serde_json::Value;

use crate::support::github::{AUTHOR, GitHub, REVIEWER};
use crate::support::{Ran, Scratch};

const CLAUDE: &str = "claude[bot]";
const CODEX: &str = "chatgpt-codex-connector[bot]";
const COPILOT: &str = "copilot-pull-request-reviewer[bot]";

/// A project on the stand-in, with a clone in `work`.
struct Project {
    scratch: Scratch,
    hub: GitHub,
}

impl Project {
    fn new() -> Self {
        let mut scratch = Scratch::new();
        let hub = GitHub::start(&mut scratch);
        hub.clone_to("work");
        Self { scratch, hub }
    }

    fn open(&self, title: &str, body: &str) -> u64 {
        let branch = format!("change-{}", self.hub.state().items.len() + 1);
        self.hub.commit(&branch, "Make the change", &[("change.txt", &branch)]);
        self.hub.open_pull(AUTHOR, &branch, title, body)
    }

    /// A pull request with so many findings in each round, no two of them alike.
    fn reviewed(&self, title: &str, counts: &[usize]) -> u64 {
        let number = self.open(title, "");
        self.rounds(number, counts);
        number
    }

    fn rounds(&self, number: u64, counts: &[usize]) {
        for &count in counts {
            let earlier = self.hub.item(number).pull().threads.len();
            let findings: Vec<_> = (earlier..earlier + count).map(|n| format!("Flaw{n}")).collect();
            self.hub.round(number, REVIEWER, &findings);
            if count == 0 {
                self.hub.review(number, REVIEWER, "APPROVED", "");
            }
        }
    }

    fn set(&self, key: &str, value: &str) {
        self.scratch.git("work", &["config", &format!("autoforge.{key}"), value]);
    }

    fn run(&self, args: &[&str]) -> Ran {
        self.scratch.autoforge("work", args)
    }

    #[track_caller]
    fn status(&self, args: &[&str]) -> Value {
        self.run(&[&["status", "--json"], args].concat()).expect(0).json()
    }

    /// The pull request's entry, which the list and the view in depth read by different routes.
    #[track_caller]
    fn row(&self, number: u64) -> Value {
        let list = self.status(&[]);
        assert_eq!(list["warnings"], serde_json::json!([]));
        let listed = list["pull_requests"].as_array().unwrap().iter();
        let listed = listed.clone().find(|pull| pull["number"] == number).unwrap();
        let alone = &self.status(&[&number.to_string()])["pull_requests"][0];
        for field in
            ["url", "findings_per_round", "verdict", "reason", "cause", "next", "task", "warnings"]
        {
            assert_eq!(listed[field], alone[field], "{field}");
        }
        listed.clone()
    }
}

/// One field of each pull request.
fn each(report: &Value, field: &str) -> Value {
    report["pull_requests"].as_array().unwrap().iter().map(|pull| pull[field].clone()).collect()
}
