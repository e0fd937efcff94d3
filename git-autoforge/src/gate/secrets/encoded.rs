//! Finds text that is encoded in base 64, at any offset, and decodes it for the other rules.
//!
//! Most long runs of base 64 characters are names, paths, hashes or images. Encoded ASCII can be
//! recognised without decoding, because the top bit of each byte is zero, so only that is decoded.

use std::ops::Range;

use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig};

use super::{run_end, run_start};

/// How many characters in a row must encode ASCII. By chance, one place in 400,000 does.
const SHORTEST: usize = 24;
/// Encoders wrap their lines at 60 characters or more.
const SHORTEST_WRAPPED_LINE: usize = 60;
const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// For each character, bit N says that it can be character N of encoded ASCII.
const POSITIONS: [u32; 256] = {
    let mut table = [0; 256];
    let mut value = 0;
    while value < 64 {
        let first = (value >= 2 && value < 32) as u32;
        let (second, third) = ((value & 8 == 0) as u32, (value & 2 == 0) as u32);
        table[ALPHABET[value] as usize] = (first | second << 1 | third << 2 | 8) * 0x11_1111;
        value += 1;
    }
    (table[b'-' as usize], table[b'_' as usize]) = (table[b'+' as usize], table[b'/' as usize]);
    table
};

pub struct Decoded<'a> {
    pub bytes: Vec<u8>,
    /// For each encoded line, how many characters come before it, and its place in the text.
    lines: &'a [(usize, Range<usize>)],
    /// The characters before the first whole group of four.
    skipped: usize,
}

impl Decoded<'_> {
    /// The part of the text that encodes these decoded bytes.
    pub fn source_of(&self, span: &Range<usize>) -> Range<usize> {
        let place = |character: usize| {
            let index = self.skipped + character;
            let (before, line) = &self.lines[self.lines.partition_point(|it| it.0 <= index) - 1];
            line.start + index - before
        };
        place(span.start * 4 / 3)..place((span.end * 4).div_ceil(3) - 1) + 1
    }
}

/// Decodes each run of base 64 that holds some text.
pub fn each(text: &[u8], mut found: impl FnMut(&Decoded<'_>)) {
    let (mut from, mut lines) = (0, Vec::new());
    while let Some(inside) = next_run(text, from) {
        let start = run_start(text, inside, inside - from, is_digit);
        let mut line = start..run_end(text, inside, is_digit);
        lines.clear();
        lines.push((0, line.clone()));
        let mut length = line.len();
        while let Some(next) = wrapped_line_after(text, &line) {
            lines.push((length, next.clone()));
            length += next.len();
            line = next;
        }
        from = line.end;
        if length < SHORTEST {
            continue;
        }
        let digits = || lines.iter().flat_map(|(_, line)| &text[line.clone()]).copied();
        let offsets = offsets_of_text(digits());
        for skipped in (0..4).filter(|&offset| offsets[offset]) {
            if let Some(bytes) = decode(digits().skip(skipped)) {
                found(&Decoded { bytes, lines: &lines, skipped });
            }
        }
    }
}

/// What a whole value encodes, if that is printable ASCII.
pub fn as_text(value: &[u8]) -> Option<Vec<u8>> {
    let mut text = LENIENT.decode(value).ok().filter(|_| value.len().is_multiple_of(4))?;
    // `echo` without `-n` adds one.
    text.pop_if(|last| *last == b'\n');
    text.iter().all(|b| (b' '..=b'~').contains(b)).then_some(text)
}

/// A place inside the next long run. The test has no branches, so it compiles to vector code.
fn next_run(text: &[u8], from: usize) -> Option<usize> {
    let mut at = from;
    loop {
        let block: &[u8; 16] = text.get(at..)?.first_chunk()?;
        // Paths and names in lower case are the most common runs, and encoded text has capitals.
        let has_capital = || block.iter().fold(false, |any, b| any | b.is_ascii_uppercase());
        if block.iter().fold(true, |all, &b| all & is_digit_without_table(b)) && has_capital() {
            return Some(at);
        }
        at += SHORTEST - block.len();
    }
}

fn wrapped_line_after(text: &[u8], line: &Range<usize>) -> Option<Range<usize>> {
    let gap = match text[line.end..] {
        _ if line.len() < SHORTEST_WRAPPED_LINE => return None,
        [b'\n', ..] => 1,
        [b'\r', b'\n', ..] | [b'\\', b'n' | b'\n', ..] => 2,
        _ => return None,
    };
    let start = run_end(text, line.end + gap, |b| b == b' ' || b == b'\t');
    let end = run_end(text, start, is_digit);
    // The next setting's name is followed by its value.
    let after = text.get(run_end(text, end, |b| b == b'='));
    let is_whole = after.is_none_or(|b| b"\r\n\"'`\\<".contains(b));
    (end > start && is_whole).then_some(start..end)
}

/// For each of the four offsets, whether some part decodes to text from there.
fn offsets_of_text(digits: impl Iterator<Item = u8>) -> [bool; 4] {
    let (mut offsets, mut matched) = ([false; 4], 0_u32);
    digits.enumerate().for_each(|(index, digit)| {
        matched = (matched << 1 | 1) & POSITIONS[usize::from(digit)];
        if matched >> (SHORTEST - 1) != 0 {
            offsets[(index + 1) % 4] = true;
        }
    });
    offsets
}

fn decode(digits: impl Iterator<Item = u8>) -> Option<Vec<u8>> {
    let standard = |digit| match digit {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    };
    let mut digits: Vec<_> = digits.map(standard).collect();
    // One character alone is less than a byte.
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    LENIENT.decode(digits).ok()
}

/// Of the standard or the URL-safe alphabet.
fn is_digit(byte: u8) -> bool {
    POSITIONS[usize::from(byte)] != 0
}

fn is_digit_without_table(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'/') < 11)
        | (byte == b'+')
        | (byte == b'-')
        | (byte == b'_')
}
