//! Groups a change's files into parts, and puts those in order. Pure.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::files::{File, Role};
use super::uses::{language, module_name};
use crate::model::PartName;
use crate::model::paths::folders_of;
use crate::model::text::{counted, some_of};

/// Each part costs a review, so small neighbours are joined until there are no more than this.
const MOST_PROPOSED: usize = 5;
const MOST_DOUBTS: usize = 10;
/// Later work is small beside the first if that has this many times its lines.
const SMALL_BESIDE: usize = 5;
/// Single files that are small, and have fewer lines than this, are not worth a review of their own.
const FEW_LINES: usize = 50;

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
    let with = |roles: &[Role]| {
        Members::from_iter((0..files.len()).filter(|&it| roles.contains(&files[it].role)))
    };
    let (later, mut first): (Members, Members) =
        with(&[Role::Work, Role::Prose]).iter().partition(|it| files[**it].later.is_some());
    let mut later = by_arrival(files, &later);
    while let Some(index) = later.iter().position(|part| belongs_with(files, part, &first)) {
        first.extend(later.remove(index));
    }
    let is_prose = |part: &mut Members| part.iter().all(|&it| files[it].role == Role::Prose);
    let prose = Members::from_iter(later.extract_if(.., is_prose).flatten());
    later.extend(Some(prose).filter(|it| !it.is_empty()));
    let has_grown = !later.is_empty();
    let has_first = (has_grown || may_be_one) && !first.is_empty();
    let mut parts = match has_grown || has_first {
        true => [vec![first], in_order(files, later)].concat(),
        false => {
            let choices = [with(&[Role::Work]), first, (0..files.len()).collect()];
            let all = choices.into_iter().find(|all| all.len() > 1).unwrap_or_else(|| vec![0]);
            let areas = by_area(files, &all);
            let joined = Some(with_helpers(files, &areas)).filter(|it| it.len() > 1);
            in_order(files, joined.unwrap_or(areas))
        }
    };
    parts.retain(|part| !part.is_empty());
    while parts.len() > MOST_PROPOSED {
        let pairs = usize::from(has_first) + 1..parts.len();
        let second = pairs.min_by_key(|&at| parts[at - 1].len() + parts[at].len()).unwrap_or(1);
        let joined = parts.remove(second);
        parts[second - 1].extend(joined);
    }
    let mut names = HashSet::new();
    let names: Vec<_> =
        (0..parts.len()).map(|index| name_of(files, &parts, index, &mut names)).collect();
    let left = owners(files, &parts).into_iter().enumerate().filter(|(_, owner)| owner.is_none());
    let homes: Vec<_> = left.map(|(it, _)| (home_of(files, &parts, it, has_first), it)).collect();
    homes.into_iter().for_each(|(part, follower)| parts[part].push(follower));

    let group = |(index, (part, name)): (usize, (&Members, PartName))| {
        let findings = match findings_in(files, part) {
            0 => "no findings".into(),
            count => counted(count, "finding"),
        };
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

fn lines_in(files: &[File], part: &Members) -> usize {
    part.iter().map(|&it| files[it].lines).sum()
}

fn is_helper_of(files: &[File], helper: &Members, user: &Members) -> bool {
    lines_in(files, helper) * SMALL_BESIDE < lines_in(files, user)
        && user.iter().any(|&it| helper.iter().any(|used| files[it].uses.contains(used)))
}

/// Whether later work is a piece of the first, such as a helper that a fix needed or a note on it.
fn belongs_with(files: &[File], later: &Members, first: &Members) -> bool {
    let is_slight = lines_in(files, later) < FEW_LINES
        && lines_in(files, later) * SMALL_BESIDE < lines_in(files, first)
        && later.iter().all(|&it| later_folder(&files[it]).is_none());
    is_slight || is_helper_of(files, later, first)
}

/// Joins an area of a few lines to the one that uses it, as a style sheet joins its pages.
fn with_helpers(files: &[File], areas: &[Members]) -> Vec<Members> {
    let (slight, mut areas): (Vec<_>, Vec<_>) =
        areas.iter().cloned().partition(|area| lines_in(files, area) < FEW_LINES);
    for area in slight {
        match areas.iter().position(|user| is_helper_of(files, &area, user)) {
            Some(user) => areas[user].extend(area),
            None => areas.push(area),
        }
    }
    areas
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

/// The part for a file that goes with others: that of its folder or its name, and none before a part
/// that it uses. Failing those, that of the code that it came with, or else the last that may fit.
fn home_of(files: &[File], parts: &[Members], index: usize, has_first: bool) -> usize {
    let (file, last) = (&files[index], parts.len() - 1);
    if file.role == Role::Stray {
        return last;
    }
    // A test is about code in its own language.
    let is_kin =
        |it: usize| language(&file.path).is_none_or(|own| language(&files[it].path) == Some(own));
    let having = |fits: &dyn Fn(usize) -> bool| {
        Vec::from_iter((0..=last).filter(|&part| parts[part].iter().any(|&it| fits(it))))
    };
    let first_with = |fits: &dyn Fn(usize) -> bool| having(fits).first().copied();
    let mut names = [subject(&file.path)].into_iter().chain(file.path.rsplit('/').skip(1));
    let by_folder = first_with(&|it| file.later.is_some() && files[it].later == file.later);
    let by_name =
        || names.find_map(|name| first_with(&|it| is_kin(it) && has_name(&files[it], name)));
    let known = by_folder.or_else(by_name).max(having(&|it| file.uses.contains(&it)).pop());
    known.unwrap_or_else(|| match has_first {
        true => first_with(&|it| is_kin(it) && files[it].arrival == file.arrival).unwrap_or(0),
        false => having(&is_kin).pop().unwrap_or(last),
    })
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

/// After a folder that only it has, or else the file that drew the most findings or, among equals,
/// the longest.
fn name_of(
    files: &[File],
    parts: &[Members],
    index: usize,
    taken: &mut HashSet<String>,
) -> PartName {
    let part = &parts[index];
    let rank = |it: &&usize| {
        let file = &files[**it];
        let is_new_folder = later_folder(file).is_some() && index > 0;
        Reverse((file.role == Role::Work, is_new_folder, file.findings, file.lines))
    };
    let main = &files[part.iter().min_by_key(rank).copied().unwrap_or(0)];
    let is_own = |folder: &&str| {
        let mut others =
            parts.iter().enumerate().filter(|(other, _)| *other != index).flat_map(|it| it.1);
        !matches!(*folder, "src/" | "lib/") && others.all(|&it| !files[it].path.starts_with(folder))
    };
    let folder = folders_of(&main.path)
        .find(is_own)
        .filter(|_| parts.len() > 1)
        .and_then(|it| it.rsplit('/').nth(1));
    let words =
        folder.unwrap_or(module_name(&main.path)).split(|c: char| !c.is_ascii_alphanumeric());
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
        Some(format!(
            "{} may need a cut, as it seems to use {} of a later part",
            file.path, files[*used].path
        ))
    };
    let stray: Vec<_> =
        files.iter().filter(|it| it.role == Role::Stray).map(|it| &it.path).collect();
    let stray = (!stray.is_empty()).then(|| {
        format!(
            "the last part has what look like logs or dumps, which --drop leaves out: {}",
            some_of(&stray)
        )
    });
    files.iter().enumerate().filter_map(doubt).take(MOST_DOUBTS).chain(stray).collect()
}

#[cfg(test)]
mod tests;
