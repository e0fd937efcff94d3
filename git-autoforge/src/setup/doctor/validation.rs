//! `doctor --validate`: finds a base that fails validation before an agent has worked on it.

use super::Diagnosis;
use crate::config::{self, Config};
use crate::git::Repo;
use crate::model::Result;
use crate::model::text::counted;
use crate::process::interrupt;
use crate::state_dirs::StateDirs;
use crate::ui::Progress;
use crate::validate::{CommandOutcome, Validator, base};

/// Uses the base's settings, as a replan would.
pub fn check(repo: &Repo, progress: &Progress) -> Result<Diagnosis> {
    let Some(base) = base::tip(repo)? else {
        return Ok(Diagnosis::failed(
            "no default branch was found",
            "git remote set-head origin --auto",
        ));
    };
    let config = match config::committed_file(repo, &base.commit)? {
        Some(text) => Config::with_file(repo, &text)?,
        None => Config::load(repo)?,
    };
    let (commands, short) = (&config.validation.commands, base.commit.short());
    if commands.is_empty() {
        return Ok(Diagnosis::skipped("validation.commands is empty"));
    }
    interrupt::catch();
    let (state_dirs, place) = (StateDirs::of(repo)?, format!("{} ({short})", base.branch));
    let validator = Validator::new(repo, &config, &state_dirs, progress)?;
    for command in commands {
        progress.stage(&format!("running `{command}` on {place}"));
        let (problem, output) = match validator.run(&base.commit, command)? {
            CommandOutcome::Passed => continue,
            CommandOutcome::Failed { exit_code, tail, in_setup } => {
                let what =
                    if in_setup { "validation.setup".into() } else { format!("`{command}`") };
                (format!("{what} fails on {place} with exit status {exit_code}"), tail)
            }
            CommandOutcome::TimedOut { tail } => {
                (format!("`{command}` times out on {place}"), tail)
            }
            CommandOutcome::Interrupted => (format!("`{command}` was interrupted"), String::new()),
            CommandOutcome::Lost { reason } => (format!("`{command}` did not finish"), reason),
        };
        output.lines().for_each(|line| progress.note(&format!("  | {line}")));
        let fix = format!(
            "fix the base or the command; `git autoforge validate {short} --keep` keeps the output"
        );
        return Ok(Diagnosis::failed(problem, fix));
    }
    Ok(Diagnosis::ok(format!("{place} passes {}", counted(commands.len(), "command"))))
}
