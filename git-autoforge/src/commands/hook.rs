use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{IsTerminal, Read};

use super::check::{apply_gitleaks_paths, bound_issues, configured_gate, describe, role_of};
use crate::config::Config;
use crate::gate::hook::install::{self, Installed, Uninstalled};
use crate::gate::hook::{self, Push, Update};
use crate::gate::remotes::{self, Destination};
use crate::gate::{Rules, Syntax, Violation};
use crate::git::Repo;
use crate::git::objects::{DiscoveredRepo, Kind, Objects};
use crate::model::text::counted;
use crate::model::{Error, Exit, Result};
use crate::ui::Ui;

const EXAMPLES: &str = "\
Examples:
  git autoforge hook install
      Check every push from this clone.
  git autoforge hook install --validate
      Also run the validation commands on what is pushed.";

/// Run the commit gate before each push
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install the pre-push hook
    ///
    /// A hook that is already there keeps running, after the gate. Where a hook manager or the
    /// repository owns the file, nothing is changed: the lines to add are printed, with exit 3.
    Install {
        /// Also run the validation commands on each pushed tip
        #[arg(long)]
        validate: bool,
    },
    /// Remove the hook, and restore the one that was there before
    Uninstall,
    /// Check a push; git runs this, with the refs on stdin
    PrePush(PrePush),
}

#[derive(clap::Args)]
struct PrePush {
    /// Also run the validation commands on each pushed tip
    #[arg(long)]
    validate: bool,
    /// The name of the remote that is pushed to
    remote: Option<OsString>,
    /// Its URL
    url: Option<OsString>,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    match args.action {
        Action::Install { validate } => install(validate, ui),
        Action::Uninstall => uninstall(ui),
        Action::PrePush(args) => pre_push(args, ui),
    }
}

/// Runs `hook pre-push` without building the whole command line parser, which would slow every push.
pub fn run_without_parser(args: &[OsString], ui: &Ui) -> Option<Result<Exit>> {
    let ([_, hook, action, dashes @ .., remote, url], false) = (args, args.len() > 6) else {
        return None;
    };
    let is_option = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"-");
    let is_plain = dashes.iter().all(|arg| arg == "--") && !is_option(remote) && !is_option(url);
    let args = PrePush { validate: false, remote: Some(remote.clone()), url: Some(url.clone()) };
    (hook == "hook" && action == "pre-push" && is_plain).then(|| pre_push(args, ui))
}

fn install(validate: bool, ui: &Ui) -> Result<Exit> {
    let repo = Repo::discover()?;
    match install::install(&repo, validate)? {
        Installed::Written { hook, earlier } => {
            let what = if validate { "checked and validated" } else { "checked" };
            ui.out(&format!("Installed {}. Each push is now {what}.", hook.display()));
            if let Some(earlier) = earlier {
                ui.out(&format!("Your earlier hook runs after it, from {}.", earlier.display()));
            }
            let path = repo.config_value("core.hookspath")?.unwrap_or_default();
            if !path.is_empty() && !path.starts_with(['/', '~']) {
                ui.progress()
                    .warn("core.hooksPath is relative, so each worktree needs its own install");
            }
        }
        Installed::Managed(managed) if managed.has_gate(validate) => {
            ui.out(&format!("{} already runs the gate.", managed.file.display()));
        }
        Installed::Managed(managed) => {
            ui.out(&managed.lines);
            let (owner, file) = (managed.owner, managed.file.display());
            return Err(Error::paused(format!(
                "the hook belongs to {owner}, so it was not changed"
            ))
            .with_next(format!(
                "add the lines above to {file}, before anything that reads stdin"
            )));
        }
    }
    Ok(Exit::Done)
}

fn uninstall(ui: &Ui) -> Result<Exit> {
    match install::uninstall(&Repo::discover()?)? {
        Uninstalled::Removed { hook, restored } => {
            let more = if restored { ", and restored your earlier hook" } else { "" };
            ui.out(&format!("Removed the gate from {}{more}.", hook.display()));
        }
        Uninstalled::Absent => ui.out("The hook is not installed."),
        Uninstalled::Managed(managed) => {
            let (owner, file) = (managed.owner, managed.file.display());
            return Err(Error::paused(format!(
                "the hook belongs to {owner}, so it was not changed"
            ))
            .with_next(format!("remove the line with `autoforge hook pre-push` from {file}")));
        }
    }
    Ok(Exit::Done)
}

fn pre_push(args: PrePush, ui: &Ui) -> Result<Exit> {
    let setup = DiscoveredRepo::discover()?;
    let objects = Objects::open(&setup.repo)?.offline();
    let updates = read_updates(&objects)?;
    if updates.iter().all(|update| update.new.is_none()) {
        return Ok(Exit::Done);
    }
    let given = |arg: Option<OsString>, variable| {
        let arg = arg.or_else(|| std::env::var_os(variable));
        arg.unwrap_or_default().to_string_lossy().into_owned()
    };
    let destination = Destination {
        name: given(args.remote, "PRE_COMMIT_REMOTE_NAME"),
        url: given(args.url, "PRE_COMMIT_REMOTE_URL"),
    };
    let (gate, syntax) = configured_gate(&setup)?;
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
    if args.validate { validate_tips(&push, ui) } else { Ok(Exit::Done) }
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

fn validate_tips(push: &Push<'_>, ui: &Ui) -> Result<Exit> {
    let repo = &push.setup.repo;
    let config = Config::load(repo)?;
    let mut validated = HashSet::new();
    // Notes and other such refs point at commits too, but not at the project's code.
    let is_code = |update: &&Update| {
        update.remote_branch().is_some() || update.remote.starts_with("refs/tags/")
    };
    for tip in push.updates.iter().filter(is_code).filter_map(|update| update.new) {
        if let (Kind::Commit, commit, _) = push.objects.peel(tip)?
            && validated.insert(commit)
        {
            let exit = super::validate::for_hook(repo, &config, &commit.to_commit_id(), ui)?;
            if exit != Exit::Done {
                return Ok(exit);
            }
        }
    }
    Ok(Exit::Done)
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
