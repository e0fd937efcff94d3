//! What the pre-push hook does.

use std::ffi::OsStr;
use std::io::{IsTerminal, Read};

use super::{apply_gitleaks_paths, bound_issues, configured_gate, describe, role_of};
use crate::gate::hook::{self, Update};
use crate::gate::remotes::{self, Destination};
use crate::gate::{Rules, Syntax, Violation};
use crate::git::Repo;
use crate::git::objects::Objects;
use crate::model::text::counted;
use crate::model::{Error, Result};
use crate::ui::Ui;

/// Checks the push whose refs are on stdin, and returns them unless it is refused.
pub fn push(
    repo: &Repo,
    remote: Option<&OsStr>,
    url: Option<&OsStr>,
    ui: &Ui,
) -> Result<Vec<Update>> {
    let updates = read_updates(repo)?;
    if updates.iter().all(|update| update.new.is_none()) {
        return Ok(updates);
    }
    let given = |arg: Option<&OsStr>, variable| {
        let arg = arg.map(OsStr::to_owned).or_else(|| std::env::var_os(variable));
        arg.unwrap_or_default().to_string_lossy().into_owned()
    };
    let destination = Destination {
        name: given(remote, "PRE_COMMIT_REMOTE_NAME"),
        url: given(url, "PRE_COMMIT_REMOTE_URL"),
    };
    let (gate, syntax) = configured_gate(repo)?;
    let rules = updates.iter().map(|update| rules_for(update, syntax, &destination, repo));
    let rules = rules.collect::<Result<Vec<_>>>()?;
    let objects = Objects::open(repo)?.offline();
    let mut report = gate.check_push(&objects, &destination, &updates, &rules)?;
    apply_gitleaks_paths(repo, &mut report, ui);

    warn_about_superseded_branches(repo, &updates, ui)?;
    describe(&report).iter().for_each(|paragraph| ui.progress().note(paragraph));
    if !report.findings.is_empty() {
        let found = counted(report.findings.len(), "finding");
        return Err(Error::refused(format!("the push was stopped by {found}; nothing was sent"))
            .with_next(next_step(&report.findings)));
    }
    Ok(updates)
}

fn next_step(findings: &[Violation]) -> String {
    let rewrite = "(`git commit --amend`, `git rebase -i`) and push again";
    match findings.iter().find_map(|finding| finding.already_on.as_ref()) {
        None => format!("fix the commits {rewrite}"),
        Some(base) if findings.iter().all(|finding| finding.already_on.is_some()) => {
            format!("these commits are already on {base}; exempt the findings and push again")
        }
        Some(base) => format!("exempt what is already on {base}, fix your own commits {rewrite}"),
    }
}

fn warn_about_superseded_branches(repo: &Repo, updates: &[Update], ui: &Ui) -> Result<()> {
    let written = updates.iter().filter(|update| update.new.is_some());
    for branch in written.filter_map(Update::remote_branch) {
        if repo.has_ref(&format!("refs/autoforge/superseded/{branch}"))?
            && let Some(replacement) = role_of(repo, branch)?.superseded_by
        {
            ui.progress().warn(&format!(
                "{branch} was superseded by {replacement}, which will not get these commits"
            ));
        }
    }
    Ok(())
}

fn read_updates(repo: &Repo) -> Result<Vec<Update>> {
    let mut input = Vec::new();
    let at_terminal = std::io::stdin().is_terminal();
    if !at_terminal {
        let read = std::io::stdin().read_to_end(&mut input);
        read.map_err(|cause| Error::unavailable(format!("could not read the refs: {cause}")))?;
    }
    if input.is_empty()
        && let Some(update) = hook::update_from_pre_commit(repo)?
    {
        return Ok(vec![update]);
    }
    if at_terminal {
        return Err(Error::usage("git runs this command during a push, with the refs on stdin")
            .with_next("git autoforge check"));
    }
    hook::parse_updates(&input)
}

fn rules_for(
    update: &Update,
    syntax: &'static Syntax,
    destination: &Destination,
    repo: &Repo,
) -> Result<Rules> {
    let local = update.local_branch(repo)?;
    let branches: Vec<_> = local.as_deref().into_iter().chain(update.remote_branch()).collect();
    let bound = bound_issues(repo, &branches)?;
    // What the destination itself lacks is not on its default branch, whatever a stale ref says.
    let base = Some(remotes::base_remote(repo)).filter(|it| !destination.is_tracked_by(repo, it));
    let base_remote = base.map(String::from);
    Ok(Rules { syntax, bound, home: remotes::home(repo), honour_marks: true, base_remote })
}
