//! Who is asked for a design, and how a person reviews or writes one.

use std::path::PathBuf;

use serde_json::Value;

use super::{fake_credential, text};
use crate::support::replan::{DESIGNER, Project, SETTINGS, given, phases_run, set_agent};
use crate::validate::live::{Live, Signal, install_linger};

const BOTH: [&str; 2] = ["DESIGN", "REPLAN_REEXECUTE"];

fn with_design(agent: &str) -> Project {
    Project::with_settings(&format!("{SETTINGS}[replan]\ndesign = 'on'\n"), agent)
}

/// The file that a pause names after this label.
fn file_named(task: &Value, label: &str) -> PathBuf {
    let mut lines = text(task, "reason").lines();
    lines.find_map(|line| line.trim().strip_prefix(label)).expect(label).trim().into()
}

#[test]
fn a_command_gets_no_design_unless_its_user_asks() {
    let project = Project::new(DESIGNER);
    project.git("", &["config", "--global", "autoforge.replan.proof", "off"]);
    project.replan(&["--yes"]).expect(0);
    assert_eq!(phases_run(&project), ["REPLAN_REEXECUTE"]);
    assert!(!project.path("runs/context-1/design.md").exists());
}

#[test]
fn a_presets_design_is_not_passed_on_to_a_command() {
    let project = Project::new(DESIGNER);
    project.script("bin/claude", "echo > left-by-the-design; exit 9");
    project.replan(&["--agent", "claude"]).expect(4).says("for DESIGN");
    project.resume(&["--agent", "command", "--yes"]).expect(0);
    assert_eq!(phases_run(&project), ["REPLAN_REEXECUTE"]);
    let files = project.git("remote.git", &["ls-tree", "--name-only", &project.published()[0]]);
    assert!(!files.contains("left-by-the-design"), "{files}");
}

#[test]
fn an_empty_design_is_sent_back_and_what_it_commits_is_discarded() {
    let project = with_design(
        r#"case $run in
        1) block '{"phase": "DESIGN", "status": "success", "design": " "}' ;;
        2) commit sketch.txt idea; echo > scratch.txt; designed ;;
        *) test ! -e sketch.txt; test ! -e scratch.txt; work; result ;;
        esac"#,
    );
    project.replan(&["--yes"]).expect(0).says("sent back").says("discarding");
    assert_eq!(phases_run(&project), ["DESIGN", "DESIGN", "REPLAN_REEXECUTE"]);
    let new = format!("main..{}", project.published()[0]);
    assert_eq!(project.git("remote.git", &["rev-list", "--count", &new]), "1");
}

#[test]
fn the_worktree_is_set_up_once_for_both_phases() {
    let project = with_design(DESIGNER);
    let setup = format!("pwd >> {}", project.path("set-up-in").display());
    project.git("", &["config", "--global", "autoforge.validation.setup", &setup]);
    project.replan(&["--yes"]).expect(0);
    assert_eq!(project.read("set-up-in").matches("/worktree\n").count(), 1);
}

#[test]
fn a_person_reads_the_design_and_has_it_revised_or_edits_it() {
    let project = Project::new(DESIGNER);
    let paused = project.replan(&["--review-design", "--yes", "--json"]).expect(3);
    let first = paused.says("Design of run 1").json();
    assert_eq!(project.read(file_named(&first, "design:")), "Design of run 1\n");
    project.resume(&["--review-design"]).expect(2).says("needs --guidance");

    let revise = ["--review-design", "--guidance", "Use a table.", "--json"];
    let second = project.resume(&revise).expect(3).says("Design of run 2").json();
    assert_eq!(project.read("runs/context-2/design.md"), "Design of run 1\n");
    assert!(!project.read("runs/prompt-2").contains("Floats"));

    let file = file_named(&second, "design:");
    project.write(&file, "\n");
    project.resume(&[]).expect(2).says("is empty");
    project.write(&file, format!("\u{feff}# Mine\r\n\r\nKey {}\r\n", fake_credential()));
    project.type_next(&second, &["--guidance", "No cache."]).expect(3).says("as you edited it");
    assert_eq!(phases_run(&project), ["DESIGN", "DESIGN", "REPLAN_REEXECUTE"]);
    assert!(project.read("runs/context-3/design.md").starts_with("# Mine\n\nKey [redacted"));
    assert_eq!(given(&project, 3, "request.json")["guidance"][1], "No cache.");
    let prompt = project.read("runs/prompt-3");
    assert!(prompt.contains("The user has edited it") && !prompt.contains("has answered"));

    project.resume(&["--review-design", "--guidance", "x"]).expect(2).says("only while a design");
    project.resume(&["--yes"]).expect(0);
}

#[test]
fn a_person_writes_the_design_before_seeing_the_history() {
    let project = with_design("exit 1");
    let task = project.replan(&["--manual", "--json"]).expect(3).json();
    assert!(!project.read(file_named(&task, "prompt:")).contains("Floats"));
    project.resume(&[]).expect(3).says("write the design");

    project.write(file_named(&task, "design:"), "Whole cents.\n");
    let task = project.resume(&["--json"]).expect(3).json();
    let prompt = project.read(file_named(&task, "prompt:"));
    assert!(prompt.contains("Whole cents.") && prompt.contains("Floats lose cents"));

    project.commit(text(&task, "worktree"), "Total in cents", &[("cart.txt", "correct\n")]);
    let result = file_named(&task, "result:");
    let mut filled: Value = serde_json::from_str(&project.read(&result)).unwrap();
    (filled["pr_title"], filled["pr_body"]) = ("Total in cents".into(), "By hand.".into());
    project.write(&result, filled.to_string());
    project.resume(&["--yes"]).expect(0);
}

#[test]
fn a_design_outlives_a_kill_and_is_still_shown_for_review() {
    let project = Project::new(&format!("[ $run != 1 ] || linger designing\n{DESIGNER}"));
    install_linger(&project);
    let live = Live::start(&project, "work", &Project::replan_arguments(&["--review-design"]));
    live.until_exists(project.path("designing")).signal(Signal::KILL);
    project.write("designing.go", "");
    project.resume(&["--yes"]).expect(3).says("ready for your review");
    project.resume(&["--yes"]).expect(0).says("replaces");
    assert_eq!(phases_run(&project), BOTH);
}

#[test]
fn another_clone_takes_over_the_design_and_the_guidance() {
    let settings = format!("{SETTINGS}[journal]\nshare = true\n");
    let project = Project::with_settings(&settings, DESIGNER);
    project.git("", &["clone", "--quiet", "--no-local", "remote.git", "other"]);
    project.replan(&["--review-design"]).expect(3);
    project.write("cart.md", "# Total the cart\n\nTo the tenth of a cent.\n");
    project.resume(&["--review-design", "--guidance", "Use a table."]).expect(3);

    project.autoforge("other", &["replan", "--continue", "--take-over", "--yes"]).expect(0);
    assert_eq!(project.read("runs/context-3/design.md"), "Design of run 2\n");
    assert!(project.read("runs/context-3/issue.md").contains("tenth of a cent"));
    assert_eq!(given(&project, 3, "request.json")["guidance"][0], "Use a table.");
}

#[test]
fn one_users_flag_does_not_hand_a_design_to_another_users_command() {
    let project = Project::with_settings(&format!("{SETTINGS}[journal]\nshare = true\n"), "exit 1");
    project.git("", &["clone", "--quiet", "--no-local", "remote.git", "other"]);
    project.replan(&["--review-design"]).expect(4);
    set_agent(&project, DESIGNER);
    project.autoforge("other", &["replan", "--continue", "--take-over", "--yes"]).expect(0);
    assert_eq!(phases_run(&project), BOTH);
    assert!(!project.events().contains(&"designed".into()));
}

#[test]
fn a_persons_commit_outlives_a_new_design_and_their_edit_outlives_gc() {
    let agent = "if [ $AUTOFORGE_PHASE = DESIGN ]; then commit sketch.txt x; designed; fi";
    let project = Project::new(agent);
    let first = project.replan(&["--review-design", "--json"]).expect(3).json();
    let design = file_named(&first, "design:");
    // The agent's sketch was discarded with its worktree, so a design that changes nothing runs next.
    set_agent(&project, DESIGNER);
    project.resume(&["--review-design", "--guidance", "Use a table."]).expect(3);
    let worktree = design.with_file_name("worktree");
    let mine = project.commit(&worktree, "Start on it", &[("mine.txt", "mine\n")]);

    set_agent(&project, &format!("test ! -e mine.txt; {agent}"));
    project.resume(&["--review-design", "--guidance", "No cache."]).expect(3).says("of run 3");
    assert_eq!(project.git(&worktree, &["rev-parse", "HEAD"]), mine);

    std::fs::remove_dir_all(&worktree).unwrap();
    project.write(&design, "My own design\n");
    project.autoforge("work", &["replan", "--abort"]).expect(0);
    project.autoforge("work", &["gc"]).expect(0).says("unpublished work");
    assert_eq!(project.read(&design), "My own design\n");
}
