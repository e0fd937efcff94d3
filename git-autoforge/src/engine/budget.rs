//! Pauses once a cap is reached. Pure.

use std::time::Duration;

use jiff::Timestamp;

use super::{Flow, State, record};
use crate::journal::{Event, Pause, ResumeWith, Spending};
use crate::model::{Cap, Resource};

impl State<'_> {
    /// Comes before an agent's run, which spends all three.
    pub(super) fn within_budget(self) -> Flow {
        self.within(&[Resource::Time, Resource::Cost, Resource::Tokens], self.transaction.spending)
    }

    /// Comes before a command or a test, which spends only time.
    pub(super) fn within_time(self) -> Flow {
        self.within(&[Resource::Time], self.transaction.spending)
    }

    /// Returns what is left of `--max-time`, if that is set, and pauses if nothing is.
    pub fn time_left_at(self, now: Timestamp) -> Flow<Option<Duration>> {
        let spent = self.transaction.spending.until(now);
        self.within(&[Resource::Time], spent)?;
        let left = spent.left_of(&self.transaction.budget(&self.config.budget), Resource::Time);
        Ok(left.map(Duration::from_millis))
    }

    fn within(self, resources: &[Resource], spent: Spending) -> Flow {
        let budget = self.transaction.budget(&self.config.budget);
        let caps = budget.caps().filter(|(resource, _)| resources.contains(resource));
        let reached: Vec<_> = caps.filter(|(it, cap)| spent.of(*it) >= *cap).collect();
        if reached.is_empty() {
            return Ok(());
        }
        let describe = |(it, cap): &(Resource, u64)| {
            format!("{} of {} (--max-{})", it.show(spent.of(*it)), it.show(*cap), it.noun())
        };
        let reason = format!(
            "the budget is used up: {}. The work is kept, and continues with a higher cap.",
            reached.iter().map(describe).collect::<Vec<_>>().join(", ")
        );
        let higher = reached.iter().map(|(it, _)| (*it, Cap(Some(it.next_cap(spent.of(*it))))));
        let pause =
            Pause { budget: higher.collect(), ..Pause::new(ResumeWith::MoreBudget, reason) };
        Err(record(Event::Paused { pause }))
    }
}
