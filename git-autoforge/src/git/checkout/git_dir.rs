//! The git folder of a private checkout, or of our view of one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::ALTERNATES;
use crate::git::objects::ObjectId;
use crate::git::{Repo, git_program};
use crate::model::{CommitId, Error, IoContext, Result};
use crate::process::Cmd;

pub struct GitDir {
    git_dir: PathBuf,
    top: PathBuf,
}

impl GitDir {
    /// Makes `folder/.git`, with no commit, for the files in `top`. gix takes no template of the
    /// user's, and always keeps refs as plain files, which we can read without git.
    pub fn create(folder: &Path, top: &Path, format_of: &CommitId) -> Result<Self> {
        let object_hash = Some(ObjectId::from(format_of).0.kind());
        let options = gix::create::Options { object_hash, ..Default::default() };
        gix::create::into(folder, gix::create::Kind::WithWorktree, options).map_err(|cause| {
            let (folder, cause) = (folder.display(), cause.probable_cause());
            Error::unavailable(format!("could not create a repository in {folder}: {cause}"))
        })?;
        Ok(Self { git_dir: folder.join(".git"), top: top.into() })
    }

    /// Detaches HEAD at a commit, and adds these settings to the config.
    pub fn set_up(&self, head: &CommitId, settings: &[(String, String)]) -> Result<()> {
        let path = self.git_dir.join("config");
        let add = || -> gix::Result<_> {
            let source = gix::config::Source::Local;
            let mut config = gix::config::File::from_path_no_includes(path.clone(), source)?;
            for (key, value) in settings {
                config.set_raw_value(key.as_str(), value.as_str())?;
            }
            Ok(config.to_bstring())
        };
        let failed =
            |cause| Error::unavailable(format!("could not write {}: {cause}", path.display()));
        self.write("config", add().map_err(failed)?)?;
        self.write("HEAD", format!("{head}\n"))
    }

    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.git_dir.join(name);
        std::fs::write(&path, content).while_trying("write", &path)
    }

    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        let git = git_program().dir(&self.top).arg("--git-dir").arg(&self.git_dir);
        git.args(["--work-tree", "."]).args(args)
    }

    pub fn borrow_from(&self, repo: &Repo) -> Result<()> {
        let objects = repo.common_dir().join("objects");
        self.write(ALTERNATES, [objects.as_os_str().as_bytes(), b"\n"].concat())?;
        match std::fs::read(repo.common_dir().join("shallow")) {
            Ok(boundary) => self.write("shallow", boundary),
            Err(_) => Ok(()),
        }
    }

    /// Cuts history off at `head`, and copies what is left into a pack of its own.
    pub fn stop_borrowing(&self, head: &CommitId) -> Result<()> {
        self.write("shallow", format!("{head}\n"))?;
        self.git(["pack-objects", "--quiet", "--revs", "--all", "--window=0"])
            .arg(self.git_dir.join("objects/pack/pack"))
            .read(&format!("pack {}", head.short()))?;
        let alternates = self.git_dir.join(ALTERNATES);
        std::fs::remove_file(&alternates).while_trying("remove", &alternates)
    }
}
