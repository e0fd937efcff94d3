//! The design that comes before a replan's work. Pure.

use crate::engine::{Flow, State, Step, record};
use crate::journal::{Event, Job, JobSpec};
use crate::model::Phase;

/// Has the design for `job` written and reviewed, where that is wanted.
pub(super) fn design(state: State<'_>, job: &Job) -> Flow {
    let transaction = state.transaction;
    if let Some(design) = transaction.job().filter(|current| current.is_design()) {
        return write(state, design);
    }
    if transaction.can_design() && is_wanted(state)? {
        let spec = JobSpec {
            phase: Phase::Design,
            finding_ids: Vec::new(),
            ruled_out: Vec::new(),
            round: 0,
            ..job.spec.clone()
        };
        return Err(record(Event::Assigned { spec }));
    }
    if transaction.design.needs_review() { Err(Step::ShowDesign) } else { Ok(()) }
}

fn is_wanted(state: State<'_>) -> Flow<bool> {
    Ok(state.transaction.design.is_requested || state.wants_design()?)
}

/// The agent or the settings may have changed since it was assigned. A run that has started is
/// still collected, but no other begins unless the design is still wanted.
fn write(state: State<'_>, job: &Job) -> Flow {
    let next = state.implement(job);
    let starts_work =
        job.by_hand || matches!(next, Err(Step::Invoke(_) | Step::Send(_) | Step::HandToPerson));
    if starts_work && !is_wanted(state)? {
        return Err(record(Event::Designed { design: None }));
    }
    next
}
