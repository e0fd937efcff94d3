//! Whether the trouble is in one part of a change, so that a replan can keep the rest. Pure.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::repeats::chains;
use crate::model::paths::in_folders;
use crate::model::{Finding, Round};

/// From this many globs, the files of one folder share one.
const GLOBS_TO_JOIN: usize = 5;
/// A longer command is not one that a person would check before running it.
const MOST_GLOBS: usize = 8;

/// A path that the latest version changes.
pub(super) struct Changed {
    pub path: String,
    pub kind: Kind,
}

pub(super) enum Kind {
    /// With the size of its change.
    Source(usize),
    Test,
    Stray,
    /// A lock file or a generated one.
    Generated,
    /// It was renamed to this path.
    Renamed(String),
}

/// Globs that match the sound paths and no other. There are none if all of it is to be rebuilt.
pub(super) fn globs_to_keep(rounds: &[Round], files: &[Changed]) -> Vec<String> {
    let Some(sound) = sound_paths(rounds, files) else { return Vec::new() };
    let paths = files.iter().map(|file| file.path.clone());
    let (sound, others): (Vec<_>, Vec<_>) = paths.partition(|path| sound.contains(&**path));
    let glob = |part: &str| escaped(part) + if part.ends_with('/') { "**" } else { "" };
    let mut globs: Vec<_> = in_folders(&sound, &others).into_iter().map(glob).collect();
    if globs.len() >= GLOBS_TO_JOIN {
        globs = joined(&globs);
    }
    if globs.len() <= MOST_GLOBS { globs } else { Vec::new() }
}

fn sound_paths<'a>(rounds: &[Round], files: &'a [Changed]) -> Option<HashSet<&'a str>> {
    let troubled = troubled_paths(rounds, files)?;
    let sources = files.iter().filter_map(|file| match file.kind {
        Kind::Source(lines) => Some((file.path.as_str(), lines)),
        _ => None,
    });
    let (rebuilt, kept): (Vec<_>, Vec<_>) = sources.partition(|(path, _)| troubled.contains(path));
    let lines = |files: &[(&str, usize)]| files.iter().map(|(_, lines)| lines).sum::<usize>();
    if rebuilt.is_empty() || rebuilt.len() >= kept.len() || lines(&kept) * 3 < lines(&rebuilt) {
        return None;
    }

    let subjects = |files: &[(&str, usize)]| Vec::from_iter(files.iter().map(|it| subject(it.0)));
    let (of_rebuilt, of_kept) = (subjects(&rebuilt), subjects(&kept));
    let is_sound = |Changed { path, kind }: &&Changed| match kind {
        _ if troubled.contains(path.as_str()) => false,
        Kind::Source(_) => true,
        // A test whose name does not say what it is of may be of the part that is rebuilt.
        Kind::Test => {
            let (path, name) = (path.to_lowercase(), subject(path));
            of_kept.iter().any(|it| is_named_after(&name, it))
                && !of_rebuilt.iter().any(|it| path.contains(it))
        }
        Kind::Stray => false,
        // It is made from a file beside it, as a lock file is from its manifest.
        Kind::Generated => {
            let is_beside =
                |it: &(&str, usize)| Path::new(it.0).parent() == Path::new(path).parent();
            kept.iter().any(is_beside) && !rebuilt.iter().any(is_beside)
        }
        Kind::Renamed(to) => kept.iter().any(|it| it.0 == to),
    };
    Some(files.iter().filter(is_sound).map(|file| file.path.as_str()).collect())
}

/// The files with a recent finding, or one that was raised twice. `None` if over a quarter of the
/// recent findings are in no file of the change, since they may be about any.
fn troubled_paths<'a>(rounds: &[Round], files: &'a [Changed]) -> Option<HashSet<&'a str>> {
    // In prose, reviewers often give only the end of a path, which may fit several files.
    let files_of = |finding: &Finding| {
        let (named, paths) = (finding.path.as_deref(), files.iter().map(|it| it.path.as_str()));
        match paths.clone().find(|path| Some(*path) == named) {
            Some(path) => vec![path],
            None => {
                paths.filter(|path| named.is_some_and(|it| Path::new(path).ends_with(it))).collect()
            }
        }
    };
    let recent = rounds.iter().rev().take(3).flat_map(|round| &round.findings);
    let recent: Vec<_> = recent.map(files_of).collect();
    let unplaced = recent.iter().filter(|paths| paths.is_empty()).count();
    let repeated = chains(rounds).into_iter().filter(|chain| chain[0].0 < chain[chain.len() - 1].0);
    let repeated = repeated.flat_map(|chain| files_of(chain[0].1));
    (unplaced * 4 <= recent.len()).then(|| recent.into_iter().flatten().chain(repeated).collect())
}

/// The name that a file's tests have in theirs: `cart` for `cart.py` and for `cart/mod.rs`.
fn subject(path: &str) -> String {
    let mut names = path.rsplit('/').filter_map(|name| name.split('.').find(|it| !it.is_empty()));
    let name = names.find(|name| !matches!(*name, "mod" | "index" | "__init__"));
    name.unwrap_or(path).to_lowercase()
}

fn is_named_after(test: &str, subject: &str) -> bool {
    let mut rest = [test.strip_prefix(subject), test.strip_suffix(subject)].into_iter().flatten();
    rest.any(|rest| matches!(rest.trim_matches(['_', '-']), "" | "test" | "tests" | "spec"))
}

/// A comma would end a choice in braces, and a dash would start a flag.
fn escaped(path: &str) -> String {
    let glob = globset::escape(path).replace('\\', r"\\").replace(',', "[,]");
    glob.strip_prefix('-').map(|rest| format!("[-]{rest}")).unwrap_or(glob)
}

/// Such as `src/{cart.rs,tax.rs}`.
fn joined(globs: &[String]) -> Vec<String> {
    let (folders, files): (Vec<_>, Vec<_>) = globs.iter().partition(|glob| glob.ends_with("/**"));
    let mut by_folder = BTreeMap::<&str, Vec<&str>>::new();
    for file in files {
        let (folder, name) = file.split_at(file.rfind('/').map_or(0, |slash| slash + 1));
        by_folder.entry(folder).or_default().push(name);
    }
    let files = by_folder.into_iter().map(|(folder, names)| match names[..] {
        [name] => format!("{folder}{name}"),
        _ => format!("{folder}{{{}}}", names.join(",")),
    });
    folders.into_iter().cloned().chain(files).collect()
}
