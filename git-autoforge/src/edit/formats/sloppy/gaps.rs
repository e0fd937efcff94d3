//! `…` in a Find, and in the Replace that puts back what it captured.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use crate::edit::matching::Wanted;
use crate::edit::refusal::refuse;
use crate::model::Result;

pub const GAP: char = '…';
const GAP_ALONE: &str = "…";
const LARGEST_REGEX: usize = 256 << 20;

/// A Find with gaps. As a regular expression, it is matched in time linear in the file.
pub struct Pattern {
    regex: Regex,
    /// For each gap, whether it matches whole lines.
    takes_lines: Vec<bool>,
}

/// What a gap matched, without a last newline. `None` is no lines at all.
pub type Capture<'a> = Option<&'a str>;

impl Pattern {
    /// `None` if the Find has no gap.
    pub fn of(find: &str) -> Result<Option<Self>> {
        if !find.contains(GAP) {
            return Ok(None);
        }
        let lines: Vec<_> = find.split('\n').collect();
        let first_with_text = lines.iter().position(|&line| line != GAP_ALONE).unwrap_or(0);
        let last_with_text = lines.iter().rposition(|&line| line != GAP_ALONE).unwrap_or(0);
        let (mut source, mut takes_lines) = (String::new(), Vec::new());
        for (index, &line) in lines.iter().enumerate() {
            if line == GAP_ALONE {
                source.push_str(match index {
                    _ if index < first_with_text => "^()",
                    _ if index > last_with_text => "$()",
                    _ => r"((?:.*\n)*?)",
                });
                takes_lines.push(true);
                continue;
            }
            let mut start = 0;
            for (offset, gap) in line.match_indices(GAP) {
                source.push_str(&regex::escape(&line[start..offset]));
                start = offset + gap.len();
                source.push_str(match (offset == 0, start == line.len()) {
                    (true, _) if index == 0 => "^(.*?)",
                    (_, true) if index + 1 == lines.len() => "(.*)",
                    (_, true) => "((?s:.*?))",
                    _ => "(.*?)",
                });
                takes_lines.push(false);
            }
            source.push_str(&regex::escape(&line[start..]));
            source.push_str(if index < last_with_text { "\n" } else { "" });
        }
        let regex = RegexBuilder::new(&source).multi_line(true).size_limit(LARGEST_REGEX).build();
        let regex =
            regex.map_err(|_| refuse("this Find is too long to have gaps", "shorten it"))?;
        Ok(Some(Self { regex, takes_lines }))
    }

    pub fn find(&self, body: &str, wanted: Wanted) -> Vec<Range<usize>> {
        wanted.gather(|from| {
            let from = (from <= body.len()).then(|| body.ceil_char_boundary(from))?;
            self.regex.find_at(body, from).map(|found| found.range())
        })
    }

    /// The captures of a match that [`Self::find`] returned.
    pub fn captures<'a>(&self, body: &'a str, span: &Range<usize>) -> Vec<Capture<'a>> {
        // Cut at the match's end, so that the cost is that of the match and not of the file.
        let Some(groups) = self.regex.captures_at(&body[..span.end], span.start) else {
            return Vec::new();
        };
        let texts = groups.iter().skip(1).map(|group| group.map_or("", |group| group.as_str()));
        let captures = texts.zip(&self.takes_lines);
        captures
            .map(|(text, &lines)| if lines { text.strip_suffix('\n') } else { Some(text) })
            .collect()
    }
}

/// A Replace body with the captures in its gaps.
pub fn fill(body: &[&str], captures: &[Capture]) -> Result<String> {
    let mut captures = captures.iter();
    let mut lines = Vec::new();
    for line in body {
        if line.trim_ascii() == GAP_ALONE {
            match captures.as_slice().first() {
                Some(Some(_)) => {}
                Some(None) => {
                    captures.next();
                    continue;
                }
                None => {
                    return Err(refuse(
                        "a `…` alone on a line of the Replace has no capture to put back",
                        "write those lines out, or add the `…` to the Find",
                    ));
                }
            }
        }
        let mut pieces = line.split(GAP);
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            filled
                .push_str(captures.next().map_or(GAP_ALONE, |capture| capture.unwrap_or_default()));
            filled.push_str(piece);
        }
        lines.push(filled);
    }
    Ok(lines.join("\n"))
}
