//! Review threads, the replies in them, and the comment on a stacked pull request.

use std::collections::BTreeMap;

use super::faults::WriteFault;
use super::forge::{ForgeModel, Reply, Write};
use super::invariants::{Sent, rule};
use super::plans;
use super::world::World;
use crate::forge::discussion::{Post, Thread};
use crate::forge::marker::{self, Marker};
use crate::forge::{Account, Comment, PullRequest};
use crate::journal::{Declined, JobSpec, Transaction};
use crate::model::{CommitId, Finding, FindingKey, PrNumber};
use crate::run::threads_of;

const STACKED_BRANCH: &str = "on-top";

/// A fixer that commits nothing declines every thread, and any other declines some.
pub fn declined(spec: &JobSpec, head: &CommitId) -> Vec<Declined> {
    let ids = spec.threads.keys().filter(|id| *head == spec.start || id.ends_with('1'));
    ids.map(|id| Declined { finding: id.clone(), reason: "It is meant.".into() }).collect()
}

impl ForgeModel {
    pub fn with_stack(mut self, has_stack: bool) -> Self {
        if has_stack {
            let old = &self.pull(plans::OLD).truth;
            let (author, branch) = (plans::account(Some("author")), plans::branch(STACKED_BRANCH));
            let pull = plans::pull_request(self.next_number(), author, branch, old.head.clone());
            self.add(PullRequest { base: old.branch.clone(), ..pull });
        }
        self
    }

    pub fn reply(&mut self, number: PrNumber, thread: &str, author: Account, body: &str) -> Reply {
        let threads = &mut self.pull_mut(number).threads;
        let Some(thread) = threads.iter_mut().find(|it| it.opening.id == thread) else {
            return Reply::Unprocessable("no such thread");
        };
        let url = format!("{}/reply-{:03}", thread.opening.id, thread.replies.len());
        let post = Post { url, author: Some(author), body: body.into(), ..Post::default() };
        let Post { url, author, body, .. } = thread.replies.push_mut(post).clone();
        Reply::Comment(Comment { url, author, body })
    }
}

impl World {
    /// Reviewers open some threads. A fix is given those, and any that no pushed fix was given.
    pub fn threads_for_fix(&mut self, run: &Transaction) -> BTreeMap<String, String> {
        let number = run.change().unwrap().number.unwrap();
        let count = match self.faults.are_off() {
            true => self.forge.pull(number).threads.is_empty().into(),
            false => self.faults.rng.u32(..3),
        };
        for index in 0..count {
            let opening = Post { id: format!("thread-{}-{index}", self.step), ..Post::default() };
            self.forge.pull_mut(number).threads.push(Thread { opening, ..Thread::default() });
        }
        let ids = self.forge.pull(number).threads.iter().map(|thread| &thread.opening.id);
        let open = ids.filter(|id| answered_threads(run).all(|answered| answered != *id));
        let finding = |id: &String| Finding {
            id: format!("in-{id}"),
            key: Some(FindingKey::thread(id)),
            ..Finding::default()
        };
        threads_of(&open.map(finding).collect::<Vec<_>>())
    }

    pub fn meddle_with_a_thread(&mut self, number: PrNumber) -> Option<&'static str> {
        let thread = self.forge.pull(number).threads.last()?.opening.id.clone();
        match self.faults.rng.u32(..8) {
            0 => self.forge.pull_mut(number).threads.pop().map(|_| "a thread is deleted"),
            1 => {
                let body = self.record.sent.iter().rev().find_map(|sent| match &sent.write {
                    Write::Reply(.., body) => Some(body),
                    _ => None,
                })?;
                self.forge.reply(number, &thread, plans::account(Some("stranger")), body);
                Some("our reply is copied")
            }
            _ => None,
        }
    }

    pub fn check_reply(&self, number: PrNumber, thread: &str, body: &str) {
        let commit = marker::Reply::find(body).unwrap().commit;
        let head = &self.forge.pull(number).truth.head;
        rule(
            commit
                .as_ref()
                .is_none_or(|it| self.record.has(head, it) && body.contains(it.as_str())),
            "a reply names only a commit that is on the branch",
        );
        rule(
            commit.is_none() == body.contains("It is meant.")
                && !(thread.ends_with('1') && commit.is_some()),
            "a declined thread gets the reason, and no commit",
        );
    }

    /// For a run that is ready.
    pub fn check_threads_have_replies(&mut self, run: &Transaction) {
        for id in answered_threads(run) {
            let mut threads = self.forge.pulls.iter().flat_map(|pull| &pull.threads);
            if threads.any(|thread| thread.opening.id == *id) {
                let is_in_it = |write: &Write| matches!(write, Write::Reply(_, to, _) if to == id);
                let is_there = self.is_made_or_reported(run, is_in_it, &format!("thread {id} "));
                rule(is_there, "each thread that a fix answered gets a reply");
                self.reach("a thread gets a reply");
            }
        }
    }

    /// For a replan that is done.
    pub fn check_stack_was_told(&mut self, replan: &Transaction) {
        let mut pulls = self.forge.pulls.iter().map(|pull| &pull.truth);
        let Some(stacked) = pulls.find(|pull| pull.branch.as_str() == STACKED_BRANCH) else {
            return;
        };
        let number = stacked.number;
        let is_on_it = |write: &Write| matches!(write, Write::Comment(on, _) if *on == number);
        let is_told = self.record.sent.iter().any(|sent| is_on_it(&sent.write));
        let old = self.forge.pull(plans::OLD);
        rule(
            !is_told || (old.state_changes > 0 && !self.setup.from_fork),
            "only a pull request on a closed one's own branch is told to move",
        );
        let replaces_it = replan.plan.old.as_ref().unwrap().change.number == Some(plans::OLD);
        if replaces_it && !old.is_open() && !self.record.people_acted && !self.setup.from_fork {
            let is_there =
                self.is_made_or_reported(replan, is_on_it, &format!("comment on {number}"));
            rule(is_there, "a stacked pull request is told how to move");
            self.reach("a stacked pull request is told how to move");
        }
    }

    /// A write may be given up, with a warning, once it is refused or has had three hand-offs.
    pub fn is_made_or_reported(
        &self,
        transaction: &Transaction,
        is_it: impl Fn(&Write) -> bool,
        words: &str,
    ) -> bool {
        let tries: Vec<&Sent> = self.record.sent.iter().filter(|it| is_it(&it.write)).collect();
        let is_in_doubt = transaction.invocations().any(|it| it.handoffs == 3);
        let may_give_up = is_in_doubt || tries.iter().any(|it| it.fate == WriteFault::Refused);
        tries.iter().any(|it| it.applied.is_some())
            || (may_give_up && transaction.warnings.iter().any(|it| it.contains(words)))
    }
}

fn answered_threads(run: &Transaction) -> impl Iterator<Item = &String> {
    run.jobs.iter().filter(|job| job.is_pushed()).flat_map(|job| job.spec.threads.values())
}
