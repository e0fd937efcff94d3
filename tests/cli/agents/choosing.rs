//! Which agent runs, and with what. The programs here only note how they were called.

use super::{configure, project};
use crate::replan::question::on_terminal;
use crate::support::replan::{Project, agent_runs};

fn with_stand_ins(names: &[&str]) -> Project {
    let mut project = project("work; result");
    project.git("", &["config", "--global", "--unset", "autoforge.agent.command"]);
    for name in names {
        let note =
            format!("echo {name} \"$@\" > $ROOT/called; env > $ROOT/env; cat > $ROOT/prompt");
        project.script(format!("bin/{name}"), &format!("PATH=/usr/bin:/bin; {note}; exit 9"));
    }
    // The machine's own PATH might hold a real agent.
    project.provide("sh");
    let bin = project.path("bin");
    project.scratch.set_env("PATH", bin.to_str().unwrap());
    project
}

#[test]
fn the_flag_beats_the_setting_which_beats_the_path() {
    let project = with_stand_ins(&["gemini", "codex", "opencode"]);
    project.replan(&[]).expect(4).says("codex failed with exit status 9");
    configure(&project, "name", "gemini");
    project.resume(&[]).expect(4).says("gemini failed");
    project.resume(&["--agent", "opencode"]).expect(4).says("opencode failed");
    assert!(project.read("called").starts_with("opencode run"));
}

#[test]
fn with_no_agent_the_work_goes_to_a_person() {
    with_stand_ins(&[]).replan(&[]).expect(3).says("it is your turn");
}

#[test]
fn an_unknown_or_missing_agent_starts_nothing() {
    let project = with_stand_ins(&["codex"]);
    project.replan(&["--agent", "clod"]).expect(2).says("claude, codex, opencode, gemini");
    project.replan(&["--agent", "claude"]).expect(2).says("claude is not on PATH");
    project.replan(&["--agent", "command"]).expect(2).says("autoforge.agent.command");
    assert_eq!(project.events(), [""; 0]);
}

#[test]
fn the_model_and_arguments_go_to_the_agent_that_they_were_set_for() {
    let project = with_stand_ins(&["claude", "codex"]);
    for (key, value) in [("name", "claude"), ("model", "large"), ("args", "--effort=high")] {
        configure(&project, key, value);
    }
    project.replan(&[]).expect(4);
    assert!(project.read("called").ends_with("--model large --effort=high\n"));
    project.resume(&["--agent", "codex"]).expect(4);
    let called = project.read("called");
    assert!(called.starts_with("codex") && !called.contains("large") && !called.contains("effort"));
}

#[test]
fn an_agent_gets_its_own_login_and_no_other() {
    let mut project = with_stand_ins(&["claude"]);
    for name in ["ANTHROPIC_API_KEY", "CODEX_API_KEY", "GH_TOKEN", "NPM_TOKEN", "MY_TOKEN", "CC"] {
        project.scratch.set_env(name, "ours");
    }
    configure(&project, "env", "MY_*");
    project.replan(&[]).expect(4);
    let environment = project.read("env");
    let mut passed: Vec<_> =
        environment.lines().filter_map(|it| it.strip_suffix("=ours")).collect();
    passed.sort_unstable();
    assert_eq!(passed, ["ANTHROPIC_API_KEY", "CC", "MY_TOKEN"]);
    assert!(environment.contains("AUTOFORGE_PHASE=DESIGN\n"));
}

#[test]
fn damaged_gemini_settings_are_named() {
    let project = with_stand_ins(&["gemini"]);
    project.write("home/.gemini/settings.json", "{\"cut\": ");
    project.replan(&[]).expect(4).says(".gemini/settings.json").says("fix that file");
    project.write(
        "home/.gemini/settings.json",
        "\u{feff}{\"url\": \"a//b\", /* c */ \"security\": 1}\r\n",
    );
    project.resume(&[]).expect(4).says("gemini failed with exit status 9");
}

#[test]
fn a_custom_agent_is_told_of_the_file_tools_and_can_use_them() {
    let edit = r#"printf '*** Begin Patch\n*** Update File: cart.txt\n@@\n-empty\n+correct\n*** End Patch\n' |
        git autoforge edit --format apply_patch; git commit -qam Total; result"#;
    let project = project(edit);
    configure(&project, "edit-format", "apply_patch");
    project.replan(&["--yes"]).expect(0);
    assert!(project.read("runs/prompt-1").contains("git autoforge edit --format apply_patch"));
}

#[test]
fn with_no_sandbox_an_agent_runs_only_after_a_yes_on_a_terminal() {
    let project = project("work; result");
    project.script("bin/bwrap", "echo 'bwrap: no user namespaces' >&2; exit 1");
    configure(&project, "sandbox", "auto");
    let refused = project.replan(&["--yes"]).expect(2);
    let last: Vec<_> = refused.stderr.lines().skip_while(|it| !it.starts_with("error")).collect();
    insta::assert_snapshot!(last.join("\n"), @r"
    error: the agent needs a sandbox, but bubblewrap does not work here (bwrap: no user namespaces)
    hint: install bubblewrap and allow user namespaces, or do without a sandbox: git config autoforge.agent.sandbox off
    ");
    let arguments = Project::replan_arguments(&["--yes"]);
    on_terminal(&project, &arguments, || "\n").expect(2);
    project.replan(&["--manual"]).expect(3);
    project.resume(&["--agent", "command"]).expect(2).says("the agent needs a sandbox");
    project.autoforge("work", &["replan", "--abort"]).expect(0);
    assert_eq!(agent_runs(&project), 0);

    let arguments = Project::replan_arguments(&[]);
    on_terminal(&project, &arguments, || "y\nn\n").says("without a sandbox in this clone?");
    project.resume(&["--guidance", "Again."]).says("running without a sandbox");
    assert_eq!(agent_runs(&project), 2);
    configure(&project, "sandbox", "require");
    project.resume(&["--guidance", "Again."]).expect(2).says("a sandbox is required");
}
