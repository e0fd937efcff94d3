//! Gives each job that runs at the same time a build cache of its own.
//!
//! Cargo tells two exports apart only by the times of their files, so two that shared one target
//! folder would get each other's verdicts.

use std::fs::{File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::model::{IoContext, Result};
use crate::state_dirs::StateDirs;
use crate::supervisor::{self, State};

/// Keep it until the job has started. From then on, the cache is taken while that job runs.
pub struct BuildCache {
    /// The value of `AUTOFORGE_CACHE`.
    pub path: PathBuf,
    /// Its name on a `validation.runner`.
    pub(super) name: String,
    /// The folder of the job that had it before.
    pub(super) last_job: PathBuf,
    _lock: File,
}

impl BuildCache {
    /// Takes the first cache that is free, for the job in `dir`.
    pub fn claim(state_dirs: &StateDirs, dir: &Path) -> Result<Self> {
        // Commands write the caches, so the records are kept beside them.
        let records = state_dirs.cache().with_added_extension("users");
        StateDirs::create(&records)?;
        let mut number = 0;
        loop {
            number += 1;
            let record = records.join(number.to_string());
            let lock = File::options().create(true).append(true).open(&record);
            let lock = lock.while_trying("open", &record)?;
            if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
                continue;
            }
            let last_job = std::fs::read(&record).while_trying("read", &record)?;
            let last_job = PathBuf::from(std::ffi::OsStr::from_bytes(&last_job));
            if last_job != dir
                && last_job.is_absolute()
                && matches!(supervisor::state(&last_job), Ok(State::Running))
            {
                continue;
            }
            std::fs::write(&record, dir.as_os_str().as_bytes()).while_trying("write", &record)?;
            let (mut path, mut name) = (state_dirs.cache(), state_dirs.runner_cache_name());
            if number > 1 {
                path.push(format!(".job-{number}"));
                StateDirs::create(&path)?;
                name += &format!(".{number}");
            }
            return Ok(Self { path, name, last_job, _lock: lock });
        }
    }
}
