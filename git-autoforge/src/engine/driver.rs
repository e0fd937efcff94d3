//! Performs the steps that a next-step function decides on, until it has none or must stop.

use std::time::Duration;

use super::query::Observations;
use super::write::write;
use super::{Decision, EngineConfig, Flow, Ports, State, Step};
use crate::forge::{ForgeError, PullRequest};
use crate::handoff;
use crate::journal::{
    Answer, Effect, Event, Invocation, Journal, Outcome, Pause, ResumeWith, Resumption, Transaction,
};
use crate::model::{Error, Exit, InvocationId, Result, TransactionId};
use crate::ui::Progress;

/// Seconds between reads of a pull request whose head lags: a little over the minute it can take.
const LAG_WAITS: [u64; 8] = [1, 1, 2, 4, 8, 15, 15, 20];

/// What the user said on this command line. It is not carried over to the next.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    pub yes: bool,
    pub force: bool,
}

pub struct Driver<'a, 'store> {
    pub journal: &'a mut Journal<'store>,
    pub ports: Ports<'a>,
    pub config: &'a EngineConfig,
    pub progress: &'a Progress,
    pub flags: Flags,
}

impl Driver<'_, '_> {
    /// Performs the steps of `next_step` until it is complete and gives its value, or until the transaction is
    /// paused or ended. After an error the journal says why, where it still can be written.
    pub fn drive<T>(
        &mut self,
        id: &TransactionId,
        next_step: impl Fn(State<'_>) -> Flow<T>,
    ) -> Result<Option<T>> {
        self.follow(id, next_step).or_else(|error| self.pause_on(id, error).map(|()| None))
    }

    /// What `next_step` would do first, with nothing read, done or forced.
    pub fn peek<T>(
        &self,
        transaction: &Transaction,
        next_step: impl FnOnce(State<'_>) -> Flow<T>,
    ) -> Flow<T> {
        let (config, observations) = (self.config, &Observations::default());
        next_step(State { transaction, config, force: false, waited_enough: false, observations })
    }

    /// Journals a failure as a pause. One that an interruption caused is no error.
    pub fn pause_on(&mut self, id: &TransactionId, error: Error) -> Result<()> {
        if self.ports.process.interrupted() {
            return self.pause_for_interruption(id);
        }
        // The error that matters is the first, whether or not there is room to note it.
        let resume_with =
            if error.exit == Exit::Unavailable { ResumeWith::Later } else { ResumeWith::Continue };
        let _ = self.pause(id, resume_with, error.message.clone());
        Err(error)
    }

    fn follow<T>(
        &mut self,
        id: &TransactionId,
        next_step: impl Fn(State<'_>) -> Flow<T>,
    ) -> Result<Option<T>> {
        let mut observations = Observations::default();
        let mut lag_waits = LAG_WAITS.as_slice();
        // `--force` does not cover what code that runs after it does to the user's hooks.
        let mut has_run_something = false;
        loop {
            self.report_interference(id)?;
            let transaction = self.journal.transaction(id)?;
            if transaction.pause.is_some() || transaction.stage.is_final() {
                return Ok(None);
            }
            let (force, waited_enough) = (self.flags.force, lag_waits.is_empty());
            let situation = State {
                transaction,
                config: self.config,
                force,
                waited_enough,
                observations: &observations,
            };
            let watching = State { force: force && !has_run_something, ..situation };
            let step = match watching.check_watch().and_then(|()| next_step(situation)) {
                Ok(value) => return Ok(Some(value)),
                Err(step) => step,
            };
            has_run_something |= matches!(step, Step::Send(_) | Step::Collect(_));
            if transaction.forced_pause().is_some() && uses_force(&step, &observations) {
                self.flags.force = false;
            }
            match step {
                // What is known is journaled even after an interruption; nothing new is begun.
                Step::Record(event) => {
                    let answer = match &*event {
                        Event::Answered { answer, .. } => Some(answer),
                        _ => None,
                    };
                    let is_stale_signal = !self.ports.process.interrupted()
                        && answer.is_some_and(|it| it.outcome == Outcome::Interrupted);
                    if answer.is_some_and(|it| it.observed) {
                        // A late write may have been applied between two of the reads.
                        observations = Observations::default();
                    }
                    self.record(id, *event)?;
                    if is_stale_signal {
                        // It was meant for an earlier process, and the user has continued since.
                        self.record(id, Event::Resumed(Resumption::default()))?;
                    }
                }
                Step::Collect(invocation) => {
                    let running = find(transaction, &invocation)?;
                    let answer = self.ports.executor.collect(transaction, running)?;
                    // This can take hours, so whatever was read before it no longer counts.
                    observations = Observations::default();
                    observations.collected.push((invocation, answer));
                }
                Step::Query(query) if query.is_quick() => {
                    observations.read(query, transaction, self.ports)?
                }
                _ if self.ports.process.interrupted() => self.pause_for_interruption(id)?,
                Step::Query(query) => observations.read(query, transaction, self.ports)?,
                Step::Watch => {
                    let snapshot = Some(self.ports.tamper.snapshot()?);
                    self.record(id, Event::Watched { snapshot })?;
                    observations.has_fresh_snapshot = true;
                }
                Step::HandToPerson => {
                    let instructions = self.ports.executor.hand_to_person(transaction)?;
                    self.pause(id, ResumeWith::Continue, instructions)?;
                }
                Step::ShowDesign => {
                    let instructions = self.ports.prompter.show_design(transaction)?;
                    self.pause(id, ResumeWith::Design, instructions)?;
                }
                Step::CheckResult { job } => {
                    observations.checked.push((job, self.ports.executor.check_result(transaction)?))
                }
                Step::Compare => {
                    let comparison = Some(Box::new(self.ports.executor.compare(transaction)?));
                    self.record(id, Event::Compared { comparison })?;
                }
                Step::FindNewBase => {
                    observations.new_base = Some(self.ports.executor.new_base(transaction)?)
                }
                Step::MoveToNewBase => {
                    let moved = self.ports.executor.on_new_base(transaction)?;
                    observations.on_new_base.push((transaction.base.clone(), moved));
                }
                Step::Invoke(effect) => {
                    let invocation = self.ports.process.random()?.into();
                    self.record(id, Event::Invoked { invocation, effect: *effect })?;
                }
                Step::Send(invocation) => {
                    self.hand_off(id, &invocation)?;
                    observations = Observations::default();
                }
                Step::Ask { stacked } => {
                    self.ask(id, &stacked)?;
                    if !self.flags.yes {
                        observations = Observations::default();
                    }
                }
                Step::Wait => {
                    self.progress
                        .note("waiting for the pull request to show the commit that was pushed");
                    self.ports.process.wait(Duration::from_secs(
                        lag_waits.split_off_first().copied().unwrap_or(0),
                    ));
                    observations = Observations::default();
                }
            }
        }
    }

    pub fn record(&mut self, id: &TransactionId, event: Event) -> Result<()> {
        match &event {
            Event::Warned { message, .. } => self.progress.warn(message),
            Event::LeftOpen { reason } => {
                self.progress.warn(&format!("not closing the old pull request: {reason}"))
            }
            Event::Retargeted { branch, .. } => {
                let old = &self.journal.transaction(id)?.plan.base_branch;
                self.progress.note(&format!("the base has changed from {old} to {branch}"))
            }
            Event::Corrected { problems } => {
                // The lines after the first are a test's output, which is for whoever does the work.
                let lines: Vec<_> = problems.iter().filter_map(|it| it.lines().next()).collect();
                self.progress.note(&format!("sent back to be corrected:\n  {}", lines.join("\n  ")))
            }
            _ => {}
        }
        self.journal.record(id, event)
    }

    pub fn pause(
        &mut self,
        id: &TransactionId,
        resume_with: ResumeWith,
        reason: String,
    ) -> Result<()> {
        self.record(id, Event::Paused { pause: Pause::new(resume_with, reason) })
    }

    pub fn pause_for_interruption(&mut self, id: &TransactionId) -> Result<()> {
        self.pause(
            id,
            ResumeWith::Continue,
            "interrupted; everything that was running has been stopped".into(),
        )
    }

    fn report_interference(&mut self, id: &TransactionId) -> Result<()> {
        let Some(how) = self.journal.take_interference() else { return Ok(()) };
        let reason = format!(
            "the journal was changed by someone else during the run: it was {how}. Its entries have been put back."
        );
        if self.journal.transaction(id)?.stage.is_final() {
            self.progress.warn(&reason);
            return Ok(());
        }
        self.pause(id, ResumeWith::Continue, reason)
    }

    fn ask(&mut self, id: &TransactionId, stacked: &[PullRequest]) -> Result<()> {
        self.ports.prompter.preview(self.journal.transaction(id)?, stacked)?;
        let transaction = self.journal.transaction(id)?;
        let decision = match self.flags.yes {
            true => Some(Decision::Publish),
            false => self.ports.prompter.confirm(transaction)?,
        };
        match decision {
            Some(Decision::Publish) => self.record(id, Event::Approved),
            Some(Decision::Guide(guidance)) => {
                let flags = Resumption { guidance: Some(guidance), ..Resumption::default() };
                self.record(id, Event::Resumed(flags))
            }
            Some(Decision::NotYet) => {
                self.pause(id, ResumeWith::Yes, "you chose not to publish yet".into())
            }
            None => self.pause(
                id,
                ResumeWith::Yes,
                "ready to publish, but there is no terminal to ask on".into(),
            ),
        }
    }

    fn hand_off(&mut self, id: &TransactionId, invocation_id: &InvocationId) -> Result<()> {
        let mut invocation = find(self.journal.transaction(id)?, invocation_id)?.clone();
        invocation.handoffs += 1;
        self.record(
            id,
            Event::HandedOff { invocation: invocation.id.clone(), count: invocation.handoffs },
        )?;
        // `--force` answers what the user has seen, not what turns up after more has happened.
        self.flags.force &=
            matches!(invocation.effect, Effect::Command { .. } | Effect::Test { .. });
        let answered = |answer| Event::Answered {
            invocation: invocation.id.clone(),
            answer: handoff::marked(&invocation, answer),
        };
        match self.send(id, &invocation) {
            Ok(Some(answer)) => self.record(id, answered(answer)),
            Ok(None) => {
                self.ports.process.wait(handoff::back_off(invocation.handoffs));
                Ok(())
            }
            Err(Undelivered::NotSent(error)) => {
                self.record(
                    id,
                    answered(Answer::unsuccessful(Outcome::Unavailable, &error.message)),
                )?;
                Err(error)
            }
            Err(Undelivered::Unknown(error)) => Err(error),
        }
    }

    fn send(
        &mut self,
        id: &TransactionId,
        invocation: &Invocation,
    ) -> Result<Option<Answer>, Undelivered> {
        if !invocation.effect.is_outside_write() {
            let transaction = self.journal.transaction(id).map_err(Undelivered::NotSent)?;
            return self.ports.executor.run(transaction, invocation).map_err(Undelivered::Unknown);
        }
        self.journal.share().map_err(Undelivered::NotSent)?;
        self.progress.stage(&format!("about to {}", invocation.effect.describe()));
        let transaction = self.journal.transaction(id).map_err(Undelivered::NotSent)?;
        match write(self.ports.forge, transaction, invocation) {
            Ok(answer) => Ok(Some(answer)),
            Err(ForgeError::Unavailable(error)) => Err(Undelivered::NotSent(error)),
            Err(
                ForgeError::NotFound { status, message } | ForgeError::Refused { status, message },
            ) => Ok(Some(Answer {
                exit_code: status.into(),
                ..Answer::unsuccessful(Outcome::Failed, message)
            })),
            Err(ForgeError::Unanswered(why)) => {
                self.progress.warn(&format!(
                    "no answer ({why}); checking what happened before trying again"
                ));
                Ok(None)
            }
        }
    }
}

fn find<'a>(transaction: &'a Transaction, id: &InvocationId) -> Result<&'a Invocation> {
    let unknown = || Error::unavailable(handoff::sentences::unknown(id.as_str()));
    transaction.invocation(id).ok_or_else(unknown)
}

/// Whether a step goes past something that would otherwise have been a pause.
fn uses_force(step: &Step, observations: &Observations) -> bool {
    let Step::Record(event) = step else { return false };
    match **event {
        Event::Waived { .. } => true,
        Event::Watched { snapshot: None } => observations.found_tampering(),
        _ => false,
    }
}

enum Undelivered {
    NotSent(Error),
    /// It may be running or done; the next process will find out.
    Unknown(Error),
}
