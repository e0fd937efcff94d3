//! Fits new text to a match that was not exact.

use std::collections::BTreeMap;

use super::Fit;
use crate::edit::refusal::refuse;
use crate::edit::splice::differences;
use crate::edit::text::is_blank;
use crate::model::Result;

/// The text to put where `quote` matched `actual`. Lines that `new` repeats from the quote are
/// taken from the file, and the others are reindented if indentation was ignored.
pub fn rewrite(quote: &str, actual: &str, new: &str, fit: Fit) -> Result<String> {
    if quote == actual {
        return Ok(new.into());
    }
    // What follows a last newline is not a line, and must not count as a repeated blank one.
    let ending = if new.ends_with('\n') { "\n" } else { "" };
    let [quoted, new] = [quote, new].map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    let actual: Vec<_> = actual.split('\n').take(quoted.len()).collect();
    let partners = if fit == Fit::LinesButIndentation {
        pair_indents(&quoted, &actual)?
    } else {
        BTreeMap::new()
    };
    let mut lines: Vec<[&str; 2]> = Vec::new();
    let mut done = 0;
    for (removed, added) in differences(&quoted, &new) {
        lines.extend(actual[done..removed.start].iter().map(|line| ["", line]));
        lines.extend(new[added].iter().map(|line| reindent(line, &partners)));
        done = removed.end;
    }
    lines.extend(actual[done..].iter().map(|line| ["", line]));
    Ok(lines.iter().map(|parts| parts.concat()).collect::<Vec<_>>().join("\n") + ending)
}

/// The file's indent for each quoted one.
fn pair_indents<'a>(quoted: &[&'a str], actual: &[&'a str]) -> Result<BTreeMap<&'a str, &'a str>> {
    let mut partners = BTreeMap::new();
    for (quoted, actual) in
        quoted.iter().zip(actual).filter(|(quoted, _)| !quoted.trim().is_empty())
    {
        let (quoted, actual) = (wide_indent(quoted), wide_indent(actual));
        if let Some(other) = partners.insert(quoted, actual).filter(|&other| other != actual) {
            return Err(refuse(
                format!(
                    "it matches only with other indentation, and its indent {quoted:?} \
                     matches both {other:?} and {actual:?} in the file"
                ),
                "quote the lines with the file's own indentation",
            ));
        }
    }
    Ok(partners)
}

/// The indent, with the Unicode spaces that the last pass also treats as indentation.
fn wide_indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// The new indent, and the rest of the line.
fn reindent<'a>(line: &'a str, partners: &BTreeMap<&'a str, &'a str>) -> [&'a str; 2] {
    // Of the prefixes of one line, the longest sorts last.
    let swapped = partners
        .iter()
        .rev()
        .find_map(|(quoted, actual)| Some([*actual, line.strip_prefix(quoted)?]));
    swapped.filter(|_| !is_blank(line)).unwrap_or(["", line])
}
