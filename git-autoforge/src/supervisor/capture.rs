//! What a job printed and how it ended. Output stays on disk, and is read in bounded pieces.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{IoContext, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// As a shell reports it: 128 plus a fatal signal, and 127 for what cannot be run.
    Exited(i32),
    TimedOut,
    Idle,
    Interrupted,
}

/// Nothing in a capture is redacted.
#[derive(Clone, Debug)]
pub struct Capture {
    pub ending: Ending,
    pub elapsed: Option<Duration>,
    pub stderr: OutputFile,
    /// The end of the latest run's two streams, in the order in which they arrived.
    pub tail: String,
}

/// One stream of a job, over all of its runs.
#[derive(Clone, Debug)]
pub struct OutputFile {
    path: PathBuf,
    last_run_start: u64,
}

impl OutputFile {
    pub(super) fn new(path: PathBuf, last_run_start: u64) -> Self {
        Self { path, last_run_start }
    }

    pub fn size(&self) -> u64 {
        self.path.metadata().map_or(0, |metadata| metadata.len())
    }

    pub fn head(&self, limit: usize) -> Result<String> {
        self.text_at(0, limit)
    }

    pub fn tail(&self, limit: usize) -> Result<String> {
        self.text_at(self.size().saturating_sub(limit as u64), limit)
    }

    pub fn last_run_tail(&self, limit: usize) -> Result<String> {
        self.text_at(self.size().saturating_sub(limit as u64).max(self.last_run_start), limit)
    }

    /// Every line of the latest run, each cut to `limit` bytes.
    pub fn last_run_lines(&self, limit: usize, mut each: impl FnMut(&str)) -> Result<()> {
        let mut lines = self.follow(limit);
        lines.read_new(&mut each)?;
        lines.finish(&mut each);
        Ok(())
    }

    pub(super) fn follow(&self, line_limit: usize) -> Lines<'_> {
        let position = self.last_run_start;
        Lines { file: self, position, line_limit, line: Vec::new(), start_was_skipped: false }
    }

    fn text_at(&self, position: u64, limit: usize) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes_at(position, limit)?).into_owned())
    }

    fn bytes_at(&self, position: u64, limit: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = File::open(&self.path).and_then(|mut file| {
            file.seek(SeekFrom::Start(position))?;
            file.take(limit as u64).read_to_end(&mut bytes)
        });
        match read {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(bytes),
            read => read.map(|_| bytes).while_trying("read", &self.path),
        }
    }
}

/// Reads a file that may still be growing, line by line.
pub(super) struct Lines<'a> {
    file: &'a OutputFile,
    position: u64,
    line_limit: usize,
    line: Vec<u8>,
    start_was_skipped: bool,
}

impl Lines<'_> {
    /// Leaves at most `backlog` bytes unread.
    pub fn catch_up(&mut self, backlog: u64) {
        let size = self.file.size();
        let earliest = size.saturating_sub(backlog);
        // A file shrinks when the supervisor cuts its middle out.
        if !(earliest..=size).contains(&self.position) {
            self.position = earliest;
            self.start_was_skipped = true;
        }
    }

    pub fn read_new(&mut self, each: &mut impl FnMut(&str)) -> Result<()> {
        // The end is fixed first, or a fast writer would keep us here for ever.
        let end = self.file.size();
        while self.position < end {
            let chunk = self.file.bytes_at(self.position, 256 << 10)?;
            if chunk.is_empty() {
                break;
            }
            self.position += chunk.len() as u64;
            let mut rest = chunk.as_slice();
            while let Some(newline) = memchr::memchr(b'\n', rest) {
                self.extend_line(&rest[..newline]);
                self.end_line(each);
                rest = &rest[newline + 1..];
            }
            self.extend_line(rest);
        }
        Ok(())
    }

    /// Gives out a last line that has no newline.
    pub fn finish(&mut self, each: &mut impl FnMut(&str)) {
        if !self.line.is_empty() {
            self.end_line(each);
        }
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        let room = self.line_limit - self.line.len();
        self.line.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    fn end_line(&mut self, each: &mut impl FnMut(&str)) {
        if !std::mem::take(&mut self.start_was_skipped) {
            each(String::from_utf8_lossy(&self.line).trim_end_matches('\r'));
        }
        self.line.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output_file(folder: &tempfile::TempDir, content: &str, last_run_start: u64) -> OutputFile {
        let path = folder.path().join("stdout");
        std::fs::write(&path, content).unwrap();
        OutputFile::new(path, last_run_start)
    }

    #[test]
    fn the_latest_run_is_read_apart_from_earlier_ones() {
        let folder = tempfile::tempdir().unwrap();
        let file = output_file(&folder, "old\nnew\r\nfar too long\nend", 4);
        let mut lines = Vec::new();
        file.last_run_lines(5, |line| lines.push(line.to_owned())).unwrap();
        assert_eq!(lines, ["new", "far t", "end"]);
        assert!(file.last_run_tail(100).unwrap().starts_with("new"));
        assert_eq!((file.head(3).unwrap(), file.tail(3).unwrap()), ("old".into(), "end".into()));
    }

    #[test]
    fn catching_up_never_gives_half_a_line() {
        let folder = tempfile::tempdir().unwrap();
        let file = output_file(&folder, "first\nsecond\nthird\n", 0);
        let (mut follower, mut lines) = (file.follow(100), Vec::new());
        follower.catch_up(9);
        follower.read_new(&mut |line| lines.push(line.to_owned())).unwrap();
        assert_eq!(lines, ["third"]);
    }
}
