//! Short commands, such as git and gh, whose output fits in memory.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};

use super::interrupt;
use crate::model::{Error, Result};

#[must_use]
pub struct Cmd {
    command: Command,
    input: Vec<u8>,
    timeout: Option<Duration>,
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

    /// Why it failed, in its own words where it left any.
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
        Self { command: Command::new(program), input: Vec::new(), timeout: None }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.command.current_dir(dir);
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, names: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for name in names {
            self.command.env_remove(name);
        }
        self
    }

    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// For commands that talk to the outside. They are also stopped by an interruption and, on
    /// Linux, by our death, so that none goes on writing behind a later controller's back.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        #[cfg(target_os = "linux")]
        // SAFETY: the closure makes one system call and touches no memory of the parent's.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut self.command, || {
                let signal = Some(rustix::process::Signal::KILL);
                Ok(rustix::process::set_parent_process_death_signal(signal)?)
            });
        }
        self
    }

    /// Starts it with all three streams piped, for a caller that talks to it.
    pub fn spawn(&mut self) -> Result<Child> {
        let command = self.command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(Stdio::piped()).spawn().map_err(|cause| self.could_not_run(&cause))
    }

    /// Runs it to its end. Only a failure to run it at all is an error.
    pub fn run(mut self) -> Result<Output> {
        let mut child = self.spawn()?;
        self.converse(&mut child).map_err(|cause| {
            let _ = child.kill().and_then(|()| child.wait());
            self.could_not_run(&cause)
        })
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
        let program = self.command.get_program().display();
        let error = Error::unavailable(format!("could not run {program}: {cause}"));
        match cause.kind() {
            io::ErrorKind::NotFound => {
                error.with_next(format!("install {program}, or add it to PATH"))
            }
            _ => error,
        }
    }

    /// Watches the child rather than its pipes: a grandchild, such as an ssh master connection,
    /// can hold those open for ever.
    fn converse(&self, child: &mut Child) -> io::Result<Output> {
        let start = Instant::now();
        let mut stdin = nonblocking(child.stdin.take())?;
        let mut readers = [nonblocking(child.stdout.take())?, nonblocking(child.stderr.take())?];
        let mut collected = [Vec::new(), Vec::new()];
        let mut unsent = self.input.as_slice();
        let ended = loop {
            let closed = readers.iter().all(Option::is_none) && stdin.is_none();
            let status = if closed && self.timeout.is_none() {
                Some(child.wait()?)
            } else {
                child.try_wait()?
            };
            for (reader, bytes) in readers.iter_mut().zip(&mut collected) {
                if let Some(pipe) = reader {
                    match pipe.read_to_end(bytes) {
                        Ok(_) => *reader = None,
                        Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {}
                        Err(cause) => return Err(cause),
                    }
                }
            }
            if let Some(status) = status {
                break status.code().map_or(Ended::Signal, Ended::Code);
            }
            if let Some(cut_short) = self.reason_to_stop(start) {
                child.kill().and_then(|()| child.wait())?;
                break cut_short;
            }
            match stdin.as_mut().map(|pipe| pipe.write(unsent)) {
                Some(Ok(sent)) if sent < unsent.len() => unsent = &unsent[sent..],
                Some(Err(cause)) if cause.kind() == io::ErrorKind::WouldBlock => {}
                // All was sent, or the child wants no more; its exit status says which.
                _ => stdin = None,
            }
            if self.timeout.is_some() || readers.iter().any(Option::is_some) || stdin.is_some() {
                wait_for_pipes(stdin.as_ref(), &readers);
            }
        };
        let [stdout, stderr] = collected;
        Ok(Output { ended, stdout, stderr })
    }

    fn reason_to_stop(&self, start: Instant) -> Option<Ended> {
        let limit = self.timeout?;
        if interrupt::requested() {
            return Some(Ended::Interrupted);
        }
        (start.elapsed() >= limit).then_some(Ended::TimedOut)
    }
}

fn nonblocking(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<std::fs::File>> {
    let Some(pipe) = pipe.map(Into::into) else { return Ok(None) };
    rustix::io::ioctl_fionbio(&pipe, true)?;
    Ok(Some(pipe.into()))
}

fn wait_for_pipes(stdin: Option<&std::fs::File>, readers: &[Option<std::fs::File>]) {
    let writable = stdin.map(|pipe| PollFd::from_borrowed_fd(pipe.as_fd(), PollFlags::OUT));
    let readable = readers.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN));
    let mut pipes: Vec<_> = readable.chain(writable).collect();
    let milliseconds = if pipes.is_empty() { 1 } else { 50 };
    // A signal only ends the wait early.
    let _ = rustix::event::poll(
        &mut pipes,
        Some(&Timespec { tv_sec: 0, tv_nsec: milliseconds * 1_000_000 }),
    );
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
    fn a_command_that_hangs_is_stopped() {
        let output = Cmd::new("sleep").arg("600").timeout(Duration::from_millis(20)).run().unwrap();
        assert_eq!(output.ended, Ended::TimedOut);
    }
}
