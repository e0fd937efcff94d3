//! The repository that a private checkout borrows from, and what it takes over from there.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::TIMEOUT;
use crate::git::Repo;
use crate::model::{CommitId, Result};

/// How files are read and written. None of these names a program.
const FILE_SETTINGS: [&str; 6] = [
    "core.autocrlf",
    "core.eol",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.excludesfile",
    "core.attributesfile",
];

/// The user's own git-lfs, which they may have installed for one repository alone.
const LFS_SETTINGS: [&str; 4] =
    ["filter.lfs.clean", "filter.lfs.smudge", "filter.lfs.process", "filter.lfs.required"];

/// These override the user's global config, which applies in a checkout too.
const FIXED_SETTINGS: [(&str, &str); 11] = [
    ("core.fileMode", "true"),
    ("core.sparseCheckout", "false"),
    ("core.fsmonitor", "false"),
    ("core.splitIndex", "false"),
    ("commit.gpgSign", "false"),
    ("tag.gpgSign", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("credential.helper", ""),
    ("submodule.active", "."),
    ("advice.detachedHead", "false"),
];

pub struct ParentRepo {
    repo: Repo,
    config: Vec<(String, String)>,
    is_trusted: bool,
}

impl ParentRepo {
    pub fn open(repo: &Repo) -> Result<Self> {
        let sections = r"^(core|user|author|committer|remote|extensions|submodule|filter|lfs)\.";
        Ok(Self { repo: repo.clone(), config: repo.config_entries(sections)?, is_trusted: true })
    }

    /// A submodule that the user does not have, and that we fetched from `url`.
    pub fn fetched(git_dir: &Path, url: &str, is_trusted: bool) -> Result<Self> {
        let mut parent_repo = Self::open(&Repo::at(git_dir)?)?;
        parent_repo.config.push(("remote.origin.url".into(), url.into()));
        Ok(Self { is_trusted, ..parent_repo })
    }

    /// Whether the user chose this repository, so that the addresses in it are theirs too.
    pub fn is_trusted(&self) -> bool {
        self.is_trusted
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn value(&self, key: &str) -> Option<&str> {
        self.config.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn file_settings(&self) -> Vec<(String, String)> {
        self.copies_of(&FILE_SETTINGS)
    }

    /// The config of a new checkout.
    pub fn settings(&self) -> Vec<(String, String)> {
        let mut settings = self.file_settings();
        settings.extend(self.copies_of(&LFS_SETTINGS));
        // `git lfs install --skip-smudge` is for the user's checkout; ours need the content.
        for (_, command) in settings.iter_mut().filter(|(key, _)| key.starts_with("filter.")) {
            *command = command.replace(" --skip", "");
        }
        settings.extend(self.identity());
        settings.extend(FIXED_SETTINGS.map(|(key, value)| (key.into(), value.into())));
        // Only where needed, as some hook managers refuse to install once this is set.
        if self.value("core.hookspath").is_some() {
            settings.push(("core.hooksPath".into(), "/dev/null".into()));
        }
        settings
    }

    fn copies_of(&self, keys: &[&str]) -> Vec<(String, String)> {
        keys.iter().filter_map(|&key| Some((key.into(), self.value(key)?.into()))).collect()
    }

    /// `GIT_AUTHOR_NAME` and similar variables do not reach an agent, so they become config as
    /// well.
    fn identity(&self) -> Vec<(String, String)> {
        let mut identity = self.copies_of(&["user.name", "user.email"]);
        for key in ["author.name", "author.email", "committer.name", "committer.email"] {
            let variable = format!("GIT_{}", key.replace('.', "_").to_uppercase());
            let value = std::env::var(variable).ok().or_else(|| self.value(key).map(Into::into));
            identity.extend(value.map(|value| (key.into(), value)));
        }
        identity
    }

    /// The tags as the lines of a `packed-refs` file: all, or those of one commit.
    pub fn tags(&self, only_at: Option<&CommitId>) -> Result<Vec<u8>> {
        let Some(commit) = only_at else {
            let tags = self.repo.refs_under("refs/tags/")?.into_iter();
            return Ok(tags.flat_map(|(name, id)| format!("{id} {name}\n").into_bytes()).collect());
        };
        let list = self.repo.git(["for-each-ref", "--format=%(objectname) %(refname)"]);
        let list = list.args([&format!("--points-at={commit}"), "refs/tags"]);
        Ok(list.read("list the tags")?.stdout)
    }

    /// A checkout has no remote, so a partial clone must first get the commit's files itself.
    pub fn fetch_missing_files(&self, commit: &CommitId) -> Result<()> {
        let is_partial = |key: &str| key.ends_with(".promisor") || key == "extensions.partialclone";
        if !self.config.iter().any(|(key, _)| is_partial(key)) {
            return Ok(());
        }
        let purpose = format!("fetch the files of {} into this partial clone", commit.short());
        let nothing = self.repo.git(["hash-object", "-t", "tree", "--stdin"]).read(&purpose)?;
        // A diff asks for all the blobs it lacks in one request.
        let diff = self.repo.git(["diff-tree", "-r", "--shortstat", "--no-textconv"]);
        diff.args([&nothing.text(), commit.as_str()]).timeout(TIMEOUT).read(&purpose).map(drop)
    }
}

/// The folders of the user's that a checkout reads, and that a sandbox must leave readable.
pub fn borrowed_paths(repo: &Repo) -> Result<Vec<PathBuf>> {
    let mut git_dirs = vec![repo.common_dir().to_owned()];
    let mut unsearched = vec![repo.common_dir().join("modules"), repo.git_dir().join("modules")];
    while let Some(folder) = unsearched.pop() {
        if folder.join("HEAD").is_file() {
            unsearched.push(folder.join("modules"));
            git_dirs.push(folder);
        } else {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            unsearched.extend(folders.map(|entry| entry.path()));
        }
    }
    let mut paths = Vec::new();
    let stores = git_dirs.iter().flat_map(|dir| [dir.join("objects"), dir.join("lfs/objects")]);
    let mut stores: Vec<_> = stores.collect();
    while let Some(store) = stores.pop() {
        let Some(store) = store.canonicalize().ok().filter(|store| !paths.contains(store)) else {
            continue;
        };
        let alternates = std::fs::read(store.join("info/alternates")).unwrap_or_default();
        let lines = alternates.split(|&byte| byte == b'\n');
        stores.extend(lines.map(|line| store.join(OsStr::from_bytes(line))));
        paths.push(store);
    }
    Ok(paths)
}
