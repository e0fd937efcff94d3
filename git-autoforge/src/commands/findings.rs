//! `git autoforge findings`

mod follow_up;
mod list;
mod select;
mod subject;

use std::collections::HashSet;

use self::follow_up::FollowUp;
use self::subject::Subject;
use super::resume_flags::not_empty;
use crate::git::Repo;
use crate::journal::{Ruling, RulingAction, Transaction};
use crate::model::{Error, Exit, Finding, Result, ReviewHistory};
use crate::reviews::added_finding;
use crate::run::was_fixed;
use crate::session::{Session, fetch_if_free};
use crate::ui::Ui;

const EXAMPLES: &str = "\
Examples:
  git autoforge findings 12
      List the findings of pull request 12.
  git autoforge findings 12 --dismiss R3-F2 --reason 'The caller holds the lock.'
      Drop a finding that is wrong.
  git autoforge findings 12 --defer R4-F1,R4-F3
      Leave two for another change.
  git autoforge findings 12 --defer minor --follow-up
      Leave all the minor ones, and list them in an issue.
  git autoforge findings 12 --add 'src/cart.rs:40: an empty cart must total 0'
      Add one that no reviewer raised.";

/// List what the reviews found, and dismiss, defer or add findings
///
/// A dismissed or deferred finding no longer counts towards the verdict, and no agent has to answer
/// it. Agents and reviewers are told of it, and a replacement's description lists it. A ruling is
/// journaled, needs no replan, and stays with its finding when the ids change. Nothing is posted
/// without --follow-up.
///
/// WHICH is a finding's id. Or it is a severity (minor, major, blocker), a round (R4) or all, and
/// means the open findings that fit. Separate several with commas.
///
/// In a pipe, each row is tab-separated: id, ruling, author, place, text, reason.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("action"))]
#[command(group = clap::ArgGroup::new("ruling_out").args(["dismiss", "defer"]))]
pub struct Args {
    /// The pull request, branch or task [default: the current branch]
    #[arg(value_name = "PR|BRANCH|TASK")]
    target: Option<String>,
    /// Drop findings that are wrong or not wanted. WHICH is an id (R4-F1), a round (R4), a severity (minor) or `all`
    #[arg(
        long,
        value_name = "WHICH",
        group = "action",
        value_delimiter = ',',
        requires = "reason"
    )]
    dismiss: Vec<String>,
    /// Leave findings for another change
    #[arg(long, value_name = "WHICH", group = "action", value_delimiter = ',')]
    defer: Vec<String>,
    /// Make dismissed or deferred findings count again
    #[arg(long, value_name = "WHICH", group = "action", value_delimiter = ',')]
    restore: Vec<String>,
    /// Add a finding of your own
    #[arg(long, value_name = "TEXT", group = "action", allow_hyphen_values = true, value_parser = not_empty)]
    add: Option<String>,
    /// With --dismiss or --defer, the reason that agents, reviewers and a new description are given
    #[arg(long, value_name = "TEXT", requires = "ruling_out", allow_hyphen_values = true, value_parser = not_empty)]
    reason: Option<String>,
    /// List the deferred findings in one issue, and link it in a comment; with no forge, print the list
    #[arg(long, conflicts_with_all = ["dismiss", "restore", "add"])]
    follow_up: bool,
    /// Also read review findings from this Markdown or text file
    #[arg(long, value_name = "FILE")]
    findings: Vec<std::path::PathBuf>,
    /// Also read comments from people without write access
    #[arg(long)]
    include_outsiders: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let (subject, workspace) = Subject::find(Repo::discover()?, &args, ui.progress())?;
    if args.action().is_none() && !args.follow_up {
        if let Err(error) = fetch_if_free(&workspace, &subject.task) {
            ui.progress().warn(&format!("other clones' rulings may be missing: {}", error.message));
        }
        let history = subject.with_rulings(&workspace, subject.read(&workspace, ui.progress())?)?;
        match args.json {
            true => ui.json(&list::document(&history, &workspace.gate)),
            false => list::show(&history, &subject, &workspace.gate, ui),
        }
        return Ok(Exit::Done);
    }

    let mut session = Session::open_to_rule(workspace, &subject.task, ui)?;
    let as_read = subject.read(&session.workspace, ui.progress())?;
    let history = rule(&args, &subject, &mut session, as_read)?;
    let follow_up = match args.follow_up {
        true => follow_up::list_deferred(&mut session, &subject, &history)?,
        false => None,
    };
    match &follow_up {
        Some(FollowUp::Url(url)) => say(&args, ui, &format!("The deferred findings are in {url}")),
        Some(FollowUp::Text(text)) => say(&args, ui, &format!("\n{}", text.trim_end())),
        None if args.follow_up => ui.progress().note("no finding is deferred, so none is listed"),
        None => {}
    }
    if args.json {
        let mut document = list::document(&history, &session.workspace.gate);
        if args.follow_up {
            document["follow_up"] = serde_json::json!(follow_up);
        }
        ui.json(&document);
    }
    Ok(Exit::Done)
}

/// With `--json`, stdout has only the document.
fn say(args: &Args, ui: &Ui, line: &str) {
    if args.json { ui.progress().note(line) } else { ui.out(line) }
}

/// Makes the ruling that was asked for, if any, and returns the history with all rulings applied.
fn rule(
    args: &Args,
    subject: &Subject,
    session: &mut Session<'_>,
    as_read: ReviewHistory,
) -> Result<ReviewHistory> {
    let (mut before, ui) = (subject.with_rulings(&session.workspace, as_read.clone())?, session.ui);
    let Some((action, words)) = args.action() else { return Ok(before) };
    for finding in before.rounds.iter_mut().flat_map(|round| &mut round.findings) {
        finding.is_resolved |= was_fixed(session.journal.task(), finding);
    }
    // All are looked up first, so that one wrong id changes nothing.
    let findings = match &args.add {
        Some(text) => vec![to_add(text, subject, &before)?],
        None => named(words, action, subject, &before)?,
    };
    if findings.is_empty() {
        let kind = if action == RulingAction::Restore { "dismissed or deferred" } else { "open" };
        ui.progress().note(&format!("no {kind} finding fits {}", words.join(",")));
    }
    let ruling_on = |finding: &Finding| {
        let (change, head) = (subject.target.change.clone(), subject.target.head.clone());
        let (finding, reason) = (finding.clone(), args.reason.clone());
        Ruling { action, finding, reason, by_floor: false, change, head }
    };
    let changed = findings.iter().filter(|it| changes(action, &args.reason, it, &before));
    let rulings: Vec<_> = changed.map(ruling_on).collect();
    let is_changed = !rulings.is_empty();
    if is_changed {
        session.rule(rulings)?;
    }
    session.share_rulings()?;

    let (gate, after) =
        (&session.workspace.gate, subject.with_rulings(&session.workspace, as_read)?);
    for finding in
        after.all_findings().filter(|it| findings.iter().any(|ruled| ruled.key == it.key))
    {
        let what = match action {
            _ if changes(action, &args.reason, finding, &before) => action.past_tense().to_owned(),
            RulingAction::Restore => "neither dismissed nor deferred".to_owned(),
            _ => format!("already {}", action.past_tense()),
        };
        say(args, ui, &format!("{} {what}: {}", finding.id, list::gist(&finding.text, gate)));
    }
    if let Some(note) =
        session.journal.task().current().filter(|_| is_changed).and_then(when_it_applies)
    {
        ui.progress().note(&note);
    }
    Ok(after)
}

impl Args {
    fn action(&self) -> Option<(RulingAction, &[String])> {
        let on_ids = [
            (RulingAction::Dismiss, &self.dismiss[..]),
            (RulingAction::Defer, &self.defer),
            (RulingAction::Restore, &self.restore),
        ];
        let add = self.add.as_ref().map(|_| (RulingAction::Add, &[][..]));
        on_ids.into_iter().find(|(_, ids)| !ids.is_empty()).or(add)
    }
}

fn named(
    words: &[String],
    action: RulingAction,
    subject: &Subject,
    history: &ReviewHistory,
) -> Result<Vec<Finding>> {
    let (mut findings, mut seen) = (Vec::new(), HashSet::new());
    for word in words {
        let selected = select::select(word, action, history).ok_or_else(|| {
            Error::usage(format!("no such finding in {}: {word}", subject.target.change.url))
                .with_next(subject.command())
        })?;
        findings.extend(selected.into_iter().filter(|it| seen.insert(&it.id)).cloned());
    }
    Ok(findings)
}

fn to_add(text: &str, subject: &Subject, history: &ReviewHistory) -> Result<Finding> {
    let finding = added_finding(&subject.target.change, text, subject.login.clone());
    if let Some(same) = history.ruled_out.iter().find(|it| it.finding.key == finding.key) {
        let id = &same.finding.id;
        return Err(Error::usage(format!(
            "that was added as {id}, and is {}",
            same.ruling.as_str()
        ))
        .with_next(format!("{} --restore {id}", subject.command())));
    }
    let round = history.rounds.last().map_or(1, |last| last.number);
    let in_round = history.all_findings().filter(|it| it.round == round && it.attempt.is_none());
    Ok(Finding { id: format!("R{round}-F{}", in_round.count() + 1), round, ..finding })
}

/// False if the finding is already as the ruling would leave it.
fn changes(
    action: RulingAction,
    reason: &Option<String>,
    finding: &Finding,
    history: &ReviewHistory,
) -> bool {
    if action == RulingAction::Add {
        return history.all_findings().all(|it| it.key != finding.key);
    }
    let ruled_out = history.ruled_out.iter().find(|it| it.finding.key == finding.key);
    ruled_out.map(|it| (it.ruling, &it.reason)) != action.disposition().map(|it| (it, reason))
}

/// An agent that has been given its findings does not hear of a ruling until it is started again.
fn when_it_applies(current: &Transaction) -> Option<String> {
    let job = current.main_job().filter(|job| !job.is_pushed() && !job.is_reviewed())?;
    let is_under_way = !current.stage.is_final() || current.can_retry();
    let phase = job.spec.phase.as_str();
    is_under_way.then(|| {
        format!(
            "{} has a {phase} job under way, which gets this when its agent next starts",
            current.task
        )
    })
}
