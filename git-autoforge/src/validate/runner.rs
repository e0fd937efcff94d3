//! `validation.runner`: a prefix such as `ssh buildbox` that runs a command somewhere else.
//!
//! Only the word `sh` is added to the prefix and all else goes on stdin, because ssh passes its
//! arguments through one more shell and `docker exec` does not.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use crate::git::checkout;
use crate::model::text::shell_word;
use crate::model::{IoContext, Result};
use crate::process::Environment;

/// Begins the line that gives the command's exit status. The runner's own status cannot: ssh
/// exits with 255 both when the command did and when the connection broke.
pub const ANSWER: &str = "autoforge: on the runner the exit status was ";

const SCRIPT: &str = include_str!("runner.sh");
/// More than any shell reads ahead of the command it is running.
const PADDING: usize = 16 << 10;
/// In a run's folder: the prefix that it was started with, and the runner's stdin.
const PREFIX_FILE: &str = "runner";
const PAYLOAD_FILE: &str = "parcel";

/// Packs the export, and gives the local command with the file for its stdin.
pub fn prepare(
    dir: &Path,
    prefix: &str,
    export: &Path,
    cache: &str,
    argv: &[String],
) -> Result<(Vec<OsString>, PathBuf)> {
    let payload = dir.join(PAYLOAD_FILE);
    write_payload(&payload, export, cache, argv).while_trying("write", &payload)?;
    std::fs::write(dir.join(PREFIX_FILE), prefix).while_trying("write to", dir)?;
    // The sleeper holds stdin open, so that its end tells the other machine that we have exited.
    let pipeline = format!("{{ cat; sleep 2147483647 & }} | {} sh", prefix.trim());
    Ok((["sh", "-c", &pipeline].map(OsString::from).into(), payload))
}

/// The runner is the user's own program, and needs their ssh agent to connect.
pub fn environment(named: &[String]) -> Environment {
    Environment::scrubbed(&[named, &["SSH_AUTH_SOCK".into()]].concat())
}

/// Cleans up after a run, and gives the prefix it went through, if any.
pub fn finish(dir: &Path) -> Option<String> {
    let _ = std::fs::remove_file(dir.join(PAYLOAD_FILE));
    std::fs::read_to_string(dir.join(PREFIX_FILE)).ok()
}

/// Before a new run in the same folder, which may be a local one.
pub fn forget(dir: &Path) -> Result<()> {
    checkout::remove(&dir.join(PREFIX_FILE))
}

/// The command's exit status, if the runner reported it.
pub fn exit_code(runner_code: i32, stderr: &str) -> Option<i32> {
    let answer = stderr.lines().rev().find_map(|line| line.strip_prefix(ANSWER));
    answer.filter(|_| runner_code == 0)?.trim().parse().ok()
}

fn write_payload(path: &Path, export: &Path, cache: &str, argv: &[String]) -> io::Result<()> {
    let words = [cache, ANSWER].into_iter().chain(argv.iter().map(String::as_str));
    let words = words.map(shell_word).collect::<Vec<_>>().join(" ");
    // Of one length whatever the size, which is known only at the end.
    let header = |size: u64| format!("{SCRIPT}main {size:<20} {words}\n{}\n", "#".repeat(PADDING));

    let mut file = BufWriter::new(File::create(path)?);
    file.write_all(header(0).as_bytes())?;
    let mut archive = tar::Builder::new(file);
    archive.follow_symlinks(false);
    archive.sparse(false);
    archive.append_dir_all(".", export)?;
    let mut file = archive.into_inner()?;
    let size = file.stream_position()? - header(0).len() as u64;
    file.rewind()?;
    file.write_all(header(size).as_bytes())?;
    file.flush()
}
