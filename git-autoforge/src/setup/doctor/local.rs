//! The checks that need no network.

use std::path::Path;

use super::Diagnosis;
use crate::agent::Agent;
use crate::config::{self, Config, Sandbox, nested};
use crate::forge::RemoteChoice;
use crate::gate::Gate;
use crate::git::{self, Repo};
use crate::journal;
use crate::model::text::counted;
use crate::model::{IoContext, Result};
use crate::sandbox::bubblewrap;
use crate::setup::hook::{self, Coverage};
use crate::state_dirs::StateDirs;

/// The first that can flush refs and loose objects to disk, which the journal relies on.
const OLDEST_GIT: (u32, u32) = (2, 36);

pub fn git(repo: &Result<Repo>) -> Result<Diagnosis> {
    let version = git::version()?;
    let mut numbers = version.split([' ', '.']).filter_map(|word| word.parse::<u32>().ok());
    if numbers.next().zip(numbers.next()).is_some_and(|found| found < OLDEST_GIT) {
        let fix = format!("install git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1);
        return Ok(Diagnosis::failed(format!("{version} cannot keep a journal safe"), fix));
    }
    let repo = repo.as_ref().map_err(Clone::clone)?;
    let identity = repo.identity()?;
    if let Some(head) = repo.resolve("HEAD")?
        && repo.signs_commits()?
    {
        repo.try_signing(&head)?;
    }
    Ok(Diagnosis::ok(format!("{version}, as {identity}")))
}

pub fn agent(config: &Config) -> Result<Diagnosis> {
    let Some(agent) = Agent::choose(None, &config.agent)? else {
        return Ok(Diagnosis::warning(
            "there is no agent, so the work is left to you",
            "install claude, codex, opencode or gemini, or set git config autoforge.agent.command",
        ));
    };
    let reviewer = config.reviewer.name.as_deref().filter(|name| *name != journal::NO_REVIEWER);
    if reviewer.is_some() || config.reviewer.command.is_some() {
        Agent::choose(None, &config.reviewer)?;
    }
    Ok(Diagnosis::ok(if agent.is_custom() {
        "agent.command is set; it was not run".into()
    } else {
        format!("{} is on PATH; its login was not tried", agent.name())
    }))
}

pub fn sandbox(config: &Config) -> Diagnosis {
    let fix = |why| {
        let remedy = bubblewrap::remedy(why);
        format!("{remedy}, or do without a sandbox: git config autoforge.agent.sandbox off")
    };
    match (config.agent.sandbox, bubblewrap::find()) {
        (Sandbox::Off, _) => Diagnosis::skipped("agent.sandbox is off"),
        (_, Ok(program)) => Diagnosis::ok(format!("{} works", program.display())),
        (Sandbox::Require, Err(why)) => {
            Diagnosis::failed(format!("it is required, but {why}"), fix(why))
        }
        (Sandbox::Auto, Err(why)) => Diagnosis::warning(
            format!("{why}, so an agent runs only if you agree to it on a terminal"),
            fix(why),
        ),
    }
}

pub fn settings(repo: &Repo) -> Result<Diagnosis> {
    let config = Config::load(repo)?;
    Gate::new(&config.gate)?;
    check_writable(StateDirs::of(repo)?.root())?;
    if let Some((base, text)) = base_settings(repo, &config)?
        && config::working_tree_file(repo)?.is_none_or(|ours| ours.lines().ne(text.lines()))
    {
        return Ok(Diagnosis::warning(
            format!(
                "splits, replans and runs read the {} of {base}, which differs from yours",
                config::FILE_NAME
            ),
            "push your change to that file, or pull theirs",
        ));
    }
    if let Some(path) = nested::find(repo).first() {
        return Ok(Diagnosis::warning(nested::problem(path), nested::FIX));
    }
    Ok(match config.validation.commands.len() {
        0 => Diagnosis::warning(
            "validation.commands is empty, so nothing checks an agent's work",
            match config::working_tree_file(repo)? {
                Some(_) => "add the project's tests to validation.commands in .autoforge.toml",
                None => "git autoforge init",
            },
        ),
        commands => Diagnosis::ok(counted(commands, "validation command")),
    })
}

/// The remote's default branch as it was last fetched, and its settings, if it has any.
fn base_settings(repo: &Repo, config: &Config) -> Result<Option<(String, String)>> {
    let Some(remote) = RemoteChoice::with(repo, &config.forge)?.remote else { return Ok(None) };
    for name in std::iter::once("HEAD".to_owned()).chain(repo.usual_default_branches()?) {
        let branch = format!("{}/{name}", remote.name);
        if let Some(commit) = repo.resolve(&format!("refs/remotes/{branch}"))? {
            return Ok(config::committed_file(repo, &commit)?.map(|text| (branch, text)));
        }
    }
    Ok(None)
}

/// Tries the nearest folder that exists, so that nothing is created.
fn check_writable(state: &Path) -> Result<()> {
    let nearest = state.ancestors().find(|folder| folder.exists()).unwrap_or(state);
    let tried = tempfile::tempfile_in(nearest).map(drop).while_trying("write in", nearest);
    tried.map_err(|error| error.with_next("set XDG_STATE_HOME to a folder that you can write"))
}

pub fn hook(repo: &Repo) -> Result<Diagnosis> {
    let fix = "git autoforge hook install";
    Ok(match hook::coverage(repo)? {
        Coverage::Whole => Diagnosis::ok("the gate runs before each push"),
        Coverage::Partial(why) => {
            Diagnosis::warning(format!("some pushes skip the gate: {why}"), fix)
        }
        Coverage::None => Diagnosis::warning("your own pushes do not pass the gate", fix),
    })
}

pub fn journal(repo: &Repo) -> Result<Diagnosis> {
    let histories = journal::read_all(repo)?;
    histories.iter().try_for_each(journal::History::check_whole)?;
    let open = histories.iter().filter(|history| history.task.open().is_some()).count();
    Ok(Diagnosis::ok(format!("{}, {open} open", counted(histories.len(), "task"))))
}
