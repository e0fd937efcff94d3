//! Pull requests that a write applied late made beside ours. Pure.

use super::{Flow, State};
use crate::forge::marker::{self, Marker};
use crate::forge::{PrState, PullRequest};
use crate::journal::Effect;
use crate::model::{BranchName, ChangeRef};

impl State<'_> {
    /// Warns of each. One that is open beside ours is closed, since some forges accept two creates
    /// that arrive together.
    pub fn report_duplicates(self) -> Flow {
        let mut ours = self.transaction.opened.iter().zip(self.transaction.branches());
        ours.try_for_each(|(change, branch)| self.report_duplicates_of(change, &branch))
    }

    fn report_duplicates_of(self, change: &ChangeRef, branch: &BranchName) -> Flow {
        let attempt = self.transaction.current_attempt().iter();
        let opens = attempt
            .filter(|it| matches!(&it.effect, Effect::Open { branch: from, .. } if from == branch));
        if opens.map(|it| u64::from(it.handoffs)).sum::<u64>() <= 1 {
            return Ok(());
        }
        let pulls = self.pull_requests_from(branch)?;
        let kept = pulls.iter().find(|pull| Some(pull.number) == change.number);
        for other in pulls.iter().filter(|pull| Some(pull.number) != change.number) {
            let close = Effect::Close { number: other.number };
            if !self.transaction.invocations_for(&close).is_empty()
                || self.should_close(other, kept)?
            {
                self.deliver(close.clone(), || Ok(()))?;
            }
            let mut tries =
                self.transaction.invocations().filter(|it| it.effect == close).peekable();
            let result = match (tries.peek().is_some(), tries.any(|it| it.succeeded())) {
                (_, true) => "; it has been closed",
                (true, false) => "; it could not be closed, so please close it",
                (false, false) => "",
            };
            self.warn(format!(
                "{} is a duplicate of {}, from a write that {} applied late{result}",
                other.url,
                change.url,
                self.provider().name()
            ))?;
        }
        Ok(())
    }

    /// Whether it is our own copy of `kept`, both are open, and no person has closed or reopened it.
    fn should_close(self, other: &PullRequest, kept: Option<&PullRequest>) -> Flow<bool> {
        let both_are_open = kept.is_some_and(|kept| {
            (kept.state, other.state) == (PrState::Open, PrState::Open) && kept.base == other.base
        });
        Ok(both_are_open
            && self.is_ours(other.author.as_ref())
            && marker::Transaction::find(&other.body)
                .is_some_and(|it| it.id == self.transaction.id)
            && self.state_changes(other.number)? == 0)
    }
}
