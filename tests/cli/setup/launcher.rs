//! `gh autoforge`: the launcher, the release file, and the name in hints and help.

use std::path::Path;

use crate::support::replan::Project;
use crate::support::{AUTOFORGE, Ran, Scratch, run};

const LAUNCHER: &str = env!("CARGO_BIN_EXE_gh-autoforge");

/// Copied by a child, for the reason that `Scratch::script` gives.
fn copy(scratch: &Scratch, program: &str, to: &str) {
    std::fs::create_dir_all(scratch.path(to).parent().unwrap()).unwrap();
    run(scratch.command("", "cp").args([program, to]), "").expect(0);
}

fn start(scratch: &Scratch, program: &str, args: &[&str]) -> Ran {
    run(scratch.command("", scratch.path(program)).args(args), "")
}

#[test]
fn the_launcher_starts_the_program_beside_its_real_path_or_else_the_one_on_path() {
    let scratch = Scratch::new();
    copy(&scratch, LAUNCHER, "opt/gh-autoforge");
    scratch.provide_as("gh-autoforge", &scratch.path("opt/gh-autoforge"));
    start(&scratch, "bin/gh-autoforge", &["-h"]).expect(0).says("Usage: gh autoforge");

    scratch.script("opt/git-autoforge", r#"printf '[%s]' "$@"; exit 3"#);
    assert_eq!(start(&scratch, "bin/gh-autoforge", &["a b", ""]).expect(3).stdout, "[a b][]");

    scratch.write("opt/git-autoforge", "#!/no/such/shell\n");
    start(&scratch, "bin/gh-autoforge", &[]).expect(4).says("could not start");
}

#[test]
fn the_launcher_says_when_the_program_is_missing_and_never_starts_itself() {
    let scratch = Scratch::new();
    copy(&scratch, LAUNCHER, "opt/gh-autoforge");
    std::fs::remove_file(scratch.path("bin/git-autoforge")).unwrap();
    let is_missing = || {
        start(&scratch, "opt/gh-autoforge", &[]).expect(4).says("neither beside it nor on PATH");
    };
    is_missing();
    scratch.provide_as("git-autoforge", &scratch.path("opt/gh-autoforge"));
    is_missing();
    copy(&scratch, LAUNCHER, "opt/git-autoforge");
    is_missing();
}

#[test]
fn the_whole_program_knows_from_its_name_what_was_typed() {
    let scratch = Scratch::new();
    std::fs::remove_file(scratch.path("bin/git-autoforge")).unwrap();
    // The link that `install` makes, and a release file.
    for name in ["gh-autoforge", "gh-autoforge-linux-amd64"] {
        scratch.provide_as(name, Path::new(AUTOFORGE));
        start(&scratch, &format!("bin/{name}"), &["help", "gc"])
            .expect(0)
            .says("Usage: gh autoforge gc")
            .says("\n  gh autoforge gc --dry-run");
    }
    scratch.autoforge("", &["help", "gc"]).expect(0).says("\n  git autoforge gc --dry-run");
}

#[test]
fn only_hints_say_gh_autoforge() {
    let project = Project::new("work; result");
    let gh = |args: &[&str]| run(project.command("work", "gh-autoforge").args(args), "");
    let paused = gh(&Project::replan_arguments(&["--json"]))
        .expect(3)
        .says("hint: gh autoforge replan --continue");
    assert!(paused.json()["next"].as_str().unwrap().starts_with("git autoforge replan --continue"));
    gh(&["status", "--offline"]).expect(0).says("\tgit autoforge replan --continue");
    gh(&["log"]).expect(0).says("transcript: gh autoforge log --invocation");
    gh(&["doctor"]).says("fix: gh autoforge hook install");

    let stored = project.git("work", &["log", "--patch", "--glob=refs/notes/*"]);
    assert!(stored.contains("\"event\"") && !stored.contains("gh autoforge"), "{stored}");

    project.git("work", &["config", "autoforge.validation.commands", "git autoforge nothing"]);
    gh(&["validate"])
        .expect(1)
        .says("error: `git autoforge nothing` failed")
        .says("hint: gh autoforge validate");
}

#[test]
fn a_command_that_an_error_suggests_says_gh_autoforge() {
    let project = Project::new("echo I did it all");
    let arguments = Project::replan_arguments(&["--json"]);
    let failed = run(project.command("work", "gh-autoforge").args(arguments), "").expect(4);
    assert!(failed.stderr.contains("see `gh autoforge log --invocation "), "{}", failed.stderr);
    assert!(failed.json()["next"].as_str().unwrap().starts_with("git autoforge "), "{failed:?}");
}

#[test]
fn every_form_of_the_help_has_the_everyday_commands_first_and_the_file_tools_last() {
    let scratch = Scratch::new();
    for args in [&[][..], &["-h"], &["--help"], &["help"]] {
        let help = scratch.autoforge("", args).expect(0).stdout;
        assert!(help.contains("[COMMAND]\n\nGet a review to converge:\n  status "), "{help}");
        let (_, last) = help.split_once("\n\nFile tools for agents:\n  read ").expect(&help);
        assert!(last.contains("MCP\n\nOptions:\n") && !help.contains("supervise"), "{help}");
    }
}

#[test]
fn a_flag_for_recovery_is_everywhere_but_in_the_short_help() {
    let scratch = Scratch::new();
    scratch.autoforge("", &["manual", "man"]).expect(0);
    let resuming = &["--result", "--retry", "--take-over", "--force"][..];
    for (command, flags) in
        [("replan", resuming), ("split", resuming), ("run", resuming), ("sync", &["--force"])]
    {
        let help = |flag| scratch.autoforge("", &[command, flag]).expect(0).stdout;
        let (short, long) = (help("-h"), help("--help"));
        let page = scratch.read(format!("man/git-autoforge-{command}.1")).replace("\\-", "-");
        for flag in flags {
            assert!(!short.contains(flag), "{short}");
            assert!(long.contains(&format!("\n      {flag}")), "{long}");
            assert!(page.contains(&format!(".TP\n\\fB{flag}")), "{page}");
        }
    }
}
