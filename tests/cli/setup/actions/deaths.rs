//! Jobs that die, and what frees their tasks.

use super::Project;
use crate::support::github::{AUTHOR, Fault, Merge, When};
use crate::support::replan::agent_runs;

impl Project {
    /// The tickets of a `ci claim` in a fresh clone, for which every job is long overdue.
    fn claim_much_later(&self, clone: &str, pulls: &[&str]) -> Vec<String> {
        self.hub.clone_to(clone);
        let args = [&["ci", "claim", "--stale-after", "0s"], pulls].concat();
        self.scratch.autoforge(clone, &args).expect(0).stdout.lines().map(String::from).collect()
    }
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn a_task_is_freed_whichever_job_dies_but_not_tried_forever() {
    let project = Project::new("echo 'no credit left' >&2; exit 1");
    let mut first = project.run();
    first.claim();
    first.job("work").expect(4);
    first.job("publish").expect(4).says("released").says("no credit left");
    assert_eq!(project.last_event(), "aborted");

    // No job runs after this claim.
    let mut second = project.run();
    assert_eq!(second.claim().len(), 1);
    let third = project.claim_much_later("third", &["2"]);
    assert_eq!(third.len(), 1);

    // The second run's jobs turn up after all, and must not touch the third's transaction.
    let before = project.entries();
    second.job("work").expect(0).says("aborted");
    second.job("publish").expect(0).says("aborted");
    assert_eq!(project.entries(), before);

    // The third's `work` leaves no bundle.
    second.context.insert("matrix.ticket".into(), third[0].clone());
    second.job("publish").expect(4).says("released");
    assert_eq!(project.run().claim(), [""; 0]);
    assert_eq!(agent_runs(&project.scratch), 1);
    project.assert_nothing_published();
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn publishing_that_was_interrupted_is_finished_without_the_bundle_or_the_agent() {
    let project = Project::new("work; result");
    let mut run = project.run();
    let tickets = run.claim();
    run.job("work").expect(0);
    project.hub.fault(When::request("POST", "/comments").always(), Fault::Status(401));
    run.job("publish").expect(4);
    assert_eq!(project.hub.pulls().iter().filter(|pull| pull.open).count(), 2);

    project.hub.heal();
    assert_eq!(project.claim_much_later("later", &[]), tickets);
    run.artifacts.remove(&tickets[0]);
    run.job("work").expect(0);
    run.job("publish").expect(0);
    assert_eq!(project.hub.pulls().iter().map(|pull| pull.open).collect::<Vec<_>>(), [false, true]);
    assert_eq!(agent_runs(&project.scratch), 1);
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn a_task_that_a_person_took_over_stays_theirs() {
    let project = Project::new("work; result");
    let mut run = project.run();
    run.claim();
    project.scratch.git("mine", &["config", "autoforge.journal.share", "true"]);
    project
        .scratch
        .autoforge("mine", &["replan", "--continue", "2", "--take-over"])
        .expect(3)
        .says("--yes");

    let before = project.entries();
    run.job("publish").expect(3).says("is held by Operator");
    assert_eq!(project.claim_much_later("later", &["2"]), [""; 0]);
    assert_eq!(project.entries(), before);
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn work_whose_base_was_merged_meanwhile_is_freed_to_start_again_there() {
    let project = Project::new("work; result");
    project.hub.commit("parent", "Add prices", &[("prices.txt", "1\n")]);
    let parent = project.hub.open_pull(AUTHOR, "parent", "Add prices", "");
    project.hub.state().pull(2).base = "parent".into();
    let mut run = project.run();
    run.claim();
    run.job("work").expect(0);
    project.hub.merge_and_delete_branch(parent, AUTHOR, Merge::Squash);
    run.job("publish").expect(4).says("released, as its base was merged into main");
    project.assert_nothing_published();

    assert_eq!(project.run().claim().len(), 1);
    assert_eq!(project.entries().pop().unwrap()["plan"]["base_branch"], "main");
}
