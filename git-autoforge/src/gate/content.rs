//! Finds the secrets in a file of any size and encoding, with their lines.

use std::collections::HashSet;
use std::io::{self, Read};
use std::ops::Range;

use memchr::memchr_iter;

use super::secrets::{LONGEST_SECRET, Scanner, SecretFile};
use super::violation::{Position, fingerprint};
use super::{Violation, ViolationKind, marks};

/// How much of a stream is searched at a time.
const WINDOW: usize = 1 << 20;
/// How far windows overlap: the longest secret, at four bytes a character.
const MARGIN: usize = 4 * LONGEST_SECRET;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub rule: String,
    pub region: Range<Position>,
    pub fingerprint: String,
    /// Its first few characters, enough to find it by.
    pub preview: String,
    pub is_encoded: bool,
    /// An allow mark applies to it.
    pub marked: bool,
}

impl Secret {
    pub fn finding(&self, remedy: &'static str) -> Violation {
        let encoding = if self.is_encoded { " in base 64" } else { "" };
        Violation {
            kind: ViolationKind::Secret,
            rule: self.rule.clone(),
            commit: None,
            path: None,
            line: Some(self.region.start.line),
            fingerprint: self.fingerprint.clone(),
            problem: format!("a credential{encoding} ({}, {}…)", self.rule, self.preview),
            remedy,
            already_on: None,
            region: Some(self.region.clone()),
        }
    }
}

pub fn secrets_in(scanner: &Scanner, bytes: &[u8]) -> Vec<Secret> {
    secrets_in_file(scanner, bytes, None)
}

pub fn secrets_in_file(scanner: &Scanner, bytes: &[u8], file: Option<SecretFile>) -> Vec<Secret> {
    let mut search = Search::new(scanner, bytes, file);
    search.window(bytes, 0..bytes.len());
    search.found
}

pub fn secrets_in_stream(
    scanner: &Scanner,
    stream: &mut dyn Read,
    file: Option<SecretFile>,
) -> io::Result<Vec<Secret>> {
    let mut bytes = Vec::new();
    let mut fill = |bytes: &mut Vec<u8>| {
        let wanted = MARGIN + WINDOW + MARGIN - bytes.len();
        stream.take(wanted as u64).read_to_end(bytes).map(|read| read == wanted)
    };
    let mut more = fill(&mut bytes)?;
    let mut search = Search::new(scanner, &bytes, file);
    let mut start = 0;
    while more {
        search.window(&bytes, start..MARGIN + WINDOW);
        search.start = search.start.after(&search.to_single_bytes(&bytes[..WINDOW]));
        bytes.drain(..WINDOW);
        start = MARGIN;
        more = fill(&mut bytes)?;
    }
    search.window(&bytes, start..bytes.len());
    Ok(search.found)
}

struct Search<'a> {
    scanner: &'a Scanner,
    file: Option<SecretFile>,
    /// How to read a pair of bytes, where a byte order mark says that the file is UTF-16.
    utf16: Option<fn([u8; 2]) -> u16>,
    /// Where the current window begins.
    start: Position,
    found: Vec<Secret>,
    seen: HashSet<(String, usize)>,
}

impl<'a> Search<'a> {
    fn new(scanner: &'a Scanner, start: &[u8], file: Option<SecretFile>) -> Self {
        let utf16: Option<fn([u8; 2]) -> u16> = match start {
            [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
            [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
            _ => None,
        };
        Self {
            scanner,
            file,
            utf16,
            start: Position::START,
            found: Vec::new(),
            seen: HashSet::new(),
        }
    }

    /// One byte for each character. Only ASCII matters to a credential.
    fn to_single_bytes<'b>(&self, bytes: &'b [u8]) -> std::borrow::Cow<'b, [u8]> {
        let Some(unit) = self.utf16 else { return bytes.into() };
        bytes.as_chunks().0.iter().map(|&pair| unit(pair).min(0xff) as u8).collect()
    }

    /// Takes the secrets that start within `own`. The bytes are always searched as they are too,
    /// since tools append text of one encoding to a file of another.
    fn window(&mut self, bytes: &[u8], own: Range<usize>) {
        if self.utf16.is_some() {
            self.search(&self.to_single_bytes(bytes), own.start / 2..own.end / 2);
        }
        self.search(bytes, own.clone());
        if has_wide_text(bytes) {
            let kept = |end: usize| end - memchr_iter(0, &bytes[..end]).count();
            let stripped: Vec<_> = bytes.iter().copied().filter(|&b| b != 0).collect();
            let known: HashSet<_> = self.found.iter().map(|s| s.fingerprint.clone()).collect();
            let before = self.found.len();
            self.search(&stripped, kept(own.start)..kept(own.end));
            let extra = self.found.split_off(before);
            self.found.extend(extra.into_iter().filter(|s| !known.contains(&s.fingerprint)));
        }
    }

    fn search(&mut self, text: &[u8], own: Range<usize>) {
        let (mut start, mut counted) = (self.start, 0);
        for hit in self
            .scanner
            .find(text, self.file)
            .into_iter()
            .filter(|hit| own.contains(&hit.span.start))
        {
            start = start.after(&text[counted..hit.span.start]);
            counted = hit.span.start;
            let fingerprint = fingerprint(&hit.identity(text));
            if self.seen.insert((fingerprint.clone(), start.line)) {
                let shown = &text[hit.span.start..][..(hit.span.len() / 6).min(6)];
                self.found.push(Secret {
                    rule: hit.rule.to_owned(),
                    region: start..start.after(&text[hit.span.clone()]),
                    fingerprint,
                    preview: shown.escape_ascii().to_string(),
                    is_encoded: hit.is_encoded(),
                    marked: marks::is_marked(text, &hit.span),
                });
            }
        }
    }
}

/// Whether some stretch looks like ASCII in UTF-16 or UTF-32.
fn has_wide_text(bytes: &[u8]) -> bool {
    let is_wide = |stretch: &[u8], width: usize| {
        stretch.chunks(width).all(|unit| {
            unit[..width - 1].iter().all(|&b| b == 0) && unit[width - 1].is_ascii_graphic()
        })
    };
    memchr_iter(0, bytes).any(|at| {
        [2, 4].into_iter().any(|w| bytes.get(at..at + 8 * w).is_some_and(|run| is_wide(run, w)))
    })
}
