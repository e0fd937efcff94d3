//! The matching passes. Each is a substring search in a copy of the file without the characters
//! that the pass ignores, which keeps it linear however repetitive the file is.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use memchr::memmem::Finder;

use super::fold::{Unfolding, fold};
use super::indent::steps_of;
use super::misses::MOST_LISTED;
use crate::edit::text::{Lines, Text};

/// How closely a quote must fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Substring,
    Lines,
    LinesButTrailingSpace,
    LinesButIndentation,
    /// The start of a line, after its indentation.
    Prefix,
}

impl Fit {
    fn trim(self, line: &str) -> &str {
        match self {
            Self::Substring | Self::Lines => line,
            Self::LinesButTrailingSpace => line.trim_ascii_end(),
            Self::LinesButIndentation | Self::Prefix => line.trim_ascii(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// Enough matches, overlapping ones too, to know whether there is just one.
    One,
    /// Every match that does not overlap an earlier one.
    All,
}

impl Wanted {
    /// Gathers matches from `find`, which returns the first that starts at or after a position.
    pub fn gather(self, mut find: impl FnMut(usize) -> Option<Range<usize>>) -> Vec<Range<usize>> {
        let mut from = 0;
        let matches = std::iter::from_fn(|| {
            let found = find(from)?;
            from = if self == Self::All { found.end.max(found.start + 1) } else { found.start + 1 };
            Some(found)
        });
        matches.take(if self == Self::All { usize::MAX } else { MOST_LISTED + 1 }).collect()
    }
}

/// The matches of the first pass that found any.
pub struct Found {
    pub fit: Fit,
    /// Byte ranges of [`Lines::body`]. Each holds as many newlines as the quote.
    pub spans: Vec<Range<usize>>,
}

pub struct FuzzyMatcher<'a> {
    text: &'a Text,
    /// The file with look-alikes folded, or `None` if it has none.
    folded: OnceCell<Option<Lines>>,
    unfolding: OnceCell<Unfolding>,
    /// Trimmed copies of the file, indexed by whether look-alikes are folded and by whether
    /// indentation is removed.
    trimmed: [[OnceCell<Lines>; 2]; 2],
    indent_steps: OnceCell<Vec<&'static str>>,
}

impl<'a> FuzzyMatcher<'a> {
    pub fn new(text: &'a Text) -> Self {
        Self {
            text,
            folded: OnceCell::new(),
            unfolding: OnceCell::new(),
            trimmed: Default::default(),
            indent_steps: OnceCell::new(),
        }
    }

    pub fn lines(&self) -> &'a Lines {
        self.text.lines()
    }

    /// One level of the file's indentation, if it has any.
    pub fn indent_step(&self) -> Option<&'static str> {
        self.indent_steps().first().copied()
    }

    pub(super) fn indent_steps(&self) -> &[&'static str] {
        self.indent_steps.get_or_init(|| steps_of(self.lines().iter()))
    }

    /// Tries each of `fits`, then each again with look-alikes folded.
    pub fn find(&self, quote: &str, fits: &[Fit], wanted: Wanted) -> Option<Found> {
        self.find_within(quote, fits, wanted, 0..self.lines().count())
    }

    /// As [`Self::find`], counting only the whole-line matches that begin on one of `starts`.
    pub fn find_within(
        &self,
        quote: &str,
        fits: &[Fit],
        wanted: Wanted,
        starts: Range<usize>,
    ) -> Option<Found> {
        // With its whitespace ignored, such a quote would match every blank line.
        let is_only_space = fits.contains(&Fit::Substring) && quote.trim().is_empty();
        let fits = if is_only_space { &[Fit::Substring] } else { fits };
        let search = |quote: &str, folded: bool| {
            fits.iter().find_map(|&fit| {
                let spans = match fit {
                    Fit::Substring => self.substrings(quote, folded, wanted),
                    _ => self.whole_lines(quote, fit, folded, wanted, starts.clone()),
                };
                (!spans.is_empty()).then_some(Found { fit, spans })
            })
        };
        // Only indentation tells the ends of blocks apart, and a payload may have that wrong.
        let is_brackets = quote.contains(['}', ')', ']']) && !quote.contains(char::is_alphanumeric);
        if is_brackets && wanted == Wanted::One {
            let fit = Fit::LinesButIndentation;
            let spans = self.whole_lines(quote, fit, false, wanted, starts.clone());
            if spans.len() > 1 {
                return Some(Found { fit, spans });
            }
        }
        search(quote, false).or_else(|| match (fold(quote), self.folded()) {
            (Cow::Borrowed(_), None) => None,
            (quote, file) => search(&quote, file.is_some()),
        })
    }

    fn folded(&self) -> Option<&Lines> {
        let folded = self.folded.get_or_init(|| match fold(self.lines().body()) {
            Cow::Borrowed(_) => None,
            Cow::Owned(body) => Some(Lines::new(body)),
        });
        folded.as_ref()
    }

    /// The file as a pass compares it, line for line.
    fn view(&self, fit: Fit, folded: bool) -> &Lines {
        let whole = folded.then(|| self.folded()).flatten().unwrap_or(self.lines());
        if matches!(fit, Fit::Substring | Fit::Lines) {
            return whole;
        }
        let view =
            &self.trimmed[usize::from(folded)][usize::from(fit != Fit::LinesButTrailingSpace)];
        view.get_or_init(|| {
            let mut body = String::with_capacity(whole.body().len());
            body.extend(whole.iter().flat_map(|line| [fit.trim(line), "\n"]));
            Lines::new(body)
        })
    }

    fn substrings(&self, quote: &str, folded: bool, wanted: Wanted) -> Vec<Range<usize>> {
        let body = self.view(Fit::Substring, folded).body().as_bytes();
        let visible = &body[..body.len() - usize::from(!self.text.layout().final_newline)];
        let finder = Finder::new(quote);
        let mut spans = wanted.gather(|from| {
            let start = from + finder.find(visible.get(from..)?)?;
            Some(start..start + quote.len())
        });
        if folded && !spans.is_empty() {
            let unfolding = self.unfolding.get_or_init(|| Unfolding::of(self.lines().body()));
            for span in &mut spans {
                *span = unfolding.offset(span.start)..unfolding.offset(span.end);
            }
        }
        spans
    }

    fn whole_lines(
        &self,
        quote: &str,
        fit: Fit,
        folded: bool,
        wanted: Wanted,
        starts: Range<usize>,
    ) -> Vec<Range<usize>> {
        let height = quote.split_terminator('\n').count();
        let view = self.view(fit, folded);
        // The leading newline ties a match to the start of a line.
        let mut needle: String =
            quote.split_terminator('\n').flat_map(|line| ["\n", fit.trim(line)]).collect();
        needle.push_str(if fit == Fit::Prefix { "" } else { "\n" });
        let end = (starts.end + height).saturating_sub(1).min(view.count());
        let finder = Finder::new(&needle);
        let runs = wanted.gather(|from| {
            let from = from.max(starts.start);
            let haystack = (from < end).then(|| &view.body()[view.span(from..end)])?;
            let first = if haystack.starts_with(needle.get(1..)?) {
                from
            } else {
                view.line_at(view.start(from) + finder.find(haystack.as_bytes())? + 1)
            };
            (first + height <= end).then_some(first..first + height)
        });
        let unquoted_ending = usize::from(!quote.ends_with('\n'));
        let spans = runs.into_iter().map(|run| self.lines().span(run));
        spans.map(|span| span.start..span.end - unquoted_ending).collect()
    }
}
