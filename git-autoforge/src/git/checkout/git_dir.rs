//! A git folder written by hand, which is quicker than `git init` and takes no template.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::ALTERNATES;
use crate::git::Repo;
use crate::git::git_program;
use crate::model::{CommitId, IoContext, Result};
use crate::process::Cmd;

pub struct GitDir {
    git_dir: PathBuf,
    top: PathBuf,
}

impl GitDir {
    /// A repository for the files in `top`, detached at `head`. Its refs are always plain files,
    /// whatever the user's are, so that we can read them without git.
    pub fn create(
        git_dir: &Path,
        top: &Path,
        head: &CommitId,
        settings: &[(String, String)],
    ) -> Result<Self> {
        for folder in ["objects/info", "objects/pack", "refs/heads", "refs/tags", "info"] {
            std::fs::create_dir_all(git_dir.join(folder)).while_trying("create", git_dir)?;
        }
        let mut config = String::from(match head.as_str().len() {
            40 => "[core]\n\trepositoryformatversion = 0\n",
            _ => "[extensions]\n\tobjectformat = sha256\n[core]\n\trepositoryformatversion = 1\n",
        });
        config.push_str("\tbare = false\n");
        config.extend(settings.iter().map(|(key, value)| config_entry(key, value)));
        let private = Self { git_dir: git_dir.into(), top: top.into() };
        private.write("config", config)?;
        private.write("HEAD", format!("{head}\n"))?;
        Ok(private)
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

fn config_entry(key: &str, value: &str) -> String {
    let (section, name) = key.rsplit_once('.').unwrap_or_default();
    let header = match section.split_once('.') {
        Some((section, subsection)) => format!("{section} {}", quoted(subsection)),
        None => section.into(),
    };
    format!("[{header}]\n\t{name} = {}\n", quoted(value))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
