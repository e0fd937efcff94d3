//! Each cause, and how the verdict, the remedy and the command follow from it.

use super::*;
use crate::config::Escalate;

const SEESAW: [&str; 6] = ["x on", "x off", "x on", "x off", "x on", "x off"];

fn answer(judgement: &Judgement) -> String {
    let Judgement { verdict, cause, remedy, reason, next, .. } = judgement;
    format!("{verdict}, {cause}, {remedy}\n{reason}\n{}", next.as_ref().unwrap())
}

/// Each push after the first adds a folder, and the round has a finding at each of `lines` in it.
fn adding_folders(parent: &str, rounds: usize, lines: &[usize]) -> Change {
    let file = |index| (format!("{parent}/p{index}/a"), numbered(&format!("p{index}l"), 20));
    let (mut change, files) = (Change::default(), Vec::from_iter((0..rounds).map(file)));
    for count in 1..=rounds {
        let head = Vec::from_iter(files[..count].iter().map(|(path, text)| (&**path, &**text)));
        let findings = Vec::from_iter(lines.iter().map(|it| format!("{}:{it}", head[count - 1].0)));
        change.round(&head, &Vec::from_iter(findings.iter().map(String::as_str)));
    }
    change
}

/// One file of these sizes, with that many findings on one of its lines.
fn growing(rounds: &[(usize, usize)], place: &str) -> Change {
    let mut change = Change::default();
    for &(lines, findings) in rounds {
        change.round(
            &[("a", &format!("v{lines} {}", numbered("l", lines - 1)))],
            &vec![place; findings],
        );
    }
    change
}

#[test]
fn work_that_was_added_is_to_be_split_off() {
    let judgement = adding_folders("src", 4, &[1, 2, 3]).judge();
    insta::assert_snapshot!(answer(&judgement), @r"
    circling, scope, split
    the change has grown from 20 to 80 lines, and 9 of the 9 findings in the last three rounds are in files that came later
    git autoforge split 7
    ");
    assert_eq!(judgement.origins.map(|it| (it.fix, it.added)), Some((0, 9)));
    assert_eq!(adding_folders("tests", 4, &[1]).cause(), Cause::None);
}

#[test]
fn a_split_needs_enough_work_on_both_sides_and_a_review_that_goes_on() {
    let cause = |kept, later, counts: &[usize]| {
        let (mut change, later) = (Change::default(), numbered("later", later));
        change.round(&[("a", &numbered("l", 80))], &vec!["a:1"; counts[0]]);
        for &count in &counts[1..] {
            change.round(&[("a", &numbered("l", kept)), ("b", &later)], &vec!["b:1"; count]);
        }
        change.cause()
    };
    let (level, dwindling) = ([2, 2, 2, 2], [9, 2, 1, 1]);
    for (kept, later, counts, expected) in [
        (100, 30, &level[..], Cause::Scope),
        (100, 29, &level, Cause::None),
        (39, 300, &[3; 4], Cause::None),
        (80, 399, &dwindling, Cause::None),
        (80, 400, &dwindling, Cause::Scope),
        (240, 50, &[9, 3, 3, 3], Cause::Scope),
        (80, 50, &[&[9], &[1; 11][..]].concat(), Cause::Scope),
    ] {
        assert_eq!(cause(kept, later, counts), expected, "{kept}, {later}, {counts:?}");
    }
}

#[test]
fn fixes_that_each_draw_findings_are_to_be_replanned() {
    insta::assert_snapshot!(answer(&Change::of(&CHURN, &["a:2", "a:2", "a:1"]).judge()), @r"
    circling, fix-churn, replan
    6 of the 9 findings in the last three rounds are on lines that fixes wrote
    git autoforge replan 7
    ");
    assert_eq!(Change::of(&CHURN, &["a:2", "a:2", "nowhere", "nowhere"]).cause(), Cause::None);
    let mut change = Change::of(&CHURN[..3], &["a:2"]);
    assert_eq!(change.round(&[("a", CHURN[3])], &["a:2", "a:1"]).cause(), Cause::None);
    assert_eq!(growing(&[(30, 20), (40, 2), (60, 1), (99, 1)], "a:1").cause(), Cause::None);
}

#[test]
fn a_change_that_grows_in_place_is_noticed_although_findings_fall() {
    let judgement = growing(&[(50, 14), (100, 12), (200, 10), (300, 8)], "a:2").judge();
    insta::assert_snapshot!(answer(&judgement), @r"
    circling, growth, replan
    the change has grown from 50 to 300 lines, and the last three rounds had 30 findings
    git autoforge replan 7
    ");
}

#[test]
fn nits_are_deferred_despite_a_remark_without_a_label() {
    let nits = |findings| Change::of(&["x"; 8], findings);
    insta::assert_snapshot!(answer(&nits(&["a:1 nit", "a:1", "a:1 low"]).judge()), @r"
    stuck, nits, defer
    6 of the 9 findings in the last three rounds are minor
    git autoforge findings 7 --defer minor --follow-up
    ");
    assert_eq!(nits(&["a:1 nit", "a:1"]).cause(), Cause::None);
    assert_eq!(nits(&["a:1 nit", "a:1 nit", "a:1 nit", "a:1 critical"]).cause(), Cause::None);
    let short = |first: &[&str]| {
        let mut change = Change::of(&["x"; 2], first);
        change.round(&[("a", "x")], &["a:1 nit"]).round(&[("a", "x")], &["a:1 low"]).cause()
    };
    assert_eq!([short(&["a:1 high"]), short(&["a:1 high"; 3])], [Cause::Nits, Cause::None]);
    for (author, cause) in [("gemini-code-assist[bot]", Cause::Nits), ("cursor[bot]", Cause::None)]
    {
        let mut change = nits(&["a:1 medium"]);
        change.rounds.iter_mut().for_each(|round| round.findings[0].author = Some(author.into()));
        assert_eq!(change.cause(), cause, "{author}");
    }
}

#[test]
fn a_contradiction_is_two_reversals_that_reviews_asked_for() {
    let cause = |texts: &[&str], finding| Change::of(texts, &[finding]).cause();
    assert_eq!(cause(&["x y", "x guard y", "x y", "x guard y"], "a:1"), Cause::Contradiction);
    assert_eq!(cause(&["x guard y", "x y", "x guard y", "x y"], "a:2"), Cause::Contradiction);
    assert_eq!(cause(&["p q on", "p q off", "p q on", "p q off"], "a:1"), Cause::None);
    assert_eq!(cause(&["x on", "x off", "x on", "x other"], "a:1"), Cause::None);
    assert_eq!(cause(&["x on", "x off", "x on", "x off"], "b:1"), Cause::None);
    // The same line, but in another place each time.
    assert_eq!(
        cause(&["p err q r s t", "p q r s t", "p q r err s t", "p q r s t"], "a:1"),
        Cause::None
    );
}

#[test]
fn a_declined_finding_must_return_twice_and_still_be_there() {
    let cause = |repeats: &[usize], declined: &str| {
        Change {
            declined: vec![declined.into()],
            ..Change::of(&CHURN, &["a:1"]).repeating(repeats)
        }
        .cause()
    };
    assert_eq!(cause(&[3, 4], "R2-F1"), Cause::Contradiction);
    assert_eq!(cause(&[3, 4], "R3-F1"), Cause::Recurring);
    assert_eq!(cause(&[2, 3], "R1-F1"), Cause::None);
}

#[test]
fn dismissing_either_side_ends_a_contradiction() {
    let seesaw = || Change::of(&SEESAW, &["a:2", "b:1"]);
    let declined = || Change {
        declined: vec!["R1-F1".into(), "R2-F1".into()],
        ..Change::of(&["x"; 5], &["a:1", "b:1"]).repeating(&[2, 3, 4, 5])
    };
    let mut commands = Vec::new();
    for change in [seesaw as fn() -> Change, declined] {
        let Judgement { sides, next, .. } = change().judge();
        assert_eq!(next.as_ref(), Some(&sides[1].command));
        for Side { command, .. } in sides {
            let ids = command.split(' ').nth(5).unwrap();
            let mut ruled = change();
            for round in &mut ruled.rounds {
                round.findings.retain(|finding| !ids.contains(&finding.id));
            }
            assert_eq!(ruled.cause(), Cause::None, "{command}");
            commands.push(command);
        }
    }
    insta::assert_snapshot!(commands.join("\n"), @r"
    git autoforge findings 7 --dismiss R5-F1 --reason 'Ruled for R6-F1, which is to be fixed'
    git autoforge findings 7 --dismiss R6-F1 --reason 'Ruled for R5-F1'
    git autoforge findings 7 --dismiss R1-F1,R2-F1,R3-F1,R4-F1 --reason 'Ruled for R5-F1, which is to be fixed'
    git autoforge findings 7 --dismiss R5-F1 --reason 'R1-F1 was rightly declined'
    ");
}

#[test]
fn a_base_that_reverses_itself_is_no_contradiction() {
    let mut change = Change::default();
    for setting in ["on", "off", "on", "off", "on"] {
        change.on(&[("a", setting)]).round(&[("a", &format!("{setting} mine"))], &["a:2"]);
    }
    assert_eq!(change.cause(), Cause::None);
}

#[test]
fn nothing_is_diagnosed_before_round_4() {
    assert_eq!(Change::of(&CHURN[..3], &["a:2 nit"]).repeating(&[2, 3]).cause(), Cause::None);
}

#[test]
fn a_contradiction_is_in_one_file_and_expires() {
    let mut change = Change::of(&SEESAW[..4], &["a:1"]);
    assert_eq!(change.round(&[("a", "x off one")], &["a:1"]).cause(), Cause::None);
    let mut settled = Change::of(&SEESAW[..3], &["a:1"]);
    assert_eq!(settled.round(&[("a", SEESAW[3])], &["b:1"]).cause(), Cause::None);

    let mut change = Change::default();
    for (a, b) in [("x on", "y up"), ("x off", "y down"), ("x on", "y down"), ("x on", "y up")] {
        change.round(&[("a", a), ("b", b)], &["a:1", "b:1"]);
    }
    assert_eq!(change.cause(), Cause::None);
}

#[test]
fn a_finding_recurs_only_if_the_list_of_repeats_says_so() {
    // Alone, the last three rounds would make one chain. In round 4, the reviewer names another.
    let mut change = Change::of(&["x"; 4], &["a:1"]);
    for round in &mut change.rounds[1..] {
        round.findings[0].text = "The total goes negative when a coupon exceeds it".into();
    }
    assert_eq!(change.cause(), Cause::Recurring);
    change.rounds[3].findings[0].repeats = Some("R1-F1".into());
    assert_eq!(change.cause(), Cause::None);
}

#[test]
fn rounds_whose_commits_cannot_be_compared_are_left_out() {
    let mut change = Change::default();
    change.round(&[("a", "x v0")], &["a:2"]).gone();
    for text in CHURN {
        change.round(&[("a", text)], &["a:2"]);
    }
    let judgement = change.judge();
    assert_eq!((judgement.cause, judgement.unread_rounds), (Cause::FixChurn, vec![1]));

    let mut stacked = Change::default();
    stacked.round(&[("a", "x v0"), ("below", "p q r")], &["a:2"]).on(&[("below", "p q r")]);
    for text in CHURN {
        stacked.round(&[("a", text), ("below", "p q r")], &["a:2"]);
    }
    let judgement = stacked.judge();
    assert_eq!((judgement.cause, judgement.unread_rounds), (Cause::FixChurn, vec![1]));
}

#[test]
fn without_the_commits_it_says_that_it_judged_by_counts() {
    let blind = |change: Change| by_counts(change.case(), &settings());
    let Judgement { verdict, cause, summary, .. } = blind(Change::of(&CHURN, &["a:2"]));
    assert_eq!((verdict, cause), (Verdict::Converging, Cause::Unknown));
    assert_eq!(summary, "round 4 had 1 finding (judged by counts alone: no clone)");
    assert_eq!(blind(Change::of(&CHURN, &["a:2"]).repeating(&[3, 4])).cause, Cause::Recurring);
}

#[test]
fn after_a_review_without_findings_only_checks_can_remain() {
    let mut change = Change::of(&SEESAW, &["a:2"]);
    assert_eq!(change.round(&[("a", "x off")], &[]).cause(), Cause::None);
    for (failed_checks, has_conflict) in [(1, false), (0, true), (2, true)] {
        let judgement =
            by_counts(Case { failed_checks, has_conflict, ..change.case() }, &settings());
        assert_eq!((judgement.verdict, judgement.remedy), (Verdict::Clean, Remedy::FixChecks));
        assert_eq!(judgement.next.unwrap(), "git autoforge run --pr 7");
    }
}

#[test]
fn autoforge_replans_unasked_only_if_that_is_the_remedy_or_at_the_hard_limit() {
    use Escalate::{Advised, Stuck};
    use Escalation::{Pause, Replan};
    let churn =
        |rounds| growing(&[(9, 1), (8, 1), (7, 1), (6, 1), (5, 1), (4, 1)][..rounds], "a:1");
    let seesaw = |rounds| Change::of(&SEESAW[..rounds], &["a:2"]);
    for (change, escalate, soft_rounds, hard_rounds, expected) in [
        (churn(5), Stuck, 12, 20, None),
        (churn(6), Stuck, 12, 20, Some(Replan)),
        (churn(4), Advised, 12, 20, Some(Replan)),
        (seesaw(5), Stuck, 12, 20, None),
        (seesaw(6), Stuck, 12, 20, Some(Pause)),
        (seesaw(4), Advised, 12, 20, Some(Pause)),
        (seesaw(4), Stuck, 4, 20, Some(Pause)),
        (seesaw(4), Stuck, 4, 4, Some(Replan)),
        (adding_folders("src", 6, &[1]), Stuck, 12, 20, Some(Pause)),
        (Change::of(&CHURN, &["a:1"]), Advised, 4, 20, Some(Replan)),
    ] {
        let settings = ReviewSettings { escalate, soft_rounds, hard_rounds, ..settings() };
        let judgement = judge(change.case(), change.facts(), &settings);
        assert_eq!(judgement.escalation, expected, "{}", answer(&judgement));
        let pushed =
            judge(Case { head_is_newer: true, ..change.case() }, change.facts(), &settings);
        assert_eq!((pushed.remedy, pushed.escalation), (Remedy::Continue, None));
    }
}

#[test]
fn the_verdict_the_cause_and_the_remedy_agree_on_random_histories() {
    let mut seen = BTreeSet::new();
    for seed in 0..400 {
        let (mut rng, mut change) = (fastrand::Rng::with_seed(seed), Change::default());
        let places = ["a:2 nit", "a:2", "a:2 high", "a:1", "b:1"];
        let usual = places[rng.usize(..places.len())];
        for round in 0..rng.usize(1..14) {
            let a = format!("x v{}", rng.usize(..=seed as usize % 9));
            let b = numbered("l", if seed % 3 == 0 { round * 30 } else { 0 });
            let place = if rng.u8(..5) == 0 { places[rng.usize(..places.len())] } else { usual };
            let files = [("a", &*a), ("b", &*b)];
            change.round(
                &files[..if b.is_empty() { 1 } else { 2 }],
                &vec![place; rng.usize(..9).min(2)],
            );
        }
        let judgement = change.judge();
        let is_looping = judgement.verdict <= Verdict::Circling;
        assert_eq!(is_looping, judgement.cause != Cause::None, "seed {seed}");
        assert_eq!(is_looping, judgement.remedy != Remedy::Continue, "seed {seed}");
        seen.insert(judgement.remedy.to_string());
    }
    assert_eq!(Vec::from_iter(seen), ["continue", "decide", "defer", "replan", "split"]);
}
