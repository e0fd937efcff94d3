//! The design, in the job that has no token.

use super::Project;
use crate::support::github::REVIEWER;
use crate::support::replan::{DESIGNER, phases_run};

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn the_design_is_written_in_the_work_job_and_reaches_the_shared_journal() {
    let project = Project::new(DESIGNER);
    project.scratch.git("", &["config", "--global", "autoforge.replan.design", "on"]);
    project.hub.comment(1, REVIEWER, "Call the exception CartError.");
    let mut run = project.run();
    run.claim();
    run.job("work").expect(0);
    run.job("publish").expect(0);

    assert_eq!(phases_run(&project.scratch), ["DESIGN", "REPLAN_REEXECUTE"]);
    let prompt = project.scratch.read("runs/prompt-1");
    assert!(prompt.contains("CartError") && !prompt.contains("Flaw"), "{prompt}");
    assert_eq!(project.scratch.read("runs/context-2/design.md"), "Design of run 1\n");
    assert!(project.entries().iter().any(|entry| entry["design"] == "Design of run 1"));
    assert!(project.hub.item(3).open && !project.hub.item(2).open);
    assert_eq!(project.scratch.read("ran-in").replace("work\n", ""), "");
}
