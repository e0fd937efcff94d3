//! The journal: one notes ref a task, one JSON line an event. There is no other store.

mod format;
mod state;
mod store;
pub mod upgrade;

pub use format::*;
pub use state::*;
pub use store::*;

use crate::model::{BranchName, CommitId, Error, Result, TaskId, TransactionId};

/// Where entries are kept.
pub trait Store {
    /// The entry as it will be stored. The fold sees only this form, so that a process that
    /// resumes knows exactly what the first one knew.
    fn redact(&self, entry: Entry) -> Result<Entry>;

    /// Makes all of the entries durable or none, each in the note of the commit that it concerns.
    fn append(&mut self, entries: &[(Entry, CommitId)]) -> Result<()>;

    /// Announces the journal to other clones, where it is shared. An error means that another
    /// clone may hold the task, so nothing may be written outside.
    fn share(&mut self, task: &Task) -> Result<()>;

    /// How someone else had changed the stored entries, if the last append had to undo that.
    fn take_interference(&mut self) -> Option<String>;
}

/// A task's journal, open for writing.
pub struct Journal<'a> {
    store: Box<dyn Store + 'a>,
    task: Task,
}

impl<'a> Journal<'a> {
    pub fn new(store: impl Store + 'a, task: Task) -> Self {
        Self { store: Box::new(store), task }
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    pub fn transaction(&self, id: &TransactionId) -> Result<&Transaction> {
        let missing = || Error::unavailable(format!("{} has no transaction {id}", self.task.id));
        self.task.transaction(id).ok_or_else(missing)
    }

    /// Records rulings outside any transaction.
    pub fn record_rulings(&mut self, rulings: Vec<Ruling>) -> Result<()> {
        let events = rulings.into_iter().map(|it| Event::Ruled { ruling: Box::new(it) });
        self.record_all(&TransactionId::from(0), events)
    }

    pub fn record(&mut self, transaction: &TransactionId, event: Event) -> Result<()> {
        self.record_all(transaction, [event])
    }

    /// Stores them in one write. Each write stores its whole note again, so a write for each of many
    /// events would take space in the square of their number.
    pub fn record_all(
        &mut self,
        transaction: &TransactionId,
        events: impl IntoIterator<Item = Event>,
    ) -> Result<()> {
        let (mut task, mut entries) = (self.task.clone(), Vec::new());
        for event in events {
            let entry = self.store.redact(task.next_entry(transaction, event))?;
            // Fold first: an entry that the fold refuses would make the journal unreadable for good.
            task.apply(entry.clone())
                .map_err(|why| Error::unavailable(format!("refusing to journal: {why}")))?;
            let concerns = match &entry.event {
                Event::Ruled { ruling } => Some(&ruling.head),
                _ => task.transaction(transaction).map(commit_concerned),
            };
            entries.extend(concerns.cloned().map(|commit| (entry, commit)));
        }
        if !entries.is_empty() {
            self.store.append(&entries)?;
        }
        self.task = task;
        Ok(())
    }

    pub fn share(&mut self) -> Result<()> {
        self.store.share(&self.task)
    }

    pub fn take_interference(&mut self) -> Option<String> {
        self.store.take_interference()
    }
}

/// A new transaction's id, and the branch named after it.
pub fn name_transaction(
    task: &TaskId,
    kind: TransactionKind,
    branch_prefix: &str,
) -> Result<(TransactionId, BranchName)> {
    let mut bits = [0; 16];
    getrandom::fill(&mut bits).map_err(Error::unavailable)?;
    let id = TransactionId::from(u128::from_be_bytes(bits));
    let target = task.issue_number().map_or(task.to_string(), |number| number.to_string());
    let branch = format!("{branch_prefix}{target}-{}-{id}", kind.as_str()).parse();
    Ok((id, branch.map_err(|error: Error| error.with_next("correct publish.branch-prefix"))?))
}

fn commit_concerned(transaction: &Transaction) -> &CommitId {
    let candidate = transaction.job().and_then(Job::latest_head);
    let old = transaction.plan.old.as_ref().map(|old| &old.head);
    candidate.or(transaction.published_head.as_ref()).or(old).unwrap_or(&transaction.plan.base)
}
