//! `git autoforge init`

use crate::config;
use crate::git::Repo;
use crate::model::{Error, Exit, Result};
use crate::setup::init::{self, WORKFLOW_PATH};
use crate::ui::Ui;

const EXAMPLES: &str = "\
Examples:
  git autoforge init
      Write .autoforge.toml; `git autoforge validate` then tries its commands.
  git autoforge init --actions
      Also write .github/workflows/autoforge.yml.";

/// Write a project's settings, with validation commands guessed from its files
///
/// Recognises Cargo, npm, pnpm, yarn, bun, uv, Poetry, pip, Go and make, and adds the step that a
/// fresh checkout needs before it can be tested. In a monorepo it finds the projects up to two
/// folders down, and the members of workspaces. A file that is already there is never changed.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Also write a GitHub Actions workflow that replans stuck pull requests
    #[arg(long)]
    actions: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let repo = Repo::discover()?;
    let top = repo.work_tree().ok_or_else(|| {
        Error::usage("this repository has no working tree")
            .with_next("run it inside a clone that has the project's files")
    })?;
    let report = init::write(&repo, top, args.actions)?;
    config::nested::warn_of_all(&repo);
    if args.json {
        ui.json(&report);
        return Ok(Exit::Done);
    }
    let wrote = |path| report.files.iter().any(|file| file.path == path && file.written);
    for file in &report.files {
        if !file.written {
            ui.out(&format!("kept {}, which was already there", file.path));
            continue;
        }
        ui.out(&format!("wrote {}", file.path));
        if file.path == config::FILE_NAME {
            report.guessed.setup.iter().for_each(|line| ui.out(&format!("  setup:    {line}")));
            report.guessed.commands.iter().for_each(|line| ui.out(&format!("  validate: {line}")));
        }
    }
    if wrote(config::FILE_NAME) {
        ui.hint(if report.guessed.commands.is_empty() {
            "no build tool was recognised; add the project's tests to validation.commands"
        } else {
            "try the commands with `git autoforge validate`, then commit the file"
        });
    }
    if wrote(WORKFLOW_PATH) {
        ui.hint("the top of the workflow lists the variables and secrets that it needs");
    }
    Ok(Exit::Done)
}
