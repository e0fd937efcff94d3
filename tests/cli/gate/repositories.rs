//! Repositories and configurations that are unusual.

use super::fakes::token;
use super::push::{is_refused, passes_silently, project_with_hook, push};
use super::{NOTHING, check, places, project, project_made_with};
use crate::support::Scratch;

#[track_caller]
fn gate_works(scratch: &Scratch) {
    scratch.autoforge("work", &["hook", "install"]).expect(0);
    scratch.commit("work", "Clean", &[("README", "changed")]);
    passes_silently(push(scratch, &["origin", "HEAD:topic"]));
    scratch.commit("work", "Leak", &[("d/a", &token(1))]);
    assert_eq!(check(scratch, &[]).json()["commits"], 1);
    for range in [&[][..], &["HEAD"], &["origin/main..HEAD"]] {
        assert_eq!(places(check(scratch, range)), ["d/a:1"]);
    }
    assert!(places(check(scratch, &["--all"])).contains(&"d/a:1".to_owned()));
    is_refused(push(scratch, &[]), "d/a:1");
}

/// A clone of a history whose first `old` holds a secret, and whose second does not.
fn cloned_with(flags: &[&str]) -> Scratch {
    let scratch = project();
    scratch.commit("work", "Leak", &[("old", &token(9))]);
    scratch.commit("work", "Remove", &[("old", "gone"), ("far/file", "text")]);
    scratch.git("work", &["push", "--quiet"]);
    scratch.git("origin.git", &["config", "uploadpack.allowFilter", "true"]);
    std::fs::remove_dir_all(scratch.path("work")).unwrap();
    let url = format!("file://{}", scratch.path("origin.git").display());
    scratch.git("", &[&["clone", "--quiet", &url, "work"], flags].concat());
    scratch
}

#[test]
fn sha256_works() {
    gate_works(&project_made_with(&["--object-format=sha256"]));
}

#[test]
#[ignore = "needs git 2.45; run scripts/test"]
fn reftable_works() {
    gate_works(&project_made_with(&["--ref-format=reftable"]));
}

#[test]
fn a_shallow_clone_works() {
    gate_works(&cloned_with(&["--depth=1", "--no-single-branch"]));
}

#[test]
fn partial_clones_work_and_check_fetches_what_it_must_read() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let scratch = cloned_with(&[filter]);
        gate_works(&scratch);
        assert_eq!(places(check(&scratch, &["--all"])), ["old:1", "d/a:1"]);
    }
}

#[test]
fn missing_blobs_are_fetched_together() {
    let scratch = cloned_with(&["--filter=blob:none", "--no-checkout"]);
    let files = || std::fs::read_dir(scratch.path("work/.git/objects/pack")).unwrap().count();
    let of_one_pack = files();
    assert_eq!(places(check(&scratch, &["--all"])), ["old:1"]);
    assert_eq!(files(), 2 * of_one_pack);
}

#[test]
fn the_hook_fetches_nothing() {
    let scratch = cloned_with(&["--filter=blob:none", "--sparse"]);
    scratch.autoforge("work", &["hook", "install"]).expect(0);
    let missing =
        || scratch.git("work", &["rev-list", "--objects", "--missing=print", "origin/main"]);
    let before = missing();
    scratch.git("", &["init", "--quiet", "--bare", "public.git"]);
    push(&scratch, &["../public.git", "main"]).expect(1).says("could not read object");
    assert_eq!(missing(), before);
}

#[test]
fn a_bare_repository_and_a_subfolder_work() {
    let scratch = project();
    scratch.commit("work", "Leak", &[("d/a", &token(1))]);
    scratch.git("work", &["push", "--quiet"]);
    for folder in ["origin.git", "work/d"] {
        assert_eq!(places(scratch.autoforge(folder, &["check", "--json", "--all"])), ["d/a:1"]);
    }
}

#[test]
fn settings_are_read_from_wherever_git_reads_them() {
    let allow = "[AutoForge \"gate\"]\n\tAllow-Paths = \"a\" ; a comment\n";
    for file in ["home/.config/git/config", "included", "work/.git/config.worktree"] {
        let scratch = project_with_hook();
        scratch.commit("work", "Leak", &[("a", &token(1))]);
        match file {
            "included" => scratch.git("work", &["config", "include.path", "../../included"]),
            _ => scratch.git("work", &["config", "extensions.worktreeConfig", "true"]),
        };
        is_refused(push(&scratch, &[]), "a:1");
        scratch.write(file, allow);
        assert_eq!(places(check(&scratch, &[])), NOTHING, "{file}");
        passes_silently(push(&scratch, &[]));
    }
    let scratch = project_with_hook();
    scratch.commit("work", "Leak", &[("a", &token(1))]);
    scratch.git("work", &["-c", "autoforge.gate.allow-paths=a", "push"]);
}

#[test]
fn a_git_folder_that_is_kept_elsewhere_works() {
    let scratch = project_with_hook();
    scratch.git("work", &["init", "--quiet", "--separate-git-dir", "../elsewhere.git"]);
    gate_works(&scratch);
    scratch.write("work/.autoforge.toml", "gate.allow-paths = ['d']");
    passes_silently(push(&scratch, &[]));
}

#[test]
fn an_author_whom_only_git_accepts_does_not_stop_the_walk() {
    let scratch = project();
    let leak = scratch.commit("work", "Leak", &[("a", &token(1))]);
    let tree = scratch.git("work", &["rev-parse", "HEAD^{tree}"]);
    let text = format!("tree {tree}\nparent {leak}\nauthor nobody\ncommitter nobody\n\nOld\n");
    scratch.write("commit", text);
    let odd = scratch.git("work", &["hash-object", "-wt", "commit", "--literally", "../commit"]);
    scratch.git("work", &["update-ref", "HEAD", &odd]);
    assert_eq!(places(check(&scratch, &[])), ["a:1"]);
}

#[test]
#[ignore = "needs git-lfs; run scripts/test"]
fn a_large_file_is_read_behind_its_pointer() {
    let scratch = project();
    scratch.provide("git-lfs");
    scratch.git("work", &["lfs", "install", "--local"]);
    scratch.git("work", &["lfs", "track", "*.sql"]);
    scratch.autoforge("work", &["hook", "install"]).expect(0);
    scratch.commit("work", "Dump", &[("dump.sql", &format!("\n\n\n\n{}", token(1)))]);
    assert!(scratch.git("work", &["show", "HEAD:dump.sql"]).contains("oid sha256:"));
    is_refused(push(&scratch, &[]), "dump.sql:5");
    assert!(!scratch.path("origin.git/lfs").exists());
}
