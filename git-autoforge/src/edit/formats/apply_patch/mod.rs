//! The apply_patch format: sections of hunks, placed by their context.

mod parse;
mod search;

use parse::{Hunk, Operation, Row, Section};
use search::Search;

use super::terminated;
use crate::edit::plan::Plan;
use crate::edit::refusal::Located;
use crate::edit::splice::{Change, Changes};
use crate::edit::text::{Lines, Text};
use crate::model::Result;

pub fn plan(payload: &str, plan: &mut Plan) -> Result<()> {
    for Section { origin, path, operation } in parse::parse(payload)? {
        match operation {
            Operation::Add(rows) => {
                let text = Text::decode(terminated(&rows).into(), path).at(origin)?;
                plan.create(path, text).at(origin)?;
            }
            Operation::Delete => plan.remove(path).at(origin)?,
            Operation::Update { destination, hunks } => {
                let file = plan.open(path).at(origin)?;
                let (mut search, mut changes) = (Search::new(&file.text), Changes::default());
                for hunk in &hunks {
                    let line = search.place(hunk).at(path)?;
                    add_changes(file.text.lines(), hunk, line, &mut changes).at(path)?;
                }
                plan.change(file.id, path, changes)?;
                if let Some(destination) = destination {
                    plan.rename(path, destination).at(origin)?;
                }
            }
        }
    }
    Ok(())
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
            changes.push(Change::new(lines.span(start..line), terminated(&added), hunk.origin))?;
        }
    }
    Ok(())
}
