//! Turns a payload into a [`Plan`], with one module for each format.

mod apply_patch;
mod hashline;
mod replace;
mod sloppy;

use super::Format;
use super::plan::Plan;
use super::refusal::Position;
use crate::model::Result;

pub fn plan(format: Format, payload: &str, plan: &mut Plan) -> Result<()> {
    match format {
        Format::Hashline => hashline::plan(payload, plan),
        Format::Replace => replace::plan(payload, plan),
        Format::Sloppy => sloppy::plan(payload, plan),
        Format::ApplyPatch => apply_patch::plan(payload, plan),
    }
}

fn numbered(payload: &str) -> impl Iterator<Item = (Position, &str)> {
    (1..).map(Position::Line).zip(payload.split_terminator('\n'))
}

/// The text without its quotes, or `None` if it is not quoted.
fn unquoted(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}

/// Lines as text, each with its ending.
fn terminated(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}
