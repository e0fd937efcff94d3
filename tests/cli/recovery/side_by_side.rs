//! Several processes in one clone.

use super::*;
use crate::support::replan::{TASK, agent_runs, entries};

const REFUSAL: &str = "is being worked on by another autoforge";

fn start_task(project: &Project, name: &str, flag: &str) -> Live {
    let issue = project.write(format!("{name}.md"), format!("# The issue {name}\n"));
    let arguments = ["replan", "old", "--issue", issue.to_str().unwrap(), flag];
    Live::start(project, "work", &arguments)
}

#[test]
fn a_second_process_is_refused_and_told_who_holds_the_task() {
    let project = project(SLOW_AGENT);
    project.git("work", &["worktree", "add", "--quiet", "--detach", "../linked"]);
    let live = start_until(&project, "agent-1");
    let (before, holder) = (project.entries(), format!("process {}", live.id()));
    project.resume(&[]).expect(3).says(REFUSAL).says(&holder);
    project.replan(&[]).expect(3).says(&holder);
    project.autoforge("linked", &["replan", "--continue"]).expect(3).says(&holder);
    project.autoforge("work", &["status"]).expect(0).says(TASK);
    assert_eq!(project.entries(), before);

    release(&project, "agent-1");
    live.finish().expect(0);
    assert_eq!(agent_runs(&project), 1);
}

#[test]
fn one_task_finishes_while_anothers_agent_runs() {
    let project = project("[ $run = 2 ] || linger working; work; result");
    let first = start_until(&project, "working");
    start_task(&project, "other", "--yes").finish().expect(0);
    release(&project, "working");
    first.finish().expect(0);
    assert_eq!(project.published().len(), 2);
}

#[test]
fn twenty_tasks_at_once_lose_no_entry() {
    let project = project("");
    let writers: Vec<_> =
        (0..20).map(|n| start_task(&project, &format!("t{n}"), "--manual")).collect();
    for (n, writer) in writers.into_iter().enumerate() {
        writer.finish().expect(3).says("it is your turn");
        let entries = entries(&project, "work", &format!("task-t{n}"));
        let events: Vec<_> = entries.iter().map(|entry| &entry["event"]).collect();
        assert_eq!(events, ["prepared", "paused"]);
    }
}

#[test]
fn twenty_writers_of_one_task_lose_no_entry() {
    let project = project("");
    project.replan(&["--manual"]).expect(3);
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| {
                while project.resume(&[]).expect(3).stderr.contains(REFUSAL) {
                    std::thread::sleep(std::time::Duration::from_millis(300));
                }
            });
        }
    });
    assert_gapless(&project.entries());
    assert_eq!(project.events().iter().filter(|event| *event == "resumed").count(), 20);
}
