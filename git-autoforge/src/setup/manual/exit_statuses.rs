//! The table of exit statuses in docs/reference/output.md.

use clap::Command;

use super::command::shown_under;

/// Has the statuses whose meaning differs between commands, as each command's long help gives them.
pub fn table(cli: &Command) -> String {
    let mut rows = Vec::<(String, String)>::new();
    for command in shown_under(cli) {
        let help = command.get_after_long_help().map(ToString::to_string).unwrap_or_default();
        let lines = help.rsplit("Exit status:").next().unwrap_or_default().lines();
        let meaning = |status| lines.clone().find_map(|line| line.trim().strip_prefix(status));
        let cells = ['0', '1', '3'].map(|status| meaning(status).unwrap_or_default().trim());
        let (name, cells) = (format!("`{}`", command.get_name()), cells.join(" | "));
        match rows.iter_mut().find(|(_, others)| *others == cells) {
            Some((names, _)) => *names += &format!(", {name}"),
            None => rows.push((name, cells)),
        }
    }
    let rows = rows.iter().map(|(names, cells)| format!("| {names} | {cells} |\n"));
    format!("| command | 0 | 1 | 3 |\n|---|---|---|---|\n{}", String::from_iter(rows))
}
