//! What the user is shown before anything is published.

use crate::forge::PullRequest;
use crate::journal::Kind;
use crate::model::Result;
use crate::model::text::counted;
use crate::phase::JobView;
use crate::ui::one_line;

pub fn describe(view: JobView<'_>, stacked: &[PullRequest]) -> Result<String> {
    let (transaction, repo, start) = (view.transaction, &view.workspace.repo, &view.job.spec.start);
    let plan = &transaction.plan;
    let mut lines = vec![String::new()];
    if let Some(candidate) = view.job.candidate() {
        lines.extend((!candidate.title.is_empty()).then(|| format!("Title: {}", candidate.title)));
        let commits = repo.commits_between(start, &candidate.head)?;
        lines.push(format!("{} on {}:", counted(commits.len(), "commit"), start.short()));
        lines.extend(
            commits
                .iter()
                .map(|commit| format!(" {} {}", commit.id.short(), one_line(&commit.subject))),
        );
        lines.push(repo.diffstat(start, &candidate.head)?);
        lines.push(match &view.workspace.config.validation.commands[..] {
            [] => "Validation: none is configured".into(),
            commands => format!("Validation passed: {}", commands.join("; ")),
        });
        lines.extend(candidate.reused_percent.map(|percent| {
            format!("{percent}% of the lines that the old change added appear again")
        }));
    }
    for pull in stacked {
        lines.push(format!(
            "Stacked on the old pull request, and not moved: {} {}",
            pull.number,
            one_line(&pull.title)
        ));
    }
    let mut actions = match &transaction.change {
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
                .change
                .is_none()
                .then(|| format!("open a pull request into {}", plan.base_branch)),
        );
        actions.push(match (&plan.source, plan.kind) {
            (Some(source), Kind::Replan) if transaction.options.keep_old => {
                format!("comment on {}", source.change.url)
            }
            (Some(source), Kind::Replan) => format!("close {}", source.change.url),
            _ => "post each review on it".into(),
        });
    }
    lines.push(format!("Publishing will {}.", actions.join(", then ")));
    Ok(lines.join("\n"))
}
