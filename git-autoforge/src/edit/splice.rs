//! Applies changes to a text. Every format ends here, so all treat line endings alike.

use std::iter::Peekable;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::refusal::{Position, SIZE_LIMIT, refuse, too_large};
use super::text::{Layout, Lines, Text, is_binary, is_blank};
use crate::model::Result;

/// How many unchanged rows are shown on each side of a change.
const CONTEXT: usize = 2;

/// New text for a span of [`Lines::body`].
pub struct Change {
    pub span: Range<usize>,
    pub text: String,
    pub position: Position,
    /// Whether a line that this leaves blank is deleted too.
    pub drops_blank_line: bool,
}

impl Change {
    pub fn new(span: Range<usize>, text: String, position: Position) -> Self {
        Self { span, text, position, drops_blank_line: false }
    }
}

/// Changes that all address one version of a text, in payload order.
#[derive(Default)]
pub struct Changes {
    list: Vec<Change>,
    added: usize,
}

impl Changes {
    /// Adds a change. It checks the size now, as a small payload that replaces every match can make
    /// a huge file.
    pub fn push(&mut self, change: Change) -> Result<()> {
        self.added += change.text.len();
        if self.added > SIZE_LIMIT {
            return Err(too_large(format!("{}: the edited file", change.position)));
        }
        if is_binary(change.text.as_bytes()) {
            return Err(change.position.refuse("the new text has a NUL byte", "leave it out"));
        }
        self.list.push(change);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    fn in_file_order(mut self, lines: &Lines) -> Result<Vec<Change>> {
        // The sort is stable, so inserts at one gap keep their order, ahead of a span that starts there.
        self.list.sort_by_key(|change| (change.span.start, change.span.end));
        let Some([a, b]) = self.list.array_windows().find(|[a, b]| b.span.start < a.span.end)
        else {
            return Ok(self.list);
        };
        let (first, second) = (a.position.min(b.position), a.position.max(b.position));
        let line = lines.line_at(b.span.start) + 1;
        Err(refuse(
            format!("{first} and {second} overlap at line {line}"),
            "merge the two into one edit; each addresses the original file",
        ))
    }
}

/// The flags of a line, which stay with it when lines above it are added or removed.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// The model has been shown it, or wrote it.
    pub seen: bool,
    /// It is changed, or close to a change.
    pub show: bool,
}

pub fn apply(old: &Text, marks: &[Mark], changes: Changes) -> Result<(Text, Vec<Mark>)> {
    let mut built = Builder {
        old,
        old_marks: marks,
        body: String::with_capacity(old.lines().body().len() + changes.added + 1),
        crlf: Vec::with_capacity(marks.len()),
        marks: Vec::with_capacity(marks.len()),
        changed: Vec::new(),
    };
    let mut changes = changes.in_file_order(old.lines())?.into_iter().peekable();
    let mut done = 0;
    while let Some(first) = changes.next() {
        let region = Region::gather(old, first, &mut changes);
        built.keep(done..region.lines.start);
        built.replace(&region);
        done = region.lines.end;
    }
    built.keep(done..old.lines().count());
    let (text, marks) = built.finish();
    if text.bytes().len() > SIZE_LIMIT {
        return Err(too_large("the edited file"));
    }
    Ok((text, marks))
}

/// A range of whole lines, and the text that replaces them.
struct Region {
    lines: Range<usize>,
    text: String,
    /// Offsets in `text` whose line is deleted if it is blank.
    erasures: Vec<usize>,
    /// Whether some of `text` comes from the file rather than from the model.
    has_file_text: bool,
}

impl Region {
    /// Widens a change to whole lines, merging the changes that share a line with it.
    fn gather(
        old: &Text,
        first: Change,
        rest: &mut Peekable<impl Iterator<Item = Change>>,
    ) -> Self {
        let (lines, body) = (old.lines(), old.lines().body());
        let start = lines.line_at(first.span.start);
        let mut region = Self {
            lines: start..start,
            text: String::new(),
            erasures: Vec::new(),
            has_file_text: false,
        };
        let (mut cursor, mut change) = (lines.start(start), first);
        loop {
            region.copy_from_file(&body[cursor..change.span.start]);
            region.erasures.extend(change.drops_blank_line.then_some(region.text.len()));
            region.text.push_str(&change.text);
            cursor = change.span.end;
            let line = lines.line_at(cursor);
            let is_whole = region.text.is_empty() || region.text.ends_with('\n');
            if line == lines.count() || (is_whole && cursor == lines.start(line)) {
                region.lines.end = line;
                return region;
            }
            let line_end = lines.start(line + 1);
            let Some(next) = rest.next_if(|next| next.span.start < line_end) else {
                // The newline that a file lacks at its end must not become a line of its own.
                if !is_whole || cursor < old.visible().len() {
                    region.copy_from_file(&body[cursor..line_end]);
                }
                region.lines.end = line + 1;
                return region;
            };
            change = next;
        }
    }

    fn copy_from_file(&mut self, text: &str) {
        self.has_file_text |= !is_blank(text);
        self.text.push_str(text);
    }

    fn new_lines(&self) -> Vec<&str> {
        let mut offset = 0;
        let survives = |line: &&str| {
            let start = offset;
            offset += line.len() + 1;
            let erasure = self.erasures.get(self.erasures.partition_point(|&at| at < start));
            !(erasure.is_some_and(|&at| at < offset) && is_blank(line))
        };
        self.text.split_terminator('\n').filter(survives).collect()
    }
}

struct Builder<'a> {
    old: &'a Text,
    old_marks: &'a [Mark],
    body: String,
    crlf: Vec<bool>,
    marks: Vec<Mark>,
    /// Runs of new lines; an empty one is where lines were deleted.
    changed: Vec<Range<usize>>,
}

impl Builder<'_> {
    fn keep(&mut self, lines: Range<usize>) {
        self.body.push_str(&self.old.lines().body()[self.old.lines().span(lines.clone())]);
        self.crlf.extend(&self.old.layout().crlf[lines.clone()]);
        self.marks.extend(&self.old_marks[lines]);
    }

    fn replace(&mut self, region: &Region) {
        let Range { start, end } = region.lines;
        let before: Vec<_> = (start..end).map(|line| self.old.lines().get(line)).collect();
        let after = region.new_lines();
        let seen = !region.has_file_text || self.old_marks[start..end].iter().all(|mark| mark.seen);
        let mut done = start;
        for (removed, added) in differences(&before, &after) {
            let removed = start + removed.start..start + removed.end;
            self.keep(done..removed.start);
            self.changed.push(self.marks.len()..self.marks.len() + added.len());
            let endings = &self.old.layout().crlf;
            let mut replaced = endings[removed.clone()].iter();
            for line in &after[added] {
                // A new line takes the ending of the line that it replaces, else of the one before
                // it, else of the next.
                let crlf = replaced.next().or(self.crlf.last()).or(endings.get(removed.end));
                self.crlf.push(crlf.or(endings.last()).is_some_and(|&crlf| crlf));
                self.marks.push(Mark { seen, show: true });
                self.body.extend([line, "\n"]);
            }
            done = removed.end;
        }
        self.keep(done..end);
    }

    fn finish(mut self) -> (Text, Vec<Mark>) {
        for run in &self.changed {
            let end = (run.end + CONTEXT).min(self.marks.len());
            for mark in &mut self.marks[run.start.saturating_sub(CONTEXT)..end] {
                mark.show = true;
            }
        }
        let layout = Layout { crlf: self.crlf, ..*self.old.layout() };
        (Text::assemble(self.body, layout), self.marks)
    }
}

/// The runs of `before` that are replaced by runs of `after`. All other lines are the same in both.
pub fn differences(before: &[&str], after: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    if before == after {
        return Vec::new();
    }
    if before.len() + after.len() <= 2 {
        return vec![(0..before.len(), 0..after.len())];
    }
    let mut input = InternedInput::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    let widen = |run: Range<u32>| run.start as usize..run.end as usize;
    let diff = Diff::compute(Algorithm::Myers, &input);
    diff.hunks().map(|hunk| (widen(hunk.before), widen(hunk.after))).collect()
}
