//! The lock that lets one process at a time work on a task, and this clone's identity.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{Flock, FlockType, Pid, fcntl_getlk};

use crate::git::Repo;
use crate::journal::Holder;
use crate::model::{Error, IoContext, Result, TaskId};

const FOLDER: &str = "autoforge";

/// A POSIX record lock: it dies with its process, no child inherits it, and the kernel can say who
/// has it. It is also dropped when the process closes any handle on the file, so a process that
/// holds it must not open the file again.
pub struct TaskLock {
    _file: File,
}

impl TaskLock {
    /// Takes the lock, or fails at once with exit 3 and the holder's name.
    pub fn take(repo: &Repo, task: &TaskId) -> Result<Self> {
        Self::try_take(repo, task)?.map_err(|holder| {
            let who = holder.map_or("another process".into(), |pid| {
                format!("process {}", pid.as_raw_nonzero())
            });
            Error::paused(format!("{task} is being worked on by another autoforge, {who}"))
                .with_next(format!("git autoforge status {task}"))
        })
    }

    /// The lock, or else the process that has it, where that can be seen from here.
    pub fn try_take(repo: &Repo, task: &TaskId) -> Result<Result<Self, Option<Pid>>> {
        let path = own_folder(repo)?.join(lock_name(task));
        let file =
            File::options().create(true).append(true).open(&path).while_trying("open", &path)?;
        match fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
            Ok(()) => {
                repo.clear_stale_locks(&super::notes::ref_name(task));
                repo.clear_stale_locks(&super::notes::pin_folder(task));
                Ok(Ok(Self { _file: file }))
            }
            Err(Errno::AGAIN | Errno::ACCESS) => Ok(Err(holder_of(&file))),
            Err(cause) => Err(std::io::Error::from(cause)).while_trying("lock", &path),
        }
    }
}

/// The process that is working on a task, for one that does not itself hold any task's lock.
pub fn lock_holder(repo: &Repo, task: &TaskId) -> Option<Pid> {
    let file = File::open(repo.common_dir().join(FOLDER).join(lock_name(task))).ok()?;
    holder_of(&file)
}

fn lock_name(task: &TaskId) -> String {
    format!("{task}.lock")
}

fn holder_of(file: &File) -> Option<Pid> {
    fcntl_getlk(file, &Flock::from(FlockType::WriteLock)).ok()??.pid
}

/// This clone, under an id that it is given the first time it is asked.
pub fn this_clone(repo: &Repo) -> Result<Holder> {
    let folder = own_folder(repo)?;
    let path = folder.join("clone-id");
    if !path.exists() {
        let mut draft =
            tempfile::NamedTempFile::new_in(&folder).while_trying("write in", &folder)?;
        let id = getrandom::u64().map_err(Error::unavailable)?;
        writeln!(draft, "{id:016x}")
            .and_then(|()| draft.as_file().sync_all())
            .while_trying("write", &path)?;
        // Of two processes that get here together, the first one's id is kept.
        let _ = draft.persist_noclobber(&path);
    }
    let id = std::fs::read_to_string(&path).while_trying("read", &path)?.trim().to_owned();
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let person = repo.config_value("user.name")?.unwrap_or_else(|| "someone".into());
    Ok(Holder { id, name: format!("{person} on {host}"), login: None })
}

fn own_folder(repo: &Repo) -> Result<PathBuf> {
    let folder = repo.common_dir().join(FOLDER);
    std::fs::create_dir_all(&folder).while_trying("create", &folder)?;
    Ok(folder)
}
