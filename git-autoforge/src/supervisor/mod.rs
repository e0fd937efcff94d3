//! Long commands, which keep running if autoforge is killed, but never past their time limit.
//!
//! A job runs under a second process of ours, detached from the terminal, which keeps its output
//! and its ending in a folder. Any process that knows the folder can follow, collect or stop it.

mod capture;
mod command_spec;
mod duties;
mod folder;
mod recorder;
mod serve;
mod tree;

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use folder::{DUTIES, Folder, JOB, LAUNCH, Launch, OUTCOME, Outcome, STDERR, STDOUT, STOP};
pub use serve::serve;

pub use self::capture::{Capture, Ending, OutputFile, Stream};
pub use self::command_spec::CommandSpec;
pub use self::duties::{Duties, Login};
use crate::model::{Error, IoContext, Result};
use crate::process::{Environment, interrupt};

const LINE_LIMIT: usize = 1 << 20;
/// Following is for progress, where only the latest lines matter.
const BACKLOG_LIMIT: u64 = 4 << 20;
/// How long a supervisor that was asked to stop may take; ending a tree takes far less.
const STOP_LIMIT: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub enum State {
    NeverStarted,
    Running,
    Finished(Capture),
    /// It was started and left no answer. The command may have run in part or in full.
    Dead,
}

pub fn state(dir: &Path) -> Result<State> {
    let folder = Folder(dir);
    let Some(_lock) = folder.read_lock()? else { return Ok(State::Running) };
    Ok(match folder.capture()? {
        Some(capture) => State::Finished(capture),
        None if folder.path(LAUNCH).exists() => State::Dead,
        None => State::NeverStarted,
    })
}

/// Stdout and stderr so far, in any state.
pub fn output(dir: &Path) -> (OutputFile, OutputFile) {
    Folder(dir).output()
}

/// Sets the duties for the next start of the job in `dir`.
pub fn assign(dir: &Path, duties: &Duties) -> Result<()> {
    Folder(dir).write(DUTIES, duties).map(drop)
}

/// Starts the job, unless it is running or has finished. After a dead supervisor it first ends
/// what that one left running, and the new output follows the old.
pub fn start(dir: &Path, job: &CommandSpec, environment: &Environment) -> Result<()> {
    let dir = &std::path::absolute(dir).while_trying("find", dir)?;
    let (folder, gh_config) = (Folder(dir), dir.join("gh-config"));
    let private = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&gh_config);
    private.while_trying("create", dir)?;
    let Some(lock) = folder.claim()? else { return Ok(()) };
    if folder.capture()?.is_some() {
        return Ok(());
    }
    end_leftovers(folder)?;
    folder.remove(STOP)?;
    folder.write(JOB, job)?;

    let program = own_program();
    let mut command = Command::new(&program);
    command.arg("supervise").arg(dir).current_dir("/").env_clear();
    command.env("GH_CONFIG_DIR", gh_config).envs(environment.variables());
    // The lock travels as stdin, so that it is held without a gap whenever either of us dies.
    command.stdin(lock).stdout(Stdio::piped()).stderr(Stdio::null());
    // SAFETY: the closure makes one system call and touches no memory of the parent's.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    let mut child = command.spawn().while_trying("run", &program)?;
    drop(command);

    let mut report = String::new();
    let _ = child.stdout.take().map(|mut pipe| pipe.read_to_string(&mut report));
    std::thread::spawn(move || child.wait());
    match report.as_str() {
        "" => Ok(()),
        error_text => Err(Error::unavailable(error_text)),
    }
}

/// Follows the job to its end, and stops it if we are interrupted. `None` is no answer: the
/// supervisor died, or never started.
pub fn wait(dir: &Path, mut on_output: impl FnMut(Stream, &str)) -> Result<Option<Capture>> {
    let (stdout, stderr) = output(dir);
    let mut followers =
        [(Stream::Stdout, stdout.follow(LINE_LIMIT)), (Stream::Stderr, stderr.follow(LINE_LIMIT))];
    let start = Instant::now();
    loop {
        if interrupt::requested() {
            stop(dir)?;
        }
        let state = state(dir)?;
        for (stream, lines) in &mut followers {
            let mut each = |line: &str| on_output(*stream, line);
            lines.catch_up(BACKLOG_LIMIT);
            lines.read_new(&mut each)?;
            if !matches!(state, State::Running) {
                lines.finish(&mut each);
            }
        }
        match state {
            State::Running => std::thread::sleep(pause_after(start.elapsed())),
            State::Finished(capture) => return Ok(Some(capture)),
            State::NeverStarted | State::Dead => return stop(dir).map(|()| None),
        }
    }
}

/// Ends every process of the job, in any state, and returns when they are gone.
pub fn stop(dir: &Path) -> Result<()> {
    let (folder, start) = (Folder(dir), Instant::now());
    loop {
        if let Some(_lock) = folder.read_lock()? {
            return if folder.capture()?.is_some() { Ok(()) } else { end_leftovers(folder) };
        }
        if start.elapsed() > STOP_LIMIT {
            let error = Error::unavailable(format!("the job in {} does not stop", dir.display()));
            return Err(match folder.read::<Launch>(LAUNCH)? {
                Some(launch) => error.with_next(format!("kill -9 {}", launch.supervisor)),
                None => error,
            });
        }
        // A full disk may refuse even an empty file; the job can be ended without its supervisor.
        if File::create(folder.path(STOP)).is_err() {
            end_leftovers(folder)?;
        }
        std::thread::sleep(pause_after(start.elapsed()));
    }
}

/// Discards an ending that turned out to be no answer, so that the job can be started again.
pub fn disregard_ending(dir: &Path) -> Result<()> {
    Folder(dir).remove(OUTCOME)
}

/// Removes all that a job printed, none of which is redacted. Its ending stays.
pub fn discard_output(dir: &Path) -> Result<()> {
    let folder = Folder(dir);
    if let Some(outcome) = folder.read(OUTCOME)? {
        let rewritten = folder.write(OUTCOME, &Outcome { tail: String::new(), ..outcome })?;
        rewritten.sync_data().while_trying("write to", dir)?;
    }
    folder.remove(STDOUT).and_then(|()| folder.remove(STDERR))
}

fn end_leftovers(folder: Folder) -> Result<()> {
    let tree = folder.read::<Launch>(LAUNCH)?.map(|launch| launch.tree);
    if tree.is_none_or(|tree| tree.end(None, Duration::ZERO, || ())) {
        return Ok(());
    }
    let place = folder.0.display();
    Err(Error::unavailable(format!("a process of the job in {place} cannot be killed")))
}

/// Quick commands are noticed quickly, and long ones cost few wake-ups.
fn pause_after(waited: Duration) -> Duration {
    (waited / 20).clamp(Duration::from_millis(1), Duration::from_millis(50))
}

fn own_program() -> PathBuf {
    // An upgrade during a long run unlinks our file, which Linux can still run by this name.
    std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or("/proc/self/exe".into())
}
