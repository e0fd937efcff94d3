//! Where rulings put findings.

use super::*;
use crate::journal::{Ruling, RulingAction, Task};
use crate::model::{ChangeRef, PrNumber, TaskId};

fn change(number: u64) -> ChangeRef {
    let (url, branch) = (format!("https://example.com/{number}"), "topic".parse().unwrap());
    ChangeRef { number: Some(PrNumber(number)), url, branch }
}

fn ruling(story: &Story, action: RulingAction, finding: Finding) -> Ruling {
    let head = story.discussion.head.clone();
    Ruling { action, finding, reason: None, by_floor: false, change: change(2), head }
}

fn task(issue: u64, rulings: Vec<Ruling>) -> Task {
    Task { rulings, ..Task::new(TaskId::for_issue(issue)) }
}

/// The ids that count on that pull request, for the first task.
fn counting(story: &Story, tasks: &[Task], number: u64) -> Vec<String> {
    let rulings = Rulings::among(tasks.iter(), &tasks[0].id, &change(number));
    let mut history = story.history();
    rulings.apply(&mut history);
    let once = history.clone();
    rulings.apply(&mut history);
    assert_eq!(history, once);
    history.findings().map(|it| it.id.clone()).collect()
}

#[test]
fn an_added_finding_waits_in_the_latest_round_until_its_head_is_reviewed() {
    let mut story = Story::new();
    story.remark(COPILOT, "", &["One"]).push();
    let finding = Finding { round: 1, ..added_finding(&change(2), "Mine", None) };
    let tasks = [task(1, vec![ruling(&story, RulingAction::Add, finding)])];
    assert_eq!(counting(&story, &tasks, 2), ["R1-F1", "R1-F2"]);
    assert_eq!(counting(&story, &tasks, 3), ["R1-F1"], "it is not on the replacement");
    story.review("reviewer", ReviewState::Approved, "", &[]);
    assert_eq!(counting(&story, &tasks, 2), ["R1-F1", "R2-F1"]);
    story.push().review("reviewer", ReviewState::Approved, "", &[]);
    assert_eq!(counting(&story, &tasks, 2), ["R1-F1", "R2-F1"]);
    assert_eq!(counting(&Story::new(), &tasks, 2), ["R1-F1"], "with no review, it makes a round");
}

#[test]
fn another_tasks_ruling_on_the_same_change_holds_until_the_task_has_its_own() {
    let mut story = Story::new();
    story.remark(COPILOT, "", &["One", "Two"]);
    let first = story.history().rounds[0].findings[0].clone();
    let other = task(9, vec![ruling(&story, RulingAction::Defer, first.clone())]);
    assert_eq!(counting(&story, &[task(1, Vec::new()), other.clone()], 2), ["R1-F2"]);
    assert_eq!(counting(&story, &[task(1, Vec::new()), other.clone()], 3), ["R1-F1", "R1-F2"]);
    let own = task(1, vec![ruling(&story, RulingAction::Restore, first)]);
    assert_eq!(counting(&story, &[own, other], 2), ["R1-F1", "R1-F2"]);
}
