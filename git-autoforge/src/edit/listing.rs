//! Headers and numbered rows: what the tools print, and what an edit may then refer to.

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use super::state::State;
use super::text::Text;
use crate::model::text::{counted, shell_word};
use crate::model::{Error, Result};

/// The most rows that `read` or `edit` prints.
pub const MOST_ROWS: usize = 2000;
const WIDEST_ROW: usize = 2000;

/// The value of `--lines`: `A-B`, `A-` or `A`, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct LineRange {
    first: usize,
    last: usize,
}

impl LineRange {
    /// Returns the lines, counted from 0.
    pub(super) fn lines(self) -> Range<usize> {
        self.first - 1..self.last
    }
}

impl FromStr for LineRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let last = if last.is_empty() { Ok(usize::MAX) } else { last.trim().parse() };
        match (first.trim().parse(), last) {
            (Ok(first), Ok(last)) if (1..=last).contains(&first) => Ok(Self { first, last }),
            _ => Err(Error::usage("lines are given as FIRST-LAST, counted from 1, such as 10-40")),
        }
    }
}

/// The call that shows these lines, which are counted from 0.
pub fn read_command(path: &str, lines: Range<usize>) -> String {
    format!("`read {} --lines {}-{}`", shell_word(path), lines.start + 1, lines.end)
}

/// A file's path as the payload spells it, and as it is resolved.
pub struct Listed<'a> {
    /// The path for the header.
    pub path: &'a str,
    /// The resolved path, under which snapshots are kept.
    pub name: &'a Path,
    pub text: &'a Text,
}

/// The output of one call.
pub struct Listing {
    output: String,
    rows_left: usize,
    cuts_long_rows: bool,
}

impl Listing {
    pub fn new(most_rows: usize) -> Self {
        Self { output: String::new(), rows_left: most_rows, cuts_long_rows: true }
    }

    pub fn with_whole_rows(self) -> Self {
        Self { cuts_long_rows: false, ..self }
    }

    pub fn is_full(&self) -> bool {
        self.rows_left == 0
    }

    /// Prints a header and as many of the `wanted` rows as fit, and returns those that did not.
    /// The snapshot records as seen the rows printed whole, and the `known` ones.
    pub fn file<'w>(
        &mut self,
        state: &mut State,
        file: &Listed,
        wanted: &'w [usize],
        known: impl Iterator<Item = usize>,
    ) -> Result<&'w [usize]> {
        let (printed, left_out) = wanted.split_at(wanted.len().min(self.rows_left));
        self.rows_left -= printed.len();
        let (mut rows, mut whole, mut cut) = (String::new(), Vec::new(), Vec::new());
        for &line in printed {
            let row = file.text.lines().get(line);
            let end = row.char_indices().nth(WIDEST_ROW).filter(|_| self.cuts_long_rows);
            let _ = match end {
                Some((end, _)) => writeln!(rows, "{}:{}…", line + 1, &row[..end]),
                None => writeln!(rows, "{}:{row}", line + 1),
            };
            if end.is_some() { &mut cut } else { &mut whole }.push(line);
        }
        state.record(file.name, file.text.digest(), known)?;
        let tag = state.record(file.name, file.text.digest(), whole.into_iter())?;
        self.output.push_str(&header(file.path, &tag));
        self.output.push_str(&rows);
        if let (Some(&first), Some(&last)) = (cut.first(), cut.last()) {
            let (count, command) =
                (counted(cut.len(), "row"), read_command(file.path, first..last + 1));
            self.note(&format!("{count} cut at {WIDEST_ROW} characters; {command} shows all"));
        }
        Ok(left_out)
    }

    /// Says how to get the rows of a file that did not fit.
    pub fn note_left_out(&mut self, path: &str, left_out: &[usize]) {
        if let (Some(&first), Some(&last)) = (left_out.first(), left_out.last()) {
            let count = counted(left_out.len(), "more row");
            let command = read_command(path, first..(last + 1).min(first + MOST_ROWS));
            self.note(&format!(
                "{count} left out, up to line {}; continue with {command}",
                last + 1
            ));
        }
    }

    /// A line that is neither a header nor a row.
    pub fn note(&mut self, note: &str) {
        let _ = writeln!(self.output, "({note})");
    }

    pub fn finish(self) -> String {
        self.output
    }
}

pub fn header(path: &str, tag: &str) -> String {
    format!("[{path}#{tag}]\n")
}
