//! The apply_patch format: sections of hunks, placed by their context.

mod parse;
mod search;

use parse::{Hunk, Operation, Row, Section};
use search::Search;

use super::terminated;
use crate::edit::matching::{
    FuzzyMatcher, has_same_indent, keeps_its_depth, nests_unlike_the_file, unclear_depth,
};
use crate::edit::plan::Plan;
use crate::edit::refusal::Located;
use crate::edit::splice::{Change, Changes};
use crate::edit::text::{Lines, Text, indent, is_blank};
use crate::model::Result;

pub fn plan(payload: &str, plan: &mut Plan) -> Result<()> {
    for Section { position, path, operation } in parse::parse(payload)? {
        match operation {
            Operation::Add(rows) => {
                let text = Text::decode(terminated(&rows).into(), path).at(position)?;
                plan.create(path, text).at(position)?;
            }
            Operation::Delete => plan.remove(path).at(position)?,
            Operation::Update { destination, hunks } => {
                let file = plan.open(path).at(position)?;
                let (mut search, mut changes) = (Search::new(&file.text), Changes::default());
                for hunk in &hunks {
                    let line = search.place(hunk).at(path)?;
                    expect_one_depth(search.matcher(), hunk, line).at(path)?;
                    add_changes(file.text.lines(), hunk, line, &mut changes).at(path)?;
                }
                plan.change(file.id, path, changes)?;
                if let Some(destination) = destination {
                    plan.rename(path, destination).at(position)?;
                }
            }
        }
    }
    Ok(())
}

/// `+` rows are never reindented, so a hunk at `line` whose other rows leave their depth in doubt
/// is refused.
fn expect_one_depth(file: &FuzzyMatcher, hunk: &Hunk, line: usize) -> Result<()> {
    let lines = file.lines();
    let quoted: Vec<_> = hunk.old_rows().collect();
    let actual: Vec<_> =
        (line..lines.count()).take(quoted.len()).map(|line| lines.get(line)).collect();
    let (mut added, mut result, mut removes_indented) = (Vec::new(), Vec::new(), false);
    let (mut is_exact, mut only_lacks_markers, mut in_the_file) = (true, true, actual.iter());
    for row in &hunk.rows {
        let (Row::Added(text) | Row::Context(text) | Row::Removed(text)) = *row;
        let is_removed = matches!(row, Row::Removed(_));
        result.extend((!is_removed).then_some(text));
        if matches!(row, Row::Added(_)) {
            added.extend((!is_blank(text)).then_some(text));
        } else if let Some(own) = in_the_file.next().filter(|_| !is_blank(text)) {
            let is_alike = has_same_indent(text, own);
            let lacks_marker = !is_removed && indent(own).strip_prefix(' ') == Some(indent(text));
            is_exact &= is_alike;
            only_lacks_markers &= is_alike || lacks_marker;
            removes_indented |= is_removed && !indent(own).is_empty();
        }
    }
    let span = lines.span(line..line + actual.len());
    let is_clear = if added.is_empty() || actual.is_empty() {
        true
    } else if is_exact {
        !nests_unlike_the_file(file, &span, &result.join("\n"))
    } else {
        // A context row often lacks its leading space, and then the `-` rows show the depth.
        (only_lacks_markers && removes_indented)
            || keeps_its_depth(&quoted, &actual, &added, file.indent_step())
    };
    if is_clear {
        return Ok(());
    }
    Err(unclear_depth("this hunk", lines, &span)).at(hunk.position)
}

/// Each run of `-` and `+` rows is a change of its own, so context keeps the file's bytes.
fn add_changes(lines: &Lines, hunk: &Hunk, mut line: usize, changes: &mut Changes) -> Result<()> {
    let is_context = |row: &Row| matches!(row, Row::Context(_));
    for run in hunk.rows.chunk_by(|a, b| is_context(a) == is_context(b)) {
        let (start, mut added) = (line, Vec::new());
        for row in run {
            match row {
                Row::Added(text) => added.push(*text),
                Row::Context(_) | Row::Removed(_) => line += 1,
            }
        }
        if !is_context(&run[0]) {
            changes.push(Change::new(
                lines.span(start..line),
                terminated(&added),
                hunk.position,
            ))?;
        }
    }
    Ok(())
}
