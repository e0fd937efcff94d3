//! `review.escalate = "advised"`: the loop follows the diagnosis.

use super::{Script, next_of, phases};
use crate::support::replan::Project;

/// Each review of the first attempt objects to the line of `rate.txt`, which the fixer writes.
const REVIEW: &str = r#"if [ "$attempt" = 1 ] && [ "$round" -lt 5 ]; then
    reviewed "{\"severity\": \"major\", \"text\": \"flaw$round\", \"path\": \"rate.txt\", \"line\": 1}"
else reviewed; fi"#;
const START: [&str; 4] = ["run", "../cart.md", "--yes", "--json"];

fn advised(fix: &str) -> Project {
    let project = Project::new(
        &Script { implement: "commit rate.txt 'rate 7'; work; result", fix, review: REVIEW }.text(),
    );
    project.git("work", &["config", "autoforge.review.escalate", "advised"]);
    project
}

#[test]
fn findings_on_what_fixes_wrote_are_replanned_at_round_4() {
    let project = advised(r#"commit rate.txt "rate $round"; result"#);
    let task = project.autoforge("work", &START).expect(0).says("lines that fixes wrote").json();
    assert_eq!((phases(&project).as_str(), task["stage"].as_str()), ("IRFRFRFRPR", Some("ready")));
}

#[test]
fn a_contradiction_pauses_until_a_person_continues() {
    let fix = r#"case $round in 1) rate=5 ;; 2) rate=7 ;; 3) rate=5 ;; *) rate=9 ;; esac
        commit rate.txt "rate $rate"; result"#;
    let project = advised(fix);
    let paused = project
        .autoforge("work", &START)
        .expect(3)
        .says("the fixes for rounds 2 and 3 put back")
        .json();
    assert_eq!(phases(&project), "IRFRFRFR");
    let status = project.autoforge("work", &["status", paused["task"].as_str().unwrap(), "--json"]);
    assert_eq!(status.expect(0).json()["diagnosis"]["remedy"], "decide");

    project.autoforge("work", &next_of(&paused)).expect(0);
    assert_eq!(phases(&project), "IRFRFRFRFR");
}
