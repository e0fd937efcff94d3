//! What `replan` and `split` do alike once they have begun: driving, `--continue` and `--abort`.

use super::report::Reporter;
use super::resume_flags::ResumeFlags;
use crate::engine::Flags;
use crate::journal::TransactionKind;
use crate::model::text::shell_word;
use crate::model::{Error, Exit, Result};
use crate::replan::{self, Obstacle};
use crate::session::{Resumed, Session};
use crate::split;

pub fn go_on(
    resumed: Resumed<'_>,
    asked: &ResumeFlags,
    flags: Flags,
    reporter: &Reporter<'_>,
) -> Result<Exit> {
    match resumed {
        Resumed::Open(session) => drive(*session, flags, reporter),
        Resumed::Ended(task) if asked.abort => reporter.report_abort(&task),
        Resumed::Ended(task) => reporter.report(&task),
    }
}

pub fn drive(mut session: Session<'_>, flags: Flags, reporter: &Reporter<'_>) -> Result<Exit> {
    if let Some(current) = session.journal.task().current() {
        let next_step = match current.plan.kind {
            TransactionKind::Undo => replan::undo::next_step,
            TransactionKind::Split => split::next_step,
            TransactionKind::Replan | TransactionKind::Run => replan::next_step,
        };
        let id = current.id.clone();
        session.drive(flags, |driver, _| driver.drive(&id, next_step))?;
    }
    reporter.report(session.journal.task())
}

/// Its hint is the user's own command, with `--force`.
pub fn needs_force(kind: TransactionKind, obstacle: &Obstacle) -> Error {
    let arguments = std::env::args_os().skip(2);
    let words: String =
        arguments.map(|it| format!(" {}", shell_word(&it.to_string_lossy()))).collect();
    Error::paused(obstacle).with_next(format!("git autoforge {} --force{words}", kind.as_str()))
}
