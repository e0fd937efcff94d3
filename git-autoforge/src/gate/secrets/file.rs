//! Files that hold nothing but a secret, so that only their name says what the content is.

use std::ops::Range;

use super::{assignment, password, plausible, run_end};

pub const RULE: &str = "secret-file";
const LARGEST: usize = 16 << 10;
/// Endings that say nothing about the content.
const PLAIN_ENDINGS: [&str; 2] = [".txt", ".conf"];
/// How the names of such files end, without separators.
#[rustfmt::skip]
const NAME_ENDINGS: [&str; 13] = [
    "key", "keyfile", "secret", "secretkeybase", "token", "password", "passwordfile", "passwd",
    "passphrase", "vaultpass", "pwd", "pwfile", "erlangcookie",
];
const HARMLESS_WORDS: [&str; 7] =
    ["pub", "htpasswd", "example", "sample", "indexnow", "site", "cache"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SecretFile {
    /// One value, such as Rails' `master.key`.
    Value,
    /// Lines whose fields are separated by colons. The password follows this many fields.
    Fields(usize),
}

impl SecretFile {
    pub fn at_path(path: &str) -> Option<Self> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let stem = PLAIN_ENDINGS.iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name);
        let letters = stem.chars().filter(char::is_ascii_alphabetic);
        let letters: String = letters.map(|c| c.to_ascii_lowercase()).collect();
        let is_named = NAME_ENDINGS.iter().any(|ending| letters.ends_with(ending))
            || folder.ends_with("secrets") && !stem.contains('.');
        match letters.as_str() {
            "pgpass" => Some(Self::Fields(4)),
            "passwdsfs" => Some(Self::Fields(1)),
            _ if is_named && !HARMLESS_WORDS.iter().any(|it| letters.contains(it)) => {
                Some(Self::Value)
            }
            _ => None,
        }
    }

    pub(super) fn secrets(self, text: &[u8]) -> Vec<Range<usize>> {
        if text.len() > LARGEST {
            return Vec::new();
        }
        let mut lines = lines(text);
        match self {
            Self::Fields(before) => {
                let passwords = lines.filter_map(|line| {
                    let colon = memchr::memchr_iter(b':', &text[line.clone()]).nth(before - 1)?;
                    Some(line.start + colon + 1..line.end)
                });
                passwords.filter(|span| password::is_plausible(&text[span.clone()])).collect()
            }
            Self::Value => {
                let Some(first) = lines.next() else { return Vec::new() };
                let span = first.start..lines.last().map_or(first.end, |last| last.end);
                Vec::from_iter(is_secret(&text[first], &text[span.clone()]).then_some(span))
            }
        }
    }
}

/// The lines that are not blank or comments, trimmed.
fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    // Skips a byte order mark.
    let mut at = run_end(text, 0, |b| !b.is_ascii());
    let all = std::iter::from_fn(move || {
        let start = run_end(text, at, |b| b.is_ascii_whitespace());
        at = run_end(text, start, |b| b != b'\n' && b != b'\r');
        (start < at).then(|| start..start + text[start..at].trim_ascii_end().len())
    });
    all.filter(|line| !matches!(text[line.clone()], [b'#'] | [b'#', b' ', ..]))
}

/// One line, or base 64 that is wrapped over several.
fn is_secret(first_line: &[u8], whole: &[u8]) -> bool {
    let is_base64 = |b: &u8| b.is_ascii_alphanumeric() || b"+/=\r\n".contains(b);
    let is_key =
        first_line.len() >= 32 && whole.iter().all(is_base64) && plausible::is_random(first_line);
    let is_password = first_line == whole && password::is_strong(whole);
    let is_token = first_line == whole
        && whole.iter().all(u8::is_ascii_graphic)
        && whole.len() >= 32
        && plausible::is_random(whole);
    (is_key || is_password || is_token) && !assignment::is_harmless(whole)
}
