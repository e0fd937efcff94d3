//! A base that moves, conflicts, or is merged and deleted, and what must hold then.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::forge::Write;
use super::invariants::{Read, rule};
use super::machine::Quality;
use super::plans::{self, BASE};
use super::world::{Instance, World};
use crate::forge::BaseTip;
use crate::git::merges::Merge;
use crate::journal::{Candidate, Event, JobSpec, Transaction};
use crate::model::{BranchName, CommitId, Result};
use crate::run::BaseStatus;

/// The base of a stacked pull request, until it is merged into `main`.
pub const PARENT: &str = "parent";

/// What a commit of the base does to a change that lacks it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clash {
    Conflicts,
    FailsValidation,
}

pub struct BaseModel {
    /// Its own, so that the schedules in which the base stays still are not affected by it.
    rng: Rng,
    moves_left: u32,
    main: CommitId,
    /// The commit that merged [`PARENT`].
    squash: Option<CommitId>,
    clashes: Vec<(CommitId, Clash)>,
    second_parents: BTreeMap<CommitId, CommitId>,
    /// By head and base.
    trial_merges: BTreeMap<(CommitId, CommitId), CommitId>,
    /// Work that was good until its base changed.
    pub outdated: Vec<CommitId>,
}

impl BaseModel {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(!seed);
        Self {
            moves_left: if rng.u32(..100) < 30 { rng.u32(1..4) } else { 0 },
            rng,
            main: plans::commit(BASE),
            squash: None,
            clashes: Vec::new(),
            second_parents: BTreeMap::new(),
            trial_merges: BTreeMap::new(),
            outdated: Vec::new(),
        }
    }

    /// It moves only when a scenario says so.
    pub fn still() -> Self {
        Self { moves_left: 0, ..Self::new(0) }
    }

    pub fn starts_stacked(&mut self) -> bool {
        self.moves_left > 0 && self.rng.u32(..100) < 60
    }

    /// The branch, or the one that took its place.
    pub fn tip(&self, branch: &BranchName) -> BaseTip {
        if branch.as_str() == "main" || self.is_deleted(branch) {
            return BaseTip { branch: plans::branch("main"), commit: self.main.clone() };
        }
        BaseTip { branch: branch.clone(), commit: plans::commit(BASE) }
    }

    fn is_deleted(&self, branch: &BranchName) -> bool {
        branch.as_str() == PARENT && self.squash.is_some()
    }
}

impl World {
    pub fn let_the_base_move(&mut self) {
        if self.base.moves_left == 0 || self.base.rng.u32(..90) != 0 {
            return;
        }
        self.base.moves_left -= 1;
        let clashes = [None, Some(Clash::Conflicts), Some(Clash::FailsValidation)];
        let clash = self.base.rng.choice(clashes).flatten();
        self.move_the_base(clash);
    }

    /// Adds a commit to `main`. Under a stacked pull request, the first one merges [`PARENT`].
    pub fn move_the_base(&mut self, clash: Option<Clash>) {
        (self.faults.count, self.record.people_acted) = (self.faults.count + 1, true);
        self.base.main = self.new_commit(&self.base.main.clone());
        self.base.clashes.extend(clash.map(|clash| (self.base.main.clone(), clash)));
        if !self.setup.is_stacked || self.base.squash.is_some() {
            return self.reach("the base moves");
        }
        self.base.squash = Some(self.base.main.clone());
        self.forge.deleted_base = Some(plans::branch(PARENT));
        for pull in self.forge.pulls.iter_mut().filter(|pull| pull.is_open()) {
            pull.truth.base = self.base.tip(&pull.truth.base).branch;
        }
        self.reach("the base is merged and deleted");
    }

    pub fn includes(&self, head: &CommitId, base: &CommitId) -> bool {
        let mut merges = self.base.second_parents.iter();
        self.record.has(head, base)
            || merges.any(|(merge, it)| self.record.has(head, merge) && self.record.has(it, base))
    }

    fn clashes(&self, head: &CommitId, base: &CommitId, kind: Clash) -> bool {
        self.base.clashes.iter().any(|(commit, clash)| {
            *clash == kind && self.record.has(base, commit) && !self.includes(head, commit)
        })
    }

    /// A new commit on `parent`, with the work of `head` and of `base`.
    fn combine(&mut self, parent: &CommitId, head: &CommitId, base: &CommitId) -> Merge<CommitId> {
        if self.clashes(head, base, Clash::Conflicts) {
            return Merge::Conflicts(vec!["cart.txt".into()]);
        }
        let fails = self.clashes(head, base, Clash::FailsValidation);
        let quality = if fails { Quality::FailsValidation } else { self.record.quality(head) };
        let commit = self.new_commit(parent);
        self.record.works.insert(commit.clone(), quality);
        Merge::Clean(commit)
    }

    fn trial_merge(&mut self, head: &CommitId, base: &CommitId) -> Merge<CommitId> {
        let key = (head.clone(), base.clone());
        if self.includes(head, base) {
            return Merge::Clean(head.clone());
        }
        if let Some(known) = self.base.trial_merges.get(&key) {
            return Merge::Clean(known.clone());
        }
        let merge = self.combine(head, head, base);
        if let Merge::Clean(commit) = &merge {
            self.base.trial_merges.insert(key, commit.clone());
        }
        merge
    }

    pub fn put_on_new_base(&mut self, clone: usize, transaction: &Transaction) -> Merge<Candidate> {
        let (candidate, base) = (transaction.candidate().unwrap(), &transaction.base);
        let (is_frozen, mut moved) = (transaction.is_frozen(), Vec::new());
        if is_frozen {
            self.reach("the base changes after the push");
        }
        for head in candidate.heads() {
            let merge = match is_frozen {
                true => self.trial_merge(head, base),
                false => self.combine(moved.last().unwrap_or(base), head, base),
            };
            let Merge::Clean(commit) = merge else {
                if !is_frozen {
                    self.base.outdated.push(candidate.head.clone());
                    self.reach("a rebase conflicts");
                }
                return Merge::Conflicts(vec!["cart.txt".into()]);
            };
            moved.push(commit);
        }
        let moved = candidate.moved_to(&moved);
        if !is_frozen {
            self.machines[clone].journal.pins.push(moved.head.clone());
            self.machines[clone].head = Some(moved.head.clone());
            self.reach("work is rebased");
        }
        Merge::Clean(moved)
    }

    /// A fixer that was given a clash with the base merges it.
    pub fn merge_if_asked(&mut self, spec: &JobSpec, commit: &CommitId) {
        let kinds = [Clash::Conflicts, Clash::FailsValidation];
        if kinds.into_iter().any(|kind| self.clashes(&spec.start, &spec.base, kind)) {
            self.base.second_parents.insert(commit.clone(), spec.base.clone());
            self.reach("a fixer merges the base");
        }
    }

    pub fn base_status(
        &mut self,
        run: &Transaction,
        onto: &BranchName,
        head: &CommitId,
    ) -> BaseStatus {
        let tip = self.base.tip(onto);
        let to_validate = match self.trial_merge(head, &run.base) {
            Merge::Clean(commit) if commit != *head => Some(commit),
            _ => None,
        };
        let merge = self.trial_merge(head, &tip.commit);
        BaseStatus { shows_old_base: tip.branch != *onto, update: None, tip, merge, to_validate }
    }

    /// Whether validation has passed on `head` together with the commit that merged [`PARENT`].
    pub fn is_validated_on_main(&self, head: &CommitId) -> bool {
        let Some(squash) = &self.base.squash else { return true };
        let is_proof = |((of, base), merge): (&(CommitId, CommitId), &CommitId)| {
            of == head && self.record.has(base, squash) && self.record.is_validated(merge)
        };
        self.includes(head, squash) || self.base.trial_merges.iter().any(is_proof)
    }
}

impl Instance<'_> {
    pub fn find_new_base(&self, transaction: &Transaction) -> Result<Option<BaseTip>> {
        let branch = &transaction.plan.base_branch;
        if *branch == transaction.plan.default_branch {
            return Ok(None);
        }
        self.read(|world| {
            (Read::Base, world.base.is_deleted(branch).then(|| world.base.tip(branch)))
        })
    }

    pub fn check_base_of_write(&self, world: &World, write: &Write, is_replan: bool) {
        let Write::Open(request) = write else { return };
        if request.base.as_str() == PARENT {
            let has_read = self.window.borrow().reads.iter().any(|(it, _)| *it == Read::Base);
            return rule(
                has_read,
                "a stacked pull request is opened only after a read of its base",
            );
        }
        let pushed = world.record.sent.iter().rev().find_map(|sent| match &sent.write {
            Write::Push { commit, branch, .. } if *branch == request.branch => Some(commit),
            _ => None,
        });
        let was_forced = world.record.forced.iter().any(|it| it.starts_with("the base was merged"));
        if let Some(head) = pushed.filter(|_| is_replan && request.base.as_str() == "main") {
            rule(
                world.is_validated_on_main(head) || was_forced,
                "a replacement is validated on its new base before it is opened there",
            );
        }
    }

    pub fn check_base_of_entry(&self, world: &mut World, event: &Event) {
        match event {
            Event::Retargeted { .. } => world.reach("a change is retargeted"),
            Event::Ready { head, .. } => {
                let task = world.machines[self.clone].journal.fold();
                if task.latest().is_some_and(|run| run.plan.base_branch.as_str() == "main") {
                    rule(
                        world.is_validated_on_main(head),
                        "a head that is ready was validated on its new base",
                    );
                }
            }
            _ => {}
        }
    }
}
