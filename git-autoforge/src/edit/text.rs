//! A file's text with plain line endings, and the layout that restores its exact bytes.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use sha2::{Digest as _, Sha256};

use super::refusal::refuse;
use crate::model::Result;

const BOM: &str = "\u{feff}";

/// Lines that each end in LF. They are counted from 0.
pub struct Lines {
    body: String,
    /// The offset of each line, and then the length of the body. The size limit lets them fit a
    /// `u32`.
    starts: Vec<u32>,
}

impl Lines {
    pub fn new(mut body: String) -> Self {
        if !body.is_empty() && !body.ends_with('\n') {
            body.push('\n');
        }
        let ends = || memchr::memchr_iter(b'\n', body.as_bytes());
        let mut starts = Vec::with_capacity(ends().count() + 1);
        starts.push(0);
        starts.extend(ends().map(|end| end as u32 + 1));
        Self { body, starts }
    }

    pub fn body(&self) -> &str {
        &self.body
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The offset of a line, or for [`Self::count`] that of the end.
    pub fn start(&self, line: usize) -> usize {
        self.starts[line] as usize
    }

    pub fn span(&self, lines: Range<usize>) -> Range<usize> {
        self.start(lines.start)..self.start(lines.end)
    }

    /// A line without its ending.
    pub fn get(&self, line: usize) -> &str {
        &self.body[self.start(line)..self.start(line + 1) - 1]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.count()).map(|line| self.get(line))
    }

    /// The line that holds an offset.
    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= offset) - 1
    }
}

/// A file's byte order mark and line endings.
pub struct Layout {
    pub bom: bool,
    /// For each line, whether it ends in CRLF, or would if it were terminated.
    pub crlf: Vec<bool>,
    pub final_newline: bool,
}

pub struct Text {
    lines: Lines,
    layout: Layout,
    /// The file's content, where a BOM or a CRLF makes that differ from the lines.
    stored: Option<String>,
    digest: OnceCell<String>,
}

impl Text {
    /// Refuses a file that is binary or not UTF-8, naming it as `path`.
    pub fn decode(bytes: Vec<u8>, path: &str) -> Result<Self> {
        let remedy = "these tools handle UTF-8 text only; use another tool for this file";
        if is_binary(&bytes) {
            return Err(refuse(format!("{path} is binary (it has a NUL byte) or UTF-16"), remedy));
        }
        let text = String::from_utf8(bytes);
        text.map(Self::new).map_err(|_| refuse(format!("{path} is not UTF-8"), remedy))
    }

    pub fn new(content: String) -> Self {
        let bom = content.starts_with(BOM);
        let rest = content.strip_prefix(BOM).unwrap_or(&content);
        let final_newline = rest.is_empty() || rest.ends_with('\n');
        let (lines, crlf, stored) = if bom || has_cr(rest) {
            let mut crlf: Vec<_> =
                rest.split_inclusive('\n').map(|line| line.ends_with("\r\n")).collect();
            if let (false, [.., previous, last]) = (final_newline, &mut crlf[..]) {
                *last = *previous;
            }
            (Lines::new(rest.replace("\r\n", "\n")), crlf, Some(content))
        } else {
            let lines = Lines::new(content);
            let crlf = vec![false; lines.count()];
            (lines, crlf, None)
        };
        Self { lines, layout: Layout { bom, crlf, final_newline }, stored, digest: OnceCell::new() }
    }

    pub fn assemble(body: String, mut layout: Layout) -> Self {
        let lines = Lines::new(body);
        // An empty last line is nothing but its ending, so it cannot go without one.
        layout.final_newline |= lines.count() == 0 || lines.get(lines.count() - 1).is_empty();
        let stored = (layout.bom || layout.crlf.contains(&true)).then(|| {
            let mut stored = String::with_capacity(lines.body.len() + lines.count() + BOM.len());
            stored.push_str(if layout.bom { BOM } else { "" });
            for (index, (line, &crlf)) in lines.iter().zip(&layout.crlf).enumerate() {
                stored.push_str(line);
                if layout.final_newline || index + 1 < lines.count() {
                    stored.push_str(if crlf { "\r\n" } else { "\n" });
                }
            }
            stored
        });
        Self { lines, layout, stored, digest: OnceCell::new() }
    }

    pub fn lines(&self) -> &Lines {
        &self.lines
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The lines' body, less a final newline that the file does not have.
    pub fn visible(&self) -> &str {
        let body = self.lines.body();
        &body[..body.len() - usize::from(!self.layout.final_newline)]
    }

    pub fn bytes(&self) -> &[u8] {
        self.stored.as_deref().unwrap_or_else(|| self.visible()).as_bytes()
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| digest(self.bytes()))
    }
}

/// SHA-256, in hex.
pub fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, bytes).is_some()
}

fn has_cr(text: &str) -> bool {
    memchr::memchr(b'\r', text.as_bytes()).is_some()
}

/// Removes the BOM from a payload's text and turns CRLF into LF, as in [`Lines`].
pub fn normalized(text: &str) -> Cow<'_, str> {
    let text = text.strip_prefix(BOM).unwrap_or(text);
    if has_cr(text) { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// The spaces and tabs that a line starts with.
pub fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}
