//! The failure ledger, from the result to the description.

use super::text;
use crate::support::replan::{Project, SETTINGS};

fn agent_with(rows: &[String]) -> String {
    let (count, rows) = (rows.len(), rows.join(", "));
    format!(r#"work; result '"unique_failure_constraints": {count}, "ledger": [{rows}]'"#)
}

fn row(constraint: &str, findings: &str) -> String {
    format!(
        r#"{{"constraint": "{constraint}", "category": "money", "findings": {findings},
            "disposition": "prevented_by_design", "evidence": "integers"}}"#
    )
}

#[test]
fn it_is_journaled_and_shown_as_a_table() {
    let rows = [row("a | b\\n</details>", r#"["R1-F1", "R2-F1"]"#), row("c", r#"["R1-F2"]"#)];
    let project = Project::new(&agent_with(&rows));
    let task = project.replan(&["--yes", "--json"]).expect(0).json();

    let description = text(&task, "description");
    assert!(description.contains("Findings that are not proven:\n\n| Check | Constraint |"));
    let shown =
        "| a \\| b &lt;/details> (money) | R1-F1, R2-F1 | **Prevented by design:** integers |";
    assert!(description.contains(shown), "{description}");
    let checked = project.entries().into_iter().find(|it| it["event"] == "checked").unwrap();
    assert_eq!(checked["candidate"]["ledger"][1]["findings"][0], "R1-F2");
}

#[test]
fn it_is_cut_to_fit() {
    let rows =
        ["R1-F1", "R1-F2", "R2-F1"].map(|id| row(&"word ".repeat(6_000), &format!(r#"["{id}"]"#)));
    let task = Project::new(&agent_with(&rows)).replan(&["--yes", "--json"]).expect(0).json();

    let description = text(&task, "description");
    assert!(description.len() <= 65_536 && description.ends_with("-->\n"));
    assert!(description.contains("R1-F2") && !description.contains("R2-F1"));
    assert!(description.contains("are in the journal.\n"));
}

#[test]
fn it_can_be_required() {
    let settings = format!("{SETTINGS}[replan]\nledger = 'require'\ncorrections = 0\n");
    let project = Project::with_settings(&settings, "work; result");
    project.replan(&["--yes"]).expect(1).says("ledger is missing");
    project.assert_nothing_published();
}

#[test]
fn it_has_a_row_for_each_constraint_and_names_only_real_findings() {
    let rows = row("c", r#"["R1-F1", "R1-F2", "R2-F1", "R9-F9"]"#);
    let agent = format!(r#"work; result '"unique_failure_constraints": 2, "ledger": [{rows}]'"#);
    let project = Project::with_settings("[replan]\ncorrections = 0\n", &agent);
    let ran = project.replan(&["--yes"]).expect(1);
    ran.says("not in findings.json: R9-F9").says("but unique_failure_constraints is 2");
}
