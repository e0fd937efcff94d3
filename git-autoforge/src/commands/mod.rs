//! The command line: one file for each subcommand, each of which parses, calls and renders.

mod budget_flags;
mod check;
mod ci;
mod doctor;
mod file_tools;
mod findings;
mod gc;
mod help;
mod hook;
mod init;
mod install;
mod log;
mod manual;
mod prove;
mod replacing;
mod replan;
mod report;
mod resume_flags;
mod run;
mod split;
mod status;
mod supervise;
mod sync;
mod task_json;
mod undo;
mod validate;

use clap::{CommandFactory, FromArgMatches};
use serde_json::json;

use crate::model::{Error, Exit, Result};
use crate::setup::manual::{Page, pages};
use crate::ui::{Ui, examples_as_typed, program_name};

/// Find why a review is not converging, and carry out the cure with evidence
///
/// `status` reads a pull request's reviews and commits, says why it keeps going round, and names
/// the command that ends the loop. `split` turns a change that has outgrown its review into a stack
/// of smaller ones. `replan` has a coding agent or a person build it again from a clean base, with
/// what the reviews found as constraints. `findings` sets aside the findings that need no fix now.
///
/// Autoforge validates and tests the new code itself before it publishes it, and says what it could
/// not show. It records each step in git notes, so that interrupted work can be continued. It never
/// merges.
///
/// `gh autoforge` is the same program as `git autoforge`.
#[derive(clap::Parser)]
#[command(name = "git-autoforge", version, max_term_width = 100)]
#[command(after_long_help = help::OVERVIEW)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

// Each variant takes its help from its own argument struct.
#[derive(clap::Subcommand)]
enum Command {
    Status(status::Args),
    Split(split::Args),
    Replan(replan::Args),
    Findings(findings::Args),
    Run(run::Args),
    Prove(prove::Args),
    Validate(validate::Args),
    Check(check::Args),
    Init(init::Args),
    Doctor(doctor::Args),
    Install(install::Args),
    Hook(hook::Args),
    Log(log::Args),
    Sync(sync::Args),
    Gc(gc::Args),
    Ci(ci::Args),
    #[command(flatten)]
    FileTools(file_tools::Command),
    #[command(hide = true)]
    Manual(manual::Args),
    #[command(hide = true)]
    Supervise(supervise::Args),
}

impl Command {
    fn run(self, ui: &Ui) -> Result<Exit> {
        match self {
            Self::Replan(args) => replan::run(args, ui),
            Self::Split(args) => split::run(args, ui),
            Self::Findings(args) => findings::run(args, ui),
            Self::Log(args) => log::run(args, ui),
            Self::Sync(args) => sync::run(args, ui),
            Self::Gc(args) => gc::run(args, ui),
            Self::Run(args) => run::run(args, ui),
            Self::Status(args) => status::run(args, ui),
            Self::Check(args) => check::run(args, ui),
            Self::Prove(args) => prove::run(args, ui),
            Self::Validate(args) => validate::run(args, ui),
            Self::Hook(args) => hook::run(args, ui),
            Self::Init(args) => init::run(args, ui),
            Self::Install(args) => install::run(args, ui),
            Self::Doctor(args) => doctor::run(args, ui),
            Self::Ci(args) => ci::run(args, ui),
            Self::Manual(args) => manual::run(args, ui),
            Self::FileTools(command) => file_tools::run(command, ui),
            Self::Supervise(args) => supervise::run(args, ui),
        }
    }
}

pub fn dispatch() -> Exit {
    let ui = Ui::on_standard_streams();
    ui.finish(parse_and_run(&ui))
}

fn parse_and_run(ui: &Ui) -> Exit {
    let definition = || Cli::command().bin_name(program_name());
    let with_help = || help::grouped(help::with_exit_statuses(definition()));
    match definition().try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(Cli { command: Some(command) }) => command.run(ui).unwrap_or_else(|error| {
            ui.error(&error);
            print_error_as_json(&error, ui);
            error.exit
        }),
        Ok(Cli { command: None }) => show_help(&with_help().render_help(), ui),
        Err(usage) if usage.use_stderr() => {
            let message = usage.render().to_string();
            ui.progress().note(message.trim_end());
            let first_paragraph = message.split("\n\n").next().unwrap_or_default();
            let error = Error::usage(first_paragraph.trim_start_matches("error: "));
            print_error_as_json(&error.with_next("git autoforge -h"), ui);
            Exit::Usage
        }
        Err(help) => show_help(&with_help().try_get_matches().err().unwrap_or(help).render(), ui),
    }
}

/// The commands as the manual describes them.
fn documented() -> clap::Command {
    help::with_exit_statuses(Cli::command().bin_name("git autoforge").disable_help_subcommand(true))
}

fn man_pages() -> Vec<Page> {
    pages(&documented())
}

fn show_help(help: &clap::builder::StyledStr, ui: &Ui) -> Exit {
    ui.out_styled(examples_as_typed(&help.ansi().to_string()).trim_end());
    Exit::Done
}

/// A command that returns an error has printed no JSON, so its one document is printed here. The
/// flag is looked for in the raw arguments, because the error may be that they do not parse.
fn print_error_as_json(error: &Error, ui: &Ui) {
    if std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json") {
        // The documented fields of each command's document are always there, and empty on a failure.
        let matches = Cli::command().ignore_errors(true).try_get_matches().unwrap_or_default();
        let mut document = match matches.subcommand_name() {
            Some("replan" | "split" | "run") => json!(task_json::Summary::default()),
            Some("status") => json!({ "tasks": [] }),
            Some("findings") => json!({ "findings": [] }),
            _ => json!({}),
        };
        document["error"] = json!(error);
        ui.json(&document);
    }
}
