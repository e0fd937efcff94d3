//! A command's page.

use clap::{Arg, Command};
use roff::{Inline, bold, italic, roman};

use super::{Draft, Page};

pub fn shown_under(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|command| !command.is_hide_set())
}

pub fn overview(cli: &Command) -> Page {
    let mut draft = opening("git-autoforge", cli, &[cli]);
    draft.heading("COMMANDS");
    for command in shown_under(cli) {
        let page = bold(format!("git-autoforge-{}", command.get_name()));
        draft.item([page, roman("(1)")], &sentence(&summary(command)));
    }
    closing(&mut draft, cli);
    draft.finish(&["`autoforge.toml`(5)", "`git`(1)", "`gh`(1)"])
}

pub fn page(command: &Command) -> Page {
    let actions: Vec<_> = shown_under(command).collect();
    let forms = if actions.is_empty() { vec![command] } else { actions.clone() };
    let mut draft = opening(&format!("git-autoforge-{}", command.get_name()), command, &forms);
    if arguments(command).next().is_some() {
        draft.heading("OPTIONS");
        list_arguments(&mut draft, command);
    }
    if !actions.is_empty() {
        draft.heading("COMMANDS");
    }
    for action in actions {
        draft.subheading(action.get_name());
        draft.paragraphs(&description(action));
        list_arguments(&mut draft, action);
    }
    closing(&mut draft, command);
    draft.finish(&["`git-autoforge`(1)", "`autoforge.toml`(5)"])
}

fn opening(name: &str, command: &Command, forms: &[&Command]) -> Draft {
    let mut draft = Draft::new(name, 1, &summary(command));
    draft.heading("SYNOPSIS");
    let usages: Vec<_> =
        forms.iter().map(|&form| form.clone().render_usage().to_string()).collect();
    let lines = usages.iter().flat_map(|usage| usage.trim_start_matches("Usage:").lines());
    draft.display(&lines.map(str::trim).collect::<Vec<_>>());
    draft.heading("DESCRIPTION");
    draft.paragraphs(&description(command));
    draft
}

fn summary(command: &Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

fn description(command: &Command) -> String {
    let text = command.get_long_about().map_or_else(|| summary(command), ToString::to_string);
    text.split("\n\n").map(sentence).collect::<Vec<_>>().join("\n\n")
}

fn sentence(text: &str) -> String {
    format!("{}.", text.trim_end().trim_end_matches('.'))
}

fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help")
}

fn list_arguments(draft: &mut Draft, command: &Command) {
    for arg in arguments(command) {
        let help = arg.get_long_help().or(arg.get_help()).map(ToString::to_string);
        let mut meaning = sentence(&help.unwrap_or_default());
        if arg.get_action().takes_values() {
            let choices = arg.get_possible_values();
            let choices: Vec<_> = choices.iter().map(|choice| choice.get_name()).collect();
            if !choices.is_empty() {
                meaning += &format!(" One of `{}`.", choices.join("`, `"));
            }
            if let [default] = arg.get_default_values() {
                meaning += &format!(" The default is `{}`.", default.to_string_lossy());
            }
        }
        draft.item(term(arg), &meaning);
    }
}

fn term(arg: &Arg) -> Vec<Inline> {
    let short = arg.get_short().map(|short| format!("-{short}"));
    let flags: Vec<_> =
        short.into_iter().chain(arg.get_long().map(|it| format!("--{it}"))).collect();
    let mut term: Vec<_> =
        (!flags.is_empty()).then(|| bold(flags.join(", "))).into_iter().collect();
    if arg.get_action().takes_values() {
        let name = arg.get_value_names().and_then(<[_]>::first);
        term.extend((!flags.is_empty()).then(|| roman(" ")));
        term.push(italic(name.map_or(arg.get_id().as_str(), |name| name.as_str())));
    }
    term
}

/// The long help ends in blocks, each a heading with a colon and then indented lines.
fn closing(draft: &mut Draft, command: &Command) {
    let text = command.get_after_long_help().map(ToString::to_string).unwrap_or_default();
    for block in text.split("\n\n") {
        let (heading, body) = block.split_once(":\n").filter(|(it, _)| !it.contains('\n')).unzip();
        let lines = body.unwrap_or(block).lines();
        let lines: Vec<_> = lines.map(|line| line.strip_prefix("  ").unwrap_or(line)).collect();
        if let Some(heading) = heading {
            draft.heading(&heading.to_uppercase());
        }
        if heading == Some("Exit status") {
            for (status, meaning) in lines.iter().filter_map(|line| line.split_once(' ')) {
                draft.item([bold(status)], meaning);
            }
        } else {
            draft.display(&lines);
        }
    }
}
