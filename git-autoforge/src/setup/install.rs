//! What `cargo install` leaves out: man pages, shell completions, the gh extension and the skill.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::signed_file::{remove, write_unless_foreign};
use super::{completions, manual, skill};
use crate::forge::Extension;
use crate::model::{Error, IoContext, Result};
use crate::process::Cmd;

/// Ends each completion script, so that one that somebody else wrote is never changed.
const SIGNATURE: &str = "# Written by `git autoforge install`.";

#[derive(Default, Serialize)]
pub struct Installation {
    /// What was written or removed.
    pub man_pages: Vec<PathBuf>,
    pub completions: Vec<PathBuf>,
    pub extension: Option<PathBuf>,
    pub skills: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

struct Folders {
    /// `~/.local/share`
    data: PathBuf,
    /// The places for man pages, best first.
    manuals: Vec<PathBuf>,
    program: PathBuf,
}

impl Folders {
    fn find() -> Result<Self> {
        let data = xdg::BaseDirectories::new()
            .data_home
            .filter(|path| path.is_absolute())
            .ok_or_else(|| {
                Error::usage("cannot install: neither XDG_DATA_HOME nor HOME is set")
                    .with_next("set one of them to an absolute path")
            })?;
        let running = std::env::current_exe()
            .and_then(|path| path.canonicalize())
            .while_trying("find", Path::new("this program"))?;
        // The name on PATH is still valid after an upgrade; the file that it links to may not be.
        let on_path = which::which("git-autoforge").ok().filter(|path| {
            path.is_absolute()
                && path.canonicalize().is_ok_and(|real| real.parent() == running.parent())
        });
        // man looks in ../share/man for each bin folder on PATH, so nothing has to be configured.
        let bin = on_path.as_deref().and_then(Path::parent).filter(|bin| bin.ends_with("bin"));
        let beside = bin.and_then(Path::parent).map(|prefix| prefix.join("share/man"));
        let manuals = beside.into_iter().chain([data.join("man")]).collect();
        Ok(Self { data, manuals, program: on_path.unwrap_or(running) })
    }

    fn extension(&self) -> Extension {
        Extension::under(&self.data)
    }
}

pub fn install(pages: Vec<manual::Page>, cli: &clap::Command) -> Result<Installation> {
    let (folders, mut report) = (Folders::find()?, Installation::default());
    let is_writable = |manual: &&PathBuf| {
        let folder = manual.join("man1");
        std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok()
    };
    let fallback = folders.data.join("man");
    let manual = folders.manuals.iter().find(is_writable).unwrap_or(&fallback);
    // An earlier version may have had commands that this one lacks.
    remove_pages(manual)?;
    for page in pages {
        let path = manual.join(format!("man{}/{}", page.section, page.file_name()));
        report.man_pages.extend(write_unless_foreign(
            path,
            &page.text,
            manual::SIGNATURE,
            &mut report.warnings,
        )?);
    }
    report.warnings.extend(why_man_fails(manual));

    for (name, script) in completions::scripts(cli) {
        let (path, text) = (folders.data.join(name), format!("{script}\n{SIGNATURE}\n"));
        report.completions.extend(write_unless_foreign(
            path,
            &text,
            SIGNATURE,
            &mut report.warnings,
        )?);
    }
    report.skills = skill::update(&mut report.warnings)?;
    match folders.extension().install(&folders.program)? {
        Ok(path) => report.extension = Some(path),
        Err(why) => report.warnings.push(why),
    }
    Ok(report)
}

pub fn uninstall(cli: &clap::Command) -> Result<Installation> {
    let (folders, mut report) = (Folders::find()?, Installation::default());
    for manual in &folders.manuals {
        report.man_pages.extend(remove_pages(manual)?);
    }
    for (name, _) in completions::scripts(cli) {
        report.completions.extend(remove(folders.data.join(name), SIGNATURE)?);
    }
    report.extension = folders.extension().remove()?;
    report.skills = skill::uninstall()?;
    Ok(report)
}

pub fn install_skill() -> Result<Installation> {
    let mut report = Installation::default();
    report.skills = skill::install(&mut report.warnings)?;
    Ok(report)
}

pub fn uninstall_skill() -> Result<Installation> {
    Ok(Installation { skills: skill::uninstall()?, ..Installation::default() })
}

fn remove_pages(manual: &Path) -> Result<Vec<PathBuf>> {
    let sections = ["man1", "man5"].map(|section| manual.join(section).read_dir());
    let files = sections.into_iter().flatten().flatten().flatten();
    let named = files.filter(|file| file.file_name().to_string_lossy().contains("autoforge"));
    named.filter_map(|file| remove(file.path(), manual::SIGNATURE).transpose()).collect()
}

fn why_man_fails(manual: &Path) -> Option<String> {
    match Cmd::new("man").args(["-w", "git-autoforge"]).run() {
        Ok(found) if found.succeeded() => None,
        Ok(_) => Some(format!(
            "man does not look in that folder; add this to your shell's profile: \
             export MANPATH={}:\"$MANPATH\"",
            crate::model::text::shell_word(&manual.to_string_lossy())
        )),
        Err(_) => Some("man is not installed; `git autoforge help` works without it".into()),
    }
}
