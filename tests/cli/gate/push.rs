//! The installed hook, through real pushes.

use super::fakes::token;
use super::project;
use crate::support::{Ran, Scratch};

pub fn project_with_hook() -> Scratch {
    let scratch = project();
    scratch.autoforge("work", &["hook", "install"]).expect(0);
    scratch
}

pub fn push(scratch: &Scratch, args: &[&str]) -> Ran {
    scratch.try_git("work", &[&["push", "--quiet"], args].concat())
}

#[track_caller]
pub fn passes_silently(ran: Ran) {
    let ran = ran.expect(0);
    assert_eq!(ran.stdout + &ran.stderr, "");
}

#[track_caller]
pub fn is_refused(ran: Ran, place: &str) {
    ran.expect(1).says(&format!("{place}: a credential")).says("stopped by 1 finding;");
}

#[test]
fn a_clean_push_is_silent_and_a_leak_sends_nothing() {
    let scratch = project_with_hook();
    let clean = scratch.commit("work", "Clean", &[("a", "text")]);
    passes_silently(push(&scratch, &[]));
    passes_silently(push(&scratch, &[]));
    scratch.commit("work", "Leak", &[("dossier/clé 密.txt", &token(1))]);
    is_refused(push(&scratch, &[]), "dossier/clé 密.txt:1");
    is_refused(push(&scratch, &["origin", "HEAD:x"]), "密.txt:1");
    is_refused(push(&scratch, &["origin", "main@{0 seconds ago}:refs/heads/x"]), "密.txt:1");
    assert_eq!(scratch.git("origin.git", &["for-each-ref", "--format=%(objectname)"]), clean);
}

#[test]
fn only_what_the_destination_lacks_is_read() {
    let scratch = project_with_hook();
    scratch.commit("work", "Leak", &[("a", &token(1))]);
    scratch.commit("work", "Later", &[]);
    passes_silently(push(&scratch, &["--no-verify"]));
    scratch.git("work", &["switch", "--quiet", "-c", "topic", "main~"]);
    scratch.commit("work", "Clean", &[("b", "text")]);
    passes_silently(push(&scratch, &["origin", "topic"]));
    passes_silently(push(&scratch, &["../origin.git", "topic:by-url"]));

    scratch.git("", &["init", "--quiet", "--bare", "public.git"]);
    is_refused(push(&scratch, &["../public.git", "topic"]), "a:1");
    scratch.git("work", &["remote", "add", "public", "../public.git"]);
    is_refused(push(&scratch, &["public", "topic"]), "a:1");
    scratch.git("work", &["remote", "set-url", "--push", "origin", "../public.git"]);
    is_refused(push(&scratch, &["origin", "topic"]), "a:1");
}

#[test]
fn a_secret_that_was_purged_from_the_remote_is_not_sent_back() {
    for purge in [&["refs/heads/main", "main~"], &["-d", "refs/heads/main"]] {
        let scratch = project_with_hook();
        scratch.commit("work", "Leak", &[("a", &token(1))]);
        passes_silently(push(&scratch, &["--no-verify"]));
        scratch.git("work", &["remote", "set-head", "origin", "main"]);
        scratch.git("origin.git", &[&["update-ref"], &purge[..]].concat());
        scratch.commit("work", "Harmless", &[]);
        assert!(!push(&scratch, &[]).stderr.contains("already on"));
        is_refused(push(&scratch, &[]), "a:1");
    }
}

#[test]
fn a_remote_named_below_another_exempts_nothing_there() {
    let scratch = project_with_hook();
    scratch.commit("work", "Leak", &[("a", &token(1))]);
    scratch.git("work", &["config", "remote.origin/private.url", "../private.git"]);
    scratch.git("work", &["update-ref", "refs/remotes/origin/private/main", "HEAD"]);
    is_refused(push(&scratch, &[]), "a:1");
}

#[test]
fn merging_what_the_destination_has_is_not_a_leak() {
    let scratch = project_with_hook();
    passes_silently(push(&scratch, &["origin", "main:topic"]));
    scratch.commit("work", "Closes #4", &[("a", &token(1))]);
    passes_silently(push(&scratch, &["--no-verify"]));
    scratch.git("work", &["switch", "--quiet", "topic"]);
    scratch.git("work", &["merge", "--no-ff", "--no-edit", "main"]);
    passes_silently(push(&scratch, &[]));
}

#[test]
fn several_refs_are_all_read_and_a_deletion_passes() {
    let scratch = project_with_hook();
    scratch.git("work", &["branch", "clean"]);
    scratch.commit("work", "Leak", &[("a", &token(1))]);
    scratch.git("work", &["branch", "same"]);
    scratch.git("work", &["config", "branch.same.autoforge-issue", "1"]);
    is_refused(push(&scratch, &["origin", "clean", "main", "same"]), "a:1");
    passes_silently(push(&scratch, &["origin", "clean"]));
    is_refused(push(&scratch, &["origin", ":clean", "same"]), "a:1");
    passes_silently(push(&scratch, &["origin", ":clean"]));
}

#[test]
fn tags_of_every_kind_are_read() {
    let scratch = project_with_hook();
    scratch.git("work", &["tag", "-m", "Release", "v1"]);
    passes_silently(push(&scratch, &["origin", "v1"]));
    scratch.git("work", &["tag", "-m", &token(1), "v2"]);
    is_refused(push(&scratch, &["origin", "v2"]), "message line 1");
    scratch.commit("work", "Leak", &[("a", &token(2))]);
    for (tag, object) in [("commit", "HEAD"), ("tree", "HEAD^{tree}"), ("blob", "HEAD:a")] {
        scratch.git("work", &["tag", tag, object]);
        is_refused(push(&scratch, &["origin", tag]), ":1");
    }
}

#[test]
fn a_force_push_is_read_even_over_a_commit_that_is_not_here() {
    let scratch = project_with_hook();
    scratch.commit("work", "First", &[("a", "text")]);
    passes_silently(push(&scratch, &[]));
    scratch.git("work", &["reset", "--hard", "HEAD~"]);
    scratch.commit("work", "Leak", &[("a", &token(1))]);
    is_refused(push(&scratch, &["--force"]), "a:1");

    scratch.git("", &["clone", "--quiet", "origin.git", "other"]);
    scratch.commit("other", "Unknown here", &[]);
    scratch.git("other", &["push", "--quiet"]);
    is_refused(push(&scratch, &["--force"]), "a:1");
    scratch.git("work", &["reset", "--hard", "HEAD~"]);
    scratch.commit("work", "Clean", &[]);
    passes_silently(push(&scratch, &["--force"]));
}

#[test]
fn a_linked_worktree_is_checked_with_its_own_settings() {
    let scratch = project_with_hook();
    scratch.git("work", &["worktree", "add", "--quiet", "../linked"]);
    scratch.commit("linked", "Leak", &[("d/a", &token(1))]);
    let push = || scratch.try_git("linked/d", &["push", "--quiet", "origin", "HEAD"]);
    is_refused(push(), "d/a:1");
    scratch.write("linked/.autoforge.toml", "gate.allow-paths = ['d']");
    passes_silently(push());
}

#[test]
fn the_issues_that_a_push_would_close_are_listed() {
    let scratch = project_with_hook();
    scratch.commit("work", "Fix #3", &[]);
    push(&scratch, &[]).expect(0).says("would close #3");
    scratch.commit("work", "Won't fix #4", &[]);
    push(&scratch, &[]).expect(1).says("would close #4, although");
}

#[test]
#[cfg(target_os = "linux")]
fn an_ordinary_push_starts_no_other_program() {
    let scratch = project_with_hook();
    let old = scratch.git("work", &["rev-parse", "HEAD"]);
    let new = scratch.commit("work", "Leak", &[("a", &token(1))]);
    scratch.write("home/at-work", "[user]\nemail = user@work.test\n");
    scratch.git("work", &["config", "--global", "includeIf.gitdir:work/.path", "~/at-work"]);
    scratch.script("bin/git", "exit 99");
    let input = format!("refs/heads/main {new} refs/heads/main {old}\n");
    let hook = ["hook", "pre-push", "origin", "../origin.git"];
    is_refused(scratch.autoforge_with_input("work", &hook, input), "a:1");
    scratch.autoforge_with_input("work", &hook, "nonsense\n").expect(2).says("line 1");
}

#[test]
fn with_validation_each_pushed_tip_must_pass() {
    let scratch = project();
    scratch.autoforge("work", &["hook", "install", "--validate"]).expect(0);
    scratch.git("work", &["config", "autoforge.validation.commands", "test ! -e broken"]);
    scratch.git("work", &["worktree", "add", "--quiet", "../linked"]);
    scratch.commit("linked", "Break", &[("broken", "")]);
    scratch.commit("work", "Fine", &[]);
    scratch.try_git("linked", &["push", "origin", "main", "linked"]).expect(1).says("test ! -e");
    scratch.git("linked", &["push", "origin", "main"]);
}
