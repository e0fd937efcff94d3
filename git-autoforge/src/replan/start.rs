//! Starts a replan, for the command, for a run that is stuck, and for a CI job.

use std::fmt;

use super::earlier_attempts::EarlierAttempts;
use super::prepare::PreparedReplan;
use crate::agent::Role;
use crate::journal::{Goal, Holder, Journal, Options, Task};
use crate::model::paths::PathGlob;
use crate::model::text::counted;
use crate::model::{Error, Result, ReviewHistory, TransactionId};
use crate::session::begin;
use crate::target::{Base, GoalText, Reviews, Target};
use crate::triage::Judgement;
use crate::ui::Progress;
use crate::workspace::Workspace;

/// A change to replace, with all that is known about it.
pub struct Request<'a> {
    pub caller: Caller,
    pub target: &'a Target,
    pub goal_text: GoalText,
    pub reviews: Reviews,
    pub base: Base,
    pub reason: Option<String>,
    /// The old change's paths that are not built again.
    pub keep: &'a [PathGlob],
    pub options: Options,
    pub holder: Holder,
    /// Do nothing unless the review is stuck.
    pub if_stuck: bool,
    /// Start despite an [`Obstacle`].
    pub force: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Caller {
    Command,
    Ci,
    /// It has checked the replan limit and reported the reviews itself.
    Run(TransactionId),
}

/// Why no replan was started.
pub enum Declined {
    /// `if_stuck` found no need for one. Holds the reason.
    NotNeeded(String),
    /// `if_stuck` found a loop that needs another remedy.
    OtherRemedy(Box<Judgement>),
    Obstacle(Obstacle),
}

/// What only `--force` overrides.
#[derive(Clone)]
pub enum Obstacle {
    Limit {
        done: u32,
        limit: u32,
    },
    /// The URL of an open pull request that already replaces the change.
    OtherReplacement(String),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit { done, limit } => write!(
                f,
                "this task has been replanned {} already (replan.limit is {limit}), so it needs a person: \
                 another attempt is unlikely to help until the issue, the design or the review changes",
                counted(*done as usize, "time")
            ),
            Self::OtherReplacement(url) => {
                write!(f, "{url} is already an open replacement of it; use that one, or close it")
            }
        }
    }
}

/// Plans a replan and journals it. The caller holds the task's lock, and drives the replan next.
pub fn start(
    workspace: &Workspace,
    journal: &mut Journal<'_>,
    request: Request<'_>,
    progress: &Progress,
) -> Result<Result<TransactionId, Declined>> {
    let is_command = request.caller == Caller::Command;
    match prepare(workspace, journal.task(), request, progress)? {
        Err(declined) => Ok(Err(declined)),
        Ok(PreparedReplan { obstacle: Some(obstacle), .. }) => {
            Ok(Err(Declined::Obstacle(obstacle)))
        }
        Ok(PreparedReplan { id, plan, history, .. }) => {
            if is_command {
                progress.note(&findings_in_rounds(&history));
            }
            begin(workspace, journal, &id, plan, progress)?;
            Ok(Ok(id))
        }
    }
}

/// The part of [`start`] that a dry run does too. Returns the plan, or the reason why `if_stuck`
/// makes none.
pub fn prepare(
    workspace: &Workspace,
    task: &Task,
    mut request: Request<'_>,
    progress: &Progress,
) -> Result<Result<PreparedReplan, Declined>> {
    let rulings = request.target.rulings(&workspace.repo, &task.id)?;
    rulings.apply(&mut request.reviews.history);
    let Request { target, base, reviews, .. } = &request;
    let replans = EarlierAttempts::of(task, target).escalations;
    let judgement =
        target.judge(workspace, &task.transactions, replans, Some(&base.commit), &reviews.history);
    if let Some(declined) = request.reason_to_skip(task, &judgement).filter(|_| request.if_stuck) {
        return Ok(Err(declined));
    }
    let (caller, options) = (request.caller.clone(), &mut request.options);
    if caller == Caller::Command
        && workspace.agents(options).of(Role::Agent)?.is_none()
        && !options.manual
    {
        progress.note("no agent is configured or on PATH, so the work is left to you");
        options.manual = true;
    }
    options.guidance = task.guidance_with(&options.guidance)?;
    options.design = may_design(workspace, &request.goal_text.goal, options, progress)?;
    let prepared = request.plan(workspace, task, judgement, &rulings)?;
    match caller {
        Caller::Command => {
            report_gaps(&prepared.history, progress);
            if prepared.history.findings().next().is_none() {
                progress.warn("there are no findings to learn from; --findings FILE adds some");
            }
        }
        Caller::Ci if prepared.obstacle.is_none() => {
            prepared.history.warnings.iter().for_each(|warning| progress.warn(warning));
        }
        Caller::Ci | Caller::Run(_) => {}
    }
    Ok(Ok(prepared))
}

/// With no issue the goal is the old attempt's own description, which a design must not see.
fn may_design(
    workspace: &Workspace,
    goal: &Goal,
    options: &Options,
    progress: &Progress,
) -> Result<bool> {
    const WHY: &str = "a design needs an issue, as it must not see the old description";
    if !goal.from_old_change {
        return Ok(options.review_design || workspace.config.replan.design.is_on(|| true));
    }
    if options.review_design {
        return Err(Error::usage(WHY).with_next("add --issue, or leave out --review-design"));
    }
    if workspace.agents(options).wants_design() {
        progress.note(&format!("no design is written first: {WHY}"));
    }
    Ok(false)
}

/// Such as "7 findings in 4 rounds".
pub fn findings_in_rounds(history: &ReviewHistory) -> String {
    let findings = counted(history.findings().count(), "finding");
    format!("{findings} in {}", counted(history.rounds.len(), "round"))
}

/// Says what could not be read of the reviews, and what was left out.
pub fn report_gaps(history: &ReviewHistory, progress: &Progress) {
    history.warnings.iter().for_each(|warning| progress.warn(warning));
    if history.withheld > 0 {
        let comments = counted(history.withheld, "comment");
        progress.warn(&format!(
            "withheld {comments} from people without write access; --include-outsiders reads them"
        ));
    }
    if !history.ruled_out.is_empty() {
        let count = counted(history.ruled_out.len(), "finding");
        progress.note(&format!("left out {count} that you dismissed or deferred"));
    }
}
