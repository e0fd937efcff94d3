//! The list of tests that `scripts/test --quick` runs.

use std::collections::BTreeSet;

use crate::support::{Scratch, commands, run};

/// Each row's command and test.
fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("../quick.txt").lines();
    let rows = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    rows.map(|row| row.split_once(' ').map(|(command, test)| (command, test.trim())).unwrap())
}

#[test]
fn each_command_has_a_quick_test() {
    let scratch = Scratch::new();
    let listed: BTreeSet<_> = rows().map(|row| row.0.to_owned()).filter(|it| it != "-").collect();
    assert_eq!(listed, BTreeSet::from_iter(commands(&scratch)), "tests/quick.txt, and the help");

    // A filter that matches nothing is no error to the test runner.
    let mut this_program = scratch.command("", std::env::current_exe().unwrap());
    let tests = run(this_program.arg("--list"), "").expect(0).stdout;
    for (_, test) in rows() {
        let exists = tests.lines().any(|line| line.strip_suffix(": test") == Some(test));
        assert!(exists, "tests/quick.txt lists {test}, which does not exist");
    }
}
