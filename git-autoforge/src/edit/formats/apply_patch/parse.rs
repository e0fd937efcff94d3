//! The grammar of apply_patch payloads.

use crate::edit::formats::numbered;
use crate::edit::refusal::{Located, Position, excerpt, refuse};
use crate::edit::text::is_blank;
use crate::model::{Error, Result};

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const END_OF_FILE: &str = "*** End of File";
const MOVE: &str = "*** Move to:";
const HEADERS: &str = "the headers are `*** Add File: PATH`, `*** Delete File: PATH` and \
    `*** Update File: PATH`; `*** Move to: DEST` may follow an Update's header, \
    and `*** End of File` a hunk";
const ROWS: &str =
    "a hunk is an `@@` line, then rows that start with a space (context), `-` or `+`";

pub struct Section<'a> {
    pub position: Position,
    pub path: &'a str,
    pub operation: Operation<'a>,
}

pub enum Operation<'a> {
    Add(Vec<&'a str>),
    Delete,
    Update { destination: Option<&'a str>, hunks: Vec<Hunk<'a>> },
}

pub struct Hunk<'a> {
    pub position: Position,
    pub scopes: Vec<(Position, &'a str)>,
    pub rows: Vec<Row<'a>>,
    /// How many of the last rows were empty, and so may be only spacing.
    pub trailing_empty_rows: usize,
    pub at_end: bool,
}

impl<'a> Hunk<'a> {
    /// The context and `-` rows, which the file must have.
    pub fn old_rows(&self) -> impl Iterator<Item = &'a str> {
        self.rows.iter().filter_map(|row| match row {
            Row::Context(text) | Row::Removed(text) => Some(*text),
            Row::Added(_) => None,
        })
    }
}

#[derive(Clone, Copy)]
pub enum Row<'a> {
    Context(&'a str),
    Removed(&'a str),
    Added(&'a str),
}

type Line<'a> = (Position, &'a str);

pub fn parse(payload: &str) -> Result<Vec<Section<'_>>> {
    let lines: Vec<_> = numbered(payload).collect();
    let mut parser = Parser { rest: inside_envelope(&lines)? };
    let mut sections = Vec::new();
    while let Some((position, line)) = parser.next_after_blanks() {
        sections.push(parser.section(position, line)?);
    }
    if sections.is_empty() {
        return Err(refuse("the patch is empty", format!("add a section; {HEADERS}")));
    }
    Ok(sections)
}

fn inside_envelope<'l, 'a>(lines: &'l [Line<'a>]) -> Result<&'l [Line<'a>]> {
    let remedy = format!("put the whole patch between a `{BEGIN}` line and a `{END}` line");
    let mut filled = (0..lines.len()).filter(|&index| !is_blank(lines[index].1));
    let Some(first) = filled.next() else { return Err(refuse("the patch is empty", remedy)) };
    let last = filled.next_back().unwrap_or(first);
    for (index, marker, edge) in [(first, BEGIN, "start"), (last, END, "end")] {
        let (position, line) = lines[index];
        if line.trim_ascii() != marker {
            return Err(
                position.refuse(format!("the patch does not {edge} with `{marker}`"), remedy)
            );
        }
    }
    Ok(&lines[first + 1..last])
}

struct Parser<'l, 'a> {
    rest: &'l [Line<'a>],
}

impl<'a> Parser<'_, 'a> {
    /// Takes the next line if `read` accepts it.
    fn take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<(Position, T)> {
        let (&(position, line), rest) = self.rest.split_first()?;
        let value = read(line)?;
        self.rest = rest;
        Some((position, value))
    }

    fn next_after_blanks(&mut self) -> Option<Line<'a>> {
        while self.take(|line| is_blank(line).then_some(())).is_some() {}
        self.take(Some)
    }

    /// Skips blank lines, unless rows follow them, in which case they are rows too.
    fn skip_spacing(&mut self) {
        let blanks = self.rest.iter().take_while(|(_, line)| is_blank(line)).count();
        if self.rest.get(blanks).is_none_or(|(_, line)| is_header(line) || scope(line).is_some()) {
            self.rest = &self.rest[blanks..];
        }
    }

    fn section(&mut self, position: Position, line: &'a str) -> Result<Section<'a>> {
        let (path, operation) = if let Some(path) = argument(line, "*** Add File:") {
            (path, self.addition())
        } else if let Some(path) = argument(line, "*** Delete File:") {
            (path, Ok(Operation::Delete))
        } else if let Some(path) = argument(line, "*** Update File:") {
            (path, self.update(position))
        } else {
            return Err(
                position.refuse(format!("{} is not a section header", excerpt(line)), HEADERS)
            );
        };
        Ok(Section { position, path, operation: operation.at(path)? })
    }

    fn addition(&mut self) -> Result<Operation<'a>> {
        let rows = std::iter::from_fn(|| self.take(|line| line.strip_prefix('+')));
        let rows = rows.map(|(_, row)| row).collect();
        self.skip_spacing();
        match self.rest.first() {
            Some(&(position, line)) if !line.trim_ascii().starts_with("***") => Err(bad_row(
                position,
                line,
                "start each row of an added file with `+`, empty ones too",
            )),
            _ => Ok(Operation::Add(rows)),
        }
    }

    fn update(&mut self, position: Position) -> Result<Operation<'a>> {
        self.skip_spacing();
        let destination = self.take(|line| argument(line, MOVE)).map(|(_, path)| path);
        let mut hunks = Vec::new();
        self.skip_spacing();
        while let Some(&(position, line)) = self.rest.first().filter(|(_, line)| !is_header(line)) {
            if scope(line).is_none() && !(hunks.is_empty() && row(line).is_some()) {
                return Err(bad_row(position, line, ROWS));
            }
            hunks.push(self.hunk(position)?);
            self.skip_spacing();
        }
        if hunks.is_empty() {
            let remedy = format!("{ROWS}; to move a file unchanged, give one row of context");
            return Err(position.refuse("this Update has no hunks", remedy));
        }
        Ok(Operation::Update { destination, hunks })
    }

    fn hunk(&mut self, position: Position) -> Result<Hunk<'a>> {
        // Once the hunk has begun, a leading space means context, whatever follows it.
        let unpadded = |line: &'a str| Some(line).filter(|line| !line.starts_with(' '));
        let mut scopes = Vec::from_iter(self.take(scope));
        scopes.extend(std::iter::from_fn(|| self.take(|line| scope(unpadded(line)?))));
        scopes.retain(|(_, scope)| !is_blank(scope));
        let (mut rows, mut trailing_empty_rows) = (Vec::new(), 0);
        while let Some((_, (row, is_empty))) = self.take(|line| Some((row(line)?, line.is_empty())))
        {
            rows.push(row);
            trailing_empty_rows = if is_empty { trailing_empty_rows + 1 } else { 0 };
        }
        if rows.len() == trailing_empty_rows {
            return Err(match self.rest.first() {
                Some(&(position, line)) if !is_header(line) && scope(line).is_none() => {
                    bad_row(position, line, ROWS)
                }
                _ => position.refuse("this hunk has no rows", ROWS),
            });
        }
        let at_end = self.take(|line| (line.trim_ascii() == END_OF_FILE).then_some(())).is_some();
        Ok(Hunk { position, scopes, rows, trailing_empty_rows, at_end })
    }
}

fn is_header(line: &str) -> bool {
    let line = line.trim_ascii();
    let known = ["*** Add File:", "*** Delete File:", "*** Update File:", MOVE];
    known.iter().any(|header| line.starts_with(header))
}

fn argument<'a>(line: &'a str, header: &str) -> Option<&'a str> {
    line.trim_ascii().strip_prefix(header).map(str::trim_ascii)
}

/// What follows `@@`, which may be nothing.
fn scope(line: &str) -> Option<&str> {
    let rest = line.trim_ascii_start().strip_prefix("@@")?;
    rest.strip_prefix(' ').or(is_blank(rest).then_some(""))
}

fn row(line: &str) -> Option<Row<'_>> {
    match line.split_at_checked(1) {
        Some((" ", text)) => Some(Row::Context(text)),
        Some(("-", text)) => Some(Row::Removed(text)),
        Some(("+", text)) => Some(Row::Added(text)),
        _ => line.is_empty().then_some(Row::Context("")),
    }
}

fn bad_row(position: Position, line: &str, remedy: &str) -> Error {
    if line.trim_ascii().starts_with("***") {
        return position.refuse(format!("{} is not a valid header here", excerpt(line)), HEADERS);
    }
    position.refuse(format!("{} has no row prefix that is valid here", excerpt(line)), remedy)
}
