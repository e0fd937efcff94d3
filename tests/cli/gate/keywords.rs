//! Closing keywords in commit messages.

use super::{NOTHING, check, project, rules};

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
