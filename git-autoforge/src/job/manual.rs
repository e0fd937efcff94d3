//! A job that a person does.

use serde_json::Value;

use super::prompt::write_prompt;
use super::{JobDirs, design, make_worktree};
use crate::agent::result::{self, Object};
use crate::config::LedgerMode;
use crate::config::user_file;
use crate::gate::Redactor;
use crate::model::{IoContext, Result};
use crate::phase::JobView;
use crate::ui::Progress;

fn with_worktree(view: JobView<'_>, progress: &Progress) -> Result<JobDirs> {
    let (dirs, start) = (JobDirs::of(view), view.transaction.worktree_start(view.job));
    make_worktree(view.workspace, &dirs.worktree(), start, progress)?;
    Ok(dirs)
}

/// Writes the worktree, the prompt and a result file to fill in, and returns the instructions.
pub(super) fn prepare(view: JobView<'_>, progress: &Progress) -> Result<String> {
    let dirs = with_worktree(view, progress)?;
    write_prompt(view, None, None)?;
    if !view.job.is_design() && !dirs.result_file().exists() {
        let blank = format!("{:#}\n", Value::from(blank_result(view)));
        std::fs::write(dirs.result_file(), blank).while_trying("write", &dirs.result_file())?;
    }
    Ok(instructions(view))
}

/// Saves the text of `--result FILE` as the job's result file.
pub fn submit_result(view: JobView<'_>, text: &str, progress: &Progress) -> Result<()> {
    let dirs = with_worktree(view, progress)?;
    // A person may have filled in the one that is there, and the new one may turn out worse.
    let _ = std::fs::copy(dirs.result_file(), dirs.result_file().with_added_extension("old"));
    std::fs::write(dirs.result_file(), text).while_trying("write", &dirs.result_file())
}

/// The inner error is a problem to send back.
pub(super) fn read_result(view: JobView<'_>) -> Result<Result<Object, String>> {
    let file = JobDirs::of(view).result_file();
    if file.exists() {
        return Ok(result::from_file(&user_file::read(&file, "result file")?));
    }
    if view.job.is_design() {
        let mut result = blank_result(view);
        result.insert("design".into(), design::edited_design(view)?.unwrap_or_default().into());
        return Ok(Ok(result));
    }
    // The agent's result still holds, except for the commit that the person has since changed.
    let Some(mut earlier) = view.job.result.as_ref().and_then(Value::as_object).cloned() else {
        return Ok(Err("there is no result; give one with --result FILE".into()));
    };
    earlier.remove("head_sha");
    Ok(Ok(earlier))
}

/// Whether the result file says something other than the result that was checked.
pub fn result_was_edited(view: JobView<'_>) -> bool {
    let Ok(Ok(result)) = read_result(view) else { return true };
    // The journal's copy is redacted.
    let mut result = Value::from(result);
    Redactor::new(&view.workspace.gate).redact_json(&mut result);
    view.job.result.as_ref() != Some(&result)
}

pub(super) fn blank_result(view: JobView<'_>) -> Object {
    let mut blank = (view.phase().template)(view).as_object().cloned().unwrap_or_default();
    // Autoforge can see these for itself.
    blank.shift_remove("head_sha");
    blank.shift_remove("unique_failure_constraints");
    // A person need not write a ledger, but it is how findings are proven.
    let config = &view.workspace.config;
    let can_prove =
        super::proof_files::test_name_examples(view).is_ok_and(|names| !names.is_empty());
    if config.replan.ledger == LedgerMode::Ask && !can_prove {
        blank.shift_remove("ledger");
    }
    blank
}

pub(super) fn instructions(view: JobView<'_>) -> String {
    let (dirs, problems) = (JobDirs::of(view), view.job.corrections.last());
    let problems = problems.map(|it| format!("fix these problems:\n  {}\n", it.join("\n  ")));
    if view.job.is_design() {
        return problems.unwrap_or_default() + &design::instructions(view);
    }
    format!(
        "{}it is your turn, in the phase {}: read the prompt, {}\n  \
         worktree: {}\n  prompt:   {}\n  result:   {}",
        problems.unwrap_or_default(),
        view.job.spec.phase.as_str(),
        view.phase().by_hand,
        dirs.worktree().display(),
        dirs.prompt_file().display(),
        dirs.result_file().display()
    )
}
