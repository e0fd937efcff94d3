//! The part of a change that a replan is told to keep.

use super::*;
use crate::model::paths::PathGlob;

/// Each fix of `src/cart.py` draws the next findings, and the other files stay as they are.
fn troubled(others: &[&str], findings: &[&str]) -> Change {
    let mut change = Change::default();
    for text in CHURN {
        let others = others.iter().map(|path| (*path, "p q"));
        let findings = [&["src/cart.py:2"; 2], findings].concat();
        change.round(&Vec::from_iter(others.chain([("src/cart.py", text)])), &findings);
    }
    change
}

#[test]
fn the_quiet_files_are_kept_with_their_own_tests() {
    let tests = ["tests/test_cart.py", "tests/test_tax.py", "tests/test_all.py"];
    let others = [&["docs/a.md", "docs/b.md", "src/tax.py", "src/ci.log"], &tests[..]].concat();
    let Judgement { next, keep, .. } = troubled(&others, &[]).judge();
    assert_eq!(keep, ["docs/**", "src/tax.py", "tests/test_tax.py"]);
    assert_eq!(
        next.unwrap(),
        "git autoforge replan 7 --keep 'docs/**' --keep src/tax.py --keep tests/test_tax.py"
    );
}

#[test]
fn nothing_is_kept_unless_the_trouble_is_known_to_be_in_a_small_part() {
    let keep = |others: &[&str], findings: &[&str]| {
        let judgement = troubled(others, findings).judge();
        assert_eq!(judgement.remedy, Remedy::Replan);
        judgement.keep
    };
    assert_eq!(keep(&["tax", "stock"], &[]), ["stock", "tax"]);
    assert_eq!(keep(&["tax"], &[]), [""; 0]);
    assert_eq!(keep(&["tax", "stock"], &["tax:1"]), [""; 0]);
    assert_eq!(keep(&["tax", "stock"], &["nowhere"]), [""; 0]);

    let mut lopsided = Change::default();
    for text in CHURN {
        let cart = format!("{text} {}", numbered("l", 9));
        lopsided.round(&[("cart", &cart), ("tax", "p"), ("stock", "q")], &["cart:2"]);
    }
    assert_eq!(lopsided.judge().next.unwrap(), "git autoforge replan 7");
}

#[test]
fn a_renamed_file_is_kept_with_its_removal() {
    let mut change = Change::default();
    change.on(&[("old", "p q r")]);
    for text in CHURN {
        change.round(&[("cart", text), ("new", "p q r s"), ("tax", "t")], &["cart:2"]);
    }
    assert_eq!(change.judge().keep, ["new", "old", "tax"]);
}

#[test]
fn the_globs_match_exactly_the_sound_paths_whatever_their_names() {
    let sound = ["src/*.py", "src/[c]art.py", "src/a,b", "src/{x}", r"src/c\art.py", "-f", "l/1"];
    let keep = troubled(&sound, &[]).judge().keep;
    assert!(keep.len() == 3 && keep.iter().all(|glob| !glob.starts_with('-')), "{keep:?}");
    let globs = Vec::from_iter(keep.iter().map(|glob| glob.parse::<PathGlob>().unwrap()));
    let is_kept = |path: &str| globs.iter().any(|glob| glob.is_match(path));
    assert!(sound.into_iter().all(is_kept) && !is_kept("src/cart.py"), "{keep:?}");
}
