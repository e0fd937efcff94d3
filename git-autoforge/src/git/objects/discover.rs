//! Finds the repository and reads its config without starting git, where the set-up is an ordinary
//! one. Starting git once takes as long as checking a small push. In any doubt, git is asked.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::git::Repo;
use crate::model::Result;

const SECTIONS: [&str; 4] = ["autoforge", "branch", "remote", "url"];
const DEEPEST_INCLUDE: usize = 4;

/// A repository, and the config that affects a push from it.
pub struct DiscoveredRepo {
    pub repo: Repo,
    /// As [`Repo::config_entries`] gives them, but a key with no value may have an empty one.
    entries: Vec<(String, String)>,
}

impl DiscoveredRepo {
    pub fn discover() -> Result<Self> {
        let mut local = Vec::new();
        let repo = repo_here().filter(|repo| {
            !repo.git_dir().join("config.worktree").exists()
                && read_config(&repo.common_dir().join("config"), &mut local, 0).is_some()
        });
        let (repo, shared) = match repo {
            Some(repo) => (repo, shared_entries()),
            None => (Repo::discover()?, None),
        };
        let entries = match shared {
            Some(shared) => [shared, local].concat(),
            None => repo.config_entries(&format!(r"^({})\.", SECTIONS.join("|")))?,
        };
        Ok(Self { repo, entries })
    }

    /// Every value of a key, whose section and name are given in lower case.
    pub fn values<'a>(&'a self, key: &str) -> Vec<&'a str> {
        self.entries.iter().filter(|entry| entry.0 == key).map(|entry| entry.1.as_str()).collect()
    }

    /// The subsection and value of each `section.<subsection>.name`.
    pub fn each<'a>(&'a self, section: &str, name: &str) -> Vec<(&'a str, &'a str)> {
        let entries = self.entries.iter().filter_map(|(key, value)| {
            let middle = key.strip_prefix(section)?.strip_suffix(name)?;
            Some((middle.strip_prefix('.')?.strip_suffix('.')?, value.as_str()))
        });
        entries.collect()
    }

    /// The `autoforge.*` entries.
    pub fn overrides(&self) -> Vec<(String, String)> {
        self.entries.iter().filter(|(key, _)| key.starts_with("autoforge.")).cloned().collect()
    }
}

/// The entries from outside the repository.
fn shared_entries() -> Option<Vec<(String, String)>> {
    let steering = ["GIT_CONFIG", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"];
    if steering.iter().any(|name| var(name).is_some()) || !system_config_is_irrelevant() {
        return None;
    }
    let mut entries = Vec::new();
    for file in global_files()? {
        read_config(&file, &mut entries, 0)?;
    }
    Some(entries)
}

fn var(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from)
}

/// The repository at whose top we are, as a hook always is.
fn repo_here() -> Option<Repo> {
    let top = env::current_dir().ok()?;
    let dot_git = top.join(".git");
    let pointed_to = |from: &Path, text: &str| from.join(text.trim_end()).canonicalize().ok();
    let git_dir = match std::fs::read_to_string(&dot_git) {
        Ok(link) => pointed_to(&top, link.strip_prefix("gitdir: ")?)?,
        Err(_) => dot_git,
    };
    let common_dir = match std::fs::read_to_string(git_dir.join("commondir")) {
        Ok(link) => pointed_to(&git_dir, &link)?,
        Err(_) => git_dir.clone(),
    };
    // Whether to trust someone else's repository is for git's safe.directory to say.
    let me = rustix::process::geteuid().as_raw();
    let is_mine = |path: &Path| path.metadata().is_ok_and(|found| found.uid() == me);
    let is_elsewhere = var("GIT_DIR").is_some_and(|named| top.join(named) != git_dir)
        || var("GIT_WORK_TREE").or_else(|| var("GIT_COMMON_DIR")).is_some();
    (!is_elsewhere && is_mine(&top) && is_mine(&git_dir.join("HEAD")))
        .then(|| Repo::at(git_dir, common_dir, Some(top)))
}

/// Where the system's file lies was fixed when git was built, so each likely place is looked at.
fn system_config_is_irrelevant() -> bool {
    if var("GIT_CONFIG_NOSYSTEM").is_some_and(|value| value == Path::new("1")) {
        return true;
    }
    let program = || which::which("git").ok()?.canonicalize().ok();
    let Some(installed) = var("GIT_EXEC_PATH").or_else(program) else { return false };
    let prefixes = installed.ancestors().skip(1);
    let mut places = prefixes.map(|dir| dir.join("etc/gitconfig")).chain(var("GIT_CONFIG_SYSTEM"));
    cfg!(target_os = "linux") && places.all(|place| is_irrelevant(&place, 0))
}

/// Whether a file holds nothing of ours, so that it does not matter whether git reads it.
fn is_irrelevant(path: &Path, depth: usize) -> bool {
    let mut entries = Vec::new();
    depth < DEEPEST_INCLUDE
        && read_config(path, &mut entries, depth).is_some()
        && entries.is_empty()
}

fn global_files() -> Option<Vec<PathBuf>> {
    if let Some(file) = var("GIT_CONFIG_GLOBAL") {
        return Some(vec![file]);
    }
    let home = var("HOME")?;
    let xdg = var("XDG_CONFIG_HOME").filter(|dir| !dir.as_os_str().is_empty());
    let xdg = xdg.unwrap_or_else(|| home.join(".config"));
    Some(vec![xdg.join("git/config"), home.join(".gitconfig")])
}

/// `None` means that only git can say what the file amounts to.
fn read_config(path: &Path, entries: &mut Vec<(String, String)>, depth: usize) -> Option<()> {
    let bytes = match std::fs::read(path) {
        Ok(bytes) => bytes,
        Err(cause) => return (cause.kind() == std::io::ErrorKind::NotFound).then_some(()),
    };
    let source = gix_config::file::Metadata::api();
    let file = gix_config::File::from_bytes_no_includes(&bytes, source, Default::default()).ok()?;
    for section in file.sections() {
        let name = section.header().name().to_string().to_lowercase();
        let moves_work_tree = || {
            let bare = section.value_implicit("bare");
            section.contains_value_name("worktree")
                || bare.is_some_and(|value| value.is_none_or(|value| value != "false"))
        };
        if name == "core" && moves_work_tree() {
            return None;
        }
        if name.starts_with("include") {
            for included in section.values("path") {
                let included = match &included[..] {
                    [b'~', b'/', rest @ ..] => var("HOME")?.join(OsStr::from_bytes(rest)),
                    [b'~' | b'%' | b':', ..] => return None,
                    relative => path.parent()?.join(OsStr::from_bytes(relative)),
                };
                is_irrelevant(&included, depth + 1).then_some(())?;
            }
        }
        if SECTIONS.contains(&name.as_str()) {
            let prefix = match section.header().subsection_name() {
                Some(subsection) => format!("{name}.{subsection}"),
                None => name,
            };
            for (key, value) in section.body() {
                entries.push((format!("{prefix}.{}", key.to_lowercase()), value.to_string()));
            }
        }
    }
    Some(())
}

impl Repo {
    /// The folder in which git looks for hooks.
    pub fn hooks_dir(&self) -> Result<PathBuf> {
        let top = self.work_tree().unwrap_or(self.git_dir());
        // Not `self.git`, which points core.hooksPath at nothing.
        let git = crate::process::Cmd::new("git").dir(top).arg("--git-dir").arg(self.git_dir());
        let found = git.args(["rev-parse", "--git-path", "hooks"]).read("find the hooks folder")?;
        let path = found.stdout.strip_suffix(b"\n").unwrap_or(&found.stdout);
        let folder = top.join(OsStr::from_bytes(path));
        // It may be a link to a tracked folder, which the caller has to know.
        Ok(folder.canonicalize().unwrap_or(folder))
    }
}
