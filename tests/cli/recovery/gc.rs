//! `git autoforge gc`.

use std::path::Path;

use super::*;
use crate::validate::live::{Signal, kill_supervisor, lingering};

fn gc(project: &Project, flags: &[&str]) -> Value {
    project.autoforge("work", &[&["gc", "--json"], flags].concat()).expect(0).json()
}

fn our_refs(project: &Project) -> String {
    project.git("work", &["for-each-ref", "refs/notes", "refs/autoforge"])
}

#[test]
fn a_finished_transactions_files_go_and_its_journal_stays() {
    let project = project("work; result");
    project.replan(&["--yes"]).expect(0);
    let (refs, id) = (our_refs(&project), capture(&project, "command")["invocation"].clone());
    let planned = gc(&project, &["--dry-run"]);
    let folder = Path::new(planned["removed"][0].as_str().unwrap());
    assert!(folder.exists());

    assert_eq!(gc(&project, &[]), planned);
    assert!(!folder.exists());
    assert_eq!(our_refs(&project), refs);
    project
        .autoforge("work", &["log", "--invocation", id.as_str().unwrap()])
        .expect(1)
        .says("expired");
    project.resume(&[]).expect(0);
}

#[test]
fn unpublished_work_needs_force_and_stays_pinned() {
    let project = project("commit cart.txt wrong; result");
    let rejected = project.replan(&["--yes", "--json"]).expect(1).json();
    let worktree = Path::new(rejected["worktree"].as_str().unwrap());
    project.autoforge("work", &["gc"]).expect(0).says("unpublished work; --force");
    assert!(worktree.exists());

    gc(&project, &["--force"]);
    assert!(!worktree.exists());
    project.git("work", &["gc", "--quiet", "--prune=now"]);
    project.git("work", &["cat-file", "-e", rejected["head"].as_str().unwrap()]);
}

#[test]
fn work_that_was_never_committed_is_unpublished_too() {
    let project = project("echo thoughts > draft; blocked");
    project.replan(&["--yes"]).expect(3);
    assert_eq!(gc(&project, &[])["removed"], json!([]));
}

#[test]
fn an_open_transaction_is_kept_even_with_force() {
    let project = project(SLOW_AGENT);
    let live = start_until(&project, "agent-1");
    assert_eq!(gc(&project, &["--force"])["removed"], json!([]));
    live.signal(Signal::KILL);
    assert_eq!(gc(&project, &["--force"])["removed"], json!([]));
    release(&project, "agent-1");
    project.resume(&[]).expect(3);
    assert_eq!(gc(&project, &["--force"])["removed"], json!([]));
    project.resume(&["--yes"]).expect(0);
    assert_published(&project, 1);
}

#[test]
fn an_export_that_is_being_made_is_kept_and_a_kept_one_goes() {
    let project = project_with("[validation]\ncommands = ['true']\n", "");
    intercept_git(&project, r#"case "$*" in *read-tree*) linger export;; esac"#);
    let live = Live::start(&project, "work", &["validate", "--keep"]);
    let live = live.until_exists(project.path("export"));
    assert_eq!(gc(&project, &[])["removed"], json!([]));
    release(&project, "export");
    live.finish().expect(0);
    assert_eq!(gc(&project, &[])["removed"].as_array().unwrap().len(), 1);
}

#[test]
fn what_a_killed_validate_left_running_is_ended() {
    let project = project_with("[validation]\ncommands = ['linger check']\n", "");
    let live = Live::start(&project, "work", &["validate"]).until_exists(project.path("check"));
    live.signal(Signal::KILL);
    kill_supervisor(&project);
    assert_eq!(gc(&project, &[])["removed"].as_array().unwrap().len(), 1);
    assert_eq!(lingering(&project), []);
}
