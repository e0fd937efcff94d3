use std::collections::BTreeSet;

use crate::config::{Config, Escalate};
use crate::model::{Anchor, Error, Finding, Round};
use crate::triage::facts::{History, Part};
use crate::triage::judge;
use crate::triage::version::{File, Version, lines_of};
use crate::triage::*;

/// Files, each as its lines with a space between them.
type Tree<'a> = &'a [(&'a str, &'a str)];

#[derive(Default)]
struct Change {
    base: Vec<(String, String)>,
    versions: Vec<Version>,
    rounds: Vec<Round>,
    declined: Vec<String>,
}

impl Change {
    fn on(&mut self, base: Tree) -> &mut Self {
        self.base = base.iter().map(|(path, text)| ((*path).into(), (*text).into())).collect();
        self
    }

    /// Reviews a head. A finding is `path:line`, then optionally its severity.
    fn round(&mut self, head: Tree, findings: &[&str]) -> &mut Self {
        let base: Vec<_> = self.base.iter().map(|(path, text)| (&**path, &**text)).collect();
        let lines = |tree: Tree, path: &str| {
            let text = tree.iter().find(|file| file.0 == path).map_or("", |file| file.1);
            lines_of(text.replace(' ', "\n").replace('_', " ").as_bytes())
        };
        let paths: BTreeSet<_> = base.iter().chain(head).map(|file| file.0).collect();
        let file =
            |path: &str| (path.into(), File { base: lines(&base, path), head: lines(head, path) });
        let mut version =
            Version { files: paths.into_iter().map(file).collect(), ..Version::default() };
        version.detect_renames();
        self.versions.push(version);

        let round = self.rounds.len() as u32 + 1;
        let finding = |(text, index): (&&str, u32)| {
            let (place, severity) =
                text.split_once(' ').map_or((*text, None), |(a, b)| (a, Some(b.into())));
            let (path, line) =
                place.split_once(':').map(|(a, b)| (a.into(), b.parse().unwrap())).unzip();
            Finding {
                id: format!("R{round}-F{index}"),
                round,
                severity,
                path,
                line,
                ..Finding::default()
            }
        };
        let findings = findings.iter().zip(1..).map(finding).collect();
        self.rounds.push(Round { number: round, head: None, findings });
        self
    }

    /// One round for each text of the file `a`, with the same findings.
    fn of(texts: &[&str], findings: &[&str]) -> Self {
        let mut change = Self::default();
        for text in texts {
            change.round(&[("a", text)], findings);
        }
        change
    }

    /// Makes the first finding of these rounds repeat that of the round before.
    fn repeating(mut self, rounds: &[usize]) -> Self {
        for round in rounds {
            self.rounds[round - 1].findings[0].repeats = Some(format!("R{}-F1", round - 1));
        }
        self
    }

    fn review(&self) -> ReviewState<'_> {
        ReviewState { rounds: &self.rounds, declined: &self.declined, ..ReviewState::default() }
    }

    fn diagnose(&self) -> Diagnosis {
        let reviewed: Vec<_> = (0..self.rounds.len()).collect();
        let is_test = |path: &str| path.starts_with("tests/");
        diagnose(self.review(), History::of(&self.rounds, &reviewed, &self.versions, is_test))
    }

    fn cause(&self) -> Cause {
        self.diagnose().cause
    }

    /// Of the latest round's findings.
    fn origins(&self) -> String {
        let all = self.diagnose().origins.unwrap().findings;
        let latest = all.iter().filter(|it| it.round as usize == self.rounds.len());
        let word =
            |it: &facts::FindingOrigin| it.provenance.map_or("?".into(), |it| format!("{it:?}"));
        latest.map(word).collect::<Vec<_>>().join(" ")
    }
}

fn numbered(prefix: &str, count: usize) -> String {
    (0..count).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>().join(" ")
}

const CHURN: [&str; 4] = ["x v1", "x v2", "x v3", "x v4"];

#[test]
fn a_line_is_from_the_base_the_first_version_or_a_fix() {
    let mut change = Change::default();
    change.on(&[("src/a", "old end")]).round(&[("src/a", "old one two end")], &[]);
    let findings =
        ["src/a:1", "src/a:2", "src/a:3", "a:4", "src/a:5", "src/a:6", "src/a:0", "b:1", "nowhere"];
    change.round(&[("src/a", "fixed old one changed end")], &findings);
    assert_eq!(change.origins(), "Fix Base First Fix Base ? ? ? ?");
}

#[test]
fn moving_renaming_and_indenting_keep_a_lines_origin() {
    let mut change = Change::default();
    change.on(&[("old", "p q r")]).round(&[("old", "p q r mine"), ("a", "one two three")], &[]);
    let head = [("new", "p q r mine"), ("a", "three ____one"), ("b", "two")];
    change.round(&head, &["new:1", "new:4", "a:1", "a:2", "b:1"]);
    assert_eq!(change.origins(), "Base First First First First");
    assert_eq!(change.diagnose().growth.unwrap().per_round, [4, 4]);
}

#[test]
fn what_a_rebase_brings_is_the_base_and_no_growth() {
    let mut change = Change::default();
    change.on(&[("a", "top end")]).round(&[("a", "top mine end")], &[]);
    change.on(&[("a", "new1 new2 top end"), ("b", "other")]);
    change.round(&[("a", "new1 new2 top mine fixed end"), ("b", "other")], &["a:2", "a:4", "a:5"]);
    assert_eq!(change.origins(), "Base First Fix");
    assert_eq!(change.diagnose().growth.unwrap().per_round, [1, 2]);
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
fn a_change_whose_lower_part_moved_into_the_base_is_unknown() {
    let mut change = Change::default();
    change.round(&[("a", "x v1"), ("below", "p q r")], &["a:2"]).on(&[("below", "p q r")]);
    for text in &CHURN[1..] {
        change.round(&[("a", text), ("below", "p q r")], &["a:2"]);
    }
    let diagnosis = change.diagnose();
    assert_eq!((diagnosis.cause, diagnosis.remedy), (Cause::Unknown, Remedy::Continue));
    assert!(diagnosis.origins.is_none() && diagnosis.growth.is_none());
}

#[test]
fn a_range_a_bracket_and_a_removed_line_are_placed_by_their_code() {
    let mut change = Change::default();
    change.on(&[("a", "old gone end")]).round(&[("a", "old one } end")], &[]);
    change.round(&[("a", "old one fix1 fix2 } end")], &["a:5", "a:6", "a:3", "a:3"]);
    let findings = &mut change.rounds[1].findings;
    findings[1].anchor.first_line = Some(1);
    findings[2].anchor.first_line = Some(2);
    findings[3].anchor = Anchor { first_line: None, is_on_old_side: true };
    assert_eq!(change.origins(), "Fix Fix First Base");
}

#[test]
fn nothing_is_diagnosed_before_round_4() {
    assert_eq!(Change::of(&CHURN[..3], &["a:2 nit"]).repeating(&[2, 3]).cause(), Cause::None);
}

#[test]
fn the_first_rule_that_fits_decides() {
    let seesaw = ["x on", "x off", "x on", "x off"];
    assert_eq!(Change::of(&seesaw, &["a:2 P3"]).repeating(&[3, 4]).cause(), Cause::Nits);
    assert_eq!(Change::of(&seesaw, &["a:2"]).repeating(&[3, 4]).cause(), Cause::Contradiction);
    assert_eq!(Change::of(&CHURN, &["a:2"]).repeating(&[3, 4]).cause(), Cause::Recurring);
    let growing = [10, 15, 20, 25].map(|lines| format!("{} v{lines}", numbered("l", lines)));
    let growing = growing.each_ref().map(String::as_str);
    assert_eq!(Change::of(&growing, &["a:14"]).cause(), Cause::FixChurn);
    assert_eq!(Change::of(&growing, &["a:1"]).cause(), Cause::Growth);
    assert_eq!(Change::of(&CHURN, &["a:1"]).cause(), Cause::None);
}

#[test]
fn a_finding_without_a_severity_is_no_nit() {
    assert_eq!(Change::of(&CHURN, &["a:1 nit", "a:1"]).cause(), Cause::None);
    let mut change = Change::of(&CHURN[..3], &["a:1 high"]);
    assert_eq!(change.round(&[("a", "x")], &["a:1 nit"]).cause(), Cause::None);
    assert_eq!(change.round(&[("a", "x y")], &["a:1 low"]).cause(), Cause::Nits);
}

#[test]
fn a_contradiction_is_two_reversals_that_reviews_asked_for() {
    let cause = |texts: &[&str], finding| Change::of(texts, &[finding]).cause();
    assert_eq!(cause(&["x y", "x guard y", "x y", "x guard y"], "a:1"), Cause::Contradiction);
    assert_eq!(cause(&["x guard y", "x y", "x guard y", "x y"], "nowhere"), Cause::Contradiction);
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
fn falling_findings_are_neither_churn_nor_growth() {
    let mut change = Change::default();
    for (lines, findings) in [(10, 4), (20, 3), (30, 2), (40, 1)] {
        change.round(&[("a", &numbered("l", lines))], &vec!["a:20"; findings]);
    }
    assert_eq!(change.cause(), Cause::None);
}

#[test]
fn half_of_the_findings_is_not_most() {
    assert_eq!(Change::of(&CHURN, &["a:2", "nowhere"]).cause(), Cause::None);
    assert_eq!(Change::of(&CHURN, &["a:2", "a:2", "a:1"]).cause(), Cause::FixChurn);
}

#[test]
fn growth_leaves_tests_out_and_names_a_part_that_came_later() {
    let grown = |path| {
        let (mut change, core) = (Change::default(), numbered("core", 20));
        change.round(&[("src/a", &core)], &["src/a:1"]);
        for lines in [5, 10, 20] {
            change.round(&[("src/a", &core), (path, &numbered("l", lines))], &["src/a:1"]);
        }
        change.diagnose()
    };
    assert_eq!(grown("tests/a").cause, Cause::None);
    let diagnosis = grown("src/export/writer");
    assert_eq!(
        diagnosis.advice,
        "build it again, smaller; src/export/ (20 lines) came later and could be split off"
    );
    assert_eq!(
        grown("src/b").growth.unwrap().split_off,
        Some(Part { path: "src/b".into(), lines: 20 })
    );
}

#[test]
fn after_a_review_without_findings_only_checks_can_remain() {
    let mut change = Change::of(&["x on", "x off", "x on", "x off"], &["a:2 nit"]);
    change.round(&[("a", "x off")], &[]);
    assert_eq!(change.cause(), Cause::None);
    for (failed_checks, has_conflict) in [(1, false), (0, true), (2, true)] {
        let review = ReviewState { failed_checks, has_conflict, ..change.review() };
        assert_eq!(diagnose(review, Err(Error::unavailable("gone"))).remedy, Remedy::FixChecks);
    }
}

#[test]
fn without_the_commits_only_the_rules_that_need_none_decide() {
    let blind = |change: Change| diagnose(change.review(), Err(Error::unavailable("gone")));
    assert_eq!(blind(Change::of(&CHURN, &["a:2 nit"])).cause, Cause::Nits);
    let recurring = blind(Change::of(&CHURN, &["a:2"]).repeating(&[3, 4]));
    assert_eq!((recurring.cause, &*recurring.reason), (Cause::Unknown, "gone"));
    assert_eq!((recurring.hot_files[0].findings, recurring.hot_files[0].fixes), (4, None));
}

#[test]
fn advised_follows_the_remedy_until_the_hard_limit() {
    let acts = |change: &Change, escalate, hard_rounds, head_is_newer| {
        let mut settings = Config::from_parts("", &[]).unwrap().review;
        (settings.escalate, settings.soft_rounds, settings.hard_rounds) =
            (escalate, 5, hard_rounds);
        let judgement = judge(&change.rounds, head_is_newer, &settings, true);
        match escalation(change.rounds.len(), &judgement, Some(&change.diagnose()), &settings) {
            Some(Escalation::Replan(_)) => "replan",
            Some(Escalation::AskPerson(_)) => "ask",
            None => "fix",
        }
    };
    let churn = Change::of(&CHURN, &["a:2"]);
    assert_eq!(acts(&churn, Escalate::Stuck, 20, false), "fix");
    assert_eq!(acts(&churn, Escalate::Advised, 20, false), "replan");
    assert_eq!(acts(&churn, Escalate::Advised, 20, true), "fix");
    let seesaw = Change::of(&["x on", "x off", "x on", "x off", "x on"], &["a:2"]);
    assert_eq!(acts(&seesaw, Escalate::Stuck, 20, false), "replan");
    assert_eq!(acts(&seesaw, Escalate::Advised, 20, false), "ask");
    let nits = Change::of(&["x"; 5], &["a:1 nit"]);
    assert_eq!(acts(&nits, Escalate::Advised, 20, false), "fix");
    assert_eq!(acts(&nits, Escalate::Advised, 5, false), "replan");
}

/// Each line says where it was written, so the right origin is known after any series of edits.
#[test]
fn origins_are_right_after_random_fixes_moves_and_rebases() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut lines: Vec<String> =
            (0..40).map(|n| format!("{}{n}", ["Base", "First"][n % 2])).collect();
        let mut change = Change::default();
        for round in 0..6 {
            for edit in 0..rng.usize(..6).min(round * 9) {
                let at = rng.usize(..lines.len());
                match (rng.u8(..4), lines[at].starts_with("Base")) {
                    (0, _) => lines.insert(at, format!("Fix{round}{edit}")),
                    (1, _) => lines.insert(at, format!("Base9{round}{edit}")),
                    (2, false) => {
                        let line = lines.remove(at);
                        lines.insert(rng.usize(..lines.len()), line);
                    }
                    _ => drop(lines.remove(at)),
                }
            }
            let base: Vec<_> = lines.iter().filter(|it| it.starts_with("Base")).cloned().collect();
            let findings: Vec<_> = (1..=lines.len()).map(|line| format!("a:{line}")).collect();
            let findings: Vec<_> = findings.iter().map(String::as_str).collect();
            change.on(&[("a", &base.join(" "))]).round(&[("a", &lines.join(" "))], &findings);
        }
        let expected: Vec<_> =
            lines.iter().map(|it| it.trim_end_matches(char::is_numeric)).collect();
        assert_eq!(change.origins(), expected.join(" "), "seed {seed}");
    }
}
