//! The grammar of sloppy payloads.

use super::ellipsis::GAP;
use crate::edit::formats::{numbered, unquoted};
use crate::edit::refusal::{Located, Position, excerpt, refuse};
use crate::edit::text::is_blank;
use crate::model::Result;

const OPEN: &str = "start with `*** Edit File: PATH`";

pub struct Edit<'a> {
    pub path: &'a str,
    /// The line that gave the path.
    pub opener: Position,
    pub all: bool,
    /// The line of `*** Find`.
    pub position: Position,
    pub find: String,
    pub action: Action,
    pub body: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Replace,
    InsertBefore,
    InsertAfter,
}

#[derive(Clone, Copy)]
enum Header<'a> {
    File { path: Option<&'a str>, all: bool },
    Find,
    Action(Action),
}

/// A header, and the lines up to the next.
struct Part<'a> {
    position: Position,
    header: Header<'a>,
    body: Vec<&'a str>,
}

pub fn parse(payload: &str) -> Result<Vec<Edit<'_>>> {
    let mut parts = parts(payload)?.into_iter().peekable();
    let (mut edits, mut previous) = (Vec::new(), None);
    while let Some(opener) = parts.next() {
        let Header::File { path, all } = opener.header else {
            return Err(opener.position.refuse("no file is open", OPEN));
        };
        let Some((path, position)) = path.map(|path| (path, opener.position)).or(previous) else {
            return Err(opener.position.refuse("the first `*** Edit File:` has no path", OPEN));
        };
        previous = Some((path, position));
        let earlier = edits.len();
        let is_in_file = |part: &Part| !matches!(part.header, Header::File { .. });
        while let Some(find) = parts.next_if(is_in_file) {
            let (action, body) = action(&find, parts.next_if(is_in_file)).at(path)?;
            let (opener, position, find) = (position, find.position, find.body.join("\n"));
            edits.push(Edit { path, opener, all, position, find, action, body });
        }
        let stray = opener.body.iter().find(|line| !is_blank(line));
        if stray.is_some() || edits.len() == earlier {
            let cause = stray.map_or("nothing".into(), |line| excerpt(line));
            let cause = format!("{cause} follows `*** Edit File:`");
            return Err(opener.position.refuse(cause, "follow it with a `*** Find` line")).at(path);
        }
    }
    if edits.is_empty() {
        return Err(refuse("the payload is empty", OPEN));
    }
    Ok(edits)
}

/// Checks that two parts are a Find and its action.
fn action<'a>(find: &Part, action: Option<Part<'a>>) -> Result<(Action, Vec<&'a str>)> {
    if !matches!(find.header, Header::Find) {
        let remedy = "put a `*** Find` before each action";
        return Err(find.position.refuse("this action has no Find of its own", remedy));
    }
    let Some(Part { position, header: Header::Action(action), body }) = action else {
        return Err(find.position.refuse(
            "this Find has no action",
            "follow it with `*** Replace`, `*** Insert Before` or `*** Insert After`",
        ));
    };
    let anchor = "quote some text of the file";
    if matches!(find.body[..], [] | [""]) {
        return Err(find.position.refuse("this Find is empty", anchor));
    }
    let mut characters = find.body.iter().flat_map(|line| line.chars());
    if characters.clone().any(|c| c == GAP) && characters.all(|c| c == GAP || c.is_whitespace()) {
        return Err(find.position.refuse("this Find has only gaps", anchor));
    }
    if action != Action::Replace && body.is_empty() {
        return Err(position.refuse("this insert is empty", "give the lines to insert below it"));
    }
    Ok((action, body))
}

fn parts(payload: &str) -> Result<Vec<Part<'_>>> {
    let mut parts: Vec<Part> = Vec::new();
    for (position, line) in numbered(payload) {
        match (header(line), parts.last_mut()) {
            (Some(header), _) => parts.push(Part { position, header, body: Vec::new() }),
            (None, Some(part)) => part.body.push(line),
            (None, None) if is_blank(line) => {}
            (None, None) => {
                return Err(position
                    .refuse(format!("{} comes before any file is open", excerpt(line)), OPEN));
            }
        }
    }
    Ok(parts)
}

fn header(line: &str) -> Option<Header<'_>> {
    Some(match line.trim_ascii_end().strip_prefix("*** ")? {
        "Find" => Header::Find,
        "Replace" => Header::Action(Action::Replace),
        "Insert Before" => Header::Action(Action::InsertBefore),
        "Insert After" => Header::Action(Action::InsertAfter),
        other => {
            let rest = other.strip_prefix("Edit File:")?;
            let before_all = rest.strip_suffix(" all");
            let path = before_all.unwrap_or(rest).trim_ascii();
            let path = (!path.is_empty()).then(|| unquoted(path).unwrap_or(path));
            Header::File { path, all: before_all.is_some() }
        }
    })
}
