//! Passwords in SQL statements, and in well-known calls that take them by position.

use std::ops::Range;

use super::command::argument;
use super::{password, run_end};

pub const RULE: &str = "statement-password";
pub const SQL_ANCHORS: [&str; 2] = ["identified ", "set password "];
/// How the name of a function ends, and which of its arguments is the password, from 0.
#[rustfmt::skip]
pub const CALLS: [(&str, usize); 12] = [
    ("login(", 1), ("auth(", 1), ("auth=(", 1), ("auth = (", 1), ("authenticate(", 1),
    ("credential(", 1), ("credentials(", 1), ("authentication(", 1),
    ("getconnection(", 2), ("_connect(", 2), ("mysqli(", 2), ("new pdo(", 2),
];
const LONGEST_CALL: usize = 512;

type Found = Option<(&'static str, Range<usize>)>;

/// `IDENTIFIED BY 'password'`, perhaps with `WITH plugin` before `BY`, or `SET PASSWORD … =`.
pub fn sql_at(text: &[u8], anchor: Range<usize>) -> Found {
    let text = &text[..text.len().min(anchor.end + LONGEST_CALL)];
    let after = |at: usize, word: &[u8]| {
        let at = run_end(text, at, |b| b.is_ascii_whitespace());
        text.get(at..at + word.len())?.eq_ignore_ascii_case(word).then_some(at + word.len())
    };
    let plugin = after(anchor.end, b"with ").map(|at| run_end(text, at, |b| b.is_ascii_graphic()));
    let start = if text[anchor.start].eq_ignore_ascii_case(&b's') {
        let value = after(run_end(text, anchor.end, |b| b != b'=' && b != b'\n'), b"=")?;
        after(value, b"password(").unwrap_or(value)
    } else {
        after(plugin.unwrap_or(anchor.end), b"by ")?
    };
    let span = argument(text, run_end(text, start, |b| b == b' '));
    // Oracle needs no quotes, but prose says "identified by" too.
    let is_quoted = matches!(text[span.start - 1], b'"' | b'\'');
    let is_statement = is_quoted || text.get(span.end) == Some(&b';') && text[anchor.start] == b'I';
    (is_statement && password::is_plausible(&text[span.clone()])).then_some((RULE, span))
}

pub fn call_at(index: usize, text: &[u8], anchor: Range<usize>) -> Found {
    let text = &text[..text.len().min(anchor.end + LONGEST_CALL)];
    let skip_space = |at| run_end(text, at, |b| b.is_ascii_whitespace());
    let is_string = |at: usize| matches!(text.get(at), Some(b'"' | b'\''));
    let mut at = skip_space(anchor.end);
    for _ in 0..CALLS[index].1 {
        let end = match is_string(at) {
            true => argument(text, at).end + 1,
            false => run_end(text, at, |b| b.is_ascii_alphanumeric() || b"_.$".contains(&b)),
        };
        at = (text.get(end) == Some(&b',')).then(|| skip_space(end + 1))?;
    }
    let span = is_string(at).then(|| argument(text, at))?;
    let value = &text[span.clone()];
    (password::is_strong(value) && !super::assignment::is_harmless(value)).then_some((RULE, span))
}
