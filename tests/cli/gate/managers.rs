//! The gate under the real lefthook, husky and pre-commit.

use super::fakes::token;
use super::project;
use super::push::push;
use crate::support::{Ran, Scratch, run};

fn managed_by(program: &str, args: &[&str], files: &[(&str, &str)]) -> Scratch {
    let scratch = project();
    scratch.provide(program);
    scratch.commit("work", "Configure", files);
    run(scratch.command("work", program).args(args), "").expect(0);
    scratch
}

fn install(scratch: &Scratch) -> Ran {
    scratch.autoforge("work", &["hook", "install"])
}

fn doctor(scratch: &Scratch) -> String {
    let report = scratch.autoforge("work", &["doctor", "--json"]).json();
    let mut checks = report["checks"].as_array().unwrap().iter();
    let hook = checks.find(|check| check["name"] == "hook").unwrap();
    let said =
        format!("{}: {}", hook["status"].as_str().unwrap(), hook["detail"].as_str().unwrap());
    said.replace(scratch.path("").to_str().unwrap(), "")
}

/// Each of these pushes gets past a manager that looks only at the checked-out branch or one ref.
#[track_caller]
fn assert_whole_gate(scratch: &Scratch) {
    install(scratch).expect(0);
    assert_eq!(doctor(scratch), "ok: the gate runs before each push");
    scratch.commit("work", "Add the gate", &[]);
    push(scratch, &[]).expect(0);
    let is_refused = |refs: &[&str]| {
        push(scratch, &[&["origin"], refs].concat()).expect(1).says("a credential");
    };
    scratch.git("work", &["tag", "-m", &token(1), "v1"]);
    is_refused(&["v1"]);
    scratch.commit("work", "Leak", &[("a", &token(2))]);
    scratch.git("work", &["revert", "--no-edit", "HEAD"]);
    is_refused(&["main"]);
    scratch.git("work", &["branch", "other"]);
    scratch.git("work", &["reset", "--hard", "origin/main"]);
    is_refused(&["other"]);
    scratch.commit("work", "Clean", &[("b", "text")]);
    is_refused(&["main", "other"]);
}

#[test]
#[ignore = "needs lefthook; run scripts/test"]
fn lefthook_runs_it_as_a_script() {
    let as_command = "pre-push:\n  commands:\n    autoforge:\n      \
        run: git autoforge hook pre-push {1} {2}\n      use_stdin: true\n";
    let scratch = managed_by("lefthook", &["install"], &[("lefthook.yml", as_command)]);
    insta::assert_snapshot!(doctor(&scratch), @"warning: some pushes skip the gate: lefthook skips a command when the checked-out branch changes no file");
    scratch.write("work/lefthook.yml", install(&scratch).expect(3).stdout);
    assert_whole_gate(&scratch);

    scratch.autoforge("work", &["hook", "uninstall"]).expect(3).says("lefthook.yml");
}

#[test]
#[ignore = "needs husky; run scripts/test"]
fn husky_runs_it_first() {
    let (theirs, file) = ("cat >/dev/null\n", ".husky/pre-push");
    let too_late = format!("{theirs}git autoforge hook pre-push \"$@\" || exit\n");
    let scratch = managed_by("husky", &[], &[(file, &too_late)]);
    insta::assert_snapshot!(doctor(&scratch), @"warning: some pushes skip the gate: a command before it in the hook can use up git's list of refs");
    scratch.write(format!("work/{file}"), install(&scratch).expect(3).stdout + theirs);
    assert_whole_gate(&scratch);

    scratch.git("work", &["worktree", "add", "--quiet", "../linked"]);
    insta::assert_snapshot!(doctor(&scratch), @"warning: some pushes skip the gate: the worktree linked has no .husky/_/pre-push");
}

#[test]
#[ignore = "needs pre-commit; run scripts/test"]
fn pre_commit_runs_it_before_its_own_hooks() {
    let config = "repos: [{repo: local, hooks: [{id: autoforge, name: gate, language: system, \
        entry: git autoforge hook pre-push, pass_filenames: false, always_run: true, stages: [pre-push]}]}]";
    let files = [(".pre-commit-config.yaml", config)];
    let scratch = managed_by("pre-commit", &["install", "-t", "pre-push"], &files);
    insta::assert_snapshot!(doctor(&scratch), @"warning: some pushes skip the gate: pre-commit tells it of one ref in each push, and of no tag");
    assert_whole_gate(&scratch);
}
