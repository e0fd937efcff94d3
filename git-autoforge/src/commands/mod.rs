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
mod replan;
mod report;
mod resume_flags;
mod run;
mod status;
mod supervise;
mod sync;
mod task_json;
mod validate;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches};

use serde_json::json;

use self::task_json::Summary;
use crate::model::{Error, Exit, Result};
use crate::setup::manual::{Page, pages};
use crate::ui::{Ui, examples_as_typed, program_name};

/// Get a pull request out of a review loop that will not converge
///
/// Autoforge reads what the reviews found, has a coding agent or a person build the change
/// again from a clean base, checks the result, and swaps the new pull request for the old one. It
/// journals each step in git notes, and it never merges.
///
/// `gh autoforge` is the same program as `git autoforge`.
#[derive(clap::Parser)]
#[command(name = "git-autoforge", version, max_term_width = 100)]
#[command(after_long_help = help::OVERVIEW)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

// Each variant takes its help from its own argument struct, which is read only if it is needed.
#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    Replan(replan::Args),
    Run(run::Args),
    Status(status::Args),
    Findings(findings::Args),
    Log(log::Args),
    Check(check::Args),
    Validate(validate::Args),
    Hook(hook::Args),
    Init(init::Args),
    Install(install::Args),
    Doctor(doctor::Args),
    Ci(ci::Args),
    Sync(sync::Args),
    Gc(gc::Args),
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
            Self::Findings(args) => findings::run(args, ui),
            Self::Log(args) => log::run(args, ui),
            Self::Sync(args) => sync::run(args, ui),
            Self::Gc(args) => gc::run(args, ui),
            Self::Run(args) => run::run(args, ui),
            Self::Status(args) => status::run(args, ui),
            Self::Check(args) => check::run(args, ui),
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

/// A command that returns an error has printed no JSON, so that the one document is printed here.
pub fn dispatch(args: Vec<OsString>) -> Exit {
    let ui = Ui::on_standard_streams();
    ui.finish(parse_and_run(&args, &ui))
}

fn parse_and_run(args: &[OsString], ui: &Ui) -> Exit {
    let short_cut = hook::run_without_parser(args, ui)
        .or_else(|| check::run_without_parser(args, ui))
        .or_else(|| file_tools::run_without_parser(args, ui));
    if let Some(outcome) = short_cut {
        return outcome.unwrap_or_else(|error| fail(args, &error, ui));
    }
    let mut definition = Cli::command().bin_name(program_name());
    let parsed = definition.try_get_matches_from_mut(args);
    let with_help = || help::grouped(help::with_exit_statuses(definition));
    match parsed.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(Cli { command: Some(command) }) => {
            command.run(ui).unwrap_or_else(|error| fail(args, &error, ui))
        }
        Ok(Cli { command: None }) => show_help(&with_help().render_help(), ui),
        Err(usage) if usage.use_stderr() => {
            let message = usage.render().to_string();
            ui.progress().note(message.trim_end());
            let first_paragraph = message.split("\n\n").next().unwrap_or_default();
            let error = Error::usage(first_paragraph.trim_start_matches("error: "));
            print_failure_document(args, &error.with_next("git autoforge -h"), ui);
            Exit::Usage
        }
        Err(help) => {
            let grouped = with_help().try_get_matches_from(args).err();
            show_help(&grouped.unwrap_or(help).render(), ui)
        }
    }
}

fn man_pages() -> Vec<Page> {
    let cli = Cli::command().bin_name("git autoforge").disable_help_subcommand(true);
    pages(&help::with_exit_statuses(cli))
}

fn show_help(help: &clap::builder::StyledStr, ui: &Ui) -> Exit {
    ui.out_styled(examples_as_typed(&help.ansi().to_string()).trim_end());
    Exit::Done
}

fn fail(args: &[OsString], error: &Error, ui: &Ui) -> Exit {
    ui.error(error);
    print_failure_document(args, error, ui);
    error.exit
}

fn print_failure_document(args: &[OsString], error: &Error, ui: &Ui) {
    if args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json") {
        // The fields that a reader of this command's document counts on are there, and empty.
        let mut document = match args.get(1).and_then(|name| name.to_str()) {
            Some("replan" | "run") => json!(Summary::default()),
            Some("status") => json!({ "tasks": [] }),
            Some("findings") => json!({ "findings": [] }),
            _ => json!({}),
        };
        document["error"] = json!(error);
        ui.json(&document);
    }
}
