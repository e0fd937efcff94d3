//! Long reviews in free Markdown, where the level of the findings has to be worked out.

use super::bots::comment;
use super::*;

fn first_lines(body: &str) -> Vec<String> {
    let history = comment(CLAUDE, body);
    history.findings().map(|it| it.text.lines().next().unwrap().to_owned()).collect()
}

#[test]
fn nested_numbers_are_split_at_the_inner_level() {
    let body = "## 🔴 Problems\n\n### 1. Money\n\n\
        #### 1.1 Tax is added twice\n\n**Effect**:\n- Totals are high\n- Refunds are high\n\n\
        #### 1.2 Coupons never expire\n\nOld ones work.\n\n\
        ### 2. Slow checkout\n\n**2.5 seconds for each cart**\n\nRates are not cached.";
    assert_eq!(
        first_lines(body),
        ["1.1 Tax is added twice", "1.2 Coupons never expire", "2. Slow checkout"]
    );
}

#[test]
fn a_comment_in_an_escaped_code_block_is_not_a_heading() {
    let body = "## Problems\n\n### 1. Tax is added twice\n\n\
        \\`\\`\\`python\n# add it once\ntotal += tax\n\\`\\`\\`\n\n\
        ### Coupons never expire\n\nOld ones work.";
    assert_eq!(first_lines(body), ["1. Tax is added twice", "Coupons never expire"]);
}

#[test]
fn the_title_of_the_pull_request_does_not_announce_problems() {
    let body = "# Review of #7: Cart improvements\n\n## Speed of checkout\n\n\
        ### ✅ Strengths\n- Rates are cached\n\n\
        ### ⚠️ Concerns\n- The cache has no limit\n- Old rates stay for a day";
    assert_eq!(first_lines(body), ["The cache has no limit", "Old rates stay for a day"]);
}

#[test]
fn advice_about_a_new_aspect_is_not_a_recap() {
    let body = "## Bugs\n- Tax is added twice\n\n\
        ## Security\n\n### Recommendations\n- Keep card numbers out of the log\n\n\
        ## Recommendations\n- Start with the total";
    assert_eq!(first_lines(body), ["Tax is added twice", "Keep card numbers out of the log"]);
}

#[test]
fn each_tagged_paragraph_under_a_heading_is_a_finding() {
    let body =
        "### 1. House rules\n\n[FAIL] The log has card numbers.\n\n[FAIL] No test was added.";
    assert_eq!(
        first_lines(body),
        ["[FAIL] The log has card numbers.", "[FAIL] No test was added."]
    );
}

#[test]
fn praise_is_not_a_finding_even_with_a_rating() {
    let mixed = "[MINOR] Good use of the cache, but it has no limit.";
    assert_eq!(first_lines(&format!("[MINOR] Nice work on the names.\n\n{mixed}")), [mixed]);
    let rated = "1. **Rates (High Impact - Positive)**\n   * Loaded once.\n\n\
        2. **Locks (High Severity)**\n   * Never released.";
    assert_eq!(first_lines(rated), ["**Locks (High Severity)**"]);
}

#[test]
fn a_code_block_inside_quoted_markdown_does_not_end_the_quote() {
    let body = "## Problems\n\n### 1. The example is out of date\n\n\
        ```markdown\n## Paying\n```sh\ncart pay\n```\n## Refunds\n```\n\n\
        ### 2. The flag is misspelled\n\n```sh\ncart --totl\n```";
    assert_eq!(first_lines(body), ["1. The example is out of date", "2. The flag is misspelled"]);
}

#[test]
fn a_bare_aspect_between_groups_of_problems_is_one_too() {
    let review = |item: &str| {
        first_lines(&format!(
            "## Bugs\n- Tax is added twice\n\n## Security\n- {item}\n\n## Missing\n- A refund test"
        ))
    };
    assert_eq!(
        review("Card numbers reach the log"),
        ["Tax is added twice", "Card numbers reach the log", "A refund test"]
    );
    assert_eq!(review("Input is escaped properly"), ["Tax is added twice", "A refund test"]);
}

#[test]
fn bold_lines_under_a_file_name_are_findings_if_they_ask_for_something() {
    let body = "### `src/cart.rs`\n\n**Rounding of cents**\n\nPrefer integers here.\n\n\
        **Empty carts**\n\nCheckout fails on them.\n\n\
        **New name of the module**\n\nIt matches the others.\n\n### Summary\n\nNo blockers.";
    assert_eq!(first_lines(body), ["Rounding of cents", "Empty carts"]);
}

#[test]
fn an_approval_that_describes_the_change_has_no_findings() {
    for description in [
        "### Edge cases handled\n- An empty cart costs nothing (`src/cart.rs:12`)",
        "### Why this works\n\n`src/cart.rs:12` takes the lock first.",
        "### In the cart\n\n✅ `src/cart.rs:12` takes the lock first.",
        "### In the cart\n- `src/cart.rs:12` - Removed the second lookup",
        "### 1. Summary of edits\n\nThe cart takes the lock first.",
        "No changes requested.",
    ] {
        let history = comment(CLAUDE, &format!("## Review\n\nApproved.\n\n{description}"));
        assert_eq!(counts(&history), [0], "{description}");
    }
    let body = "Approved.\n\n- `src/cart.rs:12` - Removed the lock, but refunds need it";
    assert_eq!(first_lines(body).len(), 1);
}
