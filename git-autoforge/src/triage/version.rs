//! One reviewed version of a change, reduced to hashes of its lines.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use imara_diff::{Algorithm, Diff, InternedInput};

/// A line without its white space, so that indenting it again is no change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Line {
    hash: u64,
    /// False for a blank line or a lone bracket, which look the same wherever they come from.
    pub has_words: bool,
}

pub type Lines = Rc<[Line]>;

pub fn lines_of(text: &[u8]) -> Lines {
    let line = |bytes: &[u8]| {
        let mut line = Line::default();
        for &byte in bytes.iter().filter(|byte| !byte.is_ascii_whitespace()) {
            line.hash =
                (line.hash.rotate_left(5) ^ u64::from(byte)).wrapping_mul(0x517c_c1b7_2722_0a95);
            line.has_words |= byte.is_ascii_alphanumeric() || !byte.is_ascii();
        }
        line
    };
    text.split_inclusive(|&byte| byte == b'\n').map(line).collect()
}

/// A file that is missing on one side has no lines there.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct File {
    /// Where this version's branch left the base.
    pub base: Lines,
    pub head: Lines,
}

#[derive(Default)]
pub struct Version {
    /// The changed files. After a rebase, also those that only the version before changed.
    pub files: BTreeMap<String, File>,
    /// Files that findings name, and that exist but are not changed.
    pub unchanged: HashSet<String>,
    /// Changed paths that `files` leaves out: lock files and generated ones.
    pub generated: Vec<String>,
    /// Paths that are in `files` only because the version before changed them.
    pub merged: HashSet<String>,
    /// The old and the new path of each renamed file.
    pub renames: Vec<(String, String)>,
}

impl Version {
    /// Joins each new file with the deleted file that has most of its lines.
    pub fn detect_renames(&mut self) {
        let mut deleted_from = HashMap::<Line, Vec<&String>>::new();
        for (path, file) in self.files.iter().filter(|(_, file)| file.head.is_empty()) {
            for line in distinct(&file.base) {
                deleted_from.entry(line).or_default().push(path);
            }
        }
        // A line that many files have, such as a licence header, says nothing and is slow to count.
        deleted_from.retain(|_, paths| paths.len() <= 8);
        if deleted_from.is_empty() {
            return;
        }
        let mut renames = Vec::new();
        for (path, file) in self.files.iter().filter(|(_, file)| file.base.is_empty()) {
            let (lines, mut shared) = (distinct(&file.head), BTreeMap::<&String, usize>::new());
            for old in lines.iter().filter_map(|line| deleted_from.get(line)).flatten() {
                *shared.entry(old).or_default() += 1;
            }
            let best = shared.into_iter().max_by_key(|(_, count)| *count);
            let best = best.filter(|(_, count)| count * 2 >= lines.len());
            renames.extend(best.map(|(old, _)| (old.clone(), path.clone())));
        }
        for (old, new) in renames {
            if let (Some(from), Some(to)) = (self.files.remove(&old), self.files.get_mut(&new)) {
                to.base = from.base;
                self.renames.push((old, new));
            }
        }
    }
}

fn distinct(lines: &[Line]) -> HashSet<Line> {
    lines.iter().copied().filter(|line| line.has_words).collect()
}

#[derive(Clone)]
pub struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

pub fn diff(before: &[Line], after: &[Line]) -> Vec<Hunk> {
    if before == after {
        return Vec::new();
    }
    if before.is_empty() || after.is_empty() {
        return vec![Hunk { before: 0..before.len(), after: 0..after.len() }];
    }
    let mut input = InternedInput::<Line>::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let range = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Hunk { before: range(hunk.before), after: range(hunk.after) }).collect()
}
