//! Checks that a fix has ended the change's conflict with the base.

use crate::engine::conflicts_in;
use crate::git::merges::Merge;
use crate::model::text::some_of;
use crate::model::{CommitId, Result};
use crate::phase::checks::ResultCheck;

pub(super) fn check_conflicts(check: &mut ResultCheck<'_>) -> Result<()> {
    let (repo, spec, head) = (&check.view.workspace.repo, &check.view.job.spec, check.head);
    // With no commit, the loop pauses for a person.
    if *head == spec.start {
        return Ok(());
    }
    let Merge::Conflicts(paths) = repo.trial_merge(&spec.base, &spec.start)? else { return Ok(()) };
    if let Merge::Conflicts(paths) = repo.trial_merge(&spec.base, head)? {
        check.corrections.push(format!(
            "HEAD does not merge with the base: {}; run `git merge {}`, resolve them and commit",
            conflicts_in(&paths),
            spec.base
        ));
        return Ok(());
    }
    let mut marked = Vec::new();
    for path in paths {
        let markers = |commit: &CommitId| -> Result<usize> {
            Ok(count_markers(&repo.file_at(commit, &path)?.unwrap_or_default()))
        };
        // A file may be about conflicts, and have such lines by design.
        if markers(head)? > markers(&spec.start)? + markers(&spec.base)? {
            marked.push(path);
        }
    }
    if !marked.is_empty() {
        check.corrections.push(format!("conflict markers are left in {}", some_of(&marked)));
    }
    Ok(())
}

fn count_markers(content: &[u8]) -> usize {
    let is_marker = |line: &&[u8]| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> ");
    content.split(|&byte| byte == b'\n').filter(is_marker).count()
}
