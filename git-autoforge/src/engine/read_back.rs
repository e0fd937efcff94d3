//! Did this write land? Asked before a write is repeated, and by `--abort`. Pure.

use super::{Flow, State, Step, description};
use crate::forge::marker::{self, Marker};
use crate::forge::{PrState, PullRequest};
use crate::journal::{Answer, Candidate, Effect, Invocation};
use crate::model::{BranchName, PrNumber};

pub(super) enum Landed {
    No,
    /// It is there as it was sent.
    Yes(Answer),
    /// It is there, at this URL, but someone has changed it since.
    Altered(String),
    /// Nobody can tell any more, and it must not be sent again.
    Overtaken,
}

pub(super) fn observed(url: impl Into<String>) -> Answer {
    Answer { observed: true, ..Answer::succeeded(url) }
}

impl<'a> State<'a> {
    pub(super) fn read_back(self, invocation: &Invocation) -> Flow<Landed> {
        let found = |url: Option<&str>| url.map_or(Landed::No, |url| Landed::Yes(observed(url)));
        match &invocation.effect {
            Effect::Push { commit, branch, .. } => {
                Ok(found(self.is_on_branch(commit, branch)?.then_some("")))
            }
            Effect::Open { branch, .. } => {
                let candidate =
                    self.transaction.job_of(&invocation.id).and_then(|it| it.candidate());
                self.read_back_open(branch, candidate)
            }
            Effect::OpenIssue { .. } | Effect::Comment { .. } | Effect::Reply { .. } => {
                Ok(found(self.copies_of(&invocation.effect)?.first().copied()))
            }
            Effect::Close { number } => self.read_back_state(*number, PrState::Closed),
            Effect::Reopen { number } => self.read_back_state(*number, PrState::Open),
            // These two do no harm twice, so repeating them is cheaper than reading.
            Effect::ChangeBase { .. }
            | Effect::CarryOver { .. }
            | Effect::Agent { .. }
            | Effect::Command { .. }
            | Effect::Test { .. } => Ok(Landed::No),
        }
    }

    fn read_back_open(self, branch: &BranchName, candidate: Option<&Candidate>) -> Flow<Landed> {
        let is_ours = |pull: &&PullRequest| {
            marker::Transaction::find(&pull.body).is_some_and(|it| it.id == self.transaction.id)
                && self.is_ours(pull.author.as_ref())
        };
        let ours = self.pull_requests_from(branch)?.iter().filter(is_ours);
        let publications = candidate.map_or(Vec::new(), |it| self.transaction.publications(it));
        let head = publications.iter().find(|it| it.branch == *branch).map(|it| it.head);
        if let Some((candidate, head)) = candidate.zip(head) {
            let mut unedited = ours.clone().filter(|pull| self.has_our_marker(pull, candidate));
            // A late write can make a second one once the first is closed. The open one counts.
            let intact = unedited.clone().filter(|pull| pull.head == *head);
            if let Some(pull) = intact.min_by_key(|it| (it.state != PrState::Open, it.number)) {
                let pull_request = Some(pull.number);
                return Ok(Landed::Yes(Answer { pull_request, ..observed(&pull.url) }));
            }
            if !self.waited_enough
                && unedited.any(|pull| pull.state == PrState::Open)
                && self.is_on_branch(head, branch)?
            {
                return Err(Step::Wait);
            }
        }
        Ok(ours.map(|pull| Landed::Altered(pull.url.clone())).next().unwrap_or(Landed::No))
    }

    /// For a close or a reopen, which was to leave the pull request in the state `wanted`.
    fn read_back_state(self, number: PrNumber, wanted: PrState) -> Flow<Landed> {
        let plan = &self.transaction.plan;
        let old = plan.old.iter().map(|it| (&it.change, it.state_changes));
        let replacements = plan.undo.iter().flat_map(|undo| &undo.replacements);
        let mut planned = old.chain(replacements.map(|it| (&it.change, it.state_changes)));
        let Some((change, state_changes)) = planned.find(|(it, _)| it.number == Some(number))
        else {
            // It is one of our own pull requests, or a duplicate of one.
            for branch in self.transaction.branches() {
                let mut pulls = self.pull_requests_from(&branch)?.iter();
                if pulls.any(|pull| pull.number == number && pull.state == wanted) {
                    return Ok(Landed::Yes(observed("")));
                }
            }
            return Ok(Landed::No);
        };
        Ok(match self.status(change)?.state {
            state if state == wanted => Landed::Yes(observed("")),
            PrState::Merged => Landed::Overtaken,
            // A person has changed its state since the plan, perhaps back from ours.
            _ if self.state_changes(number)? > state_changes => Landed::Overtaken,
            _ => Landed::No,
        })
    }

    pub(super) fn has_our_marker(self, pull: &PullRequest, candidate: &Candidate) -> bool {
        marker::Transaction::find(&pull.body)
            == Some(description::transaction_marker(self.transaction, candidate))
    }
}
