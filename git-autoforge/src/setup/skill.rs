//! The Agent Skill, which teaches a user's own agent when to call autoforge.

use std::path::PathBuf;

use super::signed_file::{is_ours, remove, write_unless_foreign};
use crate::model::{Error, Result};
use crate::sandbox::{home, user_folder};
use crate::ui::program_name;

const TEXT: &str = include_str!("SKILL.md");
const SIGNATURE: &str = "<!-- Written by autoforge. Delete this line to keep your own changes. -->";

/// Claude Code reads only its own folder; the other agents share the first.
fn paths() -> [PathBuf; 2] {
    [home().join(".agents"), user_folder("CLAUDE_CONFIG_DIR", ".claude")]
        .map(|folder| folder.join("skills/autoforge/SKILL.md"))
}

pub fn install(warnings: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    if !home().is_absolute() {
        return Err(Error::usage("cannot install the skill: there is no home folder")
            .with_next("set HOME to an absolute path"));
    }
    write(paths().into(), warnings)
}

/// Rewrites those that are installed, whose commands may be an older version's.
pub fn update(warnings: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    write(installed().collect(), warnings)
}

pub fn uninstall() -> Result<Vec<PathBuf>> {
    let mut removed = Vec::new();
    for path in installed() {
        removed.extend(remove(path.clone(), SIGNATURE)?);
        // This fails, as it should, if the user has put other files there.
        let _ = std::fs::remove_dir(path.with_file_name(""));
    }
    Ok(removed)
}

fn installed() -> impl Iterator<Item = PathBuf> {
    paths().into_iter().filter(|path| path.is_absolute() && is_ours(path, SIGNATURE))
}

fn write(paths: Vec<PathBuf>, warnings: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    // A release file that gh installed is not on PATH, so git cannot start it.
    let program =
        if which::which("git-autoforge").is_ok() { "git autoforge" } else { program_name() };
    let text = format!("{}\n{SIGNATURE}\n", TEXT.replace("git autoforge", program));
    let write = |path| write_unless_foreign(path, &text, SIGNATURE, warnings).transpose();
    paths.into_iter().filter_map(write).collect()
}
