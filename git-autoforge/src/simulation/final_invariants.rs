//! What must hold once a schedule has ended.

use super::faults::WriteFault;
use super::forge::Write;
use super::invariants::{Planned, Sent, rule};
use super::machine::Quality;
use super::plans;
use super::world::World;
use crate::forge::PrState;
use crate::journal::{Concern, Ending, Entry, Task, Transaction, TransactionKind};
use crate::model::{ChangeRef, CommitId, Stage};

impl World {
    pub fn check_ending(&mut self, task: &Task) {
        self.land_late_writes(true);
        let transaction = task.latest().unwrap();
        let stage = transaction.stage;
        for transaction in &task.transactions {
            self.check_duplicates(transaction);
            match &transaction.ending {
                Some(Ending::Aborted { published, in_doubt }) => {
                    self.check_abort(transaction, published, in_doubt)
                }
                Some(_) => self.check_refusal(transaction),
                None if transaction.plan.kind == TransactionKind::Undo => {}
                None if transaction.stage == Stage::Ready => {
                    self.check_rounds(transaction);
                    self.check_threads_have_replies(transaction);
                    self.check_large_fixes_were_told(transaction);
                }
                None => {
                    self.check_replacement(transaction);
                    self.check_stack_was_told(transaction);
                }
            }
        }
        self.reach(match stage {
            Stage::Rejected => "it ends rejected",
            Stage::Blocked => "it ends blocked",
            Stage::Aborted => "it ends aborted",
            Stage::Ready => "it ends ready",
            _ => "it ends done",
        });
        if transaction.holder.id == "1" {
            self.reach("another clone finishes");
        }
        let only_faults = !self.record.people_acted && self.setup.percent_poor_work == 0;
        rule(
            !only_faults || matches!(stage, Stage::Done | Stage::Ready | Stage::Undone),
            "faults alone never keep it from its goal",
        );
        if only_faults
            && stage == Stage::Done
            && self.record.sent.iter().all(|sent| sent.fate != WriteFault::Refused)
        {
            let is_closed = !self.forge.pull(plans::OLD).is_open();
            let should_be = self.setup.on_github && !self.setup.options.keep_old;
            rule(is_closed == should_be, "faults alone never leave the old pull request open");
        }
    }

    /// Writing entries out is slow, so only some schedules do.
    pub fn check_round_trip(&self) {
        for entry in self.machines.iter().flat_map(|machine| &machine.journal.list) {
            let line = serde_json::to_string(&**entry).unwrap();
            let read = serde_json::from_str::<Entry>(&line).ok();
            rule(read.as_ref() == Some(entry), "every entry reads back as it was written");
        }
    }

    fn applied(&self, transaction: &Transaction) -> impl Iterator<Item = &Sent> {
        let sent = self.record.sent.iter();
        sent.filter(|sent| sent.applied.is_some() && sent.transaction == transaction.id)
    }

    fn check_rounds(&self, transaction: &Transaction) {
        let number = transaction.change().unwrap().number.unwrap();
        for review in transaction.reviews() {
            let heading = format!("Round {}\n", review.round);
            let is_posted = |sent: &Sent| matches!(&sent.write, Write::Comment(on, body) if *on == number && body.contains(&heading));
            rule(self.applied(transaction).any(is_posted), "every round is posted");
        }
    }

    fn plan_of(&self, transaction: &Transaction) -> &Planned {
        self.record.plans.iter().find(|plan| plan.id == transaction.id).unwrap()
    }

    fn check_duplicates(&mut self, transaction: &Transaction) {
        let holder = transaction.holder.id.parse().unwrap();
        let read_at = self.record.last_read.get(&(holder, transaction.id.clone())).copied();
        for branch in &self.plan_of(transaction).branches {
            let makes_it = |sent: &&Sent| matches!(&sent.write, Write::Push { branch: to, expected: None, .. } if to == branch);
            rule(
                self.applied(transaction).filter(makes_it).count() <= 1,
                "a transaction makes each branch once",
            );
            let open = self
                .record
                .opened()
                .filter(|(number, from)| *from == branch && self.forge.pull(*number).is_open());
            rule(open.count() <= 1, "at most one replacement is open from a branch");
        }

        let made: Vec<_> = self.applied(transaction).filter(|sent| sent.made.is_some()).collect();
        let mut reached = Vec::new();
        for (index, second) in made.iter().enumerate() {
            for first in made[..index].iter().filter(|first| first.write.is_like(&second.write)) {
                // A process that is suspended after announcing a write sends it late.
                let is_late = first.applied > Some(first.at) || first.clone != second.clone;
                rule(is_late, "only a write that is applied late makes a duplicate");
                if first.applied.max(second.applied) <= read_at {
                    let is_told = |it: &Sent| {
                        let url = it.made.as_ref().unwrap();
                        transaction.warnings.iter().any(|warning| warning.contains(url))
                    };
                    rule(
                        is_told(first) && is_told(second),
                        "a duplicate that can be seen is reported",
                    );
                    reached.push("a duplicate is reported");
                }
            }
        }
        reached.into_iter().for_each(|state| self.reach(state));
    }

    fn check_abort(&self, transaction: &Transaction, published: &[String], in_doubt: &[String]) {
        let lists = |lines: &[String], write: &Write| {
            let words = match write {
                Write::Push { commit, .. } => format!("push {}", commit.short()),
                Write::Open(_) => "open the pull request".into(),
                Write::OpenIssue(_) => "open the follow-up issue".into(),
                Write::Comment(number, _) => format!("comment on {number}"),
                Write::Reply(_, thread, _) => format!("reply to thread {thread} "),
                Write::Close(number) => format!("close {number}"),
                Write::Reopen(number) => format!("reopen {number}"),
                Write::ChangeBase(number, _) => format!("change the base of {number}"),
                Write::CarryOver(_, noun) => format!("carry the {noun}"),
            };
            lines.iter().any(|line| line.starts_with(&words))
        };
        for Sent { write, .. } in self.applied(transaction) {
            rule(
                lists(published, write) || lists(in_doubt, write),
                "an abort lists all that is out",
            );
        }
        let is_ours =
            |url: &str| self.applied(transaction).any(|sent| sent.made.as_deref() == Some(url));
        let mut urls =
            published.iter().filter_map(|line| line.strip_suffix(')')?.rsplit('(').next());
        rule(urls.all(is_ours), "an abort lists nobody else's work as ours");
    }

    fn check_refusal(&self, transaction: &Transaction) {
        rule(
            transaction.plan.kind == TransactionKind::Run || self.applied(transaction).count() == 0,
            "a rejected or blocked replan has published nothing",
        );
        let head = transaction.job().and_then(|job| job.latest_head()).unwrap();
        let old = self.plan_of(transaction).old;
        rule(
            self.record.quality(head) != Quality::Good
                || self.base.outdated.contains(head)
                || old.is_some_and(|it| self.forge.pull(it).truth.state == PrState::Merged),
            "good work is refused only if its source was merged",
        );
    }

    fn check_replacement(&self, transaction: &Transaction) {
        let plan = self.plan_of(transaction);
        if plan.kind == TransactionKind::Split {
            self.check_stack(transaction);
        }
        let is_pushed = |head: &CommitId| {
            let mut writes = self.applied(transaction).map(|sent| &sent.write);
            writes.any(|write| matches!(write, Write::Push { commit, .. } if commit == head))
        };
        // Once a push went unanswered, a branch at the same commit cannot be told from ours.
        let was_in_doubt = transaction.invocations().any(|it| {
            matches!(it.effect, crate::journal::Effect::Push { .. })
                && (it.handoffs > 1 || it.answer.as_ref().is_some_and(|answer| answer.observed))
        });
        rule(
            transaction.candidate().unwrap().heads().into_iter().all(is_pushed) || was_in_doubt,
            "someone else's branch is never adopted",
        );
        let Some(old) = plan.old.filter(|_| self.setup.on_github) else { return };
        let is_ours = |(change, branch): (&ChangeRef, _)| {
            self.record.opened().any(|it| it == (change.number.unwrap(), branch))
        };
        rule(
            transaction.opened.iter().zip(&plan.branches).all(is_ours),
            "someone else's pull request is never adopted",
        );
        rule(
            self.applied(transaction).any(|sent| sent.write.is_link_on(old))
                || (transaction.waived.contains(&Concern::Comment)
                    && self.record.forced.iter().any(|it| it.starts_with("could not comment"))),
            "the old pull request gets its comment, unless the user let that go",
        );

        let old = self.forge.pull(old);
        rule(
            old.was_reopened || !transaction.warnings.iter().any(|it| it.contains("reopened")),
            "a reopening is reported only if there was one",
        );
        let closed_at_once = self.applied(transaction).any(|it| {
            it.write == Write::Close(old.truth.number)
                && it.applied == Some(it.at)
                && it.clone.to_string() == transaction.holder.id
        });
        let can_be_seen = !self.setup.from_fork && !old.was_reopened;
        if closed_at_once && can_be_seen && !self.record.is_accounted_for(plan, &old.truth.head) {
            rule(false, "a commit that slips in before the close is reported");
        }
    }
}

impl Write {
    /// Whether a transaction should make only one of the two, whatever follows their first line.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Open(a), Self::Open(b)) => a.branch == b.branch,
            (Self::Reply(_, a, _), Self::Reply(_, b, _)) => a == b,
            (Self::Comment(a, x), Self::Comment(b, y)) => {
                (a, x.lines().next()) == (b, y.lines().next())
            }
            _ => false,
        }
    }
}
