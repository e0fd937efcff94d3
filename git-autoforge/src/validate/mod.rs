//! The validation commands. Each run is one unit in one folder, which any autoforge process can
//! collect.

pub mod base;
mod outcome;
mod runner;
mod test_run;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use outcome::CommandOutcome;

use crate::config::Config;
use crate::gate::{Gate, Redactor};
use crate::git::{Repo, checkout};
use crate::model::{CommitId, IoContext, Result};
use crate::process::{Environment, interrupt};
use crate::sandbox::{self, Confinement};
use crate::state_dirs::StateDirs;
use crate::supervisor::{self, CommandSpec, State};
use crate::ui::Progress;

/// The last line on stderr when it was the set-up that failed.
const SETUP_FAILED: &str = "autoforge: validation.setup failed";

const ACTIVITY_GAP: Duration = Duration::from_millis(100);

pub struct Validator<'a> {
    repo: &'a Repo,
    config: &'a Config,
    state_dirs: &'a StateDirs,
    progress: &'a Progress,
    redactor: Redactor,
}

impl<'a> Validator<'a> {
    pub fn new(
        repo: &'a Repo,
        config: &'a Config,
        state_dirs: &'a StateDirs,
        progress: &'a Progress,
    ) -> Result<Self> {
        StateDirs::create(&state_dirs.cache())?;
        let redactor = Redactor::for_output(&Gate::new(&config.gate)?, &config.validation.env);
        Ok(Self { repo, config, state_dirs, progress, redactor })
    }

    /// Starts `command` in a fresh export under `dir`, unless it is running there or has finished.
    pub fn start(&self, dir: &Path, commit: &CommitId, command: &str) -> Result<()> {
        self.start_prepared(dir, commit, command, |_| Ok(()))
    }

    /// `prepare` gets the export before anything has run in it.
    fn start_prepared(
        &self,
        dir: &Path,
        commit: &CommitId,
        command: &str,
        prepare: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        if matches!(supervisor::state(dir)?, State::Running | State::Finished(_)) {
            return Ok(());
        }
        // What an unanswered run left behind must not write into the next export.
        supervisor::stop(dir)?;
        runner::forget(dir)?;
        let export = export_in(dir);
        checkout::remove(&export)?;
        StateDirs::create(dir)?;
        let argv = self.set_up_then(command);
        match &self.config.validation.runner {
            Some(prefix) => {
                checkout::create_portable(self.repo, commit, &export)?;
                prepare(&export)?;
                let (argv, stdin) = runner::prepare(dir, prefix, &export, self.state_dirs, &argv)?;
                let environment = runner::environment(&self.config.validation.env);
                let cwd = self.repo.work_tree().unwrap_or(dir);
                supervisor::start(dir, &self.job(argv, cwd, Some(stdin)), &environment)
            }
            None => {
                checkout::create(self.repo, commit, &export)?;
                prepare(&export)?;
                self.start_here(dir, &export, argv)
            }
        }
    }

    /// Waits for the run in `dir`, whoever started it, and removes its export.
    pub fn finish(&self, dir: &Path) -> Result<CommandOutcome> {
        let outcome = self.wait(dir)?;
        // An export that cannot be removed, such as one with a container's files, changes no
        // result.
        if let Err(error) = checkout::remove(&export_in(dir)).and(sandbox::clean_up(dir)) {
            self.progress.warn(&error.message);
        }
        Ok(outcome)
    }

    /// One whole run that no journal knows of, and of which nothing is left.
    pub fn run(&self, commit: &CommitId, command: &str) -> Result<CommandOutcome> {
        let (dir, _in_use) = self.scratch_folder()?;
        let outcome = self.start_and_wait(&dir, commit, command);
        if let Err(error) = checkout::remove(&dir) {
            self.progress.warn(&error.message);
        }
        outcome
    }

    /// As [`Self::run`], but the export stays, with the whole output beside it.
    pub fn run_and_keep(
        &self,
        commit: &CommitId,
        command: &str,
    ) -> Result<(CommandOutcome, PathBuf)> {
        let (dir, _in_use) = self.scratch_folder()?;
        Ok((self.start_and_wait(&dir, commit, command)?, export_in(&dir)))
    }

    /// Runs `validation.setup` in an agent's worktree, always on this machine.
    pub fn set_up(&self, worktree: &Path) -> Result<CommandOutcome> {
        if self.config.validation.setup.is_empty() {
            return Ok(CommandOutcome::Passed);
        }
        // A fixed place, so that after a crash we wait for the set-up and do not run it twice.
        let dir = set_up_folder(worktree);
        if !matches!(supervisor::state(&dir)?, State::Running) {
            supervisor::stop(&dir)?;
            checkout::remove(&dir)?;
            self.start_here(&dir, worktree, self.set_up_then("true"))?;
        }
        let outcome = self.wait(&dir)?;
        checkout::remove(&dir).map(|()| outcome)
    }

    fn start_and_wait(
        &self,
        dir: &Path,
        commit: &CommitId,
        command: &str,
    ) -> Result<CommandOutcome> {
        match self.start(dir, commit, command) {
            // Ctrl-C reaches the git that is making the export too.
            Err(_) if interrupt::requested() => Ok(CommandOutcome::Interrupted),
            started => started.and_then(|()| self.wait(dir)),
        }
    }

    fn start_here(&self, dir: &Path, checkout: &Path, argv: Vec<String>) -> Result<()> {
        sandbox::check(self.config.agent.sandbox, self.progress)?;
        let confinement =
            Confinement::new(&self.config.agent, self.repo, self.state_dirs, checkout)?;
        let argv = confinement.wrap(argv.into_iter().map(OsString::from).collect(), dir)?;
        let environment = Environment::scrubbed(&self.config.validation.env)
            .with("AUTOFORGE_CACHE", self.state_dirs.cache());
        let environment = checkout::without_pushes(environment, self.repo, checkout)?;
        supervisor::start(dir, &self.job(argv, checkout, None), &environment)
    }

    fn job(&self, argv: Vec<OsString>, cwd: &Path, stdin: Option<PathBuf>) -> CommandSpec {
        let timeout = self.config.validation.timeout;
        CommandSpec { argv, cwd: cwd.into(), stdin, timeout, idle_timeout: None }
    }

    /// One job for both, so that a server which the set-up starts is still there for the command.
    fn set_up_then(&self, command: &str) -> Vec<String> {
        let script = format!(
            r#"while [ $# -gt 1 ]; do
  sh -c -- "$1" || {{ status=$?; printf '\n{SETUP_FAILED}\n' >&2; exit $status; }}
  shift
done
exec sh -c -- "$1""#
        );
        let steps = self.config.validation.setup.iter().map(String::as_str).chain([command]);
        ["sh", "-c", &script, "sh"].into_iter().chain(steps).map(str::to_owned).collect()
    }

    fn wait(&self, dir: &Path) -> Result<CommandOutcome> {
        let mut last_shown = Instant::now();
        let capture = supervisor::wait(dir, |_, line| {
            if last_shown.elapsed() >= ACTIVITY_GAP && !outcome::is_our_own(line) {
                last_shown = Instant::now();
                self.progress.activity(&self.redactor.redact(line));
            }
        })?;
        self.progress.clear();
        let outcome = CommandOutcome::of(capture, runner::finish(dir).as_deref(), &self.redactor)?;
        if matches!(outcome, CommandOutcome::Lost { .. }) {
            supervisor::disregard_ending(dir)?;
        }
        Ok(outcome)
    }

    /// A new folder, with the lock that [`is_in_use`] looks for.
    fn scratch_folder(&self) -> Result<(PathBuf, File)> {
        let scratch = self.state_dirs.scratch();
        StateDirs::create(&scratch)?;
        let folder = tempfile::Builder::new().prefix("validate-").tempdir_in(&scratch);
        let folder = folder.while_trying("create a folder in", &scratch)?.keep();
        let lock = File::open(&folder).while_trying("open", &folder)?;
        // Not every file system locks folders, and the run is worth more than its guard.
        let _ = lock.lock();
        Ok((folder, lock))
    }
}

/// Whether a running process is still using this folder of [`StateDirs::scratch`].
pub fn is_in_use(folder: &Path) -> bool {
    File::open(folder).is_ok_and(|folder| folder.try_lock_shared().is_err())
}

/// The job folder of a worktree's set-up, which is there only until that has been collected.
pub fn set_up_folder(worktree: &Path) -> PathBuf {
    worktree.with_added_extension("setup")
}

fn export_in(dir: &Path) -> PathBuf {
    dir.join("export")
}
