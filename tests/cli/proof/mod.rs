//! The checks between validation and publishing.

mod audit;
mod copies;
mod cost;
mod github;
mod kills;
mod ledger;
mod old_tests;
mod runners;

use serde_json::{Value, json};

use crate::support::replan::Project;

const FINDINGS: [&str; 3] = ["R1-F1", "R1-F2", "R2-F1"];
const RUN_EACH: &str = r#"test = 'for name; do sh "$name" || exit; done'"#;

/// A cart has a feature if its file has the word, and a test looks for one word.
const FUNCTIONS: &str = r#"
cart() { commit cart.txt "correct $*"; }
add_test() { mkdir -p tests; commit "tests/$1.sh" "grep -q $1 cart.txt"; }
"#;

/// Each export notes its commit and its cache in `$ROOT/exports`.
fn settings(more: &str) -> String {
    let note = r#"case $PWD in */export) echo "$(git rev-parse HEAD) $AUTOFORGE_CACHE" >> $ROOT/exports; esac"#;
    format!("[validation]\nsetup = ['{note}']\n{more}\n")
}

/// A project whose old branch has the features `refunds` and `coupons`, with a test of each.
fn shop(more_settings: &str, agent: &str) -> Project {
    let mut project =
        Project::with_settings(&settings(more_settings), &format!("{FUNCTIONS}{agent}"));
    let root = project.path("");
    project.scratch.set_env("ROOT", root.to_str().unwrap());
    add_to_old(
        &project,
        &[
            ("cart.txt", "floats refunds coupons\n"),
            ("tests/refunds.sh", "grep -q refunds cart.txt || { echo NO-REFUNDS; exit 1; }\n"),
            ("tests/coupons.sh", "grep -q coupons cart.txt\n"),
        ],
    );
    project
}

fn add_to_old(project: &Project, files: &[(&str, &str)]) {
    project.git("work", &["switch", "--quiet", "old"]);
    project.commit("work", "Address the review", files);
    project.git("work", &["switch", "--quiet", "main"]);
    project.git("work", &["push", "--quiet", "origin", "old"]);
}

fn configure(project: &Project, key: &str, value: &str) {
    project.git("", &["config", "--global", &format!("autoforge.{key}"), value]);
}

fn row(findings: &[&str], disposition: &str, tests: &[&str]) -> Value {
    json!({
        "constraint": "Count in cents", "category": "money", "findings": findings,
        "disposition": disposition, "evidence": "see the code", "tests": tests,
    })
}

/// The agent's command that answers with these fields, and as many constraints as ledger rows.
fn result(mut fields: Value) -> String {
    if let Some(rows) = fields["ledger"].as_array().map(Vec::len) {
        fields["unique_failure_constraints"] = json!(rows);
    }
    let text = fields.to_string();
    format!("result {}", shlex::try_quote(&text[1..text.len() - 1]).unwrap())
}

/// An answer whose one ledger row says that these tests cover every finding.
fn naming(tests: &[&str]) -> String {
    result(json!({ "ledger": [row(&FINDINGS, "covered_by_test", tests)] }))
}

fn explaining(paths: &[&str]) -> String {
    let rows: Vec<_> =
        paths.iter().map(|path| json!({ "path": path, "reason": "It was wrong." })).collect();
    result(json!({ "old_tests": rows }))
}

/// Such as "tests/a.sh passed".
fn old_tests(task: &Value) -> Vec<String> {
    let tests = task["proof"]["old_tests"].as_array().unwrap_or_else(|| panic!("{task:#}")).iter();
    tests
        .map(|it| format!("{} {}", it["path"].as_str().unwrap(), it["result"].as_str().unwrap()))
        .collect()
}

fn checks(task: &Value) -> Vec<&str> {
    let rows = task["proof"]["ledger"].as_array().unwrap_or_else(|| panic!("{task:#}")).iter();
    rows.map(|row| row["check"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_describes(task: &Value, parts: &[&str]) {
    let description = task["description"].as_str().unwrap();
    for part in parts {
        assert!(description.contains(part), "{part:?} is missing from\n{description}");
    }
}

fn exports_of(project: &Project, revision: &str) -> usize {
    let commit = project.git("work", &["rev-parse", revision]);
    project.read("exports").lines().filter(|line| line.starts_with(&commit)).count()
}

#[track_caller]
fn assert_unpublished(project: &Project) {
    assert_eq!(project.published(), [""; 0]);
}
