//! A running `git cat-file --batch`.

use std::io::{self, BufRead, Read, Write};

use super::{Kind, ObjectId};
use crate::git::Repo;
use crate::model::Result;
use crate::process::Coprocess;

pub struct Batch(Coprocess);

impl Batch {
    pub fn start(repo: &Repo, may_fetch: bool) -> Result<Self> {
        // By default git holds up to 512 MiB of a blob in memory, and maps whole packs.
        let mut git = repo
            .git(["-c", "core.bigFileThreshold=1m", "-c", "core.packedGitWindowSize=8m"])
            .args(["-c", "core.packedGitLimit=32m", "cat-file", "--batch"]);
        if !may_fetch {
            // An older git knows only the second, which allows no transport at all.
            git = git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        }
        git.spawn().map(Self)
    }

    pub fn ask<T>(
        &mut self,
        id: ObjectId,
        read: impl FnOnce(Kind, &mut dyn Read) -> io::Result<T>,
    ) -> io::Result<T> {
        self.0.stdin.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.0.stdout.read_line(&mut header)?;
        let damaged = || io::Error::other("it is missing or damaged");
        let (kind, size) = parse_header(&header).ok_or_else(damaged)?;
        let mut content = self.0.stdout.by_ref().take(size);
        let seen = read(kind, &mut content)?;
        io::copy(&mut content, &mut io::sink())?;
        // The closing newline comes only if git got to the end of the object.
        self.0.stdout.read_exact(&mut [0]).map_err(|_| damaged())?;
        Ok(seen)
    }
}

fn parse_header(header: &str) -> Option<(Kind, u64)> {
    let mut fields = header.split_ascii_whitespace().skip(1);
    Some((Kind::from_bytes(fields.next()?.as_bytes()).ok()?, fields.next()?.parse().ok()?))
}
