//! Fixes that put back what an earlier fix changed. Pure.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use super::trace::{Edit, Traced};
use super::version::Line;
use crate::model::{Finding, Round};

/// A line that more edits than this have touched, such as `return err`, identifies none of them.
const MOST_EDITS_OF_A_LINE: usize = 16;

/// A fix that put lines of one file back, because a review asked for it.
pub struct Reversal {
    pub path: String,
    /// The findings on those lines before the fix. There is at least one.
    pub asked: Vec<Finding>,
    /// The findings on those lines after it.
    pub objections: Vec<Finding>,
}

/// The reversals in each version. `rounds` come with the index of the version that they reviewed.
/// An import that comes and goes is no disagreement, so a finding must have been on the lines.
pub fn reversals(rounds: &[(&Round, Option<usize>)], versions: &[Traced]) -> Vec<Vec<Reversal>> {
    let findings_on = |version: usize, path: &str, lines: &Range<usize>| {
        let rounds = rounds.iter().filter(|(_, at)| *at == Some(version));
        let findings = rounds.flat_map(|(round, _)| &round.findings);
        findings.filter(|finding| touches(finding, path, lines)).cloned().collect::<Vec<_>>()
    };
    let of_version = |(index, edits): (usize, Vec<&Edit>)| {
        let in_file = |edits: &[&Edit]| {
            let path = edits[0].path.clone();
            let (mut asked, mut objections) = (Vec::new(), Vec::new());
            for Edit { hunk, .. } in edits {
                let before = findings_on(index.checked_sub(1)?, &path, &hunk.before);
                if !before.is_empty() {
                    asked.extend(before);
                    objections.extend(findings_on(index, &path, &hunk.after));
                }
            }
            asked.dedup();
            objections.dedup();
            (!asked.is_empty()).then_some(Reversal { path, asked, objections })
        };
        edits.chunk_by(|a, b| a.path == b.path).filter_map(in_file).collect()
    };
    reversing_edits(versions).into_iter().enumerate().map(of_version).collect()
}

/// Whether a finding is on these lines, which count from 0, or on one next to them.
fn touches(finding: &Finding, path: &str, lines: &Range<usize>) -> bool {
    let is_in_file = finding.path.as_ref().is_some_and(|it| Path::new(path).ends_with(it));
    let Some(last) = finding.line.filter(|_| is_in_file && !finding.anchor.is_on_old_side) else {
        return false;
    };
    last >= lines.start as u64 && finding.anchor.first_line.unwrap_or(last) <= lines.end as u64 + 1
}

/// For each version, its edits that reverse an earlier fix.
fn reversing_edits(versions: &[Traced]) -> Vec<Vec<&Edit>> {
    // A reversal removes a line that the earlier edit added, or adds one that it removed.
    let mut by_line = HashMap::<(&str, Line), Vec<&Edit>>::new();
    let mut found = Vec::new();
    for version in versions {
        let is_reversal = |edit: &&Edit| {
            let lines = edit.removed.first().into_iter().chain(&edit.added);
            let lists = lines.filter_map(|line| by_line.get(&(edit.path.as_str(), *line)));
            let mut tried = HashSet::new();
            let candidates = lists.filter(|list| list.len() <= MOST_EDITS_OF_A_LINE).flatten();
            let mut candidates = candidates.filter(|it| tried.insert(std::ptr::from_ref(**it)));
            candidates.any(|earlier| reverses(edit, earlier))
        };
        found.push(version.edits.iter().filter(is_reversal).collect());
        for edit in &version.edits {
            for line in edit.removed.iter().chain(&edit.added).collect::<HashSet<_>>() {
                by_line.entry((&edit.path, *line)).or_default().push(edit);
            }
        }
    }
    found
}

/// Rewriting what a fix wrote is not enough: the earlier text has to come back, in the same place.
fn reverses(edit: &Edit, earlier: &Edit) -> bool {
    let (restored, undone) =
        (shared(&earlier.removed, &edit.added), shared(&earlier.added, &edit.removed));
    let is_most = |count: usize, lines: &[Line]| count > 0 && count * 2 >= lines.len();
    match (earlier.removed.len(), earlier.added.len()) {
        (0, added) => undone == added && edit.added.is_empty() && is_most(undone, &edit.removed),
        (removed, 0) => {
            let is_same_place = edit.context.iter().zip(earlier.context).any(|(a, b)| *a == b);
            restored == removed && is_most(restored, &edit.added) && is_same_place
        }
        _ => undone > 0 && is_most(restored, &earlier.removed) && is_most(restored, &edit.added),
    }
}

/// How many of `lines` are in `others`.
fn shared(lines: &[Line], others: &[Line]) -> usize {
    let others: HashSet<_> = others.iter().collect();
    lines.iter().filter(|line| others.contains(line)).count()
}
