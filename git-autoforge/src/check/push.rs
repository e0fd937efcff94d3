//! What the pre-push hook does.

use std::ffi::OsStr;
use std::io::{IsTerminal, Read};

use super::{SyntaxFor, apply_gitleaks_paths, bound_issues, configured_gate, describe, role_of};
use crate::gate::hook::{self, Push, Update};
use crate::gate::remotes::{self, Destination};
use crate::gate::{Rules, Syntax, Violation};
use crate::git::objects::{DiscoveredRepo, Objects};
use crate::model::text::counted;
use crate::model::{Error, Exit, Result};
use crate::ui::Ui;

/// Checks the push whose refs are on stdin. `if_clean` runs unless it is refused or only deletes.
pub fn push(
    remote: Option<&OsStr>,
    url: Option<&OsStr>,
    syntax_for: SyntaxFor,
    if_clean: fn(&Push<'_>, &Ui) -> Result<Exit>,
    ui: &Ui,
) -> Result<Exit> {
    let setup = DiscoveredRepo::discover()?;
    let objects = Objects::open(&setup.repo)?.offline();
    let updates = read_updates(&objects)?;
    if updates.iter().all(|update| update.new.is_none()) {
        return Ok(Exit::Done);
    }
    let given = |arg: Option<&OsStr>, variable| {
        let arg = arg.map(OsStr::to_owned).or_else(|| std::env::var_os(variable));
        arg.unwrap_or_default().to_string_lossy().into_owned()
    };
    let destination = Destination {
        name: given(remote, "PRE_COMMIT_REMOTE_NAME"),
        url: given(url, "PRE_COMMIT_REMOTE_URL"),
    };
    let (gate, syntax) = configured_gate(&setup, syntax_for)?;
    let rules = updates.iter().map(|it| rules_for(it, syntax, &destination, &setup, &objects));
    let rules = rules.collect::<Result<Vec<_>>>()?;
    let push =
        Push { setup: &setup, objects: &objects, destination: &destination, updates: &updates };
    let mut report = gate.check_push(&push, &rules)?;
    apply_gitleaks_paths(&setup.repo, &mut report, ui);

    warn_about_superseded_branches(&push, ui)?;
    describe(&report).iter().for_each(|paragraph| ui.progress().note(paragraph));
    if !report.findings.is_empty() {
        let found = counted(report.findings.len(), "finding");
        return Err(Error::refused(format!("the push was stopped by {found}; nothing was sent"))
            .with_next(next_step(&report.findings)));
    }
    if_clean(&push, ui)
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

fn warn_about_superseded_branches(push: &Push<'_>, ui: &Ui) -> Result<()> {
    let written = push.updates.iter().filter(|update| update.new.is_some());
    for branch in written.filter_map(Update::remote_branch) {
        if push.objects.has_ref(&format!("refs/autoforge/superseded/{branch}"))?
            && let Some(replacement) = role_of(&push.setup.repo, branch)?.superseded_by
        {
            ui.progress().warn(&format!(
                "{branch} was superseded by {replacement}, which will not get these commits"
            ));
        }
    }
    Ok(())
}

fn read_updates(objects: &Objects) -> Result<Vec<Update>> {
    let mut input = Vec::new();
    let at_terminal = std::io::stdin().is_terminal();
    if !at_terminal {
        let read = std::io::stdin().read_to_end(&mut input);
        read.map_err(|cause| Error::unavailable(format!("could not read the refs: {cause}")))?;
    }
    if input.is_empty()
        && let Some(update) = hook::update_from_pre_commit(objects)?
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
    setup: &DiscoveredRepo,
    objects: &Objects,
) -> Result<Rules> {
    let local = update.local_branch(objects)?;
    let branches: Vec<_> = local.as_deref().into_iter().chain(update.remote_branch()).collect();
    let bound = bound_issues(setup, &branches)?;
    // What the destination itself lacks is not on its default branch, whatever a stale ref says.
    let base = Some(remotes::base_remote(setup)).filter(|it| !destination.is_tracked_by(setup, it));
    let base_remote = base.map(String::from);
    Ok(Rules { syntax, bound, home: remotes::home(setup), honour_marks: true, base_remote })
}
