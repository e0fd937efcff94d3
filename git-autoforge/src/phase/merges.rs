//! Checks that an agent's merge commits differ from git's own only where git met a conflict.
//!
//! A review shows the difference between a change and its base, in which a merge that undoes other
//! people's work is easily missed.

use bstr::ByteSlice;

use crate::git::Repo;
use crate::model::text::some_of;
use crate::model::{CommitId, Result};

/// One problem for each such merge among the commits that `head` adds to the published ones.
pub(super) fn problems(
    repo: &Repo,
    published: &[CommitId],
    head: &CommitId,
) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    for commit in repo.commits_beyond(published, head)? {
        let id = commit.id.to_commit_id();
        let problem = match commit.parents[..] {
            [] | [_] => continue,
            [ours, theirs] => {
                let parents = (&ours.to_commit_id(), &theirs.to_commit_id());
                match altered_paths(repo, &id, parents)? {
                    Ok(paths) if paths.is_empty() => continue,
                    Ok(paths) => format!(
                        "changes {} where git met no conflict; merge again with a plain `git merge`, \
                         resolve only the conflicts, and make any other change in a commit of its own",
                        some_of(&paths)
                    ),
                    Err(why) => format!("cannot be compared with git's own: {why}"),
                }
            }
            _ => "has more than two parents; merge one commit at a time".into(),
        };
        problems.push(format!("the merge {} {problem}", id.short()));
    }
    Ok(problems)
}

/// The inner error says why git could not merge the two.
fn altered_paths(
    repo: &Repo,
    merge: &CommitId,
    (ours, theirs): (&CommitId, &CommitId),
) -> Result<Result<Vec<String>, String>> {
    let (own, conflicts) = match repo.unresolved_merge(ours, theirs)? {
        Ok(merged) => merged,
        Err(why) => return Ok(Err(why)),
    };
    let mut altered = Vec::new();
    for path in repo.changed_files(&own, merge)?.into_iter().map(|file| file.path) {
        let is_resolution = conflicts.contains(&path) && {
            let marked = repo.file_at(&own, &path)?.unwrap_or_default();
            let resolved = repo.file_at(merge, &path)?.unwrap_or_default();
            keeps_all_but_conflicts(&marked, &resolved, (ours.as_str(), theirs.as_str()))
        };
        if !is_resolution {
            altered.push(path);
        }
    }
    Ok(Ok(altered))
}

/// Whether `resolved` has every line that lies outside the conflict markers of `marked`, in order.
/// A conflict with no markers, as over a binary or deleted file, may be resolved in any way.
fn keeps_all_but_conflicts(marked: &[u8], resolved: &[u8], (ours, theirs): (&str, &str)) -> bool {
    let (opening, closing) = (format!("<<<<<<< {ours}"), format!(">>>>>>> {theirs}"));
    let (mut parts, mut is_in_conflict) = (vec![Vec::new()], false);
    for line in marked.lines() {
        if line.starts_with(opening.as_bytes()) {
            is_in_conflict = true;
            parts.push(Vec::new());
        } else if let Some(part) = parts.last_mut().filter(|_| !is_in_conflict) {
            part.push(line);
        }
        is_in_conflict &= !line.starts_with(closing.as_bytes());
    }
    let [first, between @ .., last] = &parts[..] else { return true };
    let lines: Vec<_> = resolved.lines().collect();
    let inner = lines.strip_prefix(&first[..]).and_then(|rest| rest.strip_suffix(&last[..]));
    let rest = between.iter().filter(|part| !part.is_empty()).fold(inner, |rest, part| {
        let start = rest?.windows(part.len()).position(|window| window == part)?;
        rest?.get(start + part.len()..)
    });
    rest.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_conflicts_may_differ() {
        let conflict = |a, b| format!("<<<<<<< ours\n{a}\n=======\n{b}\n>>>>>>> theirs\n");
        let marked = format!("top\n{}middle\n{}end\n", conflict("a", "b"), conflict("c", "d"));
        for (resolved, is_kept) in [
            ("top\na\nb\nmiddle\nnew\nend\n", true),
            ("top\nmiddle\nend", true),
            ("top\r\na\r\nmiddle\r\nd\r\nend\r\n", true),
            ("a\nmiddle\nc\nend\n", false),
            ("top\na\nc\nend\n", false),
            ("top\na\nmiddle\nc\nend\nmore\n", false),
            ("", false),
        ] {
            let found =
                keeps_all_but_conflicts(marked.as_bytes(), resolved.as_bytes(), ("ours", "theirs"));
            assert_eq!(found, is_kept, "{resolved:?}");
        }
        assert!(keeps_all_but_conflicts(b"<<<<<<< a guide\n", b"", ("ours", "theirs")));
    }
}
