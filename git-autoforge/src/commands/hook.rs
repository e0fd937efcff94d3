use std::collections::HashSet;
use std::ffi::{OsStr, OsString};

use crate::check;
use crate::config::Config;
use crate::gate::hook::Update;
use crate::git::Repo;
use crate::git::objects::{Kind, Objects};
use crate::model::{Error, Exit, Result};
use crate::setup::hook::{self as install, Coverage, Installed, Uninstalled};
use crate::ui::Ui;

const EXAMPLES: &str = "\
Examples:
  git autoforge hook install
      Check every push from this clone.
  git autoforge hook install --validate
      Also run the validation commands on what is pushed.";

/// Have git run `check` before each push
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
    /// A hook that is already there keeps running, after the gate. Where husky, lefthook or the
    /// repository owns the file, it is not changed: the lines to add are printed, with exit 3.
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
        Action::PrePush(PrePush { validate, remote, url }) => {
            pre_push(remote.as_deref(), url.as_deref(), validate, ui)
        }
    }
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
        Installed::Managed(managed)
            if managed.coverage() == Coverage::Whole && (managed.validates() || !validate) =>
        {
            ui.out(&format!("{} already runs the gate.", managed.file().display()));
        }
        Installed::Managed(managed) => {
            ui.out(&managed.lines(validate));
            if let Coverage::Partial(why) = managed.coverage() {
                ui.progress().warn(&format!("some pushes skip the gate: {why}"));
            }
            let message = format!("the hook belongs to {}, so it was not changed", managed.owner);
            return Err(Error::paused(message).with_next(managed.instruction()));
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
            let (owner, file) = (managed.owner, managed.file().display());
            return Err(Error::paused(format!(
                "the hook belongs to {owner}, so it was not changed"
            ))
            .with_next(format!("remove the lines that run the gate from {file}")));
        }
    }
    Ok(Exit::Done)
}

fn pre_push(remote: Option<&OsStr>, url: Option<&OsStr>, validate: bool, ui: &Ui) -> Result<Exit> {
    let repo = Repo::discover()?;
    let updates = check::push(&repo, remote, url, ui)?;
    let sends_something = updates.iter().any(|update| update.new.is_some());
    if validate && sends_something { validate_tips(&repo, &updates, ui) } else { Ok(Exit::Done) }
}

fn validate_tips(repo: &Repo, updates: &[Update], ui: &Ui) -> Result<Exit> {
    let objects = Objects::open(repo)?.offline();
    let config = Config::load(repo)?;
    let mut validated = HashSet::new();
    // Notes and other such refs point at commits too, but not at the project's code.
    let is_code = |update: &&Update| {
        update.remote_branch().is_some() || update.remote.starts_with("refs/tags/")
    };
    for tip in updates.iter().filter(is_code).filter_map(|update| update.new) {
        if let (Kind::Commit, commit, _) = objects.peel(tip)?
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
