//! A scratch machine: its own home, git config and PATH, and nothing of the real one's.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;

pub const AUTOFORGE: &str = env!("CARGO_BIN_EXE_git-autoforge");

pub struct Scratch {
    _folder: tempfile::TempDir,
    root: PathBuf,
    env: Vec<(String, String)>,
}

impl Scratch {
    /// `bin/` is first on PATH and holds git and both of our programs; see [`Self::provide`].
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("af").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let scratch = Self { _folder: folder, root, env: Vec::new() };
        scratch.write(
            "home/.gitconfig",
            "[user]\nname = Operator\nemail = operator@example.com\n[init]\ndefaultBranch = main\n",
        );
        for folder in ["bin", "tmp"] {
            std::fs::create_dir(scratch.path(folder)).unwrap();
        }
        scratch.link(Path::new(AUTOFORGE));
        scratch.link(Path::new(env!("CARGO_BIN_EXE_gh-autoforge")));
        scratch.provide("git");
        scratch
    }

    /// Puts a program of the real PATH, where scripts/test adds its tools, on the scratch one.
    pub fn provide(&self, program: &str) -> PathBuf {
        let found = which::which(program)
            .unwrap_or_else(|_| panic!("{program} is missing; run scripts/test"));
        self.link(&found);
        found
    }

    fn link(&self, program: &Path) {
        self.provide_as(program.file_name().unwrap(), program);
    }

    /// Puts a program on the scratch PATH under this name.
    pub fn provide_as(&self, name: impl AsRef<Path>, program: &Path) {
        let link = self.path("bin").join(name);
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(program, link).unwrap();
    }

    /// Sets a variable for every later command.
    pub fn set_env(&mut self, name: &str, value: &str) {
        self.env.push((name.into(), value.into()));
    }

    /// Paths given to a scratch machine are relative to its root, or absolute.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Writes an executable `sh` script.
    pub fn script(&self, path: impl AsRef<Path>, body: &str) -> PathBuf {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = std::fs::remove_file(&path);
        // Written by a child: a file that this process has open for writing while another test
        // forks cannot be executed ("text file busy").
        let mut writer = self.command("", "sh");
        run(writer.args(["-c", "cat > \"$0\""]).arg(&path), format!("#!/bin/sh\n{body}\n"))
            .expect(0);
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        std::fs::read_to_string(&path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
    }

    /// Gives this machine the repositories that `make` makes. They take some twenty runs of git,
    /// so a later test with the same `key` gets a copy.
    pub fn make_once(&self, key: &str, repositories: &[&str], make: impl FnOnce()) {
        static MADE: Mutex<BTreeMap<String, (PathBuf, Vec<u8>)>> = Mutex::new(BTreeMap::new());
        let made = MADE.lock().unwrap().get(key).cloned();
        let Some((first_root, archive)) = made else {
            make();
            let mut archive = tar::Builder::new(Vec::new());
            for folder in repositories {
                archive.append_dir_all(folder, self.path(folder)).unwrap();
            }
            let made = (self.root.clone(), archive.into_inner().unwrap());
            MADE.lock().unwrap().insert(key.into(), made);
            return;
        };
        tar::Archive::new(&archive[..]).unpack(&self.root).unwrap();
        for folder in repositories.iter().filter(|folder| !folder.ends_with(".git")) {
            let config = format!("{folder}/.git/config");
            let [from, to] = [&first_root, &self.root].map(|root| root.to_str().unwrap());
            self.write(&config, self.read(&config).replace(from, to));
            // The index knows the first test's files, so git would take the copies for changed.
            self.git(folder, &["update-index", "--refresh"]);
        }
    }

    /// A command with the scratch environment and no other.
    pub fn command(&self, dir: impl AsRef<Path>, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path(dir))
            .env_clear()
            .env("PATH", format!("{}:/usr/bin:/bin", self.path("bin").display()))
            .env("HOME", self.path("home"))
            .env("TMPDIR", self.path("tmp"))
            .env("LANG", "C.UTF-8")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", &self.root)
            .env("GIT_ALLOW_PROTOCOL", "file")
            .envs(self.env.iter().cloned());
        command
    }

    pub fn autoforge(&self, dir: impl AsRef<Path>, args: &[&str]) -> Ran {
        self.autoforge_with_input(dir, args, "")
    }

    pub fn autoforge_with_input(
        &self,
        dir: impl AsRef<Path>,
        args: &[&str],
        input: impl AsRef<[u8]>,
    ) -> Ran {
        run(self.command(dir, AUTOFORGE).args(args), input)
    }

    pub fn try_git(&self, dir: impl AsRef<Path>, args: &[&str]) -> Ran {
        run(self.command(dir, "git").args(args), "")
    }

    /// Runs git, which must succeed, and returns its trimmed stdout.
    pub fn git(&self, dir: impl AsRef<Path>, args: &[&str]) -> String {
        self.try_git(dir, args).expect(0).stdout.trim_end().to_owned()
    }

    /// Makes an empty repository on the branch `main`.
    pub fn init(&self, dir: &str) {
        self.git("", &["init", "--quiet", dir]);
    }

    /// Writes the files, commits everything, and returns the commit's id.
    pub fn commit(&self, dir: impl AsRef<Path>, message: &str, files: &[(&str, &str)]) -> String {
        let dir = dir.as_ref();
        for (path, content) in files {
            self.write(dir.join(path), content);
        }
        self.git(dir, &["add", "--all"]);
        self.git(dir, &["commit", "--quiet", "--allow-empty", "-m", message]);
        self.git(dir, &["rev-parse", "HEAD"])
    }
}

/// Runs a command to its end with this on its stdin.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap().into()
    })
}

#[derive(Debug)]
pub struct Ran {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout or stderr holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let found = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(found, "{text:?} is missing\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| {
            panic!("{cause}\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr)
        })
    }
}
