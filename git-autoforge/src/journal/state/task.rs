//! State as a pure fold over entries.

use crate::journal::{Entry, Event, Ruling, Transaction, TransactionKind, VERSION};
use crate::model::{ChangeRef, Stage, Superseded, TaskId, TransactionId};

/// One issue's whole history.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub id: TaskId,
    /// Oldest first.
    pub transactions: Vec<Transaction>,
    /// Oldest first.
    pub rulings: Vec<Ruling>,
    /// Those of `findings --follow-up`, oldest first. None is ever open, or the latest.
    pub follow_ups: Vec<Transaction>,
    pub last_seq: u64,
}

impl Task {
    pub fn new(id: TaskId) -> Self {
        Self {
            id,
            transactions: Vec::new(),
            rulings: Vec::new(),
            follow_ups: Vec::new(),
            last_seq: 0,
        }
    }

    /// The entry that would follow the others now.
    pub fn next_entry(&self, transaction: &TransactionId, event: Event) -> Entry {
        Entry {
            v: VERSION,
            seq: self.last_seq + 1,
            at: jiff::Timestamp::now(),
            transaction: transaction.clone(),
            event,
        }
    }

    /// Applies the next entry, or says why it cannot follow the others and changes nothing.
    pub fn apply(&mut self, entry: Entry) -> Result<(), String> {
        if entry.seq != self.last_seq + 1 {
            return Err(format!(
                "entry {} is missing; the next one is {}",
                self.last_seq + 1,
                entry.seq
            ));
        }
        let Entry { seq, at, transaction: id, event, .. } = entry;
        let invalid = |why: &str| format!("entry {seq} {why}");
        let known = self.transactions.iter().position(|transaction| transaction.id == id);
        // A run and its replans have one budget.
        let root = match (&event, known) {
            (_, Some(index)) => self.transactions[index].plan.parent.clone(),
            (Event::Prepared { plan }, None) => plan.parent.clone(),
            (_, None) => None,
        };
        let root = root.unwrap_or_else(|| id.clone());
        let spending = self.transaction(&root).map(|it| it.spending.after(&event, at));
        match (event, known) {
            (Event::Prepared { plan }, None) => {
                if self.open().map(|open| &open.id) != plan.parent.as_ref() {
                    return Err(invalid("starts a transaction while another is open"));
                }
                self.transactions.push(Transaction::new(self.id.clone(), id.clone(), *plan, at));
            }
            (Event::Ruled { ruling }, _) => self.rulings.push(*ruling),
            (Event::FollowingUp { plan }, None) => self.begin_follow_up(id, *plan, at),
            (event, None) if let Some(it) = self.follow_ups.iter_mut().rfind(|it| it.id == id) => {
                it.apply(event, at).map_err(invalid)?
            }
            (_, None) => return Err(invalid("belongs to a transaction that was never prepared")),
            (Event::Replaced { replan }, Some(run)) => {
                let replan = self.transaction(&replan).cloned();
                let replan =
                    replan.ok_or_else(|| invalid("names a replan that was never prepared"))?;
                self.transactions[run].continue_with(&replan, at).map_err(invalid)?;
            }
            (Event::Undone, Some(index)) => {
                let undo = self.transactions[index].plan.undo.as_ref();
                let is_replan =
                    |it: &Transaction| Some(&it.id) == undo.map(|undo| &undo.transaction);
                let replan = self.transactions.iter().position(is_replan);
                let replan = replan.ok_or_else(|| invalid("undoes no replan"))?;
                self.transactions[index].apply(Event::Undone, at).map_err(invalid)?;
                self.transactions[replan].stage = Stage::Undone;
            }
            (event, Some(index)) => {
                self.transactions[index].apply(event, at).map_err(invalid)?;
                self.pass_watch_on(index);
            }
        }
        for transaction in &mut self.transactions {
            if transaction.plan.parent.as_ref().unwrap_or(&transaction.id) == &root {
                transaction.spending = spending.unwrap_or(transaction.spending);
            }
        }
        self.last_seq = seq;
        Ok(())
    }

    /// Gives an aborted replan's snapshot of the user's hooks and config to its run, so that the run
    /// still notices what the replan's agent changed.
    fn pass_watch_on(&mut self, index: usize) {
        let (earlier, rest) = self.transactions.split_at_mut(index);
        if let Some(replan) = rest.first().filter(|it| it.stage == Stage::Aborted)
            && let Some(run) =
                earlier.iter_mut().rfind(|it| Some(&it.id) == replan.plan.parent.as_ref())
        {
            run.watch = run.watch.take().or_else(|| replan.watch.clone());
        }
    }

    pub fn transaction(&self, id: &TransactionId) -> Option<&Transaction> {
        self.transactions.iter().chain(&self.follow_ups).find(|transaction| transaction.id == *id)
    }

    /// The innermost open transaction: a run's replan comes before the run.
    pub fn open(&self) -> Option<&Transaction> {
        self.transactions.iter().rfind(|transaction| !transaction.stage.is_final())
    }

    /// The transaction that the user last started, whatever its stage.
    pub fn latest(&self) -> Option<&Transaction> {
        self.transactions.iter().rfind(|transaction| transaction.plan.parent.is_none())
    }

    /// The replan that a run opened and has not yet continued from.
    pub fn replan_within(&self, run: &Transaction) -> Option<&Transaction> {
        let replan =
            self.transactions.iter().rfind(|it| it.plan.parent.as_ref() == Some(&run.id))?;
        (!run.finished_replans().contains(&replan.id) && replan.stage != Stage::Aborted)
            .then_some(replan)
    }

    /// The latest transaction or, if that is a run with an unfinished replan, the replan.
    pub fn current(&self) -> Option<&Transaction> {
        let latest = self.latest()?;
        Some(self.replan_within(latest).filter(|_| !latest.stage.is_final()).unwrap_or(latest))
    }

    /// The pull request or branch that the task is at.
    pub fn change(&self) -> Option<&ChangeRef> {
        let known = self.transactions.iter().rev().filter(|it| it.plan.parent.is_none());
        let ruled = self.rulings.last().map(|ruling| &ruling.change);
        known.filter_map(|it| it.changes().last()).next().or(ruled)
    }

    /// An undo's plan restates the history as it was before its replan, so nothing earlier counts.
    fn since_the_last_undo(&self) -> &[Transaction] {
        let is_undo =
            |it: &Transaction| it.plan.kind == TransactionKind::Undo && it.stage == Stage::Undone;
        &self.transactions[self.transactions.iter().rposition(is_undo).unwrap_or(0)..]
    }

    /// How many replans are done and not undone, those known only from a marker included.
    pub fn escalation_count(&self) -> u32 {
        let after = |it: &Transaction| {
            it.plan.earlier_escalations.saturating_add(it.is_finished_replan().into())
        };
        self.since_the_last_undo().iter().map(after).max().unwrap_or(0)
    }

    /// Every change that was replaced, oldest first.
    pub fn superseded(&self) -> Vec<Superseded> {
        let mut all: Vec<Superseded> = Vec::new();
        for transaction in self.since_the_last_undo() {
            let old = transaction.plan.old.as_ref().filter(|_| transaction.is_finished_replan());
            let own = old.map(|it| Superseded {
                url: it.change.url.clone(),
                rounds: it.findings_per_round.len(),
            });
            for one in transaction.plan.earlier_superseded.iter().cloned().chain(own) {
                if all.iter().all(|known| known.url != one.url) {
                    all.push(one);
                }
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_keeps_the_watch_of_a_replan_that_was_aborted() {
        let lines = include_str!("../../../../tests/fixtures/journal-v1/replanned.jsonl").lines();
        let mut lines: Vec<_> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
        crate::journal::upgrade::entries(&mut lines);
        let mut entries = lines.into_iter().map(|line| serde_json::from_value(line).unwrap());
        let mut task = Task::new(TaskId::for_issue(7));
        while task.transactions.get(1).is_none_or(|replan| replan.watch.is_none()) {
            task.apply(entries.next().unwrap()).unwrap();
        }
        assert_eq!(task.transactions[0].watch, None);
        let event = Event::Aborted { published: Vec::new(), in_doubt: Vec::new() };
        task.apply(Entry { event, ..entries.next().unwrap() }).unwrap();
        assert_eq!(task.transactions[0].watch, task.transactions[1].watch);
    }
}
