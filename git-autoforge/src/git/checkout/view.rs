//! Runs git on a checkout's files and objects, without its config.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::files::{read_bytes, read_text};
use super::inspect::git_dir_of;
use super::{ALTERNATES, GitDir, ParentRepo, TIMEOUT};
use crate::git::Repo;
use crate::model::{CommitId, IoContext, Result};
use crate::process::Cmd;

/// A git folder of our own over a checkout's files and objects.
pub struct View {
    private: GitDir,
    pub top: PathBuf,
    /// The checkout's own git folder, in which git is never run.
    pub theirs: PathBuf,
    settings: Vec<(String, String)>,
    _folder: tempfile::TempDir,
}

impl View {
    pub fn of(repo: &Repo, path: &Path, head: &CommitId) -> Result<Self> {
        let top = std::path::absolute(path).while_trying("find", path)?;
        let settings = ParentRepo::open(repo)?.file_settings();
        let view = Self::new(git_dir_of(&top)?, top, head, settings)?;
        view.private.borrow_from(repo)?;
        Ok(view)
    }

    /// A repository inside this one. Only it knows whose objects it borrows.
    pub fn inner(&self, top: &Path, git_dir: &Path, head: &CommitId) -> Result<Self> {
        let view = Self::new(git_dir.into(), top.into(), head, self.settings.clone())?;
        for name in [ALTERNATES, "shallow"] {
            if let Some(content) = read_bytes(&git_dir.join(name)) {
                view.private.write(name, content)?;
            }
        }
        Ok(view)
    }

    fn new(
        theirs: PathBuf,
        top: PathBuf,
        head: &CommitId,
        settings: Vec<(String, String)>,
    ) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("autoforge-view").tempdir();
        let folder = folder.while_trying("create a folder in", &std::env::temp_dir())?;
        let private = GitDir::create(folder.path(), &top, head)?;
        private.set_up(head, &settings)?;
        // Linked one by one, to leave out their alternates and their commit graph.
        let (their_objects, our_objects) =
            (theirs.join("objects"), private.git_dir().join("objects"));
        let link = || {
            std::fs::remove_dir(our_objects.join("pack"))?;
            for entry in their_objects.read_dir()? {
                let entry = entry?;
                if entry.file_name() != "info" && entry.file_type()?.is_dir() {
                    std::os::unix::fs::symlink(entry.path(), our_objects.join(entry.file_name()))?;
                }
            }
            Ok(())
        };
        link().while_trying("read", &their_objects)?;
        private
            .write("info/exclude", read_text(&theirs.join("info/exclude")).unwrap_or_default())?;
        Ok(Self { private, top, theirs, settings, _folder: folder })
    }

    /// With no config but ours there is no filter for their attributes to name.
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        let git = self.private.git(args).without_env(["GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"]);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").timeout(TIMEOUT)
    }

    pub fn git_dir(&self) -> &Path {
        self.private.git_dir()
    }

    /// The path and commit of each submodule of HEAD.
    pub fn submodules(&self) -> Result<Vec<(String, CommitId)>> {
        super::gitlinks::in_tree(self.git(["ls-tree"]), "HEAD")
    }
}
