//! The tests that a ledger names.

use super::*;
use crate::support::replan::{agent_runs, given};

const HONEST: &str = "cart refunds coupons cents; add_test cents";

fn answering(rows: &[Value]) -> String {
    format!("{HONEST}; {}", result(json!({ "ledger": rows })))
}

fn twice(first: &str, then: &str) -> String {
    format!("{HONEST}; if [ $run = 1 ]; then {first}; else {then}; fi")
}

#[test]
fn one_test_proves_one_finding_and_only_by_failing_in_the_old_code() {
    let more = "commit tests/missing.sh 'grep -q cents cart.txt || no-such-program'";
    let rows = [
        row(&["R1-F1", "R1-F2"], "covered_by_test", &["tests/cents.sh"]),
        row(&["R2-F1"], "covered_by_test", &["tests/missing.sh"]),
    ];
    let project =
        shop(RUN_EACH, &format!("{HONEST}; {more}; {}", result(json!({ "ledger": rows }))));
    let task = project.replan(&["--yes", "--json"]).expect(0).json();

    assert_eq!(checks(&task), ["passing", "passing"]);
    let finding = |id, check, test, reason: Option<&str>| json!({ "id": id, "check": check, "test": test, "reason": reason });
    let findings = [
        finding(
            "R1-F1",
            "passing",
            "tests/cents.sh",
            Some("its test proves R1-F2, and one test proves one finding"),
        ),
        finding("R1-F2", "proven", "tests/cents.sh", None),
        finding(
            "R2-F1",
            "passing",
            "tests/missing.sh",
            Some("on the reviewed code it does not load or compile"),
        ),
    ];
    assert_eq!(task["proof"]["findings"], json!(findings));
    assert_describes(
        &task,
        &["1 proven, 2 passing, 0 only claimed", task["head"].as_str().unwrap()],
    );
    assert_eq!(exports_of(&project, "old"), 1);
    assert_eq!(exports_of(&project, task["head"].as_str().unwrap()), 1);
}

#[test]
fn a_base_that_has_not_moved_has_resolved_nothing() {
    let answer = |disposition| result(json!({ "ledger": [row(&FINDINGS, disposition, &[])] }));
    let project =
        shop("", &twice(&answer("resolved_by_repository_change"), &answer("done_without_test")));
    let task = project.replan(&["--yes", "--json"]).expect(0).says("the base has not moved").json();
    assert_describes(
        &task,
        &["**Done without test:**", "only the old change touches:\n\n- `tests/coupons.sh`"],
    );
}

#[test]
fn a_test_that_does_not_exist_or_fails_is_sent_back_and_in_the_end_rejected() {
    let agent = format!(
        "add_test magic; {}",
        twice(&naming(&["tests/none.sh"]), &naming(&["tests/magic.sh"]))
    );
    let project = shop(&format!("{RUN_EACH}\n[replan]\ncorrections = 1"), &agent);
    let ran = project.replan(&["--yes"]).expect(1);
    ran.says(r#""tests/none.sh" does not"#).says(r#""tests/magic.sh" does not"#);
    assert_unpublished(&project);
}

#[test]
fn evidence_that_names_only_test_files_which_do_not_exist_is_sent_back() {
    let citing = |evidence| {
        let mut row = row(&FINDINGS, "covered_by_test", &[]);
        row["evidence"] = json!(evidence);
        result(json!({ "ledger": [row] }))
    };
    let project =
        shop("", &twice(&citing("tests/test_all.py::test_it"), &citing("old/tests/cents.sh")));
    let task =
        project.replan(&["--yes", "--json"]).expect(0).says("names tests/test_all.py").json();
    assert_eq!((checks(&task), agent_runs(&project)), (vec!["claimed"], 2));
}

#[test]
fn a_name_is_one_argument_and_never_an_option() {
    let name = "a b; touch $ROOT/pwned $(touch $ROOT/pwned) *";
    let test =
        r#"test = 'printf "%s %s\n" $# "$1" >> $ROOT/names; [ "$1" != autoforge_no_such_test ]'"#;
    let project = shop(test, &twice(&naming(&["--help"]), &naming(&[name])));
    project.replan(&["--yes"]).expect(0).says("would be taken for an option");
    let names = project.read("names");
    assert!(names.contains(&format!("1 {name}\n")) && !names.contains("--help"), "{names}");
    assert!(!project.path("pwned").exists());
}

#[test]
fn names_are_only_claimed_where_nothing_can_run_them() {
    for test in ["", "test = 'true'"] {
        let project = shop(test, &format!("{HONEST}; {}", naming(&["no such test"])));
        let task = project.replan(&["--yes", "--json"]).expect(0).json();
        assert_eq!(checks(&task), ["claimed"], "{test}");
    }
}

#[test]
fn results_on_the_old_code_are_kept_while_the_tests_are_unchanged() {
    let agent = format!(
        "case $run in
        1) cart cents; add_test cents ;;
        2) cart cents coupons ;;
        3) cart cents coupons refunds; commit tests/cents.sh 'grep -q coupons cart.txt' ;;
        esac; {}",
        naming(&["tests/cents.sh"])
    );
    let project = shop(RUN_EACH, &agent);
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_eq!((exports_of(&project, "old"), checks(&task)), (2, vec!["passing"]));
}

#[test]
fn an_unresolved_row_pauses_and_an_overruled_one_must_cite_something() {
    let rows = |evidence| {
        let mut overruled = row(&["R1-F1", "R1-F2"], "overruled", &[]);
        overruled["evidence"] = json!(evidence);
        result(json!({ "ledger": [overruled, row(&["R2-F1"], "unresolved", &[])] }))
    };
    let project = shop("", &twice(&rows(""), &rows("Round 2")));
    project.replan(&["--yes"]).expect(3).says("left findings unresolved: R2-F1");
    assert!(given(&project, 2, "request.json")["corrections"][0].to_string().contains("must cite"));
    assert_unpublished(&project);
    let task = project.resume(&["--force", "--yes", "--json"]).expect(0).json();
    assert_describes(
        &task,
        &["2 only claimed, 1 unresolved", "publish it:** the agent left findings"],
    );
}

#[test]
fn require_pauses_for_a_finding_that_lacks_evidence() {
    let rows = [
        row(&["R1-F1", "R1-F2"], "covered_by_test", &["tests/cents.sh", "tests/correct.sh"]),
        row(&["R2-F1"], "prevented_by_design", &[]),
    ];
    let project = shop(
        &format!("{RUN_EACH}\n[replan]\nproof = 'require'"),
        &format!("add_test correct; {}", answering(&rows)),
    );
    let paused = project.replan(&["--yes"]).expect(3).says("replan.proof is require");
    paused.says("neither proven nor passed by an audit: R2-F1\n");
    configure(&project, "replan.proof", "check");
    project.resume(&["--yes"]).expect(0);
}

#[test]
fn a_person_fills_in_the_ledger_and_need_not_count_its_rows() {
    let project = shop(RUN_EACH, "false");
    let task = project.replan(&["--manual", "--json"]).expect(3).json();
    let worktree = task["worktree"].as_str().unwrap();
    project.commit(worktree, "Total the cart", &[("cart.txt", "correct refunds coupons\n")]);
    let file = format!("{worktree}/../result.json");
    let mut result: Value = project.read(&file).parse().unwrap();
    result["ledger"] = json!([row(&FINDINGS, "prevented_by_design", &[])]);
    result["pr_body"] = json!("By hand.");
    project.write(&file, result.to_string());
    project.resume(&[]).expect(3);
    // The row names the problem, and leaves out the paths that follow it.
    let status = project.autoforge("work", &["status", "--offline"]).expect(0);
    assert!(!status.says("fix these problems: the result's pr_title").stdout.contains("worktree"));

    result["pr_title"] = json!("Total the cart");
    project.write(&file, result.to_string());
    project.resume(&["--yes"]).expect(0).says(r#""unique_failure_constraints":1"#);
}
