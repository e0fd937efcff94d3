//! What to say when a quote matches nowhere, or in several places.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use super::fold::fold;
use crate::edit::text::Lines;
use crate::model::text::clip;

pub(super) const MOST_LISTED: usize = 20;
const MOST_ROWS: usize = 12;
const WIDEST_ROW: usize = 300;

/// Completes "the quote …" for several matches.
pub fn ambiguous(lines: &Lines, spans: &[Range<usize>]) -> String {
    let listed = spans.iter().take(MOST_LISTED);
    let mut numbers: Vec<_> =
        listed.map(|span| (lines.line_at(span.start) + 1).to_string()).collect();
    numbers.dedup();
    let lines = if numbers.len() == 1 { "line" } else { "lines" };
    let numbers = numbers.join(", ");
    if spans.len() > MOST_LISTED {
        format!("matches more than {MOST_LISTED} times, first at {lines} {numbers}")
    } else {
        format!("matches {} times, at {lines} {numbers}", spans.len())
    }
}

/// A sentence and the numbered rows that look most like the quote, found in one pass.
pub fn nearest_rows(lines: &Lines, quote: &str) -> String {
    if lines.count() == 0 {
        return "The file is empty.".into();
    }
    let quote = fold(quote);
    let quoted: Vec<_> = quote.lines().map(str::trim_ascii).collect();
    let positions: HashMap<_, _> = quoted.iter().copied().zip(0..quoted.len()).rev().collect();
    let longest = quoted.iter().copied().max_by_key(|line| line.len()).unwrap_or_default();
    let likeness = Likeness::to(longest);

    // Each line votes for where the quote would start: in full if the quote has it, and in part
    // if it resembles the quote's longest line.
    let mut votes = vec![0_f32; lines.count()];
    for (index, line) in lines.iter().enumerate() {
        let line = fold(line);
        let line = line.trim_ascii();
        let (position, weight) = match positions.get(line) {
            Some(&position) => (position, line.len() as f32),
            None => (positions.get(longest).copied().unwrap_or_default(), likeness.of(line)),
        };
        votes[index.saturating_sub(position)] += weight;
    }
    let best = (0..votes.len()).rev().max_by(|&a, &b| votes[a].total_cmp(&votes[b])).unwrap_or(0);

    let mut rows = String::from("The nearest rows are:");
    let end = best + quoted.len().min(MOST_ROWS) + 1;
    for line in best.saturating_sub(1)..end.min(lines.count()) {
        let _ = write!(rows, "\n{}:{}", line + 1, clip(lines.get(line), WIDEST_ROW));
    }
    rows
}

/// Compares lines with one line by the pairs of neighbouring bytes that they share.
struct Likeness {
    has_pair: Vec<bool>,
    length: usize,
}

impl Likeness {
    fn to(line: &str) -> Self {
        let mut has_pair = vec![false; 1 << 16];
        pairs(line).for_each(|pair| has_pair[pair] = true);
        Self { has_pair, length: line.len() }
    }

    /// From zero up to the length of the line compared with.
    fn of(&self, line: &str) -> f32 {
        let shared =
            pairs(line).filter(|&pair| self.has_pair[pair]).count().min(self.length) as f32;
        2.0 * shared * shared / (line.len() + self.length).max(1) as f32
    }
}

fn pairs(line: &str) -> impl Iterator<Item = usize> {
    line.as_bytes().array_windows().map(|&pair| usize::from(u16::from_le_bytes(pair)))
}
