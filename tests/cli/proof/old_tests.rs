//! The old change's tests, laid over the replacement.

use super::*;
use crate::support::replan::{agent_runs, given};

const BOTH_PASS: [&str; 2] = ["tests/coupons.sh passed", "tests/refunds.sh passed"];

#[test]
fn an_agent_that_knows_no_new_field_and_keeps_the_behaviour_goes_through_in_one_run() {
    let project = shop(RUN_EACH, "cart refunds coupons; result");
    add_to_old(
        &project,
        &[("tests/broken.sh", "false\n"), ("tests/helpers.sh", "touch $ROOT/ran\n")],
    );
    let task = project.replan(&["--yes", "--json"]).expect(0).json();

    assert_eq!(old_tests(&task), [&["tests/broken.sh skipped"], &BOTH_PASS[..]].concat());
    assert_eq!(
        task["proof"]["old_tests"][0]["reason"],
        "it fails, and does not pass on the old head or the base"
    );
    assert_describes(
        &task,
        &["2 of 2 files passed, 1 skipped", "0 proven, 0 passing, 3 only claimed"],
    );
    assert_eq!((agent_runs(&project), &task["proof"]["audit"]), (1, &Value::Null));
    assert!(project.read("runs/context-1/old-tests/tests/helpers.sh").starts_with("touch"));
    assert!(!project.path("ran").exists(), "a support file was run");
    let status = project.autoforge("work", &["status", "task-cart"]).expect(0);
    status.says("2 of 2 files passed");
}

#[test]
fn a_failure_goes_back_with_its_output_even_if_the_agent_has_rewritten_the_test() {
    let agent = "if [ $run = 1 ]; then cart coupons; mkdir tests; commit tests/refunds.sh true
        else cart coupons refunds; fi; result";
    let project = shop(RUN_EACH, agent);
    let task = project.replan(&["--yes", "--json"]).expect(0).json();

    let problem = given(&project, 2, "request.json")["corrections"][0].to_string();
    assert!(problem.contains("tests/refunds.sh") && problem.contains("NO-REFUNDS"), "{problem}");
    assert_eq!(old_tests(&task), BOTH_PASS);
    assert!(!task["description"].as_str().unwrap().contains("NO-REFUNDS"));
    assert_eq!((exports_of(&project, "old"), exports_of(&project, "main")), (1, 0));
    assert_eq!(exports_of(&project, task["head"].as_str().unwrap()), 1);
}

#[test]
fn a_failure_that_remains_pauses_until_force_answers_that_pause() {
    let project = shop(RUN_EACH, "cart coupons; result");
    configure(&project, "replan.corrections", "0");
    project.replan(&["--manual"]).expect(3);
    let in_advance = ["--agent", "command", "--yes", "--force", "--json"];
    let paused = project.resume(&in_advance).expect(3).says("replan.proof is check").json();
    assert_eq!(old_tests(&paused), ["tests/coupons.sh passed", "tests/refunds.sh failed"]);
    assert!(paused["next"].as_str().unwrap().ends_with("--force"));
    project
        .resume(&["--yes"])
        .expect(3)
        .says("old tests fail, with no explanation: tests/refunds.sh");
    assert_unpublished(&project);

    let task = project.resume(&["--force", "--yes", "--json"]).expect(0).json();
    assert_describes(
        &task,
        &["Set aside to publish it:** old tests fail", "1 of 2 files passed, 1 failed"],
    );
    assert_eq!(agent_runs(&project), 1);
}

#[test]
fn an_explanation_is_published_and_must_be_of_an_old_test() {
    let agent = format!(
        "cart coupons; if [ $run = 1 ]; then {}; else {}; fi",
        explaining(&["tests/other.sh"]),
        explaining(&["old-tests/tests/refunds.sh", "tests/coupons.sh"])
    );
    let project = shop(RUN_EACH, &agent);
    let task =
        project.replan(&["--yes", "--json"]).expect(0).says("not a file under old-tests/").json();
    assert_eq!(old_tests(&task), ["tests/coupons.sh passed", "tests/refunds.sh explained"]);
    assert_describes(&task, &["- tests/refunds.sh: It was wrong.\n"]);
    assert!(!task["description"].as_str().unwrap().contains("tests/coupons.sh: It was"));
}

#[test]
fn a_reason_goes_through_the_gate() {
    let reason = json!({ "old_tests": [{ "path": "tests/refunds.sh", "reason": "fixes #9" }] });
    let project = shop(RUN_EACH, &format!("cart coupons; {}", result(reason)));
    configure(&project, "replan.corrections", "0");
    project.replan(&["--yes"]).expect(1).says("old_tests[0]");
}

#[test]
fn explaining_away_all_that_the_old_change_did_pauses() {
    let agent = format!("cart nothing; {}", explaining(&["tests/refunds.sh", "tests/coupons.sh"]));
    let project = shop(RUN_EACH, &agent);
    add_to_old(&project, &[("tests/always.sh", "true\n")]);
    project.replan(&["--yes"]).expect(3).says("fails every old test that the base fails too");
    assert_unpublished(&project);
}

#[test]
fn a_failure_is_tried_twice() {
    let project = shop(RUN_EACH, "cart refunds coupons; result");
    add_to_old(&project, &[("tests/flaky.sh", "test -e tried || { touch tried; false; }\n")]);
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_eq!((old_tests(&task)[1].as_str(), agent_runs(&project)), ("tests/flaky.sh passed", 1));
    assert_describes(&task, &["2 of 3 files passed, 1 flaky", "`tests/flaky.sh`: it is flaky"]);
}

#[test]
fn a_set_up_that_fails_on_the_old_head_is_tried_again_and_then_pauses() {
    let project = shop(RUN_EACH, "cart coupons; result");
    configure(&project, "replan.corrections", "0");
    let setup =
        "! grep -q floats cart.txt || { echo >> $ROOT/tries; [ $(wc -l < $ROOT/tries) -gt 3 ]; }";
    configure(&project, "validation.setup", setup);
    project.replan(&["--yes"]).expect(3).says("could not be run on the old head");
    project.resume(&["--yes"]).expect(3).says("no explanation: tests/refunds.sh");
    assert_unpublished(&project);
}

#[test]
fn a_base_that_has_moved_on_is_merged_with_the_old_changes_tests() {
    let project = shop(RUN_EACH, "cart refunds coupons; result");
    let test = |rate, more| format!("grep -q {rate} tax.txt &&\ntrue &&\n{more}\n");
    project.commit("work", "Tax it", &[("tax.txt", "ten"), ("tests/tax.sh", &test("ten", "true"))]);
    project.git("work", &["rebase", "--quiet", "main", "old"]);
    project.git("work", &["push", "--quiet", "--force", "origin", "old"]);
    add_to_old(&project, &[("tests/tax.sh", &test("ten", "grep -q coupons cart.txt"))]);
    project.commit(
        "work",
        "Raise it",
        &[("tax.txt", "twelve"), ("tests/tax.sh", &test("twelve", "true"))],
    );
    project.git("work", &["push", "--quiet", "origin", "main"]);
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_eq!(old_tests(&task), [&BOTH_PASS[..], &["tests/tax.sh passed"]].concat());
}

#[test]
fn a_test_that_hangs_costs_the_others_nothing() {
    let project = shop(&format!("{RUN_EACH}\ntimeout = '6s'"), "cart refunds coupons; result");
    add_to_old(
        &project,
        &[("tests/a-hang.sh", "if grep -q correct cart.txt; then sleep 600; fi\n")],
    );
    configure(&project, "replan.corrections", "0");
    let task = project.replan(&["--yes", "--json"]).expect(3).json();
    assert_eq!(old_tests(&task), [&["tests/a-hang.sh failed"], &BOTH_PASS[..]].concat());
}

#[test]
fn without_a_command_for_single_tests_the_validation_commands_run_them_all() {
    let all =
        r#"commands = ['for name in $(find . -path "./tests/*"); do sh $name || exit; done']"#;
    // A command that ignores its arguments is no better than none.
    for test in ["", "test = 'true'"] {
        let explained = explaining(&["tests/refunds.sh"]);
        let agent =
            format!("if [ $run = 1 ]; then cart neither; else cart coupons; fi; {explained}");
        let project = shop(&format!("{all}\n{test}"), &agent);
        let task = project.replan(&["--yes", "--json"]).expect(0).json();
        let problem = given(&project, 2, "request.json")["corrections"][0].to_string();
        assert!(problem.contains("tests/coupons.sh") && !problem.contains("refunds"), "{problem}");
        assert_eq!(old_tests(&task), ["tests/coupons.sh passed", "tests/refunds.sh explained"]);
        assert_describes(&task, &["only an exit status was seen"]);
    }
}

#[test]
fn with_no_command_at_all_nothing_stops_and_the_description_says_so() {
    let task = shop("", "cart nothing; result").replan(&["--yes", "--json"]).expect(0).json();
    assert_describes(&task, &["Validation:** no command is configured", "none was run, 2 skipped"]);
}

#[test]
fn files_are_never_laid_through_a_link_and_links_are_not_laid() {
    let agent = "ln -s $ROOT/outside tests; cart refunds coupons; result";
    let project = shop(RUN_EACH, agent);
    project.write("outside/refunds.sh", "untouched");
    project.git("work", &["switch", "--quiet", "old"]);
    std::os::unix::fs::symlink(project.path("cart.md"), project.path("work/tests/link.sh"))
        .unwrap();
    add_to_old(&project, &[("tests/$(touch pwned) 'a'.sh", "test ! -e pwned\n")]);

    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_eq!(
        old_tests(&task),
        [&["tests/$(touch pwned) 'a'.sh passed"], &BOTH_PASS[..]].concat()
    );
    assert_eq!(project.path("outside").read_dir().unwrap().count(), 1);
    assert_eq!(project.read("outside/refunds.sh"), "untouched");
    assert!(project.path("runs/context-1/old-tests/tests/link.sh").symlink_metadata().is_err());
}

#[test]
fn old_code_has_its_own_build_cache_which_gc_removes() {
    let project = shop(&format!("{RUN_EACH}\ncommands = ['true']"), "cart refunds coupons; result");
    add_to_old(
        &project,
        &[("tests/cache.sh", "! grep floats cart.txt || touch $AUTOFORGE_CACHE/planted\n")],
    );
    project.replan(&["--yes"]).expect(0);
    let exports = project.read("exports");
    let caches: Vec<_> = exports.lines().map(|line| line.split_once(' ').unwrap().1).collect();
    let [validation, old] = caches[..] else { panic!("{exports}") };
    let is_planted = |cache: &str| std::path::Path::new(cache).join("planted").exists();
    assert!(is_planted(old) && !is_planted(validation), "{exports}");
    project.autoforge("work", &["gc", "--force"]).expect(0);
    assert!(!is_planted(old));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs bwrap; run scripts/test"]
fn old_tests_run_in_the_sandbox() {
    let project = shop(RUN_EACH, "cart refunds coupons; result");
    crate::agents::confine(&project);
    configure(&project, "validation.setup", "true");
    let attempts = "touch $ROOT/work/planted $AUTOFORGE_CACHE/../planted; touch $ROOT/runs/tried\n";
    add_to_old(&project, &[("tests/a-write.sh", attempts)]);
    let task = project.replan(&["--yes", "--json"]).expect(0).json();

    assert_eq!(old_tests(&task), [&["tests/a-write.sh passed"], &BOTH_PASS[..]].concat());
    let planted =
        crate::support::run(project.command("", "find").args([".", "-name", "planted"]), "");
    assert!(project.path("runs/tried").exists() && planted.stdout.is_empty(), "{planted:?}");
}

#[test]
fn test_output_is_redacted() {
    let project = shop(RUN_EACH, "[ $run = 1 ] && cart coupons || cart coupons refunds; result");
    let leak = "printf '%s%s\\n' AKIA QZ3RT7YH2MXW5LPB; grep -q refunds cart.txt\n";
    add_to_old(&project, &[("tests/refunds.sh", leak)]);
    let ran = project.replan(&["--yes"]).expect(0);
    assert!(project.read("runs/prompt-2").contains("  | [redacted"));
    let shown = ran.stderr + &project.read("runs/prompt-2") + &json!(project.entries()).to_string();
    assert!(!shown.contains(&["AKIA", "QZ3RT7YH2MXW5LPB"].concat()));
}

#[test]
fn it_all_works_on_a_runner() {
    let agent = format!(
        "[ $run = 1 ] && cart coupons cents || cart coupons refunds cents; add_test cents; {}",
        naming(&["tests/cents.sh"])
    );
    let project = shop(RUN_EACH, &agent);
    configure(&project, "validation.runner", "env");
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert!(project.read("runs/prompt-2").contains("NO-REFUNDS"));
    assert_describes(&task, &["1 proven"]);
    assert_eq!(
        (old_tests(&task), checks(&task)),
        (BOTH_PASS.map(String::from).into(), vec!["passing"])
    );
}

#[test]
fn with_the_proof_off_nothing_is_run_and_older_releases_can_read_the_journal() {
    let project = shop(&format!("{RUN_EACH}\n[replan]\nproof = 'off'"), "cart nothing; result");
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_eq!(task["proof"], Value::Null);
    assert!(
        !project.path("exports").exists() && !project.path("runs/context-1/old-tests").exists()
    );
}

#[test]
fn a_replan_inside_a_run_is_proved_too() {
    let review = r#"block "{\"phase\": \"REVIEW\", \"status\": \"success\", \"findings\": [$1]}""#;
    let agent = format!(
        r#"review() {{ {review}; }}
        case $AUTOFORGE_PHASE-$run in
        IMPLEMENT-*) cart floats refunds; add_test refunds; result ;;
        REVIEW-2) review '{{"severity": "major", "text": "Floats lose cents"}}' ;;
        REVIEW-*) review ;;
        *-3) cart cents; result ;;
        *) cart cents refunds; result ;;
        esac"#
    );
    let project = shop(&format!("{RUN_EACH}\n[review]\nsoft-rounds = 1\nhard-rounds = 1"), &agent);
    let ran = project.autoforge("work", &["run", "../cart.md", "--yes", "--json"]).expect(0);
    let task = ran.says("the old test tests/refunds.sh").json();
    assert_eq!(
        (&task["stage"], old_tests(&task)),
        (&json!("ready"), vec!["tests/refunds.sh passed".into()])
    );
}
