//! Where a finding's line came from, and how the change grew.

use super::*;
use crate::model::Anchor;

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
    assert_eq!(change.judge().growth.unwrap().per_round, [Some(4), Some(4)]);
}

#[test]
fn what_a_rebase_brings_is_the_base_and_no_growth() {
    let mut change = Change::default();
    change.on(&[("a", "top end")]).round(&[("a", "top mine end")], &[]);
    change.on(&[("a", "new1 new2 top end"), ("b", "other")]);
    change.round(&[("a", "new1 new2 top mine fixed end"), ("b", "other")], &["a:2", "a:4", "a:5"]);
    assert_eq!(change.origins(), "Base First Fix");
    assert_eq!(change.judge().growth.unwrap().per_round, [Some(1), Some(2)]);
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
fn a_new_file_is_added_work_unless_a_review_named_it_or_its_lines_only_moved() {
    let mut change = Change::default();
    change.on(&[("old", "p")]).round(&[("a", "one two three"), ("old", "p")], &["old:1"]);
    change.versions[0].unchanged.insert("old".into());
    let mut head = [("a", "one"), ("old", "p asked"), ("moved", "two three"), ("new", "x y")];
    change.round(&head, &["old:2", "moved:1", "new:1"]);
    assert_eq!(change.origins(), "Fix First Added");
    head[3].1 = "x fixed";
    change.round(&head, &["new:1", "new:2"]);
    assert_eq!(change.origins(), "Added Fix");
    let later = change.judge().growth.unwrap().later;
    assert_eq!(later, [facts::Part { path: "new".into(), lines: 2 }]);
}

#[test]
fn logs_and_dumps_are_named_and_are_no_growth() {
    let (mut change, long) = (Change::default(), numbered("l", 60));
    let head = [
        ("a", "x y"),
        ("ci.log", "ok"),
        ("pr12_comments.json", &long),
        ("locales/en.json", &long),
        ("output.json", "small"),
    ];
    change.round(&head[..1], &[]).round(&head, &[]);
    insta::assert_debug_snapshot!(change.judge().facts(), @r#"
    [
        (
            "growth",
            "2 to 63 lines (31.5 times), not counting tests",
        ),
        (
            "stray",
            "probably logs or dumps, and not counted: pr12_comments.json, ci.log",
        ),
    ]
    "#);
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
