//! Private keys in PEM, OpenSSH, PGP and PuTTY form, also when quoted, escaped or indented.

use std::ops::Range;

use memchr::memmem;

use super::{plausible, run_end};

pub const RULE: &str = "private-key";
/// The last is how a PEM file begins once it is in base64 again, as in a Kubernetes secret.
pub const ANCHORS: [&str; 3] = ["BEGIN ", "Private-Lines: ", concat!("LS0tLS1", "CRUdJTi")];
/// Shorter runs of base64 are the words of headers, or of the code around a key.
const SHORTEST_LINE: usize = 40;
/// The most that headers, quotes and indentation put between two lines of a key.
const WIDEST_GAP: usize = 200;

pub fn at(text: &[u8], anchor: Range<usize>) -> Option<(&'static str, Range<usize>)> {
    let span = match text[anchor.start] {
        b'B' => armoured(text, anchor)?,
        b'P' => anchor.start..body_end(text, anchor.end, b"Private-MAC")?,
        _ => encoded_again(text, anchor.start)?,
    };
    Some((RULE, span))
}

/// The key's own characters, without the quoting and wrapping of the file that it is in.
pub fn material(key: &[u8]) -> Vec<u8> {
    lines(key, 0).flat_map(|line| &key[line]).copied().filter(|&b| is_base64(b)).collect()
}

fn armoured(text: &[u8], anchor: Range<usize>) -> Option<Range<usize>> {
    let is_label = |b: u8| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' ';
    let near = &text[..text.len().min(anchor.end + 64)];
    let label_end = run_end(near, anchor.end, is_label);
    memmem::find(&text[anchor.end..label_end], b"PRIVATE KEY")?;
    let start = super::run_start(text, anchor.start, 5, |b| b == b'-');
    let end = body_end(text, label_end, b"-END ")?;
    let footer = memmem::find(&text[end..text.len().min(end + WIDEST_GAP)], b"-END ");
    let footer =
        footer.map(|at| run_end(text, run_end(text, end + at + 1, is_label), |b| b == b'-'));
    Some(start..footer.unwrap_or(end))
}

/// The end of the key material that follows `start`, if there is some and it is not a placeholder.
fn body_end(text: &[u8], start: usize, footer: &[u8]) -> Option<usize> {
    let mut end = start;
    for line in lines(text, start) {
        let gap = &text[end..line.start];
        if [footer, b"BEGIN "].iter().any(|stop| memmem::find(gap, stop).is_some()) {
            break;
        }
        end = line.end;
    }
    let body = material(&text[start..end]);
    let is_truncated = text[end..].trim_ascii_start().starts_with(b"...");
    (body.len() >= 60 && plausible::is_generated(&body) && !(is_truncated && body.len() < 200))
        .then_some(end)
}

/// The long runs of base64 from `at` on, as far as they follow one another closely.
fn lines(text: &[u8], mut at: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let limit = text.len().min(at + WIDEST_GAP);
        while at < limit {
            let start = at;
            at = run_end(text, start, is_base64);
            // JSON may escape a slash.
            while text[at..].starts_with(br"\/") {
                at = run_end(text, at + 1, is_base64);
            }
            if at - start >= SHORTEST_LINE {
                return Some(start..at);
            }
            let is_escape = matches!(text[at..], [b'\\', b'n' | b'r', ..]);
            at = text.len().min(at + 1 + usize::from(is_escape));
        }
        None
    })
}

fn encoded_again(text: &[u8], start: usize) -> Option<Range<usize>> {
    use base64::Engine;
    let decode = |bytes| base64::engine::general_purpose::STANDARD.decode(bytes).ok();
    memmem::find(&decode(text.get(start..start + 48)?)?, b"PRIVATE KEY")?;
    // `base64` wraps its lines unless it is told not to.
    let (mut line, mut end) = (start, run_end(text, start, is_base64));
    while matches!(end - line, 64 | 76) && matches!(text.get(end), Some(b'\r' | b'\n')) {
        line = run_end(text, end, |b| b.is_ascii_whitespace());
        end = run_end(text, line, is_base64);
    }
    (end - start >= 140).then_some(start..end)
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
