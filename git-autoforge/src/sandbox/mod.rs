//! What an agent or a validation command may read and write: the policy behind `agent.sandbox`.

pub mod bubblewrap;
mod credentials;
mod toolchains;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Once;

pub use self::bubblewrap::Access;
use self::bubblewrap::{Freeze, Mounts};
use crate::config::{self, Sandbox};
use crate::git::watch::{self, ConfigFile};
use crate::git::{Repo, checkout, url};
use crate::model::{Error, IoContext, Result};
use crate::state_dirs::StateDirs;
use crate::ui::Progress;

/// The folder, in a job's own, that holds what the sandbox shows in place of the real thing.
const PLACEHOLDERS: &str = "sandbox";

/// Refuses a sandbox that is required and unavailable, and warns once if `auto` gives none.
pub fn check(mode: Sandbox, progress: &Progress) -> Result<()> {
    static WARNED: Once = Once::new();
    if let (None, Sandbox::Auto) = (program(mode)?, mode)
        && let Err(why) = bubblewrap::find()
    {
        WARNED.call_once(|| {
            progress.warn(&format!(
                "running without a sandbox because {why}: commands can access everything that you can \
                 (`git config autoforge.agent.sandbox off` accepts that)"
            ));
        });
    }
    Ok(())
}

fn program(mode: Sandbox) -> Result<Option<&'static Path>> {
    match mode {
        Sandbox::Off => Ok(None),
        Sandbox::Auto => Ok(bubblewrap::find().ok()),
        Sandbox::Require => bubblewrap::find().map(Some).map_err(|why| {
            Error::usage(format!("a sandbox is required, but {why}")).with_next(
                "install bubblewrap, or run without it: git config autoforge.agent.sandbox auto",
            )
        }),
    }
}

/// The sandbox for commands that work in one private checkout.
pub struct Confinement {
    bubblewrap: Option<&'static Path>,
    checkout: PathBuf,
    pub mounts: Mounts,
}

impl Confinement {
    pub fn new(
        settings: &config::Agent,
        repo: &Repo,
        state_dirs: &StateDirs,
        checkout: &Path,
    ) -> Result<Self> {
        let bubblewrap = program(settings.sandbox)?;
        let mut mounts = Mounts::default();
        StateDirs::create(&state_dirs.cache())?;
        if bubblewrap.is_some() {
            credentials::create_named_folders();
        }
        mounts.set(state_dirs.cache(), Access::Write);
        mounts.set(checkout, Access::Write);
        mounts.set(state_dirs.root().parent().unwrap_or(state_dirs.root()), Access::Protected);
        let mut user_paths = watch::checkouts(repo);
        user_paths.extend(repo.common_dir().canonicalize());
        toolchains::allow(&mut mounts, &user_paths);
        for path in settings.writable.iter().filter(|path| !path.is_empty()) {
            mounts.set(watch::expand_path(path, &home()), Access::Write);
        }
        if bubblewrap.is_some() {
            let files = watch::config_files(repo)?;
            user_paths.extend(local_remotes(repo, &files));
            user_paths.extend(files.iter().map(|file| file.path.clone()));
            user_paths.extend(programs_that_autoforge_runs());
            for path in user_paths {
                mounts.set(path, Access::Protected);
            }
            // Hidden rather than read-only: its config may hold a token.
            mounts.set(repo.common_dir(), Access::Hidden);
            mounts.guard(repo.common_dir(), Freeze::UnlessWritable);
            for path in checkout::borrowed_paths(repo)? {
                mounts.set(path, Access::Read);
            }
            credentials::hide(&mut mounts, &files);
            // New sockets of ssh agents and tmux appear there.
            if !settings.writable.iter().any(|path| Path::new(path) == Path::new("/tmp")) {
                mounts.freeze_temporary(Path::new("/tmp"));
            }
        }
        Ok(Self { bubblewrap, checkout: checkout.to_owned(), mounts })
    }

    pub fn is_enforced(&self) -> bool {
        self.bubblewrap.is_some()
    }

    /// The command that runs `argv` confined, or `argv` itself where there is no sandbox. `dir`
    /// is the job's folder, to be given to [`clean_up`] when it has ended.
    pub fn wrap(&self, argv: Vec<OsString>, dir: &Path) -> Result<Vec<OsString>> {
        let Some(bubblewrap) = self.bubblewrap else { return Ok(argv) };
        let holder = dir.join(PLACEHOLDERS);
        StateDirs::create(&holder)?;
        // A fresh one, as an earlier launch may still be living in its own.
        let placeholders = tempfile::tempdir_in(&holder).while_trying("write in", &holder)?.keep();
        let mut wrapped = vec![bubblewrap.into()];
        wrapped.extend(self.mounts.arguments(&argv, &self.checkout, &placeholders)?);
        Ok(wrapped)
    }
}

/// Removes what a confined job wrote outside the places that last.
pub fn clean_up(dir: &Path) -> Result<()> {
    checkout::remove(&dir.join(PLACEHOLDERS))
}

/// The folder that a variable names, else `default` under the home folder.
pub fn user_folder(variable: &str, default: &str) -> PathBuf {
    let folders = xdg::BaseDirectories::new();
    let named = match variable {
        "XDG_CACHE_HOME" => folders.cache_home,
        "XDG_CONFIG_HOME" => folders.config_home,
        "XDG_DATA_HOME" => folders.data_home,
        "XDG_STATE_HOME" => folders.state_home,
        _ => std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute()),
    };
    named.unwrap_or_else(|| home().join(default))
}

/// With no home folder this is relative, and a relative path gets no rule.
pub fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}

fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

fn programs_that_autoforge_runs() -> impl Iterator<Item = PathBuf> {
    search_path().into_iter().chain(std::env::current_exe())
}

/// A remote on this machine needs no credentials to be pushed to.
fn local_remotes(repo: &Repo, files: &[ConfigFile]) -> Vec<PathBuf> {
    let top = repo.work_tree().unwrap_or(repo.git_dir());
    let entries = files.iter().flat_map(|file| &file.entries);
    let urls = entries.filter(|(key, _)| key.starts_with("remote.") && key.ends_with("url"));
    urls.filter_map(|(_, url)| Some(watch::expand_path(&url::local_path(url)?, top))).collect()
}
