//! The file in which a person reads or writes a design.

use super::JobDirs;
use crate::config::user_file;
use crate::model::{Error, IoContext, Result};
use crate::phase::{JobView, design_is_too_long};
use crate::state_dirs::StateDirs;
use crate::ui::Progress;

/// Prints the design, writes it to a file that can be edited, and returns the instructions.
pub(super) fn show(view: JobView<'_>, progress: &Progress) -> Result<String> {
    let text = view.transaction.design.text.as_deref().unwrap_or_default();
    let file = JobDirs::of(view).design_file();
    StateDirs::create(file.parent().unwrap_or(&file))?;
    std::fs::write(&file, format!("{text}\n")).while_trying("write", &file)?;
    progress.note(&format!("\n{text}\n"));
    Ok(format!(
        "the design is ready for your review\n  design: {}\n\
         Edit that file or add --guidance TEXT if you want to, then continue to have it built. \
         With --guidance and --review-design, the agent revises the design and pauses again.",
        file.display()
    ))
}

/// The text of the design's file, if there is one and it differs from the journal's.
pub fn edited_design(view: JobView<'_>) -> Result<Option<String>> {
    let file = JobDirs::of(view).design_file();
    if !file.exists() {
        return Ok(None);
    }
    let text = user_file::read_even_if_empty(&file, "design file")?;
    let problem = match text.trim() {
        "" if view.job.is_design() => return Ok(None),
        "" => Some("is empty".into()),
        text => design_is_too_long(text),
    };
    if let Some(problem) = problem {
        return Err(Error::usage(format!("the design file {} {problem}", file.display()))
            .with_next("correct it and continue; if you delete it, the saved design is used"));
    }
    let text = view.workspace.gate.redact(text.trim()).into_owned();
    Ok(Some(text).filter(|text| view.transaction.design.text.as_ref() != Some(text)))
}

/// For a person who writes the design.
pub(super) fn instructions(view: JobView<'_>) -> String {
    let dirs = JobDirs::of(view);
    format!(
        "it is your turn, in the phase DESIGN: read the prompt, {}\n  \
         worktree: {}\n  prompt:   {}\n  design:   {}",
        view.phase().by_hand,
        dirs.worktree().display(),
        dirs.prompt_file().display(),
        dirs.design_file().display()
    )
}
