//! gh as a program on this machine: its version, and autoforge as an extension of it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::GitHubProvider;
use crate::forge::Provider;
use crate::model::{Error, IoContext, Result};
use crate::process::Cmd;

const NAME: &str = "gh-autoforge";
const OLDEST_SUPPORTED_GH: (u32, u32) = (2, 40);

/// Returns a gh that prints plain output and asks nothing.
pub fn gh() -> Cmd {
    Cmd::new("gh")
        .without_env(["CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG"])
        .env("NO_COLOR", "1")
        .env("GH_PAGER", "cat")
        .env("GH_PROMPT_DISABLED", "1")
        .env("GH_NO_UPDATE_NOTIFIER", "1")
        .timeout(Duration::from_secs(60))
}

fn version_in(printed: &str) -> Option<(u32, u32)> {
    let mut numbers = printed.strip_prefix("gh version ")?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// Its name and version. An error says why it cannot be used.
pub fn version() -> Result<String> {
    let printed = gh().arg("--version").read("ask gh for its version")?.text();
    match version_in(&printed) {
        Some(found @ (major, minor)) if found < OLDEST_SUPPORTED_GH => {
            let (oldest_major, oldest_minor) = OLDEST_SUPPORTED_GH;
            Err(Error::usage(format!("gh {major}.{minor} damages replies with control characters"))
                .with_next(format!("install gh {oldest_major}.{oldest_minor} or later")))
        }
        _ => Ok(printed.lines().next().unwrap_or_default().to_owned()),
    }
}

/// gh installs a local extension only from a folder and a program that both have its name.
pub struct Extension {
    folder: PathBuf,
    /// gh's own link to that folder.
    registered: PathBuf,
}

impl Extension {
    /// What messages call it.
    pub const LABEL: &str = "gh extension";

    /// `data` is the user's data folder, in which gh keeps its extensions too.
    pub fn under(data: &Path) -> Self {
        Self {
            folder: data.join("autoforge").join(NAME),
            registered: data.join("gh/extensions").join(NAME),
        }
    }

    fn is_registered(&self) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        real(&self.registered).is_some_and(|target| Some(target) == real(&self.folder))
    }

    /// Where it was installed, or else why it was not.
    pub fn install(&self, program: &Path) -> Result<Result<PathBuf, String>> {
        if GitHubProvider.missing_program().is_some() {
            return Ok(Err(
                "gh is not on PATH; run this again once it is, to add `gh autoforge`".into()
            ));
        }
        std::fs::create_dir_all(&self.folder).while_trying("create", &self.folder)?;
        if self.registered.symlink_metadata().is_ok() && !self.is_registered() {
            let _ = std::fs::remove_dir(&self.folder);
            return Ok(Err("gh already has an autoforge extension from elsewhere, which stays; \
                 `gh extension remove autoforge` makes room for this one"
                .into()));
        }
        let link = self.folder.join(NAME);
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(program, &link).while_trying("create", &link)?;
        if !self.is_registered() {
            let install = gh().dir(&self.folder).args(["extension", "install", "."]);
            install.read("install the gh extension")?;
        }
        Ok(Ok(self.registered.clone()))
    }

    /// Needs no gh, which may be gone or logged out by now.
    pub fn remove(&self) -> Result<Option<PathBuf>> {
        let was_registered = self.is_registered();
        if was_registered {
            std::fs::remove_file(&self.registered).while_trying("remove", &self.registered)?;
        }
        let _ = std::fs::remove_file(self.folder.join(NAME));
        self.folder.ancestors().take(2).for_each(|folder| drop(std::fs::remove_dir(folder)));
        Ok(was_registered.then(|| self.registered.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        assert!(version_in("gh version 2.102.0 (2026-01-01)").unwrap() > OLDEST_SUPPORTED_GH);
        assert!(version_in("gh version 2.23.0+dfsg1").unwrap() < OLDEST_SUPPORTED_GH);
        assert_eq!(version_in("gh version DEV"), None);
    }
}
