//! The repository that holds the journal is damaged, locked, pruned or full.

use super::*;
use crate::support::replan::{TASK, agent_runs};

const JOURNAL: &str = "refs/notes/autoforge/task-cart";

fn prune(project: &Project) {
    project.git("work", &["reflog", "expire", "--expire=now", "--all"]);
    project.git("work", &["gc", "--quiet", "--prune=now"]);
}

#[test]
fn git_gc_loses_nothing_even_with_the_branches_gone() {
    let project = project(SLOW_AGENT);
    let live = Live::start(&project, "work", &Project::replan_arguments(&[]));
    let live = live.until_exists(project.path("agent-1"));
    project.git("work", &["branch", "--quiet", "-D", "old"]);
    project.git("work", &["update-ref", "-d", "refs/remotes/origin/old"]);
    prune(&project);
    release(&project, "agent-1");
    live.finish().expect(3).says("--yes");

    // Only the pins hold the candidate now.
    crate::support::run(project.command("", "chmod").args(["-R", "u+w", "home/.local"]), "")
        .expect(0);
    std::fs::remove_dir_all(project.path("home/.local")).unwrap();
    prune(&project);
    project.resume(&["--yes"]).expect(0);
    assert_published(&project, 1);
    project.git("work", &["fsck", "--no-progress"]);
}

#[test]
fn locks_that_a_killed_git_left_on_our_refs_are_cleared() {
    let project = project("work; result");
    let head = project.replan(&["--json"]).expect(3).json()["head"].as_str().unwrap().to_owned();
    let refs = [JOURNAL, &format!("refs/autoforge/{TASK}/{head}"), "refs/autoforge/superseded/old"];
    for name in refs {
        project.write(format!("work/.git/{name}.lock"), "");
    }
    project.resume(&["--yes"]).expect(0);
    assert_published(&project, 1);
    project.git("work", &["rev-parse", "--verify", refs[2]]);
}

#[test]
fn a_lock_that_is_not_ours_is_left_alone_and_stops_nothing() {
    let project = project("work; result");
    let lock = project.write("work/.git/packed-refs.lock", "");
    project.replan(&["--yes"]).expect(0);
    assert!(lock.exists());
}

#[test]
fn a_damaged_note_stops_its_task_alone_until_it_is_put_right() {
    let project = project("work; result");
    project.replan(&[]).expect(3);
    let whole = project.git("work", &["rev-parse", JOURNAL]);
    let mut future = project.entries().pop().unwrap();
    future["seq"] = json!(future["seq"].as_u64().unwrap() + 1);
    let with = |field: &str, value: Value| {
        let mut entry = future.clone();
        entry[field] = value;
        entry.to_string()
    };
    for (line, cause) in [
        (r#"{"v":1,"seq":"#.to_owned(), "damaged"),
        (with("at", json!("yesterday")), "damaged"),
        (with("event", json!("levitated")), "levitated"),
        (with("seq", json!(99)), "99"),
    ] {
        project.git("work", &["update-ref", JOURNAL, &whole]);
        project.git("work", &["notes", "--ref", JOURNAL, "append", "-m", &line, "old"]);
        let damaged = project.git("work", &["rev-parse", JOURNAL]);
        project.resume(&["--yes"]).expect(3).says(cause).says(JOURNAL);
        project.autoforge("work", &["log"]).expect(0).says("prepared").says(cause);
        project.autoforge("work", &["gc", "--force"]).expect(0).says("kept");
        assert_eq!(project.git("work", &["rev-parse", JOURNAL]), damaged);
    }
    project.write("other.md", "# Another\n");
    project
        .autoforge("work", &["replan", "old", "--issue", "../other.md", "--manual"])
        .expect(3)
        .says("your turn");

    project.git("work", &["update-ref", JOURNAL, &whole]);
    project.resume(&[TASK, "--yes"]).expect(0);
    assert_eq!(agent_runs(&project), 1);
}

#[test]
fn a_note_copied_by_an_amend_counts_once() {
    let project = project("work; result");
    project.replan(&[]).expect(3);
    project.git("work", &["config", "notes.rewriteRef", "refs/notes/*/*"]);
    project.git("work", &["switch", "--quiet", "old"]);
    let before = project.entries().len();
    project.git("work", &["commit", "--quiet", "--amend", "-m", "Reworded"]);
    assert!(project.entries().len() > before);
    project.resume(&["--yes"]).expect(0);
}

/// The repository and the state folder are on one small disk, which fills up at `$1`. Started as
/// `git autoforge`, the program would find git's own git before the intercepted one.
#[cfg(target_os = "linux")]
const ON_A_SMALL_DISK: &str = r#"
cp -R work disk/work && cd disk/work || exit
export XDG_STATE_HOME=$ROOT/disk/state
echo "cat /dev/zero > $ROOT/disk/filler 2>/dev/null; :" > "$ROOT/fill-$1"
git-autoforge replan old --issue "$ROOT/cart.md" --yes
echo "full: $?"
rm "$ROOT/disk/filler" "$ROOT/fill-$1"
git-autoforge replan --continue --yes --retry
echo "freed: $?"
git fsck --no-progress --no-dangling"#;

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs bwrap; run scripts/test"]
fn a_full_disk_is_a_clear_error_and_loses_nothing() {
    let fill = |moment| format!("if [ -e $ROOT/fill-{moment} ]; then sh $ROOT/fill-{moment}; fi");
    for moment in ["agent", "check", "push"] {
        let settings = format!("[validation]\ncommands = ['{}']\n", fill("check"));
        let mut project =
            project_with(&settings, &format!("work; result; sleep 0.2; {}", fill("agent")));
        let root = project.path("");
        project.scratch.set_env("ROOT", root.to_str().unwrap());
        intercept_git(
            &project,
            &format!(r#"case "$*" in *--force-with-lease*) {};; esac"#, fill("push")),
        );
        std::fs::create_dir(project.path("disk")).unwrap();

        let mut command = project.command("", project.provide("bwrap"));
        command
            .args(["--dev-bind", "/", "/", "--size", "8000000", "--tmpfs"])
            .arg(project.path("disk"));
        let ran =
            crate::support::run(command.args(["sh", "-c", ON_A_SMALL_DISK, "sh", moment]), "");
        ran.expect(0).says("No space left").says("full: 4").says("freed: 0");
        assert_published(&project, 1);
        assert_eq!(agent_runs(&project), 1, "{moment}");
    }
}
