//! The sloppy format: quote an anchor, then say what to do there.

mod gaps;
mod parse;

use std::collections::BTreeMap;
use std::ops::Range;

use gaps::{GAP, Pattern};
use parse::{Action, Edit};

use super::terminated;
use crate::edit::matching::{Fit, FuzzyMatcher, Wanted, ambiguous, nearest_rows, rewrite};
use crate::edit::plan::Plan;
use crate::edit::refusal::Located;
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
            locate(&matcher, edit, &mut changes).at(edit.path)?;
        }
        plan.change(id, edits[0].path, changes)?;
    }
    Ok(())
}

fn locate(matcher: &FuzzyMatcher, edit: &Edit, changes: &mut Changes) -> Result<()> {
    let (lines, origin) = (matcher.lines(), edit.origin);
    let pattern = Pattern::of(&edit.find).at(origin)?;
    let mut spans = matches(matcher, edit, pattern.as_ref())?;
    if edit.action != Action::Replace {
        spans = spans.iter().map(|span| gap_beside(lines, span, edit.action)).collect();
        // A line with several matches still has only one gap above and one below.
        spans.dedup();
    }
    for span in spans {
        let text = match (edit.action, &pattern) {
            (Action::Replace, Some(pattern)) => {
                gaps::fill(&edit.body, &pattern.captures(lines.body(), &span)).at(origin)?
            }
            (Action::Replace, None) => {
                let new = gaps::fill(&edit.body, &[]).at(origin)?;
                rewrite(&edit.find, &lines.body()[span.clone()], &new, Fit::Substring)?
            }
            _ => terminated(&edit.body),
        };
        changes.push(Change { span, drops_blank_line: text.is_empty(), text, origin })?;
    }
    Ok(())
}

fn matches(
    matcher: &FuzzyMatcher,
    edit: &Edit,
    pattern: Option<&Pattern>,
) -> Result<Vec<Range<usize>>> {
    let lines = matcher.lines();
    let wanted = if edit.all { Wanted::All } else { Wanted::One };
    let spans = match pattern {
        Some(pattern) => pattern.find(lines.body(), wanted),
        None => {
            matcher.find(&edit.find, &FITS, wanted).map(|found| found.spans).unwrap_or_default()
        }
    };
    if spans.is_empty() {
        return Err(edit.origin.refuse(
            format!(
                "this Find was not found. {}",
                nearest_rows(lines, &edit.find.replace(GAP, ""))
            ),
            "copy the text exactly from the original file, indentation included",
        ));
    }
    if wanted == Wanted::One && spans.len() > 1 {
        return Err(edit.origin.refuse(
            format!("this Find {}", ambiguous(lines, &spans)),
            "add context, such as its parent line, or put ` all` after the path to change every match",
        ));
    }
    Ok(spans)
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
