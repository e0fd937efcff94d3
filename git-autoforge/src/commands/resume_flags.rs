//! `--continue`, `--abort` and `--guidance`, which `replan`, `split` and `run` share.

use std::path::PathBuf;

use super::report::Reporter;
use crate::journal::{Guidance, Resumption, TransactionKind};
use crate::model::Result;
use crate::session::{Continuation, Resumed, Session, choose_task};

/// The heading of the flags that act on work that has already begun.
pub const CONTINUING: &str = "Continuing and cancelling";

/// A command puts the flags that only start something in the group `start`, and those that also go
/// with `--continue` in `driving`. A flag that only recovery needs is left out of `-h`, because the
/// message of the pause that needs it names it.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("start").multiple(true))]
#[command(group = clap::ArgGroup::new("driving").multiple(true).conflicts_with("abort"))]
// clap does not report a missing required flag if it conflicts with a given one, so these conflict too.
#[command(group = clap::ArgGroup::new("continuing").multiple(true).requires("resume").conflicts_with_all(["start", "abort"]))]
pub struct ResumeFlags {
    /// Give the agent an instruction. With --continue, it revises its unpublished work. Can be repeated
    #[arg(long, value_name = "TEXT", group = "driving", conflicts_with = "result")]
    #[arg(allow_hyphen_values = true, value_parser = not_empty)]
    pub guidance: Vec<String>,
    /// Continue after a pause or an interruption
    #[arg(long = "continue", id = "resume", group = "continuing", help_heading = CONTINUING)]
    resume: bool,
    /// With --continue, read the result of work that you did yourself from this file
    #[arg(long, value_name = "FILE", group = "continuing", help_heading = CONTINUING, hide_short_help = true)]
    result: Option<PathBuf>,
    /// With --continue, try again after the work was rejected or blocked, or repeat a step whose outcome is not known
    #[arg(long, group = "continuing", help_heading = CONTINUING, hide_short_help = true)]
    retry: bool,
    /// With --continue, go on in this clone with work that another clone began
    #[arg(long, group = "continuing", help_heading = CONTINUING, hide_short_help = true)]
    take_over: bool,
    /// Cancel the unfinished work, without deleting or closing anything
    #[arg(long, conflicts_with = "start", help_heading = CONTINUING)]
    pub abort: bool,
}

pub(super) fn not_empty(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or("it is empty")
}

impl ResumeFlags {
    /// As `--continue` journals it.
    pub fn guidance(&self, redesign: bool) -> Option<Guidance> {
        let guidance = Guidance { texts: self.guidance.clone(), context: None, redesign };
        (!self.guidance.is_empty()).then_some(guidance)
    }

    pub fn are_given(&self) -> bool {
        self.resume || self.abort
    }

    /// Aborts the task or journals that it continues. `resumption` has the command's own flags.
    pub fn reopen<'a>(
        &self,
        kind: TransactionKind,
        target: Option<&str>,
        resumption: Resumption,
        force: bool,
        reporter: &mut Reporter<'a>,
    ) -> Result<Resumed<'a>> {
        let (repo, ui) = (reporter.repo.clone(), reporter.ui);
        let task = reporter.task.insert(choose_task(&repo, target)?);
        if self.abort {
            return Ok(Resumed::Ended(Box::new(Session::abort(repo, task, kind, ui)?)));
        }
        let continuation = Continuation {
            resumption: Resumption { retry: self.retry, ..resumption },
            result: self.result.clone(),
            take_over: self.take_over,
            force,
        };
        Session::resume(repo, task, kind, &continuation, ui)
    }
}
