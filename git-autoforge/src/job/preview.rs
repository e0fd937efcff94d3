//! What the user is shown before anything is published.

use super::fresh_issue;
use crate::engine::{Decision, FixSummary, ProofSummary, description};
use crate::forge::PullRequest;
use crate::journal::{Candidate, Guidance, Part, Plan, ResumeWith, SplitPlan};
use crate::model::Result;
use crate::model::paths::in_folders;
use crate::model::text::{counted, shell_word, some_of};
use crate::phase::JobView;
use crate::process::interrupt;
use crate::ui::{Ui, one_line};

pub fn describe(view: JobView<'_>, stacked: &[PullRequest]) -> Result<String> {
    let (transaction, plan) = (view.transaction, &view.transaction.plan);
    let mut lines = vec![String::new()];
    let summary = ProofSummary::of(transaction);
    if let Some(summary) = summary {
        lines.extend(summary.lines().into_iter().map(|(label, text)| format!("{label}: {text}")));
        lines.push(String::new());
    }
    if let Some(candidate) = view.job.candidate() {
        lines.extend(match &plan.split {
            Some(split) => parts(view, candidate, split)?,
            None => commits(view, candidate)?,
        });
        if summary.is_none() {
            lines.push(match &view.workspace.config.validation.commands[..] {
                [] => "Validation: none is configured".into(),
                commands if candidate.parts.len() > 1 => {
                    format!("Validation passed on each part: {}", commands.join("; "))
                }
                commands => format!("Validation passed: {}", commands.join("; ")),
            });
        }
    }
    let of_a_fix = FixSummary::of(view.job).into_iter().flat_map(FixSummary::lines);
    lines.extend(of_a_fix.map(|(label, text)| format!("{label}: {text}")));
    for pull in stacked {
        lines.push(format!(
            "Stacked on the old pull request, and not moved: {} {}",
            pull.number,
            one_line(&pull.title)
        ));
    }
    let verb = if view.workspace.connection.remote().is_some() { "push" } else { "create" };
    let (base, branches) = (&plan.base_branch, transaction.branches());
    let (push, open) = match (transaction.change(), &branches[..]) {
        (Some(change), _) => (format!("push fixes to {}", change.branch), None),
        (None, [branch]) => {
            (format!("{verb} {branch}"), Some(format!("open a pull request into {base}")))
        }
        (None, _) => (
            format!("{verb} {} branches", branches.len()),
            Some(format!("open them as a stack of pull requests on {base}")),
        ),
    };
    let mut actions = vec![push];
    if plan.forge_repo.is_some() {
        actions.extend(open);
        actions.push(match plan.old.as_ref().filter(|_| plan.kind.replaces()) {
            Some(old) if transaction.will_close_old() => format!("close {}", old.change.url),
            Some(old) => format!("comment on {}", old.change.url),
            None => "post each review on it".into(),
        });
    }
    lines.push(format!("Publishing will {}.", actions.join(", then ")));
    Ok(lines.join("\n"))
}

fn commits(view: JobView<'_>, candidate: &Candidate) -> Result<Vec<String>> {
    let (repo, start) = (&view.workspace.repo, view.job.builds_on());
    let title = (!candidate.title.is_empty()).then(|| format!("Title: {}", candidate.title));
    let commits = repo.commits_beyond(&view.already_out(&candidate.head)?, &candidate.head)?;
    let mut lines = Vec::from_iter(title);
    lines.push(format!("{} on {}:", counted(commits.len(), "commit"), start.short()));
    lines.extend(commits.iter().map(|commit| {
        format!(" {} {}", commit.id.to_commit_id().short(), one_line(&commit.subject()))
    }));
    lines.push(repo.diffstat(start, &candidate.head)?);
    Ok(lines)
}

fn parts(view: JobView<'_>, candidate: &Candidate, split: &SplitPlan) -> Result<Vec<String>> {
    let (mut lines, mut below) = (Vec::new(), &view.job.spec.start);
    for (part, number) in candidate.parts.iter().zip(1..) {
        let (added, removed) = view.workspace.repo.count_changed_lines(below, &part.head)?;
        lines.push(format!("{number}. {}: {} (+{added} -{removed})", part.name, part.title));
        lines.extend(contents(&view.transaction.plan, &candidate.parts, part));
        below = &part.head;
    }
    lines.extend(dropped(split));
    Ok(lines)
}

/// A part's files and findings, and the issues that it closes, on indented lines.
pub fn contents(plan: &Plan, all: &[Part], part: &Part) -> Vec<String> {
    let others = all.iter().filter(|it| it.name != part.name).flat_map(|it| &it.paths);
    let dropped = plan.split.iter().flat_map(|split| &split.dropped);
    let paths = some_of(&in_folders(&part.paths, others.chain(dropped)));
    let ids = Vec::from_iter(part.findings.iter().map(|finding| &finding.id));
    let issues = plan.goal.bound.iter().filter(|_| part.closes).map(|it| format!("#{it}"));
    let rows = [
        ("files", one_line(&paths)),
        ("findings", some_of(&ids)),
        ("closes", some_of(&Vec::from_iter(issues))),
    ];
    let rows = rows.into_iter().filter(|(_, text)| !text.is_empty());
    rows.map(|(label, text)| format!("   {label:<9} {text}")).collect()
}

pub fn dropped(split: &SplitPlan) -> Option<String> {
    let paths = in_folders(&split.dropped, split.proposal.iter().flat_map(|part| &part.paths));
    let findings = match split.dropped_findings.len() {
        0 => String::new(),
        count => format!(", with {}", counted(count, "open finding")),
    };
    (!paths.is_empty()).then(|| format!("Dropped: {}{findings}", one_line(&some_of(&paths))))
}

/// Asks whether to publish, showing the description or the diff as often as that is asked for.
/// `None` means that there is nobody to ask.
pub fn ask(view: JobView<'_>, ui: &Ui) -> Result<Option<Decision>> {
    let candidate = view.job.candidate();
    // A fix changes no description.
    let described =
        candidate.map(|it| description::all(view.transaction, it)).filter(|all| !all.is_empty());
    let can_guide = view.transaction.can_rework() && !view.transaction.options.manual;
    let offers = [
        described.as_ref().map(|_| "v: view the description"),
        candidate.map(|_| "d: view the diff"),
        can_guide.then_some("g: give the agent guidance"),
    ];
    let offers: Vec<_> = offers.into_iter().flatten().collect();
    let offers =
        if offers.is_empty() { String::new() } else { format!("({})\n", offers.join(", ")) };
    loop {
        let Some(answer) = ui.ask(&format!("{offers}Publish? [y/N]")) else { return Ok(None) };
        let text = match (answer.as_str(), &described, candidate) {
            ("v", Some(all), _) => all.join("\n\n"),
            ("d", _, Some(it)) => patches(view, it)?,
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

fn patches(view: JobView<'_>, candidate: &Candidate) -> Result<String> {
    let (mut text, mut below) = (String::new(), view.job.builds_on());
    for it in view.transaction.publications(candidate) {
        text.extend(it.part.map(|part| format!("\n{}. {}\n\n", it.index + 1, part.name)));
        text += &view.workspace.repo.patch(below, it.head)?;
        below = it.head;
    }
    Ok(text.trim_start().into())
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
