//! The way to the forge, on which requests fail, replies are lost and writes are held up.

use super::faults::WriteFault;
use super::forge::{Reply, Write};
use super::invariants::{Read, Sent, rule};
use super::plans;
use super::script::Moment;
use super::world::{Instance, World};
use crate::forge::discussion::Thread;
use crate::forge::{ChangeStatus, Comment, Forge, ForgeError, Issue, NewPullRequest, PullRequest};
use crate::git::remote::Pushed;
use crate::model::{BranchName, ChangeRef, CommitId, Error, Metadata, PrNumber, Result};

impl World {
    /// How many seconds a head lags: mostly none, and at most GitHub's minute.
    pub fn lag(&mut self) -> u64 {
        if self.faults.percent(30) { self.faults.rng.u64(1..=60) } else { 0 }
    }

    /// When a write that is held up lands. A scenario lands its own.
    fn landing_step(&mut self) -> u64 {
        if self.faults.are_off() { u64::MAX } else { self.step + self.faults.rng.u64(1..60) }
    }

    fn land(&mut self, index: usize) -> Reply {
        let before = self.forge.branches.clone();
        let (lag, sent) = (self.lag(), &mut self.record.sent[index]);
        let reply =
            self.forge.apply(&sent.write, plans::account(self.setup.logins[sent.clone]), lag);
        (sent.due, sent.made) = (None, reply.url());
        sent.applied = reply.changed_something().then_some(self.step);
        let is_kept = |(branch, head)| self.record.has(&self.forge.branches[branch], head);
        rule(before.iter().all(is_kept), "a person's push is never overwritten");
        if matches!(reply, Reply::Pushed(Pushed::Stale)) {
            self.reach("a push loses its lease");
        }
        reply
    }

    pub fn land_late_writes(&mut self, all: bool) {
        while let Some(index) =
            self.record.sent.iter().position(|it| it.due.is_some_and(|due| all || due <= self.step))
        {
            self.faults.count += 1;
            if self.land(index).changed_something() {
                self.reach("a write is applied late");
            }
        }
    }
}

impl Instance<'_> {
    pub fn read<T>(&self, read: impl FnOnce(&mut World) -> (Read, T)) -> Result<T> {
        self.act(|world| {
            self.check_trust(world);
            if world.script.reads_fail || world.faults.fails() {
                world.reach("a read fails");
                return Err(Error::unavailable("HTTP 500"));
            }
            let (read_made, value) = read(world);
            world.note(format_args!("{} sees {read_made:?}", self.clone));
            self.window.borrow_mut().reads.push((read_made, world.step));
            Ok(value)
        })
    }

    fn write(&self, write: Write) -> Result<Reply, ForgeError> {
        self.act(|world| {
            let (fate, request) = (world.fate_of(&write), write.request());
            world.note(format_args!("{} sends {:.60}: {fate:?}", self.clone, format!("{write:?}")));
            let transaction = self.check_write(world, &write);
            self.forget(world);
            let due = (fate == WriteFault::Late).then(|| world.landing_step());
            let (index, clone, at) = (world.record.sent.len(), self.clone, world.step);
            world.record.sent.push(Sent {
                write,
                transaction,
                clone,
                at,
                fate,
                due: None,
                applied: None,
                made: None,
            });
            let unanswered = || Err(ForgeError::Unanswered("HTTP 502".into()));
            world.act_at(Moment::Before(request));
            world.record.sent[index].due = due;
            let reply = match fate {
                WriteFault::Answered => match world.land(index) {
                    Reply::Unprocessable(why) => {
                        Err(ForgeError::Refused { status: 422, message: why.into() })
                    }
                    reply => Ok(reply),
                },
                WriteFault::Refused => {
                    world.reach("a write is refused");
                    Err(ForgeError::Refused { status: 403, message: "forbidden".into() })
                }
                WriteFault::RateLimited => {
                    Err(ForgeError::Unavailable(Error::unavailable("rate limit")))
                }
                WriteFault::ReplyLost => {
                    world.land(index);
                    unanswered()
                }
                WriteFault::Dropped | WriteFault::Late => unanswered(),
            };
            world.act_at(Moment::After(request));
            reply
        })
    }

    fn pull_requests(
        &self,
        world: &World,
        fits: impl Fn(&PullRequest) -> bool,
    ) -> Vec<PullRequest> {
        let pulls = world.forge.pulls.iter().filter(|it| world.setup.on_github && fits(&it.truth));
        pulls.map(|pull| world.forge.shown(pull)).collect()
    }
}

impl Forge for Instance<'_> {
    fn branch_head(&self, branch: &BranchName) -> Result<Option<CommitId>> {
        self.read(|world| (Read::Branch, world.forge.branches.get(branch).cloned()))
    }

    fn push(
        &self,
        commit: &CommitId,
        branch: &BranchName,
        expected: Option<&CommitId>,
    ) -> Result<Pushed> {
        let (commit, branch, expected) = (commit.clone(), branch.clone(), expected.cloned());
        Ok(match self.write(Write::Push { commit, branch, expected }) {
            Ok(Reply::Pushed(pushed)) => pushed,
            Ok(_) => unreachable!(),
            Err(ForgeError::Unanswered(why)) => Pushed::Unanswered(why),
            Err(refusal) => Pushed::Refused(refusal.to_string()),
        })
    }

    fn status(&self, change: &ChangeRef) -> Result<ChangeStatus> {
        self.read(|world| {
            let number = change.number.unwrap_or(plans::OLD);
            let pull = world.forge.pull(number);
            let (shown, state) = (world.forge.shown(pull), pull.truth.state);
            let tip = world.forge.branches.get(&change.branch).cloned();
            let is_out_of_reach = world.setup.from_fork && number == plans::OLD;
            let status = match change.number {
                Some(_) => ChangeStatus {
                    state,
                    head: Some(shown.head.clone()),
                    tip: tip.filter(|_| !is_out_of_reach),
                    pull_request: Some(shown),
                },
                None => ChangeStatus { state, head: tip, tip: None, pull_request: None },
            };
            let head = status.tip.clone().or(status.head.clone()).unwrap();
            (Read::Pull { number, state, head, is_defaced: pull.is_defaced }, status)
        })
    }

    fn fetch(&self, change: &ChangeRef) -> Result<CommitId> {
        self.read(|world| (Read::Branch, world.forge.branches[&change.branch].clone()))
    }

    fn open_pull_requests(&self) -> Result<Vec<PullRequest>> {
        self.read(|world| {
            let open = self.pull_requests(world, |it| it.state == crate::forge::PrState::Open);
            (Read::OpenPulls(open.iter().map(|pull| pull.number).collect()), open)
        })
    }

    fn pull_requests_from(&self, branch: &BranchName) -> Result<Vec<PullRequest>> {
        self.read(|world| (Read::PullsFrom, self.pull_requests(world, |it| it.branch == *branch)))
    }

    fn comments(&self, number: PrNumber) -> Result<Vec<Comment>> {
        self.read(|world| (Read::Comments, world.forge.comments_on(number).clone()))
    }

    fn threads(&self, number: PrNumber) -> Result<Vec<Thread>> {
        self.read(|world| (Read::Threads, world.forge.pull(number).threads.clone()))
    }

    fn pull_requests_onto(&self, branch: &BranchName) -> Result<Vec<PullRequest>> {
        let is_onto =
            |it: &PullRequest| it.base == *branch && it.state == crate::forge::PrState::Open;
        self.read(|world| (Read::PullsOnto, self.pull_requests(world, is_onto)))
    }

    fn state_changes(&self, number: PrNumber) -> Result<usize> {
        self.read(|world| {
            let pull = world.forge.pull(number);
            world.machines[self.clone].saw_reopened.extend(pull.was_reopened.then_some(number));
            (Read::Events, pull.state_changes)
        })
    }

    fn issues_after(&self, _: PrNumber, _: Option<&str>) -> Result<Vec<Issue>> {
        self.read(|world| {
            (Read::Issues, world.forge.issues.iter().map(|it| it.0.clone()).collect())
        })
    }

    fn open_issue(&self, _: &str, body: &str) -> Result<Issue, ForgeError> {
        let Reply::Issue(issue) = self.write(Write::OpenIssue(body.into()))? else {
            unreachable!()
        };
        Ok(issue)
    }

    fn open(&self, request: &NewPullRequest) -> Result<PullRequest, ForgeError> {
        let Reply::Opened(pull) = self.write(Write::Open(request.clone()))? else { unreachable!() };
        Ok(*pull)
    }

    fn comment(&self, number: PrNumber, body: &str) -> Result<Comment, ForgeError> {
        let write = Write::Comment(number, body.into());
        let Reply::Comment(posted) = self.write(write)? else { unreachable!() };
        Ok(posted)
    }

    fn reply(&self, number: PrNumber, to: &Thread, body: &str) -> Result<Comment, ForgeError> {
        let write = Write::Reply(number, to.opening.id.clone(), body.into());
        let Reply::Comment(posted) = self.write(write)? else { unreachable!() };
        Ok(posted)
    }

    fn close(&self, number: PrNumber) -> Result<(), ForgeError> {
        self.write(Write::Close(number)).map(drop)
    }

    fn reopen(&self, number: PrNumber) -> Result<(), ForgeError> {
        self.write(Write::Reopen(number)).map(drop)
    }

    fn change_base(&self, number: PrNumber, base: &BranchName) -> Result<(), ForgeError> {
        self.write(Write::ChangeBase(number, base.clone())).map(drop)
    }

    fn carry_over(&self, number: PrNumber, metadata: &Metadata) -> Result<(), ForgeError> {
        self.write(Write::CarryOver(number, metadata.noun())).map(drop)
    }
}
