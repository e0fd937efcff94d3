//! A job's folder, which is all that autoforge and a supervisor know of each other.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::tree::Tree;
use super::{Capture, Ending, OutputFile};
use crate::model::{IoContext, Result};

/// Locked from before the supervisor starts until it is gone.
const LOCK: &str = "lock";
pub const JOB: &str = "job.json";
/// The [`super::Duties`] of a job that runs in a sandbox.
pub const DUTIES: &str = "duties.json";
/// A [`Launch`], written before the command starts.
pub const LAUNCH: &str = "launch.json";
/// An [`Outcome`], written once nothing of the job is left running.
pub const OUTCOME: &str = "outcome.json";
/// Its presence asks the supervisor to stop the job.
pub const STOP: &str = "stop";
pub const STDOUT: &str = "stdout";
pub const STDERR: &str = "stderr";

#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub supervisor: u32,
    pub tree: Tree,
    /// Where this run's stdout and stderr begin.
    pub offsets: [u64; 2],
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub ending: Ending,
    /// An earlier release wrote none.
    pub elapsed: Option<Duration>,
    pub tail: String,
}

#[derive(Clone, Copy)]
pub struct Folder<'a>(pub &'a Path);

impl Folder<'_> {
    pub fn path(self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// The right to start a supervisor, unless one is running.
    pub fn claim(self) -> Result<Option<File>> {
        let path = self.path(LOCK);
        let file = File::options().create(true).append(true).read(true).open(&path);
        let file = file.while_trying("create", &path)?;
        while !taken(file.try_lock()).while_trying("lock", &path)? {
            // A reader holds a shared lock for a moment.
            if self.read_lock()?.is_none() {
                return Ok(None);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(Some(file))
    }

    /// Keeps any supervisor from starting, unless one is running.
    pub fn read_lock(self) -> Result<Option<ReadLock>> {
        let path = self.path(LOCK);
        let file = match File::open(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return Ok(Some(ReadLock(None)));
            }
            opened => opened.while_trying("open", &path)?,
        };
        let is_free = taken(file.try_lock_shared()).while_trying("lock", &path)?;
        Ok(is_free.then_some(ReadLock(Some(file))))
    }

    /// A record that a power cut damaged counts as missing.
    pub fn read<T: DeserializeOwned>(self, name: &str) -> Result<Option<T>> {
        let path = self.path(name);
        match std::fs::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            read => Ok(serde_json::from_slice(&read.while_trying("read", &path)?).ok()),
        }
    }

    /// Replaces a record in one step, and gives the file for those who want it flushed.
    pub fn write(self, name: &str, record: &impl Serialize) -> Result<File> {
        let (draft, path) = (self.draft(name), self.path(name));
        let write = || {
            let mut file = File::options().create(true).write(true).truncate(false).open(&draft)?;
            let text = serde_json::to_vec(record)?;
            file.write_all(&text)?;
            file.set_len(text.len() as u64)?;
            std::fs::rename(&draft, &path).map(|()| file)
        };
        write().while_trying("write", &path)
    }

    /// Reserves space for a record now, so that it can be written even if the disk fills up
    /// meanwhile.
    pub fn reserve(self, name: &str, size: usize) -> Result<()> {
        std::fs::write(self.draft(name), vec![b' '; size]).while_trying("write to", self.0)
    }

    fn draft(self, name: &str) -> PathBuf {
        self.path(name).with_added_extension("new")
    }

    pub fn remove(self, name: &str) -> Result<()> {
        match std::fs::remove_file(self.path(name)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.while_trying("remove", &self.path(name)),
        }
    }

    pub fn output(self) -> (OutputFile, OutputFile) {
        let launch = self.read::<Launch>(LAUNCH).ok().flatten();
        let [stdout, stderr] = launch.map_or([0, 0], |launch| launch.offsets);
        (OutputFile::new(self.path(STDOUT), stdout), OutputFile::new(self.path(STDERR), stderr))
    }

    pub fn capture(self) -> Result<Option<Capture>> {
        Ok(self.read(OUTCOME)?.map(|Outcome { ending, elapsed, tail }| {
            let (_, stderr) = self.output();
            Capture { ending, elapsed, stderr, tail }
        }))
    }
}

pub struct ReadLock(Option<File>);

impl Drop for ReadLock {
    fn drop(&mut self) {
        // Closing is not enough while another thread is between a fork and its exec.
        let _ = self.0.as_ref().map(File::unlock);
    }
}

fn taken(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}
