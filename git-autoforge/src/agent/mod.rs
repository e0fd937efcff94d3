//! Running a coding agent.

mod conversation;
mod events;
mod failure;
mod finish;
mod presets;
pub mod prompt;
mod record;
pub mod result;
mod roles;
mod start;
mod transcript;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use conversation::forget;
pub use finish::{Outcome, deleted_branches, finish, release};
use presets::{PRESETS, Preset};
pub use roles::{Agents, Role};
pub use transcript::transcript_path;

use crate::config;
use crate::git::Repo;
use crate::model::{Error, Phase, Resource, Result};
use crate::sandbox;
use crate::ui::Progress;

/// The name of the agent that `agent.command` gives.
const CUSTOM: &str = "command";
const MANUAL: &str = "manual";

#[derive(Clone)]
pub struct Agent {
    program: Program,
    settings: config::Agent,
}

#[derive(Clone)]
enum Program {
    Preset(&'static dyn Preset, PathBuf),
    Custom(String),
}

/// One piece of work for an agent.
#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    pub phase: Phase,
    /// The section of the settings that a message names: `agent` or `reviewer`.
    pub section: &'static str,
    pub worktree: &'a Path,
    pub context: &'a Path,
    /// Complete in itself, as the conversation in `resume` may turn out to be gone.
    pub prompt: &'a str,
    /// It inherits no variable with one of these values.
    pub hidden: &'a [String],
    /// An earlier run's [`Finished::session`]. Another agent's is ignored.
    pub resume: Option<&'a str>,
    /// Lasts as long as the transaction, and holds what is needed to resume; see [`forget`].
    pub state: &'a Path,
    /// What is left of the budget's time and of its US dollars, where they are capped.
    pub time_left: Option<Duration>,
    pub cost_left: Option<f64>,
}

impl Agent {
    /// The agent that `--agent` names, else the configured one, else the first preset on PATH.
    /// `None` leaves the work to a person.
    pub fn choose(flag: Option<&str>, settings: &config::Agent) -> Result<Option<Self>> {
        let configured = settings.command.as_ref().map(|_| CUSTOM).or(settings.name.as_deref());
        let program = match flag.or(configured) {
            Some(MANUAL) => None,
            Some(name) => Some(Program::named(name, settings)?),
            None => PRESETS.iter().find_map(|preset| Program::installed(*preset)),
        };
        let mut settings = settings.clone();
        // A model and arguments that were set for one agent mean nothing to another.
        if flag.zip(settings.name.as_deref()).is_some_and(|(flag, name)| flag != name) {
            (settings.model, settings.args) = (None, Vec::new());
        }
        Ok(program.map(|program| Self { program, settings }))
    }

    /// Takes the model and the arguments that `other` sets, whichever program was chosen.
    #[must_use]
    pub fn with_model_of(mut self, other: &config::Agent) -> Self {
        self.settings.model = other.model.clone().or(self.settings.model);
        if !other.args.is_empty() {
            self.settings.args.clone_from(&other.args);
        }
        self
    }

    pub fn name(&self) -> &'static str {
        self.preset().map_or(CUSTOM, Preset::name)
    }

    /// Whether it is `agent.command`, which learns of the file tools from its prompt alone.
    pub fn is_custom(&self) -> bool {
        self.preset().is_none()
    }

    pub fn edit_format(&self) -> Option<&str> {
        self.settings.edit_format.as_deref()
    }

    /// Finds out now what would keep it from starting.
    pub fn preflight(&self, repo: &Repo, progress: &Progress) -> Result<()> {
        sandbox::check_for_agent(self.settings.sandbox, repo, progress)
    }

    /// Refuses a cap on something that it does not report.
    pub fn check_reports(&self, resource: Resource, role: &str) -> Result<()> {
        let reports = |preset: &dyn Preset| resource != Resource::Cost || preset.reports_cost();
        if resource == Resource::Time || self.preset().is_some_and(reports) {
            return Ok(());
        }
        let (noun, name) = (resource.noun(), self.name());
        let others: Vec<_> =
            PRESETS.into_iter().filter(|it| reports(*it)).map(Preset::name).collect();
        let instead = if self.is_custom() { "--max-time" } else { "--max-tokens or --max-time" };
        Err(Error::usage(format!(
            "--max-{noun} (budget.max-{noun}) cannot be enforced: the {role} ({name}) does not report its {noun}"
        ))
        .with_next(format!(
            "give `--max-{noun} none` and use {instead}, or choose one of {}",
            others.join(", ")
        )))
    }

    fn preset(&self) -> Option<&'static dyn Preset> {
        match self.program {
            Program::Preset(preset, _) => Some(preset),
            Program::Custom(_) => None,
        }
    }
}

impl Program {
    fn installed(preset: &'static dyn Preset) -> Option<Self> {
        let path = std::path::absolute(which::which(preset.name()).ok()?).ok()?;
        Some(Self::Preset(preset, path))
    }

    fn named(name: &str, settings: &config::Agent) -> Result<Self> {
        if name == CUSTOM {
            return settings.command.clone().map(Self::Custom).ok_or_else(|| {
                Error::usage("no command is set to run as the agent")
                    .with_next("git config autoforge.agent.command 'COMMAND'")
            });
        }
        let preset = presets::named(name).ok_or_else(|| {
            let known = PRESETS.map(Preset::name).join(", ");
            Error::usage(format!("{name:?} is not a known agent")).with_next(format!(
                "choose one of {known}, or run any other with `git config autoforge.agent.command`"
            ))
        })?;
        Self::installed(preset).ok_or_else(|| {
            Error::usage(format!("the agent {name} is not on PATH")).with_next(format!(
                "install it with `npm install --global {}`, or choose another with --agent",
                preset.package()
            ))
        })
    }
}
