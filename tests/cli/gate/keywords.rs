//! Closing keywords in commit messages.

use super::{NOTHING, check, project, rules};
use crate::support::replan::Project;

#[test]
fn with_no_bound_issue_closings_are_listed_and_only_a_negation_is_refused() {
    let scratch = project();
    scratch.commit("work", "Fixes #3\n\nAlso closes: o/r#4, and see #5", &[]);
    scratch.autoforge("work", &["check"]).expect(0).says("would close #3, o/r#4.");
    scratch.commit("work", "Tidy\n\nThis does not fix #12 yet.", &[]);
    let report = check(&scratch, &[]);
    assert_eq!(report.json()["findings"][0]["kind"], "closing-keyword");
    assert_eq!(report.json()["findings"][0]["line"], 3);
    assert_eq!(rules(report), ["negated-keyword"]);
}

#[test]
fn only_a_bound_issue_may_be_closed() {
    let scratch = project();
    scratch.git("work", &["remote", "set-url", "origin", "git@forge.test:Acme/shop.git"]);
    scratch.commit("work", "Fixes #7, fixes https://forge.test/acme/shop/issues/7", &[]);
    assert_eq!(rules(check(&scratch, &["--issue", "7"])), NOTHING);
    scratch.git("work", &["remote", "rename", "origin", "the-only-one"]);
    assert_eq!(rules(check(&scratch, &["HEAD~..HEAD", "--issue", "7"])), NOTHING);
    scratch.git("work", &["remote", "rename", "the-only-one", "origin"]);
    scratch.commit("work", "Resolves #8, resolves other/shop#7", &[]);
    assert_eq!(rules(check(&scratch, &["--issue", "7"])), ["unbound-issue"; 2]);
    assert_eq!(rules(check(&scratch, &["--issue", "7", "--issue", "#8"])), ["unbound-issue"]);
    check(&scratch, &["--issue", "seven"]).expect(2);
}

#[test]
fn a_branch_is_bound_through_git_config() {
    let scratch = project();
    scratch.git("work", &["switch", "--quiet", "-c", "Topic/v1.2"]);
    scratch.commit("work", "Closes #8", &[]);
    let key = "branch.Topic/v1.2.autoforge-issue";
    scratch.git("work", &["config", key, "7"]);
    assert_eq!(rules(check(&scratch, &[])), ["unbound-issue"]);

    scratch.autoforge("work", &["hook", "install"]).expect(0);
    scratch.try_git("work", &["push", "origin", "HEAD:x"]).expect(1).says("would close #8");
    scratch.commit("work", "Later", &[]);
    for range in ["HEAD~", "main..Topic/v1.2^"] {
        assert_eq!(rules(check(&scratch, &[range])), ["unbound-issue"]);
    }
    scratch.try_git("work", &["push", "origin", "HEAD~:refs/heads/x"]).expect(1);
    scratch.git("work", &["switch", "--quiet", "main"]);
    assert_eq!(rules(check(&scratch, &["main..Topic/v1.2"])), ["unbound-issue"]);
    scratch.git("work", &["config", key, "seven"]);
    scratch
        .try_git("work", &["push", "origin", "Topic/v1.2"])
        .expect(1)
        .says("not an issue number");
    scratch.git("work", &["config", key, "7, #8"]);
    assert_eq!(
        scratch.try_git("work", &["push", "-q", "origin", "Topic/v1.2"]).expect(0).stderr,
        ""
    );
}

#[test]
fn a_tasks_own_branch_is_bound_by_its_name() {
    let scratch = project();
    let branch = format!("autoforge/7-replan-{:032x}", 1);
    scratch.git("work", &["switch", "--quiet", "-c", &branch]);
    scratch.commit("work", "Closes #7", &[]);
    assert_eq!(rules(check(&scratch, &[])), NOTHING);
    scratch.commit("work", "Closes #8", &[]);
    assert_eq!(rules(check(&scratch, &[])), ["unbound-issue"]);
}

#[test]
fn the_hook_and_check_follow_forge_kind() {
    let scratch = project();
    scratch.commit("work", "Fixes GH-3, fixes !4, reopens #5", &[]);
    scratch.write("work/text.md", "It fixes !4.\nIt reopens #5.\n");
    let lists = || {
        let report = check(&scratch, &[]).expect(0).json();
        ["closes", "reopens"].map(|list| report[list][0]["number"].as_u64())
    };
    assert_eq!(lists(), [Some(3), None]);
    assert_eq!(rules(check(&scratch, &["--text", "text.md"])), NOTHING);

    scratch.git("work", &["config", "autoforge.forge.kind", "gitea"]);
    assert_eq!(lists(), [Some(4), Some(5)]);
    let in_text = rules(check(&scratch, &["--text", "text.md"]));
    assert_eq!(in_text, ["closing-keyword", "reopening-keyword"]);
    assert_eq!(rules(check(&scratch, &["--issue", "4", "--issue", "5"])), ["reopening-keyword"]);

    scratch.autoforge("work", &["hook", "install"]).expect(0);
    scratch.try_git("work", &["push"]).expect(0).says("would close #4.").says("would reopen #5.");
    scratch.commit("work", "This does not reopen !5", &[]);
    scratch.try_git("work", &["push"]).expect(1).says("would reopen #5, although");
}

#[test]
fn a_branch_without_a_pull_request_is_accepted_by_its_servers_syntax() {
    let project = Project::new("work; commit notes.txt x 'Tidy up, fixes !9'; result");
    project.git("work", &["config", "autoforge.forge.kind", "gitea"]);
    project.replan(&["--yes"]).expect(1).says("would close #9");
    assert_eq!(project.published(), NOTHING);
}
