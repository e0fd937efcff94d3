//! What `validate` runs, and what it reports.

use std::path::Path;

use serde_json::json;

use super::{configure, leftovers, project, report, validate};
use crate::support::run;

#[test]
fn each_command_gets_a_fresh_export_of_what_is_committed() {
    let scratch = project();
    scratch.write("repo/README", "not committed\n");
    scratch.write("repo/untracked", "");
    let check = "grep -q hello README && test ! -e untracked && test ! -e made && touch made";
    validate(&scratch, &[check, check]).expect(0).says("passed 2 commands");
    assert_eq!(scratch.read("repo/README"), "not committed\n");
    assert!(!scratch.path("repo/made").exists());
    assert!(leftovers(&scratch).is_empty());
}

#[test]
fn the_first_failure_stops_the_run() {
    let scratch = project();
    configure(&scratch, "repo", &["true", "echo oh no; exit 7", "touch ~/third"], "");
    let report = report(&scratch, 1);
    assert_eq!(report["commit"], scratch.git("repo", &["rev-parse", "HEAD"]));
    let runs = report["commands"].as_array().unwrap();
    let codes: Vec<_> = runs.iter().map(|run| json!([run["command"], run["exit_code"]])).collect();
    assert_eq!(codes, [json!(["true", 0]), json!(["echo oh no; exit 7", 7])]);
    assert_eq!(runs[1]["output"], "oh no");
    assert!(report["error"]["next"].as_str().unwrap().ends_with("--keep"));
    assert!(!scratch.path("home/third").exists());
}

#[test]
fn a_failure_shows_the_end_of_both_streams_made_harmless() {
    let scratch = project();
    let key = format!("AKIA{}", "Q7XK2MZP4WJ5RT3B");
    scratch.write("home/key", &key);
    let noisy =
        r"seq -f line%g 5000; cat ~/key; printf '\n\033[2J10%%\r99%%\n'; echo why >&2; false";
    let ran = validate(&scratch, &[noisy]).expect(1);
    let ran = ran.says("| line5000\n").says("| [redacted").says("| 99%\n").says("| why\n");
    assert!(!ran.stdout.contains("line100\n") && !ran.stdout.contains('\x1b'), "{}", ran.stdout);
    assert!(!format!("{ran:?}").contains(&key));
}

#[test]
fn a_failure_is_compared_with_the_base() {
    let scratch = project();
    let base = scratch.git("repo", &["rev-parse", "HEAD"]);
    scratch.git("repo", &["switch", "--quiet", "--create", "topic"]);
    scratch.commit("repo", "Break it", &[("bug", "")]);
    scratch.commit("repo", "Continue", &[]);
    validate(&scratch, &["test ! -e bug"]).expect(1).says("passes it: the failure is new");
    assert_eq!(
        report(&scratch, 1)["base"],
        json!({"branch": "main", "commit": base, "fails": false})
    );
    validate(&scratch, &["false"]).expect(1).says("fails it too");

    configure(&scratch, "repo", &["false"], "");
    let first_commit = scratch.autoforge("repo", &["validate", "main", "--json"]).expect(1).json();
    assert_eq!(first_commit["base"], json!(null));
}

#[test]
fn set_up_runs_once_and_each_command_starts_from_an_untouched_copy() {
    let scratch = project();
    let setup =
        r#"setup = ["echo one > deps", "echo two >> deps; echo x >> $AUTOFORGE_CACHE/runs"]"#;
    let count =
        |runs| format!("test $(cat deps | wc -l) = 2 -a $(wc -l < $AUTOFORGE_CACHE/runs) = {runs}");
    configure(&scratch, "repo", &[&(count(1) + " && echo three >> deps"), &count(1)], setup);
    report(&scratch, 0);
}

#[test]
fn a_failing_set_up_is_named_and_the_command_is_not_run() {
    let scratch = project();
    configure(&scratch, "repo", &["touch ~/ran"], r#"setup = ["printf 'no lockfile'; exit 3"]"#);
    let report = report(&scratch, 1);
    assert_eq!(report["commands"][0]["setup_failed"], true);
    assert_eq!(report["commands"][0]["output"], "no lockfile");
    assert!(report["error"]["message"].as_str().unwrap().starts_with("validation.setup failed"));
    scratch.autoforge("repo", &["validate"]).expect(1).says("s, in the set-up)\n");
    assert!(!scratch.path("home/ran").exists());
}

#[test]
fn keep_leaves_the_export_and_the_whole_output() {
    let scratch = project();
    let command = "echo first; echo second > /dev/stdout; echo built > artefact; false";
    configure(&scratch, "repo", &[command], "");
    let report = scratch.autoforge("repo", &["validate", "--keep", "--json"]).expect(1).json();
    let export = Path::new(report["commands"][0]["export"].as_str().unwrap());
    assert_eq!(scratch.read(export.join("artefact")), "built\n");
    assert_eq!(scratch.read(export.with_file_name("stdout")), "first\nsecond\n");
}

#[test]
fn no_commands_is_a_warning() {
    let ran = project().autoforge("repo", &["validate", "--json"]).expect(0);
    assert_eq!(ran.says("warning: no validation commands").json()["commands"], json!([]));
}

#[test]
fn what_is_not_a_commit_is_bad_usage() {
    let scratch = project();
    for name in ["nonesuch", "HEAD:README", "--all", ""] {
        let ran = scratch.autoforge("repo", &["validate", "--json", "--", name]).expect(2);
        assert!(ran.json()["error"]["message"].as_str().unwrap().contains("is not a commit"));
    }
}

#[test]
fn a_missing_program_and_a_signal_fail_as_in_a_shell() {
    let scratch = project();
    for (command, code) in [("no-such-program", 127), ("-x", 127), ("kill -KILL $$", 137)] {
        configure(&scratch, "repo", &[command], "");
        assert_eq!(report(&scratch, 1)["commands"][0]["exit_code"], code, "{command}");
    }
}

#[test]
fn it_works_as_the_gh_extension_from_a_subfolder_of_a_linked_worktree() {
    let scratch = project();
    scratch.git("repo", &["worktree", "add", "--quiet", "--detach", "../linked tree"]);
    scratch.commit("linked tree", "Add", &[("sub/file", "")]);
    configure(&scratch, "linked tree", &["test -e sub/file"], "");
    let mut extension = scratch.command("linked tree/sub", "gh-autoforge");
    run(extension.arg("validate"), "").expect(0).says("passed 1 command");
}
