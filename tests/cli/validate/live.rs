//! Programs that are still running while a test acts on them.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process, kill_process_group};
use tempfile::NamedTempFile;

use crate::support::{AUTOFORGE, Ran, Scratch};

/// Autoforge in the background, leading a process group as it would under a shell.
pub struct Live {
    child: Child,
    output: [NamedTempFile; 2],
}

impl Live {
    pub fn start(scratch: &Scratch, dir: &str, args: &[&str]) -> Self {
        Self::spawn(scratch.command(dir, AUTOFORGE).args(args))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let output = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let [stdout, stderr] = output.each_ref().map(|file| File::create(file).unwrap());
        // SAFETY: the closure only makes system calls. Tests started with `&` ignore SIGINT.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            });
        }
        let command = command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).process_group(0);
        Self { child: command.spawn().unwrap(), output }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.output[1]).unwrap()).into_owned()
    }

    /// Signals its whole group, as a terminal does, and waits for it.
    pub fn signal(self, signal: Signal) -> Ran {
        kill_process_group(Pid::from_child(&self.child), signal).unwrap();
        self.finish()
    }

    pub fn finish(mut self) -> Ran {
        eventually("autoforge ends", || self.child.try_wait().unwrap().is_some());
        let [stdout, stderr] = self.output.each_ref().map(|file| std::fs::read(file).unwrap());
        Output { status: self.child.wait().unwrap(), stdout, stderr }.into()
    }

    /// Waits until stderr holds the text, and fails at once if the program ends first.
    #[track_caller]
    pub fn until_says(mut self, text: &str) -> Self {
        let is_over = || self.stderr().contains(text) || self.child.try_wait().unwrap().is_some();
        eventually(&format!("it says {text:?}"), is_over);
        assert!(self.stderr().contains(text), "it never said {text:?}:\n{}", self.stderr());
        self
    }

    /// Waits until a file is there, and fails at once if the program ends first.
    #[track_caller]
    pub fn until_exists(mut self, path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let is_over = || path.exists() || self.child.try_wait().unwrap().is_some();
        eventually(&format!("{} exists", path.display()), is_over);
        assert!(path.exists(), "it ended before {} was made:\n{}", path.display(), self.stderr());
        self
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The limit only turns a hang into a failure.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(90), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Installs `linger NAME`, which makes the file NAME and runs until NAME.go is there, or the
/// scratch machine is gone.
pub fn install_linger(scratch: &Scratch) {
    let root = scratch.path("");
    let body = format!(
        "cd '{}'\n: > \"$1\"\nwhile [ -e bin/linger ] && [ ! -e \"$1.go\" ]; do sleep 0.1; done",
        root.display()
    );
    scratch.script("bin/linger", &body);
}

pub fn lingering(scratch: &Scratch) -> Vec<Pid> {
    processes_with(&format!("/bin/sh {}", scratch.path("bin/linger").display()))
}

/// SIGKILLs the one supervisor that this scratch machine has running.
pub fn kill_supervisor(scratch: &Scratch) {
    let supervisors = || processes_with(&format!(" supervise {}", scratch.path("").display()));
    let [supervisor] = supervisors()[..] else { panic!("supervisors: {:?}", supervisors()) };
    kill_process(supervisor, Signal::KILL).unwrap();
    eventually("the supervisor is gone", || !supervisors().contains(&supervisor));
}

/// `text` must hold a scratch machine's path, so that only its own processes are found.
pub fn processes_with(text: &str) -> Vec<Pid> {
    let matching = command_lines().into_iter().filter(|(_, line)| line.contains(text));
    matching.filter_map(|(pid, _)| Pid::from_raw(pid.parse().ok()?)).collect()
}

#[cfg(target_os = "linux")]
fn command_lines() -> Vec<(String, String)> {
    let entries = std::fs::read_dir("/proc").unwrap().flatten();
    let line = |entry: std::fs::DirEntry| {
        let line = std::fs::read_to_string(entry.path().join("cmdline")).ok()?;
        Some((entry.file_name().into_string().ok()?, line.replace('\0', " ")))
    };
    entries.filter_map(line).collect()
}

#[cfg(not(target_os = "linux"))]
fn command_lines() -> Vec<(String, String)> {
    let listing = crate::support::run(Command::new("ps").args(["-axwwo", "pid=,command="]), "");
    let rows = listing.stdout.lines().filter_map(|row| row.trim().split_once(' '));
    rows.map(|(pid, line)| (pid.into(), line.into())).collect()
}
