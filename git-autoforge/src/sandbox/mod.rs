//! What an agent or a validation command may read and write: the policy behind `agent.sandbox`.

pub mod bubblewrap;
mod consent;
mod settings;
mod system;
mod toolchains;
mod view;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use self::bubblewrap::Sources;
pub use self::consent::{check, check_for_agent};
pub use self::settings::names_a_credential;
pub use self::view::{Access, View};
use crate::config;
use crate::git::{Repo, checkout, watch};
use crate::model::text::shell_word;
use crate::model::{IoContext, Result};
use crate::state_dirs::StateDirs;
use crate::supervisor::{self, Duties, Login};
use crate::ui::warn_once;

/// The folder, in a job's own, for what the sandbox shows in place of the user's files.
const SCRATCH: &str = "sandbox";
/// In that folder: the [`Sources`] of the latest launch.
const SOURCES: &str = "sources.json";

/// The sandbox for commands that work in one private checkout.
pub struct Confinement {
    bubblewrap: Option<&'static Path>,
    checkout: PathBuf,
    /// The paths that the user's settings open. They are applied last, so that they win.
    opened: Vec<(PathBuf, Access)>,
    logins: Vec<PathBuf>,
    pub view: View,
}

impl Confinement {
    pub fn new(
        settings: &config::Agent,
        repo: &Repo,
        state_dirs: &StateDirs,
        checkout: &Path,
    ) -> Result<Self> {
        let (bubblewrap, mut view) = (consent::program(settings.sandbox)?, View::default());
        let mut users_folders = watch::checkouts(repo);
        users_folders.extend(repo.common_dir().canonicalize());
        // The folders of other jobs and other clones are in there.
        users_folders.extend(state_dirs.root().parent().map(PathBuf::from));
        StateDirs::create(&state_dirs.cache())?;
        if bubblewrap.is_some() {
            system::show(&mut view);
        }
        users_folders.iter().for_each(|folder| view.set(folder, Access::Hidden));
        toolchains::make_private_folders(&mut view);
        toolchains::keep_caches(&mut view, &state_dirs.tool_caches());
        if bubblewrap.is_some() {
            toolchains::show(&mut view);
            let mut git_config = watch::config_files(repo)?;
            git_config.retain(|file| !view::resolve(&file.path).0.starts_with(repo.common_dir()));
            settings::show(&mut view, &git_config);
            for objects in checkout::borrowed_paths(repo)? {
                view.set(objects, Access::Read);
            }
            system::hide_services(&mut view);
        }
        view.set(state_dirs.cache(), Access::Write);
        view.set(checkout, Access::Write);
        let mut opened = Vec::new();
        for (paths, access) in
            [(&settings.readable, Access::Read), (&settings.writable, Access::Write)]
        {
            let paths = paths.iter().filter(|path| !path.is_empty());
            opened.extend(paths.map(|path| (watch::expand_path(path, &home()), access.clone())));
        }
        Ok(Self { bubblewrap, checkout: checkout.to_owned(), opened, logins: Vec::new(), view })
    }

    pub fn is_enforced(&self) -> bool {
        self.bubblewrap.is_some()
    }

    /// The folders that a build writes, for a program that has a sandbox of its own.
    pub fn writable(&self) -> Vec<PathBuf> {
        let view = self.whole_view();
        let rules = view.rules().filter(|rule| matches!(rule.1, Access::Write | Access::Kept(_)));
        rules.map(|(path, _)| path.clone()).filter(|path| path.is_dir()).collect()
    }

    /// Shows the programs and scripts that a command of the user's own names by their paths.
    pub fn show_files_in(&mut self, command: &str) {
        let mut files = view::paths_in(command);
        files.retain(|path| path.is_file());
        toolchains::show_programs(&mut self.view, files);
    }

    /// Gives the command a copy of a JSON login file, from which renewed tokens come back.
    pub fn lend_login(&mut self, file: PathBuf) {
        self.view.set(file.parent().unwrap_or(&file), Access::Private);
        self.logins.push(file);
    }

    fn whole_view(&self) -> View {
        let mut view = self.view.clone();
        self.opened.iter().for_each(|(path, access)| view.set(path, access.clone()));
        view
    }

    /// The command that runs `argv` confined, or `argv` itself where there is no sandbox. `dir`
    /// is the job's folder, in which nothing may be running. It holds the private folders until
    /// [`clean_up`].
    pub fn wrap(&self, argv: Vec<OsString>, dir: &Path) -> Result<Vec<OsString>> {
        let Some(bubblewrap) = self.bubblewrap else { return Ok(argv) };
        let scratch = dir.join(SCRATCH);
        StateDirs::create(&scratch)?;
        let (options, sources) = bubblewrap::options(&self.whole_view(), &scratch)?;
        let record = serde_json::to_vec(&sources).unwrap_or_default();
        fs::write(scratch.join(SOURCES), record).while_trying("write in", &scratch)?;
        let copy_of = |file: &PathBuf| {
            let folder = bubblewrap::stand_in(&scratch, &view::resolve(file.parent()?).0);
            Some(Login {
                original: file.canonicalize().ok()?,
                copy: folder.join(file.file_name()?),
            })
        };
        // Landlock would take its privileges from a bubblewrap that is installed setuid.
        let is_setuid = bubblewrap.metadata().is_ok_and(|found| found.mode() & 0o4000 != 0);
        let logins = self.logins.iter().filter_map(copy_of).collect();
        supervisor::assign(dir, &Duties { logins, hides_abstract_sockets: !is_setuid })?;
        let start = ["--chdir".into(), self.checkout.clone().into(), "--".into()];
        Ok([vec![bubblewrap.into()], options, start.into(), argv].concat())
    }
}

/// Warns if the `output` of the failed job in `dir` names a path that the job could not see.
/// `section` is the part of the settings that applied to it.
pub fn warn_of_hidden_paths(dir: &Path, output: &str, section: &str) {
    if let Some(path) = last_hidden_path(dir, output) {
        let path = shell_word(&path.to_string_lossy()).into_owned();
        warn_once(&format!(
            "the sandbox hides {path}, which the output names. If the agent may read it, run \
             `git config --add autoforge.{section}.readable {path}`"
        ));
    }
}

fn last_hidden_path(dir: &Path, output: &str) -> Option<PathBuf> {
    let sources = fs::read(dir.join(SCRATCH).join(SOURCES)).ok()?;
    let sources: Sources = serde_json::from_slice(&sources).ok()?;
    let is_hidden = |path: &PathBuf| {
        let real = view::resolve(path).0;
        match real.ancestors().find_map(|above| sources.get_key_value(above)) {
            Some((top, Some(source))) => {
                real != *top && !source.join(real.strip_prefix(top).unwrap_or(&real)).exists()
            }
            Some((_, None)) => true,
            None if real.starts_with("/dev") || real.starts_with("/proc") => false,
            None => !sources.keys().any(|mounted| mounted.starts_with(&real)),
        }
    };
    view::paths_in(output).into_iter().rfind(is_hidden)
}

/// Removes what a confined job wrote outside the places that last.
pub fn clean_up(dir: &Path) -> Result<()> {
    checkout::remove(&dir.join(SCRATCH))
}

/// The folder that a variable names, else `default` under the home folder.
pub fn user_folder(variable: &str, default: &str) -> PathBuf {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    named.unwrap_or_else(|| home().join(default))
}

/// With no home folder this is relative, and a relative path gets no rule.
pub fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}
