//! Finds lines that were meant as headers but are not, which would be written into the file.

use super::parse::Edit;
use crate::edit::refusal::{excerpt, refuse};
use crate::edit::text::{Lines, is_blank};
use crate::model::Result;

/// The headers of this format and of apply_patch, and the closing markers that models make up.
const KNOWN: [&str; 16] = [
    "find",
    "search",
    "replace",
    "replace with",
    "insert",
    "insert before",
    "insert after",
    "delete",
    "edit file",
    "update file",
    "add file",
    "delete file",
    "move to",
    "begin patch",
    "end patch",
    "end of file",
];

/// Refuses a body with such a line, unless the Find shows that the file has the line too.
pub fn expect_none_stray(edit: &Edit, file: &Lines) -> Result<()> {
    let last = edit.body.iter().rposition(|line| !is_blank(line));
    // Org files and change logs have headings like this.
    let mut has_star_headings = None;
    let mut is_stray = |index: usize, line: &str| {
        resembles_known(line)
            || (line.trim_ascii_end() == "***" && Some(index) == last)
            || (is_star_heading(line)
                && !*has_star_headings.get_or_insert_with(|| file.iter().any(is_star_heading)))
    };
    let mut lines = edit.body.iter().enumerate();
    let stray = lines.find(|&(index, line)| {
        is_stray(index, line) && !edit.find.split('\n').any(|quoted| quoted == *line)
    });
    stray.map_or(Ok(()), |(_, line)| {
        Err(refuse(
            format!("{} looks like a header, but is not one", excerpt(line)),
            "the headers are `*** Edit File: PATH`, `*** Find`, `*** Replace`, `*** Insert Before` \
             and `*** Insert After`, not indented, and there is no closing marker; \
             to put such a line in a file, use `write`",
        ))
    })
}

fn is_star_heading(line: &str) -> bool {
    let title = line.trim_ascii_end().strip_prefix("*** ");
    title.is_some_and(|title| title.starts_with(char::is_alphabetic) && !title.ends_with('*'))
}

fn resembles_known(line: &str) -> bool {
    let Some(rest) = line.trim_ascii().strip_prefix("**") else { return false };
    let rest = rest.trim_start_matches('*');
    // Markdown's bold text has no space inside its stars.
    if !rest.starts_with(' ') && rest.contains("**") {
        return false;
    }
    let name = rest.split(':').next().unwrap_or(rest).trim_matches(['*', ' ']).to_lowercase();
    let is_close = |known: &&str| {
        name.len() <= known.len() + 2 && strsim::osa_distance(&name, known) <= known.len() / 5
    };
    name == "end" || KNOWN.iter().any(is_close)
}
