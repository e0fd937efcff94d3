//! How much of a replacement is taken from the old change.

use std::collections::{BTreeSet, HashMap, HashSet, hash_map};

use super::Change;
use super::generated::{self, Generated};
use super::merge::edits_to;
use super::syntax::{blanked, rust_test_items, without_comments};
use super::test_files::{FileRole, TestPaths};
use super::tree::extension;
use crate::git::Repo;
use crate::git::diff::{ChangedFile, Entry};
use crate::git::objects::{ObjectId, Objects};
use crate::journal::{Likeness, Size};
use crate::model::{CommitId, Result};

/// How often each line occurs. Lines are without white space, so that reformatting changes nothing.
type Lines = HashMap<String, i64>;

/// `reviewed` are the old change's reviewed commits that are in this clone. The `kept` paths are meant
/// to be the same, and are no copy.
pub fn likeness(
    repo: &Repo,
    paths: &TestPaths,
    (own, old): (&Change, Option<&Change>),
    reviewed: &[CommitId],
    kept: &[String],
) -> Result<Likeness> {
    let size = |change: &Change| {
        let counted = repo.count_changed_lines(&change.start, &change.head);
        counted.map(|(added, removed)| Size { added, removed })
    };
    let mut likeness = Likeness { size: size(own)?, ..Likeness::default() };
    let Some(old) = old else { return Ok(likeness) };
    let (objects, generated) = (Objects::open(repo)?, Generated::at(repo, &own.start)?);
    let code_of = |change: &Change| -> Result<_> {
        let mut code = code_of(&objects, (paths, &generated), change, old)?;
        code.retain(|(path, ..)| !kept.contains(path));
        Ok(code)
    };

    let code = code_of(own)?;
    let mut new = balance(&code);
    new.retain(|_, count| *count > 0);
    let new_lines = new.values().sum::<i64>();
    likeness.new_lines = usize::try_from(new_lines).unwrap_or_default();
    if new_lines > 0 {
        let shared = most_shared(repo, &objects, &new, old, reviewed, kept)?;
        likeness.copied = u8::try_from(shared * 100 / new_lines).ok();
    }
    let own_edits = edits(code);
    for version in reviewed.iter().filter(|_| !own_edits.is_empty()) {
        let code = Change::read(repo, &own.start, version)?.as_ref().map(code_of).transpose()?;
        if code.is_some_and(|code| edits(code) == own_edits) {
            likeness.same_as = Some(version.clone());
        }
    }
    let (dropped, added) = (paths_only_in(old, Some(own)), paths_only_in(own, Some(old)));
    Ok(Likeness { old_size: Some(size(old)?), dropped, added, ..likeness })
}

/// How many lines a change adds or removes, without tests, comments, generated files and moved lines.
pub fn lines_of_code(repo: &Repo, paths: &TestPaths, change: &Change) -> Result<usize> {
    let (objects, generated) = (Objects::open(repo)?, Generated::at(repo, &change.start)?);
    let lines = balance(&code_of(&objects, (paths, &generated), change, change)?);
    Ok(lines.values().map(|count| count.unsigned_abs() as usize).sum())
}

/// The path of each file of code that a change touches, with its lines before and after.
fn code_of(
    objects: &Objects,
    (paths, generated): (&TestPaths, &Generated),
    change: &Change,
    old: &Change,
) -> Result<Vec<(String, String, String)>> {
    let mut code = Vec::new();
    for file in &change.files {
        let is_left_aside = paths.role(&file.path) != FileRole::Other
            || generated.has_path(&file.path)
            || was_generated(objects, file, old)?;
        if !is_left_aside {
            let lines = |entry| content(objects, entry).map(|it| code_lines(&file.path, &it));
            code.push((file.path.clone(), lines(file.before)?, lines(file.after)?));
        }
    }
    Ok(code)
}

/// A line that is removed in one place and added in another was only moved, and comes to zero.
fn balance(code: &[(String, String, String)]) -> Lines {
    let mut lines = Lines::new();
    for (_, before, after) in code {
        count(&mut lines, after, 1);
        count(&mut lines, before, -1);
    }
    lines
}

pub fn paths_only_in(change: &Change, other: Option<&Change>) -> Vec<String> {
    let others: HashSet<_> = other.iter().flat_map(|other| other.paths()).collect();
    change.paths().filter(|path| !others.contains(path)).map(String::from).collect()
}

/// What a change does to each file of code, whatever the file's name and whatever else is in it.
/// Each edit is the line before it, the lines that it removes, and those that it adds.
fn edits(code: Vec<(String, String, String)>) -> BTreeSet<Vec<[String; 3]>> {
    let is_prose = |path: &str| matches!(extension(path), "md" | "rst" | "adoc");
    let edits = code.iter().filter(|(path, ..)| !is_prose(path)).map(|(_, before, after)| {
        let lines: Vec<_> = before.split_inclusive('\n').collect();
        let edits = edits_to(before, after).into_iter().map(|(removed, added)| {
            let previous = lines[..removed.start].last().copied().unwrap_or_default();
            [previous.into(), lines[removed].concat(), added]
        });
        edits.collect::<Vec<_>>()
    });
    edits.filter(|edits| !edits.is_empty()).collect()
}

/// A text file's lines of code, without tests, comments and white space.
fn code_lines(path: &str, content: &[u8]) -> String {
    if content.contains(&0) {
        return String::new();
    }
    let text = String::from_utf8_lossy(content);
    let tests = if extension(path) == "rs" { rust_test_items(&text) } else { Vec::new() };
    let code = without_comments(path, &blanked(&text, tests));
    let lines = code.lines().map(|line| line.split_whitespace().collect::<String>());
    lines.filter(|line| !line.is_empty()).map(|line| line + "\n").collect()
}

/// Only the base's or the old change's header counts, or adding one would hide a copy.
fn was_generated(objects: &Objects, file: &ChangedFile, old: &Change) -> Result<bool> {
    let in_old = old.files.iter().find(|it| it.path == file.path).and_then(|it| it.after);
    Ok(generated::has_header(&content(objects, file.before.or(in_old))?))
}

/// The most lines of `wanted` that any one version of the old change adds.
fn most_shared(
    repo: &Repo,
    objects: &Objects,
    wanted: &Lines,
    old: &Change,
    reviewed: &[CommitId],
    kept: &[String],
) -> Result<i64> {
    let commits = repo.commits_between(&old.start, &old.head)?;
    // Most files are the same in most versions.
    let mut by_blob = HashMap::<ObjectId, Lines>::new();
    let mut most = 0;
    for version in
        commits.iter().map(|commit| commit.id.to_commit_id()).chain(reviewed.iter().cloned())
    {
        let mut added = HashMap::<&str, i64>::new();
        let files = repo.changed_files(&old.start, &version)?;
        for file in files.into_iter().filter(|file| !kept.contains(&file.path)) {
            let sides = [(file.before, -1), (file.after, 1)];
            for (entry, sign) in sides.into_iter().filter_map(|(entry, sign)| Some((entry?, sign)))
            {
                if let hash_map::Entry::Vacant(unread) = by_blob.entry(entry.id) {
                    let mut lines = Lines::new();
                    count(&mut lines, &code_lines(&file.path, &content(objects, Some(entry))?), 1);
                    lines.retain(|line, _| wanted.contains_key(line));
                    unread.insert(lines);
                }
                for (line, count) in &by_blob[&entry.id] {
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

fn count(lines: &mut Lines, code: &str, weight: i64) {
    for line in code.lines() {
        *lines.entry(line.into()).or_default() += weight;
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
