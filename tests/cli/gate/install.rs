//! `hook install` and `hook uninstall`.

use super::fakes::token;
use super::project;
use super::push::{is_refused, passes_silently, project_with_hook, push};
use crate::support::{Ran, Scratch, run};

const HOOK: &str = "work/.git/hooks/pre-push";

fn hook(scratch: &Scratch, action: &str) -> Ran {
    scratch.autoforge("work", &["hook", action])
}

#[test]
fn both_can_be_repeated() {
    let scratch = project_with_hook();
    let first = scratch.read(HOOK);
    hook(&scratch, "install").expect(0);
    assert_eq!(scratch.read(HOOK), first);
    hook(&scratch, "uninstall").expect(0).says("Removed");
    hook(&scratch, "uninstall").expect(0).says("not installed");
    assert!(!scratch.path(HOOK).exists());
}

#[test]
fn an_earlier_hook_keeps_its_input_arguments_and_status() {
    let scratch = project();
    scratch.script(HOOK, "{ echo \"$@\"; cat; } > ../seen\nexit \"$(cat ../status)\"");
    let original = scratch.read(HOOK);
    hook(&scratch, "install").expect(0).says("earlier hook");
    hook(&scratch, "install").expect(0);

    let old = scratch.git("work", &["rev-parse", "HEAD"]);
    let new = scratch.commit("work", "Clean", &[]);
    scratch.write("status", "7");
    push(&scratch, &[]).expect(1);
    let input = format!("refs/heads/main {new} refs/heads/main {old}\n");
    assert_eq!(scratch.read("seen"), format!("origin ../origin.git\n{input}"));
    run(scratch.command("work", scratch.path(HOOK)).args(["origin", "url"]), input).expect(7);

    scratch.write("status", "0");
    passes_silently(push(&scratch, &[]));
    passes_silently(push(&scratch, &[]));
    assert_eq!(scratch.read("seen"), "origin ../origin.git\n");
    scratch.commit("work", "Leak", &[("a", &token(1))]);
    is_refused(push(&scratch, &[]), "a:1");

    hook(&scratch, "uninstall").expect(0);
    hook(&scratch, "uninstall").expect(0);
    assert_eq!(scratch.read(HOOK), original);
}

#[test]
fn a_linked_hook_still_sees_its_own_name() {
    let scratch = project();
    scratch.script("work/.git/dispatch", "basename \"$0\" > ../seen");
    std::os::unix::fs::symlink("../dispatch", scratch.path(HOOK)).unwrap();
    hook(&scratch, "install").expect(0);
    passes_silently(push(&scratch, &["origin", "main:x"]));
    assert_eq!(scratch.read("seen"), "pre-push\n");
    hook(&scratch, "uninstall").expect(0);
    assert!(scratch.path(HOOK).is_symlink());
}

#[test]
fn a_dispatcher_still_finds_the_parts_beside_it() {
    let scratch = project();
    scratch.script(HOOK, r#"for part in "$0".d/*; do [ ! -x "$part" ] || "$part" || exit; done"#);
    scratch.script(format!("{HOOK}.d/lint"), "echo lint fails; exit 1");
    hook(&scratch, "install").expect(0);
    push(&scratch, &["origin", "main:x"]).expect(1).says("lint fails");
}

#[test]
fn a_hook_that_cannot_keep_its_name_is_not_changed() {
    for text in [
        "#!/bin/bash\nrun-parts \"${BASH_SOURCE[0]}.d\"\n",
        "#!/usr/bin/env python3\ndispatch(os.path.basename(sys.argv[0]))\n",
    ] {
        let scratch = project();
        scratch.write(HOOK, text);
        hook(&scratch, "install").expect(3).says("depends on its file name");
        assert_eq!(scratch.read(HOOK), text);
    }
}

#[test]
fn the_lines_for_a_script_that_reads_stdin_leave_it_that_input() {
    let (scratch, theirs) = (project(), "while read -r ref rest; do echo \"saw $ref\"; done");
    scratch.git("work", &["config", "core.hooksPath", "hooks"]);
    scratch.script("work/hooks/pre-push", theirs);
    scratch.commit("work", "Add hooks", &[]);
    let lines = hook(&scratch, "install").expect(3).stdout;
    scratch.script("work/hooks/pre-push", &(lines + theirs));
    push(&scratch, &[]).expect(0).says("saw refs/heads/main");
    scratch.commit("work", "Leak", &[("a", &token(1))]);
    is_refused(push(&scratch, &[]), "a:1");
    scratch.autoforge("work", &["hook", "install", "--validate"]).expect(3).says("--validate");
}

#[test]
fn a_second_foreign_hook_overwrites_nothing() {
    let scratch = project();
    scratch.script(HOOK, "echo first");
    hook(&scratch, "install").expect(0);
    scratch.script(HOOK, "echo second");
    hook(&scratch, "install").expect(2).says("two different hooks");
    assert!(scratch.read(HOOK).contains("second"));
    assert!(scratch.read(format!("{HOOK}.before-autoforge")).contains("first"));
}

#[test]
fn the_hooks_path_is_used() {
    for path in ["~/my hooks", "../shared"] {
        let scratch = project();
        scratch.git("work", &["config", "core.hooksPath", path]);
        scratch.commit("work", "Leak", &[("d/a", &token(1))]);
        scratch.autoforge("work/d", &["hook", "install"]).expect(0);
        is_refused(push(&scratch, &[]), "d/a:1");
        assert!(!scratch.path(HOOK).exists());
        scratch.git("work", &["config", "core.hooksPath", "/dev/null"]);
        hook(&scratch, "install").expect(4).says("core.hooksPath");
    }
}

#[test]
fn our_own_hook_stays_ours_once_it_is_committed() {
    let scratch = project();
    scratch.git("work", &["config", "core.hooksPath", "hooks"]);
    hook(&scratch, "install").expect(0);
    scratch.commit("work", "Share the hook", &[]);
    hook(&scratch, "install").expect(0);
    hook(&scratch, "uninstall").expect(0).says("Removed");
}

#[test]
fn a_managed_hook_is_not_changed_and_the_lines_are_printed() {
    for (folder, text, file) in [
        (".husky/_", ". \"$(dirname \"$0\")/h\"", ".husky/pre-push"),
        ("tracked", "make lint", "tracked/pre-push"),
    ] {
        let scratch = project();
        scratch.git("work", &["config", "core.hooksPath", folder]);
        let path = scratch.script(format!("work/{folder}/pre-push"), text);
        scratch.commit("work", "Add hooks", &[]);
        let asked =
            hook(&scratch, "install").expect(3).says("git autoforge hook pre-push").says(file);
        assert_eq!(scratch.read(&path), format!("#!/bin/sh\n{text}\n"));

        scratch.write(format!("work/{file}"), asked.stdout);
        hook(&scratch, "install").expect(0).says("already runs the gate");
        hook(&scratch, "uninstall").expect(3).says(file);
    }
}

#[test]
fn a_tracked_hook_is_not_changed_behind_a_linked_folder_too() {
    let scratch = project();
    scratch.script("work/hooks/pre-push", "make lint");
    scratch.commit("work", "Add hooks", &[]);
    std::fs::remove_dir_all(scratch.path("work/.git/hooks")).unwrap();
    std::os::unix::fs::symlink("../hooks", scratch.path("work/.git/hooks")).unwrap();
    hook(&scratch, "install").expect(3);
    assert_eq!(scratch.git("work", &["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs pre-commit; run scripts/test"]
fn both_hooks_survive_a_later_pre_commit_install() {
    let scratch = project();
    scratch.provide("pre-commit");
    scratch.script(HOOK, "echo earlier hook ran");
    hook(&scratch, "install").expect(0);
    scratch.commit("work", "Configure", &[(".pre-commit-config.yaml", "repos: []")]);
    run(scratch.command("work", "pre-commit").args(["install", "-t", "pre-push"]), "").expect(0);
    push(&scratch, &[]).expect(0).says("earlier hook ran");
    scratch.commit("work", "Leak", &[("a", &token(1))]);
    is_refused(push(&scratch, &[]), "a:1");

    hook(&scratch, "install").expect(0);
    hook(&scratch, "uninstall").expect(0).says("Removed");
    push(&scratch, &[]).expect(0).says("earlier hook ran");
}

#[test]
fn a_hook_whose_program_moved_looks_on_the_path_and_else_refuses() {
    let scratch = project_with_hook();
    let script = scratch.read(HOOK).replace(crate::support::AUTOFORGE, "/moved/away");
    scratch.script(HOOK, &script);
    passes_silently(push(&scratch, &["origin", "main:x"]));
    std::fs::remove_file(scratch.path("bin/git-autoforge")).unwrap();
    let mut hook = scratch.command("work", scratch.path(HOOK));
    run(hook.env("PATH", scratch.path("bin")), "").expect(1).says("was not checked");
}

#[test]
#[ignore = "needs pre-commit; run scripts/test"]
fn the_pre_commit_framework_runs_the_shipped_hook() {
    let scratch = project();
    scratch.provide("pre-commit");
    scratch.init("plugin");
    let manifest = include_str!("../../../.pre-commit-hooks.yaml");
    let rev = scratch.commit("plugin", "Ship", &[(".pre-commit-hooks.yaml", manifest)]);
    let repo = scratch.path("plugin");
    let config =
        format!("repos: [{{repo: {repo:?}, rev: '{rev}', hooks: [id: autoforge-system]}}]");
    scratch.commit("work", "Configure", &[(".pre-commit-config.yaml", &config)]);
    run(scratch.command("work", "pre-commit").args(["install", "-t", "pre-push"]), "").expect(0);

    push(&scratch, &[]).expect(0).says("Passed");
    scratch.commit("work", "Leak", &[("a", &token(1))]);
    is_refused(push(&scratch, &[]), "a:1");
    is_refused(push(&scratch, &["origin", "HEAD:x"]), "a:1");
}
