//! Each bot's format.

use proptest::prelude::*;

use super::*;

/// The evidence from one review, which must be the same with LF and CRLF.
#[track_caller]
fn read(post: impl Fn(&mut Story, &str), sample: &str) -> ReviewHistory {
    let [unix, dos] = [sample.to_owned(), sample.replace('\n', "\r\n")].map(|body| {
        let mut story = Story::new();
        post(&mut story, &body);
        story.history()
    });
    assert_eq!(unix, dos);
    assert_eq!(unix.warnings, [""; 0]);
    for noise in ["EMBEDDED PROMPT", "HIDDEN STATE", "ADVERTISING", "<!--", "<img", "<blockquote"] {
        assert!(!format!("{unix:?}").contains(noise), "{noise} is in {unix:#?}");
    }
    unix
}

#[track_caller]
pub(super) fn review(login: &str, body: &str) -> ReviewHistory {
    read(|story, body| _ = story.remark(login, body, &[]), body)
}

#[track_caller]
pub(super) fn comment(login: &str, body: &str) -> ReviewHistory {
    read(|story, body| _ = story.comment(login, body), body)
}

#[test]
fn copilot_folds_findings_into_a_review_that_says_it_has_none() {
    let history = review(COPILOT, include_str!("samples/copilot.md"));
    assert_eq!(
        digest(&history),
        [
            "src/cart.rs:42 [] The total can go below zero when a coupon is worth more than the cart.",
            "docs/cart notes.md:7 [nitpick] [nitpick] The example never closes its fence.",
            "src/tax.rs:9 [] `Vec<Rate>` is cloned for each line, and `<details>` is not escaped.",
        ]
    );
    assert_eq!(
        history.observations[0].text,
        "## Pull request overview\n\nThis adds coupons to the cart."
    );

    let history = review(COPILOT, include_str!("samples/copilot_headed.md"));
    let texts: Vec<_> = history.findings().map(|finding| finding.text.as_str()).collect();
    assert_eq!(texts, ["Blocking: the total can go below zero.", "Tax is rounded twice."]);
}

#[test]
fn coderabbit_folds_findings_by_kind_and_file() {
    let history = review(CODERABBIT, include_str!("samples/coderabbit.md"));
    assert_eq!(
        digest(&history),
        [
            "src/stock.rs:19 [major] **Stock is reserved after the payment.**",
            "src/cart.rs:42 [] **The total can still go below zero.**",
            "src/tax.rs:9 [nitpick] **Name the rate.**",
            "src/tax.rs:30 [nitpick] Drop the unused import.",
        ]
    );
    assert!(history.rounds[0].findings[0].text.contains("+reserve(item)?;"));
    assert!(history.rounds[0].findings[2].text.ends_with("- It will change."));

    assert_eq!(
        digest(&review(CODERABBIT, include_str!("samples/coderabbit_folds.md"))),
        [
            "README.md:15 [minor] Minor · Say where coupons are stored. · `README.md:15`",
            "src/stock.rs:19 [major] Major · Lock the row. · `src/stock.rs:19-35`",
        ]
    );
}

#[test]
fn codex_links_to_each_place() {
    let history = review(CODEX, include_str!("samples/codex.md"));
    assert_eq!(
        digest(&history),
        [
            "src/cart.rs:42 [p1] **[P1] Clamp the total at zero**",
            "src/tax.rs:9 [p2] **[P2] Round once**"
        ]
    );
    assert_eq!(history.observations, []);
}

#[test]
fn inline_comments_lose_their_boilerplate() {
    let inline = |login, sample| {
        let history = read(|story, body| _ = story.remark(login, "", &[body]), sample);
        let Finding { severity, text, .. } = history.rounds[0].findings[0].clone();
        (severity.unwrap(), text)
    };
    assert_eq!(
        inline(CODERABBIT, include_str!("samples/coderabbit_inline.md")),
        ("critical".into(), "**The total can go below zero.**".into())
    );
    let text =
        "### Coupon makes the total negative\n\n**High Severity**\n\nNothing clamps the total.";
    assert_eq!(
        inline(BUGBOT, include_str!("samples/bugbot_inline.md")),
        ("high".into(), text.into())
    );
}

#[test]
fn a_persons_markup_is_left_alone() {
    let body = "Why <!-- this -->?\n\n<details><summary>Tips</summary>\n<img src=x></details>";
    let history = Story::new().remark("reviewer", body, &[body]).history();
    assert_eq!(history.rounds[0].findings[0].text, body);
    assert_eq!(history.observations[0].text, body);
}

#[test]
fn claudes_praise_and_checklist_are_not_findings() {
    let history = comment(CLAUDE, include_str!("samples/claude.md"));
    assert_eq!(
        digest(&history),
        [
            "src/cart.rs:42 [critical] 1. The total can go below zero (`src/cart.rs:42`)",
            "src/stock.rs:19 [critical] 2. Stock is reserved late",
            "src/tax.rs:9 [minor] `src/tax.rs:9` rounds twice",
            "- [minor] Add a test for an empty cart",
        ]
    );
    assert!(history.rounds[0].findings[0].text.contains("total.max(0)"));
    assert!(observed(&history, "Good names"));
}

#[test]
fn free_prose_is_counted_as_a_reader_would() {
    for (body, expected) in [
        ("## Code review\n\nNo issues found. Checked for bugs.", &[0][..]),
        ("LGTM! I checked:\n\n- the totals\n- the tests", &[0]),
        ("### Issues\n\nNone.\n\n### Verdict\n\nReady to merge.", &[0]),
        ("This looks good, but the lock is dropped too early.", &[1]),
        ("It is not ready to merge: the quota is never reset.", &[1]),
        (
            "Found 2 issues:\n\n1. One\n\nhttps://example.com/a\n\n2. Two\n\nhttps://example.com/b",
            &[2],
        ),
        ("No blocking issues.\n\n### Nits\n\n- One\n- Two", &[2]),
        ("Overall it looks good.\n\n- `src/a.rs:3` leaks the file\n- `src/b.rs:4` panics", &[2]),
        ("**1. One** is wrong.\n\nVery.\n\n**2. Two** as well.", &[2]),
        ("### Fixed since the last round\n\n- One\n\n### Still not fixed\n\n- Two", &[1]),
        (
            "## Review\n\n### Total goes negative\n\nClamp it.\n\n### Tax rounds twice\n\nOnce.",
            &[2],
        ),
        ("- Rate limit exceeded is not handled", &[1]),
        ("It retries at once when the rate limit is exceeded. Please fix.", &[1]),
        ("I don't think this is ready to merge. The total goes negative.", &[1]),
        ("No security concerns.\n\n### Correctness\n\n- One\n- Two", &[2]),
        ("### Performance\n\nNo concerns.\n\n### Error handling\n\n- One\n- Two", &[2]),
        ("Overall this looks good. A few things to fix first:\n\n- One\n- Two", &[2]),
        ("### Changes requested\n\n- One\n- Two\n\nEverything else looks good.", &[2]),
        ("### Findings\n\n| # | Issue |\n|---|---|\n| 1 | One |\n| 2 | Two |", &[2]),
        ("### Code Quality\n\n- Clear names\n\n### Verdict\n\nI recommend merging.", &[0]),
        ("### Fixing review comments\n\n- [x] Read them\n\nChanges made:\n\n- Rounded once", &[]),
        ("Claude Code is working… <img src=\"x.gif\" width=\"14px\" />", &[]),
        ("**Claude encountered an error after 3s**\n\n- [ ] Read the diff", &[]),
        ("I've addressed the review:\n\n- clamped the total", &[]),
        ("### Coupons\n\n- [x] Commit and push\n\nChanged:\n\n- the total", &[]),
        ("You have reached your usage limit.", &[]),
        (
            "## 1. Summary\n\nFine.\n\n## 2. Issues\n\n### Cart design\n\n- **One** a\n- **Two** b",
            &[2],
        ),
        ("### Issues\n\n- One\n\n### Recommendations\n\n1. Fix it\n2. Rebase", &[1]),
        ("### Recommendations\n\n1. Add a test\n2. Rebase", &[2]),
        ("### Cart\n\n- The lock is correctly held.\n- The total overflows.", &[1]),
    ] {
        assert_eq!(counts(&comment(CLAUDE, body)), expected, "{body}");
    }
}

#[test]
fn clean_results_are_rounds_and_notices_are_not() {
    let copilot_clean = "Copilot reviewed 2 out of 2 changed files and generated no comments.";
    for (history, rounds) in [
        (comment(CODEX, "Codex Review: Didn't find any major issues. Bravo."), 1),
        (comment(CODERABBIT, "No actionable comments were generated in the recent review. 🎉"), 1),
        (review(BUGBOT, "✅ Bugbot reviewed your changes and found no new issues!"), 1),
        (review(COPILOT, copilot_clean), 1),
        (review(CODERABBIT, "**Actionable comments posted: 0**"), 1),
        (comment(CODEX, "You have reached your Codex usage limits for code reviews."), 0),
        (comment(CODERABBIT, "> [!WARNING]\n> ## Rate limit exceeded\n> Wait **9 minutes**."), 0),
        (comment(CODERABBIT, "## Walkthrough\n\n- Adds coupons\n- Adds tests"), 0),
        (comment(BUGBOT, "Bugbot couldn't run - usage limit reached"), 0),
        (review(COPILOT, "Copilot was unable to review this pull request: quota limit."), 0),
        (review(COPILOT, "Copilot wasn't able to review any files in this pull request."), 0),
    ] {
        assert_eq!(counts(&history), vec![0; rounds], "{history:#?}");
        assert!(rounds == 1 || history.observations.len() == 1, "{history:#?}");
    }
}

#[test]
fn a_count_that_differs_from_what_was_read_is_a_warning() {
    let body = include_str!("samples/coderabbit.md")
        .replace("Nitpick comments (2)", "Nitpick comments (5)")
        .replace("posted: 0", "posted: 9");
    assert_eq!(
        Story::new().remark(CODERABBIT, &body, &["One"]).history().warnings,
        [
            "the review https://example.com/#2 says it has 5 findings under \"Nitpick comments\", but 2 could be read",
            "the review https://example.com/#2 says it has 9 inline comments, but 1 could be read",
        ]
    );
}

#[test]
fn a_persons_remark_is_clean_only_if_it_approves_without_a_condition() {
    for (body, expected) in [
        ("LGTM, thanks!", &[0][..]),
        ("The race is there. This cannot be approved.", &[]),
        ("The parser looks good. The cache still drops writes.", &[]),
    ] {
        assert_eq!(counts(&review("reviewer", body)), expected, "{body}");
    }
}

#[test]
fn an_answer_or_a_summary_of_threads_adds_no_finding() {
    let mut story = Story::new();
    story.comment("author", "@claude what does the wrapper do?").comment(CLAUDE, "It retries.");
    assert_eq!(story.counts(), [0; 0]);
    story.comment("author", "@claude could you review this?").comment(CLAUDE, "It never stops.");
    assert_eq!(story.counts(), [1]);

    story.push().remark(CLAUDE, "", &["Negative total"]);
    story.discussion.threads[0].line = Some(3);
    story.comment(CLAUDE, "Done. I left one inline comment.");
    story.comment(CLAUDE, "### Issues\n\n1. `src/cart.rs:3` goes negative\n2. No test");
    assert_eq!(story.counts(), [1, 2]);
}

#[test]
fn a_callout_within_a_callout_is_read_too() {
    let sample = include_str!("samples/coderabbit.md");
    let nested = sample.replace("\n> ", "\n> > ").replace("_⚠️ Potential issue_", "_Correctness_");
    assert_eq!(review(CODERABBIT, &nested), review(CODERABBIT, sample));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_markup_gives_unique_ids(pieces in prop::collection::vec(prop::sample::select(vec![
        "<details>", "</details>", "<summary>", "</summary>", "Nitpick comments (2)", "\n", "\n\n",
        "```", "`1-2`: ", "**a.rs:1**", "> [!NOTE]", "> ", "- ", "### ", "R1-F1 ", "é", "\0", "\u{1}",
        "# AI Code Review — Round 1\n", "<!--", "-->", "**", "`<`", "\t", "---", "Issues", "1. ",
    ]), 0..40)) {
        let body = pieces.concat();
        let mut story = Story::new();
        story.remark(CODERABBIT, &body, &[&body]).comment(CLAUDE, &body).push().overwrite(&body);
        let history = story.history();
        let ids: HashSet<_> = history.findings().map(|finding| &finding.id).collect();
        prop_assert_eq!(ids.len(), history.findings().count());
    }
}

#[test]
fn a_file_that_a_summary_mentions_is_not_the_place_of_a_finding() {
    let summary = "## Code Review\n\nThis adds `cart.py`. I found a critical issue with rounding.";
    let history = review("gemini-code-assist[bot]", summary);
    assert_eq!(Vec::from_iter(history.findings().map(|it| &it.path)), [&None]);
}
