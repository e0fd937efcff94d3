//! What must hold at each step, judged by the model's own record and never by the process's.

use std::collections::BTreeMap;
use std::panic::resume_unwind;

use super::faults::WriteFault;
use super::forge::Write;
use super::machine::Quality;
use super::plans::{self, CONFIG};
use super::proof::ProofRecord;
use super::undo::Swapped;
use super::world::{Instance, World};
use crate::engine::LateReviews;
use crate::forge::PrState;
use crate::journal::{
    Effect, Entry, Event, Invocation, Outcome, Plan, ResumeWith, TransactionKind,
};
use crate::model::{BranchName, CommitId, InvocationId, PrNumber, TransactionId};

/// Unwinds a schedule, with the rule that it broke.
pub struct Broken(pub &'static str);

pub fn rule(holds: bool, rule: &'static str) {
    if !holds {
        resume_unwind(Box::new(Broken(rule)));
    }
}

/// What really happened.
#[derive(Default)]
pub struct Record {
    pub plans: Vec<Planned>,
    pub sent: Vec<Sent>,
    pub works: BTreeMap<CommitId, Quality>,
    pub parents: BTreeMap<CommitId, CommitId>,
    pub reviewed_clean: Vec<CommitId>,
    pub failing_checks: Vec<CommitId>,
    /// The validation commands that passed.
    pub passed: Vec<Effect>,
    pub deliveries: BTreeMap<(usize, InvocationId), u32>,
    pub agreed: bool,
    pub proof: ProofRecord,
    /// The reasons of the pauses that the user answered with `--force`.
    pub forced: Vec<String>,
    /// Other replacements, each with its source.
    pub rivals: Vec<(PrNumber, PrNumber)>,
    /// What has reached the old pull request since the replan began.
    pub late_reviews: LateReviews,
    pub people_acted: bool,
    /// When the process that ended each transaction had last started to read.
    pub last_read: BTreeMap<(usize, TransactionId), u64>,
}

pub struct Planned {
    pub id: TransactionId,
    pub kind: TransactionKind,
    pub branches: Vec<BranchName>,
    pub old: Option<PrNumber>,
    pub old_head: Option<CommitId>,
    undo: Option<Swapped>,
}

impl Planned {
    pub fn of(id: &TransactionId, plan: &Plan) -> Self {
        let old = plan.old.as_ref().filter(|_| plan.kind.replaces());
        Self {
            id: id.clone(),
            kind: plan.kind,
            branches: match plan.kind {
                TransactionKind::Split => super::split::branches(id),
                _ => vec![plan.branch.clone()],
            },
            old: old.map(|old| old.change.number.unwrap_or(plans::OLD)),
            old_head: old.map(|old| old.head.clone()),
            undo: Swapped::of(plan),
        }
    }
}

pub struct Sent {
    pub write: Write,
    pub transaction: TransactionId,
    pub clone: usize,
    pub at: u64,
    pub fate: WriteFault,
    /// When it will land, while it is held up.
    pub due: Option<u64>,
    /// When it changed something.
    pub applied: Option<u64>,
    pub made: Option<String>,
}

impl Record {
    /// The pull requests that we opened, each with its branch.
    pub fn opened(&self) -> impl Iterator<Item = (PrNumber, &BranchName)> {
        self.sent.iter().filter_map(|sent| match &sent.write {
            Write::Open(request) => {
                let number = sent.made.as_ref()?.rsplit('/').next()?.parse().ok()?;
                Some((PrNumber(number), &request.branch))
            }
            _ => None,
        })
    }

    /// Whether `commit` is in the history of `head`.
    pub fn has(&self, head: &CommitId, commit: &CommitId) -> bool {
        std::iter::successors(Some(head), |child| self.parents.get(child)).any(|it| it == commit)
    }

    pub fn quality(&self, commit: &CommitId) -> Quality {
        self.works.get(commit).copied().unwrap_or(Quality::Good)
    }

    pub fn is_validated(&self, commit: &CommitId) -> bool {
        CONFIG.commands.iter().all(|command| self.passed.contains(&command.on(commit)))
    }

    fn was_forced_past(&self, text: &str) -> bool {
        self.forced.iter().any(|reason| reason.contains(text))
    }

    /// Whether the old pull request's head is the planned one, or one that the user was shown and let pass.
    pub fn is_accounted_for(&self, plan: &Planned, head: &CommitId) -> bool {
        plan.old_head.as_ref() == Some(head) || self.was_forced_past(head.short())
    }
}

/// What one process has read since it last wrote, waited, asked or ran something.
pub struct Window {
    since: u64,
    pub reads: Vec<(Read, u64)>,
}

#[derive(Debug, PartialEq)]
pub enum Read {
    Base,
    Branch,
    Checks,
    PullsFrom,
    PullsOnto,
    Comments,
    Issues,
    Threads,
    Events,
    OpenPulls(Vec<PrNumber>),
    PullSnapshot { state: PrState, head: CommitId, fails: bool, seconds: u64 },
    Pull { number: PrNumber, state: PrState, head: CommitId, is_defaced: bool },
}

impl From<u64> for Window {
    fn from(since: u64) -> Self {
        Self { since, reads: Vec::new() }
    }
}

impl Window {
    pub fn saw(&self, fits: impl Fn(&Read) -> bool) -> bool {
        self.reads.iter().any(|(read_made, _)| fits(read_made))
    }
}

impl Instance<'_> {
    /// Whatever reaches the remote runs the user's hooks and config.
    pub fn check_trust(&self, world: &World) {
        let machine = &world.machines[self.clone];
        rule(
            machine.hooks == machine.trusted_hooks,
            "nothing continues after a change to the hooks that the user was not shown",
        );
    }

    pub fn check_run(&self, world: &mut World, invocation: &Invocation) {
        self.check_handoff(world);
        let machine = &world.machines[self.clone];
        rule(!machine.captures.contains_key(&invocation.id), "a held capture is not run again");
        rule(
            !machine.answered.contains(&invocation.effect),
            "an answered command is not run again",
        );
        if matches!(invocation.effect, Effect::Agent { .. }) {
            rule(!machine.work_is_done, "an agent's finished work is never redone");
            super::budget::check_agent_may_start(&world.setup.options.budget, &machine.journal);
        }
    }

    /// Returns the transaction that it is for.
    fn check_handoff(&self, world: &mut World) -> TransactionId {
        self.check_trust(world);
        let last = world.machines[self.clone].journal.list.last().unwrap();
        let Event::HandedOff { invocation, count } = &last.event else {
            rule(false, "each hand-off is journaled first");
            unreachable!()
        };
        let deliveries =
            world.record.deliveries.entry((self.clone, invocation.clone())).or_default();
        *deliveries += 1;
        rule(*deliveries <= *count, "the journal counts every hand-off");
        rule(*count <= 3, "there is no fourth hand-off");
        last.transaction.clone()
    }

    pub fn check_write(&self, world: &mut World, write: &Write) -> TransactionId {
        let id = self.check_handoff(world);
        let (record, journal) = (&world.record, &world.machines[self.clone].journal);
        rule(record.agreed, "nothing is written before the user agrees");
        rule(
            !world.setup.shares_journal || world.shared.extends(journal),
            "other clones are told of a write before it is sent",
        );
        self.check_repeat(world, write);
        if write.is_follow_up() {
            return id;
        }
        let plan = record.plans.iter().find(|plan| plan.id == id).unwrap();
        if let Some(swapped) = &plan.undo {
            self.check_write_of_undo(swapped, write);
            return id;
        }
        self.check_base_of_write(world, write, plan.old.is_some());
        if plan.kind == TransactionKind::Split {
            world.check_write_of_stack(plan, write);
        }
        match write {
            Write::Push { commit, branch, expected } => {
                rule(record.is_validated(commit), "only a validated commit is pushed");
                rule(
                    matches!(record.works[commit], Quality::Good | Quality::Oversized)
                        || world.was_forced_past(commit),
                    "only accepted work is pushed",
                );
                if plan.kind == TransactionKind::Replan {
                    world.check_is_proved(commit);
                } else if expected.is_some() {
                    world.check_fix_is_proved(commit);
                }
                let is_ours = record.plans.iter().any(|plan| plan.branches.contains(branch));
                let is_fix = plan.old.is_none() && expected.is_some() && is_ours;
                rule(
                    is_fix || (plan.branches.contains(branch) && expected.is_none()),
                    "only our own branch is pushed to",
                );
                self.check_still_wanted(world, plan);
            }
            Write::Open(_) => self.check_still_wanted(world, plan),
            Write::Close(number) => self.check_close(world, plan, *number),
            Write::Reply(number, thread, body) => world.check_reply(*number, thread, body),
            Write::Reopen(_) => rule(false, "only an undo reopens"),
            Write::OpenIssue(_)
            | Write::Comment(..)
            | Write::ChangeBase(..)
            | Write::CarryOver(..) => {}
        }
        id
    }

    fn check_repeat(&self, world: &World, write: &Write) {
        let window = self.window.borrow();
        let look = match write {
            Write::Push { .. } => Read::Branch,
            Write::Open(_) => Read::PullsFrom,
            Write::OpenIssue(_) => Read::Issues,
            Write::Comment(..) => Read::Comments,
            Write::Reply(..) => Read::Threads,
            Write::Close(_) | Write::Reopen(_) => Read::Events,
            Write::ChangeBase(..) | Write::CarryOver(..) => return,
        };
        let read_at =
            window.reads.iter().find(|(read_made, _)| *read_made == look).map(|(_, at)| *at);
        let copies =
            world.record.sent.iter().filter(|it| it.write == *write && it.at <= window.since);
        for copy in copies.filter(|it| it.applied.is_some() || it.due.is_some()) {
            rule(read_at.is_some(), "the world is read before a write is repeated");
            // A push is compared and swapped, and someone may have moved the branch since.
            let is_there = copy.applied.is_some_and(|at| Some(at) <= read_at);
            rule(!is_there || look == Read::Branch, "a write that is there is not repeated");
        }
    }

    fn check_still_wanted(&self, world: &World, plan: &Planned) {
        let record = &world.record;
        let (Some(old), window) = (plan.old, self.window.borrow()) else { return };
        rule(
            window.saw(|read_made| {
                matches!(read_made, Read::Pull { number, state, head, .. } if *number == old
                    && *state != PrState::Merged && record.is_accounted_for(plan, head))
            }),
            "publishing follows a read of the old pull request, unmerged and at a head that the user knows",
        );
        let is_known = |number: &PrNumber| {
            !record.rivals.contains(&(*number, old)) || record.was_forced_past(&plans::url(*number))
        };
        rule(
            !world.setup.on_github || window.saw(
                |read_made| matches!(read_made, Read::OpenPulls(open) if open.iter().all(is_known)),
            ),
            "publishing follows a read that finds no rival but those that the user knows",
        );
    }

    fn check_close(&self, world: &World, plan: &Planned, closed: PrNumber) {
        let (record, window) = (&world.record, self.window.borrow());
        let has_earlier_rival = record.rivals.iter().any(|(rival, _)| *rival < closed);
        if has_earlier_rival
            && record.opened().any(|(number, it)| number == closed && plan.branches.contains(it))
        {
            return;
        }
        rule(plan.old == Some(closed), "only the old pull request, or our later rival, is closed");
        rule(!world.setup.options.keep_old, "--keep-old closes nothing");
        rule(
            !world.machines[self.clone].saw_reopened.contains(&closed),
            "no close is sent after a person's reopen was seen",
        );
        rule(
            window.saw(|read_made| *read_made == Read::Events),
            "a close follows a read of the events",
        );
        rule(
            window.saw(|read_made| {
                matches!(read_made, Read::Pull { number, state: PrState::Open, head, .. }
                    if *number == closed && record.is_accounted_for(plan, head))
            }),
            "a close follows a read of the old pull request, open and unchanged",
        );
        rule(
            plan.branches.iter().all(|branch| window.saw(|read_made| {
                matches!(read_made, Read::Pull { number, state: PrState::Open, head, is_defaced: false }
                    if record.opened().any(|it| it == (*number, branch)) && record.is_validated(head))
            })),
            "a close follows a read of each replacement, open and unchanged",
        );
        rule(
            record.sent.iter().any(|it| it.made.is_some() && it.write.is_link_on(closed)),
            "the old pull request is linked before it is closed",
        );
    }

    pub fn check_ready(&self, world: &World, ready: &CommitId) {
        let record = &world.record;
        rule(record.is_validated(ready), "a head that is ready is validated");
        rule(
            record.reviewed_clean.contains(ready) || world.responders.replaces_the_reviewer,
            "a head that is ready was reviewed clean",
        );
        rule(
            self.window.borrow().saw(|read_made| {
                matches!(read_made, Read::PullSnapshot { state: PrState::Open, head, fails: false, .. }
                    if head == ready)
            }),
            "a head that is ready was just seen, open and with no failed check",
        );
    }

    pub fn check_entry(&self, world: &mut World, entry: &Entry) {
        world.check_proof_entry(self.clone, entry);
        world.check_steering_entry(self.clone, entry);
        self.check_base_of_entry(world, &entry.event);
        self.check_waiting_entry(world, &entry.event);
        let machine = &mut world.machines[self.clone];
        match &entry.event {
            Event::Answered { invocation, answer } => {
                let count = machine.journal.list.iter().filter(|earlier| {
                    matches!(&earlier.event, Event::HandedOff { invocation: id, .. } if id == invocation)
                });
                let count = count.count();
                let is_marked = answer.stderr.starts_with("This was handed to ")
                    && answer.stderr.contains(&format!(" {count} times"));
                rule(is_marked == (count > 1), "an answer is marked from the second hand-off on");
                if answer.outcome == Outcome::InDoubt {
                    rule(count == 3, "only three hand-offs put an answer in doubt");
                    world.reach("an answer is in doubt");
                } else if answer.observed {
                    world.reach("a read settles a write");
                } else if count > 1 {
                    world.reach("a redelivery is answered");
                }
            }
            Event::Corrected { .. } => {
                let head = machine.head.as_ref().filter(|head| !world.base.outdated.contains(head));
                let quality = head.map(|head| world.record.quality(head));
                rule(quality != Some(Quality::Good), "good work is not sent back");
                machine.work_is_done = false;
                world.reach("work is corrected");
            }
            Event::Assigned { .. } | Event::Prepared { .. } => {
                machine.work_is_done = false;
                machine.answered.clear();
            }
            Event::Ready { head, .. } => self.check_ready(world, head),
            Event::Resumed(_) => machine.awaits_a_person = false,
            Event::Done => {
                let key = (self.clone, entry.transaction.clone());
                world.record.last_read.insert(key, self.window.borrow().since);
            }
            Event::LeftOpen { .. } => world.reach("the old pull request is left open"),
            Event::Rechecked { race: Some(_) } => world.reach("the close loses a race"),
            Event::Paused { pause } => world.reach(match pause.resume_with {
                ResumeWith::Continue | ResumeWith::TakeOver => "a pause names --continue",
                ResumeWith::Later => "a pause says to try later",
                ResumeWith::Yes => "a pause names --yes",
                ResumeWith::Force => "a pause names --force",
                ResumeWith::Revert => "a pause asks for an undoing",
                ResumeWith::MoreBudget => "a pause names a higher cap",
                ResumeWith::Design => "a design waits for review",
                ResumeWith::MoreRounds => "a pause names --max-rounds",
                ResumeWith::Retry => "a pause names --retry",
                ResumeWith::Abort => "a pause names --abort",
            }),
            _ => {}
        }
    }
}

impl Write {
    pub fn is_link_on(&self, old: PrNumber) -> bool {
        matches!(self, Self::Comment(number, body) if *number == old && body.contains("autoforge-superseded"))
    }
}
