//! Rulings and undoing on plain git.

use super::fake_credential;
use crate::support::replan::{DESIGNER, FINDINGS, Project, TASK, given, user_state};

#[test]
fn a_ruling_on_a_file_follows_its_finding_to_the_replans_task() {
    let project = Project::new("work; result");
    let findings = |args: &[&str]| project.autoforge("work", &[&["findings"], args].concat());
    findings(&["old"]).expect(0).says("old has no findings");
    let in_file =
        |args: &[&str]| findings(&[&["old", "--findings", "../findings.md"], args].concat());
    in_file(&["--defer", "R1-F1,R9-F9"]).expect(2).says("no such finding in old: R9-F9");
    for bad in [
        &["--dismiss", "R1-F2"][..],
        &["--add", " "],
        &["--restore", "R1-F2", "--reason", "x"],
        &["--defer", "R1-F1", "--add", "x"],
    ] {
        in_file(bad).expect(2);
    }
    assert_eq!(project.git("work", &["for-each-ref", "refs/notes"]), "");

    in_file(&["--dismiss", "R1-F2", "--reason", "It cannot be empty"]).expect(0);
    in_file(&["--dismiss", "R1-F2", "--reason", "It cannot be empty"]).expect(0).says("already");
    let saved_on_windows = FINDINGS.replace("- Floats", "- New\n- Floats").replace('\n', "\r\n");
    project.write("findings.md", format!("\u{feff}{saved_on_windows}"));
    project.replan(&[]).expect(3);
    assert_eq!(given(&project, 1, "findings.json").as_array().unwrap().len(), 3);
    assert_eq!(
        findings(&[TASK]).expect(0).stdout,
        "R1-F1\t\t\t\tNew\t\nR1-F2\t\t\t\tFloats lose cents\t\n\
         R1-F3\tdismissed\t\t\tAn empty cart crashes\tIt cannot be empty\nR2-F1\t\t\t\tRounded twice\t\n"
    );
    project.resume(&["--yes"]).expect(0).says("R1-F3 dismissed: An empty cart crashes");
    findings(&[TASK]).expect(0).says("A1-R1-F3\tdismissed");
}

#[test]
fn undoing_changes_no_branch_and_ends_the_hooks_warning() {
    let project = Project::new("work; result");
    project.replan(&["--yes"]).expect(0);
    project.autoforge("work", &["hook", "install"]).expect(0);
    let push = |message| {
        project.git("work", &["switch", "--quiet", "old"]);
        project.commit("work", message, &[]);
        project.try_git("work", &["push", "origin", "old"]).expect(0).stderr
    };
    assert!(push("Before").contains("was superseded"));

    let branches = || (user_state(&project, "work"), project.git("remote.git", &["for-each-ref"]));
    let before = branches();
    project
        .autoforge("work", &["replan", "--undo", "--yes"])
        .expect(0)
        .says("no longer replaces old");
    assert_eq!(branches(), before);
    assert!(!push("After").contains("superseded"));
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    assert_eq!((&task["execution_attempt"], &task["escalation_count"]), (&2.into(), &1.into()));
}

#[test]
fn a_reason_is_redacted_and_reaches_reworked_work_but_no_design() {
    let project = Project::new(DESIGNER);
    project.git("", &["config", "--global", "autoforge.replan.design", "on"]);
    let (key, rule) = (fake_credential(), ["findings", "old", "--findings", "../findings.md"]);
    let reason = format!("Only a test uses {key}");
    let dismiss = [&rule[..], &["--dismiss", "R1-F1", "--reason", &reason]].concat();
    project.autoforge("work", &dismiss).expect(0);
    project.replan(&[]).expect(3);
    assert!(!project.read("runs/prompt-1").contains("Only a test"));
    assert!(!project.path("runs/context-1/rulings.json").exists());
    assert!(project.read("runs/prompt-2").contains("Reason: Only a test uses [redacted"));

    project.autoforge("work", &["findings", TASK, "--defer", "R2-F1"]).expect(0);
    let done = project.resume(&["--guidance", "Leave the rounding", "--yes"]).expect(0);
    assert!(!done.says("R2-F1 deferred: Rounded twice").stdout.contains(&key));
    assert_eq!(given(&project, 3, "findings.json").as_array().unwrap().len(), 1);
}

#[test]
fn with_no_forge_a_follow_up_is_printed() {
    let project = Project::new("false");
    let defer = ["findings", "old", "--findings", "../findings.md", "--defer", "R1", "--follow-up"];
    let printed = project.autoforge("work", &defer).expect(0).stdout;
    insta::assert_snapshot!(printed, @"
    R1-F1 deferred: Floats lose cents
    R1-F2 deferred: An empty cart crashes

    Findings deferred in the review of old

    These findings on old were left for another change:

    - R1-F1: Floats lose cents
    - R1-F2: An empty cart crashes
    ");
}
