//! Follows each line from one version of a change to the next. Pure.
//!
//! It compares contents and never commits, so a rebase, a squash or a merge of the base changes
//! nothing. Each version is compared with its own base, which keeps the base's new lines apart from
//! those of a fix.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use serde::Serialize;

use super::version::{File, Hunk, Line, Lines, Version, diff};

/// Where a line came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LineOrigin {
    Base,
    /// The first version that was reviewed.
    First,
    /// New work: it came with a file that joined the change later, and that no review had named.
    Added,
    Fix,
}

pub struct TracedFile {
    pub file: File,
    /// One for each line of the head.
    pub origins: Vec<LineOrigin>,
    /// Lines added and removed, compared with the base.
    pub size: usize,
    /// Whether it joined the change later, unasked, and mostly with lines that did not just move.
    pub is_new_work: bool,
}

/// What a fix changed in one place. It has only lines with words that did not just move.
pub struct Edit {
    pub path: String,
    pub removed: Vec<Line>,
    pub added: Vec<Line>,
    /// The nearest lines with words above and below it.
    pub context: [Option<Line>; 2],
    pub hunk: Hunk,
}

#[derive(Default)]
pub struct Traced {
    pub files: BTreeMap<String, Rc<TracedFile>>,
    /// What changed since the version before.
    pub edits: Vec<Edit>,
    /// How many lines of the version before have since become part of the base.
    pub moved_to_base: usize,
}

pub fn trace(versions: &[Version]) -> Vec<Traced> {
    let mut traced: Vec<Traced> = Vec::new();
    // A change to a file that a review has named, or that was once part of the change, is a fix.
    let mut known = HashSet::<&String>::new();
    for version in versions {
        let this = traced.last().map_or_else(|| first(version), |it| next(it, version, &known));
        let is_known = |path: &&String| this.files.get(*path).is_some_and(|it| !it.is_new_work);
        known.extend(version.files.keys().filter(is_known).chain(&version.unchanged));
        traced.push(this);
    }
    traced
}

fn first(version: &Version) -> Traced {
    let traced = |file: &File| against_base(file, vec![LineOrigin::First; file.head.len()], false);
    let files = version.files.iter().map(|(path, file)| (path.clone(), traced(file)));
    Traced { files: files.collect(), ..Traced::default() }
}

/// `origins` counts only for the lines that the base does not have.
fn against_base(file: &File, origins: Vec<LineOrigin>, is_new_work: bool) -> Rc<TracedFile> {
    let (mut merged, mut size) = (vec![LineOrigin::Base; origins.len()], 0);
    for Hunk { before, after } in diff(&file.base, &file.head) {
        size += before.len() + after.len();
        merged[after.clone()].copy_from_slice(&origins[after]);
    }
    Rc::new(TracedFile { file: file.clone(), origins: merged, size, is_new_work })
}

/// A file that differs between two versions.
struct Transition<'a> {
    path: &'a String,
    old: Rc<TracedFile>,
    new: File,
    hunks: Vec<Hunk>,
    /// The origin of the lines that this step writes.
    writes: LineOrigin,
    /// What the base did to the file meanwhile.
    base_removed: Bag<()>,
    base_added: Bag<()>,
}

fn next(last: &Traced, version: &Version, known: &HashSet<&String>) -> Traced {
    let untouched = |base: &Lines| File { base: base.clone(), head: base.clone() };
    let (mut traced, mut steps) = (Traced::default(), Vec::new());
    for (path, new) in &version.files {
        match last.files.get(path) {
            Some(old) if old.file == *new => drop(traced.files.insert(path.clone(), old.clone())),
            Some(old) => steps.push(Transition::new(path, old.clone(), new.clone())),
            None => {
                let origins = vec![LineOrigin::Base; new.base.len()];
                let old = against_base(&untouched(&new.base), origins, false);
                let writes = if known.contains(path) { LineOrigin::Fix } else { LineOrigin::Added };
                steps.push(Transition { writes, ..Transition::new(path, old, new.clone()) });
            }
        }
    }
    for (path, old) in last.files.iter().filter(|(path, _)| !version.files.contains_key(*path)) {
        steps.push(Transition::new(path, old.clone(), untouched(&old.file.base)));
    }

    let (mut removed, mut moved) = (Bag::default(), Bag::default());
    let mut removed_by_step = Vec::new();
    for step in &mut steps {
        traced.moved_to_base += step.count_moved_to_base();
        let by_hunk = step.take_removed_lines();
        by_hunk.iter().flatten().for_each(|&(line, origin)| removed.put(line, origin));
        removed_by_step.push(by_hunk);
    }
    let mut added_by_step = Vec::new();
    for step in &mut steps {
        let (origins, by_hunk) = step.follow_lines(&mut removed, &mut moved);
        let written: usize = by_hunk.iter().map(Vec::len).sum();
        let lines = step.new.head.iter().zip(&origins).filter(|(line, _)| line.has_words);
        let moved_in = lines.filter(|(_, it)| matches!(it, LineOrigin::First | LineOrigin::Fix));
        let is_new_work = step.old.is_new_work
            || (step.writes == LineOrigin::Added && written >= moved_in.count());
        if step.new.base != step.new.head {
            let file = against_base(&step.new, origins, is_new_work);
            traced.files.insert(step.path.clone(), file);
        }
        added_by_step.push(by_hunk);
    }
    for ((step, removed), added) in steps.iter().zip(removed_by_step).zip(added_by_step) {
        for ((hunk, removed), added) in step.hunks.iter().zip(removed).zip(added) {
            let removed = removed.into_iter().map(|(line, _)| line);
            let removed: Vec<_> = removed.filter(|line| moved.take(line).is_none()).collect();
            if !(removed.is_empty() && added.is_empty()) {
                let (path, context) = (step.path.clone(), step.context_of(hunk));
                traced.edits.push(Edit { path, removed, added, context, hunk: hunk.clone() });
            }
        }
    }
    traced
}

impl<'a> Transition<'a> {
    fn new(path: &'a String, old: Rc<TracedFile>, new: File) -> Self {
        let (mut base_removed, mut base_added) = (Bag::default(), Bag::default());
        for Hunk { before, after } in diff(&old.file.base, &new.base) {
            old.file.base[before].iter().for_each(|line| base_removed.put(*line, ()));
            new.base[after].iter().for_each(|line| base_added.put(*line, ()));
        }
        let hunks = diff(&old.file.head, &new.head);
        Self { path, old, new, hunks, writes: LineOrigin::Fix, base_removed, base_added }
    }

    /// The lines that the base gained, and that the branch did not gain because it had them already.
    fn count_moved_to_base(&self) -> usize {
        let mut gained = self.base_added.clone();
        for line in self.hunks.iter().flat_map(|hunk| &self.new.head[hunk.after.clone()]) {
            gained.take(line);
        }
        let own = self.old.file.head.iter().zip(&self.old.origins);
        let own = own.filter(|(line, origin)| line.has_words && **origin != LineOrigin::Base);
        own.filter(|(line, _)| gained.take(line).is_some()).count()
    }

    /// For each hunk, the lines with words that the fix removed, and the base did not.
    fn take_removed_lines(&mut self) -> Vec<Vec<(Line, LineOrigin)>> {
        let of_hunk = |hunk: &Hunk| {
            let lines =
                hunk.before.clone().map(|at| (self.old.file.head[at], self.old.origins[at]));
            lines
                .filter(|(line, _)| line.has_words && self.base_removed.take(line).is_none())
                .collect()
        };
        self.hunks.iter().map(of_hunk).collect()
    }

    /// The origin of each new line, and for each hunk the lines with words that the fix wrote. A line
    /// that is in `removed` has only moved: it keeps its origin, and is put in `moved`.
    fn follow_lines(
        &mut self,
        removed: &mut Bag<LineOrigin>,
        moved: &mut Bag<()>,
    ) -> (Vec<LineOrigin>, Vec<Vec<Line>>) {
        let (mut origins, mut by_hunk, mut copied) = (Vec::new(), Vec::new(), 0);
        for hunk in &self.hunks {
            origins.extend(&self.old.origins[copied..hunk.before.start]);
            copied = hunk.before.end;
            let mut written = Vec::new();
            for line in &self.new.head[hunk.after.clone()] {
                origins.push(if self.base_added.take(line).is_some() {
                    LineOrigin::Base
                } else if let Some(origin) = removed.take(line) {
                    moved.put(*line, ());
                    origin
                } else {
                    written.extend(Some(*line).filter(|line| line.has_words));
                    self.writes
                });
            }
            by_hunk.push(written);
        }
        origins.extend(&self.old.origins[copied..]);
        (origins, by_hunk)
    }

    fn context_of(&self, hunk: &Hunk) -> [Option<Line>; 2] {
        let (above, below) = (&self.new.head[..hunk.after.start], &self.new.head[hunk.after.end..]);
        [above.iter().rfind(|it| it.has_words), below.iter().find(|it| it.has_words)]
            .map(|it| it.copied())
    }
}

/// Lines that may occur several times, each time with a value.
#[derive(Clone)]
struct Bag<T>(HashMap<Line, Vec<T>>);

impl<T> Default for Bag<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Bag<T> {
    fn put(&mut self, line: Line, value: T) {
        self.0.entry(line).or_default().push(value);
    }

    fn take(&mut self, line: &Line) -> Option<T> {
        self.0.get_mut(line)?.pop()
    }
}
