//! From an accepted candidate to a pull request that was read back. Pure.

use super::query::Query;
use super::step::{Flow, State, pause, record, seen};
use super::{Step, description};
use crate::forge::marker::{self, Marker};
use crate::forge::{PrState, PullRequest};
use crate::journal::{Answer, Candidate, Effect, Event, Invocation, Outcome, ResumeWith, Topic};
use crate::model::{BranchName, ChangeRef, CommitId, PrNumber};

fn observed(stdout: impl Into<String>) -> Answer {
    Answer { observed: true, ..Answer::succeeded(stdout) }
}

impl<'a> State<'a> {
    /// Pushes the candidate to the transaction's own new branch and opens its pull request.
    /// `guard` is passed before the question and before every hand-off.
    pub fn propose(self, candidate: &Candidate, guard: impl Fn() -> Flow) -> Flow<&'a ChangeRef> {
        let plan = &self.transaction.plan;
        if let Some(change) = &self.transaction.change {
            return Ok(change);
        }
        let open = plan.forge_repo.as_ref().map(|_| Effect::Open {
            title: candidate.title.clone(),
            body: description::compose(self.transaction, candidate),
            draft: plan.options.draft,
        });
        let announce_both = |push: &Effect| {
            guard()?;
            self.announce(push)?;
            open.as_ref().map_or(Ok(()), |open| self.announce(open))
        };
        if !self.push(&candidate.head, &plan.branch, None, announce_both)? {
            let reason = format!(
                "the branch {} already exists, and this transaction did not make it. It will not be adopted: \
                 find out who did, then delete it and continue, or abort.",
                plan.branch
            );
            return Err(pause(ResumeWith::Abort, reason));
        }
        let (number, url) = match open {
            Some(open) => self
                .open(open, candidate, guard)
                .map(|answer| (answer.pull_request, answer.stdout.clone()))?,
            None => (None, plan.branch.to_string()),
        };
        Err(record(Event::Opened {
            change: ChangeRef { number, url, branch: plan.branch.clone() },
        }))
    }

    /// Pushes the accepted head. False means that the branch was not at `expected`.
    pub fn push(
        self,
        commit: &CommitId,
        branch: &BranchName,
        expected: Option<&CommitId>,
        guard: impl Fn(&Effect) -> Flow,
    ) -> Flow<bool> {
        if self.transaction.job.as_ref().is_some_and(|job| job.pushed) {
            return Ok(true);
        }
        let effect = Effect::Push {
            commit: commit.clone(),
            branch: branch.clone(),
            expected: expected.cloned(),
        };
        let observe = |_: &Invocation| {
            let head = seen(self.seen.branch_head.as_ref(), || Query::BranchHead(branch.clone()))?;
            Ok((head.as_ref() == Some(commit)).then(|| observed("")))
        };
        let all_guards = || {
            self.pass_gate()?;
            self.get_approval()?;
            guard(&effect)
        };
        let invocation = self.deliver(effect.clone(), observe, all_guards)?;
        if invocation.outcome() == Some(Outcome::Conflict) {
            return Ok(false);
        }
        self.require(invocation)?;
        Err(record(Event::Pushed { head: commit.clone() }))
    }

    fn pass_gate(self) -> Flow {
        let problems = seen(self.seen.violations.as_ref(), || Query::Violations)?.clone();
        if problems.is_empty() { Ok(()) } else { Err(self.give_up(problems)) }
    }

    /// Rejects, unless something may be out already: a rejected transaction has published nothing.
    pub fn give_up(self, problems: Vec<String>) -> Step {
        let went_out = |it: &Invocation| {
            it.effect.is_outside_write() && (it.succeeded() || it.may_have_happened())
        };
        if self.transaction.current_attempt().iter().any(went_out) {
            return pause(
                ResumeWith::Abort,
                format!(
                    "{}\nPublishing had begun; aborting lists what is out.",
                    problems.join("\n")
                ),
            );
        }
        record(Event::Rejected { problems })
    }

    /// Nothing is written outside until the operator has agreed, once a transaction.
    pub fn get_approval(self) -> Flow {
        if self.transaction.approved {
            return Ok(());
        }
        let mut stacked = Vec::new();
        if let Some(source) =
            self.transaction.plan.source.as_ref().filter(|_| self.transaction.change.is_none())
        {
            stacked.extend(
                self.open_pull_requests()?
                    .iter()
                    .filter(|it| it.base == source.change.branch)
                    .cloned(),
            );
        }
        Err(Step::Ask { stacked })
    }

    fn open(
        self,
        effect: Effect,
        candidate: &Candidate,
        guard: impl Fn() -> Flow,
    ) -> Flow<&'a Answer> {
        let observe = |_: &Invocation| {
            let signed_by_us = |pull: &&PullRequest| {
                self.has_our_marker(pull, candidate) && self.is_ours(pull.author.as_ref())
            };
            let signed =
                || self.pulls_of_our_branch().map(|pulls| pulls.iter().filter(signed_by_us));
            // A late write can make a second one once the first is closed. The open one is the replacement.
            let ours = signed()?
                .filter(|pull| pull.head == candidate.head)
                .min_by_key(|it| (it.state != PrState::Open, it.number));
            if ours.is_none()
                && !self.waited_enough
                && signed()?.any(|pull| pull.state == PrState::Open)
                && self.is_on_our_branch(&candidate.head)?
            {
                return Err(Step::Wait);
            }
            Ok(ours.map(|pull| Answer { pull_request: Some(pull.number), ..observed(&pull.url) }))
        };
        let none_yet = || {
            if let Some(foreign) = self.pulls_of_our_branch()?.first() {
                let reason = format!(
                    "{} comes from this transaction's branch, but the journal does not account for it. \
                     It will not be adopted, and nothing was closed.",
                    foreign.url
                );
                return Err(pause(ResumeWith::Abort, reason));
            }
            guard()
        };
        let invocation = self.deliver(effect, observe, none_yet)?;
        if invocation.outcome() == Some(Outcome::Failed)
            && !self.is_on_our_branch(&candidate.head)?
        {
            let reason = format!(
                "someone has deleted or moved the branch {} since it was pushed, so no pull request could be \
                 opened. Put it back at {} and continue, or abort.",
                self.transaction.plan.branch, candidate.head
            );
            return Err(pause(ResumeWith::Abort, reason));
        }
        self.require(invocation)
    }

    fn pulls_of_our_branch(self) -> Flow<&'a Vec<PullRequest>> {
        seen(self.seen.pull_requests_from.as_ref(), || {
            Query::PullRequestsFrom(self.transaction.plan.branch.clone())
        })
    }

    fn is_on_our_branch(self, commit: &CommitId) -> Flow<bool> {
        let look = || Query::BranchHead(self.transaction.plan.branch.clone());
        Ok(seen(self.seen.branch_head.as_ref(), look)?.as_ref() == Some(commit))
    }

    fn has_our_marker(self, pull: &PullRequest, candidate: &Candidate) -> bool {
        marker::Transaction::find(&pull.body)
            == Some(description::transaction_marker(self.transaction, candidate))
    }

    /// Reads the new pull request back, and says how it differs from what was sent.
    pub fn discrepancy(self, change: &ChangeRef, candidate: &Candidate) -> Flow<Option<String>> {
        let status = self.status(change)?;
        let Some(pull) = &status.pull_request else { return Ok(None) };
        let how = match pull.state {
            PrState::Closed => "has been closed".into(),
            PrState::Merged => "has been merged".into(),
            _ if pull.base != self.transaction.plan.base_branch => {
                format!("now has the base {}", pull.base)
            }
            _ if !self.has_our_marker(pull, candidate) => {
                "no longer has its transaction marker".into()
            }
            _ if let Some(tip) = status.tip.as_ref().filter(|tip| **tip != candidate.head) => {
                format!("is at {}, which was not validated", tip.short())
            }
            _ if pull.head == candidate.head => return Ok(None),
            _ if self.waited_enough => {
                format!("is shown at {}, not at {}", pull.head.short(), candidate.head.short())
            }
            _ => return Err(Step::Wait),
        };
        Ok(Some(format!("{} {how}", change.url)))
    }

    /// Posts a comment that ends in `marker`, by which it is known if no reply comes.
    pub fn comment<M: Marker + PartialEq>(
        self,
        number: PrNumber,
        topic: Topic,
        (text, marker): (String, M),
        guard: impl FnOnce() -> Flow,
    ) -> Flow<&'a Invocation> {
        let copies = || {
            let comments = seen(self.seen.comments.as_ref(), || Query::Comments(number))?.iter();
            let ours = comments.filter(|it| {
                self.is_ours(it.author.as_ref()) && M::find(&it.body).as_ref() == Some(&marker)
            });
            Ok(ours.map(|it| it.url.as_str()).collect::<Vec<_>>())
        };
        let effect =
            Effect::Comment { number, topic, body: format!("{text}\n\n{}\n", marker.render()) };
        let observe = |_: &Invocation| Ok(copies()?.first().map(|url| observed(*url)));
        let invocation = self.deliver(effect.clone(), observe, guard)?;
        if self.was_sent_again(&effect)
            && let [first, others @ ..] = &copies()?[..]
        {
            for duplicate in others {
                self.warn(format!(
                    "{duplicate} is a duplicate of {first}, from a write that GitHub applied late"
                ))?;
            }
        }
        Ok(invocation)
    }

    /// Reports pull requests that a write applied late made beside ours.
    pub fn report_duplicates(self, change: &ChangeRef) -> Flow {
        let open = self
            .transaction
            .current_attempt()
            .iter()
            .find(|it| matches!(it.effect, Effect::Open { .. }));
        if open.is_some_and(|open| self.was_sent_again(&open.effect)) {
            for other in
                self.pulls_of_our_branch()?.iter().filter(|pull| Some(pull.number) != change.number)
            {
                self.warn(format!(
                    "{} is a duplicate of {}, from a write that GitHub applied late",
                    other.url, change.url
                ))?;
            }
        }
        Ok(())
    }

    fn was_sent_again(self, effect: &Effect) -> bool {
        self.transaction
            .invocations_for(effect)
            .iter()
            .map(|invocation| u64::from(invocation.handoffs))
            .sum::<u64>()
            > 1
    }
}

/// The open pull requests that replace `source_url`.
pub fn other_replacements<'a>(
    open: &'a [PullRequest],
    source_url: &'a str,
) -> impl Iterator<Item = &'a PullRequest> {
    // Both are in one repository, which may have been renamed since the marker was written.
    let is_the_source = move |url: String| match marker::number_in(source_url) {
        Some(number) => marker::number_in(&url) == Some(number),
        None => url == source_url,
    };
    open.iter().filter(move |pull| {
        marker::genuine(pull).and_then(|it| it.source).is_some_and(is_the_source)
    })
}
