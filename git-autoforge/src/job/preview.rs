//! What the user is shown before anything is published.

use super::fresh_issue;
use crate::engine::ProofSummary;
use crate::engine::{Decision, description};
use crate::forge::PullRequest;
use crate::journal::{Guidance, ResumeWith, TransactionKind};
use crate::model::Result;
use crate::model::text::{counted, shell_word};
use crate::phase::JobView;
use crate::process::interrupt;
use crate::ui::{Ui, one_line};

pub fn describe(view: JobView<'_>, stacked: &[PullRequest]) -> Result<String> {
    let (transaction, repo, start) = (view.transaction, &view.workspace.repo, &view.job.spec.start);
    let plan = &transaction.plan;
    let mut lines = vec![String::new()];
    let summary = ProofSummary::of(transaction);
    if let Some(summary) = summary {
        lines.extend(summary.lines().into_iter().map(|(label, text)| format!("{label}: {text}")));
        lines.push(String::new());
    }
    if let Some(candidate) = view.job.candidate() {
        lines.extend((!candidate.title.is_empty()).then(|| format!("Title: {}", candidate.title)));
        let commits = repo.commits_beyond(&view.published(&candidate.head)?, &candidate.head)?;
        lines.push(format!("{} on {}:", counted(commits.len(), "commit"), start.short()));
        lines.extend(commits.iter().map(|commit| {
            format!(" {} {}", commit.id.to_commit_id().short(), one_line(&commit.subject()))
        }));
        lines.push(repo.diffstat(start, &candidate.head)?);
        if summary.is_none() {
            lines.push(match &view.workspace.config.validation.commands[..] {
                [] => "Validation: none is configured".into(),
                commands => format!("Validation passed: {}", commands.join("; ")),
            });
        }
    }
    for pull in stacked {
        lines.push(format!(
            "Stacked on the old pull request, and not moved: {} {}",
            pull.number,
            one_line(&pull.title)
        ));
    }
    let mut actions = match transaction.change() {
        Some(change) => vec![format!("push fixes to {}", change.branch)],
        None => vec![format!(
            "{} {}",
            if view.workspace.connection.remote().is_some() { "push" } else { "create" },
            plan.branch
        )],
    };
    if plan.forge_repo.is_some() {
        actions.extend(
            transaction
                .change()
                .is_none()
                .then(|| format!("open a pull request into {}", plan.base_branch)),
        );
        actions.push(match (&plan.old, plan.kind) {
            (Some(old), TransactionKind::Replan) if !transaction.will_close_old() => {
                format!("comment on {}", old.change.url)
            }
            (Some(old), TransactionKind::Replan) => format!("close {}", old.change.url),
            _ => "post each review on it".into(),
        });
    }
    lines.push(format!("Publishing will {}.", actions.join(", then ")));
    Ok(lines.join("\n"))
}

/// Asks whether to publish, showing the description or the diff as often as that is asked for.
/// `None` means that there is nobody to ask.
pub fn ask(view: JobView<'_>, ui: &Ui) -> Result<Option<Decision>> {
    let candidate = view.job.candidate();
    // A fix changes no description.
    let described = candidate.filter(|candidate| !candidate.title.is_empty());
    let can_guide = view.transaction.can_rework() && !view.transaction.options.manual;
    let offers = [
        described.map(|_| "v: view the description"),
        candidate.map(|_| "d: view the diff"),
        can_guide.then_some("g: give the agent guidance"),
    ];
    let offers: Vec<_> = offers.into_iter().flatten().collect();
    let offers =
        if offers.is_empty() { String::new() } else { format!("({})\n", offers.join(", ")) };
    loop {
        let Some(answer) = ui.ask(&format!("{offers}Publish? [y/N]")) else { return Ok(None) };
        let text = match (answer.as_str(), described, candidate) {
            ("v", Some(it), _) => {
                format!("{}\n\n{}", it.title, description::compose(view.transaction, it))
            }
            ("d", _, Some(it)) => view.workspace.repo.patch(&view.job.spec.start, &it.head)?,
            ("g", ..) if can_guide => match ui.ask_for_text("Guidance, on one line:") {
                Some(text) if !text.is_empty() => return guide(view, text, ui).map(Some),
                _ if interrupt::requested() => return Ok(Some(Decision::NotYet)),
                _ => continue,
            },
            ("y" | "yes", ..) => return Ok(Some(Decision::Publish)),
            _ => return Ok(Some(Decision::NotYet)),
        };
        ui.progress().note(&format!("\n{}\n", text.trim_end()));
    }
}

fn guide(view: JobView<'_>, text: String, ui: &Ui) -> Result<Decision> {
    let so_far = view.transaction.options.guidance.clone();
    crate::journal::with_more_guidance(so_far, std::slice::from_ref(&text))?;
    let context =
        fresh_issue(view.workspace, view.transaction, ui.progress()).map_err(|error| {
            // The text is not journaled yet, and must not be lost.
            let command = view.transaction.command_for(ResumeWith::Continue);
            error.with_next(format!("{command} --guidance {}", shell_word(&text)))
        })?;
    Ok(Decision::Guide(Guidance { texts: vec![text], context, redesign: false }))
}
