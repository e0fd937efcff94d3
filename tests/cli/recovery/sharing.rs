//! `journal.share`, `sync` and `--take-over`.

use super::*;
use crate::support::replan::{TASK, agent_runs, entries, user_state};
use crate::validate::live::{Signal, lingering};

const JOURNAL: &str = "refs/notes/autoforge/task-cart";
const TAKE_OVER: [&str; 4] = ["replan", "--continue", "--take-over", "--yes"];

/// With a second clone, `other`.
fn shared(agent: &str) -> Project {
    let project = project_with(&format!("{SETTINGS}[journal]\nshare = true\n"), agent);
    project.git("", &["clone", "--quiet", "--no-local", "remote.git", "other"]);
    project
}

fn tip(project: &Project, repo: &str) -> String {
    project.git(repo, &["rev-parse", JOURNAL])
}

/// Has autoforge killed as it pushes its branch, with or without the push being made.
fn kill_at_push(project: &Project, is_made: bool) {
    let push = if is_made { r#""$GIT" "$@""# } else { ":" };
    let script = format!(
        r#"case "$*" in *--force-with-lease=refs/heads/*) {push}; kill -9 $PPID; exit;; esac"#
    );
    intercept_git(project, &script);
    assert_eq!(project.replan(&["--yes"]).code, None);
    project.provide("git");
}

#[test]
fn nothing_is_shared_unless_it_is_asked_for() {
    let project = project("work; result");
    project.replan(&["--yes"]).expect(0);
    assert_eq!(project.git("remote.git", &["for-each-ref", "refs/notes", "refs/autoforge"]), "");

    project.git("", &["clone", "--quiet", "--no-local", "remote.git", "other"]);
    project.autoforge("work", &["sync"]).expect(0).says("task-cart: pushed");
    project.autoforge("other", &["sync"]).expect(0).says("task-cart: fetched");
    project.autoforge("other", &["sync", TASK]).expect(0).says("task-cart: up to date");
    assert_eq!(entries(&project, "other", TASK), project.entries());
    project.git("other", &["rev-parse", "--verify", "refs/autoforge/superseded/old"]);
}

#[test]
fn a_write_that_the_old_holder_announced_counts_as_unanswered() {
    for (was_made, expected_handoffs) in [(true, 1), (false, 2)] {
        let project = shared("work; result");
        kill_at_push(&project, was_made);
        let before = user_state(&project, "other");
        let held = project.autoforge("other", &["replan", "--continue", "--json"]).expect(3);
        let held = held.says("held by another clone").json();
        follow(&project, "other", &held, &[]).expect(0);

        assert_published(&project, 1);
        assert_eq!(agent_runs(&project), 1);
        assert_eq!(invocations(&entries(&project, "other", TASK), "push")[0].1, expected_handoffs);
        assert_eq!(user_state(&project, "other"), before);
        assert_eq!(project.resume(&["--json"]).expect(0).json()["stage"], "done");
    }
}

#[test]
fn work_that_was_not_agreed_stays_in_its_clone() {
    let project = shared("work; result");
    let head = project.replan(&["--json"]).expect(3).json()["head"].as_str().unwrap().to_owned();
    project.autoforge("work", &["sync"]).expect(0);
    project.try_git("remote.git", &["cat-file", "-e", &head]).expect(1);

    project.autoforge("other", &TAKE_OVER).expect(0).says("starts again here");
    assert_published(&project, 2);
    assert_eq!(
        project.read("runs/context-2/findings.json"),
        project.read("runs/context-1/findings.json")
    );
}

#[test]
fn a_live_holder_that_was_taken_over_publishes_nothing() {
    let project = shared("[ $run = 2 ] || linger working; work; result");
    let old = start_until(&project, "working");
    project.autoforge("other", &TAKE_OVER).expect(0);
    release(&project, "working");
    let stopped = old.finish().expect(3).says("another clone has written").json();
    assert_published(&project, 2);

    let own = tip(&project, "work");
    project.resume(&["--yes"]).expect(3).says("sync task-cart --force");
    project.autoforge("work", &["sync"]).expect(3).says("task-cart: diverged");
    assert_eq!(tip(&project, "work"), own);
    let synced = follow(&project, "work", &stopped, &["--json"]).expect(0).json();
    assert_eq!(
        project.git("work", &["rev-parse", synced["tasks"][0]["saved_as"].as_str().unwrap()]),
        own
    );
    assert_eq!(tip(&project, "work"), tip(&project, "remote.git"));
    project.git("work", &["gc", "--quiet", "--prune=now"]);
    project.git("work", &["cat-file", "-e", stopped["head"].as_str().unwrap()]);
}

#[test]
fn giving_a_task_up_stops_its_agent_even_after_a_take_over() {
    for (command, exit) in [(&["sync", "--force"], 0), (&["replan", "--abort"], 3)] {
        let project = shared("[ $run = 2 ] || linger working; work; result");
        start_until(&project, "working").signal(Signal::KILL);
        project.autoforge("other", &TAKE_OVER).expect(0);
        project.autoforge("work", command).expect(exit);
        assert_eq!(lingering(&project), [], "{command:?}");
    }
}

#[test]
fn of_two_clones_that_start_together_one_publishes() {
    let project = shared("work; result");
    // Both have found no journal on the remote before either pushes its own.
    intercept_git(&project, r#"case "$*" in *--atomic*) linger "ready-${PWD##*/}";; esac"#);
    let clones = ["work", "other"];
    let racers = clones.map(|clone| {
        let live = Live::start(&project, clone, &Project::replan_arguments(&["--yes"]));
        live.until_exists(project.path(format!("ready-{clone}")))
    });
    clones.iter().for_each(|clone| release(&project, &format!("ready-{clone}")));
    let mut ends = racers.map(Live::finish);
    ends.sort_by_key(|ran| ran.code);
    let [winner, loser] = ends;
    winner.expect(0);
    loser.expect(3).says("another clone has written");
    assert_published(&project, 1);
    assert_eq!(agent_runs(&project), 1);
}

#[test]
fn a_clone_does_not_start_a_task_that_another_holds() {
    let project = shared("work; result");
    project.replan(&["--manual"]).expect(3);
    project
        .autoforge("other", &Project::replan_arguments(&["--yes"]))
        .expect(3)
        .says("--take-over");
    assert_eq!((agent_runs(&project), tip(&project, "remote.git")), (0, tip(&project, "work")));
}

#[test]
fn nothing_is_published_while_the_journal_cannot_be_shared() {
    let project = shared("work; result");
    project.replan(&[]).expect(3);
    let hook = project.script("remote.git/hooks/pre-receive", "! grep -q refs/notes/");
    let failed = project.resume(&["--yes", "--json"]).expect(4).says("could not share").json();
    assert_eq!(project.published(), [""; 0]);

    std::fs::remove_file(hook).unwrap();
    follow(&project, "work", &failed, &[]).expect(0);
    assert_published(&project, 1);
    assert_eq!(tip(&project, "remote.git"), tip(&project, "work"));
}

#[test]
fn a_task_can_be_aborted_while_the_remote_is_away() {
    let project = shared("work; result");
    project.replan(&[]).expect(3);
    std::fs::rename(project.path("remote.git"), project.path("away")).unwrap();
    project.autoforge("work", &["replan", "--abort"]).expect(0).says("git autoforge sync");
    assert_eq!(project.events().last().unwrap(), "aborted");
}

#[test]
fn a_shallow_clone_can_take_over() {
    let project = shared("work; result");
    kill_at_push(&project, false);
    project.commit("work", "Move on", &[("docs/b.md", "b\n")]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    let url = format!("file://{}", project.path("remote.git").display());
    project.git("", &["clone", "--quiet", "--depth=1", &url, "shallow"]);
    project.autoforge("shallow", &TAKE_OVER).expect(0);
    assert_published(&project, 1);
}

#[test]
fn a_damaged_journal_is_not_pushed_and_the_remotes_can_replace_it() {
    let project = shared("work; result");
    project.replan(&[]).expect(3);
    let whole = tip(&project, "remote.git");
    project.git("work", &["notes", "--ref", JOURNAL, "append", "-m", "a remark", "old"]);
    project.autoforge("work", &["sync"]).expect(3).says("damaged");
    assert_eq!(tip(&project, "remote.git"), whole);
    project.autoforge("work", &["sync", "--force"]).expect(0).says("adopted");
    project.resume(&["--yes"]).expect(0);
}

#[test]
fn a_journal_that_is_damaged_on_the_remote_is_reported_and_stops_publishing() {
    let project = shared("work; result");
    project.replan(&[]).expect(3);
    let whole = tip(&project, "work");
    project.git("remote.git", &["notes", "--ref", JOURNAL, "append", "-m", "a remark", "old"]);
    project.autoforge("work", &["sync"]).expect(3).says("damaged");
    project.resume(&["--yes"]).expect(3);
    assert_eq!(project.published(), [""; 0]);
    project.git("work", &["merge-base", "--is-ancestor", &whole, JOURNAL]);
}
