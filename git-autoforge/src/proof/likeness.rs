//! How much of a replacement is taken from the old change.

use std::collections::{HashMap, hash_map};

use super::Change;
use super::generated::{self, Generated};
use super::test_files::{FileRole, TestPaths};
use crate::git::Repo;
use crate::git::diff::{ChangedFile, Entry};
use crate::git::objects::{ObjectId, Objects};
use crate::journal::{Likeness, Size};
use crate::model::{CommitId, Result};

/// How often each line occurs. Lines are without white space, so that reformatting changes nothing.
type Lines = HashMap<Vec<u8>, i64>;

pub(super) fn measure(
    repo: &Repo,
    objects: &Objects,
    paths: &TestPaths,
    (own, old): (&Change, Option<&Change>),
    reviewed: &[CommitId],
) -> Result<Likeness> {
    let size = |change: &Change| {
        let counted = repo.count_changed_lines(&change.start, &change.head);
        counted.map(|(added, removed)| Size { added, removed })
    };
    let generated = Generated::at(repo, &own.start)?;
    let mut new = Lines::new();
    for file in &own.files {
        let is_left_aside = paths.role(&file.path) != FileRole::Other
            || generated.has_path(&file.path)
            || was_generated(objects, file, old)?;
        if !is_left_aside {
            // A line that is removed in one place and added in another was only moved.
            count(&mut new, &content(objects, file.after)?, 1);
            count(&mut new, &content(objects, file.before)?, -1);
        }
    }
    new.retain(|_, count| *count > 0);
    let new_lines = new.values().sum::<i64>();
    let copied = match old.filter(|_| new_lines > 0) {
        Some(old) => {
            u8::try_from(most_shared(repo, objects, &new, old, reviewed)? * 100 / new_lines).ok()
        }
        None => None,
    };
    Ok(Likeness {
        new_lines: usize::try_from(new_lines).unwrap_or_default(),
        copied,
        size: size(own)?,
        old_size: old.map(size).transpose()?,
    })
}

/// Only the base's or the old change's header counts, or adding one would hide a copy.
fn was_generated(objects: &Objects, file: &ChangedFile, old: Option<&Change>) -> Result<bool> {
    let in_old = old.and_then(|old| old.files.iter().find(|it| it.path == file.path)?.after);
    Ok(generated::has_header(&content(objects, file.before.or(in_old))?))
}

/// The most lines of `wanted` that any one version of the old change adds.
fn most_shared(
    repo: &Repo,
    objects: &Objects,
    wanted: &Lines,
    old: &Change,
    reviewed: &[CommitId],
) -> Result<i64> {
    let tree_of = |commit: &CommitId| objects.commit(commit.into()).map(|commit| commit.tree);
    let start = tree_of(&old.start)?;
    let commits = repo.commits_between(&old.start, &old.head)?;
    // Most files are the same in most versions.
    let mut by_blob = HashMap::<ObjectId, Lines>::new();
    let mut most = 0;
    for version in commits.iter().map(|it| Ok(it.tree)).chain(reviewed.iter().map(tree_of)) {
        let mut added = HashMap::<&[u8], i64>::new();
        for change in objects.changes(version?, &[start])? {
            let before = change.before.iter().map(|id| (*id, -1));
            for (id, sign) in before.chain([(change.file.id, 1)]) {
                if let hash_map::Entry::Vacant(unread) = by_blob.entry(id) {
                    let mut lines = Lines::new();
                    count(&mut lines, &text_of(objects, id)?, 1);
                    lines.retain(|line, _| wanted.contains_key(line));
                    unread.insert(lines);
                }
                for (line, count) in &by_blob[&id] {
                    if let Some((line, _)) = wanted.get_key_value(line) {
                        *added.entry(line).or_default() += sign * count;
                    }
                }
            }
        }
        most = most.max(added.iter().map(|(line, count)| (*count).clamp(0, wanted[*line])).sum());
    }
    Ok(most)
}

fn content(objects: &Objects, entry: Option<Entry>) -> Result<Vec<u8>> {
    let regular = entry.filter(|entry| entry.is_regular());
    Ok(regular.map(|entry| text_of(objects, entry.id)).transpose()?.unwrap_or_default())
}

/// A very large file counts as one line, which only an exact copy shares.
fn text_of(objects: &Objects, blob: ObjectId) -> Result<Vec<u8>> {
    Ok(objects.read_text(blob)?.unwrap_or_else(|| blob.to_string().into_bytes()))
}

fn without_white_space(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

fn count(lines: &mut Lines, content: &[u8], weight: i64) {
    if content.contains(&0) {
        return;
    }
    for line in content.split(|&byte| byte == b'\n').map(without_white_space) {
        if !line.is_empty() {
            *lines.entry(line).or_default() += weight;
        }
    }
}

/// An empty file that is added or removed counts as white space; a new mode or link does not.
pub fn changes_only_white_space(repo: &Repo, change: &Change) -> Result<bool> {
    let objects = Objects::open(repo)?;
    for ChangedFile { before, after, .. } in &change.files {
        let is_text = before.iter().chain(after).all(|entry| entry.is_regular());
        let has_new_mode = before.zip(*after).is_some_and(|(old, new)| old.mode != new.mode);
        if !is_text
            || has_new_mode
            || without_white_space(&content(&objects, *before)?)
                != without_white_space(&content(&objects, *after)?)
        {
            return Ok(false);
        }
    }
    Ok(true)
}
