//! `--keep`

use serde_json::json;

use crate::support::replan::{DESIGNER, Project, agent_runs, given};

const KEEP: [&str; 6] = ["--keep", "lib/", "--keep", "*.md", "--yes", "--json"];

/// The old branch also has a large `lib/tax.txt` by another author, and an edit to `docs/a.md`.
fn project(agent: &str) -> Project {
    let project = Project::new(agent);
    let tax: String = (0..60).map(|rate| format!("rate {rate}\n")).collect();
    project.git("work", &["switch", "--quiet", "old"]);
    project.commit(
        "work",
        "Add the tax",
        &[("lib/tax.txt", &tax), ("docs/a.md", "a\n\n\n\nold\n")],
    );
    project.git(
        "work",
        &["commit", "--quiet", "--amend", "--no-edit", "--author=Tax Author <tax@example.com>"],
    );
    project.git("work", &["switch", "--quiet", "main"]);
    project.git("work", &["push", "--quiet", "origin", "old"]);
    project
}

fn move_main(project: &Project, text: &str) {
    project.commit("work", "Edit the docs", &[("docs/a.md", text)]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
}

#[test]
fn kept_paths_are_credited_known_to_the_design_listed_and_no_copy() {
    let project = project(&format!("cat cart.txt lib/tax.txt >$RUNS/seen-$run; {DESIGNER}"));
    project.git("work", &["config", "autoforge.replan.design", "on"]);
    project.git("work", &["config", "autoforge.publish.signoff", "true"]);
    move_main(&project, "new\na\n");
    let task = project.replan(&KEEP).expect(0).json();

    for run in [1, 2] {
        assert!(project.read(format!("runs/seen-{run}")).starts_with("empty\nrate 0\n"));
        assert_eq!(
            given(&project, run, "request.json")["kept_paths"],
            json!(["docs/a.md", "lib/tax.txt"])
        );
        assert!(project.read(format!("runs/prompt-{run}")).contains("docs/a.md\nlib/tax.txt\n"));
    }
    let head = task["head"].as_str().unwrap();
    let kept = project.git("remote.git", &["log", "--format=%an: %B", &format!("main..{head}^")]);
    assert!(
        kept.starts_with("Tax Author: Keep docs/a.md, lib/tax.txt from the earlier attempt"),
        "{kept}"
    );
    assert!(kept.contains("Signed-off-by: "), "{kept}");
    assert_eq!(
        project.git("remote.git", &["show", &format!("{head}:docs/a.md")]),
        "new\na\n\n\n\nold"
    );
    assert_eq!(task["proof"]["copied"], 0);
    let description = task["description"].as_str().unwrap();
    assert!(description.contains(
        "**Kept from the old change**, and not built again: `docs/a.md`, `lib/tax.txt`."
    ));
}

#[test]
fn an_open_finding_in_a_kept_path_needs_an_answer() {
    let row = |disposition: &str| {
        format!(
            r#"result '"unique_failure_constraints": 1, "ledger": [{{"constraint": "Rates", "category": "",
               "findings": ["R1-F1"], "disposition": "{disposition}", "evidence": "See the issue"}}]'"#
        )
    };
    let (absent, overruled) = (row("not_applicable_to_new_design"), row("overruled"));
    let project =
        project(&format!("case $run in 1) work; result ;; 2) {absent} ;; *) {overruled} ;; esac"));
    project.write("findings.md", "- lib/tax.txt:3: This rate is wrong\n");
    project.replan(&KEEP).expect(0);
    for run in [2, 3] {
        let problem = given(&project, run, "request.json")["corrections"].to_string();
        assert!(problem.contains("R1-F1 is in lib/tax.txt, which was kept"), "{problem}");
    }
}

#[test]
fn what_cannot_be_kept_is_refused_before_any_work() {
    let project = project("work; result");
    project
        .replan(&["--keep", "lbi/"])
        .expect(2)
        .says("lbi matches no file of the change, which has");
    project.replan(&["--keep", "*"]).expect(2).says("nothing is left to build");
    project.replan(&["--keep", "a{"]).expect(2).says("--keep");
    project.replan(&["--keep", "lib", "--dry-run"]).expect(0).says("keep:     lib/tax.txt");
    project.git("work", &["config", "autoforge.gate.rules", "rate 59"]);
    project.replan(&["--keep", "lib"]).expect(1).says("does not pass the gate");
    move_main(&project, "a\n\n\n\nnew\n");
    project.replan(&["--keep", "docs"]).expect(1).says("it has conflicts in docs/a.md");
    assert_eq!((agent_runs(&project), project.entries().len()), (0, 0));
}

#[test]
fn a_worktree_that_is_made_again_after_a_change_of_base_has_the_kept_paths() {
    let project = project("work; result");
    project.git("work", &["switch", "--quiet", "--create", "parent"]);
    project.commit("work", "Add prices", &[("prices.txt", "1\n")]);
    project.git("work", &["push", "--quiet", "origin", "parent"]);
    project.git("work", &["switch", "--quiet", "main"]);
    project.replan(&["--base", "parent", "--keep", "lib/"]).expect(3);
    let squash = project.commit("work", "Add prices, squashed", &[("prices.txt", "1\n")]);
    project.git("work", &["push", "--quiet", "origin", "main", ":parent"]);
    let moved = project.resume(&["--json"]).says("the base has changed from parent to main").json();

    std::fs::remove_dir_all(moved["worktree"].as_str().unwrap()).unwrap();
    project.resume(&["--guidance", "Again.", "--yes"]).expect(0);
    let branch = &project.published()[0];
    assert_eq!(project.git("remote.git", &["rev-parse", &format!("{branch}~2")]), squash);
    assert!(
        project.git("remote.git", &["show", &format!("{branch}:lib/tax.txt")]).contains("rate")
    );
}
