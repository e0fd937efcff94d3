//! The vocabulary of the pure next-step functions.

use std::fmt::Display;

use super::query::{Observations, Query};
use super::read_back::{Landed, observed};
use crate::config::ProofMode;
use crate::forge::{Account, PullRequest};
use crate::handoff::{self, Move};
use crate::journal::{
    Answer, Concern, Effect, Event, Invocation, Outcome, Pause, ResumeWith, Transaction,
};
pub use crate::model::text::digest;
use crate::model::{Budget, InvocationId};

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Query(Query),
    Record(Box<Event>),
    /// Take a snapshot of the user's hooks and config, and journal it.
    Watch,
    /// Wait for a run that an earlier process started.
    Collect(InvocationId),
    /// Prepare the job for a person, and pause.
    HandToPerson,
    /// Show the design, and pause for its review.
    ShowDesign,
    /// Take the job's commits into the repository, and check them and its result.
    CheckResult {
        job: usize,
    },
    /// Fetch the reviewed commits, compare the candidate with them, and journal the result.
    Compare,
    /// Find out whether the base branch is gone and, if so, fetch the one that took its place.
    FindNewBase,
    /// Put the candidate on the new base.
    MoveToNewBase,
    /// Journal the intent, under a new id.
    Invoke(Box<Effect>),
    /// Journal a hand-off, then make it.
    Send(InvocationId),
    /// Show what would be published, and ask.
    Ask {
        stacked: Vec<PullRequest>,
    },
    /// Give the forge time to catch up with a push, then read it again.
    Wait,
}

/// The outcome of deciding what to do next. `Err` is not a failure: it holds the next step to
/// perform, and `Ok` means that this part of the work is complete. So a decision reads from top to
/// bottom, and `?` stops at the first thing that is left to do.
pub type Flow<T = ()> = Result<T, Step>;

pub fn record(event: Event) -> Step {
    Step::Record(Box::new(event))
}

pub fn pause(resume_with: ResumeWith, reason: impl Display) -> Step {
    record(Event::Paused { pause: Pause::new(resume_with, reason.to_string()) })
}

/// A pause that `--force` leaves by setting the concern aside.
pub fn pause_for(concern: Concern, reason: impl Display) -> Step {
    let pause =
        Pause { concern: Some(concern), ..Pause::new(ResumeWith::Force, reason.to_string()) };
    record(Event::Paused { pause })
}

/// The settings that decisions depend on. They are read anew by each process, never from the journal.
#[derive(Clone, Debug, Default)]
pub struct EngineConfig {
    pub commands: Vec<Command>,
    pub test: Option<Command>,
    pub proof: ProofMode,
    pub corrections: u32,
    pub budget: Budget,
    pub labels: globset::GlobSet,
    pub replies: bool,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub text: String,
    pub digest: String,
}

impl Command {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), digest: digest(text) }
    }
}

/// All that a decision may depend on.
#[derive(Clone, Copy)]
pub struct State<'a> {
    pub transaction: &'a Transaction,
    pub config: &'a EngineConfig,
    /// Whether the user's `--force` still applies.
    pub force: bool,
    /// Whether the forge has had all the time that it gets to catch up.
    pub waited_enough: bool,
    pub(super) observations: &'a Observations,
}

impl<'a> State<'a> {
    /// Whether an account that has held this transaction wrote it.
    pub fn is_ours(self, author: Option<&Account>) -> bool {
        let wrote = |login: &Option<String>| match (login, author) {
            (Some(login), Some(author)) => login.eq_ignore_ascii_case(&author.login),
            (None, Some(author)) => author.is_bot,
            (_, None) => false,
        };
        self.transaction.logins.iter().any(wrote)
    }

    /// Stops for a concern, unless the user has set it aside or does so now. A `--force` that
    /// answers one pause is no answer to another, which the user has not read.
    pub fn pause_unless_waived(self, concern: Concern, reason: impl Display) -> Flow {
        if self.transaction.waived.contains(&concern) {
            return Ok(());
        }
        self.apply_force(&concern)?;
        if self.force && self.transaction.forced_pause().is_none() {
            return Err(record(Event::Waived { concern }));
        }
        Err(pause_for(concern, reason))
    }

    /// Sets a concern aside if `--force` was typed in answer to the pause that showed it.
    pub fn apply_force(self, concern: &Concern) -> Flow {
        let shown = self.transaction.forced_pause().and_then(|pause| pause.concern.as_ref());
        if self.force && shown == Some(concern) {
            return Err(record(Event::Waived { concern: concern.clone() }));
        }
        Ok(())
    }

    /// Tells the user, once.
    pub fn warn(self, message: String) -> Flow {
        self.warn_with_detail(&message, None)
    }

    /// Tells the user once, even if the detail is different the next time.
    pub fn warn_with_detail(self, summary: &str, detail: Option<&str>) -> Flow {
        let digest = digest(summary);
        if self.transaction.warned_of.contains(&digest) {
            return Ok(());
        }
        let message = detail.map_or(summary.into(), |detail| format!("{summary}: {detail}"));
        Err(record(Event::Warned { message, digest }))
    }

    /// Journals an intent ahead of its turn.
    pub fn announce(self, effect: &Effect) -> Flow {
        if self.transaction.invocations_for(effect).is_empty() {
            return Err(Step::Invoke(Box::new(effect.clone())));
        }
        Ok(())
    }

    /// Gets an effect answered, and gives its last invocation, which may have failed. `guard` is
    /// passed before each hand-off.
    pub fn deliver(self, effect: Effect, guard: impl FnOnce() -> Flow) -> Flow<&'a Invocation> {
        let observe = |invocation: &Invocation| {
            if !invocation.effect.is_outside_write() {
                return self.collected(&invocation.id).cloned();
            }
            Ok(match self.read_back(invocation)? {
                Landed::Yes(answer) => Some(answer),
                Landed::Overtaken => Some(observed("")),
                Landed::No | Landed::Altered(_) => None,
            })
        };
        let step = match handoff::next_move(&self.transaction.invocations_for(&effect), observe)? {
            Move::Settled(invocation) | Move::Failed(invocation) => return Ok(invocation),
            Move::Answer(invocation, answer) => {
                return Err(record(Event::Answered { invocation: invocation.id.clone(), answer }));
            }
            Move::Begin => Step::Invoke(Box::new(effect)),
            Move::Send(invocation) => Step::Send(invocation.id.clone()),
        };
        guard()?;
        Err(step)
    }

    /// The answer of an invocation that is settled. Any other is a pause.
    pub fn require(self, invocation: &'a Invocation) -> Flow<&'a Answer> {
        let said = invocation.answer.as_ref().map_or("", |answer| &answer.stderr);
        let what = invocation.effect.describe();
        Err(match invocation.outcome() {
            _ if let Some(answer) =
                invocation.answer.as_ref().filter(|_| invocation.is_settled()) =>
            {
                return Ok(answer);
            }
            Some(Outcome::InDoubt) => pause(
                ResumeWith::Retry,
                format!("{said}\nThe invocation {} was to {what}.", invocation.id),
            ),
            Some(Outcome::Interrupted) => pause(
                ResumeWith::Continue,
                "interrupted; everything that was running has been stopped",
            ),
            Some(Outcome::Unavailable) => {
                pause(ResumeWith::Later, format!("could not {what}: {said}"))
            }
            _ => pause(
                ResumeWith::Continue,
                format!("could not {what}: {said}\nFix it and continue. To cancel, use --abort."),
            ),
        })
    }
}
