//! Runs the gate on the user's own commits, as their clone configures it.

mod push;
mod text;

pub use push::push;
pub use text::describe;

use crate::config::{self, Config, user_file};
use crate::forge;
use crate::gate::{Gate, Report, Rules, Syntax, binding, gitleaks, remotes};
use crate::git::objects::Objects;
use crate::git::{Repo, Span};
use crate::journal::{self, BranchRole};
use crate::model::{Error, Result};
use crate::ui::Ui;

/// Checks a range, everything, or else what is not pushed yet. `issues` may be closed by it.
pub fn commits(range: Option<&str>, all: bool, issues: &[u64], ui: &Ui) -> Result<Report> {
    let repo = Repo::discover()?;
    let (gate, syntax) = configured_gate(&repo)?;
    let objects = Objects::open(&repo)?;
    let ids = |prefix| Ok::<Vec<_>, Error>(repo.refs(prefix)?.iter().map(|r| r.id).collect());
    let head: Vec<_> = repo.head()?.into_iter().collect();
    let span = match range {
        Some(range) => repo.span(range)?,
        None if all => Span { tips: [ids("refs/")?, head.clone()].concat(), hidden: vec![] },
        None => Span { tips: head.clone(), hidden: ids("refs/remotes/")? },
    };
    let bound = if !issues.is_empty() {
        Some(issues.to_vec())
    } else if all {
        None
    } else {
        let named = range.and_then(|range| range.rsplit("..").next());
        let named = named.map(|tip| binding::branch_of(tip, &repo)).transpose()?.flatten();
        let current = if span.tips == head { binding::branch_of("HEAD", &repo)? } else { None };
        let branches: Vec<_> = named.iter().chain(&current).map(String::as_str).collect();
        bound_issues(&repo, &branches)?
    };
    let base_remote = Some(remotes::base_remote(&repo).to_owned());
    let rules =
        Rules { syntax, bound, home: remotes::home(&repo), honour_marks: true, base_remote };
    let mut report = gate.check_span(&objects, &span, &rules)?;
    apply_gitleaks_paths(&repo, &mut report, ui);
    if all {
        // Most of that history has closed its issues long ago.
        (report.closes, report.reopens) = Default::default();
    }
    Ok(report)
}

/// The gate as the working tree configures it, and the syntax of this clone's forge.
pub fn configured_gate(repo: &Repo) -> Result<(Gate, &'static Syntax)> {
    let file = config::working_tree_file(repo)?.unwrap_or_default();
    let config = Config::from_parts(&file, &repo.overrides())?;
    let syntax = forge::syntax_for(&config.forge, remotes::home_url(repo).as_deref());
    Ok((Gate::new(&config.gate)?, syntax))
}

fn apply_gitleaks_paths(repo: &Repo, report: &mut Report, ui: &Ui) {
    let read = || {
        let file = repo.work_tree().map(|top| top.join(gitleaks::FILE_NAME));
        let file = file.filter(|file| file.exists());
        file.map(|file| user_file::read_even_if_empty(&file, "file")).transpose()
    };
    gitleaks::apply(&mut report.findings, read).iter().for_each(|text| ui.progress().warn(text));
}

/// The issues of the first of these branches that is bound to any, by git config or as a task's own.
fn bound_issues(repo: &Repo, branches: &[&str]) -> Result<Option<Vec<u64>>> {
    for branch in branches {
        let mut issues = binding::configured(repo, branch)?;
        if issues.is_empty()
            && let Some(task_name) = binding::task_name(branch)
        {
            issues = role_of(repo, branch)?.bound;
            // A clone that has no journal can still use the name.
            if issues.is_empty() {
                issues.extend(binding::issue_number(task_name).ok());
            }
        }
        if !issues.is_empty() {
            return Ok(Some(issues));
        }
    }
    Ok(None)
}

/// Reads every journal, so call it only for a branch that a journal is likely to mention.
fn role_of(repo: &Repo, branch: &str) -> Result<BranchRole> {
    let histories = journal::read_all(repo)?;
    Ok(journal::branch_role(histories.iter().map(|history| &history.task), branch))
}
