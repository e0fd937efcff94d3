//! Every kind of clone, and that the user's things are left as they were.

use super::text;
use crate::support::replan::{Project, user_state};

/// The agent needs a file that a sparse or partial clone has not got.
const AGENT: &str = "test -s docs/a.md; work; result";

#[track_caller]
fn assert_replans_from(project: &Project, dir: &str) {
    let before = user_state(project, dir);
    let [issue, findings] = ["cart.md", "findings.md"].map(|it| project.path(it));
    let files = ["--issue", issue.to_str().unwrap(), "--findings", findings.to_str().unwrap()];
    let arguments = [&["replan", "old", "--yes", "--json"], &files[..]].concat();
    let task = project.autoforge(dir, &arguments).expect(0).json();

    assert_eq!(project.published(), [text(&task, "branch")]);
    let changes = project.git("remote.git", &["diff", "--name-only", "main", text(&task, "head")]);
    assert_eq!(changes, "cart.txt");
    assert_eq!(user_state(project, dir), before);
    project.git("remote.git", &["fsck", "--no-dangling"]);
}

/// A new clone, `copy`, of a remote whose `main` has moved on from where `old` left it.
fn cloned(flags: &[&str]) -> Project {
    let project = Project::new(AGENT);
    project.push_from_elsewhere("main");
    project.git("remote.git", &["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", project.path("remote.git").display());
    project.git("", &[&["clone", "--quiet"], flags, &[&url, "copy"]].concat());
    project
}

#[test]
fn a_dirty_checkout_with_a_stash_and_other_worktrees() {
    let project = Project::new(AGENT);
    project.git("work", &["worktree", "add", "--quiet", "../other", "old"]);
    project.write("other/cart.txt", "half done\n");
    project.write("work/cart.txt", "stashed\n");
    project.git("work", &["stash", "--quiet"]);
    project.commit("work", "Not pushed yet", &[("local.txt", "mine\n")]);
    project.write("work/cart.txt", "staged\n");
    project.git("work", &["add", "cart.txt"]);
    project.write("work/cart.txt", "unstaged\n");
    project.write("work/untracked.txt", "untracked\n");
    project.git("remote.git", &["tag", "v1", "main"]);
    project.push_from_elsewhere("main");
    let (other, index) = (user_state(&project, "other"), project.path("work/.git/index"));
    let written = || std::fs::metadata(&index).unwrap().modified().unwrap();
    let before = written();

    assert_replans_from(&project, "work");
    assert_eq!((user_state(&project, "other"), written()), (other, before));
    assert!(!project.path("work/.git/FETCH_HEAD").exists());
}

#[test]
fn a_subfolder() {
    assert_replans_from(&Project::new(AGENT), "work/docs");
}

#[test]
fn a_linked_worktree() {
    let project = Project::new(AGENT);
    project.git("work", &["worktree", "add", "--quiet", "../linked tree", "old"]);
    assert_replans_from(&project, "linked tree");
    project.resume(&[]).expect(0).says("replaces old");
}

#[test]
fn a_shallow_clone() {
    let project = cloned(&["--depth=1"]);
    assert_replans_from(&project, "copy");
    assert_eq!(project.git("copy", &["rev-list", "--count", "main"]), "1");
}

#[test]
fn a_sparse_clone() {
    let project = cloned(&["--sparse"]);
    assert_replans_from(&project, "copy");
    assert!(!project.path("copy/docs").exists());
}

#[test]
fn a_clone_without_blobs() {
    assert_replans_from(&cloned(&["--filter=blob:none", "--sparse"]), "copy");
}

#[test]
fn a_clone_without_trees() {
    assert_replans_from(&cloned(&["--filter=tree:0", "--sparse"]), "copy");
}

#[test]
fn a_repository_of_sha256_objects() {
    let project = Project::new(AGENT);
    let history = project.git("work", &["fast-export", "--all"]);
    for dir in ["work", "remote.git"] {
        std::fs::remove_dir_all(project.path(dir)).unwrap();
    }
    project.git("", &["init", "--quiet", "--bare", "--object-format=sha256", "remote.git"]);
    let import = ["fast-import", "--quiet"];
    crate::support::run(project.command("remote.git", "git").args(import), history + "\n")
        .expect(0);
    project.git("", &["clone", "--quiet", "remote.git", "work"]);

    assert_replans_from(&project, "work");
    assert_eq!(text(&project.entries()[0]["plan"], "base").len(), 64);
}

#[test]
fn with_no_remote_the_replacement_is_a_local_branch() {
    let project = Project::new(AGENT);
    project.git("work", &["remote", "remove", "origin"]);
    let ran = project.replan(&["--yes"]).expect(0);
    ran.says("Total the cart in cents\n\nA fresh reimplementation.");

    let made = ["for-each-ref", "--format=%(subject)", "refs/heads/autoforge"];
    assert_eq!(project.git("work", &made), "Total the cart in cents");
    assert_eq!(project.git("work", &["status", "--porcelain", "--branch"]), "## main");
    assert!(project.published().is_empty());
}

#[test]
fn the_users_hooks_and_settings_for_their_own_pushes_play_no_part() {
    let project = Project::new(AGENT);
    for hook in ["pre-push", "reference-transaction", "post-checkout", "pre-commit"] {
        let marker = project.path("hook-ran");
        project.script(format!("work/.git/hooks/{hook}"), &format!("touch {}", marker.display()));
    }
    for (key, value) in
        [("push.followTags", "true"), ("color.ui", "always"), ("log.showSignature", "true")]
    {
        project.git("work", &["config", key, value]);
    }
    project.git("work", &["-c", "core.hooksPath=/dev/null", "tag", "-m", "Mine", "private"]);
    assert_replans_from(&project, "work");
    assert!(!project.path("hook-ran").exists());
    assert_eq!(project.git("remote.git", &["tag"]), "");
}
