//! Fixes that put back what an earlier fix changed. Pure.

use std::collections::{HashMap, HashSet};

use super::trace::{Edit, Traced};
use super::version::Line;

/// A line that more edits than this have touched, such as `return err`, identifies none of them.
const MOST_EDITS_OF_A_LINE: usize = 16;

/// For each version, the files in which it reverses an earlier fix.
pub fn reversed_files(versions: &[Traced]) -> Vec<Vec<&str>> {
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
        let reversals = version.edits.iter().filter(is_reversal);
        let mut paths: Vec<_> = reversals.map(|edit| edit.path.as_str()).collect();
        paths.dedup();
        found.push(paths);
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
