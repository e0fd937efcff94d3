//! Finds the lines that `N*` selects.

mod markdown;
mod syntax;

use std::ops::Range;
use std::path::Path;

use super::language::{Language, extension};
use super::refusal::refuse;
use super::text::{Lines, is_blank};
use crate::model::Result;

/// The blocks of one file.
pub enum Blocks {
    Syntax(syntax::Syntax),
    Markdown(markdown::Outline),
    /// The reason why the file has no blocks.
    None(&'static str),
}

impl Blocks {
    pub fn of(name: &Path, lines: &Lines) -> Self {
        let extension = extension(name);
        if matches!(extension.as_str(), "md" | "markdown") {
            return Self::Markdown(markdown::Outline::of(lines));
        }
        let Some(language) = Language::for_extension(&extension) else {
            return Self::None(
                "is in a file type without blocks \
                 (Rust, Python, JavaScript, TypeScript, Go, JSON and Markdown have them)",
            );
        };
        syntax::Syntax::parse(language, lines)
            .map_or(Self::None("is in a file that takes too long to parse"), Self::Syntax)
    }

    /// The block that opens on a line. All are counted from 0.
    pub fn at(&self, lines: &Lines, line: usize) -> Result<Range<usize>> {
        self.opening_at(lines, line).map_err(|reason| {
            let mut remedy = String::from("use a range, N.=M, or a plain gap");
            let mut around = self.openers_above(lines, line).into_iter().rev().take(32);
            let enclosing = around.find_map(|opener| {
                self.opening_at(lines, opener).ok().filter(|block| block.contains(&line))
            });
            if let Some(Range { start, end }) = enclosing {
                let first = start + 1;
                remedy += &format!("; the enclosing block is {first}* (lines {first}.={end})");
            }
            refuse(format!("line {} {reason}, so `*` does not apply", line + 1), remedy)
        })
    }

    /// The error completes "line N …".
    fn opening_at(&self, lines: &Lines, line: usize) -> Result<Range<usize>, &'static str> {
        let end = match self {
            Self::None(reason) => return Err(reason),
            _ if is_blank(lines.get(line)) => return Err("is blank"),
            Self::Syntax(syntax) => syntax.end_of_block(lines, line)?,
            Self::Markdown(outline) => {
                outline.end_of_section(line).ok_or("is not a heading that starts a section")?
            }
        };
        if end <= line + 1 {
            return Err("opens no block: what the parser finds there ends on the same line");
        }
        Ok(line..end)
    }

    /// Lines that may open a block around this one, outermost first.
    fn openers_above(&self, lines: &Lines, line: usize) -> Vec<usize> {
        match self {
            Self::Syntax(syntax) => syntax.openers_above(lines, line),
            Self::Markdown(outline) => outline.heading_above(line).into_iter().collect(),
            Self::None(_) => Vec::new(),
        }
    }
}
