//! The hashline format: operations on the numbered lines of a tagged snapshot.

mod parse;
mod registers;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use parse::{Operation, Place, Section, Source};
use registers::Clipboard;

use crate::edit::blocks::Blocks;
use crate::edit::listing::read_command;
use crate::edit::plan::{Opened, Plan};
use crate::edit::refusal::{Located, Position, excerpt, refuse};
use crate::edit::splice::{Change, Changes};
use crate::model::Result;
use crate::model::text::{counted, shell_word};

/// One file, with what all of its sections ask for.
struct Target<'a> {
    path: &'a str,
    file: Opened,
    blocks: OnceCell<Blocks>,
    changes: Changes,
    /// The first operation, and whether it is a REM.
    first: Option<(Position, bool)>,
    moved_by: Option<Position>,
}

pub fn plan(payload: &str, plan: &mut Plan) -> Result<()> {
    let sections = parse::parse(payload)?;
    registers::expect_clear_order(&sections)?;
    let mut targets = BTreeMap::new();
    let mut clipboard = Clipboard::default();
    for section in &sections {
        let file = plan.open(section.path).at(section.position)?;
        expect_current(plan, &file, section)?;
        let target = targets.entry(file.id).or_insert_with(|| Target::new(section.path, file));
        for (position, operation) in &section.operations {
            target.add(plan, &mut clipboard, *position, operation).at(section.path)?;
        }
    }
    for (id, target) in targets {
        plan.change(id, target.path, target.changes)?;
    }
    // Files are moved last, because every section names them by their old paths.
    for section in &sections {
        for (position, operation) in &section.operations {
            match operation {
                Operation::Move(destination) => {
                    plan.rename(section.path, destination).at(position)?
                }
                Operation::Remove => plan.remove(section.path).at(position)?,
                Operation::Put(..) | Operation::Cut(..) => {}
            }
        }
    }
    Ok(())
}

fn expect_current(plan: &mut Plan, file: &Opened, section: &Section) -> Result<()> {
    let Section { position, path, tag, .. } = section;
    let snapshots = plan.snapshots(file)?;
    let cause = match snapshots.iter().find(|snapshot| snapshot.tag.eq_ignore_ascii_case(tag)) {
        Some(snapshot) if snapshot.digest == file.text.digest() => return Ok(()),
        Some(_) => "is stale: the file has changed since",
        None => "is unknown for this file",
    };
    let remedy = format!("run `read {}` again, and use its tag and line numbers", shell_word(path));
    Err(position.refuse(format!("tag {} {cause}", excerpt(tag)), remedy)).at(path)
}

impl<'a> Target<'a> {
    fn new(path: &'a str, file: Opened) -> Self {
        Self {
            path,
            file,
            blocks: OnceCell::new(),
            changes: Changes::default(),
            first: None,
            moved_by: None,
        }
    }

    fn add(
        &mut self,
        plan: &mut Plan,
        clipboard: &mut Clipboard,
        position: Position,
        operation: &Operation,
    ) -> Result<()> {
        self.expect_compatible(position, operation)?;
        let (Operation::Put(place, _) | Operation::Cut(place, _)) = operation else {
            return Ok(());
        };
        let lines = self.file.text.lines();
        let span = lines.span(self.lines_of(plan, *place).at(position)?);
        let text = match operation {
            Operation::Put(_, Source::Body(text)) => text.clone(),
            Operation::Put(_, Source::Register(name)) => {
                clipboard.paste(plan, *name).at(position)?
            }
            _ => String::new(),
        };
        if let Operation::Cut(_, name) = operation {
            clipboard.cut(plan, *name, &lines.body()[span.clone()])?;
        }
        self.changes.push(Change::new(span, text, position))
    }

    fn expect_compatible(&mut self, position: Position, operation: &Operation) -> Result<()> {
        let removes = matches!(operation, Operation::Remove);
        let (first, first_removes) = *self.first.get_or_insert((position, removes));
        if first != position && (removes || first_removes) {
            return Err(refuse(
                format!("REM must be alone, but {first} and {position} both address the file"),
                "drop either the REM or the other operations",
            ));
        }
        if matches!(operation, Operation::Move(_))
            && let Some(earlier) = self.moved_by.replace(position)
        {
            return Err(refuse(
                format!("{earlier} and {position} both move the file"),
                "keep one MV",
            ));
        }
        Ok(())
    }

    /// The lines that a place names, counted from 0. A gap is an empty range.
    fn lines_of(&self, plan: &Plan, place: Place) -> Result<Range<usize>> {
        let gap = |line| line..line;
        let seen = |lines| self.expect_seen(plan, lines);
        Ok(match place {
            Place::Before(1) => gap(0),
            Place::Tail => gap(self.file.text.lines().count()),
            Place::Before(line) => gap(seen(self.range(line, line)?)?.start),
            Place::After(line) => gap(seen(self.range(line, line)?)?.end),
            Place::Range(first, last) => seen(self.range(first, last)?)?,
            Place::ToEnd(first) => {
                seen(self.range(first, self.file.text.lines().count().max(first))?)?
            }
            Place::Block(line) => seen(self.block(line)?)?,
            Place::AfterBlock(line) => {
                seen(self.range(line, line)?)?;
                gap(self.block(line)?.end)
            }
        })
    }

    fn range(&self, first: usize, last: usize) -> Result<Range<usize>> {
        let count = self.file.text.lines().count();
        let cause = if last < first {
            format!("the range {first}.={last} runs backwards")
        } else if first == 0 || last > count {
            format!("line {} is outside the file", if first == 0 { first } else { last })
        } else {
            return Ok(first - 1..last);
        };
        Err(refuse(
            format!("{cause}; the file has {}", counted(count, "line")),
            "lines count from 1, and M in N.=M is a line number, not a length; \
             `<1` is the head and `>$` the tail",
        ))
    }

    fn block(&self, line: usize) -> Result<Range<usize>> {
        let (line, lines) = (self.range(line, line)?.start, self.file.text.lines());
        self.blocks.get_or_init(|| Blocks::of(&self.file.name, lines)).at(lines, line)
    }

    fn expect_seen(&self, plan: &Plan, lines: Range<usize>) -> Result<Range<usize>> {
        let mut unseen = lines.clone().filter(|&line| !plan.is_seen(self.file.id, line));
        let Some(first) = unseen.next() else { return Ok(lines) };
        let (last, cause) = match unseen.next_back() {
            Some(last) => (last, format!("lines {}-{}", first + 1, last + 1)),
            None => (first, format!("line {}", first + 1)),
        };
        Err(refuse(
            format!("you have not seen {cause} in full"),
            format!("run {}, then send the edit again", read_command(self.path, first..last + 1)),
        ))
    }
}
