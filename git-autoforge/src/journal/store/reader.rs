//! Reads journals back. Nothing is skipped: a line that cannot be read may be a step that ran.

use std::fmt::Display;

use serde::Deserialize;
use serde_json::Value;

use super::notes::{REF_PREFIX, Stored, ref_name};
use crate::git::Repo;
use crate::git::objects::{ObjectId, Objects, parallel};
use crate::journal::{Entry, Task, Transaction, VERSION, upgrade};
use crate::model::text::clip;
use crate::model::{Error, PrNumber, Result, TaskId};

/// A task's journal as it is stored.
#[derive(Clone, Debug)]
pub struct History {
    /// The fold of the entries, as far as they could be read.
    pub task: Task,
    /// Why the rest cannot be, which stops all writes to this task.
    pub unreadable: Option<Unreadable>,
    pub(super) stored: Stored,
}

/// Why a journal cannot be read to its end.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unreadable {
    /// A newer release wrote it. It sorts first, since only that release can tell what is damage.
    Newer(String),
    Damaged(String),
}

impl History {
    pub fn check_whole(&self) -> Result<()> {
        let (task, name) = (&self.task.id, ref_name(&self.task.id));
        match &self.unreadable {
            None => Ok(()),
            Some(Unreadable::Newer(what)) => Err(Error::paused(format!(
                "the journal of {task} was written by a newer autoforge, so this one writes nothing to it: {what}"
            ))
            .with_next("upgrade autoforge, and leave the journal as it is")),
            Some(Unreadable::Damaged(what)) => Err(Error::paused(format!(
                "the journal of {task} cannot be read in full, so nothing is written to it: {what}. \
                 Every earlier version of it is in the history of {name}."
            ))
            .with_next(format!("git log --patch {name}"))),
        }
    }

    /// The lines that are JSON, in order and in today's format.
    pub fn upgraded_lines(&self) -> Vec<Value> {
        let mut lines = self.lines();
        upgrade::entries(&mut lines);
        lines
    }

    /// The lines that are JSON, in order and as they are stored.
    pub fn lines(&self) -> Vec<Value> {
        let lines =
            self.stored.lines().into_iter().filter_map(|line| serde_json::from_slice(line).ok());
        let mut lines: Vec<Value> = lines.collect();
        lines.sort_by_key(|line| line["seq"].as_u64());
        lines
    }
}

/// A task that has no journal yet has an empty history.
pub fn read(repo: &Repo, task: &TaskId) -> Result<History> {
    let name = ref_name(task);
    let objects = Objects::open(repo)?;
    let tip = repo.refs(REF_PREFIX)?.into_iter().find(|found| found.name == name);
    Ok(load(&objects, task.clone(), tip.map(|found| found.id)))
}

/// Every journal in the repository. One that is damaged does not affect the others.
pub fn read_all(repo: &Repo) -> Result<Vec<History>> {
    let objects = Objects::open(repo)?;
    let tips = repo.refs(REF_PREFIX)?.into_iter();
    let tips: Vec<(TaskId, _)> = tips
        .filter_map(|found| Some((found.name.strip_prefix(REF_PREFIX)?.parse().ok()?, found.id)))
        .collect();
    Ok(parallel::map(&objects, &tips, 32, |objects, (task, tip)| {
        load(objects, task.clone(), Some(*tip))
    }))
}

fn load(objects: &Objects, id: TaskId, tip: Option<ObjectId>) -> History {
    let mut stored = Stored { tip: tip.map(ObjectId::to_commit_id), ..Stored::default() };
    let missing = tip.and_then(|tip| read_notes(objects, tip, &mut stored).err());
    let mut task = Task::new(id);
    let unfolded = fold(&stored, &mut task).err();
    let unreadable = missing.map(|error| Unreadable::Damaged(error.message)).or(unfolded);
    History { task, unreadable, stored }
}

fn read_notes(objects: &Objects, tip: ObjectId, stored: &mut Stored) -> Result<()> {
    for file in objects.files(tip)? {
        let (_, text) = objects.read(file.id)?;
        // git fans a large notes tree out into folders named after the first digits.
        let note = stored.notes.entry(file.path.to_string().replace('/', "")).or_default();
        note.text.extend(text);
        note.blob = file.id.to_string();
    }
    Ok(())
}

/// The entries, if every line is one in today's format. That spares building each as a JSON value.
fn current_entries(stored: &Stored) -> Option<Vec<Entry>> {
    let parse = |line| serde_json::from_slice::<Entry>(line).ok().filter(|it| it.v == VERSION);
    let mut entries = stored.lines().into_iter().map(parse).collect::<Option<Vec<_>>>()?;
    entries.sort_by_key(|entry| entry.seq);
    Some(entries)
}

/// The entries that can be read, and why any other line cannot be.
fn upgraded_entries(stored: &Stored) -> (Vec<Entry>, Option<Unreadable>) {
    let (mut lines, mut problems) = (Vec::new(), Vec::new());
    for line in stored.lines() {
        match serde_json::from_slice::<Value>(line) {
            Ok(line) => lines.push(line),
            Err(cause) => problems.push(damaged(&String::from_utf8_lossy(line), cause)),
        }
    }
    lines.sort_by_key(|line| line["seq"].as_u64());
    upgrade::entries(&mut lines);
    let entries =
        lines.iter().filter_map(|line| parse(line).map_err(|why| problems.push(why)).ok());
    (entries.collect(), problems.into_iter().min())
}

fn fold(stored: &Stored, task: &mut Task) -> Result<(), Unreadable> {
    let (mut entries, unreadable) =
        current_entries(stored).map_or_else(|| upgraded_entries(stored), |entries| (entries, None));
    entries.dedup();
    for entry in entries {
        let outcome = match entry.seq {
            seq if seq == task.last_seq => Err(format!("two different entries are numbered {seq}")),
            _ => task.apply(entry),
        };
        outcome.map_err(|why| unreadable.clone().unwrap_or(Unreadable::Damaged(why)))?;
    }
    unreadable.map_or(Ok(()), Err)
}

fn parse(line: &Value) -> Result<Entry, Unreadable> {
    match line["v"].as_u64() {
        Some(version) if version == u64::from(VERSION) => {
            Entry::deserialize(line).map_err(|cause| damaged(&line.to_string(), cause))
        }
        Some(version) if version > u64::from(VERSION) => Err(Unreadable::Newer(format!(
            "entry {} is in the newer format version {version}",
            line["seq"]
        ))),
        _ => Err(damaged(&line.to_string(), "no such format version")),
    }
}

fn damaged(line: &str, cause: impl Display) -> Unreadable {
    let cause = clip(&cause.to_string(), 120).to_string();
    Unreadable::Damaged(format!("this line is damaged ({cause}): {}", clip(line, 80)))
}

/// The task that a `TASK` argument means: its name, or the number of its issue or of any of its
/// pull requests. With none given, the only open task, or else the only one.
pub fn find_task<'a>(histories: &'a [History], wanted: Option<&str>) -> Result<&'a History> {
    let pick = |fits: &dyn Fn(&History) -> bool| {
        histories.iter().filter(|history| fits(history)).collect::<Vec<_>>()
    };
    let mut found = match wanted {
        Some(wanted) => pick(&|history| history.task.answers_to(wanted)),
        None => pick(&|_| true),
    };
    let is_open = |history: &&History| history.task.open().is_some();
    if found.iter().any(is_open) {
        found.retain(is_open);
    }
    let has_started = |history: &&History| history.task.latest().is_some();
    if found.iter().any(has_started) {
        found.retain(has_started);
    }
    match (&found[..], wanted) {
        ([only], _) => Ok(only),
        ([], Some(wanted)) => {
            Err(Error::usage(format!("no such task: {wanted}")).with_next("git autoforge status"))
        }
        ([], None) => Err(Error::usage("autoforge has started nothing in this repository")
            .with_next("git autoforge status")),
        (several, _) => {
            let names: Vec<_> =
                several.iter().take(10).map(|history| history.task.id.as_str()).collect();
            Err(Error::usage(format!("say which task you mean: {}", names.join(", ")))
                .with_next("git autoforge status"))
        }
    }
}

impl Task {
    pub fn answers_to(&self, name: &str) -> bool {
        let number = name.trim_start_matches('#').parse::<u64>().ok();
        let ruled = self.rulings.iter().map(|ruling| &ruling.change);
        let mut places = self.transactions.iter().flat_map(Transaction::changes).chain(ruled);
        self.id.as_str() == name
            || number.is_some_and(|number| {
                [TaskId::for_issue(number), TaskId::for_pull_request(PrNumber(number))]
                    .contains(&self.id)
            })
            || places.any(|change| change.is_called(name))
    }
}
