//! `git autoforge split`

mod dry_run;

use std::path::PathBuf;

use super::budget_flags::BudgetFlags;
use super::replacing::{drive, go_on, needs_force};
use super::report::Reporter;
use super::resume_flags::{CONTINUING, ResumeFlags};
use super::undo;
use crate::agent::Role;
use crate::engine::Flags;
use crate::git::Repo;
use crate::journal::{self, Options, Resumption, Task, Transaction, TransactionKind};
use crate::model::paths::PathGlob;
use crate::model::{BranchName, Exit, PartName, Result};
use crate::phase::IssueReader;
use crate::replan::{Obstacle, findings_in_rounds, report_gaps};
use crate::session::{Session, begin, fetch_if_free};
use crate::split::{self, GivenPart, Request};
use crate::target::{Connected, IssueArgument, Target, Trust, own_logins};
use crate::ui::Ui;
use crate::{reviews, run};

const KIND: TransactionKind = TransactionKind::Split;

const EXAMPLES: &str = "\
Examples:
  git autoforge split 12 --dry-run
      Show the proposed parts for pull request 12, and why.
  git autoforge split 12
      Have the agent cut it, check each part, and ask before anything is published.
  git autoforge split 12 --part cart=cart.py,tests/test_cart.py --part export=export/
      Cut it by files, with no agent.
  git autoforge split 12 --part cart='*' --drop export/
      Leave a feature out.
  git autoforge split --undo 12
      Reopen the old pull request, and close its parts.";

/// Turn an overgrown pull request into a stack of smaller ones
///
/// The work that was first reviewed comes first, and then what was added later, so that sound work
/// can merge now. The code stays as it is: the top of the stack has exactly the old change's tree.
/// Each part must pass validation on top of those before it, and takes over the open findings on
/// its files. The old pull request is closed once all the parts are open.
///
/// Globs start at the top of the repository, `*` also matches `/`, and a folder stands for all that
/// is in it.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// The pull request or branch [default: the current branch]. With --continue, --abort or --undo, the task as `status` names it, such as issue-7
    #[arg(value_name = "PR|BRANCH|TASK")]
    target: Option<String>,
    /// Name a part and its files, so that no agent is needed. Repeat it in the order of merging; the last part also gets the files that no part names
    #[arg(long, value_name = "NAME=GLOB[,GLOB]", group = "start")]
    part: Vec<GivenPart>,
    /// Leave these files out of every part; they stay on the old branch. Can be repeated
    #[arg(long, value_name = "GLOB", group = "start")]
    drop: Vec<PathGlob>,
    /// The part that closes the issue [default: the last, or none after --drop]
    #[arg(long, value_name = "NAME", group = "start")]
    closes: Option<PartName>,
    /// Show the proposed parts, and start nothing
    #[arg(long, group = "start")]
    dry_run: bool,
    /// Publish or undo without asking
    #[arg(long, short, group = "driving")]
    yes: bool,
    /// The agent to use: claude, codex, opencode, gemini, or `command` for the one in the setting agent.command
    #[arg(long, value_name = "NAME", group = "driving")]
    agent: Option<String>,
    /// Divide the change yourself: it prepares a worktree with the proposed parts and instructions, and waits for --continue
    #[arg(long, group = "start", conflicts_with = "agent")]
    manual: bool,
    /// The issue that the change is for, as a number or a file [default: those that the pull request closes]
    #[arg(long, value_name = "N|FILE", group = "start")]
    issue: Option<String>,
    /// Also read review findings from this Markdown or text file, in which a heading with "Round N" starts a round
    #[arg(long, value_name = "FILE", group = "start")]
    findings: Vec<PathBuf>,
    /// The branch that the first part merges into [default: the pull request's base]
    #[arg(long, value_name = "BRANCH", group = "start")]
    base: Option<BranchName>,
    /// Open the parts as drafts
    #[arg(long, group = "start")]
    draft: bool,
    /// Comment on the old pull request, but leave it open
    #[arg(long, group = "start")]
    keep_old: bool,
    /// Also read comments from people without write access, and run and push the change if its author is one of them
    #[arg(long, group = "start")]
    include_outsiders: bool,
    /// Start although another replacement is open. With --continue or --undo, go on despite the reason for the pause
    #[arg(long, group = "driving", hide_short_help = true)]
    force: bool,
    #[command(flatten)]
    budget_flags: BudgetFlags,
    #[command(flatten)]
    resume_flags: ResumeFlags,
    /// Undo the latest split: reopen the old pull request, then close its parts
    #[arg(long, help_heading = CONTINUING, conflicts_with_all = ["start", "continuing", "abort", "agent", "guidance", "max_time", "max_cost", "max_tokens"])]
    undo: bool,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let mut reporter = Reporter { ui, repo: Repo::discover()?, json: args.json, task: None };
    let (target, asked) = (args.target.as_deref(), &args.resume_flags);
    let flags = Flags { yes: args.yes, force: args.force };
    let outcome = if args.undo {
        undo::run(KIND, target, flags, &mut reporter)
    } else if asked.are_given() {
        let resumption = Resumption {
            guidance: asked.guidance(false),
            agent: args.agent.clone(),
            budget: args.budget_flags.budget(),
            ..Resumption::default()
        };
        let resumed = asked.reopen(KIND, target, resumption, args.force, &mut reporter);
        resumed.and_then(|resumed| go_on(resumed, asked, flags, &reporter))
    } else {
        start(&args, &mut reporter)
    };
    Ok(reporter.settle(outcome))
}

fn start(args: &Args, reporter: &mut Reporter<'_>) -> Result<Exit> {
    let (repo, ui, progress) = (reporter.repo.clone(), reporter.ui, reporter.ui.progress());
    let issue = args.issue.as_deref().map(|it| IssueArgument::read(it, "issue")).transpose()?;
    let from_files = reviews::from_files(&args.findings)?;
    let (target, connected) =
        Target::find(repo.clone(), "split", args.target.as_deref(), args.base.clone(), progress)?;
    let reader = IssueReader { include_outsiders: args.include_outsiders, progress };
    let goal_text = target.goal_text(&connected, issue.as_ref(), None, reader)?;
    let id = reporter.task.insert(goal_text.task.clone()).clone();
    let Connected { workspace, login, base } = connected;

    fetch_if_free(&workspace, &id)?;
    let task = journal::read(&repo, &id)?.task;
    progress.stage(&format!("reading the reviews of {}", target.change.url));
    let own_logins = &own_logins(&task, login.clone());
    let mut reviews = target.reviews(
        &workspace,
        &base.commit,
        Trust { own_logins, outsiders: args.include_outsiders },
    )?;
    // A branch with no pull request has only the reviews that a run made of it.
    if let Some(run) = run_on(&task, &target).filter(|_| target.pull.is_none()) {
        reviews.history = run::own_history(run, &target.head);
    }
    reviews.history = reviews::merge(reviews.history, from_files);
    reviews.history.check_limits()?;
    target.rulings(&repo, &id)?.apply(&mut reviews.history);
    report_gaps(&reviews.history, progress);
    progress.note(&findings_in_rounds(&reviews.history));

    let mut options = options(args);
    if !(options.manual || options.as_given || args.dry_run)
        && workspace.agents(&options).of(Role::Agent)?.is_none()
    {
        progress.note("no agent is configured or on PATH, so the work is left to you");
        options.manual = true;
    }
    let (holder, parts, drop, closes) =
        (workspace.holder(login)?, &args.part, &args.drop, args.closes.clone());
    let request =
        Request { target: &target, goal_text, reviews, base, options, holder, parts, drop, closes };
    let mut prepared = split::prepare(&workspace, &task, request)?;
    let rival = prepared.plan.options.ignored_rivals.last().filter(|_| !args.force).cloned();
    let refusal = prepared
        .refusal
        .take()
        .or(rival.map(|url| needs_force(KIND, &Obstacle::OtherReplacement(url))));
    if args.dry_run {
        return Ok(dry_run::show(&prepared.plan, &workspace.gate, refusal, reporter));
    }
    refusal.map_or(Ok(()), Err)?;
    let (transaction, plan) = prepared.commit(&workspace)?;

    if run_on(&task, &target).is_some_and(Transaction::awaits_a_remedy) {
        progress.note("ending the run that paused on it; each part can have a run of its own");
        Session::abort(repo, &id, TransactionKind::Run, ui)?;
    }
    let mut session = Session::open(workspace, &id, ui)?;
    begin(&session.workspace, &mut session.journal, &transaction, plan, progress)?;
    session.remember_issue(issue.as_ref())?;
    drive(session, Flags { yes: args.yes, force: false }, reporter)
}

fn run_on<'a>(task: &'a Task, target: &Target) -> Option<&'a Transaction> {
    let is_on_it = |it: &&Transaction| it.change().is_some_and(|change| change.is(&target.change));
    task.transactions.iter().filter(|it| it.plan.kind == TransactionKind::Run).rfind(is_on_it)
}

fn options(args: &Args) -> Options {
    let guidance = args.resume_flags.guidance.clone();
    Options {
        // With any of the other three, the parts are the proposal that the agent or the user gets.
        as_given: !args.part.is_empty()
            && args.agent.is_none()
            && !args.manual
            && guidance.is_empty(),
        agent: args.agent.clone(),
        manual: args.manual,
        draft: args.draft,
        keep_old: args.keep_old,
        include_outsiders: args.include_outsiders,
        guidance,
        budget: args.budget_flags.budget(),
        ..Options::default()
    }
}
