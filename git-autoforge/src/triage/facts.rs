//! What the reviewed versions show: where findings are, how the change grew, what was reversed. Pure.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::Serialize;

use super::keep::{Changed, Kind};
use super::reversals::{Reversal, reversals};
use super::stray::is_stray;
use super::trace::{LineOrigin, Traced, TracedFile, trace};
use super::version::Version;
use crate::model::{Error, Finding, Result, Round};

const HOT_FILES: usize = 5;

pub struct CommitFacts {
    /// One for each round; `None` if its commit was left out.
    pub(super) rounds: Vec<Option<RoundFacts>>,
    pub(super) unread_rounds: Vec<u32>,
    pub(super) origins: Origins,
    pub(super) growth: Growth,
    pub(super) stray_files: Vec<Part>,
    /// Every path that the latest version changes.
    pub(super) changed: Vec<Changed>,
    /// How many fixes changed each file.
    fixes: BTreeMap<String, usize>,
}

/// One round, and the version that it reviewed.
pub(super) struct RoundFacts {
    /// The size of the newest version so far, since a slow review may be of an older one.
    pub size: usize,
    /// How much of that is in files that came later.
    pub later_lines: usize,
    /// These three count findings.
    pub in_files: usize,
    pub in_later_files: usize,
    pub on_fixes: usize,
    /// What the fix that made this version put back.
    pub reversals: Vec<Reversal>,
}

/// How many findings are on lines from each origin.
#[derive(Clone, Debug, Serialize)]
pub struct Origins {
    pub first: usize,
    pub fix: usize,
    pub added: usize,
    pub base: usize,
    /// They name no line, or one that could not be read.
    pub unknown: usize,
    pub findings: Vec<FindingOrigin>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FindingOrigin {
    pub id: String,
    pub round: u32,
    pub origin: Option<LineOrigin>,
}

/// Sizes are lines added and removed, without tests, lock files, generated files and stray files.
#[derive(Clone, Debug, Serialize)]
pub struct Growth {
    pub first: usize,
    pub latest: usize,
    /// `None` if the first version had no such lines.
    pub ratio: Option<f64>,
    pub per_round: Vec<Option<usize>>,
    /// The files and whole folders that came later, the largest first.
    pub later: Vec<Part>,
    /// The largest of those.
    pub split_off: Option<Part>,
}

/// A file or a folder, and how many lines the change has in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Part {
    pub path: String,
    pub lines: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct HotFile {
    pub path: String,
    pub findings: usize,
    /// How many fixes changed it; `None` if the commits could not be read.
    pub fixes: Option<usize>,
}

/// One version's files, sorted by how they count. Each has the size of its change.
#[derive(Default)]
struct Inventory<'a> {
    size: usize,
    /// New work: the first version did not change them, and no review asked for them.
    later: BTreeMap<&'a str, usize>,
    stray: BTreeMap<&'a str, usize>,
}

impl CommitFacts {
    /// `reviewed` has, for each round, the index of its version. There is at least one version.
    pub(super) fn of(
        rounds: &[Round],
        reviewed: &[Option<usize>],
        versions: &[Version],
        is_test: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut traced = trace(versions);
        let skipped = first_comparable(&traced);
        if skipped + 1 == versions.len() && skipped > 0 {
            return Err(Error::unavailable("part of the change has just moved into its base"));
        }
        let versions = &versions[skipped..];
        if skipped > 0 {
            traced = trace(versions);
        }
        let reviewed = reviewed.iter().map(|index| (*index)?.checked_sub(skipped));
        let rounds: Vec<_> = rounds.iter().zip(reviewed).collect();
        let inventories: Vec<_> = traced.iter().map(|it| Inventory::of(it, &is_test)).collect();
        let mut reversals = reversals(&rounds, &traced);

        let (mut findings, mut facts, mut newest) = (Vec::new(), Vec::new(), 0);
        for &(round, index) in &rounds {
            let origin = |finding: &Finding| FindingOrigin {
                id: finding.id.clone(),
                round: round.number,
                origin: index.and_then(|at| origin_of(finding, &versions[at], &traced[at])),
            };
            let own: Vec<_> = round.findings.iter().map(origin).collect();
            facts.push(index.map(|index| {
                newest = newest.max(index);
                let paths = || round.findings.iter().filter_map(|it| it.path.as_deref());
                let in_later = paths().filter_map(|path| file_named(&traced[index], path));
                let later = &inventories[index].later;
                RoundFacts {
                    size: inventories[newest].size,
                    later_lines: inventories[newest].later.values().sum(),
                    in_files: paths().count(),
                    in_later_files: in_later.filter(|(path, _)| later.contains_key(path)).count(),
                    on_fixes: own.iter().filter(|it| it.origin == Some(LineOrigin::Fix)).count(),
                    reversals: std::mem::take(&mut reversals[index]),
                }
            }));
            findings.extend(own);
        }

        let last = versions.len() - 1;
        let (first, latest) = (inventories[0].size, inventories[last].size);
        let later = inventories[last].later_parts(&traced[last], &is_test);
        let unread = rounds.iter().filter(|(_, index)| index.is_none());
        Ok(Self {
            rounds: facts,
            unread_rounds: unread.map(|(round, _)| round.number).collect(),
            origins: Origins::count(findings),
            growth: Growth {
                first,
                latest,
                ratio: (first > 0).then(|| (latest as f64 / first as f64 * 100.0).floor() / 100.0),
                per_round: rounds.iter().map(|(_, at)| Some(inventories[(*at)?].size)).collect(),
                split_off: later.first().cloned(),
                later,
            },
            stray_files: largest_first(&inventories[last].stray),
            changed: inventories[last].changed(&versions[last], &traced[last], &is_test),
            fixes: fixes_per_file(&traced),
        })
    }
}

/// When the branch below a stacked change is rebased or squashed, the versions before that seem to
/// include its lines. Their sizes and origins would be wrong, so the history starts after them.
fn first_comparable(traced: &[Traced]) -> usize {
    let moved = traced.windows(2).rposition(|pair| {
        let size: usize = pair[0].files.values().map(|file| file.size).sum();
        pair[1].moved_to_base * 10 > size
    });
    moved.map_or(0, |before| before + 1)
}

impl<'a> Inventory<'a> {
    fn of(traced: &'a Traced, is_test: &impl Fn(&str) -> bool) -> Self {
        let mut inventory = Self::default();
        for (path, file) in traced.files.iter().filter(|(path, _)| !is_test(path)) {
            if file.file.base.is_empty() && is_stray(path, file.size) {
                inventory.stray.insert(path, file.size);
                continue;
            }
            inventory.size += file.size;
            if file.is_new_work && file.size > 0 {
                inventory.later.insert(path, file.size);
            }
        }
        inventory
    }

    fn changed(
        &self,
        version: &Version,
        traced: &Traced,
        is_test: &impl Fn(&str) -> bool,
    ) -> Vec<Changed> {
        let kind = |path: &String| match traced.files.get(path) {
            _ if is_test(path) => Kind::Test,
            _ if self.stray.contains_key(path.as_str()) => Kind::Stray,
            file => Kind::Source(file.map_or(0, |file| file.size)),
        };
        let read = version.files.keys().filter(|path| !version.merged.contains(*path));
        let generated = version.generated.iter().map(|path| (path, Kind::Generated));
        let renamed = version.renames.iter().map(|(old, new)| (old, Kind::Renamed(new.clone())));
        let all = read.map(|path| (path, kind(path))).chain(generated).chain(renamed);
        all.map(|(path, kind)| Changed { path: path.clone(), kind }).collect()
    }

    /// Names a folder in place of its files if all that the change does there came later.
    fn later_parts(&self, traced: &Traced, is_test: &impl Fn(&str) -> bool) -> Vec<Part> {
        let staying = traced.files.iter().filter(|(path, file)| {
            !(self.later.contains_key(path.as_str()) || (file.is_new_work && is_test(path)))
        });
        let kept: HashSet<_> = staying.flat_map(|(path, _)| Path::new(path).ancestors()).collect();
        let mut parts = BTreeMap::new();
        for (&path, size) in &self.later {
            let mut folders = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
            let part = folders.find(|folder| !kept.contains(Path::new(folder))).unwrap_or(path);
            *parts.entry(part).or_default() += size;
        }
        largest_first(&parts)
    }
}

fn largest_first(sizes: &BTreeMap<&str, usize>) -> Vec<Part> {
    let mut parts: Vec<_> =
        sizes.iter().map(|(path, lines)| Part { path: (*path).into(), lines: *lines }).collect();
    parts.sort_by_key(|part| Reverse(part.lines));
    parts
}

fn fixes_per_file(traced: &[Traced]) -> BTreeMap<String, usize> {
    let mut fixes = BTreeMap::new();
    for version in traced {
        for path in version.edits.iter().map(|edit| &edit.path).collect::<HashSet<_>>() {
            *fixes.entry(path.clone()).or_default() += 1;
        }
    }
    fixes
}

impl Origins {
    fn count(findings: Vec<FindingOrigin>) -> Self {
        let count = |origin| findings.iter().filter(|finding| finding.origin == origin).count();
        Self {
            first: count(Some(LineOrigin::First)),
            fix: count(Some(LineOrigin::Fix)),
            added: count(Some(LineOrigin::Added)),
            base: count(Some(LineOrigin::Base)),
            unknown: count(None),
            findings,
        }
    }
}

fn origin_of(finding: &Finding, version: &Version, traced: &Traced) -> Option<LineOrigin> {
    let path = finding.path.as_deref()?;
    if finding.anchor.is_on_old_side || version.unchanged.contains(path) {
        return Some(LineOrigin::Base);
    }
    let (_, TracedFile { file, origins, .. }) = file_named(traced, path)?;
    let end =
        usize::try_from(finding.line?).ok().filter(|end| (1..=origins.len()).contains(end))?;
    let start = finding.anchor.first_line.and_then(|line| usize::try_from(line).ok());
    let start = start.unwrap_or(end).clamp(1, end) - 1;
    // A comment on a closing bracket or a blank line is about the code above it.
    let start =
        file.head[..end].iter().rposition(|it| it.has_words).map_or(start, |at| at.min(start));
    let lines = || (start..end).filter(|&at| file.head[at].has_words).map(|at| origins[at]);
    // A range often includes context, so the base counts only if nothing else does. A tie goes to
    // the last of these.
    let changed = [LineOrigin::Fix, LineOrigin::Added, LineOrigin::First];
    let counts = changed.map(|origin| (lines().filter(|it| *it == origin).count(), origin));
    let most = counts.into_iter().filter(|(count, _)| *count > 0).max_by_key(|(count, _)| *count);
    Some(most.map(|(_, origin)| origin).or_else(|| lines().next()).unwrap_or(origins[end - 1]))
}

/// In prose, reviewers often give only the end of a path.
fn file_named<'a>(traced: &'a Traced, path: &str) -> Option<(&'a str, &'a TracedFile)> {
    let file = traced.files.get_key_value(path).or_else(|| {
        let end = format!("/{path}");
        let mut matching = traced.files.iter().filter(|(full, _)| full.ends_with(&end));
        matching.next().filter(|_| matching.next().is_none())
    });
    file.map(|(path, file)| (path.as_str(), &**file))
}

/// The files with the most findings, if they have more than one.
pub(super) fn hot_files(rounds: &[Round], commits: Option<&CommitFacts>) -> Vec<HotFile> {
    let mut counts = BTreeMap::<&String, usize>::new();
    for path in rounds.iter().flat_map(|round| &round.findings).filter_map(|it| it.path.as_ref()) {
        *counts.entry(path).or_default() += 1;
    }
    let file = |(path, findings): (&String, usize)| HotFile {
        path: path.clone(),
        findings,
        fixes: commits.map(|commits| commits.fixes.get(path).copied().unwrap_or(0)),
    };
    let mut files: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 1).map(file).collect();
    files.sort_by_key(|file| Reverse((file.findings, file.fixes)));
    files.truncate(HOT_FILES);
    files
}
