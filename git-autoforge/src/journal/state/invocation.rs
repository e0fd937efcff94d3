//! An effect that was journaled, with its hand-offs and its answer.

use crate::journal::{Answer, Effect, Outcome};
use crate::model::InvocationId;

#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub id: InvocationId,
    pub effect: Effect,
    pub handoffs: u32,
    pub answer: Option<Answer>,
    /// Whether the user has continued since it went wrong, which allows a new try.
    pub retry_allowed: bool,
}

impl Invocation {
    pub fn outcome(&self) -> Option<Outcome> {
        self.answer.as_ref().map(|answer| answer.outcome)
    }

    pub fn succeeded(&self) -> bool {
        self.outcome() == Some(Outcome::Succeeded)
    }

    /// Whether there is nothing more to try. A command that fails has given its answer, but one
    /// that could not start is tried again once the user has continued.
    pub fn is_settled(&self) -> bool {
        let is_command = matches!(self.effect, Effect::Command { .. });
        let may_start_now =
            self.retry_allowed && self.answer.as_ref().is_some_and(Answer::could_not_start);
        self.succeeded()
            || (is_command && self.outcome() == Some(Outcome::Failed) && !may_start_now)
    }

    /// Handed over, and nothing has come back.
    pub fn is_outstanding(&self) -> bool {
        self.handoffs > 0 && self.answer.is_none()
    }

    /// Whether it may have taken effect without our knowing. A refusal speaks only for the last
    /// hand-off: an earlier one may be the reason for it.
    pub fn may_have_happened(&self) -> bool {
        match self.outcome() {
            Some(Outcome::Succeeded) => false,
            None => self.handoffs > 0,
            Some(_) => self.handoffs > 1 && self.effect.is_outside_write(),
        }
    }
}

impl Answer {
    /// Whether a shell said that the program is missing or cannot be executed.
    pub fn could_not_start(&self) -> bool {
        matches!(self.exit_code, 126 | 127)
    }
}
