//! Starts an agent under the supervisor, with its environment and its sandbox.

use std::ffi::OsString;
use std::path::Path;

use super::conversation::{self, Conversation};
use super::presets::{Launch, Preset, Request};
use super::record::{self, Run};
use super::{Agent, Assignment, Program, transcript};
use crate::git::Repo;
use crate::git::watch::Branches;
use crate::model::{IoContext, Result, Usage};
use crate::process::Environment;
use crate::sandbox::{self, Access, Confinement};
use crate::state_dirs::StateDirs;
use crate::supervisor::{self, CommandSpec, State};
use crate::validate::BuildCache;

/// The folder, in a run's own, for the settings that a preset writes for it.
pub(super) const SETTINGS: &str = "settings";

impl Agent {
    /// Starts it with its capture in `dir`, unless a run there is in progress or has finished.
    pub fn start(
        &self,
        dir: &Path,
        assignment: &Assignment,
        repo: &Repo,
        state_dirs: &StateDirs,
    ) -> Result<()> {
        StateDirs::create(dir)?;
        if matches!(supervisor::state(dir)?, State::Running | State::Finished(_)) {
            return Ok(());
        }
        // A run whose supervisor died may have left processes, and files in its private folders.
        supervisor::stop(dir)?;
        sandbox::clean_up(dir)?;
        let cache = BuildCache::claim(state_dirs, dir)?;
        let mut launch = Launch {
            argv: Vec::new(),
            environment: crate::git::checkout::without_pushes(
                self.environment(assignment, &cache),
                repo,
                assignment.worktree,
            )?,
            confinement: Confinement::new(&self.settings, repo, state_dirs, assignment.worktree)?,
        };
        launch.confinement.view.set(assignment.context, Access::Read);
        protect_git_settings(&mut launch.confinement, assignment.worktree)?;
        let (prompt, spent_before) = match &self.program {
            Program::Custom(command) => {
                launch.args(["sh", "-c", command]);
                launch.confinement.show_files_in(command);
                (assignment.prompt.to_owned(), Usage::default())
            }
            Program::Preset(preset, program) => {
                launch.args([program]);
                launch.confinement.show_files_in(&program.to_string_lossy());
                let spent_before = self.prepare(*preset, dir, assignment, &mut launch)?;
                (super::presets::inert(*preset, assignment.prompt), spent_before)
            }
        };
        let time_left = assignment.time_left.filter(|left| *left < self.settings.timeout);
        let (timeout, idle_timeout) =
            (time_left.unwrap_or(self.settings.timeout), self.settings.idle_timeout);
        let stops_at_cap = time_left.is_some();
        let (agent, state) = (self.name().into(), assignment.state.into());
        let section = Some(assignment.section.into());
        let worktree = launch.confinement.is_enforced().then(|| assignment.worktree.into());
        let run = Run {
            agent,
            section,
            state,
            sandboxed_in: worktree,
            idle_timeout,
            timeout,
            stops_at_cap,
            spent_before,
        };
        record::write(&dir.join(record::RUN), &run)?;
        if !dir.join(record::BRANCHES).exists() {
            record::write(&dir.join(record::BRANCHES), &Branches::take(repo)?)?;
        }
        transcript::carry_over(dir)?;
        let input = dir.join("prompt.md");
        std::fs::write(&input, prompt).while_trying("write", &input)?;
        let job = CommandSpec {
            argv: launch.confinement.wrap(launch.argv, dir)?,
            cwd: assignment.worktree.into(),
            stdin: Some(input),
            timeout,
            idle_timeout: Some(idle_timeout),
        };
        supervisor::start(dir, &job, &launch.environment)
    }

    fn environment(&self, assignment: &Assignment, cache: &BuildCache) -> Environment {
        let login = self.preset().map(Preset::login_variables).unwrap_or_default();
        let kept = login.into_iter().map(String::from).chain(self.settings.env.iter().cloned());
        Environment::scrubbed(&kept.collect::<Vec<_>>())
            .without_values(assignment.hidden)
            .with("AUTOFORGE_PHASE", assignment.phase.as_str())
            .with("AUTOFORGE_CONTEXT", assignment.context)
            .with("AUTOFORGE_CACHE", &cache.path)
    }

    /// Lets the preset complete the launch. Returns what the conversation it resumes has used.
    fn prepare(
        &self,
        preset: &'static dyn Preset,
        dir: &Path,
        assignment: &Assignment,
        launch: &mut Launch,
    ) -> Result<Usage> {
        let mut conversations = preset.conversation_store();
        if let Some(usual) = conversations.take_if(|_| launch.confinement.is_enforced()) {
            let kept = conversation::sandboxed_store(assignment.state, preset);
            launch.confinement.view.set(usual, Access::Kept(kept.clone()));
            conversations = Some(kept);
        }
        let earlier = assignment.resume.and_then(Conversation::from_token);
        let spent = match &earlier {
            Some(conversation) => {
                conversation.resumable_by(preset, conversations.as_deref(), assignment.state)?
            }
            None => None,
        };
        let store = conversation::private_store(assignment.state);
        StateDirs::create(&store)?;
        launch.confinement.view.set(&store, Access::Write);
        let request = Request {
            worktree: assignment.worktree,
            context: assignment.context,
            model: self.settings.model.as_deref(),
            extra_args: &self.settings.args,
            resume: spent.and(earlier.as_ref()).map(Conversation::id),
            file_tools: self.file_tools(assignment.worktree)?,
            cost_left: assignment.cost_left,
            store: &store,
            settings: &dir.join(SETTINGS),
        };
        preset.prepare(&request, launch)?;
        Ok(spent.unwrap_or_default())
    }

    /// The command that serves the file tools over MCP, if they are wanted.
    fn file_tools(&self, worktree: &Path) -> Result<Option<Vec<String>>> {
        let Some(format) = self.edit_format() else { return Ok(None) };
        let program = std::env::current_exe().while_trying("find", Path::new("git-autoforge"))?;
        let words: [OsString; 6] = [
            program.into(),
            "mcp".into(),
            "--format".into(),
            format.into(),
            "--root".into(),
            worktree.into(),
        ];
        Ok(Some(words.map(|word| word.to_string_lossy().into_owned()).into()))
    }
}

/// A person may run git in the worktree later, and that would run its hooks and what its config names.
fn protect_git_settings(confinement: &mut Confinement, worktree: &Path) -> Result<()> {
    let git_dir = worktree.join(".git");
    let settings = ["config", "hooks"].map(|name| git_dir.join(name));
    // A rule for a link would show whatever that leads to.
    let has_link = settings.iter().chain([&git_dir]).any(|path| path.is_symlink());
    if confinement.is_enforced() && git_dir.is_dir() && !has_link {
        StateDirs::create(&git_dir.join("hooks"))?;
        settings.iter().for_each(|path| confinement.view.set(path, Access::Read));
    }
    Ok(())
}
