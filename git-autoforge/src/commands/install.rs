//! `git autoforge install`

use std::collections::BTreeSet;

use crate::forge::Extension;
use crate::model::{Exit, Result};
use crate::setup::install;
use crate::ui::{Ui, as_typed};

const EXAMPLES: &str = "\
Examples:
  git autoforge install
      Make `git autoforge --help`, tab completion and `gh autoforge` work.
  git autoforge install --uninstall
      Remove them, before `cargo uninstall git-autoforge`.";

/// Add the man pages, shell completions and the gh extension
///
/// Man pages go into `share/man` beside the `bin` folder that holds this program, where man finds
/// them by itself. Completions for bash, zsh and fish go under `XDG_DATA_HOME`, which is
/// `~/.local/share` by default. No shell profile is edited, and a file that autoforge did not write
/// is never replaced or removed. Run it again after an upgrade.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Remove them instead; the programs, journals and worktrees stay
    #[arg(long)]
    uninstall: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let cli = super::documented();
    let report = if args.uninstall { install::uninstall(&cli)? } else { install::install(&cli)? };
    if args.json {
        ui.json(&report);
    } else {
        let manuals: BTreeSet<_> =
            report.man_pages.iter().filter_map(|page| page.ancestors().nth(2)).collect();
        let manuals = manuals.into_iter().map(|folder| ("man pages", folder));
        let scripts = report.completions.iter().map(|path| ("completion", path.as_path()));
        let extension = report.extension.as_deref().map(|path| (Extension::LABEL, path));
        let changes: Vec<_> = manuals.chain(scripts).chain(extension).collect();
        let verb = if args.uninstall { "removed" } else { "installed" };
        for (what, path) in &changes {
            ui.out(&format!("{verb} {what:12}  {}", path.display()));
        }
        if changes.is_empty() {
            ui.out(&format!("nothing was {verb}"));
        }
    }
    report.warnings.iter().for_each(|warning| ui.progress().warn(&as_typed(warning)));
    let uses_zsh = std::env::var("SHELL").is_ok_and(|shell| shell.ends_with("/zsh"));
    let mut folders = report.completions.iter().filter_map(|path| path.parent());
    if let Some(folder) = folders.find(|folder| folder.ends_with("zsh/site-functions"))
        && uses_zsh
        && !args.uninstall
    {
        ui.hint(&format!("in ~/.zshrc, before compinit: fpath+=('{}')", folder.display()));
    }
    Ok(Exit::Done)
}
