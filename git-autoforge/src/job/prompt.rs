//! Writes a job's prompt and its context folder.

use serde_json::{Value, json};

use super::{JobDirs, base, proof_files, rulings};
use crate::agent::{Agent, prompt};
use crate::config::LedgerMode;
use crate::edit::Format;
use crate::git::checkout;
use crate::journal::Ending;
use crate::model::limits::MAX_PARTS;
use crate::model::text::{clip, counted, some_of};
use crate::model::{IoContext, Result};
use crate::phase::{
    ContextFile, JobView, MAX_DESIGN_CHARS, OldAttempt, SHARED_PROMPT, review, split,
};
use crate::reviews::without_quoted_code;

/// The context folder has all of each.
const MOST_PROOF_BYTES: usize = 60_000;
const MOST_ISSUE_BYTES: usize = 100_000;

/// Returns the prompt too. The worktree must exist. With no `agent`, it is for a person.
pub(super) fn write_prompt(
    view: JobView<'_>,
    agent: Option<&Agent>,
    redelivery: Option<String>,
) -> Result<String> {
    let (config, phase, dirs) = (&view.workspace.config, view.phase(), JobDirs::of(view));
    base::fetch_files(view)?;
    let (mut context, request) = (view.load_context()?, view.request());
    let (mut files, proof) = (proof_files::old_tests(view)?, proof_files::proof(view));
    let (has_old_tests, old_diff) = (!files.is_empty(), proof_files::old_diff(view)?);
    let has_old_diff = old_diff.is_some();
    files.extend(old_diff);
    files.extend(proof.clone().map(|text| (ContextFile::Proof.name().into(), text.into_bytes())));
    files.extend(rulings::file(view));
    let proposal = split::proposal(view).map(|it| (format!("{it:#}\n"), it));
    files.extend(
        proposal
            .iter()
            .map(|(text, _)| (ContextFile::Proposal.name().into(), text.clone().into_bytes())),
    );
    files.extend(
        view.design()
            .map(|text| (ContextFile::Design.name().into(), format!("{text}\n").into_bytes())),
    );
    files.push(("request.json".into(), format!("{request:#}\n").into_bytes()));
    context.write_folder(&dirs.context(), phase.context, files)?;
    if phase.old_attempt == OldAttempt::WithoutCode {
        let findings = context.findings.iter_mut().map(|it| &mut it.text);
        for text in findings.chain(context.observations.iter_mut().map(|it| &mut it.text)) {
            *text = without_quoted_code(text);
        }
    }
    let (question, objections) = match &view.job.last_stop {
        Some(Ending::Blocked(report)) => (Some(report.to_string()), None),
        Some(Ending::Rejected(problems)) => (None, Some(as_list(problems))),
        _ => (None, None),
    };
    let format = agent
        .filter(|agent| agent.is_custom())
        .and_then(Agent::edit_format)
        .map(str::parse::<Format>)
        .transpose()?;
    let blocked = json!({
        "phase": request["phase"], "status": "blocked", "message": "",
        "issue_url": request["issue_url"], "previous_pr_url": request["previous_pr_url"].as_str().unwrap_or(""),
        "blocking_reason": "", "root_cause_assessment": "", "recommended_human_decision": "",
    });
    let goal = &view.transaction.plan.goal;
    let declined = context.declined.iter().map(|it| format!("--- {}\n{}\n", it.finding, it.reason));
    let of_the_proof = json!({
        "proves": view.workspace.proves(),
        "test_names": proof_files::test_name_examples(view)?,
        "dropped": clip(&proof_files::dropped_paths(view)?, MOST_PROOF_BYTES),
        "kept": clip(&view.transaction.plan.kept_paths().join("\n"), MOST_PROOF_BYTES),
        "kept_findings": view.transaction.plan.kept().map(|kept| some_of(&kept.findings)),
        "old_diff": has_old_diff,
        "old_tests": has_old_tests,
        "proof": proof.map(|text| clip(&text, MOST_PROOF_BYTES).into_owned()),
    });
    let mut job = json!({
        "worktree": dirs.worktree().to_string_lossy(),
        "context": dirs.context().to_string_lossy(),
        "start": view.transaction.worktree_start(view.job),
        "state": describe_worktree(view)?,
        "has_setup_changes": checkout::has_baseline(&dirs.worktree()),
        "redelivery": redelivery,
        "corrections": view.job.corrections.last().map(|problems| as_list(problems)),
        "is_guided": view.job.is_guided,
        "question": question,
        "objections": objections,
        "is_blind": phase.old_attempt == OldAttempt::Hidden,
        "issue": clip(&context.issue, MOST_ISSUE_BYTES),
        "design": view.design(),
        "is_design_edited": view.transaction.design.is_edited,
        "max_design_chars": MAX_DESIGN_CHARS,
        "commands": config.validation.commands.join("\n"),
        "bound": goal.bound.iter().map(|number| format!("#{number}")).collect::<Vec<_>>(),
        "diagnosis": view.transaction.plan.old.as_ref().and_then(|old_change| old_change.diagnosis.as_ref()),
        "goal_from_source": goal.from_old_change,
        "require_ledger": config.replan.ledger == LedgerMode::Require,
        "file_tools": format.map(|format| json!({ "format": format.name(), "description": format.description() })),
        "success": as_prompt_json(&(phase.template)(view)),
        "blocked": as_prompt_json(&blocked),
        "history": prompt::history(&context.findings, &context.observations, &context.failures),
        "rulings": rulings::for_prompt(view),
        "declined": declined.collect::<String>(),
        "claimed": prompt::history(&context.claimed, &[], &[])["findings"],
        "since_last_round": review::since_last_round(view)?,
        "proposal": proposal.map(|(text, it)| json!({
            "text": clip(&text, MOST_PROOF_BYTES), "has_drop": it["dropped"] != json!([]), "closes": it["closes"], "most": MAX_PARTS,
        })),
        "request": request,
    });
    for (name, value) in of_the_proof.as_object().into_iter().flatten() {
        job[name] = value.clone();
    }
    let prompt = prompt::render(phase.prompt, SHARED_PROMPT, &json!({ "job": job }))?;
    std::fs::write(dirs.prompt_file(), &prompt).while_trying("write", &dirs.prompt_file())?;
    Ok(prompt)
}

fn as_list(problems: &[String]) -> String {
    format!("- {}", problems.join("\n- "))
}

fn describe_worktree(view: JobView<'_>) -> Result<String> {
    let found = checkout::inspect(&view.workspace.repo, &JobDirs::of(view).worktree())?;
    let head = match &found.head {
        Some(head) if head == view.transaction.worktree_start(view.job) => {
            "HEAD is there now".into()
        }
        Some(head) if let Some(old) = base::left_on(view, head)? => format!(
            "The base has changed since your earlier run, so first run `git rebase --onto {} {old}`. HEAD is at {head}",
            view.job.spec.start
        ),
        Some(head) => format!("An earlier run has moved HEAD to {head}"),
        None => "HEAD names no commit now".into(),
    };
    let branch = if found.branch.is_some() { " (on a branch, so detach it)" } else { "" };
    Ok(match found.dirty.len() {
        0 => format!("{head}{branch}, and the tree is clean."),
        changed => {
            format!(
                "{head}{branch}, and the tree has {} not committed.",
                counted(changed, "change")
            )
        }
    })
}

/// A branch may be named like a result marker, so `<` is written as JSON's escape.
fn as_prompt_json(value: &Value) -> String {
    format!("{value:#}").replace("<<<", r"\u003c<<")
}
