//! What a validation command's capture means.

use serde::{Deserialize, Serialize};

use super::{SETUP_FAILED, runner};
use crate::gate::Redactor;
use crate::model::{Result, text};
use crate::supervisor::{Capture, Ending};

const TAIL_LINES: usize = 40;
const TAIL_BYTES: usize = 6000;

/// All text in an outcome is redacted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum CommandOutcome {
    Passed,
    Failed {
        exit_code: i32,
        tail: String,
        in_setup: bool,
    },
    TimedOut {
        tail: String,
    },
    Interrupted,
    /// No answer: the command may have run, and says nothing about the commit.
    Lost {
        reason: String,
    },
}

impl CommandOutcome {
    pub(super) fn of(
        capture: Option<Capture>,
        runner: Option<&str>,
        redactor: &Redactor,
    ) -> Result<Self> {
        let Some(capture) = capture else {
            let reason = "its supervisor was killed, or the disk is full".into();
            return Ok(Self::Lost { reason });
        };
        // Redacted before it is cut, since half a credential is no longer recognised.
        let tail = || last_lines(&redactor.redact(&capture.tail));
        let local_code = match capture.ending {
            Ending::Exited(code) => code,
            Ending::TimedOut | Ending::Idle => return Ok(Self::TimedOut { tail: tail() }),
            Ending::Interrupted => return Ok(Self::Interrupted),
        };
        let stderr = capture.stderr.last_run_tail(64 << 10)?;
        let exit_code = match (runner, runner::exit_code(local_code, &stderr)) {
            (None, _) => local_code,
            (Some(_), Some(remote_code)) => remote_code,
            (Some(prefix), None) => {
                let said = stderr.lines().rfind(|line| !line.trim().is_empty());
                let said = said.map(|line| format!(": {}", line.trim())).unwrap_or_default();
                let reason =
                    format!("`{prefix}` ended with status {local_code} and no answer{said}");
                return Ok(Self::Lost {
                    reason: text::clip(&redactor.redact(&reason), 500).into(),
                });
            }
        };
        let in_setup = stderr.lines().any(|line| line == SETUP_FAILED);
        Ok(match exit_code {
            0 => Self::Passed,
            _ => Self::Failed { exit_code, tail: tail(), in_setup },
        })
    }
}

/// Lines by which our own scripts report, and which are no part of the command's output.
pub(super) fn is_our_own(line: &str) -> bool {
    line == SETUP_FAILED || line.starts_with(runner::ANSWER) || line.starts_with("autoforge: test")
}

fn last_lines(output: &str) -> String {
    // A progress bar redraws its line, of which a terminal would show only the last state.
    let shown = output.lines().map(|line| line.rsplit('\r').find(|part| !part.is_empty()));
    let lines = shown.map(Option::unwrap_or_default).filter(|line| !is_our_own(line));
    let mut last: Vec<_> =
        lines.rev().skip_while(|line| line.trim().is_empty()).take(TAIL_LINES).collect();
    last.reverse();
    text::tail(&last.join("\n"), TAIL_BYTES).to_owned()
}
