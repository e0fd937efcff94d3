//! `git autoforge gc`

use serde_json::json;

use crate::change::sweep;
use crate::git::Repo;
use crate::model::{Exit, Result};
use crate::ui::Ui;

const EXAMPLES: &str = "\
Examples:
  git autoforge gc --dry-run
      List what would go.
  git autoforge gc --force
      Remove the worktrees of rejected, blocked and aborted transactions too.";

/// Remove the worktrees, exports and captures of finished transactions
///
/// Journals, and the commits that they name, are never removed. Neither is anything of a
/// transaction that is still open.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Also remove worktrees that hold unpublished work, and the build cache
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
    let swept = sweep::sweep(&Repo::discover()?, args.force, args.dry_run)?;
    if args.json {
        ui.json(&json!(swept));
        return Ok(Exit::Done);
    }
    let verb = if args.dry_run { "would remove" } else { "removed" };
    swept.removed.iter().for_each(|path| ui.out(&format!("{verb} {}", path.display())));
    swept
        .kept
        .iter()
        .for_each(|kept| ui.out(&format!("kept {}: {}", kept.path.display(), kept.reason)));
    if swept.removed.is_empty() && swept.kept.is_empty() {
        ui.progress().note("there is nothing to remove");
    }
    Ok(Exit::Done)
}
