//! Searches the worktree, printing rows that an edit can refer to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::disk::{EntryKind, LastLink, Worktree};
use super::listing::{Listed, Listing};
use super::refusal::refuse;
use super::state::State;
use super::text::{Text, is_binary};
use crate::model::{Error, Result};

const MOST_HITS: usize = 200;
const MOST_SKIPS_NAMED: usize = 5;

pub struct Hits {
    /// Headers and rows; empty if nothing matched.
    pub rows: String,
    /// Why files that may hold a match were not searched.
    pub skipped: Vec<String>,
}

pub fn search(worktree: &Worktree, pattern: &str, paths: &[String]) -> Result<Hits> {
    let regex = Regex::new(pattern).map_err(|cause| {
        Error::usage(format!("the pattern is not a regular expression: {cause}"))
            .with_next("put a backslash before each of ()[]{}.*+?|^$\\ that is meant literally")
    })?;
    let mut state = State::lock(worktree)?;
    let here = [".".to_owned()];
    let starts = if paths.is_empty() { &here } else { paths }.iter().map(|path| {
        match worktree.resolve(path, LastLink::Target)? {
            (name, EntryKind::File | EntryKind::Folder) => Ok((path, name)),
            _ => Err(refuse(
                format!("{path} does not exist as a file or directory"),
                "check the path, or leave it out to search the current directory",
            )),
        }
    });
    let starts = starts.collect::<Result<Vec<_>>>()?;

    let (mut listing, mut skipped) = (Listing::new(MOST_HITS), Vec::new());
    let mut searched = HashSet::new();
    for found in starts.iter().flat_map(|(path, name)| files_below(worktree, path, name)) {
        let loaded = found.and_then(|(path, name)| {
            let is_new = searched.insert(name.clone());
            let text = if is_new { load(worktree, &path, &name, &regex)? } else { None };
            Ok(text.map(|text| (path, name, text)))
        });
        let Some((path, name, text)) = loaded.unwrap_or_else(|error| {
            skipped.push(error.message);
            None
        }) else {
            continue;
        };
        let matching = text.lines().iter().enumerate().filter(|(_, line)| regex.is_match(line));
        let hits: Vec<_> = matching.map(|(index, _)| index).take(MOST_HITS + 1).collect();
        let Some(&first) = hits.first() else { continue };
        let file = Listed { path: &path, name: &name, text: &text };
        let left_out = if listing.is_full() {
            Some(first)
        } else {
            listing.file(&mut state, &file, &hits, std::iter::empty())?.first().copied()
        };
        if let Some(line) = left_out {
            listing.note(&format!(
                "stopped at {MOST_HITS} rows; more matches were left out, from {path} line {} on; \
                 narrow the pattern or the paths",
                line + 1
            ));
            break;
        }
    }
    state.save()?;
    if skipped.len() > MOST_SKIPS_NAMED {
        let more = skipped.drain(MOST_SKIPS_NAMED..).count();
        skipped.push(format!("{more} more"));
    }
    Ok(Hits { rows: listing.finish(), skipped })
}

/// `None` for a file that is skipped silently: binary, or in another encoding and without a match.
fn load(worktree: &Worktree, path: &str, name: &Path, regex: &Regex) -> Result<Option<Text>> {
    let (bytes, _) = worktree.read(name, path)?;
    if is_binary(&bytes) {
        return Ok(None);
    }
    match String::from_utf8(bytes) {
        Ok(content) => Ok(Some(Text::new(content))),
        Err(other)
            if String::from_utf8_lossy(other.as_bytes()).lines().any(|l| regex.is_match(l)) =>
        {
            Err(Error::refused(format!("{path} is not UTF-8")))
        }
        Err(_) => Ok(None),
    }
}

/// The files at or below `name` that git does not ignore, each as a path that starts with the
/// caller's spelling, and as a resolved name.
fn files_below(
    worktree: &Worktree,
    path: &str,
    name: &Path,
) -> impl Iterator<Item = Result<(String, PathBuf)>> {
    let start = worktree.root().join(name);
    let walk = ignore::WalkBuilder::new(&start)
        .hidden(false)
        .ignore(false)
        .current_dir(worktree.root())
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp)
        .build();
    walk.filter_map(move |entry| {
        let entry = match entry {
            Ok(entry) => entry,
            Err(cause) => return Some(Err(Error::unavailable(cause))),
        };
        let name = entry.path().strip_prefix(worktree.root()).ok()?;
        if !entry.file_type()?.is_file() || worktree.belongs_to_git(name) {
            return None;
        }
        let below = entry.path().strip_prefix(&start).ok()?;
        let shown: PathBuf =
            Path::new(path).iter().chain(below).filter(|part| *part != ".").collect();
        Some(match shown.to_str().filter(|shown| !shown.contains(['\n', '\r'])) {
            Some(shown) => Ok((shown.to_owned(), name.to_owned())),
            None => Err(Error::refused(format!(
                "{shown:?} has a name that cannot be printed in a header"
            ))),
        })
    })
}
