//! git's credential helpers.

use std::time::Duration;

use crate::model::Result;
use crate::process::Cmd;

/// The password that a helper has for the URL. Nobody is asked for one.
pub fn stored_password(url: &str, timeout: Duration) -> Result<Option<String>> {
    // Not `git_program`: the config of the repository that git finds here counts, if there is one.
    let output = Cmd::new("git")
        .args(["-c", "credential.interactive=false", "credential", "fill"])
        .env("GIT_TERMINAL_PROMPT", "0")
        // Set and empty, it also turns off `core.askPass` and `SSH_ASKPASS`.
        .env("GIT_ASKPASS", "")
        .env("GCM_INTERACTIVE", "never")
        .stdin(format!("url={url}\n\n"))
        .timeout(timeout)
        .run()?;
    let answer = output.text();
    let password = answer.lines().find_map(|line| line.strip_prefix("password="));
    Ok(password.map(str::trim).filter(|it| !it.is_empty()).map(String::from))
}
