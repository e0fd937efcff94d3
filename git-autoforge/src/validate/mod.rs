//! The validation commands. Each run is one unit in one folder, which any autoforge process can
//! collect.

pub mod base;
mod cache;
mod outcome;
mod reuse;
mod runner;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use cache::BuildCache;
pub use outcome::CommandOutcome;

use self::reuse::{COPY_SCRIPT, SavedExport};
use crate::config::Config;
use crate::gate::{Gate, Redactor};
use crate::git::{Repo, checkout, watch};
use crate::model::text::shell_word;
use crate::model::{CommitId, IoContext, Result};
use crate::process::{Environment, interrupt};
use crate::sandbox::{self, Confinement};
use crate::state_dirs::StateDirs;
use crate::supervisor::{self, CommandSpec, State};
use crate::ui::Progress;

/// The last line on stderr when it was the set-up that failed.
const SETUP_FAILED: &str = "autoforge: validation.setup failed";

/// Autoforge's own files in an export, where no test runner looks.
pub const OWN_FOLDER: &str = ".git/autoforge";

const ACTIVITY_GAP: Duration = Duration::from_millis(100);

pub struct Validator<'a> {
    pub repo: &'a Repo,
    pub config: &'a Config,
    state_dirs: &'a StateDirs,
    progress: &'a Progress,
    redactor: Redactor,
    /// Where the export is, if jobs that run one after another share its set-up.
    shared: Option<PathBuf>,
}

/// A folder for runs that no journal knows of. It is removed when this is dropped.
pub struct ScratchFolder<'a> {
    pub path: PathBuf,
    is_kept: bool,
    progress: &'a Progress,
    /// The lock that [`is_in_use`] looks for.
    _in_use: File,
}

impl Drop for ScratchFolder<'_> {
    fn drop(&mut self) {
        if !self.is_kept
            && let Err(error) = checkout::remove(&self.path)
        {
            self.progress.warn(&error.message);
        }
    }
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
        Ok(Self { repo, config, state_dirs, progress, redactor, shared: None })
    }

    /// Makes the jobs on one commit share one set-up. The caller removes `folder` in the end.
    #[must_use]
    pub fn sharing(self, folder: PathBuf) -> Self {
        Self { shared: Some(folder), ..self }
    }

    pub fn redact(&self, text: &str) -> String {
        self.redactor.redact(text).into_owned()
    }

    /// Starts `command` in an untouched export, as the job in `dir`, unless that is running or has
    /// finished.
    pub fn start(&self, dir: &Path, commit: &CommitId, command: &str) -> Result<()> {
        self.start_with(dir, commit, command, |_| Ok(()))
    }

    /// `add_files` gets the export's [`OWN_FOLDER`], which is new.
    pub fn start_with(
        &self,
        dir: &Path,
        commit: &CommitId,
        command: &str,
        add_files: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        if matches!(supervisor::state(dir)?, State::Running | State::Finished(_)) {
            return Ok(());
        }
        // What an unanswered run left behind must not write into the next export.
        supervisor::stop(dir)?;
        runner::forget(dir)?;
        let home = self.home(dir);
        [dir, home].into_iter().try_for_each(StateDirs::create)?;
        // The cache comes first, so that the export's files are newer than all that is in it.
        let (cache, export) = (BuildCache::claim(self.state_dirs, dir)?, export_in(home));
        let (settings, saved) = (&self.config.validation, SavedExport(home));
        if let Some(prefix) = &settings.runner {
            checkout::remove(&export)?;
            checkout::create_portable(self.repo, commit, &export)?;
            add_files(&own_folder(&export)?)?;
            let argv = script(&settings.setup, None, command);
            let (argv, stdin) = runner::prepare(dir, prefix, &export, &cache.name, &argv)?;
            let cwd = self.repo.work_tree().unwrap_or(dir);
            return supervisor::start(
                dir,
                &self.job(argv, cwd, Some(stdin)),
                &runner::environment(&settings.env),
            );
        }

        // A set-up may also have filled the cache, so no other job may have used that since.
        let key = |last_job: &Path| {
            format!("{commit} {:?} {:?} {last_job:?}", settings.setup, cache.path)
        };
        let is_set_up = saved.restore(&key(&cache.last_job), &export, dir);
        let mut copy = None;
        if !is_set_up {
            checkout::remove(&export).and(sandbox::clean_up(home)).and(sandbox::clean_up(dir))?;
            checkout::create(self.repo, commit, &export)?;
        }
        if self.shared.is_some() && !settings.setup.is_empty() {
            if !is_set_up {
                saved.clear()?;
                copy = Some(saved.folder());
            }
            saved.label(&key(dir))?;
        }
        let own = own_folder(&export)?;
        add_files(&own)?;
        let environment =
            self.with_exports_python(self.environment(&cache, &export)?, commit, &own)?;
        let argv = script(if is_set_up { &[] } else { &settings.setup }, copy.as_deref(), command);
        self.start_here(dir, &export, copy.as_deref(), argv, &environment)
    }

    /// The folder that holds the export of the job in `dir`.
    fn home<'p>(&'p self, dir: &'p Path) -> &'p Path {
        self.shared.as_deref().unwrap_or(dir)
    }

    /// Waits for the run in `dir`, whoever started it. Its export goes, unless it can be used again.
    pub fn finish(&self, dir: &Path) -> Result<CommandOutcome> {
        let (outcome, home) = (self.wait(dir)?, self.home(dir));
        // An export that cannot be removed, such as one with a container's files, changes no
        // result.
        if !SavedExport(home).take_back(dir)
            && let Err(error) = checkout::remove(&export_in(home)).and(sandbox::clean_up(dir))
        {
            self.progress.warn(&error.message);
        }
        Ok(outcome)
    }

    /// One whole run that no journal knows of, and of which nothing is left.
    pub fn run(&self, commit: &CommitId, command: &str) -> Result<CommandOutcome> {
        let folder = self.scratch_folder()?;
        let outcome = self.start_and_wait(&folder.path, commit, command)?;
        SavedExport(self.home(&folder.path)).take_back(&folder.path);
        Ok(outcome)
    }

    /// As [`Self::run`], but the export stays, with the whole output beside it.
    pub fn run_and_keep(
        &self,
        commit: &CommitId,
        command: &str,
    ) -> Result<(CommandOutcome, PathBuf)> {
        let mut folder = self.scratch_folder()?;
        folder.is_kept = true;
        Ok((self.start_and_wait(&folder.path, commit, command)?, export_in(&folder.path)))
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
            let cache = BuildCache::claim(self.state_dirs, &dir)?;
            let argv = script(&self.config.validation.setup, None, "true");
            self.start_here(&dir, worktree, None, argv, &self.environment(&cache, worktree)?)?;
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

    /// The job may write to `copy` too.
    fn start_here(
        &self,
        dir: &Path,
        checkout: &Path,
        copy: Option<&Path>,
        argv: Vec<String>,
        environment: &Environment,
    ) -> Result<()> {
        sandbox::check(self.config.agent.sandbox, self.progress)?;
        let mut confinement =
            Confinement::new(&self.config.agent, self.repo, self.state_dirs, checkout)?;
        if let Some(copy) = copy {
            confinement.view.set(copy, sandbox::Access::Write);
        }
        let argv = confinement.wrap(argv.into_iter().map(OsString::from).collect(), dir)?;
        supervisor::start(dir, &self.job(argv, checkout, None), environment)
    }

    fn environment(&self, cache: &BuildCache, checkout: &Path) -> Result<Environment> {
        let mut environment =
            Environment::scrubbed(&self.config.validation.env).with("AUTOFORGE_CACHE", &cache.path);
        // The user's own target folder would be shared by all exports, and by their clone.
        if std::env::var_os("CARGO_TARGET_DIR").is_some() {
            environment = environment.with("CARGO_TARGET_DIR", cache.path.join("target"));
        }
        checkout::without_pushes(environment, self.repo, checkout)
    }

    /// After `pip install -e .` in the user's environment, Python would import their clone's code.
    fn with_exports_python(
        &self,
        environment: Environment,
        commit: &CommitId,
        own: &Path,
    ) -> Result<Environment> {
        if !self.repo.entries(commit)?.iter().any(|(path, _)| path.ends_with(".py")) {
            return Ok(environment);
        }
        let folder = own.join("python");
        StateDirs::create(&folder)?;
        std::fs::write(folder.join("sitecustomize.py"), include_str!("sitecustomize.py"))
            .while_trying("write in", &folder)?;
        let mut search_path = folder.into_os_string();
        if let Some(users) = std::env::var_os("PYTHONPATH").filter(|path| !path.is_empty()) {
            search_path.extend([":".into(), users]);
        }
        let clones: Vec<_> =
            watch::checkouts(self.repo).iter().map(|path| path.display().to_string()).collect();
        Ok(environment.with("PYTHONPATH", search_path).with("AUTOFORGE_CLONES", clones.join("\n")))
    }

    fn job(&self, argv: Vec<OsString>, cwd: &Path, stdin: Option<PathBuf>) -> CommandSpec {
        let timeout = self.config.validation.timeout;
        CommandSpec { argv, cwd: cwd.into(), stdin, timeout, idle_timeout: None }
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
        if let CommandOutcome::Failed { tail, .. } = &outcome {
            sandbox::warn_of_hidden_paths(dir, tail, "agent");
        }
        if matches!(outcome, CommandOutcome::Lost { .. }) {
            supervisor::disregard_ending(dir)?;
        }
        Ok(outcome)
    }

    pub fn scratch_folder(&self) -> Result<ScratchFolder<'a>> {
        let scratch = self.state_dirs.scratch();
        StateDirs::create(&scratch)?;
        let folder = tempfile::Builder::new().prefix("validate-").tempdir_in(&scratch);
        let folder = folder.while_trying("create a folder in", &scratch)?.keep();
        let lock = File::open(&folder).while_trying("open", &folder)?;
        // Not every file system locks folders, and the run is worth more than its guard.
        let _ = lock.lock();
        Ok(ScratchFolder { path: folder, is_kept: false, progress: self.progress, _in_use: lock })
    }
}

/// The set-up and the command are one job, so that a server which the set-up starts is still there.
/// With `copy`, the export is saved to that folder in between.
fn script(setup: &[String], copy: Option<&Path>, command: &str) -> Vec<String> {
    let save =
        copy.map(|copy| format!("copy={}{COPY_SCRIPT}", shell_word(&copy.to_string_lossy())));
    let script = format!(
        r#"while [ $# -gt 1 ]; do
  sh -c -- "$1" || {{ status=$?; printf '\n{SETUP_FAILED}\n' >&2; exit $status; }}
  shift
done
{}exec sh -c -- "$1""#,
        save.unwrap_or_default()
    );
    let steps = setup.iter().map(String::as_str).chain([command]);
    ["sh", "-c", &script, "sh"].into_iter().chain(steps).map(str::to_owned).collect()
}

/// Makes [`OWN_FOLDER`] anew. A set-up may have run in the export, so no link there is followed.
fn own_folder(export: &Path) -> Result<PathBuf> {
    let (git, own) = (export.join(".git"), export.join(OWN_FOLDER));
    if !git.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        checkout::remove(&git)?;
    }
    checkout::remove(&own).and_then(|()| StateDirs::create(&own)).map(|()| own)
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
