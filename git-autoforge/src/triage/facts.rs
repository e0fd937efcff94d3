//! What the reviewed versions show: where findings are, how the change grew, what was reversed. Pure.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::Serialize;

use super::reversals::reversed_files;
use super::trace::{Provenance, Traced, TracedFile, trace};
use super::version::Version;
use crate::model::{Error, Finding, Result, Round};

const HOT_FILES: usize = 5;

pub struct History {
    pub(super) origins: Origins,
    pub(super) growth: Growth,
    /// Oldest first.
    pub(super) reversals: Vec<Reversal>,
    /// How many fixes changed each file.
    fixes: BTreeMap<String, usize>,
}

/// How many findings are on lines from each origin.
#[derive(Clone, Debug, Serialize)]
pub struct Origins {
    pub first: usize,
    pub fix: usize,
    pub base: usize,
    /// They name no line, or one that the reviewed commit does not have.
    pub unknown: usize,
    pub findings: Vec<FindingOrigin>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FindingOrigin {
    pub id: String,
    pub round: u32,
    #[serde(rename = "origin")]
    pub provenance: Option<Provenance>,
}

/// Sizes are lines added and removed, without tests, lock files and generated files.
#[derive(Clone, Debug, Serialize)]
pub struct Growth {
    pub first: usize,
    pub latest: usize,
    /// `None` if the first version had no such lines.
    pub ratio: Option<f64>,
    pub per_round: Vec<usize>,
    pub split_off: Option<Part>,
}

/// A file or folder that only later versions change.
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

pub(super) struct Reversal {
    /// The round that the fix answered.
    pub round: u32,
    pub path: String,
}

impl History {
    /// `reviewed` has, for each round, the index of its version. There is at least one.
    pub(super) fn of(
        rounds: &[Round],
        reviewed: &[usize],
        versions: &[Version],
        is_test: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let traced = trace(versions);
        check_base_is_comparable(&traced)?;
        let rounds: Vec<_> = rounds.iter().zip(reviewed.iter().copied()).collect();
        let mut fixes = BTreeMap::new();
        for version in &traced {
            for path in version.edits.iter().map(|edit| &edit.path).collect::<HashSet<_>>() {
                *fixes.entry(path.clone()).or_default() += 1;
            }
        }
        Ok(Self {
            origins: origins(&rounds, versions, &traced),
            growth: growth(reviewed, &traced, &is_test),
            reversals: reversals(&rounds, &traced),
            fixes,
        })
    }
}

/// When the branch below a stacked change is rebased or squashed, the older versions seem to include
/// its lines. Their sizes and origins would be wrong.
fn check_base_is_comparable(traced: &[Traced]) -> Result<()> {
    for (before, after) in traced.iter().zip(traced.iter().skip(1)) {
        let size: usize = before.files.values().map(|file| file.size).sum();
        if after.moved_to_base * 10 > size {
            return Err(Error::unavailable(
                "part of the change moved into its base between rounds",
            ));
        }
    }
    Ok(())
}

fn origins(rounds: &[(&Round, usize)], versions: &[Version], traced: &[Traced]) -> Origins {
    let mut findings = Vec::new();
    for &(round, index) in rounds {
        findings.extend(round.findings.iter().map(|finding| FindingOrigin {
            id: finding.id.clone(),
            round: round.number,
            provenance: origin_of(finding, &versions[index], &traced[index]),
        }));
    }
    let count = |provenance| findings.iter().filter(|it| it.provenance == provenance).count();
    Origins {
        first: count(Some(Provenance::First)),
        fix: count(Some(Provenance::Fix)),
        base: count(Some(Provenance::Base)),
        unknown: count(None),
        findings,
    }
}

fn origin_of(finding: &Finding, version: &Version, traced: &Traced) -> Option<Provenance> {
    let path = finding.path.as_deref()?;
    if finding.anchor.is_on_old_side || version.unchanged.contains(path) {
        return Some(Provenance::Base);
    }
    let TracedFile { file, origins, .. } = file_named(traced, path)?;
    let end =
        usize::try_from(finding.line?).ok().filter(|end| (1..=origins.len()).contains(end))?;
    let start = finding.anchor.first_line.and_then(|line| usize::try_from(line).ok());
    let start = start.unwrap_or(end).clamp(1, end) - 1;
    // A comment on a closing bracket or a blank line is about the code above it.
    let start =
        file.head[..end].iter().rposition(|it| it.has_words).map_or(start, |at| at.min(start));
    let lines = || (start..end).filter(|&at| file.head[at].has_words).map(|at| origins[at]);
    let count = |provenance| lines().filter(|it| *it == provenance).count();
    // A range often includes context, so the base counts only if nothing else does.
    Some(match (count(Provenance::First), count(Provenance::Fix)) {
        (0, 0) => lines().next().unwrap_or(origins[end - 1]),
        (first, fix) if fix > first => Provenance::Fix,
        _ => Provenance::First,
    })
}

/// In prose, reviewers often give only the end of a path.
fn file_named<'a>(traced: &'a Traced, path: &str) -> Option<&'a TracedFile> {
    let file = traced.files.get(path).or_else(|| {
        let end = format!("/{path}");
        let mut matching = traced.files.iter().filter(|(full, _)| full.ends_with(&end));
        matching.next().filter(|_| matching.next().is_none()).map(|(_, file)| file)
    });
    file.map(|file| &**file)
}

/// Each file that is not a test, with the size of its change.
fn sizes<'a>(
    traced: &'a Traced,
    is_test: &impl Fn(&str) -> bool,
) -> impl Iterator<Item = (&'a String, usize)> {
    let files = traced.files.iter().filter(|(path, _)| !is_test(path));
    files.map(|(path, file)| (path, file.size))
}

fn growth(reviewed: &[usize], traced: &[Traced], is_test: &impl Fn(&str) -> bool) -> Growth {
    let totals: Vec<usize> =
        traced.iter().map(|it| sizes(it, is_test).map(|(_, size)| size).sum()).collect();
    let (first, latest) = (totals[0], totals[totals.len() - 1]);
    Growth {
        first,
        latest,
        ratio: (first > 0).then(|| (latest as f64 / first as f64 * 100.0).floor() / 100.0),
        per_round: reviewed.iter().map(|&index| totals[index]).collect(),
        split_off: largest_new_part(&traced[0], &traced[traced.len() - 1], is_test),
    }
}

/// The largest folder, or else file, that the first version did not change. A small part is not
/// worth a pull request, and a very large one is the change itself.
fn largest_new_part(
    first: &Traced,
    latest: &Traced,
    is_test: &impl Fn(&str) -> bool,
) -> Option<Part> {
    fn folder_of(path: &str) -> &str {
        &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
    }
    let known: HashSet<_> =
        first.files.keys().flat_map(|path| Path::new(path).ancestors()).collect();
    let (mut parts, mut total) = (BTreeMap::<&str, usize>::new(), 0);
    for (path, size) in sizes(latest, is_test) {
        total += size;
        if let Some(part) =
            [folder_of(path), path].into_iter().find(|it| !known.contains(Path::new(it)))
        {
            *parts.entry(part).or_default() += size;
        }
    }
    parts.retain(|path, lines| {
        !path.is_empty() && (total.max(1)..=total * 3).contains(&(*lines * 4))
    });
    let (path, lines) = parts.into_iter().max_by_key(|(_, lines)| *lines)?;
    Some(Part { path: path.into(), lines })
}

/// A reversal counts only if the review before it may have asked for it. An import that comes and
/// goes in another file is no disagreement.
fn reversals(rounds: &[(&Round, usize)], traced: &[Traced]) -> Vec<Reversal> {
    let mut found = Vec::new();
    for (before, paths) in reversed_files(traced).into_iter().skip(1).enumerate() {
        let answered = rounds.iter().filter(|(_, index)| *index == before);
        let findings = || answered.clone().flat_map(|(round, _)| &round.findings);
        let is_about = |finding: &Finding, path: &str| {
            finding.path.as_ref().is_none_or(|named| path.ends_with(named.as_str()))
        };
        found.extend(paths.into_iter().find_map(|path| {
            let finding = findings().rfind(|finding| is_about(finding, path))?;
            Some(Reversal { round: finding.round, path: path.into() })
        }));
    }
    found
}

/// The files with the most findings, if they have more than one.
pub(super) fn hot_files(rounds: &[Round], history: Option<&History>) -> Vec<HotFile> {
    let mut counts = BTreeMap::<&String, usize>::new();
    for path in rounds.iter().flat_map(|round| &round.findings).filter_map(|it| it.path.as_ref()) {
        *counts.entry(path).or_default() += 1;
    }
    let file = |(path, findings): (&String, usize)| HotFile {
        path: path.clone(),
        findings,
        fixes: history.map(|history| history.fixes.get(path).copied().unwrap_or(0)),
    };
    let mut files: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 1).map(file).collect();
    files.sort_by_key(|file| Reverse((file.findings, file.fixes)));
    files.truncate(HOT_FILES);
    files
}
