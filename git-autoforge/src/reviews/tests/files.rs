//! Findings files.

use super::*;
use crate::model::{Exit, Result};

fn read(files: &[&str]) -> Result<ReviewHistory> {
    let folder = tempfile::tempdir().unwrap();
    let write = |(index, text)| {
        let path = folder.path().join(format!("{index}.md"));
        std::fs::write(&path, text).unwrap();
        path
    };
    from_files(&files.iter().enumerate().map(write).collect::<Vec<_>>())
}

fn texts(file: &str) -> Vec<String> {
    let history = read(&[file]).unwrap();
    history.findings().map(|finding| format!("{} {}", finding.id, finding.text)).collect()
}

#[test]
fn every_way_to_write_two_rounds_gives_the_same_findings() {
    for file in [
        "## Round 1\n- One.\n- Two.\n## Round 2\n- Three.",
        "# Findings\n\nFrom the review.\n\n## Round 1 ##\n\n* One.\n\n\n+ Two.\n\n## Round 2\n\n1. Three.\n",
        "\u{feff}Round 1:\r\n  1) One.\r\n  2) Two.\r\n\r\nROUND #2\r\n\t(1) Three.\r\n",
        "**Round 1**\n•One.\n•\u{a0}Two.\n\n**Review round 2 (Tuesday):**\n– Three.",
        "Round 1\n=======\n\nOne.\n\nTwo.\n\n---\n\nRound 2\n-------\n\nThree.",
        "# Round 1\n## One.\n## Two.\n# Round 2\n## Three.",
        "##\u{a0}Round\u{a0}1\n\x1b[32m- One.\x1b[0m\n\u{200b}-Two.\n## Round 2\n1.Three.",
        "#Round 2\n- [ ] Three.\n#Round 1\n- [x] One.\n- Two.\n-",
        "# AI Code Review — Round 1\n### R1-F1 [low] One.\n### R1-F2 Two.\n\
         # AI Code Review — Round 2\n### R2-F1 [high] Three.\n## Observations\n- Fine",
    ] {
        assert_eq!(texts(file), ["R1-F1 One.", "R1-F2 Two.", "R2-F1 Three."], "{file}");
    }
}

#[test]
fn a_title_is_not_a_finding() {
    for file in [
        "# Cart\n\nOne.\n\nTwo.",
        "## Review notes\n\nOne.\n\nTwo.",
        "Review findings\n\nOne.\n\nTwo.",
        "What went wrong\n- One.\n- Two.",
        "# Cart\n## Bugs\n### One.\n### Two.",
        "| Finding |\n|---|\n| One. |\n| Two. |",
    ] {
        assert_eq!(texts(file), ["R1-F1 One.", "R1-F2 Two."], "{file}");
    }
}

#[test]
fn a_finding_keeps_what_is_under_it() {
    let code = "```\n- no item\n## Round 9\n```";
    assert_eq!(
        texts(&format!("- One\nwrapped\n  - nested\n\n  more\n\n{code}\n- Two")),
        [format!("R1-F1 One\nwrapped\n- nested\n\nmore\n\n{code}"), "R1-F2 Two".into()]
    );
    assert_eq!(
        texts("## Round 3\n### Broken since round 2\nWhy.\n\n**Fix**\n\nHow."),
        ["R3-F1 Broken since round 2\n\nWhy.\n\nFix\n\nHow."]
    );
}

#[test]
fn places_severities_and_remarks_are_kept() {
    let file = "- [high] src/a.rs:3 leaks at 10:30\n\nIn all, slow.\n\n## Minor: `b.py`\n- Slow, e.g. twice";
    let history = read(&[file]).unwrap();
    assert_eq!(
        digest(&history),
        ["src/a.rs:3 [high] [high] src/a.rs:3 leaks at 10:30", "b.py [minor] Slow, e.g. twice"]
    );
    assert!(observed(&history, "In all, slow."));
}

#[test]
fn a_round_may_be_clean_but_a_file_may_not_be_blank() {
    assert_eq!(counts(&read(&["## Round 1\n- One\n## Round 2\nNo findings."]).unwrap()), [1, 0]);
    let error = read(&["# Findings\n"]).unwrap_err();
    assert!(error.exit == Exit::Usage && error.message.ends_with("has no findings"), "{error}");
}

#[test]
fn files_follow_each_other_and_the_pull_request() {
    let files = read(&["# Round 1\n### R1-F1 One", "# Round 1\n- Two", "### R1-F1 Three"]).unwrap();
    assert_eq!(counts(&files), [2, 1]);
    let merged = merge(Story::new().remark("reviewer", "", &["Zero"]).push().history(), files);
    let ids: Vec<_> =
        merged.findings().map(|finding| (finding.id.as_str(), finding.round)).collect();
    assert_eq!(ids, [("R1-F1", 1), ("R2-F1", 2), ("R2-F2", 2), ("R3-F1", 3)]);
    assert!(!merged.head_is_newer);
}

#[test]
fn a_subheading_beside_a_list_is_kept_with_a_warning() {
    let history = read(&["## Total\n\nIt goes negative.\n\n## Tax\n\n- Rounded twice"]).unwrap();
    assert_eq!(digest(&history), ["- [] Rounded twice"]);
    assert!(observed(&history, "It goes negative."));
    assert!(history.warnings[0].contains("1 subheading without a list"), "{history:?}");
}
