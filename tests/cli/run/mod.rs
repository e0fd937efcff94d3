//! The whole loop, on both forges.

mod advised;
mod base;
mod budget;
mod due;
mod github;
mod guidance;
mod plain;
mod proof;
mod renames;
mod replies;
mod rulings;
mod starting;
mod waiting;

use serde_json::Value;

use crate::support::Scratch;
use crate::support::replan::{agent_runs, given};

/// What the agent does in each phase, as `sh` that can call the functions of agent.sh and these.
#[derive(Clone, Copy)]
struct Script<'a> {
    implement: &'a str,
    review: &'a str,
    fix: &'a str,
}

const FUNCTIONS: &str = r#"
round=$(field review_round) attempt=$(field execution_attempt)
reviewed() { block "{\"phase\": \"REVIEW\", \"status\": \"success\", \"findings\": [$1]${2:+, $2}}"; }
# A finding unlike any other, so that only the number of rounds can make the review stuck.
object() { reviewed "{\"severity\": \"major\", \"text\": \"flaw$attempt$round\", \"path\": \"f$round.txt\", \"line\": 1}"; }
object_until() { if [ "$round" -lt "$1" ]; then object; else reviewed; fi; }
fix() { mkdir -p tests; commit "tests/fix-$run.txt" "round $round" "Answer round $round"; }
"#;

impl<'a> Script<'a> {
    const fn reviewing(review: &'a str) -> Self {
        Self { implement: "work; result", review, fix: "fix; result" }
    }

    fn text(self) -> String {
        let Self { implement, review, fix } = self;
        format!(
            "{FUNCTIONS}case $AUTOFORGE_PHASE in\nREVIEW) {review} ;;\nFIX) {fix} ;;\n*) {implement} ;;\nesac"
        )
    }
}

/// The first letter of each of the agent's phases, but P for a replan.
fn phases(scratch: &Scratch) -> String {
    let letter = |run| match given(scratch, run, "request.json")["phase"].as_str().unwrap() {
        "REPLAN_REEXECUTE" => 'P',
        other => other.chars().next().unwrap(),
    };
    (1..=agent_runs(scratch)).map(letter).collect()
}

fn texts(findings: &Value) -> Vec<&str> {
    findings.as_array().unwrap().iter().map(|finding| finding["text"].as_str().unwrap()).collect()
}

/// The arguments of a task's `next` command.
fn next_of(task: &Value) -> Vec<&str> {
    task["next"].as_str().unwrap().strip_prefix("git autoforge ").unwrap().split(' ').collect()
}
