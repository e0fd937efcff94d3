//! Pushes to a fork that is behind the base repository.

use super::fakes::token;
use super::push::{passes_silently, project_with_hook, push};
use super::{NOTHING, check, findings, rules};
use crate::support::Scratch;

/// `origin` is the fork. `upstream` has one more commit, on which `topic` for issue 7 is built.
fn fork_behind(message: &str, files: &[(&str, &str)]) -> Scratch {
    let scratch = project_with_hook();
    scratch.git("", &["clone", "--quiet", "origin.git", "upstream"]);
    scratch.commit("upstream", message, files);
    scratch.git("work", &["remote", "add", "--fetch", "upstream", "../upstream"]);
    scratch.git("work", &["switch", "--quiet", "-c", "topic", "upstream/main"]);
    scratch.git("work", &["config", "branch.topic.autoforge-issue", "7"]);
    scratch.commit("work", "Fixes #7", &[]);
    scratch
}

#[test]
fn only_the_pushers_own_keywords_count() {
    let scratch = fork_behind("Fixes #3, and does not fix #4", &[]);
    assert_eq!(rules(check(&scratch, &["origin/main..topic"])), NOTHING);
    passes_silently(push(&scratch, &["origin", "upstream/main:refs/heads/copy"]));
    scratch.git("work", &["push", "--quiet", "origin", ":copy"]);
    scratch.commit("work", "Fixes #8", &[]);
    push(&scratch, &["origin", "topic"]).expect(1).says("close #8").says("by 1 finding;");
    passes_silently(push(&scratch, &["origin", "topic~:refs/heads/topic"]));
}

#[test]
fn the_base_is_found_under_other_names() {
    let scratch = fork_behind("Fixes #3", &[]);
    scratch.git("work", &["remote", "rename", "upstream", "company"]);
    push(&scratch, &["origin", "topic"]).expect(1).says("close #3");
    scratch.git("work", &["config", "autoforge.forge.remote", "company"]);
    passes_silently(push(&scratch, &["--dry-run", "origin", "topic"]));

    scratch.git("work", &["config", "--unset", "autoforge.forge.remote"]);
    scratch.git("work", &["remote", "rename", "origin", "mine"]);
    scratch.git("work", &["remote", "rename", "company", "origin"]);
    scratch.git("upstream", &["branch", "--move", "stable"]);
    scratch.git("work", &["fetch", "--quiet", "--prune", "origin"]);
    scratch.git("work", &["remote", "set-head", "origin", "stable"]);
    passes_silently(push(&scratch, &["mine", "topic"]));
}

#[test]
fn a_keyword_on_another_branch_of_the_base_still_counts() {
    let scratch = fork_behind("Tidy", &[]);
    scratch.git("upstream", &["switch", "--quiet", "-c", "draft"]);
    scratch.commit("upstream", "Fixes #3", &[]);
    scratch.git("work", &["pull", "--quiet", "--rebase", "upstream", "draft"]);
    push(&scratch, &["origin", "topic"]).expect(1).says("close #3");
}

#[test]
fn a_secret_that_the_base_has_is_reported_with_no_advice_to_rewrite() {
    let scratch = fork_behind("Add", &[("a", &token(1))]);
    let stopped = push(&scratch, &["origin", "topic"]).expect(1).says("already on upstream/main");
    for advice in ["amend", "rebase", "that commit"] {
        assert!(!stopped.stderr.contains(advice), "{stopped:?}");
    }
    scratch.commit("work", "Leak", &[("b", &token(2))]);
    push(&scratch, &["origin", "topic"]).expect(1).says("fix your own commits");

    let found = findings(check(&scratch, &["origin/main..topic"]));
    assert_eq!(found[0]["already_on"], "upstream/main");
    assert!(found[1]["already_on"].is_null());
    scratch.write("work/.autoforge.toml", format!("gate.allow = [{}]", found[0]["fingerprint"]));
    passes_silently(push(&scratch, &["origin", "topic~:refs/heads/topic"]));
}
