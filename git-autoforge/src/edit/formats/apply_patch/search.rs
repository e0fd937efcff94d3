//! Finds where each hunk of a section goes.

use std::ops::Range;

use super::parse::Hunk;
use crate::edit::formats::terminated;
use crate::edit::matching::{Fit, FuzzyMatcher, Wanted, ambiguous, nearest_rows};
use crate::edit::refusal::{Position, excerpt};
use crate::edit::text::{Text, indent, is_blank};
use crate::model::text::clip;
use crate::model::{Error, Result};

const FITS: [Fit; 3] = [Fit::Lines, Fit::LinesButTrailingSpace, Fit::LinesButIndentation];
/// Each number of trailing empty rows to try costs a pass over the file.
const MOST_TRAILING_EMPTY_ROWS: usize = 4;

/// Places the hunks of one file in order. Lines are counted from 0.
pub struct Search<'a> {
    matcher: FuzzyMatcher<'a>,
    /// Where the previous hunk ended.
    cursor: usize,
}

/// A scope's line, and the more deeply indented lines below it.
struct Scope {
    line: usize,
    deeper: Range<usize>,
}

impl<'a> Search<'a> {
    pub fn new(text: &'a Text) -> Self {
        Self { matcher: FuzzyMatcher::new(text), cursor: 0 }
    }

    pub fn matcher(&self) -> &FuzzyMatcher<'a> {
        &self.matcher
    }

    /// Returns the line of a hunk's first row.
    pub fn place(&mut self, hunk: &Hunk) -> Result<usize> {
        let mut scopes = Vec::new();
        for &(position, text) in &hunk.scopes {
            scopes.push(self.scope(position, text, &scopes)?);
        }
        let expected: Vec<_> = hunk.old_rows().collect();
        let required = expected.len() - hunk.trailing_empty_rows;
        let shorter = (required..expected.len().min(required + MOST_TRAILING_EMPTY_ROWS)).rev();
        // Empty rows after nothing but `+` rows only separate the hunk from what follows.
        for height in std::iter::once(expected.len()).chain(shorter).filter(|_| required > 0) {
            match &self.rows(&expected[..height], &scopes, hunk.at_end)[..] {
                [span] => {
                    let line = self.matcher.lines().line_at(span.start);
                    self.cursor = line + required;
                    return Ok(line);
                }
                [] => {}
                spans => {
                    let matches = ambiguous(self.matcher.lines(), spans);
                    return Err(hunk.position.refuse(
                        format!("this hunk {matches}. {}", quoted(&expected[..required])),
                        "add context rows, or an `@@` line that names the enclosing function or class",
                    ));
                }
            }
        }
        match scopes.last() {
            _ if required > 0 => Err(self.not_found(hunk, &expected[..required])),
            Some(scope) if !hunk.at_end => {
                self.cursor = self.cursor.max(scope.line + 1);
                Ok(scope.line + 1)
            }
            _ => Ok(self.matcher.lines().count()),
        }
    }

    /// Where to look, in turn: below each scope from the innermost out, then in all that follows.
    fn zones(&self, scopes: &[Scope], from: usize) -> Vec<Range<usize>> {
        let narrow =
            scopes.iter().rev().map(|scope| scope.deeper.start.max(from)..scope.deeper.end);
        narrow.chain(std::iter::once(from..self.matcher.lines().count())).collect()
    }

    fn find(&self, quote: &str, fits: &[Fit], starts: Range<usize>) -> Option<Vec<Range<usize>>> {
        let found = (!starts.is_empty())
            .then(|| self.matcher.find_within(quote, fits, Wanted::One, starts));
        Some(found??.spans)
    }

    fn rows(&self, expected: &[&str], scopes: &[Scope], at_end: bool) -> Vec<Range<usize>> {
        let mut from = scopes.last().map_or(0, |scope| scope.line).max(self.cursor);
        if at_end {
            from = from.max(self.matcher.lines().count().saturating_sub(expected.len()));
        }
        let quote = terminated(expected);
        let mut zones = self.zones(scopes, from).into_iter();
        zones.find_map(|zone| self.find(&quote, &FITS, zone)).unwrap_or_default()
    }

    fn scope(&self, position: Position, text: &str, outer: &[Scope]) -> Result<Scope> {
        let lines = self.matcher.lines();
        let from = outer.last().map_or(0, |scope| scope.line + 1);
        let found = self.zones(outer, from).into_iter().find_map(|zone| {
            // A scope that two hunks share lies behind the cursor by the time of the second.
            let ahead = zone.start.max(self.cursor)..zone.end;
            let behind = zone.start..zone.end.min(self.cursor);
            [&FITS[..], &[Fit::Prefix]].into_iter().find_map(|fits| {
                self.find(text, fits, ahead.clone())
                    .or_else(|| self.find(text, fits, behind.clone()))
            })
        });
        let line = match found.as_deref() {
            Some([span]) => lines.line_at(span.start),
            Some(spans) => {
                return Err(position.refuse(
                    format!("the scope {} {}", excerpt(text), ambiguous(lines, spans)),
                    "quote more of that line, or add context with another `@@` line above it",
                ));
            }
            None => {
                return Err(position.refuse(
                    format!("the scope {} was not found. {}", excerpt(text), nearest_rows(lines, text)),
                    "after `@@`, quote the start of a line of the file, or nothing; never line numbers",
                ));
            }
        };
        let depth = indent(lines.get(line)).len();
        let ends_scope =
            |&below: &usize| !is_blank(lines.get(below)) && indent(lines.get(below)).len() <= depth;
        let end = (line + 1..lines.count()).find(ends_scope).unwrap_or(lines.count());
        Ok(Scope { line, deeper: line + 1..end })
    }

    fn not_found(&self, hunk: &Hunk, expected: &[&str]) -> Error {
        let place = match (hunk.at_end, hunk.scopes.last(), self.cursor) {
            (true, ..) => " at the end of the file".into(),
            (_, Some((_, scope)), _) => format!(" below {}", excerpt(scope)),
            (_, _, 0) => String::new(),
            (_, _, cursor) => format!(" after line {cursor}, where the previous hunk ends"),
        };
        let nearest = nearest_rows(self.matcher.lines(), &terminated(expected));
        hunk.position.refuse(
            format!("this hunk was not found{place}. {}\n{nearest}", quoted(expected)),
            "copy the context and `-` rows from the file as it is now, \
             and give hunks in file order without sharing rows",
        )
    }
}

fn quoted(expected: &[&str]) -> String {
    format!("Searched for these rows:\n{}", clip(&expected.join("\n"), 2000))
}
