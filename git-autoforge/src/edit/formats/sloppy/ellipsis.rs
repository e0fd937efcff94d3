//! Decides whether each `…` of a Replace is a gap or plain text, and fills the gaps.

use crate::edit::refusal::{excerpt, refuse};
use crate::model::{Error, Result};

pub const GAP: char = '…';

/// What is around one `…` on its line.
#[derive(Clone, Copy)]
pub struct Context {
    /// The nearest character before it that is not whitespace.
    previous: Option<char>,
    is_alone: bool,
    pub follows_word: bool,
    precedes_word: bool,
    is_quoted: bool,
    /// Whether it follows a word in a string or a comment, or starts a comment.
    is_in_prose: bool,
}

impl Context {
    /// One for each `…` of the line.
    pub fn all_in(line: &str) -> Vec<Self> {
        let mut found = Vec::new();
        let (mut quote, mut in_comment) = (None, false);
        let (mut before, mut previous) = (' ', None);
        let mut characters = line.chars().peekable();
        while let Some(c) = characters.next() {
            let after = characters.peek().copied().unwrap_or(' ');
            match c {
                GAP => found.push(Self {
                    previous,
                    is_alone: previous.is_none() && is_gap_alone(line),
                    follows_word: before.is_alphanumeric(),
                    precedes_word: after.is_alphanumeric(),
                    is_quoted: quote.is_some(),
                    is_in_prose: previous.is_some_and(|previous: char| {
                        (previous.is_alphanumeric() && (quote.is_some() || in_comment))
                            || (in_comment && "/*#".contains(previous))
                    }),
                }),
                _ if quote == Some(c) && before != '\\' => quote = None,
                _ if quote.is_some() => {}
                '"' | '`' => quote = Some(c),
                // A `'` opens a string unless it is an apostrophe or starts a lifetime.
                '\'' if !before.is_alphanumeric() && !"&<".contains(before) => quote = Some(c),
                _ => in_comment |= matches!((c, after), ('/', '/' | '*') | ('#', ' ')),
            }
            before = c;
            previous = if c.is_whitespace() { previous } else { Some(c) };
        }
        found
    }

    fn signs_of_text(self) -> [bool; 4] {
        [self.follows_word, self.precedes_word, self.is_quoted, self.is_in_prose]
    }

    /// Whether this `…` looks like text in a way in which the Find's `gap` does not.
    fn is_text_beside(self, gap: Self) -> bool {
        self.signs_of_text().into_iter().zip(gap.signs_of_text()).any(|(own, its)| own && !its)
    }
}

pub fn is_gap_alone(line: &str) -> bool {
    line.trim_ascii().strip_prefix(GAP) == Some("")
}

/// What one gap of the Find matched.
pub struct Capture<'a> {
    pub context: Context,
    /// The matched text without its last newline, or `None` if the gap matched no lines.
    pub text: Option<&'a str>,
}

pub struct Filled<'a> {
    pub text: String,
    /// The first capture that was put back after other text than in the Find. That `…` may have
    /// been meant as text, so the response mentions it.
    pub moved: Option<&'a str>,
}

/// A Replace body with the captures in its gaps.
pub fn fill<'a>(body: &[&str], captures: &[Capture<'a>]) -> Result<Filled<'a>> {
    let (mut unused, mut lines, mut moved) = (captures, Vec::new(), None);
    let (mut read_as_text, mut changes_kind) = (None, None);
    for line in body {
        let mut pieces = line.split(GAP);
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        let mut is_dropped = false;
        for (context, piece) in Context::all_in(line).into_iter().zip(pieces) {
            match unused.split_first() {
                Some((capture, rest)) if !context.is_text_beside(capture.context) => {
                    unused = rest;
                    filled.push_str(capture.text.unwrap_or_default());
                    is_dropped = context.is_alone && capture.text.is_none();
                    if context.is_alone != capture.context.is_alone {
                        changes_kind = Some(line);
                    } else if context.previous != capture.context.previous {
                        moved = moved.or(capture.text);
                    }
                }
                None if context.is_alone => return Err(nothing_to_put_back()),
                None if !captures.iter().all(|it| context.is_text_beside(it.context)) => {
                    return Err(unclear(line, "the Replace has more `…` than the Find"));
                }
                _ => {
                    read_as_text = read_as_text.or(Some(line));
                    filled.push(GAP);
                }
            }
            filled.push_str(piece);
        }
        lines.extend((!is_dropped).then_some(filled));
    }
    // If every capture is put back, their order says which `…` is which. Otherwise a doubt is
    // refused.
    match (unused, read_as_text, changes_kind) {
        ([_, ..], Some(line), _) => Err(unclear(line, "a `…` could be a gap or plain text")),
        ([_, ..], _, Some(line)) => Err(unclear(line, "a `…` could put back one of several gaps")),
        _ => Ok(Filled { text: lines.join("\n"), moved }),
    }
}

/// A Replace body for a Find that was matched as plain text.
pub fn without_gaps(body: &[&str], find: &str) -> Result<String> {
    if body.iter().any(|line| is_gap_alone(line)) && !find.lines().any(is_gap_alone) {
        return Err(nothing_to_put_back());
    }
    Ok(body.join("\n"))
}

fn nothing_to_put_back() -> Error {
    refuse(
        "a `…` alone on a line of the Replace has no capture to put back",
        "write those lines out, or add the `…` to the Find",
    )
}

fn unclear(line: &str, cause: &str) -> Error {
    refuse(format!("{cause}, in {}", excerpt(line.trim_ascii())), WRITE_OUT)
}

pub const WRITE_OUT: &str =
    "write the Find and the Replace out in full, without gaps; every `…` is then plain text";
