//! `git autoforge replan`

mod dry_run;

use std::path::PathBuf;

use super::budget_flags::BudgetFlags;
use super::replacing::{drive, go_on, needs_force};
use super::report::Reporter;
use super::resume_flags::{CONTINUING, ResumeFlags};
use super::task_json::Summary;
use super::undo;
use crate::engine::Flags;
use crate::forge::PrState;
use crate::git::Repo;
use crate::journal::{self, Options, Resumption, Task, TransactionKind};
use crate::model::paths::PathGlob;
use crate::model::{BranchName, Error, Exit, Result};
use crate::phase::IssueReader;
use crate::replan::{self, Caller, Declined, EarlierAttempts, Request};
use crate::reviews;
use crate::session::Session;
use crate::target::{Connected, IssueArgument, Target, Trust, own_logins};
use crate::ui::Ui;
use crate::workspace::Workspace;

const KIND: TransactionKind = TransactionKind::Replan;

const EXAMPLES: &str = "\
Examples:
  git autoforge replan 12 --dry-run
      Show the plan and the evidence for pull request 12.
  git autoforge replan 12
      Replace it, asking before anything is published.
  git autoforge replan 12 --keep docs/ --keep 'src/tax*'
      Keep the parts that are sound, and build only the rest again.
  git autoforge replan topic --issue issue.md --findings reviews.md --manual
      Replace a branch that has no pull request, doing the work yourself.
  git autoforge replan --continue
      Continue after a pause or an interruption.
  git autoforge replan --continue --guidance 'Round half to even.'
      Answer an agent that stopped with a question, or have it change its work.
  git autoforge replan --undo issue-7
      Reopen the old pull request, and close its replacement.";

/// Replace a stuck pull request with a fresh implementation
///
/// Everything that its reviews found becomes the constraints for an agent, which builds the change
/// again from a clean base. The result is validated, and must pass the old pull request's tests. It
/// is opened as a new pull request, with the evidence for it, and only then is the old one closed.
/// A branch that has no pull request is replaced by a new branch.
///
/// Each step is journaled first, so the command can be killed at any moment and continued.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// The pull request or branch [default: the current branch]. With --continue, --abort or --undo, the task as `status` names it, such as issue-7
    #[arg(value_name = "PR|BRANCH|TASK")]
    target: Option<String>,
    /// The issue that the change is for, as a number or a file [default: those that the pull request closes]
    #[arg(long, value_name = "N|FILE", group = "start")]
    issue: Option<String>,
    /// The larger plan that the issue is part of, for the agent to read [default: the issue's parent]
    #[arg(long, value_name = "N|FILE", group = "start")]
    epic: Option<String>,
    /// Also read review findings from this Markdown or text file, in which a heading with "Round N" starts a round
    #[arg(long, value_name = "FILE", group = "start")]
    findings: Vec<PathBuf>,
    /// The branch to build on [default: the pull request's base]
    #[arg(long, value_name = "BRANCH", group = "start")]
    base: Option<BranchName>,
    /// Keep the files that match as the old change has them, and build only the rest. Can be repeated
    #[arg(long, value_name = "GLOB", group = "start")]
    keep: Vec<PathGlob>,
    /// Tell the agent why the change is being built again
    #[arg(long, value_name = "TEXT", group = "start", allow_hyphen_values = true)]
    reason: Option<String>,
    /// The agent to use: claude, codex, opencode, gemini, or `command` for the one in the setting agent.command
    #[arg(long, value_name = "NAME", group = "driving")]
    agent: Option<String>,
    /// Do the work yourself: it prepares a worktree and instructions, and waits for --continue
    #[arg(long, group = "start", conflicts_with = "agent")]
    manual: bool,
    /// Pause once the agent has written its design, so that you can read or change it before it is built
    #[arg(long, group = "driving")]
    review_design: bool,
    /// Show the plan, the findings and the diagnosis, and start nothing
    #[arg(long, group = "start")]
    dry_run: bool,
    /// Publish or undo without asking
    #[arg(long, short, group = "driving")]
    yes: bool,
    /// Open the replacement as a draft
    #[arg(long, group = "start")]
    draft: bool,
    /// Comment on the old pull request, but leave it open
    #[arg(long, group = "start")]
    keep_old: bool,
    /// Do nothing unless the review is stuck, and pause if it needs another remedy, such as a split
    #[arg(long, group = "start")]
    if_stuck: bool,
    /// Also read comments from people without write access, and run the old change's code if its author is one of them
    #[arg(long, group = "start")]
    include_outsiders: bool,
    /// Start although replan.limit is reached or another replacement is open. With --continue or --undo, go on despite the reason for the pause
    #[arg(long, group = "driving", hide_short_help = true)]
    force: bool,
    #[command(flatten)]
    budget_flags: BudgetFlags,
    #[command(flatten)]
    resume_flags: ResumeFlags,
    /// Undo the latest replan: reopen the old pull request, then close its replacement
    #[arg(long, help_heading = CONTINUING, conflicts_with_all = ["start", "continuing", "abort", "agent", "guidance", "review_design", "max_time", "max_cost", "max_tokens"])]
    undo: bool,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let mut reporter = Reporter { ui, repo: Repo::discover()?, json: args.json, task: None };
    let outcome = if args.undo {
        undo::run(
            KIND,
            args.target.as_deref(),
            Flags { yes: args.yes, force: args.force },
            &mut reporter,
        )
    } else if args.resume_flags.are_given() {
        reopen(&args, &mut reporter)
    } else {
        start(&args, &mut reporter)
    };
    Ok(reporter.settle(outcome))
}

fn reopen(args: &Args, reporter: &mut Reporter<'_>) -> Result<Exit> {
    let guidance = args.resume_flags.guidance(args.review_design);
    if args.review_design && guidance.is_none() {
        return Err(Error::usage(
            "--continue --review-design has the design revised, so it needs --guidance",
        )
        .with_next("add --guidance TEXT, or leave out --review-design to have the design built"));
    }
    let resumption = Resumption {
        guidance,
        agent: args.agent.clone(),
        budget: args.budget_flags.budget(),
        ..Resumption::default()
    };
    let (target, asked) = (args.target.as_deref(), &args.resume_flags);
    let resumed = asked.reopen(KIND, target, resumption, args.force, reporter)?;
    go_on(resumed, asked, Flags { yes: args.yes, force: args.force }, reporter)
}

fn start(args: &Args, reporter: &mut Reporter<'_>) -> Result<Exit> {
    let (ui, progress) = (reporter.ui, reporter.ui.progress());
    let issue =
        args.issue.as_deref().map(|issue| IssueArgument::read(issue, "issue")).transpose()?;
    let epic = args.epic.as_deref().map(|epic| IssueArgument::read(epic, "epic")).transpose()?;
    let from_files = reviews::from_files(&args.findings)?;
    from_files.check_limits()?;

    let (target, connected) = Target::find(
        reporter.repo.clone(),
        "replan",
        args.target.as_deref(),
        args.base.clone(),
        progress,
    )?;
    if target.state == PrState::Merged && !args.if_stuck {
        return Err(Error::refused(format!(
            "{} is merged into {}, so there is nothing to replace",
            target.change.url, connected.base.branch
        ))
        .with_next("gh autoforge status"));
    }
    let reader = IssueReader { include_outsiders: args.include_outsiders, progress };
    let goal_text = target.goal_text(&connected, issue.as_ref(), epic.as_ref(), reader)?;
    let task = reporter.task.insert(goal_text.task.clone()).clone();
    let Connected { workspace, login, base } = connected;

    let request = |workspace: &Workspace, task: &Task| {
        progress.stage(&format!("reading the reviews of {}", target.change.url));
        let own_logins = &own_logins(task, login.clone());
        let trust = Trust { own_logins, ..Trust::outsiders(args.include_outsiders) };
        let mut reviews = target.reviews(workspace, &base.commit, trust)?;
        reviews.history = reviews::merge(reviews.history, from_files);
        reviews.history.check_limits()?;
        Ok::<_, Error>(Request {
            caller: Caller::Command,
            target: &target,
            goal_text,
            reviews,
            base,
            reason: args.reason.clone(),
            keep: &args.keep,
            options: options(args),
            holder: workspace.holder(login)?,
            if_stuck: args.if_stuck,
            force: args.force,
        })
    };
    if args.dry_run {
        let task = journal::read(&workspace.repo, &task)?.task;
        return Ok(
            match replan::prepare(&workspace, &task, request(&workspace, &task)?, progress)? {
                Ok(prepared) => {
                    let obstacle = prepared.obstacle.as_ref().map(|it| needs_force(KIND, it));
                    let reason = args.reason.as_deref();
                    dry_run::show(&prepared, reason, &workspace.gate, reporter, obstacle)
                }
                Err(declined) => {
                    leave(reporter, declined, &target, &EarlierAttempts::of(&task, &target))
                }
            },
        );
    }
    let mut session = Session::open(workspace, &task, ui)?;
    let request = request(&session.workspace, session.journal.task())?;
    let earlier = EarlierAttempts::of(session.journal.task(), &target);
    match replan::start(&session.workspace, &mut session.journal, request, progress)? {
        Ok(_) => {
            session.remember_issue(issue.as_ref())?;
            drive(session, Flags { yes: args.yes, force: false }, reporter)
        }
        Err(declined) => Ok(leave(reporter, declined, &target, &earlier)),
    }
}

fn options(args: &Args) -> Options {
    Options {
        agent: args.agent.clone(),
        manual: args.manual,
        draft: args.draft,
        keep_old: args.keep_old,
        include_outsiders: args.include_outsiders,
        review_design: args.review_design,
        guidance: args.resume_flags.guidance.clone(),
        budget: args.budget_flags.budget(),
        ..Options::default()
    }
}

/// A clone that has no journal of the task still knows these, from the pull request's marker.
fn with_attempts(summary: Summary, earlier: &EarlierAttempts) -> Summary {
    Summary {
        escalation_count: Some(earlier.escalations),
        execution_attempt: summary
            .execution_attempt
            .or(Some(earlier.escalations.saturating_add(1))),
        superseded: earlier.superseded.iter().map(|it| it.url.clone()).collect(),
        ..summary
    }
}

fn leave(
    reporter: &Reporter<'_>,
    declined: Declined,
    target: &Target,
    earlier: &EarlierAttempts,
) -> Exit {
    let pause = |error| reporter.fail(error, |summary| with_attempts(summary, earlier));
    let reason = match declined {
        Declined::NotNeeded(reason) => reason,
        Declined::Obstacle(obstacle) => return pause(needs_force(KIND, &obstacle)),
        Declined::OtherRemedy(judgement) => {
            let error = Error::paused(judgement.why_paused(&target.change.url));
            return pause(Error { next: judgement.next, ..error });
        }
    };
    if reporter.json {
        let summary =
            Summary { task: reporter.task.clone(), reason: Some(reason), ..Summary::default() };
        reporter.ui.json(&with_attempts(summary, earlier));
    } else {
        reporter.ui.out(&reason);
    }
    Exit::Done
}
