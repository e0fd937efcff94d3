//! Decides whether the indentation of new text has one reading.
//!
//! A quote with too little indentation is still a substring of the file. Writing the new text in
//! its place then gives the missing indentation to the first new line only.

use std::fmt::Write;
use std::ops::Range;

use super::FuzzyMatcher;
use super::indent::{QUOTE_WITH_INDENT, usual_step};
use crate::edit::refusal::refuse;
use crate::edit::text::{Lines, indent, is_blank};
use crate::model::Error;
use crate::model::text::clip;

const MOST_ROWS: usize = 12;
const WIDEST_ROW: usize = 300;

/// How to indent the new text for a quote that was found as a substring.
pub enum Depth {
    AsWritten,
    /// The new text lacks as much indentation as the quote. The span includes what is missing.
    Shifted(Range<usize>),
    Unclear,
}

impl Depth {
    pub fn of(lines: &Lines, span: &Range<usize>, new: &str) -> Self {
        let Some(missing) = missing_indent(lines, span) else { return Self::AsWritten };
        let quote = &lines.body()[span.clone()];
        let shifted = Self::Shifted(span.start - missing.len()..span.end);
        let [old_rows, new_rows] = [quote, new].map(rows_with_text);
        let line = lines.get(lines.line_at(span.start));
        let is_one_whole_line = quote.trim_ascii() == line.trim_ascii();
        let Some((first, later)) = new_rows.split_first() else {
            // Deleting whole lines must not leave their indentation in front of the next one.
            return if new.is_empty() && quote.ends_with('\n') { shifted } else { Self::AsWritten };
        };
        let quoted = indent(quote);
        let is_clear = if new.lines().next().is_none_or(is_blank) {
            // No new line gets the missing indentation, and the payload may or may not know that.
            old_rows.len() > 1 && !is_real_indent(quoted)
        } else if indent(first) != quoted {
            false
        } else if old_rows.len() > 1 {
            first_line_keeps_its_depth(&old_rows, &new_rows, indent(line))
        } else if later.is_empty() {
            true
        } else if !is_real_indent(quoted) {
            later_lines_are_at_the_files_depth(first, later, indent(line))
        } else if is_one_whole_line && later.iter().any(|row| indent(row).len() <= quoted.len()) {
            return shifted;
        } else {
            false
        };
        if is_clear { Self::AsWritten } else { Self::Unclear }
    }
}

/// The indentation of the line that is left of the span, if the span starts in it or just after it.
fn missing_indent<'a>(lines: &'a Lines, span: &Range<usize>) -> Option<&'a str> {
    let line = lines.line_at(span.start);
    let (text, column) = (lines.get(line), span.start - lines.start(line));
    let has_text = !is_blank(text) && span.end - lines.start(line) > indent(text).len();
    (column > 0 && column <= indent(text).len() && has_text).then(|| &text[..column])
}

/// Whether the span starts with some of a line's indentation, but not with all of it.
pub fn has_partial_indent(lines: &Lines, span: &Range<usize>) -> bool {
    missing_indent(lines, span).is_some() && is_real_indent(indent(&lines.body()[span.clone()]))
}

/// A single space only marks the start of a word.
fn is_real_indent(quoted: &str) -> bool {
    !matches!(quoted, "" | " ")
}

fn rows_with_text(text: &str) -> Vec<&str> {
    text.lines().filter(|line| !is_blank(line)).collect()
}

/// For a quote whose later lines are indented as in the file, where its first line is at `depth`.
fn first_line_keeps_its_depth(old: &[&str], new: &[&str], depth: &str) -> bool {
    let is_like = |a: &str, b: &str| a.trim_ascii() == b.trim_ascii();
    let is_moved_up = !is_like(old[0], new[0])
        && old[1..].iter().any(|row| is_like(row, new[0]) && indent(row) != depth);
    // A payload with the wrong depth for its first line may have it for the lines next to that too.
    let has_same_shape = old.iter().map(|row| indent(row)).eq(new.iter().map(|row| indent(row)));
    !is_moved_up && (!is_real_indent(indent(old[0])) || has_same_shape)
}

/// For a quote of one line without its indentation, which is `depth`. The later new lines may have
/// the file's depth, or lack as much as the first. This is true if only the former makes sense.
fn later_lines_are_at_the_files_depth(first: &str, later: &[&str], depth: &str) -> bool {
    let closes = |row: &str| row.trim_ascii_start().starts_with(['}', ')', ']']);
    let (second, first) = (indent(later[0]), first.trim_ascii_end());
    let opens = first.ends_with([':', '{', '(', '[']) || has_open_bracket(first);
    let continues = !first.ends_with([';', ','])
        && later[0].trim_ascii_start().starts_with(['.', '?', ':', '&', '|', '+']);
    if closes(later[0]) {
        !opens || second == depth
    } else if opens || continues {
        second.starts_with(depth) && second.len() > depth.len()
    } else {
        second.starts_with(depth)
    }
}

fn has_open_bracket(line: &str) -> bool {
    line.matches(['(', '[', '{']).count() > line.matches([')', ']', '}']).count()
        || (line.starts_with('<') && !line.ends_with("/>") && !line.contains("</"))
}

/// Whether new lines nest by a step that the file hardly uses, and the lines of the span have no
/// indentation that shows that the payload knows the file's.
pub fn nests_unlike_the_file(file: &FuzzyMatcher, span: &Range<usize>, new: &str) -> bool {
    let steps = || file.indent_steps();
    let has_foreign_step = usual_step(new.lines()).is_some_and(|step| !steps().contains(&step));
    let has_foreign_tabs =
        new.lines().any(|line| line.starts_with('\t')) && !steps().contains(&"\t");
    let lines = file.lines();
    let quoted = || &lines.body()[lines.start(lines.line_at(span.start))..span.end];
    (has_foreign_step || has_foreign_tabs)
        && !steps().is_empty()
        && quoted().lines().all(|line| is_blank(line) || indent(line).is_empty())
}

/// The refusal for a quote whose new text has two readings.
pub fn unclear_depth(subject: &str, lines: &Lines, span: &Range<usize>) -> Error {
    let cause = format!(
        "{subject} does not show the file's indentation at line {}, so the depth of the new lines \
         has two readings",
        lines.line_at(span.start) + 1
    );
    with_rows(refuse(cause, QUOTE_WITH_INDENT), lines, span)
}

/// Adds the rows of the span, and one on each side, to a refusal.
pub fn with_rows(mut error: Error, lines: &Lines, span: &Range<usize>) -> Error {
    let first = lines.line_at(span.start);
    let end = (lines.line_at(span.end.saturating_sub(1)) + 2).min(first + MOST_ROWS);
    error.message.push_str(". The file has:");
    for line in first.saturating_sub(1)..end.min(lines.count()) {
        let _ = write!(error.message, "\n{}:{}", line + 1, clip(lines.get(line), WIDEST_ROW));
    }
    error
}
