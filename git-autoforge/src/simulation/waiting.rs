//! A check and a review bot that answer each head late, never or twice, and the rules of waiting.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;

use super::invariants::{Read, rule};
use super::planner::REVIEW;
use super::world::{Instance, World};
use crate::config;
use crate::forge::{Check, CheckState, Checks, PrState, Requirements};
use crate::journal::{Concern, Event, Pause, ResumeWith, Transaction};
use crate::model::{CommitId, Error, Finding, FindingKey, Responses, Result, Round, Stage};
use crate::run::Poll;

pub const WAIT: Duration = Duration::from_secs(1800);
const NEVER: u64 = u64::MAX;
const CHECK: &str = "build";
const BOT: &str = "review-bot";

/// It draws from numbers of its own, so that a schedule's faults do not depend on it.
pub struct Responders {
    rng: Rng,
    has_check: bool,
    /// Whether the rules of the base branch name the check.
    requires_check: bool,
    has_bot: bool,
    /// Whether `review.wait-for` names the bot.
    needs_bot: bool,
    pub replaces_the_reviewer: bool,
    heads: BTreeMap<CommitId, Timetable>,
    /// The heads that the user let do without the check and the bot.
    forced: Vec<CommitId>,
    /// By clone and deadline.
    polls: BTreeMap<(usize, jiff::Timestamp), u32>,
    /// How often the user will still continue a run that is ready.
    looks_left: u32,
    /// When the check of every head passes, if that is not left to chance.
    check_passes: Option<u64>,
    /// The seconds during which the forge answers no read of a pull request.
    outage: Range<u64>,
}

/// When things happen to one head, in the forge's seconds.
struct Timetable {
    check_starts: u64,
    check_ends: u64,
    check_fails: bool,
    /// Each with whether it has a finding.
    reviews: Vec<(u64, bool)>,
}

impl Timetable {
    fn check_at(&self, time: u64) -> Option<CheckState> {
        (time >= self.check_starts).then_some(match time >= self.check_ends {
            false => CheckState::Running,
            true if self.check_fails => CheckState::Failed,
            true => CheckState::Passed,
        })
    }

    fn reviews_at(&self, time: u64) -> impl Iterator<Item = &(u64, bool)> {
        self.reviews.iter().filter(move |(at, _)| *at <= time)
    }
}

impl Responders {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed ^ 0x7761_6974);
        let has_bot = rng.u32(..100) < 35;
        let has_check = rng.u32(..100) < 40;
        Self {
            has_check,
            requires_check: has_check && seed.is_multiple_of(3),
            has_bot,
            needs_bot: has_bot && rng.bool(),
            replaces_the_reviewer: has_bot && rng.u32(..3) == 0,
            heads: BTreeMap::new(),
            forced: Vec::new(),
            polls: BTreeMap::new(),
            looks_left: rng.u32(..5).saturating_sub(2),
            check_passes: None,
            outage: 0..0,
            rng,
        }
    }

    /// A project with no check and no bot.
    pub fn none() -> Self {
        Self {
            has_check: false,
            requires_check: false,
            has_bot: false,
            needs_bot: false,
            replaces_the_reviewer: false,
            ..Self::new(0)
        }
    }

    /// A project whose one check passes at a given second, on a forge that is down for a while.
    pub fn with_check(passes: u64, outage: Range<u64>) -> Self {
        Self { has_check: true, check_passes: Some(passes), outage, ..Self::none() }
    }

    pub fn settings(&self) -> config::ReviewSettings {
        let wait_for = Vec::from_iter(self.needs_bot.then(|| BOT.into()));
        config::ReviewSettings { wait_for, ..REVIEW.clone() }
    }

    pub fn has_check(&self) -> bool {
        self.has_check
    }

    pub fn requirements(&self) -> Requirements {
        let checks = Vec::from_iter(self.requires_check.then(|| CHECK.into()));
        Requirements { checks, ..Requirements::default() }
    }

    /// At once, within the first minutes, within the wait, after it, or never.
    fn later(&mut self, than: u64) -> u64 {
        let most = [1, 100, 100, 1500, 1500, 4000, NEVER][self.rng.usize(..7)];
        if most == NEVER { NEVER } else { than.saturating_add(self.rng.u64(..most)) }
    }

    fn notice_head(&mut self, head: &CommitId, now: u64) {
        if self.heads.contains_key(head) {
            return;
        }
        let check_starts = match self.rng.u32(..4) {
            _ if !self.has_check => NEVER,
            0 => self.later(now),
            _ => now,
        };
        let (check_ends, check_fails) = (self.later(check_starts), self.rng.u32(..5) == 0);
        let count = if self.has_bot { self.rng.u32(1..=2) } else { 0 };
        let reviews = (0..count).map(|_| (self.later(now), self.rng.u32(..5) == 0)).collect();
        let timetable = match self.check_passes {
            Some(at) => Timetable { check_starts: 0, check_ends: at, check_fails: false, reviews },
            None => Timetable { check_starts, check_ends, check_fails, reviews },
        };
        self.heads.insert(head.clone(), timetable);
    }
}

impl World {
    pub fn require_forge_is_up(&self) -> Result<()> {
        match self.responders.outage.contains(&self.forge.seconds) {
            true => Err(Error::unavailable("the forge answered 502")),
            false => Ok(()),
        }
    }

    /// The bot's reviews of `head` and its ancestors, each head's as one round.
    fn rounds_of_bot(&self, head: &CommitId, time: u64) -> Vec<Round> {
        let heads = self.responders.heads.iter().filter(|(it, _)| self.record.has(head, it));
        let round = |(head, timetable): (&CommitId, &Timetable)| {
            timetable.reviews_at(time).next()?;
            let findings = timetable.reviews_at(time).filter(|(_, finds)| *finds).map(|(at, _)| {
                let id = format!("{}-{at}", head.short());
                Finding { key: Some(FindingKey::thread(&id)), id, ..Finding::default() }
            });
            Some(Round { number: 0, head: Some(head.to_string()), findings: findings.collect() })
        };
        heads.filter_map(round).collect()
    }

    pub fn with_rounds_of_bot(&self, mut rounds: Vec<Round>, head: &CommitId) -> Vec<Round> {
        for round in self.rounds_of_bot(head, self.forge.seconds) {
            match rounds.iter_mut().rfind(|it| it.head == round.head) {
                Some(own) => own.findings.extend(round.findings),
                None => rounds.push(round),
            }
        }
        // Commits are numbered in the order in which they were made.
        rounds.sort_by(|a, b| a.head.cmp(&b.head));
        rounds.iter_mut().fold(0, |before, round| {
            round.number = round.number.max(before + 1);
            round.number
        });
        rounds
    }

    pub fn responses_to(&mut self, head: &CommitId) -> Poll {
        let now = self.forge.seconds;
        self.responders.notice_head(head, now);
        let timetable = &self.responders.heads[head];
        let check = |state| Check { name: CHECK.into(), url: None, state, summary: String::new() };
        let submitted = timetable.reviews_at(now).count();
        let reviewed = Vec::from_iter((submitted > 0).then(|| BOT.into()));
        Poll {
            checks: Checks {
                all: Vec::from_iter(timetable.check_at(now).map(check)),
                unread: None,
            },
            responses: Responses { reviewed, submitted, ..Responses::default() },
        }
    }

    pub fn count_poll(&mut self, clone: usize, run: &Transaction, head: &CommitId) {
        let wait = run.wait_on(head);
        rule(wait.is_some(), "a deadline is journaled before the first poll");
        let polls = self.responders.polls.entry((clone, wait.unwrap().until)).or_default();
        *polls += 1;
        rule(*polls <= 15, "half an hour has at most 15 polls");
    }

    /// At a pause for the check or the bot, the user starts it again or does without it.
    pub fn answer_for_bot(&mut self, head: &CommitId, reason: &str) -> ResumeWith {
        self.faults.count += 1;
        self.reach("a run pauses for an answer");
        let responders = &mut self.responders;
        if reason.contains("--force") && responders.rng.bool() {
            responders.forced.push(head.clone());
            return ResumeWith::Force;
        }
        let at = responders.later(self.forge.seconds);
        let timetable = responders.heads.get_mut(head).unwrap();
        if responders.has_bot {
            timetable.reviews.push((at, false));
        }
        if reason.contains(CHECK) {
            timetable.check_starts = timetable.check_starts.min(at);
            timetable.check_ends = timetable.check_ends.min(at);
        }
        ResumeWith::Continue
    }

    /// Whether the user continues a run that is ready, some time later.
    pub fn looks_again(&mut self, run: &Transaction) -> bool {
        let looks = run.stage == Stage::Ready && self.responders.looks_left > 0;
        if looks {
            self.responders.looks_left -= 1;
            self.forge.seconds += self.responders.rng.u64(..4000);
            if self.responders.rng.u32(..4) == 0 {
                self.let_a_person_act();
            }
        }
        looks
    }
}

impl Instance<'_> {
    pub fn check_waiting_entry(&self, world: &mut World, event: &Event) {
        match event {
            Event::Waiting { wait } => {
                let Responders { has_check, needs_bot, replaces_the_reviewer, .. } =
                    world.responders;
                rule(has_check || needs_bot || replaces_the_reviewer, "nothing is awaited in vain");
                let mut entries = world.machines[self.clone].journal.list.iter().rev();
                let last_head = entries.find_map(|entry| match &entry.event {
                    Event::Waiting { wait } => Some(Some(&wait.head)),
                    Event::Paused {
                        pause: Pause { concern: Some(Concern::Unanswered(_)), .. },
                    }
                    | Event::Ready { .. } => Some(None),
                    _ => None,
                });
                rule(last_head.flatten() != Some(&wait.head), "nothing resets a deadline");
                world.reach("a run waits");
            }
            Event::Resumed(_) => {
                let last = world.machines[self.clone].journal.list.last();
                if last.is_some_and(|entry| matches!(entry.event, Event::Waiting { .. })) {
                    world.reach("a wait is resumed");
                }
            }
            Event::Reopened => world.reach("a ready run is reopened"),
            Event::Ready { head, unsettled } => self.check_was_awaited(world, head, unsettled),
            _ => {}
        }
    }

    /// After a `--continue` that left a run ready, and journaled nothing.
    pub fn check_nothing_is_new(&self, run: &Transaction) {
        let (world, head) = (&mut *self.world(), run.published_head.as_ref().unwrap());
        let is_over = |read_made: &Read| {
            matches!(read_made, Read::Pull { state: PrState::Closed | PrState::Merged, .. })
        };
        if !self.window.borrow().saw(is_over) {
            self.check_ready(world, head);
            self.check_was_awaited(world, head, run.unsettled());
            world.reach("nothing is new on a ready run");
        }
    }

    fn check_was_awaited(&self, world: &mut World, head: &CommitId, unsettled: &[String]) {
        let read_at = self.window.borrow().reads.iter().rev().find_map(|(it, _)| match it {
            Read::PullSnapshot { seconds, .. } => Some(*seconds),
            _ => None,
        });
        rule(read_at.is_some(), "a head that is ready was read in full after the last sleep");
        let (read_at, responders) = (read_at.unwrap(), &world.responders);
        let (timetable, journal) = (&responders.heads[head], &world.machines[self.clone].journal);
        let mut waited = journal.list.iter().filter_map(|entry| match &entry.event {
            Event::Waiting { wait } if wait.head == *head => {
                Some(world.forge.seconds - wait.since.as_second().unsigned_abs())
            }
            _ => None,
        });

        let check = timetable.check_at(read_at);
        let (is_running, is_forced) =
            (check == Some(CheckState::Running), responders.forced.contains(head));
        let has_none = responders.has_check && check.is_none();
        let is_pending = is_running || (has_none && responders.requires_check);
        rule(!is_pending || is_forced, "only --force does without a check that is pending");
        rule(unsettled.contains(&CHECK.into()) == is_pending, "unsettled names a pending check");
        rule(
            !has_none || is_forced || waited.next() >= Some(120),
            "a first check gets two minutes",
        );

        let has_reviewed = timetable.reviews_at(read_at).next().is_some();
        let may_do_without = !responders.needs_bot || is_forced;
        rule(has_reviewed || may_do_without, "a named bot has answered on a head that is ready");
        rule(has_reviewed || !responders.replaces_the_reviewer, "someone reviewed a ready head");

        let (task, rounds) = (journal.fold(), world.rounds_of_bot(head, read_at));
        let fixes = || task.latest().unwrap().jobs.iter().filter(|job| job.is_pushed());
        for finding in rounds.iter().flat_map(|round| &round.findings) {
            let was_given = fixes().any(|job| job.spec.finding_ids.contains(&finding.id));
            rule(was_given, "a bot's finding is fixed, whichever head it was made on");
            world.reach("a bot's finding is fixed");
        }
        if is_running {
            world.reach("it ends with a check unsettled");
        } else if has_none {
            world.reach("a first check never comes");
        }
    }
}
