//! How many git processes a replan starts.

use super::stuck::{SOURCE, Stuck};
use crate::support::github::REVIEWER;

/// The arguments of each start of git by autoforge.
fn git_commands_of_a_replan(rounds: usize) -> Vec<String> {
    let stuck = Stuck::new();
    for round in 2..=rounds {
        stuck.hub.round(SOURCE, REVIEWER, &[&format!("Problem {round}.")]);
    }
    let (git, log) = (stuck.provide("git"), stuck.write("git-commands", ""));
    let (git, log) = (git.display(), log.display());
    let note = format!("[ -n \"$AUTOFORGE_CONTEXT\" ] || echo \"$*\" | head -n 1 >>'{log}'");
    stuck.script("bin/git", &format!("{note}\nexec '{git}' \"$@\""));
    let done = stuck.replan();
    let commands = stuck.read("git-commands").lines().map(String::from).collect();
    stuck.assert_replaced(&done);
    commands
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_replan_starts_at_most_80_whatever_the_number_of_rounds() {
    for rounds in [3, 20] {
        let commands = git_commands_of_a_replan(rounds);
        println!("measured: {rounds} rounds, {} processes", commands.len());
        assert!(commands.len() <= 80, "{}:\n{}", commands.len(), commands.join("\n"));
    }
}
