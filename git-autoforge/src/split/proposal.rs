//! Groups a change's files into parts, and puts those in order. Pure.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::files::File;
use super::uses::module_name;
use crate::model::PartName;
use crate::model::paths::folders_of;
use crate::model::text::counted;

/// Each part costs a review, so small neighbours are joined until there are no more than this.
const MOST_PROPOSED: usize = 5;
const MOST_DOUBTS: usize = 10;

/// A part before it has a commit.
#[derive(Debug)]
pub(super) struct Group {
    pub name: PartName,
    /// One line, which starts its description.
    pub why: String,
    pub paths: Vec<String>,
}

/// The indexes of one part's files.
type Members = Vec<usize>;

/// Also returns the doubts. With `may_be_one`, a change to which nothing was added stays whole.
pub(super) fn propose(files: &[File], may_be_one: bool) -> (Vec<Group>, Vec<String>) {
    let is_all_tests = files.iter().all(|file| file.follows);
    let is_code = |index: &usize| is_all_tests || !files[*index].follows;
    let (code, followers): (Members, Members) = (0..files.len()).partition(is_code);
    let (later, first): (Members, Members) =
        code.iter().partition(|it| files[**it].later.is_some());
    let has_grown = !later.is_empty();
    let mut parts = match has_grown {
        true => [vec![first], in_order(files, by_arrival(files, &later))].concat(),
        false if may_be_one => vec![first],
        false => in_order(files, by_area(files, &first)),
    };
    let has_first = (has_grown || may_be_one) && !parts[0].is_empty();
    parts.retain(|part| !part.is_empty());
    while parts.len() > MOST_PROPOSED {
        let pairs = usize::from(has_first) + 1..parts.len();
        let second = pairs.min_by_key(|&at| parts[at - 1].len() + parts[at].len()).unwrap_or(1);
        let joined = parts.remove(second);
        parts[second - 1].extend(joined);
    }
    let mut names = HashSet::new();
    let names: Vec<_> = parts.iter().map(|part| name_of(files, part, &mut names)).collect();
    let homes: Vec<_> = followers.iter().map(|&it| (home_of(files, &parts, it), it)).collect();
    homes.into_iter().for_each(|(part, follower)| parts[part].push(follower));

    let group = |(index, (part, name)): (usize, (&Members, PartName))| {
        let findings = counted(findings_in(files, part), "finding");
        let why = match (index == 0 && has_first, has_grown) {
            (true, _) => "The work that was first reviewed, with its fixes.".into(),
            (false, true) => format!("Work that was added during the review, and drew {findings}."),
            (false, false) => format!("One area of the change, which drew {findings}."),
        };
        let mut paths = Vec::from_iter(part.iter().map(|&it| files[it].path.clone()));
        paths.sort();
        Group { name, why, paths }
    };
    (parts.iter().zip(names).enumerate().map(group).collect(), doubts(files, &parts))
}

fn findings_in(files: &[File], part: &Members) -> usize {
    part.iter().map(|&it| files[it].findings).sum()
}

/// Each new folder is a part. A single file joins one that has its name or came with it.
fn by_arrival(files: &[File], later: &Members) -> Vec<Members> {
    let folder = |it: usize| files[it].later.as_deref().filter(|name| name.ends_with('/'));
    let mut folders = BTreeMap::<_, Members>::new();
    later.iter().for_each(|&it| folders.entry(folder(it)).or_default().push(it));
    let single = folders.remove(&None).unwrap_or_default();
    let mut parts: Vec<_> = folders.into_values().collect();
    for index in single {
        let file = &files[index];
        let with = |fits: &dyn Fn(usize) -> bool| {
            parts.iter().position(|part| part.iter().any(|&it| fits(it)))
        };
        let came_with = |it: usize| files[it].arrival == file.arrival;
        let is_linked = |it: usize| file.uses.contains(&it) || files[it].uses.contains(&index);
        let home = with(&|it| has_name(&files[it], subject(&file.path)));
        match home
            .or_else(|| with(&|it| came_with(it) && is_linked(it)))
            .or_else(|| with(&came_with))
        {
            Some(part) => parts[part].push(index),
            None => parts.push(vec![index]),
        }
    }
    parts
}

/// By the outermost folders in which the files differ, or by file if they are all in one.
fn by_area(files: &[File], all: &Members) -> Vec<Members> {
    let deepest = all.iter().map(|&it| folders_of(&files[it].path).count()).max().unwrap_or(0);
    let at_depth = |depth| {
        let mut areas = BTreeMap::<_, Members>::new();
        all.iter().for_each(|&it| {
            areas.entry(folders_of(&files[it].path).nth(depth)).or_default().push(it)
        });
        Some(Vec::from_iter(areas.into_values())).filter(|areas| areas.len() > 1)
    };
    (0..deepest).find_map(at_depth).unwrap_or_else(|| all.iter().map(|&it| vec![it]).collect())
}

/// The quiet before the troubled, but each after those that it uses. Parts that use each other in a
/// circle become one.
fn in_order(files: &[File], mut waiting: Vec<Members>) -> Vec<Members> {
    let rank =
        |part: &Members| (findings_in(files, part), part.iter().map(|&it| files[it].arrival).min());
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        waiting.sort_by_cached_key(rank);
        let owners = owners(files, &waiting);
        let needed = |index: usize| {
            let used = waiting[index].iter().flat_map(|&it| &files[it].uses);
            used.filter_map(|&it| owners[it]).find(|&other| other != index)
        };
        if let Some(free) = (0..waiting.len()).find(|&index| needed(index).is_none()) {
            ordered.push(waiting.remove(free));
            continue;
        }
        // Each needs another, so this many steps end inside a circle.
        let one = (0..waiting.len()).fold(0, |at, _| needed(at).unwrap_or(at));
        let other = needed(one).unwrap_or(one);
        let joined = waiting.remove(one.max(other));
        waiting[one.min(other)].extend(joined);
    }
    ordered
}

/// For each file, the index of the part that has it.
fn owners(files: &[File], parts: &[Members]) -> Vec<Option<usize>> {
    let mut owners = vec![None; files.len()];
    for (index, part) in parts.iter().enumerate() {
        part.iter().for_each(|&it| owners[it] = Some(index));
    }
    owners
}

/// The part for a test or a generated file: that of its folder or its name, and none before a part
/// that it uses. Failing those, that of the code that it came with.
fn home_of(files: &[File], parts: &[Members], index: usize) -> usize {
    let file = &files[index];
    let with = |fits: &dyn Fn(usize) -> bool| {
        parts.iter().rposition(|part| part.iter().any(|&it| fits(it)))
    };
    let by_folder = with(&|it| file.later.is_some() && files[it].later == file.later);
    let mut folders = file.path.rsplit('/').skip(1);
    let by_name = || {
        let having =
            |name| parts.iter().position(|part| part.iter().any(|&it| has_name(&files[it], name)));
        having(subject(&file.path)).or_else(|| folders.find_map(having))
    };
    let known = by_folder.or_else(by_name).max(with(&|it| file.uses.contains(&it)));
    let by_arrival =
        || parts.iter().position(|part| part.iter().any(|&it| files[it].arrival == file.arrival));
    known.or_else(by_arrival).unwrap_or(0)
}

/// What a file is about: `cart` for `cart.py`, `tests/test_cart.py` and `CartTest.java`.
fn subject(path: &str) -> &str {
    let name = module_name(path);
    let ends = ["_test", "_spec", "Tests", "Test", "Spec"];
    name.strip_prefix("test_")
        .or_else(|| ends.iter().find_map(|end| name.strip_suffix(end)))
        .unwrap_or(name)
}

fn has_name(file: &File, name: &str) -> bool {
    module_name(&file.path) == name || later_folder(file) == Some(name)
}

fn later_folder(file: &File) -> Option<&str> {
    file.later.as_deref()?.strip_suffix('/')?.rsplit('/').next()
}

/// After the file that drew the most findings or, among equals, that most of the others use.
fn name_of(files: &[File], part: &Members, taken: &mut HashSet<String>) -> PartName {
    let mut users = vec![0; files.len()];
    part.iter().flat_map(|&it| &files[it].uses).for_each(|&used| users[used] += 1);
    let rank = |it: &&usize| {
        Reverse((later_folder(&files[**it]).is_some(), files[**it].findings, users[**it]))
    };
    let main = &files[part.iter().min_by_key(rank).copied().unwrap_or(0)];
    let words = later_folder(main)
        .unwrap_or(module_name(&main.path))
        .split(|c: char| !c.is_ascii_alphanumeric());
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-").to_lowercase();
    let name = if name.is_empty() { "part" } else { &name[..name.len().min(30)] };
    let numbered =
        (1..).map(|number| if number == 1 { name.into() } else { format!("{name}-{number}") });
    let mut free = numbered.filter(|it| taken.insert(it.clone())).filter_map(|it| it.parse().ok());
    free.next().expect("a short name of letters, digits and dashes is valid")
}

fn doubts(files: &[File], parts: &[Members]) -> Vec<String> {
    let owners = owners(files, parts);
    let doubt = |(index, file): (usize, &File)| {
        let used = file.uses.iter().find(|&&used| owners[used] > owners[index])?;
        Some(format!("{} seems to use {}, which comes later", file.path, files[*used].path))
    };
    files.iter().enumerate().filter_map(doubt).take(MOST_DOUBTS).collect()
}

#[cfg(test)]
mod tests;
