//! Finds what would stop a split, a replan or a run, and how to fix it. It changes nothing.

mod forge;
mod local;
mod validation;

use serde::Serialize;

use crate::config::Config;
use crate::git::Repo;
use crate::model::{Error, Result};
use crate::ui::Progress;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Ok,
    /// Autoforge can work, but not at its best.
    Warning,
    Failed,
    /// It does not apply here, or depends on a check that failed.
    Skipped,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    #[serde(flatten)]
    pub finding: Diagnosis,
}

#[derive(Serialize)]
pub struct Diagnosis {
    pub status: Health,
    pub detail: String,
    pub fix: Option<String>,
}

impl Diagnosis {
    fn ok(detail: impl ToString) -> Self {
        Self { status: Health::Ok, detail: detail.to_string(), fix: None }
    }

    fn skipped(detail: &str) -> Self {
        Self { status: Health::Skipped, ..Self::ok(detail) }
    }

    fn warning(detail: impl ToString, fix: impl ToString) -> Self {
        Self { status: Health::Warning, detail: detail.to_string(), fix: Some(fix.to_string()) }
    }

    fn failed(detail: impl ToString, fix: impl ToString) -> Self {
        Self { status: Health::Failed, ..Self::warning(detail, fix) }
    }

    /// `fix` serves for an error that names no next step of its own.
    fn of(outcome: Result<Self>, fix: &str) -> Self {
        outcome.unwrap_or_else(|Error { message, next, .. }| {
            Self::failed(message, next.as_deref().unwrap_or(fix))
        })
    }
}

/// Every check is there each time, in the same order. `validate` adds one at the end.
pub fn examine(validate: bool, progress: &Progress) -> Result<Vec<Check>> {
    let found = Repo::discover();
    let repo = found.as_ref().ok();
    let in_repo = |check: &dyn Fn(&Repo) -> Result<Diagnosis>, fix| {
        repo.map_or(Diagnosis::skipped("there is no repository"), |repo| {
            Diagnosis::of(check(repo), fix)
        })
    };
    let readable = readable_config(repo);
    let agent =
        readable.as_ref().map_or(Diagnosis::skipped("git config cannot be read"), |config| {
            Diagnosis::of(local::agent(config), "git config autoforge.agent.name NAME")
        });
    let config = readable.or_else(|_| Config::from_parts("", &[]))?;
    let forge::Findings { program, client, login, push, rules, access } =
        forge::examine(repo, &config, progress);
    let findings = [
        ("git", Diagnosis::of(local::git(&found), "install git again")),
        (program, client),
        ("login", login),
        ("push", push),
        ("branch-rules", rules),
        ("write-access", access),
        ("agent", agent),
        ("sandbox", local::sandbox(&config)),
        ("config", in_repo(&local::settings, "correct or remove that setting")),
        ("hook", in_repo(&local::hook, "git config core.hooksPath")),
        ("journal", in_repo(&local::journal, "git fsck")),
    ];
    let on_base = validate.then(|| {
        ("validation", in_repo(&|repo| validation::check(repo, progress), "git autoforge validate"))
    });
    Ok(findings.into_iter().chain(on_base).map(|(name, finding)| Check { name, finding }).collect())
}

/// As much of the settings as can be read, so that one mistake does not hide the other checks.
fn readable_config(repo: Option<&Repo>) -> Result<Config> {
    match repo {
        Some(repo) => Config::load(repo).or_else(|_| Config::without_file(repo)),
        None => crate::git::config_entries_outside_a_repo(r"^autoforge\.")
            .and_then(|entries| Config::from_parts("", &entries)),
    }
}
