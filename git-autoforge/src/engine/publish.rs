//! From an accepted candidate to pull requests that were read back. Pure.

use super::read_back::Landed;
use super::step::{Flow, State, pause, record};
use super::{Step, description};
use crate::forge::marker;
use crate::forge::{self, PrState, Provider, PullRequest};
use crate::journal::{
    Answer, Candidate, Effect, Event, Invocation, Outcome, Publication, ResumeWith,
};
use crate::model::{BranchName, ChangeRef, CommitId};

impl<'a> State<'a> {
    /// Pushes each of the candidate's heads to a new branch, and opens its pull request. `guard` is
    /// passed before the question and before every hand-off.
    pub fn propose(self, candidate: &Candidate, guard: impl Fn() -> Flow) -> Flow<&'a [ChangeRef]> {
        let (plan, opened) = (&self.transaction.plan, &self.transaction.opened);
        let publications = self.transaction.publications(candidate);
        let Some(next) = publications.get(opened.len()) else { return Ok(opened) };
        let branch = next.branch.clone();
        let open = plan.forge_repo.as_ref().map(|_| Effect::Open {
            title: next.title.into(),
            body: description::compose(self.transaction, candidate, next),
            draft: plan.options.draft,
            branch: branch.clone(),
            base: next.base.clone(),
        });
        let announce_both = |push: &Effect| {
            guard()?;
            self.announce(push)?;
            open.as_ref().map_or(Ok(()), |open| self.announce(open))
        };
        if !self.push(next.head, &branch, None, announce_both)? {
            let reason = format!(
                "the branch {branch} already exists, and this transaction did not make it. It will not be adopted: \
                 find out who did, then delete it and continue, or abort."
            );
            return Err(pause(ResumeWith::Abort, reason));
        }
        let (number, url) = match open {
            Some(open) => self
                .open(open, next, guard)
                .map(|answer| (answer.pull_request, answer.stdout.clone()))?,
            None => (None, branch.to_string()),
        };
        Err(record(Event::Opened { change: ChangeRef { number, url, branch } }))
    }

    /// Pushes an accepted head. False means that the branch was not at `expected`.
    pub fn push(
        self,
        commit: &CommitId,
        branch: &BranchName,
        expected: Option<&CommitId>,
        guard: impl Fn(&Effect) -> Flow,
    ) -> Flow<bool> {
        if self.transaction.job().is_some_and(|job| job.is_pushed()) {
            return Ok(true);
        }
        let effect = Effect::Push {
            commit: commit.clone(),
            branch: branch.clone(),
            expected: expected.cloned(),
        };
        let all_guards = || {
            self.pass_gate(commit)?;
            self.get_approval()?;
            guard(&effect)
        };
        let invocation = self.deliver(effect.clone(), all_guards)?;
        if invocation.outcome() == Some(Outcome::Conflict) {
            return Ok(false);
        }
        self.require(invocation)?;
        // A stack counts as pushed once its top is.
        if self.transaction.candidate().is_some_and(|candidate| candidate.head != *commit) {
            return Ok(true);
        }
        Err(record(Event::Pushed { head: commit.clone() }))
    }

    fn pass_gate(self, candidate: &CommitId) -> Flow {
        let problems = self.violations(candidate)?.clone();
        if problems.is_empty() { Ok(()) } else { Err(self.reject_or_pause(problems)) }
    }

    /// Rejects, unless something may be out already: a rejected transaction has published nothing.
    pub fn reject_or_pause(self, problems: Vec<String>) -> Step {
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

    /// Nothing is written outside until the user has agreed, once a transaction.
    pub fn get_approval(self) -> Flow {
        if self.transaction.approved {
            return Ok(());
        }
        let mut stacked = Vec::new();
        if let Some(old) =
            self.transaction.plan.old.as_ref().filter(|_| self.transaction.opened.is_empty())
        {
            stacked = self.stacked_on(&old.change)?.to_vec();
        }
        Err(Step::Ask { stacked })
    }

    /// The open pull requests whose base is the change's branch.
    pub fn stacked_on(self, change: &ChangeRef) -> Flow<&'a [PullRequest]> {
        let plan = &self.transaction.plan;
        let Some(forge_repo) =
            plan.forge_repo.as_ref().filter(|_| change.branch != plan.default_branch)
        else {
            return Ok(&[]);
        };
        let onto = self.pull_requests_onto(&change.branch)?;
        // A fork's branch can have the same name as one of the repository's.
        let is_here =
            |pull: &PullRequest| pull.head_repository.as_ref() == Some(&forge_repo.repository);
        let is_stack =
            !onto.is_empty() && self.status(change)?.pull_request.as_ref().is_some_and(is_here);
        Ok(if is_stack { onto } else { &[] })
    }

    fn open(
        self,
        effect: Effect,
        publication: &Publication<'_>,
        guard: impl Fn() -> Flow,
    ) -> Flow<&'a Answer> {
        let Publication { branch, base, head, index, .. } = publication;
        let none_yet = || {
            if let Some(foreign) = self.pull_requests_from(branch)?.first() {
                let reason = format!(
                    "{} comes from this transaction's branch, but the journal does not account for it. \
                     It will not be adopted, and nothing was closed.",
                    foreign.url
                );
                return Err(pause(ResumeWith::Abort, reason));
            }
            guard()
        };
        let effect = self.opened_on_old_base(publication)?.unwrap_or(effect);
        let invocation = self.deliver(effect, none_yet)?;
        if invocation.outcome() == Some(Outcome::Failed) {
            let heads = self.transaction.candidate().map(Candidate::heads).unwrap_or_default();
            let below = index.checked_sub(1).and_then(|below| Some((base, *heads.get(below)?)));
            for (branch, head) in below.into_iter().chain([(branch, *head)]) {
                if !self.is_on_branch(head, branch)? {
                    let reason = format!(
                        "someone has deleted or moved the branch {branch} since it was pushed, so no pull request \
                         could be opened. Put it back at {head} and continue, or abort."
                    );
                    return Err(pause(ResumeWith::Abort, reason));
                }
            }
        }
        self.require(invocation)
    }

    /// A request to open the pull request that went through before the base changed.
    fn opened_on_old_base(self, now: &Publication<'_>) -> Flow<Option<Effect>> {
        for it in self.transaction.current_attempt() {
            if matches!(&it.effect, Effect::Open { branch, base, .. } if *branch == now.branch && *base != now.base)
                && (it.succeeded()
                    || (it.may_have_happened() && matches!(self.read_back(it)?, Landed::Yes(_))))
            {
                return Ok(Some(it.effect.clone()));
            }
        }
        Ok(None)
    }

    /// Reads the new pull requests back, and says how the first that differs from what was sent does.
    pub fn discrepancy(self, candidate: &Candidate) -> Flow<Option<String>> {
        let publications = self.transaction.publications(candidate);
        for (change, Publication { base, head, .. }) in
            self.transaction.opened.iter().zip(publications)
        {
            let status = self.status(change)?;
            let Some(pull) = &status.pull_request else { continue };
            let how = match pull.state {
                PrState::Closed => "has been closed".into(),
                PrState::Merged => "has been merged".into(),
                _ if pull.base != base => format!("now has the base {}", pull.base),
                _ if !self.has_our_marker(pull, candidate) => {
                    "no longer has its transaction marker".into()
                }
                _ if let Some(tip) = status.tip.as_ref().filter(|tip| *tip != head) => {
                    format!("is at {}, which was not validated", tip.short())
                }
                _ if pull.head == *head => continue,
                _ if self.waited_enough => {
                    format!("is shown at {}, not at {}", pull.head.short(), head.short())
                }
                _ => return Err(Step::Wait),
            };
            return Ok(Some(format!("{} {how}", change.url)));
        }
        Ok(None)
    }

    pub fn provider(self) -> &'static dyn Provider {
        forge::provider_of(self.transaction.plan.forge_repo.as_ref())
    }

    pub(super) fn was_sent_again(self, effect: &Effect) -> bool {
        self.transaction
            .invocations_for(effect)
            .iter()
            .map(|invocation| u64::from(invocation.handoffs))
            .sum::<u64>()
            > 1
    }
}

/// The open pull requests that replace `old_url`.
pub fn other_replacements<'a>(
    open: &'a [PullRequest],
    old_url: &'a str,
) -> impl Iterator<Item = &'a PullRequest> {
    // Both are in one repository, which may have been renamed since the marker was written.
    let is_the_old_one = move |url: String| match marker::number_in(old_url) {
        Some(number) => marker::number_in(&url) == Some(number),
        None => url == old_url,
    };
    open.iter()
        .filter(move |pull| marker::genuine(pull).and_then(|it| it.old).is_some_and(is_the_old_one))
}
