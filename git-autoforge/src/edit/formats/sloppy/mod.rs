//! The sloppy format: quote an anchor, then say what to do there.

mod ellipsis;
mod gaps;
mod headers;
mod parse;

use std::collections::BTreeMap;
use std::ops::Range;

use ellipsis::GAP;
use gaps::Pattern;
use parse::{Action, Edit};

use super::terminated;
use crate::edit::matching::{
    Depth, Fit, FuzzyMatcher, Wanted, ambiguous, has_partial_indent, nearest_rows,
    nests_unlike_the_file, rewrite, unclear_depth,
};
use crate::edit::plan::Plan;
use crate::edit::refusal::{Located, excerpt, refuse};
use crate::edit::splice::{Change, Changes};
use crate::edit::text::Lines;
use crate::model::Result;

/// Bodies are never reindented, so a Find with the wrong indentation must not match.
const FITS: [Fit; 2] = [Fit::Substring, Fit::LinesButTrailingSpace];

pub fn plan(payload: &str, plan: &mut Plan) -> Result<()> {
    plan_edits(payload, plan).map_err(|error| {
        let remedy = error.next.clone().unwrap_or_default();
        error.with_next(format!("{remedy}; nothing was applied, so send the whole payload again"))
    })
}

fn plan_edits(payload: &str, plan: &mut Plan) -> Result<()> {
    let edits = parse::parse(payload)?;
    let mut files = BTreeMap::new();
    for run in edits.chunk_by(|a, b| a.path == b.path) {
        let file = plan.open(run[0].path).at(run[0].opener)?;
        files.entry(file.id).or_insert((file.text, Vec::new())).1.extend(run);
    }
    for (id, (text, edits)) in files {
        let matcher = FuzzyMatcher::new(&text);
        let mut changes = Changes::default();
        for edit in &edits {
            if let Some(note) = locate(&matcher, edit, &mut changes).at(edit.path)? {
                plan.note(note);
            }
        }
        plan.change(id, edits[0].path, changes)?;
    }
    Ok(())
}

/// Adds the edit's changes, and returns a note for the response if it needs one.
fn locate(matcher: &FuzzyMatcher, edit: &Edit, changes: &mut Changes) -> Result<Option<String>> {
    let (lines, position) = (matcher.lines(), edit.position);
    headers::expect_none_stray(edit, lines).at(position)?;
    let (mut spans, pattern) = matches(matcher, edit)?;
    if pattern.is_none() {
        spans.iter().try_for_each(|span| expect_same_depth(matcher, span, edit))?;
    }
    if edit.action != Action::Replace {
        spans = spans.iter().map(|span| gap_beside(lines, span, edit.action)).collect();
        // A line with several matches still has only one gap above and one below.
        spans.dedup();
    }
    let mut moved = None;
    for span in spans {
        let text = match (edit.action, &pattern) {
            (Action::Replace, Some(pattern)) => {
                gaps::expect_bounded(&edit.find, &edit.body).at(position)?;
                let captures = pattern.captures(lines.body(), &span).at(position)?;
                let filled = ellipsis::fill(&edit.body, &captures).at(position)?;
                moved = moved.or(filled.moved);
                filled.text
            }
            (Action::Replace, None) => {
                let new = ellipsis::without_gaps(&edit.body, &edit.find).at(position)?;
                rewrite(matcher, &span, &edit.find, &new, Fit::Substring)?
            }
            _ => terminated(&edit.body),
        };
        changes.push(Change { span, drops_blank_line: text.is_empty(), text, position })?;
    }
    Ok(moved.map(|text| {
        let text = excerpt(text.lines().next().unwrap_or_default());
        format!("{position}: a `…` of the Replace was read as a gap, and became {text}")
    }))
}

/// Bodies are never reindented, so one whose depth is in doubt is refused.
fn expect_same_depth(matcher: &FuzzyMatcher, span: &Range<usize>, edit: &Edit) -> Result<()> {
    let (lines, body) = (matcher.lines(), edit.body.join("\n"));
    let fits = match edit.action {
        Action::Replace => matches!(Depth::of(lines, span, &body), Depth::AsWritten),
        _ => !has_partial_indent(lines, span),
    };
    if fits && !nests_unlike_the_file(matcher, span, &body) {
        return Ok(());
    }
    Err(unclear_depth("this Find", lines, span)).at(edit.position)
}

/// Returns the matches, and the pattern if they were found with gaps. A Find that is in the file as
/// written has no gaps.
fn matches(matcher: &FuzzyMatcher, edit: &Edit) -> Result<(Vec<Range<usize>>, Option<Pattern>)> {
    let lines = matcher.lines();
    let wanted = if edit.all { Wanted::All } else { Wanted::One };
    let as_text = matcher.find(&edit.find, &FITS, wanted).map(|found| found.spans);
    let (spans, pattern) = match (as_text, Pattern::of(&edit.find).at(edit.position)?) {
        (None, Some(pattern)) => (pattern.find(lines.body(), wanted), Some(pattern)),
        (Some(spans), Some(pattern)) if edit.all || spans.len() == 1 => {
            expect_no_other_match(lines, &spans, &pattern).at(edit.position)?;
            (spans, None)
        }
        (spans, _) => (spans.unwrap_or_default(), None),
    };
    if spans.is_empty() {
        return Err(edit.position.refuse(
            format!(
                "this Find was not found. {}",
                nearest_rows(lines, &edit.find.replace(GAP, ""))
            ),
            "copy the text exactly from the original file, indentation included",
        ));
    }
    if wanted == Wanted::One && spans.len() > 1 {
        return Err(edit.position.refuse(
            format!("this Find {}", ambiguous(lines, &spans)),
            "add context, such as its parent line, or put ` all` after the path to change every match",
        ));
    }
    Ok((spans, pattern))
}

/// Refuses a Find that names some places as plain text, and others if its `…` are gaps.
fn expect_no_other_match(lines: &Lines, as_text: &[Range<usize>], pattern: &Pattern) -> Result<()> {
    let is_elsewhere = |span: &Range<usize>| {
        let next = as_text.get(as_text.partition_point(|text| text.end <= span.start));
        next.is_none_or(|text| text.start >= span.end)
    };
    let Some(other) = pattern.find(lines.body(), Wanted::All).into_iter().find(is_elsewhere) else {
        return Ok(());
    };
    let [text, gap] = [as_text[0].start, other.start].map(|offset| lines.line_at(offset) + 1);
    Err(refuse(
        format!(
            "this Find matches line {text} if its `…` is plain text, and line {gap} if it is a gap"
        ),
        "add context from the lines around the place that you mean",
    ))
}

/// The empty span above the first line of a match, or below its last.
fn gap_beside(lines: &Lines, span: &Range<usize>, action: Action) -> Range<usize> {
    let first = lines.line_at(span.start);
    let line = match action {
        // A match that covers only a line's ending does not count as on that line.
        Action::InsertBefore => {
            let only_ending =
                span.start > lines.start(first) && lines.body()[span.clone()].starts_with('\n');
            first + usize::from(only_ending)
        }
        _ => lines.line_at(span.end.saturating_sub(1)).max(first) + 1,
    };
    let line = line.min(lines.count());
    lines.span(line..line)
}
