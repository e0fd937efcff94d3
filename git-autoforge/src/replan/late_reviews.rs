//! What follows from reviews that reach the old pull request while it is being replaced. Pure.

use std::collections::HashSet;

use crate::engine::{Flow, State, record};
use crate::journal::{Concern, Event, OldChange};
use crate::model::text::counted;
use crate::ui::program_name;

/// Journals the findings that the agent was not given, which makes them open findings of the
/// replacement. Pauses if a maintainer has approved a pull request that is about to be closed.
pub(super) fn take_in(state: State<'_>, old: &OldChange) -> Flow {
    if old.change.number.is_none() {
        return Ok(());
    }
    let (transaction, name) = (state.transaction, &old.change.url);
    let late = state.late_reviews()?;
    let known: HashSet<_> = transaction.inherited().iter().map(|finding| &finding.key).collect();
    let findings: Vec<_> =
        late.findings.iter().filter(|finding| !known.contains(&finding.key)).cloned().collect();
    if !findings.is_empty() {
        if transaction.is_frozen() {
            state.warn(format!(
                "{name} got {} after the description was written; `{program} findings` lists them \
                 as open on the replacement",
                counted(findings.len(), "new finding"),
                program = program_name()
            ))?;
        }
        return Err(record(Event::Inherited { findings }));
    }
    if !transaction.will_close_old() {
        return Ok(());
    }
    for approval in late.approvals.iter().filter(|it| !old.approvals.contains(&it.id)) {
        let reason = format!(
            "{} approved {name} while its replacement was being built, so it may be ready to merge. \
             With --force it is replaced and closed all the same. To keep it, use --abort.",
            approval.login
        );
        state.pause_unless_waived(Concern::Approved(approval.id.clone()), reason)?;
    }
    Ok(())
}
