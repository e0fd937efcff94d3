//! `--continue` and `--abort`, which `replan` and `run` share.

use std::path::PathBuf;

use super::report::Reporter;
use crate::journal::{Kind, Resumption};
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

impl ResumeFlags {
    pub fn are_given(&self) -> bool {
        self.resume || self.abort
    }

    /// Aborts the task or journals that it continues. `resumption` has the command's own flags.
    pub fn reopen<'a>(
        &self,
        kind: Kind,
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
