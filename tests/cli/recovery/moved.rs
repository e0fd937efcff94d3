//! A clone that is moved keeps its worktrees, and a copy does not share them.

use std::path::Path;

use super::*;
use crate::support::replan::agent_runs;
use crate::validate::live::Signal;

/// Kills a replan in `work` once its agent has committed. That run then gives no result, so a
/// second one has to use the worktree's borrowed objects.
fn killed() -> Project {
    let project = project(
        "if [ $run = 1 ]; then work; linger committed; else git log --oneline >&2; result; fi",
    );
    start_until(&project, "committed").signal(Signal::KILL);
    project
}

fn worktree_of(project: &Project, clone: &str) -> Value {
    project.autoforge(clone, &["status", "task-cart", "--json"]).json()["tasks"][0]["worktree"]
        .take()
}

fn assert_continues_after_a_move(project: &Project) {
    std::fs::rename(project.path("work"), project.path("moved")).unwrap();
    release(project, "committed");
    project
        .autoforge("moved", &["replan", "--continue", "--yes"])
        .expect(0)
        .says("no result block");
    assert_published(project, 1);
    assert_eq!(agent_runs(project), 2);
    let report = project.autoforge("moved", &["gc", "--json"]).expect(0).json();
    assert_eq!((report["removed"].as_array().unwrap().len(), &report["kept"]), (1, &json!([])));
}

#[test]
fn a_moved_clone_keeps_its_agents_work() {
    assert_continues_after_a_move(&killed());
}

#[test]
fn so_does_one_whose_state_folder_is_from_an_earlier_release() {
    let project = killed();
    let worktree = worktree_of(&project, "work");
    let root = Path::new(worktree.as_str().unwrap()).ancestors().nth(2).unwrap();
    std::fs::remove_dir_all(root.join("owners")).unwrap();
    std::fs::remove_file(project.path("work/.git/autoforge/state-folder")).unwrap();
    assert_eq!(worktree_of(&project, "work"), worktree);
    assert_continues_after_a_move(&project);
}

#[test]
fn a_copy_neither_sees_nor_removes_the_originals_work() {
    let project = killed();
    crate::support::run(project.command("", "cp").args(["-R", "work", "copy"]), "").expect(0);
    assert_eq!(worktree_of(&project, "copy"), Value::Null);
    project.autoforge("copy", &["replan", "--abort"]).expect(0);
    project.autoforge("copy", &["gc", "--force"]).expect(0);

    release(&project, "committed");
    project.resume(&["--yes"]).expect(0);
    assert_published(&project, 1);
}
