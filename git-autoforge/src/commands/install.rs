//! `git autoforge install`

use std::collections::BTreeSet;

use clap::CommandFactory;

use crate::forge::Extension;
use crate::model::{Exit, Result};
use crate::setup::install;
use crate::ui::{Ui, as_typed};

const EXAMPLES: &str = "\
Examples:
  git autoforge install
      Make `git autoforge --help`, tab completion and `gh autoforge` work.
  git autoforge install --skill
      Teach your coding agent to ask autoforge when a review is stuck.
  git autoforge install --uninstall
      Remove all of it, before `cargo uninstall git-autoforge`.";

/// Add the man pages, shell completions and the gh extension, or a skill for your agent
///
/// Man pages go into `share/man` beside the `bin` folder that holds this program, where man finds
/// them by itself. Completions for bash, zsh and fish go under `XDG_DATA_HOME`, which is
/// `~/.local/share` by default. No shell profile is edited, and a file that autoforge did not write
/// is never replaced or removed. Run it again after an upgrade.
///
/// The skill is `autoforge/SKILL.md`, under `~/.agents/skills` and `~/.claude/skills`. It is
/// written only with --skill; without that flag, one that is already there is updated or removed.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Install only the Agent Skill, which Claude Code, Codex, opencode and Gemini CLI read
    #[arg(long)]
    skill: bool,
    /// Remove what this command installed; the programs, journals and worktrees stay
    #[arg(long)]
    uninstall: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let report = match (args.skill, args.uninstall) {
        (false, false) => install::install(super::man_pages(), &super::Cli::command()),
        (false, true) => install::uninstall(&super::Cli::command()),
        (true, false) => install::install_skill(),
        (true, true) => install::uninstall_skill(),
    }?;
    if args.json {
        ui.json(&report);
    } else {
        let manuals: BTreeSet<_> =
            report.man_pages.iter().filter_map(|page| page.ancestors().nth(2)).collect();
        let manuals = manuals.into_iter().map(|folder| ("man pages", folder));
        let scripts = report.completions.iter().map(|path| ("completion", path.as_path()));
        let extension = report.extension.as_deref().map(|path| (Extension::LABEL, path));
        let skills = report.skills.iter().map(|path| ("skill", path.as_path()));
        let changes: Vec<_> = manuals.chain(scripts).chain(extension).chain(skills).collect();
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
