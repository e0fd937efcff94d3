//! Copies a job's two pipes to two files. The command is not given the files themselves, because
//! `echo > /dev/stderr` would empty them.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::folder::{Folder, STDERR, STDOUT};

const TAIL_LIMIT: usize = 32 << 10;
/// One run's share of the disk, for each stream: a command that prints in a loop would fill any
/// disk before its time-out.
const STREAM_LIMIT: u64 = 128 << 20;
/// What stays of each end when a stream reaches its limit.
const KEPT_END: u64 = 8 << 20;
const GAP: &[u8] = b"\n[autoforge: too much output; some is left out here]\n";

pub struct Recorder {
    tracks: [Track; 2],
    buffer: Vec<u8>,
    tail: VecDeque<u8>,
}

struct Track {
    pipe: Option<PipeReader>,
    file: File,
    run_start: u64,
    length: u64,
}

impl Recorder {
    /// Also gives the ends for the command's stdout and stderr.
    pub fn open(folder: Folder) -> io::Result<(Self, [PipeWriter; 2])> {
        let (stdout, stdout_end) = Track::open(&folder.path(STDOUT))?;
        let (stderr, stderr_end) = Track::open(&folder.path(STDERR))?;
        let (tracks, buffer) = ([stdout, stderr], vec![0; 64 << 10]);
        Ok((Self { tracks, buffer, tail: VecDeque::new() }, [stdout_end, stderr_end]))
    }

    /// Where this run begins in each file.
    pub fn offsets(&self) -> [u64; 2] {
        self.tracks.each_ref().map(|track| track.run_start)
    }

    pub fn pipes(&self) -> impl Iterator<Item = &PipeReader> {
        self.tracks.iter().flat_map(|track| &track.pipe)
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.tracks.iter().map(|track| &track.file)
    }

    /// The end of both streams, in the order of arrival.
    pub fn tail(&mut self) -> String {
        String::from_utf8_lossy(self.tail.make_contiguous()).into_owned()
    }

    /// Takes one piece from each pipe, and says whether there was any.
    pub fn record(&mut self) -> io::Result<bool> {
        let mut any = false;
        for track in &mut self.tracks {
            match track.pipe.as_mut().map(|pipe| pipe.read(&mut self.buffer)) {
                Some(Ok(0)) => track.pipe = None,
                Some(Ok(length)) => {
                    any = true;
                    track.append(&self.buffer[..length])?;
                    self.tail.extend(&self.buffer[..length]);
                    self.tail.drain(..self.tail.len().saturating_sub(TAIL_LIMIT));
                }
                Some(Err(_)) | None => {}
            }
        }
        Ok(any)
    }

    /// Takes what the pipes still hold, but no more: a process that we cannot kill may keep
    /// writing.
    pub fn drain(&mut self) -> io::Result<()> {
        for _ in 0..64 {
            if !self.record()? {
                break;
            }
        }
        Ok(())
    }
}

impl Track {
    /// A new run follows the earlier ones, on a line of its own.
    fn open(path: &Path) -> io::Result<(Self, PipeWriter)> {
        let mut file = File::options().create(true).append(true).read(true).open(path)?;
        let mut last = [b'\n'];
        if file.seek(SeekFrom::End(-1)).is_ok() {
            file.read_exact(&mut last)?;
        }
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        let length = file.metadata()?.len();
        let (pipe, other_end) = io::pipe()?;
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok((Self { pipe: Some(pipe), file, run_start: length, length }, other_end))
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.length - self.run_start >= STREAM_LIMIT {
            let mut end = vec![0; KEPT_END as usize];
            self.file.read_exact_at(&mut end, self.length - KEPT_END)?;
            self.length = self.run_start + KEPT_END;
            self.file.set_len(self.length)?;
            self.append(GAP)?;
            self.append(&end)?;
        }
        self.length += bytes.len() as u64;
        self.file.write_all(bytes)
    }
}
