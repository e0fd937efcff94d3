//! Moves new lines from the indentation of a quote to that of the file.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::fold::fold;
use crate::edit::refusal::{excerpt, refuse};
use crate::edit::text::{indent, is_blank};
use crate::model::Result;

pub const QUOTE_WITH_INDENT: &str =
    "quote whole lines with the file's own indentation, at least one of them indented";
const TAB: &str = "\t";
const FOUR_SPACES: &str = "    ";
/// What one level of nesting can be.
const STEPS: [&str; 5] = [TAB, "  ", "   ", FOUR_SPACES, "        "];

/// The step by which these lines most often get deeper.
pub fn usual_step<'a>(lines: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    steps_of(lines).first().copied()
}

/// The steps by which these lines get deeper, the most frequent first and without the rare ones.
pub fn steps_of<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'static str> {
    let (mut counts, mut above) = ([0_usize; STEPS.len()], None);
    for current in lines.filter(|line| !is_blank(line)).map(indent) {
        let added = above.replace(current).and_then(|above| current.strip_prefix(above));
        if let Some(index) = STEPS.iter().position(|&step| Some(step) == added) {
            counts[index] += 1;
        }
    }
    let rare = counts.iter().sum::<usize>() / 10;
    let mut steps: Vec<_> = STEPS.into_iter().zip(counts).filter(|it| it.1 > rare).collect();
    steps.sort_by_key(|&(_, count)| Reverse(count));
    steps.into_iter().map(|(step, _)| step).collect()
}

/// Whether two lines are indented alike, with Unicode spaces read as plain ones.
pub fn has_same_indent(a: &str, b: &str) -> bool {
    fold(wide_indent(a)) == fold(wide_indent(b))
}

/// Whether each new line is the same as written and reindented, where `quoted` matched `actual`.
pub fn keeps_its_depth(
    quoted: &[&str],
    actual: &[&str],
    new: &[&str],
    file_step: Option<&'static str>,
) -> bool {
    Reindenter::new(quoted, actual, new, file_step).is_ok_and(|reindenter| {
        new.iter().all(|line| reindenter.reindent(line).is_ok_and(|moved| moved == *line))
    })
}

pub struct Reindenter<'a> {
    /// The file's indent for each quoted one. Of the prefixes of an indent, the longest sorts last.
    partners: BTreeMap<&'a str, &'a str>,
    /// One level of nesting, in the payload and in the file.
    from: &'static str,
    to: &'static str,
    /// Whether the new lines have only one reading.
    is_clear: bool,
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
        let from = step_between(&partners, to).or_else(|| likely_step(&partners, new, to));
        let mut reindenter = Self { partners, from: from.unwrap_or(to), to, is_clear: false };
        reindenter.is_clear =
            from.is_some() && reindenter.is_regular() && !reindenter.has_mixed_depths(new);
        Ok(reindenter)
    }

    /// Whether one shift, or one change of step, explains every quoted line. If not, the payload
    /// has the depth of some lines wrong, and those may be new ones too.
    fn is_regular(&self) -> bool {
        let Some((&outer, &actual)) = self.partners.first_key_value() else { return true };
        let by_outermost = Self { partners: [(outer, actual)].into(), ..*self };
        let changes_width = self.from != self.to && ![self.from, self.to].contains(&TAB);
        let is_shifted = outer.len() / self.from.len() != actual.len() / self.to.len();
        let is_explained = |(quoted, actual): (&&str, &&str)| {
            by_outermost.deeper(quoted).is_some_and(|indent| indent == *actual)
        };
        self.partners.iter().all(is_explained)
            && !(changes_width && is_shifted && !outer.is_empty())
    }

    /// Whether the new lines nest as code does not, which means that they mix the payload's depths
    /// with the file's: one goes two levels in, or from there to the margin, or two blocks end at
    /// one depth.
    fn has_mixed_depths(&self, new: &[&str]) -> bool {
        let rows: Vec<_> = new.iter().filter(|row| !is_blank(row)).collect();
        let two_levels = self.from.repeat(2);
        let outermost = self.partners.keys().next().copied().unwrap_or_default();
        rows.array_windows().any(|[above, row]| {
            let (outer, own) = (indent(above), indent(row));
            let goes_in = own.strip_prefix(outer) == Some(&two_levels);
            let goes_out = own.is_empty() && outermost.starts_with(&two_levels);
            let would_move = || self.shallower(own).is_some_and(|moved| !moved.is_empty());
            (goes_in && !self.partners.contains_key(own))
                || (goes_out && would_move())
                || (above == row && row.trim_ascii() == "}")
        })
    }

    pub fn reindent(&self, line: &str) -> Result<String> {
        let own = wide_indent(line);
        if is_blank(line) || self.is_in_style_of_file(own) {
            return Ok(line.into());
        }
        let indent = self.deeper(own).or_else(|| self.shallower(own));
        let indent = indent.filter(|_| self.is_clear).ok_or_else(|| {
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

    /// Converts an indent, starting from the nearest quoted one that is no deeper. One that is
    /// whole levels away is preferred.
    fn deeper(&self, own: &str) -> Option<String> {
        let bases = self.partners.iter().rev();
        let bases = bases.filter_map(|(quoted, actual)| Some((own.strip_prefix(quoted)?, actual)));
        let (extra, actual) = bases.min_by_key(|(extra, _)| extra.len() % self.from.len() != 0)?;
        let alignment = extra.trim_start_matches(self.from);
        let levels = (extra.len() - alignment.len()) / self.from.len();
        Some([*actual, &self.to.repeat(levels), alignment].concat())
    }

    /// Converts an indent that is shallower than every quoted one, unless it would be left of the
    /// margin.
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

/// Infers the payload's step where the quote does not show it, unless two are equally likely.
fn likely_step(
    partners: &BTreeMap<&str, &str>,
    new: &[&str],
    to: &'static str,
) -> Option<&'static str> {
    let Some((quoted, actual)) = partners.first_key_value() else { return Some(to) };
    let indents = || new.iter().filter(|line| !is_blank(line)).map(|line| indent(line));
    let fits = |step: &&str| indents().all(|it| it.len().abs_diff(quoted.len()) % step.len() == 0);
    let in_new = usual_step(new.iter().copied());
    let at_same_depth = step_for(quoted, actual, to).filter(|it| fits(it) || in_new == Some(*it));
    if quoted.starts_with(TAB) || (quoted.is_empty() && indents().any(|it| it.starts_with(TAB))) {
        Some(TAB)
    } else if to == TAB {
        in_new.or(at_same_depth).or(Some(FOUR_SPACES))
    } else if at_same_depth.is_some() && at_same_depth == in_new {
        in_new
    } else if at_same_depth.is_some_and(|step| step.len() > to.len()) {
        // A change of depth is one of the payload's wider levels, or several of the file's.
        indents().all(|it| it == *quoted).then_some(to)
    } else {
        Some(to).filter(fits).or(at_same_depth).or(Some(to))
    }
}

/// The indent, with the Unicode spaces that the last pass also treats as indentation.
fn wide_indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}
