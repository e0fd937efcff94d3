//! Stops before an agent's run once a cap is reached. Pure.

use super::{Flow, State, record};
use crate::journal::{Event, Pause, ResumeWith};
use crate::model::{Cap, Resource};

impl State<'_> {
    pub(super) fn within_budget(self) -> Flow {
        let (spent, budget) =
            (self.transaction.spending, self.transaction.budget(&self.config.budget));
        let reached: Vec<_> = budget.caps().filter(|(it, cap)| spent.of(*it) >= *cap).collect();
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
