//! `check` and the pre-push hook.

mod baseline;
mod credentials;
pub mod fakes;
mod forks;
mod gitleaks;
mod install;
mod keywords;
mod managers;
mod passwords;
mod published;
mod push;
mod repositories;
mod sarif;
mod tasks;
mod text;

use serde_json::Value;

use crate::support::{Ran, Scratch};

/// `work` has one commit on `main`, which the bare `origin.git` has too.
fn project() -> Scratch {
    project_made_with(&[])
}

fn project_made_with(init_flags: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.git("", &[&["init", "--quiet", "work"], init_flags].concat());
    scratch.git("", &[&["init", "--quiet", "--bare", "origin.git"], init_flags].concat());
    scratch.commit("work", "Start", &[("README", "hello\n")]);
    scratch.git("work", &["remote", "add", "origin", "../origin.git"]);
    scratch.git("work", &["push", "--quiet", "-u", "origin", "main"]);
    scratch
}

fn check(scratch: &Scratch, args: &[&str]) -> Ran {
    scratch.autoforge("work", &[&["check", "--json"], args].concat())
}

/// The findings, which must agree with the exit status.
#[track_caller]
fn findings(ran: Ran) -> Vec<Value> {
    let found = ran.json()["findings"].as_array().unwrap_or_else(|| panic!("{ran:?}")).clone();
    ran.expect(i32::from(!found.is_empty()));
    found
}

/// Each finding as `path:line`, with `-` for what is absent.
#[track_caller]
fn places(ran: Ran) -> Vec<String> {
    let place = |found: &Value| {
        let line = found["line"].as_u64().map_or("-".into(), |line| line.to_string());
        format!("{}:{line}", found["path"].as_str().unwrap_or("-"))
    };
    findings(ran).iter().map(place).collect()
}

#[track_caller]
fn rules(ran: Ran) -> Vec<String> {
    findings(ran).iter().map(|found| found["rule"].as_str().unwrap().to_owned()).collect()
}

const NOTHING: [&str; 0] = [];
