//! The journal's store in git notes.

use std::collections::BTreeMap;

use serde_json::Value;

use super::reader::{self, History};
use super::share;
use crate::gate::{Gate, Redactor};
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::journal::{Entry, Journal, Store, Task, Transaction};
use crate::model::{CommitId, Error, Result, TaskId};

pub(super) const REF_PREFIX: &str = "refs/notes/autoforge/";

pub(super) fn ref_name(task: &TaskId) -> String {
    format!("{REF_PREFIX}{task}")
}

pub(super) fn pin_folder(task: &TaskId) -> String {
    format!("refs/autoforge/{task}")
}

/// A pin is named after its commit, so it never has to move.
pub fn pin_name(task: &TaskId, commit: &CommitId) -> String {
    format!("{}/{commit}", pin_folder(task))
}

/// Keeps a commit that an entry names from `git gc`; a note alone does not.
pub fn pin(repo: &Repo, task: &TaskId, commit: &CommitId) -> Result<()> {
    pin_all(repo, task, [commit])
}

pub fn pin_all<'a>(
    repo: &Repo,
    task: &TaskId,
    commits: impl IntoIterator<Item = &'a CommitId>,
) -> Result<()> {
    repo.set_refs(&commits.into_iter().map(|commit| (pin_name(task, commit), commit)).collect())
}

/// Leaves a ref by which the pre-push hook knows a superseded branch without reading every journal.
pub fn mark_superseded(repo: &Repo, transaction: &Transaction) -> Result<()> {
    match transaction.plan.old.as_ref().filter(|_| transaction.has_replaced()) {
        Some(old) if repo.has_commit(&old.head)? => {
            let name = format!("refs/autoforge/superseded/{}", old.change.branch);
            repo.clear_stale_locks(&name);
            repo.set_ref(&name, &old.head)
        }
        _ => Ok(()),
    }
}

/// Keeps a version of the journal that is about to be replaced, and returns its ref.
pub(super) fn set_aside(repo: &Repo, task: &TaskId, tip: &CommitId) -> Result<String> {
    let name = format!("refs/notes/autoforge-saved/{task}-{}", tip.short());
    repo.set_ref(&name, tip)?;
    Ok(name)
}

pub struct Notes {
    repo: Repo,
    gate: Gate,
    /// Where the journal is shared, if it is.
    remote: Option<Remote>,
    task: TaskId,
    stored: Stored,
    interference: Option<String>,
}

/// The notes as they were last read or written.
#[derive(Clone, Debug, Default)]
pub(super) struct Stored {
    pub tip: Option<CommitId>,
    /// By the commit that each is attached to.
    pub notes: BTreeMap<String, Note>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Note {
    pub blob: String,
    pub text: Vec<u8>,
}

impl Notes {
    /// Opens a task's journal for the holder of its lock. A damaged one cannot be opened.
    pub fn open(
        repo: Repo,
        gate: Gate,
        history: History,
        remote: Option<Remote>,
    ) -> Result<Journal<'static>> {
        history.check_whole()?;
        let task = history.task.id.clone();
        Ok(Journal::new(
            Self { repo, gate, remote, task, stored: history.stored, interference: None },
            history.task,
        ))
    }

    /// Someone else moved the ref. An amend or a rebase that copied our notes is harmless, and is
    /// built on. Anything else is set aside, and the entries that we know are put back.
    fn reconcile(&mut self) -> Result<Option<CommitId>> {
        let found = reader::read(&self.repo, &self.task)?;
        if found.stored.lines() == self.stored.lines() {
            self.stored = found.stored;
            return Ok(self.stored.tip.clone());
        }
        self.interference = Some(match &found.stored.tip {
            Some(tip) => format!(
                "rewritten; that version is kept as {}",
                set_aside(&self.repo, &self.task, tip)?
            ),
            None => "deleted".into(),
        });
        for note in self.stored.notes.values_mut() {
            note.blob = self.repo.write_blob(&note.text)?;
        }
        if let Some(tip) = &self.stored.tip
            && !self.repo.has_commit(tip)?
        {
            self.stored.tip = None;
        }
        Ok(found.stored.tip)
    }
}

impl Stored {
    /// Every distinct line, in no useful order.
    pub fn lines(&self) -> std::collections::BTreeSet<&[u8]> {
        let lines = self.notes.values().flat_map(|note| note.text.split(|&byte| byte == b'\n'));
        lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
    }

    /// These notes with more entries, written but not yet under any ref.
    fn with_entries(
        &self,
        repo: &Repo,
        entries: &[(Entry, CommitId)],
        message: &str,
    ) -> Result<(Self, CommitId)> {
        let mut notes = self.notes.clone();
        for same_commit in entries.chunk_by(|(_, one), (_, next)| one == next) {
            let note = notes.entry(same_commit[0].1.to_string()).or_default();
            if !note.text.is_empty() && !note.text.ends_with(b"\n") {
                note.text.push(b'\n');
            }
            for (entry, _) in same_commit {
                serde_json::to_writer(&mut note.text, entry).map_err(Error::unavailable)?;
                note.text.push(b'\n');
            }
            note.blob = repo.write_blob(&note.text)?;
        }
        let files =
            notes.iter().map(|(commit, note)| (commit.clone(), note.blob.clone())).collect();
        let tip = repo.write_record(&files, self.tip.as_ref(), message)?;
        Ok((Self { tip: Some(tip.clone()), notes }, tip))
    }
}

impl Store for Notes {
    fn redact(&self, entry: Entry) -> Result<Entry> {
        let mut value = serde_json::to_value(entry).map_err(Error::unavailable)?;
        redact_json(&self.gate, &mut value);
        serde_json::from_value(value).map_err(|cause| {
            Error::usage(format!("redaction damaged a journal entry: {cause}"))
                .with_next("narrow the patterns in gate.rules")
        })
    }

    fn append(&mut self, entries: &[(Entry, CommitId)]) -> Result<()> {
        let last = entries.last().map_or(0, |(entry, _)| entry.seq);
        let (name, message) = (ref_name(&self.task), format!("{}: entry {last}", self.task));
        let mut expected = self.stored.tip.clone();
        for _ in 0..50 {
            match self.stored.with_entries(&self.repo, entries, &message) {
                Ok((stored, tip)) if self.repo.swap_ref(&name, expected.as_ref(), &tip)? => {
                    self.stored = stored;
                    return Ok(());
                }
                Err(error) if self.repo.resolve(&name)? == expected => return Err(error),
                _ => expected = self.reconcile()?,
            }
        }
        Err(Error::unavailable(format!("{name} keeps changing under us"))
            .with_next("stop whatever else is writing to it"))
    }

    fn share(&mut self, task: &Task) -> Result<()> {
        match (&self.remote, &self.stored.tip) {
            (Some(remote), Some(tip)) => share::push(&self.repo, remote, task, tip),
            _ => Ok(()),
        }
    }

    fn take_interference(&mut self) -> Option<String> {
        self.interference.take()
    }
}

/// Redacts every text in a value of our own making.
pub fn redact_json(gate: &Gate, value: &mut Value) {
    // A team's own pattern may match an id, and an entry without its ids could not be read again.
    const NAMES: &str = "transaction parent replan invocation id head base commit start context expected digest \
        source-moved approved unmerged replacement-moved origin branch base_branch default_branch";
    match value {
        Value::String(text) => *text = gate.redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_json(gate, item)),
        Value::Object(fields) => {
            for (name, field) in fields {
                if name == "result" {
                    // An agent chooses the field names of its result too, so none is exempt.
                    Redactor::new(gate).redact_json(field);
                } else if !(field.is_string()
                    && NAMES.split_whitespace().any(|known| known == name))
                {
                    redact_json(gate, field);
                }
            }
        }
        _ => {}
    }
}
