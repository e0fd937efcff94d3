//! `git autoforge gc`

use serde_json::json;

use crate::git::Repo;
use crate::model::{Exit, Result};
use crate::session::cleanup;
use crate::ui::Ui;

const EXAMPLES: &str = "\
Examples:
  git autoforge gc --dry-run
      List what would be removed.
  git autoforge gc --force
      Remove the worktrees of rejected, blocked and aborted transactions too.";

/// Remove the worktrees and saved output of finished splits, replans and runs
///
/// Journals, and the commits that they name, are never removed. Neither is anything of work
/// that is unfinished.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Also remove worktrees that hold unpublished commits or files, and the build cache
    #[arg(long)]
    force: bool,
    /// Say what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Print what was removed and what was kept as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let report = cleanup::gc(&Repo::discover()?, args.force, args.dry_run)?;
    if args.json {
        ui.json(&json!(report));
        return Ok(Exit::Done);
    }
    let verb = if args.dry_run { "would remove" } else { "removed" };
    report.removed.iter().for_each(|path| ui.out(&format!("{verb} {}", path.display())));
    report
        .kept
        .iter()
        .for_each(|kept| ui.out(&format!("kept {}: {}", kept.path.display(), kept.reason)));
    if report.removed.is_empty() && report.kept.is_empty() {
        ui.progress().note("there is nothing to remove");
    }
    Ok(Exit::Done)
}
