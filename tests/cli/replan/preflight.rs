//! What is found out before an agent starts, and whose settings count.

use super::text;
use crate::support::replan::{Project, SETTINGS, agent_runs};

#[track_caller]
fn assert_stops_early(project: &Project, flags: &[&str], status: i32, cause: &str) {
    let task = project.replan(&[flags, &["--yes", "--json"]].concat()).expect(status).json();
    assert!(text(&task["error"], "message").contains(cause), "{task:#}");
    assert!(task["stage"].is_null() && task["error"]["next"].is_string(), "{task:#}");
    assert_eq!(agent_runs(project), 0);
    project.assert_nothing_journaled();
}

#[test]
fn a_merged_source_is_refused() {
    let project = Project::new("work; result");
    project.git("remote.git", &["update-ref", "refs/heads/main", "old"]);
    assert_stops_early(&project, &[], 1, "old is merged");
}

#[test]
fn no_identity() {
    let project = Project::new("work; result");
    project.git("", &["config", "--global", "--unset", "user.email"]);
    project.git("", &["config", "--global", "user.useConfigOnly", "true"]);
    assert_stops_early(&project, &[], 2, "git does not know who you are");
}

#[test]
fn signing_that_does_not_work() {
    let project = Project::new("work; result");
    project.git("work", &["config", "commit.gpgSign", "true"]);
    project.git("work", &["config", "gpg.program", "false"]);
    assert_stops_early(&project, &[], 2, "signing fails");
}

#[test]
fn an_agent_that_is_unknown_or_missing() {
    let project = Project::new("work; result");
    assert_stops_early(&project, &["--agent", "nobody"], 2, "nobody");
    assert_stops_early(&project, &["--agent", "codex"], 2, "codex");
}

#[test]
fn a_base_that_is_not_there() {
    assert_stops_early(&Project::new("work; result"), &["--base", "gone"], 2, "gone");
}

#[test]
fn a_remote_that_is_gone() {
    let project = Project::new("work; result");
    std::fs::rename(project.path("remote.git"), project.path("moved.git")).unwrap();
    assert_stops_early(&project, &[], 4, "remote.git");
}

#[test]
fn a_remote_that_cannot_be_pushed_to() {
    let project = Project::new("work; result");
    project.git("work", &["config", "remote.origin.pushurl", "../nowhere.git"]);
    assert_stops_early(&project, &[], 4, "push");
}

#[test]
fn an_unknown_setting_in_the_base() {
    let project = Project::with_settings("[validation]\ncomands = []\n", "work; result");
    assert_stops_early(&project, &[], 2, "comands");
}

#[test]
fn a_setup_that_fails() {
    let project =
        Project::with_settings("[validation]\nsetup = ['echo no lockfile; exit 7']\n", "");
    assert_stops_early(&project, &[], 1, "no lockfile");
}

#[test]
fn the_settings_are_those_of_the_base_as_it_is_on_the_remote() {
    let project = Project::new("work; result");
    let stricter = "[validation]\ncommands = ['test -e newer']\n";
    project.commit("work", "Check more", &[(".autoforge.toml", stricter)]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    project.git("work", &["reset", "--quiet", "--hard", "HEAD~"]);
    project.write("work/.autoforge.toml", "not even TOML");

    project.replan(&["--yes"]).expect(1).says("`test -e newer` failed");
    assert_eq!(project.entries()[0]["plan"]["settings"], stricter);
}

#[test]
fn a_base_with_no_settings_takes_the_users_as_they_were_at_the_start() {
    let project = Project::new("exit 1");
    project.git("work", &["rm", "--quiet", ".autoforge.toml"]);
    project.commit("work", "Drop the settings", &[]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    project.write("work/.autoforge.toml", SETTINGS);
    let (task, result) = super::fixing::start_by_hand(&project);

    project.write("work/.autoforge.toml", "");
    project.commit(text(&task, "worktree"), "Try", &[("cart.txt", "wrong\n")]);
    project.write("result.json", result.to_string());
    project.resume(&["--result", "../result.json", "--yes"]).expect(1).says("`grep -q ^correct");
}

#[test]
fn git_config_overrides_the_file() {
    let project = Project::new("work; result");
    project.git("work", &["config", "autoforge.publish.branch-prefix", "again/"]);
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert!(text(&task, "branch").starts_with("again/task-cart-replan-"));
    assert_eq!(task["head"], project.git("remote.git", &["rev-parse", text(&task, "branch")]));
}
