//! Commits and files that exist only in a worktree are neither pointed at nor deleted.

use std::path::Path;

use super::*;
use crate::support::replan::{agent_runs, given};

/// The base has the submodule `lib`, at the first of the two commits in its remote.
fn with_submodule(agent: &str) -> Project {
    let project = project(agent);
    project.init("lib");
    project.commit("lib", "Start", &[("a", "1\n")]);
    let url = project.path("lib").display().to_string();
    project.git(
        "work",
        &["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", &url, "lib"],
    );
    project.commit("work", "Add lib", &[]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    project.commit("lib", "Continue", &[("a", "2\n")]);
    project
}

fn correction(project: &Project) -> String {
    given(project, 2, "request.json")["corrections"].to_string()
}

#[test]
fn a_nested_repository_is_sent_back_until_no_commit_points_at_it() {
    let project = project(
        "case $run in
        1) git init -q lib; (cd lib; commit a 1); work;;
        2) rm -rf lib/.git; git rm -q --cached lib; work;;
        3) git reset -q --soft HEAD~2; work;;
        esac; result",
    );
    project.replan(&["--yes"]).expect(0);
    assert!(correction(&project).contains("nested git repository"));
    assert_published(&project, 3);
    assert_eq!(
        project.git("remote.git", &["show", &format!("{}:lib/a", project.published()[0])]),
        "1"
    );
}

#[test]
fn a_commit_made_inside_a_submodule_is_sent_back_and_kept() {
    for is_reachable in [true, false] {
        let project = with_submodule("(cd lib; commit a mine); work; result");
        project.git("work", &["config", "autoforge.replan.corrections", "1"]);
        if !is_reachable {
            std::fs::remove_dir_all(project.path("lib")).unwrap();
        }
        let task = project.replan(&["--yes", "--json"]).expect(1).json();
        assert!(correction(&project).contains("will not be published"), "{task}");
        project.autoforge("work", &["gc"]).expect(0);
        assert_eq!(project.read(format!("{}/lib/a", task["worktree"].as_str().unwrap())), "mine\n");
    }
}

#[test]
fn a_submodule_may_move_to_a_commit_that_its_remote_has() {
    let project = with_submodule(
        "(cd lib; git fetch -q $RUNS/../lib main; git checkout -q FETCH_HEAD); work; result",
    );
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_eq!((agent_runs(&project), &task["worktree"]), (1, &Value::Null));
}

#[test]
fn only_force_removes_a_worktree_with_the_only_copy_of_something() {
    for leftover in [
        "git switch -qc idea; commit idea.txt idea; git switch -q --detach HEAD~",
        "echo idea > cart.txt; git stash -q",
        "commit idea.txt idea; git reset -q --hard HEAD~",
        "echo idea > lib/idea.txt",
        "(cd lib; git switch -qc idea; commit a idea; git switch -q --detach HEAD~)",
        "echo own > .git/info/exclude; git init -q own; (cd own; commit a idea)",
    ] {
        let project = with_submodule(&format!("work; {leftover}; result"));
        let task = project.replan(&["--yes", "--json"]).expect(0).json();
        let worktree = Path::new(task["worktree"].as_str().expect(leftover));
        project.autoforge("work", &["gc"]).expect(0).says("unpublished work");
        assert!(worktree.exists(), "{leftover}");
        project.autoforge("work", &["gc", "--force"]).expect(0);
        assert!(!worktree.exists(), "{leftover}");
    }
}

#[test]
fn what_exists_elsewhere_or_is_ignored_does_not_keep_a_worktree() {
    let project = with_submodule(
        "work; git commit -q --amend -m Total; git branch same; git -C lib branch same
        printf 'built\\ncloned\\n' > .git/info/exclude; touch built; git clone -q $RUNS/../lib cloned
        result",
    );
    assert_eq!(project.replan(&["--yes", "--json"]).expect(0).json()["worktree"], Value::Null);
}
