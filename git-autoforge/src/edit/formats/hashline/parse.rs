//! The grammar of hashline payloads.

use std::iter::Peekable;

use crate::edit::formats::{numbered, terminated, unquoted};
use crate::edit::refusal::{Located, Position, excerpt, refuse};
use crate::edit::text::is_blank;
use crate::model::{Error, Result};

const OPERATIONS: &str = "the operations are `PUT N.=M:`, `PUT N*:`, `PUT <N:`, `PUT >N:`, \
    `PUT >N*:`, `PUT >$:`, `CUT N.=M`, `CUT N*`, `MV DEST` and `REM`; one line is N.=N";
/// The separators that can only mean "from N through M". `N..M` and `N:M` may exclude M, and `N,M`
/// may be a list.
const RANGE_MARKS: [&str; 5] = ["..=", ".=", "=", "-", "\u{2013}"];
const HEADER: &str =
    "read the file, and start its section with the [PATH#TAG] line that read prints";

pub struct Section<'a> {
    pub position: Position,
    pub path: &'a str,
    pub tag: &'a str,
    pub operations: Vec<(Position, Operation<'a>)>,
}

pub enum Operation<'a> {
    Put(Place, Source<'a>),
    /// Cuts the lines into the register of this name, or into the anonymous one.
    Cut(Place, Option<&'a str>),
    Move(&'a str),
    Remove,
}

/// Line numbers are as written, counted from 1.
#[derive(Clone, Copy)]
pub enum Place {
    Range(usize, usize),
    /// From this line through the last.
    ToEnd(usize),
    Block(usize),
    Before(usize),
    After(usize),
    AfterBlock(usize),
    Tail,
}

impl Place {
    fn is_gap(self) -> bool {
        !matches!(self, Self::Range(..) | Self::ToEnd(_) | Self::Block(_))
    }
}

pub enum Source<'a> {
    Body(String),
    Register(Option<&'a str>),
}

pub fn parse(payload: &str) -> Result<Vec<Section<'_>>> {
    let mut sections: Vec<Section> = Vec::new();
    let mut rows = numbered(payload).peekable();
    while let Some((position, row)) = rows.next() {
        if is_blank(row) {
            continue;
        }
        if let Some(header) =
            row.trim_ascii().strip_prefix('[').and_then(|row| row.strip_suffix(']'))
        {
            let follows_operation = !sections.is_empty();
            sections.push(section(position, header, follows_operation)?);
            continue;
        }
        let Some(section) = sections.last_mut() else {
            return Err(position.refuse("the payload must start with a [PATH#TAG] header", HEADER));
        };
        let operation = operation(position, row, &mut rows).at(section.path)?;
        section.operations.push((position, operation));
    }
    if let Some(empty) = sections.iter().find(|section| section.operations.is_empty()) {
        return Err(empty.position.refuse("the section has no operations", OPERATIONS))
            .at(empty.path);
    }
    if sections.is_empty() {
        return Err(refuse("the payload is empty", HEADER));
    }
    Ok(sections)
}

fn section(position: Position, header: &str, may_be_body: bool) -> Result<Section<'_>> {
    match header.rsplit_once('#').filter(|(_, tag)| !tag.is_empty()) {
        Some((path, tag)) => Ok(Section { position, path, tag, operations: Vec::new() }),
        None => Err(position.refuse(
            format!("the tag is missing from the header of {}", excerpt(header)),
            HEADER.to_owned()
                + if may_be_body { "; if this row is new text, put `+` before it" } else { "" },
        )),
    }
}

type Row<'a> = (Position, &'a str);

fn operation<'a>(
    position: Position,
    row: &'a str,
    rows: &mut Peekable<impl Iterator<Item = Row<'a>>>,
) -> Result<Operation<'a>> {
    let (verb, rest) = row.trim_ascii().split_once([' ', '\t']).unwrap_or((row.trim_ascii(), ""));
    let rest = rest.trim_ascii();
    let body = body(rows)?;
    let unknown = || position.refuse(format!("{} is not an operation", excerpt(row)), OPERATIONS);
    let operation = match verb {
        "REM" if rest.is_empty() => Operation::Remove,
        "MV" => Operation::Move(destination(rest).at(position)?),
        "CUT" => match operands(rest.strip_suffix(':').unwrap_or(rest)).ok_or_else(unknown)? {
            (place, register) if !place.is_gap() => Operation::Cut(place, register),
            _ => return Err(unknown()),
        },
        "PUT" => {
            let head = rest.strip_suffix(':');
            let (place, register) = operands(head.unwrap_or(rest)).ok_or_else(unknown)?;
            match (head, register) {
                (Some(_), None) if body.is_empty() => {
                    return Err(empty_body(position, rows.peek()));
                }
                (Some(_), None) => {
                    return Ok(Operation::Put(place, Source::Body(terminated(&body))));
                }
                (Some(_), Some(_)) => {
                    return Err(position.refuse(
                        "a PUT takes a register or a body, not both",
                        "drop the `:` to paste, or the @name to write the body",
                    ));
                }
                (None, None) if !place.is_gap() && body.is_empty() => {
                    return Err(position.refuse(
                        "pasting over lines needs a named register",
                        "append ` @name` here and to the CUT, or add `:` and a body",
                    ));
                }
                (None, _) => Operation::Put(place, Source::Register(register)),
            }
        }
        _ if row.starts_with('+') => {
            return Err(position.refuse("this body row follows no operation", OPERATIONS));
        }
        _ => return Err(unmarked_row(position, row)),
    };
    if !body.is_empty() {
        return Err(position.refuse(
            format!("{} takes no body, as only a PUT that ends in `:` has one", excerpt(row)),
            "add `:` to a PUT that is to write the rows, or drop the rows",
        ));
    }
    Ok(operation)
}

/// Takes the `+` rows that come next, and the blank ones after them.
fn body<'a>(rows: &mut Peekable<impl Iterator<Item = Row<'a>>>) -> Result<Vec<&'a str>> {
    let (mut body, mut blank) = (Vec::new(), None);
    while let Some((position, row)) = rows.next_if(|(_, row)| row.starts_with('+') || is_blank(row))
    {
        match (row.strip_prefix('+'), blank) {
            (None, _) => blank = blank.or(Some(position)),
            (Some(text), None) => body.push(text),
            (Some(_), Some(blank)) => {
                return Err(blank.refuse(
                    "this body row does not start with `+`",
                    "bodies hold new text only, each row after a `+`; an empty line is a lone `+`",
                ));
            }
        }
    }
    Ok(body)
}

fn unmarked_row(position: Position, row: &str) -> Error {
    position.refuse(
        format!("{} is neither an operation nor a body row, which starts with `+`", excerpt(row)),
        format!("bodies hold new text only, with no old lines and no context; {OPERATIONS}"),
    )
}

/// Returns the refusal for an empty body. Its cause may be that the first row lacks the `+`.
fn empty_body(position: Position, next: Option<&Row>) -> Error {
    let is_structure =
        |row: &str| ["[", "PUT ", "CUT ", "MV ", "REM"].iter().any(|start| row.starts_with(start));
    match next {
        Some(&(position, row)) if !is_structure(row) => unmarked_row(position, row),
        _ => position.refuse(
            "the body is empty",
            "add rows that start with `+`, or use CUT to delete lines",
        ),
    }
}

fn destination(text: &str) -> Result<&str> {
    let bare = Some(text).filter(|text| !text.contains([' ', '\t']) && !text.starts_with('"'));
    unquoted(text).or(bare).filter(|path| !path.is_empty()).ok_or_else(|| {
        refuse("MV needs one destination", "write `MV DEST`, and quote a DEST with spaces")
    })
}

/// A place, and the register that may follow it.
fn operands(text: &str) -> Option<(Place, Option<&str>)> {
    let Some((before, name)) = text.split_once('@') else { return Some((place(text)?, None)) };
    let name = name.trim_ascii_end();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    (!name.is_empty() && name.chars().all(is_allowed)).then_some((place(before)?, Some(name)))
}

fn place(text: &str) -> Option<Place> {
    let text = text.trim_ascii();
    if let Some(line) = text.strip_prefix('<') {
        return number(line).map(Place::Before);
    }
    match (text.strip_prefix('>').map(str::trim_ascii), text.strip_suffix('*')) {
        (Some("$"), _) => Some(Place::Tail),
        (Some(line), None) => number(line).map(Place::After),
        (Some(line), Some(_)) => number(line.strip_suffix('*')?).map(Place::AfterBlock),
        (None, Some(line)) => number(line).map(Place::Block),
        (None, None) => {
            let ends = RANGE_MARKS.iter().find_map(|mark| text.split_once(mark));
            match ends.unwrap_or((text, text)) {
                (first, last) if last.trim_ascii() == "$" => number(first).map(Place::ToEnd),
                (first, last) => Some(Place::Range(number(first)?, number(last)?)),
            }
        }
    }
}

/// A number too large to hold is simply outside the file.
fn number(text: &str) -> Option<usize> {
    let digits = text.trim_ascii();
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(usize::MAX))
}
