//! The user's repository. gix reads it, and the git program writes its refs and uses the network.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::ThreadSafeRepository;

use super::config;
use super::objects::{LARGEST_IN_MEMORY, Objects};
use crate::model::{CommitId, Error, IoContext, Result};
use crate::process::Cmd;

/// Variables by which a parent, above all git running a hook, points git at a repository.
const LOCATION_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_SHALLOW_FILE",
];

/// git, pointed at no repository, running no hook or monitor, and seeing history as a push would.
pub fn git_program() -> Cmd {
    Cmd::new("git")
        .without_env(LOCATION_VARIABLES)
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .env("GIT_GRAFT_FILE", "/dev/null/none")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("LC_ALL", "C")
        .args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"])
        .args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"])
}

/// What `git --version` prints.
pub fn version() -> Result<String> {
    Ok(git_program().arg("--version").read("ask git for its version")?.text())
}

/// An open repository. Its clones share it, also between threads.
#[derive(Clone, Debug)]
pub struct Repo(Arc<Opened>);

#[derive(Debug)]
struct Opened {
    gix: ThreadSafeRepository,
    config: Vec<config::Entry>,
    git_dir: PathBuf,
    common_dir: PathBuf,
    work_tree: Option<PathBuf>,
}

fn open_options() -> gix::open::Options {
    config::open_options().config_overrides([
        // A push sends the commits that replace refs hide.
        "core.useReplaceRefs=false",
        &format!("gitoxide.objects.allocLimit={LARGEST_IN_MEMORY}"),
        // Each thread has both caches. A tree is read for its own commit and again for the next.
        "core.deltaBaseCacheLimit=8m",
        "gitoxide.objects.cacheLimit=2m",
    ])
}

impl Repo {
    /// The repository that git itself would use here.
    pub fn discover() -> Result<Self> {
        let here = std::env::current_dir().while_trying("find", Path::new("."))?;
        let search = gix::discover::upwards::Options {
            match_ceiling_dir_or_error: false,
            ..Default::default()
        };
        let found = ThreadSafeRepository::discover_with_environment_overrides_opts(
            &here,
            search,
            |_, _| open_options(),
        );
        let found = found.map_err(|cause| match cause.is_not_found() {
            true => Error::usage(format!(
                "this needs a git repository, and {} is not in one",
                here.display()
            ))
            .with_next("run it inside a clone of the project"),
            false => config::unreadable_config(&cause),
        })?;
        let repository = found.to_thread_local();
        // Someone else's config can name programs to run. git knows every way in which the user
        // can allow that, and says how to.
        if repository.git_dir_trust() != gix::sec::Trust::Full {
            let asked = Cmd::new("git").args(["rev-parse", "--git-dir"]).run()?;
            if !asked.succeeded() {
                return Err(Error::usage(format!(
                    "git refuses this repository: {}",
                    asked.error_text()
                )));
            }
        }
        // With GIT_DIR alone, as in a hook, git takes the current folder for the working tree.
        let config = repository.config_snapshot();
        let is_here = std::env::var_os("GIT_DIR").is_some()
            && config.string("core.worktree").is_none()
            && config.boolean("core.bare") == Some(false);
        let work_tree = if is_here { Some(here) } else { found.work_tree.clone() };
        Self::new(found, work_tree.as_deref())
    }

    /// The repository in this git folder, such as a submodule's, without its working tree.
    pub fn at(git_dir: &Path) -> Result<Self> {
        let opened = ThreadSafeRepository::open_opts(git_dir, open_options().open_path_as_is(true));
        let failed =
            |cause| Error::unavailable(format!("could not open {}: {cause}", git_dir.display()));
        Self::new(opened.map_err(failed)?, None)
    }

    fn new(mut gix: ThreadSafeRepository, work_tree: Option<&Path>) -> Result<Self> {
        // The git commands that we run do not get GIT_NAMESPACE either.
        gix.refs.namespace = None;
        let repository = gix.to_thread_local();
        let real = |path: &Path| path.canonicalize().while_trying("find", path);
        Ok(Self(Arc::new(Opened {
            config: config::entries_in(&repository.config_snapshot()),
            git_dir: real(repository.git_dir())?,
            common_dir: real(repository.common_dir())?,
            work_tree: work_tree.map(real).transpose()?,
            gix,
        })))
    }

    pub(super) fn gix(&self) -> gix::Repository {
        self.0.gix.to_thread_local()
    }

    pub(super) fn config(&self) -> &[config::Entry] {
        &self.0.config
    }

    /// This worktree's own git folder.
    pub fn git_dir(&self) -> &Path {
        &self.0.git_dir
    }

    /// The git folder that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.0.common_dir
    }

    pub fn work_tree(&self) -> Option<&Path> {
        self.0.work_tree.as_deref()
    }

    /// A git command in this repository; see [`git_program`].
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        let top = self.work_tree().unwrap_or(self.git_dir());
        git_program().dir(top).arg("--git-dir").arg(self.git_dir()).args(args)
    }

    /// The folder in which git looks for hooks.
    pub fn hooks_dir(&self) -> Result<PathBuf> {
        let top = self.work_tree().unwrap_or(self.git_dir());
        // Not `self.git`, which points core.hooksPath at nothing.
        let git = Cmd::new("git").dir(top).arg("--git-dir").arg(self.git_dir());
        let found = git.args(["rev-parse", "--git-path", "hooks"]).read("find the hooks folder")?;
        let path = found.stdout.strip_suffix(b"\n").unwrap_or(&found.stdout);
        let folder = top.join(OsStr::from_bytes(path));
        // It may be a link to a tracked folder, which the caller has to know.
        Ok(folder.canonicalize().unwrap_or(folder))
    }

    pub fn is_tracked(&self, path: &Path) -> Result<bool> {
        let list = self.git(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"]);
        Ok(list.arg(path).run()?.succeeded())
    }

    /// What to try, in order, where no remote says which branch is the default.
    pub fn usual_default_branches(&self) -> Result<Vec<String>> {
        let configured = self.config_value("init.defaultbranch")?;
        Ok(configured.into_iter().chain(["main", "master", "trunk"].map(String::from)).collect())
    }

    /// The files of the working tree that match, and are tracked or could be.
    pub fn unignored_files(&self, pathspec: &str) -> Result<Vec<String>> {
        let list = self.git(["--work-tree", ".", "ls-files", "-zco", "--exclude-standard", "--"]);
        let listed = list.arg(pathspec).read("list the files")?.stdout;
        Ok(String::from_utf8_lossy(&listed).split_terminator('\0').map(String::from).collect())
    }

    /// A file's content in a commit, if it is there.
    pub fn file_at(&self, commit: &CommitId, path: &str) -> Result<Option<Vec<u8>>> {
        let objects = Objects::open(self)?;
        let blob = objects.blob_at(objects.commit(commit.into())?.tree, path)?;
        blob.map(|blob| Ok(objects.read(blob)?.1)).transpose()
    }
}
