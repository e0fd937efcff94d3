//! `git autoforge run`

use super::budget_flags::BudgetFlags;
use super::report::Reporter;
use super::resume_flags;
use crate::engine::{Flags, follow_up_text};
use crate::git::Repo;
use crate::journal::{Options, ResumeWith, Resumption, Task, TransactionKind};
use crate::model::{BranchName, Exit, Result, Stage};
use crate::run::{self, Limits, LivePlanner, RunTarget};
use crate::session::{Resumed, Session};
use crate::target::IssueArgument;
use crate::ui::Ui;

const EXAMPLES: &str = "\
Examples:
  git autoforge run 7 --yes
      Implement issue 7, and review and fix it until it is ready to merge.
  git autoforge run --pr 12 --reviewer codex --max-rounds 5
      Adopt pull request 12, for at most five reviews.
  git autoforge run --continue
      Continue after a pause or an interruption.";

/// Implement an issue, then review and fix it until it is ready
///
/// One agent implements and fixes, and another, started fresh each round, reviews. When the review
/// is stuck the change is replanned, and the loop continues with the replacement. It ends when the
/// exact head is validated and reviewed clean, and no check or reviewer has failed or is pending. It
/// never merges. On a run that is ready, --continue looks for new findings, commits and failures.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// The issue's number, or a file that holds it. With --continue or --abort, the task as `status` names it, such as issue-7
    #[arg(value_name = "ISSUE|FILE|TASK", required_unless_present_any = ["pr", "resume", "abort"])]
    target: Option<String>,
    /// Review and fix this existing pull request or branch, in place of implementing the issue
    #[arg(long, value_name = "N", group = "start")]
    pr: Option<String>,
    /// The larger plan that the issue is part of, for the agent to read [default: the issue's parent]
    #[arg(long, value_name = "N|FILE", group = "start")]
    epic: Option<String>,
    /// The branch to build on [default: the default branch]
    #[arg(long, value_name = "BRANCH", group = "start", conflicts_with = "pr")]
    base: Option<BranchName>,
    /// The agent that implements and fixes: claude, codex, opencode, gemini, or `command` for the one in the setting agent.command
    #[arg(long, value_name = "NAME", group = "driving")]
    agent: Option<String>,
    /// The agent that reviews, or `none` to leave reviews to people and bots [default: reviewer.command or reviewer.name, else the same agent]
    #[arg(long, value_name = "NAME", group = "driving")]
    reviewer: Option<String>,
    /// Do the work yourself. That includes the reviews, unless a reviewer is named or configured
    #[arg(long, group = "start", conflicts_with = "agent")]
    manual: bool,
    /// Pause after this many reviews in all
    #[arg(long, value_name = "N", group = "driving", value_parser = clap::value_parser!(u32).range(1..))]
    max_rounds: Option<u32>,
    /// Open an issue that lists the findings that were left for later
    #[arg(long, group = "driving")]
    follow_up: bool,
    /// Publish without asking, for the rest of the run
    #[arg(long, short, group = "driving")]
    yes: bool,
    /// Start although the issue has an open pull request. With --continue, go on despite the reason for the pause
    #[arg(long, group = "driving", hide_short_help = true)]
    force: bool,
    #[command(flatten)]
    budget_flags: BudgetFlags,
    #[command(flatten)]
    resume_flags: resume_flags::ResumeFlags,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let mut reporter = Reporter { ui, repo: Repo::discover()?, json: args.json, task: None };
    let outcome = if args.resume_flags.are_given() {
        reopen(&args, &mut reporter)
    } else {
        start(&args, &mut reporter)
    };
    Ok(reporter.settle(outcome))
}

fn reopen(args: &Args, reporter: &mut Reporter<'_>) -> Result<Exit> {
    let resumption = Resumption {
        agent: args.agent.clone(),
        reviewer: args.reviewer.clone(),
        max_rounds: args.max_rounds,
        yes: args.yes,
        follow_up: args.follow_up,
        budget: args.budget_flags.budget(),
        guidance: args.resume_flags.guidance(false),
        ..Resumption::default()
    };
    match args.resume_flags.reopen(
        TransactionKind::Run,
        args.target.as_deref(),
        resumption.clone(),
        args.force,
        reporter,
    )? {
        Resumed::Open(session) => {
            drive(*session, Flags { yes: args.yes, force: args.force }, &resumption, reporter)
        }
        Resumed::Ended(task) if args.resume_flags.abort => reporter.report_abort(&task),
        Resumed::Ended(task) => {
            if let Some(run) = task.latest().filter(|run| run.stage == Stage::Ready) {
                reporter.ui.progress().warn(&format!(
                    "the change was not read again, because another clone ({}) holds the run; \
                     to look from here, run `{}`",
                    run.holder.name,
                    run.command_for(ResumeWith::TakeOver)
                ));
            }
            report(&task, reporter)
        }
    }
}

fn start(args: &Args, reporter: &mut Reporter<'_>) -> Result<Exit> {
    let (repo, ui, progress) = (reporter.repo.clone(), reporter.ui, reporter.ui.progress());
    let issue =
        args.target.as_deref().map(|issue| IssueArgument::read(issue, "issue")).transpose()?;
    let epic = args.epic.as_deref().map(|epic| IssueArgument::read(epic, "epic")).transpose()?;
    let target = match (args.pr.as_deref(), &issue) {
        (None, Some(issue)) => {
            RunTarget::issue(repo, issue, epic.as_ref(), args.base.clone(), progress)?
        }
        (change, issue) => {
            RunTarget::change(repo, change, issue.as_ref(), epic.as_ref(), progress)?
        }
    };
    reporter.task = Some(target.task().clone());
    let options = Options {
        agent: args.agent.clone(),
        reviewer: args.reviewer.clone(),
        max_rounds: args.max_rounds,
        manual: args.manual,
        yes: args.yes,
        follow_up: args.follow_up,
        budget: args.budget_flags.budget(),
        guidance: args.resume_flags.guidance.clone(),
        ..Options::default()
    };
    let session = run::start(target, options, args.force, ui)?;
    session.remember_issue(issue.as_ref())?;
    drive(session, Flags { yes: args.yes, force: false }, &Resumption::default(), reporter)
}

fn drive(
    mut session: Session<'_>,
    flags: Flags,
    resumption: &Resumption,
    reporter: &Reporter<'_>,
) -> Result<Exit> {
    if let Some(id) = session.journal.task().latest().map(|run| run.id.clone()) {
        session.drive(flags, |driver, workspace| {
            let limits =
                Limits { review: &workspace.config.review, replans: workspace.config.replan.limit };
            let planner = LivePlanner::new(workspace, driver.progress);
            run::reopen_if_needed(driver, &id, &planner, limits, resumption)?;
            run::drive(driver, &id, &planner, limits)
        })?;
    }
    report(session.journal.task(), reporter)
}

fn report(task: &Task, reporter: &Reporter<'_>) -> Result<Exit> {
    // A pause between jobs has the summary in its reason.
    if let Some(run) =
        task.latest().filter(|_| task.current().is_some_and(|current| current.stage.is_final()))
    {
        reporter.ui.progress().note(&run::summary(task, &run::own_rounds(run)));
        let on_a_branch = task.change().filter(|change| change.number.is_none());
        if let Some(change) = on_a_branch.filter(|_| run.options.follow_up)
            && let deferred @ [_, ..] = &task.deferred_on(change)[..]
        {
            reporter.ui.progress().note(&follow_up_text(change, deferred));
        }
    }
    reporter.report(task)
}
