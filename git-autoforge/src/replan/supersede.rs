//! The last step: point the old pull request at its replacements, and close it if nobody has touched any. Pure.

use super::steps::unseen_head;
use crate::engine::description::inert;
use crate::engine::{Flow, State, Step, pause, pause_for, record};
use crate::forge::{Hint, PrState, marker};
use crate::journal::{Candidate, Concern, Effect, Event, OldChange, Outcome, ResumeWith, Topic};
use crate::model::text::counted;
use crate::model::{ChangeRef, Metadata, PrNumber};

#[derive(Clone, Copy)]
struct Swap<'a> {
    state: State<'a>,
    old: &'a OldChange,
    number: PrNumber,
    replacements: &'a [ChangeRef],
    candidate: &'a Candidate,
}

pub(super) fn next_step<'a>(
    state: State<'a>,
    old: &'a OldChange,
    replacements: &'a [ChangeRef],
    candidate: &'a Candidate,
) -> Flow {
    let Some(number) = old.change.number else { return Ok(()) };
    let swap = Swap { state, old, number, replacements, candidate };
    if swap.link()? && !state.transaction.options.keep_old && swap.close()? {
        swap.recheck()?;
    }
    replacements.iter().try_for_each(|replacement| swap.carry_over(replacement))?;
    // Last, because it lists the stacked pull requests again after every write that follows it.
    super::stacked::tell_how_to_move(state, old)?;
    state.report_duplicates()
}

impl Swap<'_> {
    /// Comments on the old pull request. False means that the user chose to continue without.
    fn link(self) -> Flow<bool> {
        let transaction = self.state.transaction;
        if transaction.waived.contains(&Concern::Comment) {
            return Ok(false);
        }
        let marker = marker::Supersession {
            transaction: transaction.id.clone(),
            replacement: self.replacements[0].url.clone(),
        };
        let guard = || {
            self.state.apply_force(&Concern::Comment)?;
            super::rivals::settle(self.state, self.old, self.replacements)?;
            self.both_unchanged()
        };
        let invocation = self.state.comment(
            self.number,
            Topic::Superseded,
            (self.link_text(), marker),
            guard,
        )?;
        if let Some(answer) =
            invocation.answer.as_ref().filter(|answer| answer.outcome == Outcome::Failed)
        {
            let reason = format!(
                "could not comment on {}: {}\nWith --force it finishes, leaving that pull request open and unlinked.",
                self.old.change.url, answer.stderr
            );
            return Err(pause_for(Concern::Comment, reason));
        }
        self.state.require(invocation).map(|_| true)
    }

    fn link_text(self) -> String {
        let Some(split) = &self.state.transaction.plan.split else {
            return format!(
                "Superseded by {}, a fresh implementation from the current base that takes this review's findings as \
                 its constraints. This branch stays as it is.",
                self.replacements[0].url
            );
        };
        let rows = self.replacements.iter().zip(&self.candidate.parts).zip(1..);
        let rows = rows
            .map(|((it, part), number)| format!("{number}. {}: {}\n", it.url, inert(&part.title)));
        let dropped = match split.dropped.len() {
            0 => String::new(),
            count => {
                format!(" It alone has the {} that the split dropped.", counted(count, "file"))
            }
        };
        format!(
            "Superseded by its parts, which take over its open findings. Merge them in this order:\n\n{}\n\
             This branch stays as it is.{dropped}",
            String::from_iter(rows)
        )
    }

    /// Reads them all. Any change is a pause, and after `--force` the old one is left open.
    fn both_unchanged(self) -> Flow {
        if self.state.transaction.left_open().is_some() {
            return Ok(());
        }
        let name = &self.old.change.url;
        let status = self.state.status(&self.old.change)?;
        let problem = match self.state.discrepancy(self.candidate)? {
            Some(how) => format!("the replacement {how}"),
            None if status.state == PrState::Merged => format!("{name} has been merged"),
            None if let Some((pull, base)) =
                status.pull_request.as_ref().zip(self.old.base.as_ref())
                && ![base, &self.state.transaction.plan.base_branch].contains(&&pull.base) =>
            {
                format!("{name} is now into {}, not {base}", pull.base)
            }
            None => match unseen_head(self.state, self.old, status) {
                Some(head) => format!("{name} gained new commits (it is now at {})", head.short()),
                None if status.state == PrState::Closed => {
                    return Err(leave_open(format!("{name} is closed already")));
                }
                None => return Ok(()),
            },
        };
        if self.state.force {
            return Err(leave_open(problem));
        }
        Err(pause(
            ResumeWith::Force,
            format!(
                "{problem}, so the old pull request was left as it is. With --force it gets the comment only."
            ),
        ))
    }

    fn touched_since_the_plan(self) -> Flow<bool> {
        Ok(self.state.state_changes(self.number)? > self.old.state_changes)
    }

    /// Whether our close went through.
    fn close(self) -> Flow<bool> {
        if self.state.transaction.left_open().is_some() {
            return Ok(false);
        }
        let guard = || {
            if !self.state.transaction.has_tested_candidate() {
                return Err(leave_open(
                    "no validation command or test was run on the replacement, so nothing shows that it works".into(),
                ));
            }
            // A merge is a close too, but one that the user has to hear of.
            if self.touched_since_the_plan()?
                && self.state.status(&self.old.change)?.state != PrState::Merged
            {
                return Err(leave_open(format!(
                    "a person has closed or reopened {} meanwhile",
                    self.old.change.url
                )));
            }
            self.both_unchanged()?;
            super::late_reviews::take_in(self.state, self.old)
        };
        let invocation = self.state.deliver(Effect::Close { number: self.number }, guard)?;
        if let Some(answer) =
            invocation.answer.as_ref().filter(|answer| answer.outcome == Outcome::Failed)
        {
            return Err(leave_open(format!(
                "{} refused ({}); it is linked, so ask a maintainer to close it",
                self.state.provider().name(),
                answer.stderr
            )));
        }
        self.state.require(invocation).map(|_| true)
    }

    /// A forge has no conditional close, so something can slip in between our read and our write.
    fn recheck(self) -> Flow {
        let transaction = self.state.transaction;
        if !transaction.is_rechecked() {
            let old = self.state.status(&self.old.change)?;
            let race = match unseen_head(self.state, self.old, old) {
                _ if old.state == PrState::Open => {
                    self.state.warn(format!(
                        "{} has been reopened, and is left open",
                        self.old.change.url
                    ))?;
                    None
                }
                _ if old.state == PrState::Merged => {
                    self.state.warn(format!(
                        "{} was merged just as it was to be closed, so {} may no longer be needed",
                        self.old.change.url,
                        ChangeRef::urls(self.replacements)
                    ))?;
                    None
                }
                Some(head) => Some(format!("it gained the commit {}", head.short())),
                None => self
                    .closed_replacement()?
                    .map(|it| format!("its replacement {} was closed", it.url)),
            };
            return Err(record(Event::Rechecked { race }));
        }
        let Some(race) =
            transaction.race().filter(|_| !transaction.waived.contains(&Concern::Race))
        else {
            return Ok(());
        };
        let text = format!(
            "While this pull request was being closed, {race}. Please look, and reopen it if it is still needed."
        );
        let marker = marker::Race { transaction: transaction.id.clone() };
        // Another try at a comment that was refused would use the user's `--force` up.
        let guard = || self.state.apply_force(&Concern::Race);
        let invocation = self.state.comment(self.number, Topic::Raced, (text, marker), guard)?;
        if invocation.outcome() != Some(Outcome::Failed) {
            self.state.require(invocation)?;
        }
        let url = &self.old.change.url;
        let reopen = |at| self.state.provider().hint(Hint::Reopen(at, self.number));
        let reason = format!(
            "while {url} was being closed, {race}. Autoforge never reopens anything; to do so, run\n  {}",
            transaction.plan.forge_repo.as_ref().map(reopen).unwrap_or_default()
        );
        self.state.pause_unless_waived(Concern::Race, reason)
    }

    fn closed_replacement(&self) -> Flow<Option<&ChangeRef>> {
        for replacement in self.replacements {
            if self.state.status(replacement)?.state == PrState::Closed {
                return Ok(Some(replacement));
            }
        }
        Ok(None)
    }

    /// Copies labels, assignees and the like to the replacement. A failure is only a warning.
    fn carry_over(self, replacement: &ChangeRef) -> Flow {
        let transaction = self.state.transaction;
        let Some(number) = replacement.number.filter(|_| transaction.race().is_none()) else {
            return Ok(());
        };
        let announced = || {
            transaction.current_attempt().iter().filter(
                |it| matches!(it.effect, Effect::CarryOver { number: to, .. } if to == number),
            )
        };
        if announced().all(|it| it.handoffs == 0) {
            for metadata in self.metadata_to_copy()? {
                self.state.announce(&Effect::CarryOver { number, metadata })?;
            }
        }
        for flags in announced() {
            self.state.warn_if_failed(self.state.deliver(flags.effect.clone(), || Ok(()))?)?;
        }
        Ok(())
    }

    /// Reads the old pull request as it is now, so that a label that someone removed is not copied.
    fn metadata_to_copy(self) -> Flow<Vec<Metadata>> {
        let Some(pull) = &self.state.status(&self.old.change)?.pull_request else {
            return Ok(Vec::new());
        };
        let labels: Vec<_> = pull
            .labels
            .iter()
            .filter(|label| self.state.config.labels.is_match(label))
            .cloned()
            .collect();
        // The forge refuses the whole request if it names the replacement's author.
        let is_author = |login: &String| {
            self.state.transaction.logins.iter().flatten().any(|it| it.eq_ignore_ascii_case(login))
        };
        let reviewers: Vec<_> =
            self.old.reviewers.iter().filter(|login| !is_author(login)).cloned().collect();
        let unless_empty = |list: Vec<String>| Some(list).filter(|list| !list.is_empty());
        let metadata_to_copy = [
            unless_empty(pull.assignees.clone()).map(Metadata::Assignees),
            pull.milestone.map(Metadata::Milestone),
            unless_empty(labels).map(Metadata::Labels),
            unless_empty(reviewers).map(Metadata::Reviewers),
        ];
        Ok(metadata_to_copy.into_iter().flatten().collect())
    }
}

fn leave_open(reason: String) -> Step {
    record(Event::LeftOpen { reason })
}
