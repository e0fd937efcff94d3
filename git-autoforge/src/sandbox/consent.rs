//! What happens where there is no working sandbox.

use std::fs;
use std::path::Path;
use std::sync::Once;

use super::bubblewrap;
use crate::config::Sandbox;
use crate::git::Repo;
use crate::model::{Error, IoContext, Result};
use crate::state_dirs::StateDirs;
use crate::ui::{Progress, Ui};

/// In the clone's git folder. Unlike `agent.sandbox = off`, a yes leaves the sandbox in use
/// once it works.
const ANSWER: &str = "autoforge/run-without-sandbox";

/// The bubblewrap program, unless commands are to run without it.
pub(super) fn program(mode: Sandbox) -> Result<Option<&'static Path>> {
    match mode {
        Sandbox::Off => Ok(None),
        Sandbox::Auto => Ok(bubblewrap::find().ok()),
        Sandbox::Require => bubblewrap::find()
            .map(Some)
            .map_err(|why| refusal(&format!("a sandbox is required, but {why}"), why)),
    }
}

/// Refuses a sandbox that is required and unavailable, and warns once if `auto` gives none.
pub fn check(mode: Sandbox, progress: &Progress) -> Result<()> {
    static WARNED: Once = Once::new();
    if let Some(why) = why_unconfined(mode)? {
        WARNED.call_once(|| progress.warn(&format!("running without a sandbox because {why}")));
    }
    Ok(())
}

/// As [`check`], but an agent and its code run without a sandbox only if the user has agreed.
pub fn check_for_agent(mode: Sandbox, repo: &Repo, progress: &Progress) -> Result<()> {
    if let Some(why) = why_unconfined(mode)?
        && !has_consent(repo, why)?
    {
        return Err(refusal(&format!("the agent needs a sandbox, but {why}"), why));
    }
    check(mode, progress)
}

fn why_unconfined(mode: Sandbox) -> Result<Option<&'static str>> {
    program(mode)?;
    Ok((mode == Sandbox::Auto).then(bubblewrap::find).and_then(|found| found.err()))
}

fn has_consent(repo: &Repo, why: &str) -> Result<bool> {
    let file = repo.common_dir().join(ANSWER);
    if let Ok(answer) = fs::read_to_string(&file) {
        return Ok(answer.trim() == "yes");
    }
    let question = format!(
        "There is no sandbox because {why}.\n\
         The agent and its code could read and change all that you can, including your logins.\n\
         Run them without a sandbox in this clone? [y/N]"
    );
    let answer = match Ui::on_standard_streams().ask(&question).as_deref() {
        Some("y" | "yes") => "yes",
        Some("n" | "no") => "no",
        _ => return Ok(false),
    };
    StateDirs::create(file.parent().unwrap_or(&file))?;
    fs::write(&file, answer).while_trying("write", &file)?;
    Ok(answer == "yes")
}

fn refusal(message: &str, why: &str) -> Error {
    Error::usage(message).with_next(format!(
        "{}, or do without a sandbox: git config autoforge.agent.sandbox off",
        bubblewrap::remedy(why)
    ))
}
