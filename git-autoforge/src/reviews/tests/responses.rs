//! Who has answered a head, and which findings their reviewers still ask for.

use super::*;
use crate::model::NoticeKind::{self, OutOfQuota, Paused};

fn notices(story: &Story) -> Vec<NoticeKind> {
    story.history().responses.notices.iter().map(|notice| notice.kind).collect()
}

fn has_answered(story: &Story, name: &str) -> bool {
    let responses = story.history().responses;
    responses.reviewed.iter().chain(&responses.commented).any(|login| names_login(name, login))
}

fn unresolved(story: &Story) -> Vec<String> {
    story.history().findings().filter(|it| !it.is_resolved).map(|it| it.text.clone()).collect()
}

#[test]
fn a_bot_that_is_paused_or_out_of_quota_has_not_answered() {
    let marked =
        |what| format!("<!-- This is an auto-generated comment: {what} by coderabbit.ai -->");
    for (bot, text, kind) in [
        (CODERABBIT, &*marked("rate limited"), OutOfQuota),
        (CODERABBIT, &*marked("review paused"), Paused),
        (CODERABBIT, "> [!WARNING]\n> ## Rate limit exceeded\n> Wait 9 minutes.", OutOfQuota),
        (CODEX, "You have reached your Codex usage limits for code reviews.", OutOfQuota),
        (
            COPILOT,
            "Copilot was unable to review this, as the user reached their quota limit.",
            OutOfQuota,
        ),
        (BUGBOT, "Bugbot is paused for this repository.", Paused),
        ("unknown[bot]", "Your trial has ended. Choose a plan.", OutOfQuota),
    ] {
        for story in [Story::new().comment(bot, text), Story::new().remark(bot, text, &[])] {
            assert_eq!((notices(story), has_answered(story, bot)), (vec![kind], false), "{text}");
            assert_eq!(unresolved(story), [""; 0], "{text}");
        }
    }
}

#[test]
fn talk_of_quotas_is_no_notice() {
    for (login, text) in [
        ("alice", "You have reached your limit of force-pushes."),
        (BUGBOT, "**Bugbot free trial expires on March 3, 2027**"),
        (CLAUDE, "## Review\n\nThe retry logic is sound.\n\nIt stops once reviews are paused."),
        (CLAUDE, "This change shows an error when the rate limit is exceeded, and retries."),
    ] {
        assert_eq!(notices(Story::new().comment(login, text)), [], "{text}");
    }
}

#[test]
fn a_pause_outlasts_a_push_and_a_quota_does_not() {
    let mut story = Story::new();
    story.comment(CODERABBIT, "Reviews paused").comment(CODEX, "You have hit your usage limit.");
    assert_eq!(notices(&story), [OutOfQuota, Paused]);
    assert_eq!(notices(story.push()), [Paused]);
    assert_eq!(notices(story.remark(CODERABBIT, "", &["Floats lose cents"])), []);
}

#[test]
fn only_a_verdict_on_the_present_head_is_an_answer() {
    let mut story = Story::new();
    story.remark("alice", "", &["Floats lose cents"]).thumbs_up(CODEX);
    story.remark(COPILOT, "", &["An empty cart crashes"]);
    assert!(
        ["@Alice", "chatgpt-codex-connector", "copilot"].iter().all(|it| has_answered(&story, it))
    );

    story.push().reply("alice", "I see").comment("bob", "I will look tomorrow");
    story.review(OUTSIDER, ReviewState::Approved, "", &[]);
    story.comment(CLAUDE, "Claude Code is working…");
    for login in ["alice", "bob", CODEX, COPILOT, OUTSIDER, CLAUDE] {
        assert!(!has_answered(&story, login), "{login}");
    }

    story.comment("bob", "LGTM").comment("codecov[bot]", "Coverage is 91%.");
    assert!(has_answered(&story, "bob") && has_answered(&story, "codecov"));
    assert!(!story.history().responses.reviewed.contains(&"codecov[bot]".into()));
}

#[test]
fn a_request_for_changes_stands_until_its_author_approves() {
    let mut story = Story::new();
    story.review("alice", ReviewState::ChangesRequested, "Tax is left out", &["Floats lose cents"]);
    story.push().reply("alice", "I see").review("bob", ReviewState::Approved, "", &[]);
    assert_eq!(story.history().responses.requested_changes, ["alice"]);
    assert_eq!(unresolved(&story).len(), 2);

    story.review("alice", ReviewState::Approved, "", &[]);
    assert_eq!(story.history().responses.requested_changes, [""; 0]);
    assert_eq!(unresolved(&story), ["Floats lose cents\n\nReply from alice:\nI see"]);
    story.discussion.threads[0].resolved = true;
    assert_eq!(unresolved(&story), [""; 0]);
}
