//! What is Gitea's alone. `contract` has what holds on every forge.

mod access;
mod front;
mod https;
mod keys;
mod keywords;
mod pulls;
mod ready;
mod server;
mod token;

use serde_json::Value;

use crate::support::Scratch;

/// A clone `work` with one commit, whose origin is at this URL. Nothing is fetched.
fn clone_of(url: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.init("work");
    scratch.commit("work", "Add a cart", &[("cart.txt", "empty\n")]);
    scratch.git("work", &["remote", "add", "origin", url]);
    scratch
}

/// Sets `autoforge.forge.KEY` in a scope, which is `--local` or `--global`.
fn set(scratch: &Scratch, scope: &str, key: &str, value: &str) {
    scratch.git("work", &["config", scope, &format!("autoforge.forge.{key}"), value]);
}

/// `doctor`'s checks of the clone `work`, by name.
fn doctor(scratch: &Scratch) -> Value {
    let report = scratch.autoforge("work", &["doctor", "--json"]).json();
    let checks = report["checks"].as_array().unwrap().iter();
    checks.map(|check| (check["name"].as_str().unwrap(), check.clone())).collect()
}

/// Asserts a check's status, and that its detail or its fix has the words.
#[track_caller]
fn assert_check(check: &Value, status: &str, words: &str) {
    assert!(check["status"] == status && check.to_string().contains(words), "{check}");
}
