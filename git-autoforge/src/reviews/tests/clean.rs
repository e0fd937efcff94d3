//! A head is clean only on evidence, and only if all that its reviewers said was understood.

use ReviewState::Approved;

use super::bots::{comment, review};
use super::*;

const GEMINI: &str = "gemini-code-assist[bot]";

#[test]
fn a_verdict_against_the_change_is_one_finding() {
    for (login, body) in [
        (
            COPILOT,
            "## Copilot review overview\n\n### 🟡 Changes recommended\n\nTax is added twice.\n\n**Findings:** None",
        ),
        (COPILOT, "## Pull request overview\n\nThe total must be fixed."),
        (GEMINI, "## Code Review\n\nThis adds coupons. However, tax is added twice."),
        (
            "greptile-apps[bot]",
            "<h3>Greptile Summary</h3>\n\nAdds coupons.\n\n<h3>Confidence Score: 2/5</h3>",
        ),
    ] {
        assert_eq!(counts(&review(login, body)), [1], "{body}");
    }
}

#[test]
fn a_clean_result_of_any_bot_is_a_round() {
    let share = "<details><summary>Share Sourcery</summary>\n\n- [A](x)\n- [B](y)\n</details>";
    let fixed = "<details><summary><b>Code Review</b> <kbd>✅ Approved</kbd></summary>\n\
        <details><summary><kbd>✅ 1 resolved</kbd></summary>\n\
        <details><summary>✅ <b>Bug:</b> Tax</summary>\n`src/tax.rs:9`\n</details></details></details>";
    for history in [
        review(COPILOT, "## Pull request overview\n\n**Bug fixes:**\n- Rounds `src/tax.rs:9` once"),
        review(COPILOT, "### 🟢 Approval recommended\n\nSmall and tested.\n\n**0 open findings**"),
        review(GEMINI, "## Code Review\n\nThis adds coupons, with tests."),
        review("sourcery-ai[bot]", &format!("Your changes look great!\n\n***\n\n{share}")),
        review("cubic-dev-ai[bot]", "**No issues found** across 2 files"),
        comment("gitar-bot[bot]", fixed),
        comment(CLAUDE, "### Result\n✅ Approved — coupons can be released"),
        comment(ACTIONS, "## Code review\n\nNo issues found."),
    ] {
        assert_eq!(counts(&history), [0], "{history:#?}");
    }
}

#[test]
fn a_notice_neither_makes_a_head_clean_nor_prevents_it() {
    let limited = "<!-- This is an auto-generated comment: rate limited by coderabbit.ai -->\n\
        No actionable comments were generated earlier.";
    for (login, body) in [
        (BUGBOT, "**Your Bugbot trial expires on Friday**"),
        (ACTIONS, "Welcome to the shop, and thank you for your first pull request!"),
        (CODERABBIT, limited),
    ] {
        let mut story = Story::new();
        assert_eq!(story.remark(login, body, &[]).comment(login, body).counts(), [0; 0], "{body}");
        assert_eq!(story.review("reviewer", Approved, "", &[]).counts(), [0], "{body}");
    }
}

#[test]
fn a_report_of_the_reviewers_own_failure_is_not_a_finding() {
    let autofix = "<!-- This is an auto-generated comment: autofix status by CodeRabbit -->\n\
        ❌ **The branch is locked.**\n\nUnlock it first.";
    let crash = "### Nightly audit\n\nWarning: **Auditor fatal error**: no model answered.";
    let refusal = "❌ **Could not start the review: the key has expired.**\n\nRenew it.";
    for (login, body) in [(CODERABBIT, autofix), (ACTIONS, crash), (CLAUDE, refusal)] {
        let mut story = Story::new();
        assert_eq!(story.comment(login, body).counts(), [0; 0], "{body}");
        assert_eq!(story.review("reviewer", Approved, "", &[]).counts(), [0], "{body}");
    }
    let halfway = format!("{crash}\n\n- 🔴 `src/tax.rs:9` adds tax twice");
    for body in [&halfway, "### Nightly audit\n\nCritical: audit failed, a key is in the code."] {
        assert_ne!(comment(ACTIONS, body).findings().count(), 0, "{body}");
    }
}

#[test]
fn a_summary_that_reports_problems_counts_without_its_threads() {
    for summary in [
        "This adds coupons. Their dates must be compared in one time zone.",
        "This adds coupons. My review found one gap in the tests.",
        "クーポンを追加する変更です。期限の確認には修正が必要です。",
    ] {
        let body = format!("## Code Review\n\n{summary}");
        assert_eq!(counts(&review(GEMINI, &body)), [1], "{body}");
    }
    let described = "## Code Review\n\nCoupons now must be signed. Tests cover this.";
    assert_eq!(counts(&review(GEMINI, described)), [0]);

    let card = "### PR Report Card\n\nGrade B";
    let outside = format!("Some issues found as part of this review are elsewhere.\n\n{card}");
    assert_eq!(Story::new().comment("deepsource-io[bot]", card).counts(), [0; 0]);
    assert_eq!(Story::new().comment("deepsource-io[bot]", &outside).counts(), [1]);
}

#[test]
fn a_fold_of_findings_is_read_after_a_skipped_heading() {
    let body = "#### Test suggestions\n- [ ] Try an empty cart\n\n\
        <details><summary>Low confidence findings</summary>\n\n- Tax may be added twice\n</details>";
    assert_eq!(digest(&review("codacy-production[bot]", body)), ["- [] Tax may be added twice"]);
}

#[test]
fn text_that_was_not_understood_keeps_its_head_from_being_clean() {
    let fold = "<details><summary>Odds and ends (1)</summary>\n\n@@ the lock leaks @@\n</details>";
    let undecided =
        "### 🔵 Needs a closer look\n\nI am unsure whether the lock leaks.\n\n**0 open findings**";
    for (login, body) in [(CODERABBIT, fold), ("new-reviewer[bot]", fold), (COPILOT, undecided)] {
        let mut story = Story::new();
        let alone = story.remark(login, body, &[]).history();
        assert_eq!((alone.rounds.len(), alone.warnings.len()), (0, 1), "{body}");
        assert!(observed(&alone, "the lock leaks"));
        assert_eq!(story.review("reviewer", Approved, "", &[]).counts(), [1], "{body}");
        assert_eq!(story.push().review("reviewer", Approved, "", &[]).counts(), [1, 0]);
        assert_eq!(story.push().remark(login, body, &[]).counts(), [1, 0, 1]);
        assert_eq!(story.remark("reviewer", "", &["One", "Two"]).counts(), [1, 0, 2]);
    }
}

#[test]
fn only_its_author_can_withdraw_an_objection() {
    let mut story = Story::new();
    story.remark("reviewer", "The cache still drops writes.", &[]);
    assert_eq!(story.review("other", Approved, "", &[]).counts(), [1]);
    assert_eq!(story.review("reviewer", Approved, "", &[]).counts(), [0]);
}

#[test]
fn an_approval_may_have_a_finding() {
    let mut story = Story::new();
    story.review(CLAUDE, Approved, "🟠 MAJOR: a coupon is applied after tax.", &[]);
    assert_eq!(digest(&story.history()), ["- [major] 🟠 MAJOR: a coupon is applied after tax."]);
    assert_eq!(story.push().review(CLAUDE, Approved, "- Read it\n- Ran it", &[]).counts(), [1, 0]);
}

#[test]
fn a_stated_count_is_used_where_the_findings_cannot_be_read() {
    let fold = "<details><summary>Quiet findings (2)</summary>\n\n@@ the lock leaks @@\n</details>";
    for (body, expected) in [
        ("**3 issues found** across 2 files", 3),
        (fold, 2),
        ("Found 9999999999999999999999 bugs", 200),
    ] {
        let history = Story::new().remark("cubic-dev-ai[bot]", body, &[]).history();
        assert_eq!((counts(&history), history.warnings.len()), (vec![expected], 1), "{body}");
    }
    assert_eq!(
        Story::new().remark("cubic-dev-ai[bot]", "**2 issues found**", &["One", "Two"]).counts(),
        [2]
    );
}

#[test]
fn the_counts_of_one_review_add_at_most_200_findings() {
    let folds = "<details><summary>Quiet findings (150)</summary></details>".repeat(3);
    assert_eq!(Story::new().remark(CODERABBIT, &folds, &[]).counts(), [200]);
}

#[test]
fn a_thread_marked_as_information_is_not_a_finding() {
    let note = "<!-- id -->\n📝 **Info: The cart cannot be empty**\n\nNothing to do.";
    let history = Story::new().remark("devin-ai-integration[bot]", "", &[note]).history();
    assert!(counts(&history) == [0] && observed(&history, "cannot be empty"));
    assert_eq!(Story::new().remark("author", "", &["FYI: moved from tax.rs"]).counts(), [0; 0]);
    assert_eq!(Story::new().remark("reviewer", "", &["Information leaks here"]).counts(), [1]);
}

#[test]
fn a_person_may_sign_off_in_a_comment() {
    for (login, body, expected) in [
        ("reviewer", "LGTM, thanks!", &[1, 0][..]),
        ("other", "ACK HEAD\n\nI ran the tests.", &[1, 0]),
        ("other", "LGTM", &[1]),
        ("reviewer", "Concept ACK", &[1]),
        ("reviewer", "NACK HEAD", &[1]),
        ("reviewer", "> LGTM\n\nWhy?", &[1]),
        ("reviewer", "ACK HEAD, but the lock leaks", &[1]),
        (OUTSIDER, "ACK HEAD", &[1]),
    ] {
        let mut story = Story::new();
        let head = story.remark("reviewer", "", &["One"]).push().head();
        assert_eq!(story.comment(login, &body.replace("HEAD", &head)).counts(), expected, "{body}");
    }
}

#[test]
fn a_thumbs_up_for_a_finished_review_withdraws_nothing() {
    let bot = "greptile-apps[bot]";
    assert_eq!(Story::new().remark(bot, "", &["One"]).thumbs_up(bot).counts(), [1]);
}
