//! The four tools, as the command line and the MCP server both call them.

use std::io::Read;
use std::path::Path;

use super::disk::{Content, EntryKind, LastLink, Transaction, Worktree};
use super::grep::{self, Hits};
use super::listing::{LineRange, Listed, Listing, MOST_ROWS, header, read_command};
use super::plan::{Plan, expect_file};
use super::refusal::{SIZE_LIMIT, failed, refuse, too_large};
use super::state::State;
use super::text::{Text, digest, normalized};
use super::{Format, formats};
use crate::model::text::counted;
use crate::model::{Error, Result};

/// Each call holds the worktree's lock, and returns the text to show.
pub struct Tools {
    worktree: Worktree,
}

impl Tools {
    /// Opens the worktree that contains `folder`. Paths are relative to that folder.
    pub fn around(folder: &Path) -> Result<Self> {
        Ok(Self { worktree: Worktree::around(folder)? })
    }

    /// Opens the worktree whose top is this folder. It never looks for one further up.
    pub fn rooted_at(folder: &Path) -> Result<Self> {
        let worktree = Worktree::around(folder)?;
        if !worktree.is_at_root() {
            return Err(Error::usage(format!("{} is not the top of a worktree", folder.display()))
                .with_next(format!("name {} instead", worktree.root().display())));
        }
        Ok(Self { worktree })
    }

    pub fn read(&self, path: &str, range: Option<LineRange>) -> Result<String> {
        let mut state = State::lock(&self.worktree)?;
        let (name, kind) = self.worktree.resolve(path, LastLink::Target)?;
        expect_file(&kind, path)?;
        let text = Text::decode(self.worktree.read(&name, path)?.0, path)?;
        let count = text.lines().count();
        let (lines, mut listing) = match range {
            Some(range) => (range.lines(), Listing::new(MOST_ROWS).with_whole_rows()),
            None => (0..count, Listing::new(MOST_ROWS)),
        };
        if lines.start >= count.max(1) {
            return Err(refuse(
                format!("{path} has {}, so no line {}", counted(count, "line"), lines.start + 1),
                format!(
                    "see its end with {}",
                    read_command(path, count.saturating_sub(20)..count.max(1))
                ),
            ));
        }
        let wanted: Vec<_> = (lines.start..lines.end.min(count)).collect();
        let file = Listed { path, name: &name, text: &text };
        let left_out = listing.file(&mut state, &file, &wanted, std::iter::empty())?;
        listing.note_left_out(path, left_out);
        state.save()?;
        Ok(listing.finish())
    }

    pub fn grep(&self, pattern: &str, paths: &[String]) -> Result<Hits> {
        grep::search(&self.worktree, pattern, paths)
    }

    pub fn write(&self, path: &str, content: &[u8]) -> Result<String> {
        if content.len() > SIZE_LIMIT {
            return Err(too_large(format!("the content for {path}")));
        }
        let mut state = State::lock(&self.worktree)?;
        let files = self.worktree.files();
        let (name, kind) = self.worktree.resolve(path, LastLink::Target)?;
        let mut attributes = None;
        if kind != EntryKind::Absent {
            expect_file(&kind, path)?;
            let metadata = files.metadata(&name).map_err(|cause| failed("write", path, &cause))?;
            attributes = Some((&metadata).into());
        }
        let lines = content.split_inclusive(|&byte| byte == b'\n').count();
        let tag = state.record(&name, &digest(content), 0..lines)?;
        let mut transaction = Transaction::new();
        transaction.set(
            files,
            name,
            kind != EntryKind::Absent,
            Content::File(content.into(), attributes),
        );
        state.save_in(&mut transaction);
        transaction.commit()?;
        Ok(header(path, &tag))
    }

    pub fn edit(&self, format: Format, payload: &[u8]) -> Result<String> {
        if payload.len() > SIZE_LIMIT {
            return Err(too_large("the payload"));
        }
        let payload = str::from_utf8(payload).map_err(|error| {
            let line = memchr::memchr_iter(b'\n', &payload[..error.valid_up_to()]).count() + 1;
            refuse(format!("payload line {line} is not UTF-8"), "send the payload as UTF-8")
        })?;
        if format != Format::Replace && !payload.contains('\n') && payload.contains('\r') {
            return Err(refuse("the payload's lines end in a bare CR", "end them in LF or CRLF"));
        }
        let mut plan = Plan::new(&self.worktree)?;
        formats::plan(format, &normalized(payload), &mut plan)?;
        plan.commit()
    }
}

/// Reads the whole input, but stops once it is over the size limit.
pub fn read_payload(input: impl Read) -> Result<Vec<u8>> {
    let mut payload = Vec::new();
    let read = input.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut payload);
    if read.map_err(|cause| failed("read", "stdin", &cause))? > SIZE_LIMIT {
        return Err(too_large("the payload"));
    }
    Ok(payload)
}
