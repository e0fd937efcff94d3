//! Matches a Find whose `…` are gaps.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use super::ellipsis::{Capture, Context, GAP, WRITE_OUT, is_gap_alone};
use crate::edit::matching::Wanted;
use crate::edit::refusal::{excerpt, refuse};
use crate::edit::text::is_blank;
use crate::model::Result;

/// Other ways to write an ellipsis, which a model may retype as `…`.
const ELLIPSES: [&str; 4] = ["...", "&hellip;", r"\u2026", r"\u{2026}"];
const GAP_ALONE: &str = "…";
const LARGEST_REGEX: usize = 256 << 20;

/// A Find with gaps. As a regular expression, it is matched in time linear in the file.
pub struct Pattern {
    regex: Regex,
    /// Each gap, and whether it matches whole lines.
    gaps: Vec<(Context, bool)>,
}

impl Pattern {
    /// `None` if the Find has no gap.
    pub fn of(find: &str) -> Result<Option<Self>> {
        if !find.contains(GAP) {
            return Ok(None);
        }
        let lines: Vec<_> = find.split('\n').collect();
        let first_with_text = lines.iter().position(|&line| line != GAP_ALONE).unwrap_or(0);
        let last_with_text = lines.iter().rposition(|&line| line != GAP_ALONE).unwrap_or(0);
        let (mut source, mut gaps) = (String::new(), Vec::new());
        for (index, &line) in lines.iter().enumerate() {
            gaps.extend(Context::all_in(line).into_iter().map(|gap| (gap, line == GAP_ALONE)));
            if line == GAP_ALONE {
                source.push_str(match index {
                    _ if index < first_with_text => "^()",
                    _ if index > last_with_text => "$()",
                    _ => r"((?:.*\n)*?)",
                });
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
            }
            source.push_str(&regex::escape(&line[start..]));
            source.push_str(if index < last_with_text { "\n" } else { "" });
        }
        let regex = RegexBuilder::new(&source).multi_line(true).size_limit(LARGEST_REGEX).build();
        let regex =
            regex.map_err(|_| refuse("this Find is too long to have gaps", "shorten it"))?;
        Ok(Some(Self { regex, gaps }))
    }

    pub fn find(&self, body: &str, wanted: Wanted) -> Vec<Range<usize>> {
        wanted.gather(|from| {
            let from = (from <= body.len()).then(|| body.ceil_char_boundary(from))?;
            self.regex.find_at(body, from).map(|found| found.range())
        })
    }

    /// The captures of a match that [`Self::find`] returned. A `…` that matched just a `…` of the
    /// file is text, and has none.
    pub fn captures<'a>(&self, body: &'a str, span: &Range<usize>) -> Result<Vec<Capture<'a>>> {
        // Cut at the match's end, so that the cost is that of the match and not of the file.
        let groups = self.regex.captures_at(&body[..span.end], span.start);
        let groups = groups.iter().flat_map(|groups| groups.iter().skip(1).flatten());
        let mut captures = Vec::new();
        for (group, &(context, takes_lines)) in groups.zip(&self.gaps) {
            let text = group.as_str();
            if text == GAP_ALONE {
                continue;
            }
            let start = text.trim_ascii_start();
            if start.starts_with(GAP)
                || (group.start() == span.start && text.ends_with(GAP))
                || (context.follows_word && ELLIPSES.iter().any(|it| start.starts_with(it)))
            {
                return Err(refuse(
                    format!(
                        "a `…` of this Find could be the file's own ellipsis, or a gap that matches {}",
                        excerpt(text)
                    ),
                    WRITE_OUT,
                ));
            }
            let text = if takes_lines { text.strip_suffix('\n') } else { Some(text) };
            captures.push(Capture { context, text });
        }
        Ok(captures)
    }
}

/// Refuses new text that is placed by a gap whose end the Find does not give. Such a gap matches no
/// lines, so the text would go on the wrong side of the lines that it was meant to skip.
pub fn expect_bounded(find: &str, body: &[&str]) -> Result<()> {
    let find: Vec<_> = find.split('\n').filter(|line| !is_blank(line)).map(is_gap_alone).collect();
    let body: Vec<_> = body.iter().filter(|it| !is_blank(it)).map(|it| is_gap_alone(it)).collect();
    // For each gap, whether another comes directly after it.
    let [in_find, in_body] = [&find, &body].map(|lines| {
        let gaps = (0..lines.len()).filter(|&line| lines[line]);
        gaps.map(|line| lines.get(line + 1) == Some(&true)).collect::<Vec<_>>()
    });
    let is_unbounded = in_find.iter().zip(&in_body).any(|(&find, &body)| find && !body)
        || (find.first() == Some(&true) && body.first() == Some(&false))
        || (find.last() == Some(&true) && body.last() == Some(&false));
    if is_unbounded && in_find.len() == in_body.len() {
        return Err(refuse(
            "a `…` alone on a line of the Find needs a line of text above and below it",
            "quote the line next to the place where the new text goes",
        ));
    }
    Ok(())
}
