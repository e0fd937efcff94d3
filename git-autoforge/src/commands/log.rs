//! `git autoforge log`

mod capture;
mod story;

use std::collections::BTreeMap;

use serde_json::json;

use crate::git::Repo;
use crate::journal::{
    self, Answer, Concern, Effect, Entry, Event, History, Outcome, Resumption, Ruling, Task,
};
use crate::model::text::{clip, counted};
use crate::model::{ChangeRef, Exit, InvocationId, Result};
use crate::ui::{Ui, one_line, program_name};

const EXAMPLES: &str = "\
Examples:
  git autoforge log 7
      Show what was done for issue 7.
  git autoforge log --invocation 3f9c2a7e5b1d4c68
      Show what that agent run, command or write printed.";

/// Show the journal: each step that a split, a replan or a run took
///
/// Shows what happened, oldest first: each agent run and command, what was published, and each
/// failure, pause and decision. The entries that only autoforge needs are left out, so the numbers
/// have gaps. Without autoforge, all entries are shown by
/// `git log --glob='refs/autoforge/*' --notes='autoforge/*'`.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// The number of an issue or pull request, or a task such as issue-7 [default: the unfinished task, else all]
    task: Option<String>,
    /// Print the output of one command or agent, by the id that the log shows for it
    #[arg(long, value_name = "ID")]
    invocation: Option<String>,
    /// Also show the bookkeeping entries, and call each entry by its stored name
    #[arg(short, long)]
    verbose: bool,
    /// Print all entries as they are stored
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let repo = Repo::discover()?;
    let histories = journal::read_all(&repo)?;
    if let Some(id) = &args.invocation {
        return capture::show(&repo, &histories, id, args.json, ui);
    }
    let shown: Vec<&History> = match journal::find_task(&histories, args.task.as_deref()) {
        Ok(stored) => vec![stored],
        Err(_) if args.task.is_none() => histories.iter().collect(),
        Err(error) => return Err(error),
    };
    if args.json {
        let entries = shown.iter().flat_map(|stored| {
            stored.lines().into_iter().filter(serde_json::Value::is_object).map(|mut line| {
                line["task"] = json!(stored.task.id);
                line
            })
        });
        ui.json(&json!({ "entries": entries.collect::<Vec<_>>() }));
    } else if shown.is_empty() {
        ui.progress().note("this repository has no tasks");
    }
    for stored in shown {
        if !args.json {
            ui.out(stored.task.id.as_str());
            let lines = stored.upgraded_lines();
            let rows = lines.iter().filter_map(|line| row(&stored.task, line, args.verbose));
            rows.for_each(|row| ui.out(&row));
        }
        if let Err(damage) = stored.check_whole() {
            ui.progress().warn(&damage.message);
        }
    }
    Ok(Exit::Done)
}

/// `None` for an entry that is not shown. One that cannot be read is always shown.
fn row(task: &Task, line: &serde_json::Value, verbose: bool) -> Option<String> {
    let event = line["event"].as_str().unwrap_or("?");
    let Ok(entry) = serde_json::from_value::<Entry>(line.clone()) else {
        return Some(format!("{:>4}  {}", line["seq"].to_string(), clip(&line.to_string(), 200)));
    };
    let label = if verbose { event } else { story::label(task, &entry, event)? };
    let details = details(task, &entry).trim_end().replace('\n', &format!("\n{:40}", ""));
    let at = entry.at.strftime("%Y-%m-%dT%H:%M:%SZ");
    Some(format!("{:>4}  {at}  {label:<11} {details}", entry.seq).trim_end().to_owned())
}

fn details(task: &Task, entry: &Entry) -> String {
    match &entry.event {
        Event::Prepared { plan }
            if let Some((undo, old_change)) = plan.undo.as_ref().zip(plan.old.as_ref()) =>
        {
            let (old, kind) = (&old_change.change.url, undo.kind.as_str());
            let new = ChangeRef::urls(undo.replacements.iter().map(|it| &it.change));
            format!("undo of the {kind} of {old} as {new}\ntransaction {}", entry.transaction)
        }
        Event::Prepared { plan } => {
            let old_change = plan.old.as_ref().map(|old_change| {
                let findings = counted(old_change.findings_per_round.iter().sum(), "finding");
                format!(
                    " of {} ({findings} in {})",
                    old_change.change.url,
                    counted(old_change.findings_per_round.len(), "round")
                )
            });
            format!(
                "{}{}, attempt {}, on {} at {}\ntransaction {}\n{}{}",
                plan.kind.as_str(),
                old_change.unwrap_or_default(),
                plan.execution_attempt,
                plan.base_branch,
                plan.base.short(),
                entry.transaction,
                guidance_lines(&plan.options.guidance),
                plan.reason
            )
        }
        Event::Claimed { holder, .. } => format!("by {}", holder.name),
        Event::Assigned { spec } => {
            format!("{} of {}, round {}", spec.phase.as_str(), spec.start.short(), spec.round)
        }
        Event::Reassigned { spec } => format!(
            "after new rulings, the job has {}, and {} dismissed or deferred",
            counted(spec.finding_ids.len(), "finding"),
            spec.ruled_out.len()
        ),
        Event::Invoked { invocation, effect } => {
            format!("{invocation}: {}", one_line(&effect.describe()))
        }
        Event::HandedOff { invocation, count } => format!("{invocation}: hand-off {count}"),
        Event::Answered { invocation, answer } => {
            answered(invocation, story::invocation_of(task, entry).map(|it| &it.effect), answer)
        }
        Event::Watched { snapshot: Some(_) } => "noted the hooks and git config".into(),
        Event::Watched { snapshot: None } => "compared the hooks and git config".into(),
        Event::Ready { head, unsettled } if !unsettled.is_empty() => {
            format!("{}; without: {}", head.short(), one_line(&unsettled.join(", ")))
        }
        Event::Implemented { head, .. }
        | Event::Accepted { head }
        | Event::Pushed { head }
        | Event::Ready { head, .. } => head.short().into(),
        Event::Designed { design } => design.as_deref().unwrap_or("it is no longer wanted").into(),
        Event::Corrected { problems } | Event::Rejected { problems } => problems.join("\n"),
        Event::Checked { candidate } => {
            let ledger = candidate
                .ledger
                .iter()
                .map(|row| format!("\n{} ({})", one_line(&row.constraint), row.disposition));
            let declined = candidate.declined.iter();
            let declined =
                declined.map(|it| format!("\ndeclined {}: {}", it.finding, one_line(&it.reason)));
            let parts = candidate.parts.iter();
            let parts = parts.map(|it| format!("\n{} {}: {}", it.head.short(), it.name, it.title));
            let headline = format!("{} {}", candidate.head.short(), candidate.title);
            headline.trim_end().to_owned()
                + &ledger.chain(declined).chain(parts).collect::<String>()
        }
        Event::Compared { comparison } => comparison
            .iter()
            .map(|it| counted(it.old_tests.len() + it.exposed_tests.len(), "old test file"))
            .collect(),
        Event::Tested { proof } => {
            let old = proof.old_tests.iter().map(|it| format!("{}: {}", it.result, it.path));
            let mut ids = BTreeMap::<_, Vec<&str>>::new();
            proof.findings.iter().for_each(|it| ids.entry(it.check).or_default().push(&it.id));
            // An earlier release stored a claim only in its row of the ledger.
            let claimed = proof.ledger.iter().flat_map(|row| &row.findings);
            for id in claimed.filter(|id| proof.findings.iter().all(|it| it.id != **id)) {
                ids.entry(journal::Check::Claimed).or_default().push(id);
            }
            let rows = ids.iter().rev().map(|(check, ids)| format!("{check}: {}", ids.join(", ")));
            old.chain(rows).map(|line| one_line(&line) + "\n").collect()
        }
        Event::Audited { audit } => match &audit.unfinished {
            Some(why) => format!("no judgement: {why}"),
            None if audit.passed() => "no objection".into(),
            None => {
                let open = audit.findings.iter().filter(|it| !it.resolved);
                let open =
                    open.map(|it| format!("{} is not resolved: {}", it.finding, it.evidence));
                open.chain(audit.missing.clone()).map(|line| one_line(&line) + "\n").collect()
            }
        },
        Event::Renamed { branch } => format!("to {branch}"),
        Event::Retargeted { branch, base } => format!("onto {branch} at {}", base.short()),
        Event::Inherited { findings } => {
            format!("{} from the old pull request", counted(findings.len(), "finding"))
        }
        Event::Opened { change } => change.url.clone(),
        Event::LeftOpen { reason: text }
        | Event::Warned { message: text, .. }
        | Event::Rechecked { race: Some(text) } => text.clone(),
        Event::Reviewed { review } => {
            format!(
                "round {} of {}: {}",
                review.round,
                review.head.short(),
                counted(review.findings.len(), "finding")
            )
        }
        Event::Waiting { wait } => format!(
            "on {}, until {}, for {}",
            wait.head.short(),
            wait.until.strftime("%Y-%m-%dT%H:%M:%SZ"),
            one_line(&wait.awaited.join(", "))
        ),
        Event::Reopened => "there was more to do".into(),
        Event::Replaced { replan } => format!("continuing with the result of {replan}"),
        Event::Ruled { ruling } => {
            let Ruling { action, finding, reason, change, .. } = &**ruling;
            let reason = reason.as_ref().map(|it| format!("\n{it}")).unwrap_or_default();
            let text = one_line(&finding.text);
            format!(
                "{} {} of {}: {}{reason}",
                action.past_tense(),
                finding.id,
                change.url,
                clip(&text, 100)
            )
        }
        Event::FollowingUp { plan } => format!("on the deferred findings of {}", plan.change.url),
        Event::FollowedUp(it) => {
            format!("the deferred findings of {} are listed in {}", it.number, it.issue)
        }
        Event::Paused { pause } => pause.reason.clone(),
        Event::Resumed(resumption) => resumed(resumption),
        Event::Waived { concern } => match concern {
            Concern::OldMoved(head) => {
                format!("the old pull request's new head {}", head.short())
            }
            Concern::ReplacementMoved(head) => {
                format!("the replacement's new head {}", head.short())
            }
            Concern::Rival(url) => format!("the other replacement {url}"),
            Concern::Approved(_) => "a new approval of the old pull request".into(),
            Concern::Altered => "what had changed in the new pull request".into(),
            Concern::Unmerged(head) => format!("whether {} merges with its base", head.short()),
            Concern::Looping { cause, .. } => format!("the loop, whose cause is {cause}"),
            Concern::ReplanLimit(_) => "the replan limit".into(),
            Concern::Unanswered(head) => format!("the checks and reviewers of {}", head.short()),
            Concern::Objections { head, .. } => format!("the objections to {}", head.short()),
            Concern::NotSetUp(commit) => format!("the old tests on {}", commit.short()),
            Concern::Race => "what changed during the close".into(),
            Concern::Comment => "the comment that was refused".into(),
        },
        Event::Blocked { report } => report.to_string(),
        Event::Aborted { published, in_doubt } => {
            let published = published.iter().map(|what| format!("published: {what}\n"));
            published.chain(in_doubt.iter().map(|what| format!("in doubt: {what}\n"))).collect()
        }
        Event::Approved | Event::Done | Event::Undone | Event::Rechecked { race: None } => {
            String::new()
        }
    }
}

fn resumed(flags: &Resumption) -> String {
    let how = [
        (flags.retry, "to retry"),
        (flags.by_hand, "with work done by hand"),
        (flags.guidance.is_some(), "with guidance"),
        (flags.design.is_some(), "with an edited design"),
    ];
    let how: Vec<_> = how.into_iter().filter(|(is_set, _)| *is_set).map(|(_, it)| it).collect();
    let guidance = flags.guidance.as_ref().map(|it| guidance_lines(&it.texts)).unwrap_or_default();
    format!("{}\n{guidance}{}", how.join(", "), flags.design.as_deref().unwrap_or_default())
}

fn guidance_lines(texts: &[String]) -> String {
    texts.iter().map(|text| format!("guidance: {text}\n")).collect()
}

/// What was done, how it ended, and where its output is.
fn answered(id: &InvocationId, effect: Option<&Effect>, answer: &Answer) -> String {
    let outcome = match answer.outcome {
        Outcome::Succeeded if answer.observed => "found done".into(),
        Outcome::Succeeded => "done".into(),
        Outcome::InDoubt => "in doubt".into(),
        other => format!("{other:?} (exit code {})", answer.exit_code).to_lowercase(),
    };
    let action = effect.map(|it| format!("{}: ", one_line(&it.describe()))).unwrap_or_default();
    let usage = answer.usage.map(|usage| format!(", {usage}")).unwrap_or_default();
    let kept = match effect {
        Some(Effect::Agent { .. }) => Some("transcript"),
        Some(Effect::Test { .. }) => Some("output"),
        Some(Effect::Command { .. }) if answer.outcome != Outcome::Succeeded => Some("output"),
        _ => None,
    };
    let pointer = kept.map(|kept| format!("\n{kept}: {} log --invocation {id}", program_name()));
    let headline = format!("{id}: {action}{outcome}{usage} {}", answer.stdout);
    format!("{}{}\n{}", headline.trim_end(), pointer.unwrap_or_default(), clip(&answer.stderr, 600))
}
