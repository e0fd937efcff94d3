//! Installs the hook in front of any existing one, and uninstalls it.

mod lefthook;
mod managers;
mod script;

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use self::managers::{Coverage, Managed};
use crate::git::{Repo, watch};
use crate::model::{Error, IoContext, Result};

pub enum Installed {
    /// `earlier` is the new path of the hook that was there before.
    Written { hook: PathBuf, earlier: Option<PathBuf> },
    /// The hook was not changed.
    Managed(Managed),
}

pub enum Uninstalled {
    Removed {
        hook: PathBuf,
        restored: bool,
    },
    Absent,
    /// The gate was added to this file by hand, and nothing was changed.
    Managed(Managed),
}

/// The hook that git would run, and the path to which an existing one is moved.
struct Slot {
    hook: PathBuf,
    earlier: PathBuf,
}

impl Slot {
    fn of(repo: &Repo) -> Result<Self> {
        let hook = repo.hooks_dir()?.join("pre-push");
        let earlier = hook.with_file_name(format!("pre-push{}", script::EARLIER_SUFFIX));
        // The pre-commit framework tells its own hooks of one ref at most, and of no tag. But it
        // first runs the hook that it found in its place, with all of git's input.
        let is_pre_commits =
            text_of(&hook)?.is_some_and(|text| managers::is_from_pre_commit(&text));
        Ok(Self {
            hook: if is_pre_commits { hook.with_added_extension("legacy") } else { hook },
            earlier,
        })
    }
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.permissions().mode() & 0o100 != 0)
}

/// `None` if nothing is there. A broken link counts as an empty file.
fn text_of(path: &Path) -> Result<Option<String>> {
    let Ok(found) = path.symlink_metadata() else { return Ok(None) };
    let bytes = match std::fs::read(path) {
        Err(_) if found.is_symlink() => Vec::new(),
        read => read.while_trying("read", path)?,
    };
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}

pub fn install(repo: &Repo, validate: bool) -> Result<Installed> {
    let Slot { hook, earlier } = Slot::of(repo)?;
    let present = text_of(&hook)?;
    let text = present.as_deref().unwrap_or_default();
    if !script::is_ours(text)
        && let Some(managed) = managers::owner_of(repo, &hook, text)?
    {
        managed.lefthook.iter().try_for_each(|lefthook| lefthook.write_script(validate))?;
        return Ok(Installed::Managed(managed));
    }
    let foreign = present.filter(|text| !script::is_ours(text));
    let chained = text_of(&earlier)?;
    if foreign.is_some() && chained.is_some() && foreign != chained {
        let (hook, earlier) = (hook.display(), earlier.display());
        return Err(Error::usage(format!("{hook} and {earlier} are two different hooks of yours"))
            .with_next("merge them into the first, delete the second, then run `git autoforge hook install`"));
    }

    let folder = hook.parent().unwrap_or(&hook);
    std::fs::create_dir_all(folder)
        .while_trying("create the hooks folder", folder)
        .map_err(|error| error.with_next("check where `git config core.hooksPath` points"))?;
    let program = std::env::current_exe().unwrap_or_default();
    let chained = foreign.as_deref().or(chained.as_deref());
    let text = script::render(&program.to_string_lossy(), validate, chained);
    // Written in full before anything moves, so that a full disk leaves the old hook running.
    let mut draft = tempfile::NamedTempFile::new_in(folder).while_trying("write in", folder)?;
    draft
        .write_all(text.as_bytes())
        .and_then(|()| draft.as_file().set_permissions(PermissionsExt::from_mode(0o755)))
        .while_trying("write", &hook)?;
    if foreign.is_some() {
        std::fs::rename(&hook, &earlier).while_trying("move", &hook)?;
    }
    draft.persist(&hook).map_err(|failure| failure.error).while_trying("write", &hook)?;
    Ok(Installed::Written { hook, earlier: Some(earlier).filter(|it| is_executable(it)) })
}

pub fn uninstall(repo: &Repo) -> Result<Uninstalled> {
    let Slot { hook, earlier } = Slot::of(repo)?;
    let text = text_of(&hook)?.unwrap_or_default();
    if !script::is_ours(&text) {
        let managed = managers::owner_of(repo, &hook, &text)?;
        let managed = managed.filter(|managed| managed.coverage() != Coverage::None);
        return Ok(managed.map_or(Uninstalled::Absent, Uninstalled::Managed));
    }
    let restored = earlier.symlink_metadata().is_ok();
    if restored {
        std::fs::rename(&earlier, &hook).while_trying("restore", &earlier)?;
    } else {
        std::fs::remove_file(&hook).while_trying("remove", &hook)?;
    }
    Ok(Uninstalled::Removed { hook, restored })
}

/// Which of this clone's pushes would pass through the gate, by our hook or a manager's.
pub fn coverage(repo: &Repo) -> Result<Coverage> {
    let Slot { hook, .. } = Slot::of(repo)?;
    let (text, run_by_git) = (text_of(&hook)?.unwrap_or_default(), hook.with_extension(""));
    let coverage = if !is_executable(&run_by_git) {
        Coverage::None
    } else if script::is_ours(&text) && is_executable(&hook) {
        Coverage::Whole
    } else if hook != run_by_git && managers::is_in_pre_commit_config(repo) {
        Coverage::Partial("pre-commit tells it of one ref in each push, and of no tag".into())
    } else {
        managers::owner_of(repo, &hook, &text)?.map_or(Coverage::None, |it| it.coverage())
    };
    // A relative core.hooksPath, such as husky's, names another folder in each worktree.
    let folder = repo.config_value("core.hookspath")?.filter(|it| !it.starts_with(['/', '~']));
    if let (Coverage::Whole, Some(folder)) = (&coverage, folder)
        && let Some(top) = watch::checkouts(repo)
            .iter()
            .find(|top| !is_executable(&top.join(&folder).join("pre-push")))
    {
        return Ok(Coverage::Partial(format!(
            "the worktree {} has no {folder}/pre-push",
            top.display()
        )));
    }
    Ok(coverage)
}
