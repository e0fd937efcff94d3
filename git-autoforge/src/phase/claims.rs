//! What a result says about tests: those that show its work, and those that need not pass.

use std::collections::HashSet;

use super::JobView;
use crate::agent::result::Fields;
use crate::journal::Explanation;
use crate::model::{CommitId, Result};
use crate::proof::test_names;

/// A row's optional `tests`, which are given to a runner.
pub(super) fn read_tests(row: &mut Fields<'_>) -> Option<Vec<String>> {
    let tests = if row.has("tests") { row.texts("tests") } else { Some(Vec::new()) };
    for name in tests.iter().flatten() {
        if let Some(problem) = test_names::problem_with(name) {
            row.report("tests", format!("has {name:?}, which {problem}"));
        }
    }
    tests
}

/// Reads `old_tests`, whose files are in one of `commits`. `place` completes "a file …".
pub(super) fn read_explanations<'a>(
    fields: &mut Fields<'_>,
    view: JobView<'_>,
    commits: impl IntoIterator<Item = &'a CommitId>,
    place: &str,
) -> Result<Vec<Explanation>> {
    if !fields.has("old_tests") {
        return Ok(Vec::new());
    }
    let (repo, mut known) = (&view.workspace.repo, HashSet::new());
    for commit in commits {
        known.extend(repo.entries(commit)?.into_iter().map(|(path, _)| path));
    }
    let read = |row: &mut Fields<'_>| {
        let (path, reason) = (row.words("path"), row.words("reason"));
        let tests = if row.has("tests") { row.texts("tests") } else { Some(Vec::new()) };
        let path = path?;
        // The agent knows the file by its place in the context folder too.
        let spellings =
            [path.trim_start_matches("./"), path.split_once("old-tests/").unwrap_or_default().1];
        let Some(path) = spellings.into_iter().find(|spelling| known.contains(*spelling)) else {
            row.report("path", format!("is {path:?}, which is not a file {place}"));
            return None;
        };
        Some(Explanation { path: path.into(), reason: reason?, tests: tests? })
    };
    Ok(fields.rows("old_tests", read).unwrap_or_default())
}
