//! What a transaction has spent, together with the run around it or the replans inside it.

use jiff::Timestamp;

use super::Transaction;
use crate::journal::{Event, Pause, ResumeWith};
use crate::model::budget::microdollars;
use crate::model::{Budget, Resource, Usage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spending {
    milliseconds: u64,
    usage: Usage,
    /// `milliseconds` at the latest hand-off.
    at_handoff: u64,
    last_entry: Timestamp,
}

impl Spending {
    pub(super) fn new(at: Timestamp) -> Self {
        Self { milliseconds: 0, usage: Usage::default(), at_handoff: 0, last_entry: at }
    }

    pub(super) fn after(mut self, event: &Event, at: Timestamp) -> Self {
        if !follows_a_wait_for_the_user(event) {
            self = self.until(at);
        }
        self.last_entry = at;
        match event {
            Event::HandedOff { .. } => self.at_handoff = self.milliseconds,
            Event::Answered { answer, .. } => {
                self.usage = self.usage + answer.usage.unwrap_or_default();
                // An agent works on when autoforge is killed, and no entry marks that time.
                let ended = self.at_handoff.saturating_add(answer.milliseconds.unwrap_or(0));
                self.milliseconds = self.milliseconds.max(ended);
            }
            _ => {}
        }
        self
    }

    /// Adds the time that has passed since the last entry.
    #[must_use]
    pub fn until(self, now: Timestamp) -> Self {
        // A clock can be set back, and another clone's can differ.
        let gap = u64::try_from(now.duration_since(self.last_entry).as_millis()).unwrap_or(0);
        Self { milliseconds: self.milliseconds.saturating_add(gap), last_entry: now, ..self }
    }

    pub fn of(&self, resource: Resource) -> u64 {
        let Usage { input_tokens, output_tokens, cost_usd } = self.usage;
        match resource {
            Resource::Time => self.milliseconds,
            Resource::Cost => microdollars(cost_usd.unwrap_or(0.0)),
            Resource::Tokens => {
                input_tokens.unwrap_or(0).saturating_add(output_tokens.unwrap_or(0))
            }
        }
    }

    /// What is left under a cap, if there is one.
    pub fn left_of(&self, budget: &Budget, resource: Resource) -> Option<u64> {
        Some(budget.get(resource)?.saturating_sub(self.of(resource)))
    }
}

/// Whether the time before this event was spent waiting for the user, and so is not working time.
fn follows_a_wait_for_the_user(event: &Event) -> bool {
    matches!(
        event,
        Event::Resumed(_)
            | Event::Claimed { .. }
            | Event::Ruled { .. }
            | Event::Reopened
            | Event::Approved
            | Event::Aborted { .. }
            | Event::Paused { pause: Pause { resume_with: ResumeWith::Yes, .. } }
    )
}

impl Transaction {
    /// The caps that apply: the settings', unless a flag has replaced them.
    pub fn budget(&self, configured: &Budget) -> Budget {
        configured.overridden_by(&self.options.budget)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::{Answer, Resumption};

    fn seconds_after(events: &[(i64, Event)]) -> u64 {
        let at = |second: i64| Timestamp::from_second(second).unwrap();
        let add = |spent: Spending, (second, event): &(i64, Event)| spent.after(event, at(*second));
        events.iter().fold(Spending::new(at(0)), add).of(Resource::Time) / 1000
    }

    fn handed_off() -> Event {
        Event::HandedOff { invocation: 1.into(), count: 1 }
    }

    fn answered(seconds: u64) -> Event {
        let answer = Answer { milliseconds: Some(seconds * 1000), ..Answer::succeeded("") };
        Event::Answered { invocation: 1.into(), answer }
    }

    #[test]
    fn time_at_a_pause_or_a_question_is_not_counted() {
        let resumed = Event::Resumed(Resumption::default());
        let events =
            [(5, handed_off()), (20, answered(15)), (900, resumed), (999, Event::Approved)];
        assert_eq!(seconds_after(&events), 20);
    }

    #[test]
    fn an_agent_that_outlives_a_kill_is_counted_once() {
        let resumed = || Event::Resumed(Resumption::default());
        assert_eq!(seconds_after(&[(5, handed_off()), (900, resumed()), (901, answered(60))]), 65);
        assert_eq!(seconds_after(&[(5, handed_off()), (35, resumed()), (65, answered(60))]), 65);
    }

    #[test]
    fn a_clock_that_is_set_back_gives_no_time_back() {
        assert_eq!(seconds_after(&[(50, handed_off()), (10, answered(0)), (15, Event::Done)]), 55);
    }
}
