//! The apply_patch format: sections of hunks, placed by their context.

mod parse;
mod search;

use parse::{Hunk, Operation, Row, Section};
use search::Search;

use super::terminated;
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
                    if is_at_other_depth(file.text.lines(), hunk, line) {
                        plan.note(format!(
                            "warning: {}: this hunk matched {path} at line {} with other indentation, \
                             and its `+` rows were not reindented",
                            hunk.position,
                            line + 1
                        ));
                    }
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

/// Whether the hunk adds rows, and one of its other rows is not indented as in the file.
fn is_at_other_depth(lines: &Lines, hunk: &Hunk, line: usize) -> bool {
    let mut pairs = hunk.old_rows().zip((line..lines.count()).map(|line| lines.get(line)));
    hunk.rows.iter().any(|row| matches!(row, Row::Added(_)))
        && pairs.any(|(row, actual)| !is_blank(row) && indent(row) != indent(actual))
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
