//! `--continue`, `--abort` and `--guidance`, which `replan` and `run` share.

use std::path::PathBuf;

use super::report::Reporter;
use crate::journal::{Guidance, Resumption, TransactionKind};
use crate::model::Result;
use crate::session::{Continuation, Resumed, Session, choose_task};

/// A command puts the flags that only start something in the group `start`, and those that also go
/// with `--continue` in `driving`.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("start").multiple(true))]
#[command(group = clap::ArgGroup::new("driving").multiple(true).conflicts_with("abort"))]
// clap does not report a missing required flag if it conflicts with a given one, so these conflict too.
#[command(group = clap::ArgGroup::new("continuing").multiple(true).requires("resume").conflicts_with_all(["start", "abort"]))]
pub struct ResumeFlags {
    /// Tell the agent this; with --continue, unpublished work goes back to it. Can be repeated
    #[arg(long, value_name = "TEXT", group = "driving", conflicts_with = "result")]
    #[arg(allow_hyphen_values = true, value_parser = not_empty)]
    pub guidance: Vec<String>,
    /// Continue after a pause or an interruption
    #[arg(long = "continue", id = "resume", group = "continuing")]
    resume: bool,
    /// With --continue: take the result from this file
    #[arg(long, value_name = "FILE", group = "continuing")]
    result: Option<PathBuf>,
    /// With --continue: try again what was rejected, blocked or in doubt
    #[arg(long, group = "continuing")]
    retry: bool,
    /// With --continue: take the task from the clone that holds it
    #[arg(long, group = "continuing")]
    take_over: bool,
    /// Cancel the task, without deleting or closing anything
    #[arg(long, conflicts_with = "start")]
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
