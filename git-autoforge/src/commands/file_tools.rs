//! The file tools for agents.

mod edit;
mod grep;
mod mcp;
mod read;
mod write;

use std::io::IsTerminal;
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::edit::{Format, Tools};
use crate::model::{Exit, Result};
use crate::ui::{Ui, harmless};

#[derive(clap::Subcommand)]
pub enum Command {
    Read(read::Args),
    Grep(grep::Args),
    Write(write::Args),
    Edit(edit::Args),
    Mcp(mcp::Args),
}

pub fn run(command: Command, ui: &Ui) -> Result<Exit> {
    let output = match command {
        Command::Read(args) => read::run(&args),
        Command::Grep(args) => grep::run(&args, ui),
        Command::Write(args) => write::run(&args),
        Command::Edit(args) => edit::run(&args),
        Command::Mcp(args) => return mcp::run(&args),
    }?;
    // An agent must get a file's text as it is; a terminal must not get its control characters.
    let output = if std::io::stdout().is_terminal() { harmless(&output) } else { (&output).into() };
    ui.out_raw(output.as_bytes());
    Ok(Exit::Done)
}

fn tools_here() -> Result<Tools> {
    Tools::around(Path::new("."))
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::name)).try_map(|name| name.parse::<Format>())
}
