//! Fits new text to a match that was not exact.

use std::borrow::Cow;
use std::ops::Range;

use super::indent::Reindenter;
use super::{Fit, FuzzyMatcher};
use crate::edit::splice::differences;
use crate::model::Result;

/// The text to put where `quote` matched `span`. Lines that `new` repeats from the quote are
/// taken from the file, and the others are reindented if indentation was ignored.
pub fn rewrite(
    file: &FuzzyMatcher,
    span: &Range<usize>,
    quote: &str,
    new: &str,
    fit: Fit,
) -> Result<String> {
    let actual = &file.lines().body()[span.clone()];
    if quote == actual {
        return Ok(new.into());
    }
    // What follows a last newline is not a line, and must not count as a repeated blank one.
    let ending = if new.ends_with('\n') { "\n" } else { "" };
    let [quoted, new] = [quote, new].map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    let actual: Vec<_> = actual.split('\n').take(quoted.len()).collect();
    let reindenter = (fit == Fit::LinesButIndentation)
        .then(|| Reindenter::new(&quoted, &actual, &new, file.indent_step()))
        .transpose()?;
    let mut lines: Vec<Cow<str>> = Vec::new();
    let mut done = 0;
    for (removed, added) in differences(&quoted, &new) {
        lines.extend(actual[done..removed.start].iter().map(|&line| line.into()));
        for &line in &new[added] {
            lines.push(match &reindenter {
                Some(reindenter) => reindenter.reindent(line)?.into(),
                None => line.into(),
            });
        }
        done = removed.end;
    }
    lines.extend(actual[done..].iter().map(|&line| line.into()));
    Ok(lines.join("\n") + ending)
}
