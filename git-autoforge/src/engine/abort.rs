//! Ends a task early. It stops what runs here, and deletes and closes nothing outside.

use super::query::Observations;
use super::read_back::Landed;
use super::{Driver, State, Step};
use crate::journal::{Event, Invocation, Transaction};
use crate::model::Result;

impl Driver<'_, '_> {
    /// Aborts every open transaction, innermost first. `is_trusted` is false where the user's hooks
    /// or config have changed: the forge is then not read, and unanswered writes stay in doubt.
    pub fn abort(&mut self, is_trusted: bool) -> Result<()> {
        while let Some(open) = self.journal.task().open() {
            let id = open.id.clone();
            let event = match open.watch {
                Some(_) if is_trusted => Event::Watched { snapshot: None },
                _ => self.stop_and_account_for(open, is_trusted)?,
            };
            self.record(&id, event)?;
        }
        Ok(())
    }

    fn stop_and_account_for(&self, transaction: &Transaction, is_trusted: bool) -> Result<Event> {
        let (mut published, mut in_doubt) = (Vec::new(), Vec::new());
        for invocation in transaction.invocations() {
            let describe = |url: &str| match url {
                "" => invocation.effect.describe(),
                url => format!("{} ({url})", invocation.effect.describe()),
            };
            if !invocation.effect.is_outside_write() {
                if invocation.is_outstanding() {
                    self.ports.executor.stop(transaction, invocation)?;
                }
            } else if invocation.succeeded() {
                published.extend(invocation.answer.iter().map(|answer| describe(&answer.stdout)));
            } else if invocation.may_have_happened() {
                match is_trusted.then(|| self.read_back(transaction, invocation)).flatten() {
                    Some(Landed::Yes(answer)) => published.push(describe(&answer.stdout)),
                    Some(Landed::Altered(url)) => published.push(describe(&url)),
                    // What is not there yet may still land.
                    Some(Landed::No | Landed::Overtaken) | None => in_doubt.push(describe("")),
                }
            }
        }
        published.dedup();
        in_doubt.dedup();
        Ok(Event::Aborted { published, in_doubt })
    }

    /// `None` means that the forge could not be read, which must not stop an abort.
    fn read_back(&self, transaction: &Transaction, invocation: &Invocation) -> Option<Landed> {
        let mut observations = Observations::default();
        loop {
            let (config, force, waited_enough) = (self.config, false, true);
            let state =
                State { transaction, config, force, waited_enough, observations: &observations };
            match state.read_back(invocation) {
                Err(Step::Query(query)) => {
                    observations.read(query, transaction, self.ports).ok()?
                }
                landed => return landed.ok(),
            }
        }
    }
}
