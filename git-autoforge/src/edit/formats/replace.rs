//! The replace format: JSON that gives old and new text.

use serde::Deserialize;

use crate::edit::matching::{
    Depth, Fit, FuzzyMatcher, Wanted, ambiguous, nearest_rows, nests_unlike_the_file, rewrite,
    unclear_depth, with_rows,
};
use crate::edit::plan::{Opened, Plan};
use crate::edit::refusal::{Located, Position, refuse};
use crate::edit::splice::{Change, Changes};
use crate::edit::text::normalized;
use crate::model::text::{clip, shell_word};
use crate::model::{Error, Result};

const FITS: [Fit; 3] = [Fit::Substring, Fit::LinesButTrailingSpace, Fit::LinesButIndentation];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Payload {
    path: String,
    old_string: Option<String>,
    new_string: Option<String>,
    replace_all: Option<bool>,
    edits: Option<Vec<Edit>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Edit {
    old_string: String,
    new_string: String,
    replace_all: Option<bool>,
}

pub fn plan(payload: &str, plan: &mut Plan) -> Result<()> {
    let (path, edits) = parse(payload)?;
    let file = plan.open(&path)?;
    expect_read(plan, &file, &path)?;
    let matcher = FuzzyMatcher::new(&file.text);
    let mut changes = Changes::default();
    for (position, edit) in &edits {
        locate(&matcher, edit, *position, &mut changes).at(&path)?;
    }
    plan.change(file.id, &path, changes)
}

fn parse(payload: &str) -> Result<(String, Vec<(Position, Edit)>)> {
    // serde would also take an array, field by field.
    if !payload.trim_start().starts_with('{') {
        return Err(malformed("the payload is not a JSON object"));
    }
    let Payload { path, old_string, new_string, replace_all, edits } =
        serde_json::from_str(payload).map_err(|cause| {
            malformed(&format!("the payload's JSON is invalid: {}", clip(&cause.to_string(), 300)))
        })?;
    let edits = match (old_string, new_string, edits) {
        (Some(old_string), Some(new_string), None) => {
            Ok(vec![(Position::OnlyEdit, Edit { old_string, new_string, replace_all })])
        }
        (None, None, Some(edits)) if replace_all.is_none() => match edits.is_empty() {
            true => Err(malformed("edits is empty")),
            false => Ok((0..).map(Position::Edit).zip(edits).collect()),
        },
        (_, _, Some(_)) => {
            Err(malformed("the payload has both edits and the keys of a single edit"))
        }
        (None, _, None) => Err(malformed("old_string is missing")),
        (_, None, None) => Err(malformed("new_string is missing")),
    };
    edits.at(&path).map(|edits| (path, edits))
}

fn malformed(cause: &str) -> Error {
    refuse(
        cause,
        "send either {path, old_string, new_string, replace_all?} \
         or {path, edits: [{old_string, new_string, replace_all?}, ...]}",
    )
}

fn expect_read(plan: &mut Plan, file: &Opened, path: &str) -> Result<()> {
    let snapshots = plan.snapshots(file)?;
    if snapshots.iter().any(|snapshot| snapshot.digest == file.text.digest()) {
        return Ok(());
    }
    let cause = if snapshots.is_empty() { "was not read" } else { "has changed since read" };
    Err(refuse(format!("{path} {cause}"), format!("run `read {}`, then edit it", shell_word(path))))
}

fn locate(
    matcher: &FuzzyMatcher,
    edit: &Edit,
    position: Position,
    changes: &mut Changes,
) -> Result<()> {
    let (old, new) = (normalized(&edit.old_string), normalized(&edit.new_string));
    let lines = matcher.lines();
    let subject = match position {
        Position::OnlyEdit => position.to_string(),
        _ => format!("{position}: old_string"),
    };
    if old.is_empty() {
        return Err(refuse(
            format!("{subject} is empty"),
            "quote the text next to the place, or use `write` for a whole file",
        ));
    }
    let wanted = if edit.replace_all == Some(true) { Wanted::All } else { Wanted::One };
    let Some(found) = matcher.find(&old, &FITS, wanted) else {
        return Err(refuse(
            format!("{subject} was not found. {}", nearest_rows(lines, &old)),
            "copy the text from the file as it is now, without line numbers",
        ));
    };
    if wanted == Wanted::One && found.spans.len() > 1 {
        return Err(refuse(
            format!("{subject} {}", ambiguous(lines, &found.spans)),
            "add context from the lines around it, or set replace_all to change every match",
        ));
    }
    for span in found.spans {
        let is_foreign =
            found.fit != Fit::LinesButIndentation && nests_unlike_the_file(matcher, &span, &new);
        let (span, fit) = match Depth::of(lines, &span, &new) {
            Depth::AsWritten if !is_foreign => (span, found.fit),
            Depth::Shifted(line) => (line, Fit::LinesButIndentation),
            _ => return Err(unclear_depth(&subject, lines, &span)),
        };
        let text = rewrite(matcher, &span, &old, &new, fit)
            .map_err(|error| with_rows(error, lines, &span))
            .at(position)?;
        changes.push(Change::new(span, text, position))?;
    }
    Ok(())
}
