//! Agents, real and scripted, and their sandbox.

mod choosing;
mod misbehaving;
#[cfg(target_os = "linux")]
mod model;
#[cfg(target_os = "linux")]
mod real;
mod running;
#[cfg(target_os = "linux")]
mod sandbox;
mod watching;

use serde_json::Value;

use crate::support::replan::Project;
use crate::support::run;

fn fake_credential() -> String {
    format!("AKIA{}", "Q7XK2MZP4WJ5RT3B")
}

/// Sets `autoforge.agent.KEY`.
fn configure(project: &Project, key: &str, value: &str) {
    project.git("", &["config", "--global", &format!("autoforge.agent.{key}"), value]);
}

/// Puts the agent in bubblewrap, from where it can still report to the test through `runs/`.
pub fn confine(project: &Project) {
    project.provide("bwrap");
    configure(project, "sandbox", "require");
    for script in ["agent", "agent-functions.sh"] {
        let path = project.path(script);
        let add = ["config", "--global", "--add", "autoforge.agent.readable"];
        project.git("", &[&add[..], &[path.to_str().unwrap()]].concat());
    }
    configure(project, "writable", project.path("runs").to_str().unwrap());
}

/// A project whose agent knows the scratch machine's root as `$ROOT`.
fn project(agent: &str) -> Project {
    let mut project = Project::new(agent);
    let root = project.path("");
    project.scratch.set_env("ROOT", root.to_str().unwrap().trim_end_matches('/'));
    project
}

/// The journal's answer to each run of the agent.
fn answers(project: &Project) -> Vec<Value> {
    let entries = project.entries();
    let runs: Vec<_> = entries.iter().filter(|it| it["effect"]["agent"].is_string()).collect();
    let answers = entries.iter().filter(|it| it["event"] == "answered");
    answers
        .filter(|it| runs.iter().any(|run| run["invocation"] == it["invocation"]))
        .cloned()
        .collect()
}

/// The transcript of the agent's run with this index, as `log` shows it.
fn transcript(project: &Project, index: usize) -> String {
    let id = answers(project)[index]["invocation"].as_str().unwrap().to_owned();
    let command = format!("log --invocation {id}");
    project.autoforge("work", &["log"]).expect(0).says(&command);
    project.autoforge("work", &["log", "--invocation", &id]).expect(0).stdout
}

/// Neither the journal nor any file in the home folder, where our state is, holds the text.
#[track_caller]
fn assert_left_nowhere(project: &Project, text: &str) {
    assert!(!Value::from(project.entries()).to_string().contains(text));
    let search = run(project.command("", "grep").args(["-rlF", text, "home", "tmp"]), "");
    assert_eq!(search.stdout, "");
}
