//! Short commands, such as git and gh, whose output fits in memory.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufReader, PipeReader, PipeWriter};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use duct::{Expression, Handle};

use super::interrupt;
use crate::model::{Error, Result};

/// How often a command with a time limit checks for an interruption.
const INTERRUPT_CHECK: Duration = Duration::from_millis(50);

#[must_use]
#[derive(Default)]
pub struct Cmd {
    program: OsString,
    args: Vec<OsString>,
    dir: Option<PathBuf>,
    /// `None` removes the variable.
    env: BTreeMap<OsString, Option<OsString>>,
    input: Vec<u8>,
    timeout: Option<Duration>,
}

/// A running command that answers requests. Dropping it kills the command.
pub struct Coprocess {
    handle: Handle,
    pub stdin: PipeWriter,
    pub stdout: BufReader<PipeReader>,
}

impl Coprocess {
    #[cfg(not(target_os = "linux"))]
    pub fn id(&self) -> u32 {
        self.handle.pids()[0]
    }
}

impl Drop for Coprocess {
    fn drop(&mut self) {
        let _ = self.handle.kill().and_then(|()| self.handle.wait());
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ended {
    Code(i32),
    Signal,
    TimedOut,
    Interrupted,
}

#[derive(Debug)]
pub struct Output {
    pub ended: Ended,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.ended == Ended::Code(0)
    }

    /// Stdout without its final newlines.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).trim_end_matches('\n').to_owned()
    }

    /// Why it failed: its stderr, if it printed any.
    pub fn error_text(&self) -> String {
        let said = String::from_utf8_lossy(&self.stderr).trim().to_owned();
        match self.ended {
            Ended::TimedOut => "it timed out".into(),
            Ended::Interrupted => "it was interrupted".into(),
            _ if !said.is_empty() => said,
            Ended::Code(code) => format!("exit status {code}"),
            Ended::Signal => "it was killed by a signal".into(),
        }
    }
}

impl Cmd {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self { program: program.as_ref().into(), ..Self::default() }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.dir = Some(dir.as_ref().into());
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.as_ref().into(), Some(value.as_ref().into()));
        self
    }

    pub fn without_env(mut self, names: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.env.extend(names.into_iter().map(|name| (name.as_ref().into(), None)));
        self
    }

    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// For commands that use the network. They are also stopped by an interruption and, on Linux,
    /// when this process dies, so that none is still writing when the task is resumed.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Starts it with its input and output piped, and its errors discarded.
    pub fn spawn(self) -> Result<Coprocess> {
        let start = || {
            let ((its_stdin, stdin), (stdout, its_stdout)) = (io::pipe()?, io::pipe()?);
            let piped = self.expression().stdin_file(its_stdin).stdout_file(its_stdout);
            let stdout = BufReader::with_capacity(1 << 16, stdout);
            Ok(Coprocess { handle: piped.stderr_null().start()?, stdin, stdout })
        };
        start().map_err(|cause| self.could_not_run(&cause))
    }

    /// Runs it to its end. Only a failure to run it at all is an error.
    pub fn run(self) -> Result<Output> {
        self.capture().map_err(|cause| self.could_not_run(&cause))
    }

    /// Runs it, and makes any failure an error that begins "could not `purpose`".
    pub fn read(self, purpose: &str) -> Result<Output> {
        let output = self.run()?;
        if output.succeeded() {
            return Ok(output);
        }
        Err(Error::unavailable(format!("could not {purpose}: {}", output.error_text())))
    }

    fn could_not_run(&self, cause: &io::Error) -> Error {
        let program = self.program.display();
        let error = Error::unavailable(format!("could not run {program}: {cause}"));
        match cause.kind() {
            io::ErrorKind::NotFound => {
                error.with_next(format!("install {program}, or add it to PATH"))
            }
            _ => error,
        }
    }

    fn expression(&self) -> Expression {
        let mut command = duct::cmd(&self.program, &self.args).unchecked();
        if let Some(dir) = &self.dir {
            command = command.dir(dir);
        }
        for (name, value) in &self.env {
            command = match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        #[cfg(target_os = "linux")]
        if self.timeout.is_some() {
            command = command.before_spawn(die_with_parent);
        }
        command
    }

    /// Uses files, not pipes: a grandchild, such as an ssh master connection, can keep a pipe open
    /// for ever.
    fn capture(&self) -> io::Result<Output> {
        let (stdin, stdout, stderr) = (unnamed_file()?, unnamed_file()?, unnamed_file()?);
        stdin.write_all_at(&self.input, 0)?;
        let command = self.expression().stdin_file(stdin);
        let command = command.stdout_file(stdout.try_clone()?).stderr_file(stderr.try_clone()?);
        let ended = self.wait(&command.start()?)?;
        Ok(Output { ended, stdout: content(&stdout)?, stderr: content(&stderr)? })
    }

    fn wait(&self, child: &Handle) -> io::Result<Ended> {
        let start = Instant::now();
        while let Some(limit) = self.timeout
            && child.wait_timeout(INTERRUPT_CHECK.min(limit))?.is_none()
        {
            let is_interrupted = interrupt::requested();
            if is_interrupted || start.elapsed() >= limit {
                child.kill().and_then(|()| child.wait())?;
                return Ok(if is_interrupted { Ended::Interrupted } else { Ended::TimedOut });
            }
        }
        Ok(child.wait()?.status.code().map_or(Ended::Signal, Ended::Code))
    }
}

#[cfg(target_os = "linux")]
fn die_with_parent(command: &mut std::process::Command) -> io::Result<()> {
    use rustix::process::{Signal, set_parent_process_death_signal};
    // SAFETY: the closure makes one system call and touches no memory of the parent's.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
        });
    }
    Ok(())
}

/// In memory where the system allows, so that git still runs when the disk is full.
fn unnamed_file() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::memfd_create("autoforge", rustix::fs::MemfdFlags::CLOEXEC)?.into());
    #[cfg(not(target_os = "linux"))]
    tempfile::tempfile()
}

/// Reads without moving the offset, which a grandchild may still share.
fn content(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata()?.len() as usize];
    file.read_exact_at(&mut bytes, 0)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn input_larger_than_a_pipe_comes_back_whole() {
        let input = vec![b'x'; 1 << 20];
        assert_eq!(Cmd::new("cat").stdin(input.clone()).run().unwrap().stdout, input);
    }

    #[test]
    fn a_grandchild_that_keeps_the_streams_open_does_not_block() {
        let script = "exec 3<&0; sleep 600 <&3 & echo $!; echo problem >&2";
        for timeout in [None, Some(Duration::from_secs(900))] {
            let command = Cmd::new("sh").args(["-c", script]).stdin(vec![b'x'; 1 << 20]);
            let output = Cmd { timeout, ..command }.run().unwrap();
            let was_running = Cmd::new("sh").args(["-c", "kill $0", &output.text()]).run().unwrap();
            assert!(output.succeeded() && was_running.succeeded());
            assert_eq!(output.error_text(), "problem");
        }
    }

    #[test]
    fn the_last_setting_of_a_variable_wins() {
        let command = Cmd::new("sh").args(["-c", "echo $A$B"]).without_env(["A"]).env("B", "b");
        assert_eq!(command.env("A", "a").without_env(["B"]).run().unwrap().text(), "a");
    }

    #[test]
    fn a_command_that_hangs_is_stopped() {
        let output = Cmd::new("sleep").arg("600").timeout(Duration::from_millis(20)).run().unwrap();
        assert_eq!(output.ended, Ended::TimedOut);
    }
}
