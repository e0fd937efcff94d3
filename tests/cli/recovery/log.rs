//! `log`: the story by default, and every entry with `--verbose`.

use super::*;

/// The number and label of each row.
fn rows(log: &str) -> Vec<(u64, &str)> {
    let rows =
        log.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [seq, at, label, ..] if at.ends_with('Z') => Some((seq.parse().ok()?, label)),
            _ => None,
        });
    rows.collect()
}

#[test]
fn only_verbose_shows_the_bookkeeping() {
    let project = project("work; result");
    project.replan(&["--yes"]).expect(0);

    let plain = project.autoforge("work", &["log"]).expect(0).says("transcript: git autoforge");
    let labels: Vec<_> = rows(&plain.stdout).into_iter().map(|(_, label)| label).collect();
    assert_eq!(labels.join(" "), "prepared ran checked ran accepted approved pushed opened done");

    let entries = project.entries();
    let stored =
        entries.iter().map(|it| (it["seq"].as_u64().unwrap(), it["event"].as_str().unwrap()));
    let verbose = project.autoforge("work", &["log", "--verbose"]).expect(0);
    assert_eq!(rows(&verbose.stdout), stored.collect::<Vec<_>>());
}

#[test]
fn the_plain_log_leads_to_the_output_of_a_failed_command() {
    let project = project("work; result");
    let command = "echo total is $((40 + 2)); exit 7";
    project.git("work", &["config", "autoforge.validation.commands", command]);
    project.replan(&["--yes"]).expect(1);

    let plain = project.autoforge("work", &["log"]).expect(0).says("failed (exit code 7)");
    let (_, rest) = plain.stdout.split_once("output: git autoforge ").unwrap();
    let args: Vec<_> = rest.lines().next().unwrap().split(' ').collect();
    project.autoforge("work", &args).expect(0).says("total is 42");
}
