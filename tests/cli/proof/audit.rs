//! A second agent's judgement.

use super::*;
use crate::support::replan::{agent_runs, given};

/// The auditor's command that finds all findings resolved but those that are `open`.
pub fn audit(open: &[&str], missing: &[&str]) -> String {
    let row =
        |id| json!({ "finding": id, "resolved": !open.contains(&id), "evidence": "I tried 0.1" });
    let answer = json!({ "phase": "AUDIT", "status": "success", "audit": FINDINGS.map(row), "missing": missing });
    format!("block {}", shlex::try_quote(&answer.to_string()).unwrap())
}

pub fn audited(settings: &str, agent: &str, auditor: &str) -> Project {
    let script = format!("case $AUTOFORGE_PHASE in AUDIT) {auditor} ;; *) {agent} ;; esac");
    let project = shop(settings, &script);
    configure(&project, "replan.audit", "on");
    project
}

#[test]
fn the_auditor_gets_the_claims_and_results_in_a_checkout_that_is_thrown_away() {
    let fields = json!({
        "ledger": [row(&FINDINGS, "covered_by_test", &["tests/cents.sh"])],
        "old_tests": [{ "path": "tests/refunds.sh", "reason": "Refunds are out of scope." }],
    });
    let agent = format!("cart cents coupons; add_test cents; {}", result(fields));
    let auditor = format!("git rev-parse HEAD > $ROOT/seen; cart spoilt; {}", audit(&[], &[]));
    let project = audited(RUN_EACH, &agent, &auditor);
    let task = project.replan(&["--yes", "--json"]).expect(0).json();

    assert_eq!(project.read("seen").trim(), task["head"]);
    assert_eq!(project.git("remote.git", &["rev-parse", &project.published()[0]]), task["head"]);
    let proof = given(&project, 2, "proof.json");
    assert_eq!(
        (&proof["findings"][2]["check"], &proof["old_tests"][1]["result"]),
        (&json!("proven"), &json!("explained"))
    );
    assert_eq!(proof["dropped_paths"], json!(["tests/coupons.sh", "tests/refunds.sh"]));
    assert!(project.read("runs/context-2/old.diff").contains("+floats refunds coupons"));
    let prompt = project.read("runs/prompt-2");
    assert!(prompt.contains("Floats lose cents") && prompt.contains("Refunds are out of scope."));
    assert_eq!(task["proof"]["audit"]["passed"], true);
    assert_describes(&task, &["a second agent judged 3 of 3 findings resolved"]);
}

#[test]
fn objections_go_back_to_the_agent_and_its_new_commit_is_audited_again() {
    let auditor = format!(
        "if [ $run = 2 ]; then {}; else {}; fi",
        audit(&["R1-F2"], &["No receipt"]),
        audit(&[], &[])
    );
    let project = audited("", "cart run $run; result", &auditor);
    project.replan(&["--yes"]).expect(0);
    let problems =
        json!(["the audit finds R1-F2 not resolved: I tried 0.1", "the audit objects: No receipt"]);
    assert_eq!(given(&project, 3, "request.json")["corrections"], problems);
    assert_eq!(agent_runs(&project), 4);
    let cart = format!("{}:cart.txt", project.published()[0]);
    assert_eq!(project.git("remote.git", &["show", &cart]), "correct run 3");
}

#[test]
fn an_objection_that_remains_pauses() {
    let project = audited(
        "[replan]\ncorrections = 0",
        "work; result",
        &audit(&["R1-F2"], &["No receipt, so it never fixes #9"]),
    );
    let paused = project.replan(&["--yes", "--json"]).expect(3).says("not resolved: R1-F2").json();
    assert_eq!(
        (&paused["stage"], &paused["proof"]["audit"]["passed"]),
        (&json!("accepted"), &json!(false))
    );
    assert_unpublished(&project);
    let task = project.resume(&["--force", "--yes", "--json"]).expect(0).json();
    assert_describes(
        &task,
        &["publish it:** the audit objects: No receipt", "2 of 3 findings resolved"],
    );
}

#[test]
fn an_audit_that_passes_answers_a_copy_explained_tests_and_require() {
    let code: String = (0..40).map(|number| format!("step {number}\n")).collect();
    let explained = explaining(&["tests/refunds.sh", "tests/coupons.sh"]);
    let agent = format!("cp $ROOT/code.txt .; work; {explained}");
    let project =
        audited(&format!("{RUN_EACH}\n[replan]\nproof = 'require'"), &agent, &audit(&[], &[]));
    project.write("code.txt", &code);
    add_to_old(&project, &[("code.txt", &code)]);
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_eq!(task["proof"]["copied"], 97);
    assert!(!task["description"].as_str().unwrap().contains("Set aside"));
}

#[test]
fn an_auditor_that_gives_no_judgement_pauses_with_its_words() {
    let partial = r#"block '{"phase": "AUDIT", "status": "success", "audit": []}'"#;
    for (auditor, why) in [(partial, "no row for R1-F1"), ("blocked", "contradicts itself")] {
        let project = audited("[replan]\ncorrections = 1", "work; result", auditor);
        project.replan(&["--yes"]).expect(3).says(why);
        let task = project.resume(&["--force", "--yes", "--json"]).expect(0).json();
        assert_eq!(task["proof"]["audit"]["passed"], false);
        assert!(task["proof"]["audit"]["unfinished"].as_str().unwrap().contains(why), "{task:#}");
        assert_describes(&task, &["it gave no judgement"]);
    }
}

#[test]
fn an_auditor_that_breaks_down_waits_and_can_be_turned_off() {
    let project = audited("", "work; result", "exit 1");
    let task = project.replan(&["--yes", "--json"]).expect(4).json();
    assert!(std::path::Path::new(task["worktree"].as_str().unwrap()).join("cart.txt").exists());
    configure(&project, "replan.audit", "off");
    project.resume(&["--yes"]).expect(0);
    assert_eq!(agent_runs(&project), 2);
}

#[test]
fn the_reviewer_audits_where_there_is_one() {
    let project = shop(
        "",
        &format!("if [ -n \"${{1-}}\" ]; then {}; else work; result; fi", audit(&[], &[])),
    );
    configure(
        &project,
        "reviewer.command",
        &format!("{} as-reviewer", project.path("agent").display()),
    );
    configure(&project, "reviewer.sandbox", "off");
    configure(&project, "replan.audit", "on");
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_eq!(task["proof"]["audit"]["passed"], true);
}

#[test]
fn a_person_who_checks_their_own_work_is_no_auditor() {
    let project = audited("", "false", "false");
    configure(&project, "replan.proof", "require");
    let task = project.replan(&["--manual", "--json"]).expect(3).json();
    let worktree = task["worktree"].as_str().unwrap();
    project.commit(worktree, "Total the cart", &[("cart.txt", "correct refunds coupons\n")]);
    let file = format!("{worktree}/../result.json");
    let mut result: Value = project.read(&file).parse().unwrap();
    (result["pr_title"], result["pr_body"]) = (json!("Total the cart"), json!("By hand."));
    project.write(&file, result.to_string());
    project.resume(&[]).expect(3).says("in the phase AUDIT: read the prompt, judge");

    let rows = FINDINGS.map(|id| json!({ "finding": id, "resolved": true, "evidence": "I know" }));
    let answer = json!({ "phase": "AUDIT", "status": "success", "audit": rows });
    project.write("audit.json", answer.to_string());
    let paused = project.resume(&["--result", "../audit.json", "--yes"]);
    paused.expect(3).says("neither proven nor passed by an audit");
    let task = project.resume(&["--force", "--yes", "--json"]).expect(0).json();
    assert_eq!(task["proof"]["audit"], Value::Null);
    assert_describes(&task, &["**Audit:** none; the author has checked their own work"]);
}
