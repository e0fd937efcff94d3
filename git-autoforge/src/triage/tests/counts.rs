//! What follows from the findings alone: the round limits, and repeats.

use Verdict::*;

use super::*;

/// Rounds whose findings have nothing in common.
fn rounds(counts: &[usize]) -> Vec<Round> {
    let round = |(&count, number)| {
        let finding = |index| Finding { id: format!("R{number}-F{index}"), ..Finding::default() };
        Round { number, head: None, findings: (1..=count).map(finding).collect() }
    };
    counts.iter().zip(1..).map(round).collect()
}

/// `total` rounds that end with these counts.
fn ending(total: usize, last: [usize; 3]) -> Vec<Round> {
    rounds(&[&vec![9; total - 3][..], &last].concat())
}

fn verdict(rounds: &[Round]) -> Verdict {
    by_counts(Case { rounds, ..Case::default() }, &settings()).verdict
}

/// Falling rounds, whose last three each hold one of these findings.
fn repeating(total: usize, findings: [(Option<&str>, &str); 3]) -> Vec<Round> {
    let mut rounds = ending(total, [3, 2, 1]);
    for (round, (path, text)) in rounds[total - 3..].iter_mut().zip(findings) {
        (round.findings[0].path, round.findings[0].text) = (path.map(Into::into), text.into());
    }
    rounds
}

const REWORDED: [(Option<&str>, &str); 3] = [
    (Some("cart.rs"), "The total goes negative when a coupon exceeds the cart's value."),
    (Some("cart.rs"), "cart.rs:50: total still goes negative if the coupon exceeds the cart value"),
    (
        Some("cart.rs"),
        "**Total goes negative** for coupons over the cart value\n\nReply from a:\nNo, see my long answer about rounding, tax, stock, shipping, refunds and invoices",
    ),
];

#[test]
fn fifteen_large_rounds_are_stuck() {
    let counts = [16, 22, 31, 19, 48, 27, 33, 25, 41, 18, 29, 36, 24, 30, 28];
    assert_eq!(verdict(&rounds(&counts)), Stuck);
}

#[test]
fn verdicts_change_at_the_documented_boundaries() {
    for (total, last, expected) in [
        (11, [2, 2, 2], Converging),
        (12, [3, 2, 2], Stuck),
        (12, [3, 3, 2], Stuck),
        (12, [2, 2, 2], Stuck),
        (12, [3, 2, 1], Converging),
        (12, [2, 0, 2], Converging),
        (19, [3, 2, 1], Converging),
        (20, [3, 2, 1], Stuck),
        (20, [0, 0, 1], Stuck),
        (20, [2, 2, 0], Clean),
    ] {
        assert_eq!(verdict(&ending(total, last)), expected, "{total} rounds ending {last:?}");
    }
}

#[test]
fn the_first_matching_rule_decides() {
    let moved = |rounds: &[Round]| {
        by_counts(Case { rounds, head_is_newer: true, ..Case::default() }, &settings()).verdict
    };
    assert_eq!(moved(&[]), Unreviewed);
    assert_eq!(moved(&ending(30, [2, 2, 0])), Clean);
    assert_eq!(moved(&ending(30, [2, 2, 2])), AwaitingReview);
}

#[test]
fn only_stuck_needs_a_person_at_the_limit() {
    let at_limit = |total| {
        let rounds = &ending(total, [2, 2, 2]);
        by_counts(Case { rounds, replans_are_used_up: true, ..Case::default() }, &settings())
            .verdict
    };
    assert_eq!([at_limit(11), at_limit(12)], [Converging, NeedsPerson]);
}

#[test]
fn low_settings_still_need_three_rounds_for_a_trend() {
    let settings = ReviewSettings { soft_rounds: 1, hard_rounds: 4, ..settings() };
    let verdict =
        |counts| by_counts(Case { rounds: &rounds(counts), ..Case::default() }, &settings).verdict;
    assert_eq!([&[2, 2][..], &[2, 2, 2], &[4, 3, 2, 1]].map(verdict), [Converging, Stuck, Stuck]);
}

#[test]
fn a_finding_that_keeps_coming_back_is_stuck_from_round_five() {
    assert_eq!(verdict(&repeating(4, REWORDED)), Circling);
    let Judgement { verdict, reason, .. } =
        by_counts(Case { rounds: &repeating(5, REWORDED), ..Case::default() }, &settings());
    assert_eq!(verdict, Stuck);
    assert!(reason.starts_with("finding R5-F1 came up in each of the last three rounds"));
}

#[test]
fn a_repeat_needs_the_same_file_and_most_of_the_words() {
    let [first, second, third] = REWORDED;
    for findings in [
        [first, (Some("tax.rs"), second.1), third],
        [first, (first.0, "The coupon code is compared without folding its case."), third],
        [(None, "Please see all of my inline comments above"); 3],
        ["Rename foo", "Rename bar", "Rename baz"].map(|text| (first.0, text)),
    ] {
        assert_eq!(verdict(&repeating(5, findings)), Converging, "{findings:?}");
    }
    let chinese = [
        "优惠券大于总价时总价为负数",
        "优惠券大于总价时总价仍为负数",
        "优惠券大于总价时结果为负数",
    ];
    assert_eq!(verdict(&repeating(5, chinese.map(|text| (first.0, text)))), Stuck);
}

/// Whether the second finding, a round later and on the same line, repeats the first.
fn is_repeat(first: &str, second: Finding) -> bool {
    let mut rounds = rounds(&[1, 1]);
    let at_the_line = |finding| Finding { path: Some("cart.rs".into()), line: Some(9), ..finding };
    rounds[0].findings[0] = at_the_line(Finding { text: first.into(), ..Finding::default() });
    rounds[1].findings[0] = at_the_line(second);
    !recurring(&rounds).findings.is_empty()
}

#[test]
fn a_reworded_repeat_is_found_by_its_place_its_names_and_its_reviewers_words() {
    let first = "**A coupon can be spent twice.**\n\n`redeem()` lowers the total before it marks the coupon.";
    let said = |text: &str| Finding { text: text.into(), ..Finding::default() };
    let reworded = "Two parallel calls to `redeem()` both succeed. Lock the row.";
    assert!(is_repeat(first, said(&format!("As I noted in an earlier review: {reworded}"))));
    assert!(is_repeat(first, said(&format!("This remains unfixed. {reworded}"))));
    assert!(is_repeat(first, Finding { raised_before: true, ..said(reworded) }));

    assert!(!is_repeat(first, said("`redeem()` has no documentation comment.")));
    assert!(!is_repeat(first, said("As I noted in an earlier review, tabs are not allowed.")));
    assert!(!is_repeat(
        first,
        said(&format!("Name `redeem()` better.\n\nReply from a:\n{first} It remains unfixed."))
    ));
}

#[test]
fn two_amounts_share_no_word_by_their_decimals() {
    let said = |text: &str| Finding { text: text.into(), ..Finding::default() };
    assert!(!is_repeat("1.00 among 3 is short", said("20.00 among 3 is over")));
    assert!(!is_repeat("1.00 among 3.50 fails", said("2.00 among 4.50 fails")));
    assert!(is_repeat("1.00 among 3 is short", said("1.00 among 3 is still short.")));
}

#[test]
fn among_many_alike_findings_each_is_paired_with_its_own_repeat() {
    let mut rounds = rounds(&[300; 5]);
    for round in &mut rounds {
        for (index, finding) in round.findings.iter_mut().enumerate() {
            finding.path = Some("cart.rs".into());
            finding.text =
                format!("The result of `step_{index}` is dropped without a check for errors");
        }
    }
    let found = recurring(&rounds).findings;
    assert_eq!(found.len(), 300);
    assert!(found.iter().all(|it| it.rounds == [1, 2, 3, 4, 5] && it.ids.len() == 5));
}

#[test]
fn a_reviewer_may_name_the_repeat() {
    for named in [["R3-F1", "R4-F1"], ["R3-F1", "R3-F1"]] {
        let mut rounds = ending(5, [3, 2, 1]);
        rounds[3].findings[0].repeats = Some(named[0].into());
        assert_eq!(verdict(&rounds), Converging);
        rounds[4].findings[0].repeats = Some(named[1].into());
        assert_eq!(verdict(&rounds), Stuck);
    }
}

#[test]
fn what_recurs_is_listed_with_its_rounds() {
    let mut rounds = repeating(5, REWORDED);
    rounds[2].findings[1].path = Some("cart.rs".into());
    rounds[3].findings[1].path = Some("once.rs".into());
    assert_eq!(
        serde_json::to_value(recurring(&rounds)).unwrap(),
        serde_json::json!({
            "files": [{"path": "cart.rs", "rounds": [3, 4, 5], "findings": 4}],
            "findings": [{
                "title": "Total goes negative for coupons over the cart value",
                "path": "cart.rs", "rounds": [3, 4, 5], "ids": ["R3-F1", "R4-F1", "R5-F1"],
            }],
        })
    );
}

#[test]
fn a_file_with_many_problems_needs_more_shared_words() {
    let repeats = |others: usize, later: &str| {
        let mut rounds = rounds(&[1 + others, 1]);
        for finding in rounds.iter_mut().flat_map(|round| &mut round.findings) {
            finding.path = Some("cart.rs".into());
        }
        rounds[0].findings[0].text =
            "Checkout reads coupon totals twice, rounding cents downward".into();
        rounds[1].findings[0].text = later.into();
        !recurring(&rounds).findings.is_empty()
    };
    let partly_alike = "Checkout reads coupon totals before locking, racing parallel refunds";
    assert!(repeats(2, partly_alike));
    assert!(!repeats(3, partly_alike));
    assert!(repeats(3, "Checkout reads coupon totals twice, rounding cents badly"));
}
