//! At-least-once delivery: what to do next with an invocation, whatever its effect. Pure.

pub mod sentences;

use std::time::Duration;

use crate::journal::{Answer, Invocation, Outcome};

const MOST_HANDOFFS: u32 = 3;

#[derive(Debug, PartialEq)]
pub enum Move<'a> {
    /// Journal a new invocation.
    Begin,
    Send(&'a Invocation),
    /// Journal this answer: the world gave it, or autoforge does in the recipient's place.
    Answer(&'a Invocation, Answer),
    Settled(&'a Invocation),
    /// It went wrong, and only the user can ask for another try.
    Failed(&'a Invocation),
}

/// The next move, given all tries at one thing, oldest first.
///
/// `observe` reads the world for a try that may have happened. It gives the answer if that settles
/// it, and its error, such as "I have to read first", passes through.
pub fn next_move<'a, E>(
    tries: &[&'a Invocation],
    observe: impl FnOnce(&Invocation) -> Result<Option<Answer>, E>,
) -> Result<Move<'a>, E> {
    if let Some(settled) = tries.iter().find(|invocation| invocation.is_settled()) {
        return Ok(Move::Settled(settled));
    }
    if let Some(doubtful) = tries.iter().rfind(|invocation| invocation.may_have_happened())
        && let Some(answer) = observe(doubtful)?
    {
        return Ok(Move::Answer(doubtful, marked(doubtful, answer)));
    }
    Ok(match tries.last() {
        None => Move::Begin,
        Some(last) if last.retry_allowed => Move::Begin,
        Some(last) if last.answer.is_some() => Move::Failed(last),
        Some(last) if last.handoffs < MOST_HANDOFFS => Move::Send(last),
        Some(last) => {
            Move::Answer(last, Answer::unsuccessful(Outcome::InDoubt, sentences::in_doubt(last)))
        }
    })
}

/// The answer as it is kept: after a redelivery, its stderr begins by saying so.
pub fn marked(invocation: &Invocation, answer: Answer) -> Answer {
    Answer { stderr: sentences::with_mark(invocation, &answer.stderr), ..answer }
}

/// How long to let an unanswered hand-off land before reading it back.
pub fn back_off(handoffs: u32) -> Duration {
    Duration::from_millis(500 << handoffs.min(MOST_HANDOFFS))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::Effect;
    use crate::model::PrNumber;

    fn close(handoffs: u32, outcome: Option<Outcome>) -> Invocation {
        let answer = outcome.map(|outcome| Answer::unsuccessful(outcome, ""));
        Invocation {
            id: 1.into(),
            effect: Effect::Close { number: PrNumber(1) },
            handoffs,
            answer,
            retry_allowed: false,
        }
    }

    fn unread<'a>(tries: &[&'a Invocation]) -> Result<Move<'a>, &'static str> {
        next_move(tries, |_| Err("look first"))
    }

    #[test]
    fn only_a_first_handoff_goes_out_without_a_read() {
        let fresh = close(0, None);
        assert_eq!(unread(&[&fresh]), Ok(Move::Send(&fresh)));
        assert_eq!(unread(&[&close(1, None)]), Err("look first"));
        assert_eq!(unread(&[&close(2, Some(Outcome::Failed))]), Err("look first"));
        assert_eq!(unread(&[&close(3, Some(Outcome::InDoubt)), &fresh]), Err("look first"));
    }

    #[test]
    fn there_is_no_fourth_handoff() {
        let third = close(3, None);
        let Ok(Move::Answer(_, answer)) = next_move(&[&third], |_| Ok::<_, ()>(None)) else {
            panic!()
        };
        assert_eq!(
            (answer.outcome, answer.exit_code, answer.stdout.as_str()),
            (Outcome::InDoubt, 1, "")
        );
        assert!(
            answer.stderr.starts_with(r#"This was handed to "GitHub" 3 times and never answered"#)
        );
    }
}
