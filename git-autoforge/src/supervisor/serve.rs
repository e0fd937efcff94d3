//! The supervisor's own side: run one job, keep what it prints, and leave nothing running.

use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::WaitOptions;

use super::duties::{self, Loan};
use super::folder::{DUTIES, Folder, JOB, LAUNCH, Launch, OUTCOME, Outcome, STOP};
use super::recorder::Recorder;
use super::tree::{Identity, MARK_VARIABLE, Mark, Tree};
use super::{CommandSpec, Duties, Ending};
use crate::model::{Error, IoContext, Result};
use crate::process::interrupt;

/// Between SIGTERM and SIGKILL: time to remove a lock file or stop a container.
const GRACE: Duration = Duration::from_secs(2);
/// For the tail, with room for JSON's escapes.
const OUTCOME_ROOM: usize = 64 << 10;
/// A quicker job is cheaper to repeat after a power cut than to flush every time.
const WORTH_A_FLUSH: Duration = Duration::from_secs(5);

/// Runs the job in `dir`. Stdin is the folder's lock. Stdout tells autoforge why the job
/// could not be started, or closes with nothing once it has been.
pub fn serve(dir: &Path) -> Result<()> {
    interrupt::catch();
    let run = Run::start(Folder(dir));
    if let Err(error) = &run {
        let _ = rustix::io::write(io::stdout(), error.message.as_bytes());
    }
    let _ = File::create("/dev/null").map(rustix::stdio::dup2_stdout);
    run?.finish()
}

struct Run<'a> {
    folder: Folder<'a>,
    job: CommandSpec,
    tree: Tree,
    recorder: Recorder,
    loans: Vec<Loan>,
    /// `None` when the command could not be run.
    child: Option<i32>,
    started: Instant,
}

impl<'a> Run<'a> {
    fn start(folder: Folder<'a>) -> Result<Self> {
        close_inherited_files();
        // Orphans then become our children instead of init's, however they detach themselves.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));

        let missing = || Error::usage(format!("there is no job in {}", folder.0.display()));
        let job: CommandSpec = folder.read(JOB)?.ok_or_else(missing)?;
        let (recorder, pipes) = Recorder::open(folder).while_trying("write to", folder.0)?;
        folder.reserve(OUTCOME, OUTCOME_ROOM)?;
        let mark = Mark::random().map_err(Error::unavailable)?;
        let mut launch = Launch {
            supervisor: std::process::id(),
            tree: Tree { mark, root: None },
            offsets: recorder.offsets(),
        };
        // The mark is on disk before any process has it, so whatever we leave can be found.
        folder.write(LAUNCH, &launch)?;
        let duties: Duties = folder.read(DUTIES)?.unwrap_or_default();
        folder.remove(DUTIES)?;
        let mut loans: Vec<_> = duties.logins.into_iter().map(Loan::new).collect();
        loans.iter_mut().for_each(Loan::synchronise);
        if duties.hides_abstract_sockets {
            duties::hide_abstract_sockets();
        }
        let child = spawn(&job, launch.tree.mark.as_str(), pipes);
        launch.tree.root = child.and_then(Identity::of);
        let _ = folder.write(LAUNCH, &launch);
        Ok(Self { folder, job, tree: launch.tree, recorder, loans, child, started: Instant::now() })
    }

    fn finish(mut self) -> Result<()> {
        let ending = self.watch();
        let elapsed = self.started.elapsed();
        if !cfg!(target_os = "linux") || reap(|_, _| ()) {
            // Output is still taken, or a process that prints as it exits would block on a full
            // pipe.
            let ourselves = Some(std::process::id().cast_signed());
            self.tree.end(ourselves, GRACE, || drop(self.recorder.record()));
            reap(|_, _| ());
        }
        self.loans.drain(..).for_each(Loan::end);
        // Output that could not be kept, as on a full disk, is no answer.
        let flush = |file: &File| if elapsed < WORTH_A_FLUSH { Ok(()) } else { file.sync_data() };
        let kept = ending.and_then(|ending| {
            self.recorder.drain()?;
            self.recorder.files().try_for_each(flush).map(|()| ending)
        });
        let ending = kept.while_trying("write to", self.folder.0)?;
        let tail = self.recorder.tail();
        let outcome =
            self.folder.write(OUTCOME, &Outcome { ending, elapsed: Some(elapsed), tail })?;
        flush(&outcome).while_trying("write to", self.folder.0)
    }

    fn watch(&mut self) -> io::Result<Ending> {
        let Some(child) = self.child else { return Ok(Ending::Exited(127)) };
        let (mut alarm, bell) = io::pipe()?;
        rustix::io::ioctl_fionbio(&alarm, true)?;
        signal_hook::low_level::pipe::register(signal_hook::consts::SIGCHLD, bell)?;
        let mut last_output = self.started;
        loop {
            let _ = alarm.read(&mut [0; 64]);
            self.loans.iter_mut().for_each(Loan::synchronise_if_due);
            let mut exit_code = None;
            reap(|pid, code| exit_code = exit_code.or((pid == child).then_some(code)));
            if self.recorder.record()? {
                last_output = Instant::now();
            }
            if let Some(code) = exit_code {
                return Ok(Ending::Exited(code));
            } else if interrupt::requested() || self.is_unwanted() {
                return Ok(Ending::Interrupted);
            } else if self.started.elapsed() >= self.job.timeout {
                return Ok(Ending::TimedOut);
            } else if self.job.idle_timeout.is_some_and(|limit| last_output.elapsed() >= limit) {
                return Ok(Ending::Idle);
            }
            let pipes = self.recorder.pipes().chain([&alarm]);
            let mut ready: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
            let _ =
                rustix::event::poll(&mut ready, Some(&Timespec { tv_sec: 0, tv_nsec: 50_000_000 }));
        }
    }

    /// Once the folder is deleted, nobody could collect the job or stop it.
    fn is_unwanted(&self) -> bool {
        self.folder.path(STOP).exists() || !self.folder.path(JOB).exists()
    }
}

/// Starts the command in a process group of its own, or says on its stderr why not.
fn spawn(job: &CommandSpec, mark: &str, [stdout, mut stderr]: [PipeWriter; 2]) -> Option<i32> {
    let program = job.argv.first().cloned().unwrap_or_default();
    let outer_marks = std::env::var(MARK_VARIABLE).unwrap_or_default();
    let start = || -> io::Result<u32> {
        let stdin = job.stdin.as_ref().map(File::open).transpose()?;
        let mut command = Command::new(&program);
        command.args(job.argv.iter().skip(1)).current_dir(&job.cwd).process_group(0);
        command.env("PWD", &job.cwd).env(MARK_VARIABLE, format!("{outer_marks} {mark}").trim());
        command.stdin(stdin.map_or_else(Stdio::null, Stdio::from));
        Ok(command.stdout(stdout).stderr(stderr.try_clone()?).spawn()?.id())
    };
    let started = start().inspect_err(|cause| {
        let (program, cwd) = (program.display(), job.cwd.display());
        let _ = writeln!(stderr, "autoforge: could not run {program} in {cwd}: {cause}");
    });
    started.ok().map(u32::cast_signed)
}

/// Collects the children that have ended, with their exit codes. Says whether any are left.
fn reap(mut ended: impl FnMut(i32, i32)) -> bool {
    loop {
        match rustix::process::wait(WaitOptions::NOHANG) {
            Ok(Some((pid, status))) => {
                let by_signal = 128 + status.terminating_signal().unwrap_or_default();
                ended(pid.as_raw_nonzero().get(), status.exit_status().unwrap_or(by_signal));
            }
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Whoever started autoforge may be waiting for a pipe that it passed on to us to close.
fn close_inherited_files() {
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = entries.filter_map(|fd| fd.file_name().to_str()?.parse().ok()).collect();
    for fd in open.into_iter().filter(|&fd| fd > 2) {
        // SAFETY: all that Rust opens is close-on-exec, so nothing in this process owns the rest.
        unsafe {
            if libc::fcntl(fd, libc::F_GETFD) == 0 {
                libc::close(fd);
            }
        }
    }
}
