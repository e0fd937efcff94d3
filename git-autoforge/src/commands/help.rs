//! What the help has besides each command's own text: the groups of commands, and exit statuses.

/// Every command that the help lists, under its heading. The everyday ones come first.
const GROUPS: [(&str, &[&str]); 6] = [
    ("Get a review to converge", &["status", "split", "replan", "findings", "run"]),
    ("Check a change", &["prove", "validate", "check"]),
    ("Set up and get help", &["init", "doctor", "install", "hook", "help"]),
    ("Read, share and tidy up past work", &["log", "sync", "gc"]),
    ("For CI", &["ci"]),
    ("File tools for agents", &["read", "grep", "write", "edit", "mcp"]),
];

pub const OVERVIEW: &str = "\
Examples:
  git autoforge status
      See which pull requests are stuck in review.
  git autoforge status 12
      See why pull request 12 is stuck, and the command that would cure it.
  git autoforge split 12 --dry-run
      See the smaller pull requests that it would become.
  git autoforge replan 12
      Have it built again, and be asked before anything is published.
  git autoforge prove
      Check that the current branch's tests test its change. It needs no agent.
  git autoforge help replan
      Show the full help of one command.";

/// What each status means wherever a command does not say more.
const MEANINGS: [&str; 5] = [
    "Done.",
    "Refused: a finding, a failed command or a rejected replacement.",
    "Bad usage or configuration.",
    "Paused for a person; the message names the command to continue with.",
    "Could not run (network, gh, disk); it is safe to try again.",
];

/// For the statuses 0, 1 and 3, where a command has them. Any command can exit 2 or 4.
fn own_meanings(command: &str) -> [Option<&'static str>; 3] {
    let [done, refused, _, paused, _] = MEANINGS;
    let meanings = match command {
        "replan" => [
            "Replaced, undone or aborted, or --dry-run or --if-stuck started nothing.",
            "The replacement was rejected, a pull request is merged, or validation.setup failed.",
            "Paused or blocked; the message names the command to continue with.",
        ],
        "split" => [
            "Split, undone or aborted, or --dry-run started nothing.",
            "A part cannot stand, or the change cannot be split; nothing was published.",
            "Paused or blocked; the message names the command to continue with.",
        ],
        "run" => [
            "Ready for a person to merge, or aborted.",
            "The work was rejected.",
            "Paused or blocked; the message names the command to continue with.",
        ],
        "status" => ["Shown, whatever the verdicts and stages are.", "", ""],
        "findings" => ["Listed, or the ruling is journaled.", "", "The task is in use elsewhere."],
        "log" => ["Shown, whatever the stage is.", "No such invocation.", ""],
        "check" => ["Nothing was found.", "Something was found.", ""],
        "prove" => ["No test fails.", "A test fails, or the author has no write access.", ""],
        "validate" => ["Every command passed.", "A command failed or timed out.", ""],
        "hook" => [done, "The push is refused.", "The lines shown have to be added by hand."],
        "sync" => [done, "", "A journal has diverged."],
        "doctor" => ["No check failed; there may be warnings.", "A check failed.", ""],
        "ci" => [done, "The work was rejected, or its bundle refused.", paused],
        "read" | "grep" | "write" | "edit" => [done, "Refused, and nothing was changed.", ""],
        "init" | "install" | "gc" | "mcp" => [done, "", ""],
        _ => [done, refused, paused],
    };
    meanings.map(|meaning| Some(meaning).filter(|meaning| !meaning.is_empty()))
}

pub fn with_exit_statuses(cli: clap::Command) -> clap::Command {
    add_exit_statuses(cli).mut_subcommands(add_exit_statuses)
}

fn add_exit_statuses(command: clap::Command) -> clap::Command {
    let [done, refused, paused] = own_meanings(command.get_name());
    let meanings = [done, refused, Some(MEANINGS[2]), paused, Some(MEANINGS[4])];
    let rows = meanings.iter().enumerate();
    let rows: String = rows
        .filter_map(|(status, meaning)| Some(format!("\n  {status}  {}", (*meaning)?)))
        .collect();
    let before = command.get_after_long_help().map(|text| format!("{text}\n\n"));
    command.after_long_help(format!("{}Exit status:{rows}", before.unwrap_or_default()))
}

/// Lists the commands under the headings of [`GROUPS`], where clap has only one.
pub fn grouped(mut cli: clap::Command) -> clap::Command {
    // Building adds the `help` command, which is listed too.
    cli.build();
    let style = *cli.get_styles().get_header();
    let width = cli.get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.get_name().len());
    let width = width.max().unwrap_or_default();
    let section = |(heading, names): (&str, &[&str])| {
        let rows = names.iter().filter_map(|name| cli.find_subcommand(name)).map(|command| {
            let about = command.get_about().cloned().unwrap_or_default();
            // The padding lines the groups up with each other.
            clap::Command::new(format!("{:width$}", command.get_name())).about(about)
        });
        let list = clap::Command::new("list").subcommands(rows).disable_help_subcommand(true);
        let list = list.max_term_width(100).help_template("{subcommands}").render_help();
        format!("{style}{heading}:{style:#}\n{}\n", list.ansi())
    };
    let commands = GROUPS.map(section).concat();
    cli.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n\
         {commands}{style}Options:{style:#}\n{{options}}{{after-help}}"
    ))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::commands::Cli;

    #[test]
    fn each_command_is_in_one_group_and_the_man_page_has_the_same_order() {
        let cli = Cli::command();
        let shown = cli.get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.get_name());
        let grouped = GROUPS.iter().flat_map(|(_, names)| names.iter().copied());
        assert_eq!(Vec::from_iter(grouped.filter(|name| *name != "help")), Vec::from_iter(shown));
    }
}
