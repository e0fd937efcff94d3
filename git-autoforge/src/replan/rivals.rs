//! Two replacements of one pull request, from clones that published at the same time. Pure.

use crate::engine::{Flow, State, pause};
use crate::forge::PrState;
use crate::journal::{Concern, Effect, OldChange, ResumeWith};
use crate::model::ChangeRef;

/// Leaves the one that was opened first. Only the later clone is sure to see the other's, so it is
/// the one that withdraws.
pub(super) fn settle(state: State<'_>, old: &OldChange, ours: &[ChangeRef]) -> Flow {
    let Some(first) = ours[0].number else { return Ok(()) };
    let (name, urls) = (&old.change.url, ChangeRef::urls(ours));
    for rival in super::steps::rivals(state, old)? {
        let concern = Concern::Rival(rival.url.clone());
        if state.transaction.waived.contains(&concern) {
            continue;
        }
        if rival.number > first {
            state.warn(format!(
                "{} also replaces {name}, and was opened after {}; close it if whoever opened it does not",
                rival.url, ours[0].url
            ))?;
            continue;
        }
        // Another try at a close that was refused would use the user's `--force` up.
        state.apply_force(&concern)?;
        for number in ours.iter().rev().filter_map(|change| change.number) {
            let close = Effect::Close { number };
            let is_closing = !state.transaction.invocations_for(&close).is_empty();
            // One that a person has closed or reopened is theirs to decide on.
            if is_closing || state.state_changes(number)? == 0 {
                state.deliver(close, || Ok(()))?;
            }
        }
        let both = format!("{} and {urls} both replace {name}", rival.url);
        let mut is_withdrawn = true;
        for change in ours {
            is_withdrawn &= state.status(change)?.state == PrState::Closed;
        }
        if is_withdrawn {
            let reason = format!(
                "{both}. The first is kept, and the second is closed; its branch stays. To use the \
                 second, reopen it, close the first, and continue. Otherwise abort."
            );
            return Err(pause(ResumeWith::Abort, reason));
        }
        let reason = format!("{both}. Keep only one of them. With --force neither is changed.");
        state.pause_unless_waived(concern, reason)?;
    }
    Ok(())
}
