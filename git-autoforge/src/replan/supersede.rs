//! The last step: point the source at its replacement, and close it if nobody has touched either. Pure.

use super::course::unseen_head;
use crate::change::{Flow, Situation, Step, pause, pause_for, record};
use crate::forge::{PrState, marker};
use crate::journal::{
    Answer, Candidate, Carried, Concern, Effect, Event, Invocation, Outcome, Place, Source, Topic,
    WayOut,
};
use crate::model::PrNumber;

#[derive(Clone, Copy)]
struct Swap<'a> {
    now: Situation<'a>,
    source: &'a Source,
    number: PrNumber,
    replacement: &'a Place,
    candidate: &'a Candidate,
}

pub(super) fn course<'a>(
    now: Situation<'a>,
    source: &'a Source,
    replacement: &'a Place,
    candidate: &'a Candidate,
) -> Flow {
    let Some(number) = source.place.number else { return Ok(()) };
    let swap = Swap { now, source, number, replacement, candidate };
    if swap.link()? && !now.transaction.options.keep_old && swap.close()? {
        swap.recheck()?;
    }
    swap.carry_over()?;
    now.report_duplicates(replacement)
}

impl Swap<'_> {
    /// Comments on the source. False means that the operator let us go on without.
    fn link(self) -> Flow<bool> {
        let transaction = self.now.transaction;
        if transaction.waived.contains(&Concern::Comment) {
            return Ok(false);
        }
        let text = format!(
            "Superseded by {}, a fresh implementation from the current base that takes this review's findings as \
             its constraints. This branch stays as it is.",
            self.replacement.url
        );
        let marker = marker::Supersession {
            transaction: transaction.id.clone(),
            replacement: self.replacement.url.clone(),
        };
        let guard = || self.now.heed_force(&Concern::Comment).and_then(|()| self.both_unchanged());
        let invocation = self.now.comment(self.number, Topic::Superseded, (text, marker), guard)?;
        if let Some(answer) =
            invocation.answer.as_ref().filter(|answer| answer.outcome == Outcome::Failed)
        {
            let reason = format!(
                "could not comment on {}: {}\nWith --force it finishes, leaving that pull request open and unlinked.",
                self.source.place.url, answer.stderr
            );
            return Err(pause_for(Concern::Comment, reason));
        }
        self.now.require(invocation).map(|_| true)
    }

    /// Reads both. Anything amiss is a pause, and after `--force` the source is spared.
    fn both_unchanged(self) -> Flow {
        if self.now.transaction.spared.is_some() {
            return Ok(());
        }
        let name = &self.source.place.url;
        let standing = self.now.standing(&self.source.place)?;
        let amiss = match self.now.discrepancy(self.replacement, self.candidate)? {
            Some(how) => format!("the replacement {how}"),
            None if standing.state == PrState::Merged => format!("{name} has been merged"),
            None if let Some((pull, base)) =
                standing.pull_request.as_ref().zip(self.source.base.as_ref())
                && pull.base != *base =>
            {
                format!("{name} is now into {}, not {base}", pull.base)
            }
            None => match unseen_head(self.now, self.source, standing) {
                Some(head) => format!("{name} gained new commits (it is now at {})", head.short()),
                None if standing.state == PrState::Closed => {
                    return Err(spare(format!("{name} is closed already")));
                }
                None => return Ok(()),
            },
        };
        if self.now.force {
            return Err(spare(amiss));
        }
        Err(pause(
            WayOut::Force,
            format!(
                "{amiss}, so the source was left as it is. With --force it gets the comment only."
            ),
        ))
    }

    fn touched_since_the_plan(self) -> Flow<bool> {
        Ok(self.now.state_changes(self.number)? > self.source.state_changes)
    }

    /// Whether our close went through.
    fn close(self) -> Flow<bool> {
        if self.now.transaction.spared.is_some() {
            return Ok(false);
        }
        // No close was intended unless the events were as planned, so any new one came after ours.
        let observe = |_: &Invocation| {
            let closed = self.touched_since_the_plan()?
                || self.now.standing(&self.source.place)?.state != PrState::Open;
            Ok(closed.then(|| Answer { observed: true, ..Answer::succeeded("") }))
        };
        let guard = || {
            // A merge is a close too, but one that the operator has to hear of.
            if self.touched_since_the_plan()?
                && self.now.standing(&self.source.place)?.state != PrState::Merged
            {
                return Err(spare(format!(
                    "a person has closed or reopened {} meanwhile",
                    self.source.place.url
                )));
            }
            self.both_unchanged()
        };
        let invocation = self.now.deliver(Effect::Close { number: self.number }, observe, guard)?;
        if let Some(answer) =
            invocation.answer.as_ref().filter(|answer| answer.outcome == Outcome::Failed)
        {
            return Err(spare(format!(
                "GitHub refused ({}); it is linked, so ask a maintainer to close it",
                answer.stderr
            )));
        }
        self.now.require(invocation).map(|_| true)
    }

    /// GitHub has no conditional close, so something can slip in between our look and our write.
    fn recheck(self) -> Flow {
        let transaction = self.now.transaction;
        if !transaction.rechecked {
            let source = self.now.standing(&self.source.place)?;
            let race = match unseen_head(self.now, self.source, source) {
                _ if source.state == PrState::Open => {
                    self.now.warn(format!(
                        "{} has been reopened, and is left open",
                        self.source.place.url
                    ))?;
                    None
                }
                _ if source.state == PrState::Merged => {
                    self.now.warn(format!(
                        "{} was merged just as it was to be closed, so {} may no longer be needed",
                        self.source.place.url, self.replacement.url
                    ))?;
                    None
                }
                Some(head) => Some(format!("it gained the commit {}", head.short())),
                None if self.now.standing(self.replacement)?.state == PrState::Closed => {
                    Some(format!("its replacement {} was closed", self.replacement.url))
                }
                None => None,
            };
            return Err(record(Event::Rechecked { race }));
        }
        let Some(race) =
            transaction.race.as_ref().filter(|_| !transaction.waived.contains(&Concern::Race))
        else {
            return Ok(());
        };
        let text = format!(
            "While this pull request was being closed, {race}. Please look, and reopen it if it is still needed."
        );
        let marker = marker::Race { transaction: transaction.id.clone() };
        // Another try at a comment that was refused would use the operator's `--force` up.
        let guard = || self.now.heed_force(&Concern::Race);
        let invocation = self.now.comment(self.number, Topic::Raced, (text, marker), guard)?;
        if invocation.outcome() != Some(Outcome::Failed) {
            self.now.require(invocation)?;
        }
        let url = &self.source.place.url;
        let repository = transaction
            .plan
            .site
            .as_ref()
            .map(|it| format!("{}/{}", it.host, it.repository))
            .unwrap_or_default();
        let reason = format!(
            "while {url} was being closed, {race}. Autoforge never reopens anything; to do so, run\n  \
             gh pr reopen {} --repo {repository}",
            self.number.0
        );
        self.now.hold(Concern::Race, reason)
    }

    /// Only as far as it can: a failure is a warning.
    fn carry_over(self) -> Flow {
        let transaction = self.now.transaction;
        let Some(number) = self.replacement.number.filter(|_| transaction.race.is_none()) else {
            return Ok(());
        };
        let announced =
            || transaction.turn().iter().filter(|it| matches!(it.effect, Effect::CarryOver { .. }));
        if announced().all(|it| it.handoffs == 0) {
            for carried in self.heirlooms()? {
                self.now.announce(&Effect::CarryOver { number, carried })?;
            }
        }
        for intent in announced() {
            // These only add, so there is no need to look before a repeat.
            let invocation = self.now.deliver(intent.effect.clone(), |_| Ok(None), || Ok(()))?;
            if let Some(answer) = invocation.answer.as_ref().filter(|_| !invocation.succeeded()) {
                self.now.warn(format!(
                    "could not {}: {}",
                    invocation.effect.describe(),
                    answer.stderr
                ))?;
            }
        }
        Ok(())
    }

    /// As the source has them now: a label that someone took off must not come back.
    fn heirlooms(self) -> Flow<Vec<Carried>> {
        let Some(pull) = &self.now.standing(&self.source.place)?.pull_request else {
            return Ok(Vec::new());
        };
        let labels: Vec<_> = pull
            .labels
            .iter()
            .filter(|label| self.now.rules.labels.is_match(label))
            .cloned()
            .collect();
        // GitHub refuses the whole request if it names the replacement's author.
        let is_author = |login: &String| {
            self.now.transaction.logins.iter().flatten().any(|it| it.eq_ignore_ascii_case(login))
        };
        let reviewers: Vec<_> =
            self.source.reviewers.iter().filter(|login| !is_author(login)).cloned().collect();
        let unless_empty = |list: Vec<String>| Some(list).filter(|list| !list.is_empty());
        let heirlooms = [
            unless_empty(pull.assignees.clone()).map(Carried::Assignees),
            pull.milestone.map(Carried::Milestone),
            unless_empty(labels).map(Carried::Labels),
            unless_empty(reviewers).map(Carried::Reviewers),
        ];
        Ok(heirlooms.into_iter().flatten().collect())
    }
}

fn spare(reason: String) -> Step {
    record(Event::Spared { reason })
}
