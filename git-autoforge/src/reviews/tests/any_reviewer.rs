//! The structures that the reader knows, whichever bot or language uses them.

use super::bots::{comment, review};
use super::*;
use crate::reviews::known_bots::REVIEW_BOTS;

const QODO: &str = "qodo-code-review[bot]";

const AUDIT: &str = "## Nightly audit\n\n### Verdict: not ready\n\n\
    #### 1. **Coupons never expire (High)**\n\nLast year's still work.\n\n\
    #### 2. **Rates are loaded for each line (Low)**\n\nA big cart is slow.\n\n\
    ### Conclusion\n\n1. Check the date.\n2. Keep the rates.";

const SUGGESTIONS: &str = "## PR Code Suggestions ✨\n\n\
    <table><tr><td><strong>Category</strong></td></tr><tr><td>\n\
    <details><summary>Clamp the total</summary>\n\n[src/cart.rs [42-44]](x)\n\n\
    <details><summary>Suggestion importance[1-10]: 9</summary>ADVERTISING</details></details></td><td>High\n\n\
    </td></tr><tr><td><details><summary>✅ <s>Round once</s></summary>\nDone.\n</details></td></tr>\n\n\
    - [ ] More <!-- button -->\n</table>\n\n\
    #### Previous suggestions\n<details><summary>Up to the last commit</summary>\nOld.\n</details>";

#[test]
fn every_pattern_in_the_table_compiles() {
    for pattern in REVIEW_BOTS.iter().flat_map(crate::reviews::bots::patterns) {
        assert!(!crate::reviews::bots::compiled(pattern).unwrap().is_match(""), "{pattern}");
    }
}

#[test]
fn findings_are_read_from_any_counted_fold() {
    let by_file = "<details><summary>Further remarks (2)</summary>\n\n**`src/cart.rs`**\n\
        The total is wrong. To see it:\n\n1. add a pen\n2. add a coupon\n\n---\n\n**`src/tax.rs`**\nIt rounds twice.\n</details>";
    assert_eq!(
        digest(&review("new-reviewer[bot]", by_file)),
        ["src/cart.rs [] The total is wrong. To see it:", "src/tax.rs [] It rounds twice."]
    );
    let by_line = "<details><summary><h3>Additional Comments (1)</h3></summary>\n\n\
        1. `src/tax.rs`, line 9-12 ([link](x))\n\n   <img alt=\"P2\" src=\"x\"> It rounds twice.\n</details>";
    assert_eq!(
        digest(&comment("greptile-apps[bot]", by_line)),
        ["src/tax.rs:9 [p2] [P2] It rounds twice."]
    );
}

#[test]
fn a_row_names_the_sections_that_have_findings() {
    assert_eq!(digest(&comment(QODO, SUGGESTIONS)), ["src/cart.rs:42 [high] Clamp the total"]);
    assert_eq!(comment(ACTIONS, SUGGESTIONS).findings().count(), 1, "known by its signature");

    let missed = "### 🔵 Needs a closer look\n\n**0 open findings**\n\n\
        <details><summary><strong>1 resolved since last review</strong></summary>\n\n- [Old](#1)\n</details>\n\
        <details><summary><strong>Previously missed (1)</strong></summary>\n\n\
        <details><summary>Round once</summary>\n\n`src/tax.rs:9`\n</details></details>";
    assert_eq!(digest(&review(COPILOT, missed)), ["src/tax.rs:9 [] Round once"]);
}

#[test]
fn a_body_is_read_beside_its_threads_without_counting_them_twice() {
    let body = "### Pull Request Overview\n\nAdds coupons.\n\n#### About this PR\n- No test has two coupons.\n\n\
        <details><summary><b><code>1</code> comment outside of the diff</b></summary>\n\
        <details><summary><code>src/tax.rs</code></summary>\n\n\
        > <sub>`line 9` :red_circle: HIGH RISK</sub>\n> It rounds twice.\n</details></details>";
    let history = Story::new().remark("codacy-production[bot]", body, &["One"]).history();
    assert_eq!(
        digest(&history),
        ["src/cart.rs [] One", "- [] No test has two coupons.", "src/tax.rs:9 [high] HIGH RISK"]
    );

    let body = "Some remarks:\n\n- A large coupon makes the total negative.\n- The rate is copied in three files.";
    let thread = "With a large coupon, the total is negative and the buyer is paid.";
    assert_eq!(Story::new().remark("sourcery-ai[bot]", body, &[thread]).counts(), [2]);
}

#[test]
fn a_link_to_an_earlier_thread_is_that_finding_again() {
    let open = |anchor| {
        format!(
            "<details><summary>Open (1)</summary>\n\n- [Clamp the total](#{anchor})\n</details>"
        )
    };
    let mut story = Story::new();
    story.remark(COPILOT, &open(3), &["Clamp the total"]).push().remark(COPILOT, &open(3), &[]);
    let history = story.history();
    assert_eq!(counts(&history), [1, 1]);
    let again = &history.rounds[1].findings[0];
    assert!(again.raised_before && again.path.as_deref() == Some("src/cart.rs"));
}

#[test]
fn a_fence_in_a_diff_does_not_hide_the_next_finding() {
    let body = "<details><summary>Duplicate comments (2)</summary>\n<details><summary>a.md (2)</summary>\n\n\
        `1-4`: **One**\n\n```diff\n+# Cart\n ```sh\n shop\n ```\n```\n\n`9-9`: **Two**\n\n```diff\n-a\n```\n</details></details>";
    let history = review(CODERABBIT, body);
    assert_eq!(digest(&history), ["a.md:1 [] **One**", "a.md:9 [] **Two**"]);
    assert!(history.findings().all(|finding| finding.raised_before));
}

#[test]
fn a_workflows_review_is_known_by_its_shape() {
    assert_eq!(
        digest(&comment(ACTIONS, AUDIT)),
        [
            "- [high] 1. **Coupons never expire (High)**",
            "- [low] 2. **Rates are loaded for each line (Low)**"
        ]
    );
    let mut listed = Config::from_parts("", &[]).unwrap().review;
    listed.authors = Some(vec![ACTIONS.into()]);
    for body in [
        "## Preview deployment\n\n- Built in 3 s\n- Live at https://example.com",
        "### Test results\n\n❌ 2 failed",
        "## Coverage report\n\n| File | Lines |\n|---|---|\n| a.rs | 80% |",
    ] {
        let mut story = Story::new();
        assert_eq!(story.comment(ACTIONS, body).counts(), [0; 0], "{body}");
        assert_eq!(from_discussion(&story.discussion, &listed, false).rounds, [], "{body}");
    }
    assert_eq!(
        counts(&comment("host[bot]", "| Site | Review |\n|---|---|\n| shop | Ready |")),
        [0; 0]
    );
    assert_eq!(counts(&comment(ACTIONS, "# Dependency Review\n\n✅ No issues found.")), [0; 0]);
}

#[test]
fn a_hidden_marker_can_name_a_review() {
    let body =
        "<!-- shop:code-review -->\nAll done.\n\nSuggestions:\n- Clamp the total\n- Round once";
    assert_eq!(counts(&comment(ACTIONS, body)), [2]);
}

#[test]
fn a_coding_agents_report_is_not_a_review() {
    let body = "**Summary**\n- Clamped it.\n\n**Replies**\n- Done in `src/cart.rs:42`";
    assert_eq!(counts(&comment(CODEX, body)), [0; 0]);
}

#[test]
fn a_passed_check_is_not_a_finding() {
    let body = "## PR Compliance Guide\n<table><tr><td><strong>Security Compliance</strong></td></tr>\n\
        <details><summary>No security problems seen</summary>\nFine.\n</details>\n\
        <details><summary>Names</summary>\n**Status:** Passed\n</details>\n\
        <details><summary>Logs</summary>\n**Status:** The card number is logged.\n</details></table>";
    assert_eq!(digest(&comment(QODO, body)), ["- [] Logs"]);
}

#[test]
fn a_table_of_lines_has_findings_under_a_clean_verdict() {
    let body = "## Code review\n\nNo issues found.\n\n| File | Line | Note |\n|---|---|---|\n| `a.rs` | 3 | Old call |";
    assert_eq!(digest(&comment("kiloconnect[bot]", body)), ["a.rs:3 [] `a.rs` | 3 | Old call"]);
}

#[test]
fn a_known_bot_that_is_taken_off_the_list_is_not_read() {
    let mut settings = Config::from_parts("", &[]).unwrap().review;
    settings.authors = Some(Vec::new());
    assert_eq!(
        from_discussion(&Story::new().comment(CLAUDE, AUDIT).discussion, &settings, false).rounds,
        []
    );
}

#[test]
fn the_comments_of_one_run_are_one_round() {
    let guide = "## PR Reviewer Guide\n\n<table><tr><td>⚡&nbsp;<strong>Recommended focus areas for review</strong><br>\n\n\
        <details><summary><strong>Stock</strong>\n\nTwo buyers get the last item.\n</summary></details></td></tr></table>";
    let mut story = Story::new();
    story.comment(QODO, guide).comment(QODO, SUGGESTIONS);
    assert_eq!(story.overwrite(&SUGGESTIONS.replace("Clamp", "Limit")).counts(), [2]);
    story.comment(ACTIONS, AUDIT).comment(ACTIONS, "## Code review\n\nLGTM");
    assert_eq!(story.counts(), [4]);
}

#[test]
fn praise_and_recaps_are_not_findings_in_any_language() {
    for [praise, problems, recap] in [
        ["🟢 마음에 든 점", "🔴 손볼 곳", "🎯 다음 순서"],
        ["✅ Hyvää", "⚠️ Korjattavaa", "Seuraavaksi"],
        ["Strengths", "Issues", "Action items"],
    ] {
        let body = format!(
            "## {praise}\n\n### 1. Aaa\n- bbb\n\n## {problems}\n\n### 1. Ccc\n`src/cart.rs:42`\n\n\
             1. ddd\n2. eee\n\n### 2. Fff\n`src/tax.rs:9`\n\n## {recap}\n\n1. ggg\n2. hhh"
        );
        assert_eq!(
            digest(&comment(CLAUDE, &body)),
            ["src/cart.rs:42 [] 1. Ccc", "src/tax.rs:9 [] 2. Fff"],
            "{body}"
        );
    }
    let rated = "Here is a second look.\n\n1. **Rates (Positive)**\n   * Loaded once.\n\n\
        2. **Locks (Medium Severity - Fix Suggested)**\n   * **Issue**: Never released.";
    assert_eq!(
        digest(&comment("gemini-code-assist[bot]", rated)),
        ["- [medium] **Locks (Medium Severity - Fix Suggested)**"]
    );
}

#[test]
fn a_severity_keeps_its_authors_word() {
    for (text, expected) in [
        ("![high](https://example.com/high.svg)\n\nIt leaks.", Some("high")),
        ("<a href=\"#\"><img alt=\"P1\" src=\"x\"></a> It leaks.", Some("p1")),
        ("**nitpick (typo):** Spelling.", Some("nitpick")),
        ("<sub>:yellow_circle: MEDIUM RISK</sub>\n\nIt leaks.", Some("medium")),
        ("CRITICAL DEFECT 2: It leaks.", Some("critical")),
        ("It leaks.\n\n**Severity:** Low", Some("low")),
        ("High-level code should not lock.", None),
    ] {
        assert_eq!(labels::severity(text).as_deref(), expected, "{text}");
    }
}

/// A run journals a checksum of these, so a change makes it answer a finding a second time.
#[test]
fn a_threads_text_keeps_its_layout_tags() {
    let body = "<b>Leak</b>\n<sub>Small print</sub>\n<table><tr><td>x&nbsp;y</td></tr></table>";
    let history = Story::new().remark(QODO, "", &[body]).history();
    assert_eq!(history.rounds[0].findings[0].text, body.replace("<sub>", "").replace("</sub>", ""));
}
