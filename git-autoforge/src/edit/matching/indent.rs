//! Moves new lines from the indentation of a quote to that of the file.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::edit::refusal::{excerpt, refuse};
use crate::edit::text::{Lines, indent, is_blank};
use crate::model::Result;

pub const QUOTE_WITH_INDENT: &str = "quote the lines with the file's own indentation";
const TAB: &str = "\t";
const FOUR_SPACES: &str = "    ";
/// What one level of nesting can be.
const STEPS: [&str; 5] = [TAB, "  ", "   ", FOUR_SPACES, "        "];

/// The step by which these lines most often get deeper.
pub fn usual_step<'a>(lines: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    let (mut counts, mut above) = ([0_usize; STEPS.len()], None);
    for current in lines.filter(|line| !is_blank(line)).map(indent) {
        let added = above.replace(current).and_then(|above| current.strip_prefix(above));
        if let Some(index) = STEPS.iter().position(|&step| Some(step) == added) {
            counts[index] += 1;
        }
    }
    let steps = STEPS.into_iter().zip(counts).filter(|&(_, count)| count > 0);
    steps.min_by_key(|&(_, count)| Reverse(count)).map(|(step, _)| step)
}

pub struct Reindenter<'a> {
    /// The file's indent for each quoted one. Of the prefixes of an indent, the longest sorts last.
    partners: BTreeMap<&'a str, &'a str>,
    /// One level of nesting, in the payload and in the file.
    from: &'static str,
    to: &'static str,
}

impl<'a> Reindenter<'a> {
    /// `quoted` matched `actual` line for line, in a file that nests by `file_step`.
    pub fn new(
        quoted: &[&'a str],
        actual: &[&'a str],
        new: &[&str],
        file_step: Option<&'static str>,
    ) -> Result<Self> {
        let partners = pair_indents(quoted, actual)?;
        let to = match partners.values().find(|actual| !actual.is_empty()) {
            Some(actual) if actual.starts_with(TAB) => TAB,
            Some(_) => file_step.filter(|&step| step != TAB).unwrap_or(FOUR_SPACES),
            None => file_step.unwrap_or(FOUR_SPACES),
        };
        let from = step_between(&partners, to).unwrap_or_else(|| likely_step(&partners, new, to));
        Ok(Self { partners, from, to })
    }

    pub fn reindent(&self, line: &str) -> Result<String> {
        let own = wide_indent(line);
        if is_blank(line) || self.is_in_style_of_file(own) {
            return Ok(line.into());
        }
        let indent = self.deeper(own).or_else(|| self.shallower(own)).ok_or_else(|| {
            refuse(
                format!(
                    "it matches only with other indentation, and the new line {} \
                     does not fit the file's indentation there",
                    excerpt(line)
                ),
                QUOTE_WITH_INDENT,
            )
        })?;
        Ok(indent + &line[own.len()..])
    }

    /// Whether a new line has the file's tabs although the quote has spaces, or the reverse.
    fn is_in_style_of_file(&self, own: &str) -> bool {
        let has_style = |indent: &str| indent.starts_with(&self.to[..1]);
        has_style(own)
            && self.partners.keys().any(|quoted| !quoted.is_empty())
            && !self.partners.keys().any(|quoted| has_style(quoted))
    }

    /// From the nearest quoted indent that is no deeper, preferring one that is whole levels away.
    fn deeper(&self, own: &str) -> Option<String> {
        let bases = self.partners.iter().rev();
        let bases = bases.filter_map(|(quoted, actual)| Some((own.strip_prefix(quoted)?, actual)));
        let (extra, actual) = bases.min_by_key(|(extra, _)| extra.len() % self.from.len() != 0)?;
        let alignment = extra.trim_start_matches(self.from);
        let levels = (extra.len() - alignment.len()) / self.from.len();
        Some([*actual, &self.to.repeat(levels), alignment].concat())
    }

    /// `None` if the file's lines are not indented enough to move left by as much.
    fn shallower(&self, own: &str) -> Option<String> {
        let (quoted, actual) = self.partners.first_key_value()?;
        let missing = quoted.strip_prefix(own)?;
        let alignment = missing.trim_start_matches(self.from);
        let levels = (missing.len() - alignment.len()) / self.from.len();
        actual.strip_suffix(alignment)?.strip_suffix(&self.to.repeat(levels)).map(String::from)
    }
}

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
                QUOTE_WITH_INDENT,
            ));
        }
    }
    Ok(partners)
}

/// The payload's step, if two quoted lines at different depths show it.
fn step_between(partners: &BTreeMap<&str, &str>, to: &'static str) -> Option<&'static str> {
    partners.iter().zip(partners.iter().skip(1)).find_map(|(outer, inner)| {
        let (quoted, actual) = (inner.0.strip_prefix(outer.0)?, inner.1.strip_prefix(outer.1)?);
        if quoted == actual && quoted.len() > 1 { Some(to) } else { step_for(quoted, actual, to) }
    })
}

/// The step with which `quoted` is as many levels as `actual` is with `to`.
fn step_for(quoted: &str, actual: &str, to: &str) -> Option<&'static str> {
    let levels = actual.len() / to.len();
    let is_whole = levels > 0 && actual == to.repeat(levels);
    STEPS.into_iter().find(|step| is_whole && quoted == step.repeat(levels))
}

/// The payload's step, where the quote does not show it.
fn likely_step(partners: &BTreeMap<&str, &str>, new: &[&str], to: &'static str) -> &'static str {
    let Some((quoted, actual)) = partners.first_key_value() else { return to };
    let indents = || new.iter().filter(|line| !is_blank(line)).map(|line| indent(line));
    let fits = |step: &&str| indents().all(|it| it.len().abs_diff(quoted.len()) % step.len() == 0);
    let in_new = usual_step(new.iter().copied());
    let at_same_depth = step_for(quoted, actual, to).filter(|it| fits(it) || in_new == Some(*it));
    if quoted.starts_with(TAB) || (quoted.is_empty() && indents().any(|it| it.starts_with(TAB))) {
        TAB
    } else if to == TAB {
        in_new.or(at_same_depth).unwrap_or(FOUR_SPACES)
    } else {
        Some(to).filter(fits).or(at_same_depth).unwrap_or(to)
    }
}

/// The indent, with the Unicode spaces that the last pass also treats as indentation.
fn wide_indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// How to indent new text for a quote that was found as a substring.
///
/// A quoted line with too little indentation is still a substring of the file's line. New text then
/// gets the missing indentation on its first line only.
pub enum Depth {
    AsWritten,
    /// The new text lacks as much indentation as the quote. The span includes what is missing.
    Shifted(Range<usize>),
    Unclear,
}

impl Depth {
    pub fn of(lines: &Lines, span: &Range<usize>, new: &str) -> Self {
        let Some((line, quoted)) = whole_line_at(lines, span) else { return Self::AsWritten };
        let shifted = Self::Shifted(lines.start(line)..span.end);
        if new.is_empty() && lines.body()[..span.end].ends_with('\n') {
            return shifted;
        }
        let mut later = new.lines().skip(1).filter(|line| !is_blank(line)).peekable();
        if later.peek().is_none() {
            Self::AsWritten
        } else if !is_real_indent(quoted) {
            if second_line_misfits(lines, line, new) { Self::Unclear } else { Self::AsWritten }
        } else if later.any(|line| indent(line).len() <= quoted.len()) {
            shifted
        } else {
            Self::Unclear
        }
    }
}

/// Whether the span is a whole line with some of its indentation, but not all.
pub fn has_partial_indent(lines: &Lines, span: &Range<usize>) -> bool {
    whole_line_at(lines, span).is_some_and(|(_, quoted)| is_real_indent(quoted))
}

/// One space is how a quote marks the start of a word.
fn is_real_indent(quoted: &str) -> bool {
    !matches!(quoted, "" | " ")
}

/// The line and the quoted indent, if the span is one line's text without all of its indentation.
fn whole_line_at<'a>(lines: &'a Lines, span: &Range<usize>) -> Option<(usize, &'a str)> {
    let line = lines.line_at(span.start);
    let (quote, start) = (&lines.body()[span.clone()], lines.start(line));
    let is_whole = span.start > start
        && lines.body()[start..span.start].trim_ascii_end().is_empty()
        && !is_blank(quote)
        && quote.trim_ascii() == lines.get(line).trim_ascii();
    is_whole.then(|| (line, indent(quote)))
}

/// Whether the second line of `new` is too far left for the place where it would go.
fn second_line_misfits(lines: &Lines, line: usize, new: &str) -> bool {
    let mut new = new.lines();
    let (Some(first), Some(second)) = (new.next(), new.next()) else { return false };
    let closes = |line: &str| line.trim_ascii_start().starts_with(['}', ')', ']']);
    if is_blank(second) || closes(second) {
        return false;
    }
    let (own, replaced) = (indent(second), indent(lines.get(line)));
    if !replaced.starts_with(own) {
        // It is deeper, unless one of the two has tabs where the other has spaces.
        return !own.starts_with(replaced);
    }
    let opens = first.trim_ascii_end().ends_with([':', '{', '(', '['])
        && !first.trim_ascii_start().starts_with("case ");
    let next = (line + 1..lines.count()).map(|it| lines.get(it)).find(|it| !is_blank(it));
    let leaves_open_block = next.is_some_and(|next| {
        own.len() < replaced.len().min(indent(next).len() + usize::from(closes(next)))
    });
    opens || leaves_open_block
}
