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
    let mut in_the_file = (line..lines.count()).map(|line| lines.get(line));
    let (mut quoted, mut actual, mut added) = (Vec::new(), Vec::new(), Vec::new());
    let (mut removes_indented, mut removes_misquoted) = (false, false);
    for row in &hunk.rows {
        match *row {
            Row::Added(text) => added.extend(Some(text).filter(|text| !is_blank(text))),
            Row::Context(text) | Row::Removed(text) => {
                let Some(own) = in_the_file.next() else { continue };
                if matches!(row, Row::Removed(_)) && !is_blank(text) {
                    removes_indented |= !indent(own).is_empty();
                    removes_misquoted |= !has_same_indent(text, own);
                }
                quoted.push(text);
                actual.push(own);
            }
        }
    }
    let span = lines.span(line..line + actual.len());
    let is_exact = quoted.iter().zip(&actual).all(|(a, b)| is_blank(a) || has_same_indent(a, b));
    let is_clear = if is_exact {
        quoted.is_empty() || !nests_unlike_the_file(file, &span, &added.join("\n"))
    } else {
        // A context row often lacks its leading space, and then the `-` rows show the depth.
        added.is_empty()
            || (removes_indented && !removes_misquoted)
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
