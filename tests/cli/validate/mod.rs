//! `git autoforge validate`, and through it the supervisor and the exports.

mod command;
mod environment;
mod exports;
pub mod live;
mod processes;
mod runner;
pub mod sshd;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

/// A machine with a repository in `repo`, which has one commit.
fn project() -> Scratch {
    let scratch = machine();
    scratch.init("repo");
    scratch.commit("repo", "Start", &[("README", "hello\n")]);
    scratch
}

/// The sandbox has tests of its own; these must not depend on whether bubblewrap is installed.
fn machine() -> Scratch {
    let scratch = Scratch::new();
    scratch.git("", &["config", "--global", "autoforge.agent.sandbox", "off"]);
    scratch
}

/// Writes an untracked `.autoforge.toml`; `rest` is more of its `[validation]` table.
fn configure(scratch: &Scratch, repo: &str, commands: &[&str], rest: &str) {
    let file = format!("[validation]\ncommands = {}\n{rest}\n", json!(commands));
    scratch.write(format!("{repo}/.autoforge.toml"), file);
}

fn validate(scratch: &Scratch, commands: &[&str]) -> Ran {
    configure(scratch, "repo", commands, "");
    scratch.autoforge("repo", &["validate"])
}

fn report(scratch: &Scratch, exit: i32) -> Value {
    scratch.autoforge("repo", &["validate", "--json"]).expect(exit).json()
}

/// What a script prints in an export of `repo`'s HEAD. Every line of it must succeed.
#[track_caller]
fn seen_in_export(scratch: &Scratch, repo: &str, script: &str) -> String {
    let command = format!("set -e\n{{\n{script}\n}} > '{}'", scratch.path("seen").display());
    configure(scratch, repo, &[&command], "");
    scratch.autoforge(repo, &["validate"]).expect(0);
    scratch.read("seen")
}

/// The folders that runs have left in the state folder.
fn leftovers(scratch: &Scratch) -> Vec<std::path::PathBuf> {
    let entries = |dir: std::path::PathBuf| dir.read_dir().unwrap().map(|e| e.unwrap().path());
    let clones = entries(scratch.path("home/.local/state/autoforge"));
    clones.flat_map(|clone| entries(clone.join("scratch"))).collect()
}
