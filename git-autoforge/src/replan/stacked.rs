//! Tells each pull request that is stacked on the old one how to move. Pure.

use crate::engine::description::inert;
use crate::engine::{Flow, State};
use crate::forge::{PrState, marker};
use crate::journal::{OldChange, Topic};
use crate::model::text::shell_word;
use crate::model::{BranchName, PrNumber};

/// Only once the old pull request is closed: until then they may stay where they are. Their bases
/// are left to their authors, who have to rebase first. A comment that fails is only a warning.
pub(super) fn tell_how_to_move(state: State<'_>, old_change: &OldChange) -> Flow {
    let transaction = state.transaction;
    // Only the last of a stack has all of the old change.
    let Some(top) = transaction.opened.last() else { return Ok(()) };
    let numbers = old_change.change.number.zip(top.number);
    let Some((old, new)) = numbers.filter(|_| transaction.race().is_none()) else { return Ok(()) };
    let is_ours = |number| transaction.opened.iter().any(|it| it.number == Some(number));
    for pull in state.stacked_on(&old_change.change)?.iter().filter(|pull| !is_ours(pull.number)) {
        if state.status(&old_change.change)?.state != PrState::Closed {
            break;
        }
        let text = instructions(state, old_change, (old, new), &top.branch, pull.number);
        let marker = marker::Stacked { transaction: transaction.id.clone() };
        state.warn_if_failed(state.comment(
            pull.number,
            Topic::Stacked,
            (text, marker),
            || Ok(()),
        )?)?;
    }
    Ok(())
}

fn instructions(
    state: State<'_>,
    old_change: &OldChange,
    (old, new): (PrNumber, PrNumber),
    branch: &BranchName,
    stacked: PrNumber,
) -> String {
    let (plan, provider) = (&state.transaction.plan, state.provider());
    // A base has to be a branch of the repository itself.
    let is_in_fork = plan.forge_repo.as_ref().is_some_and(|it| it.publish_to != it.repository);
    let base = if is_in_fork { &plan.base_branch } else { branch };
    // The forge's own refs outlast the branches. Of two that are fetched, FETCH_HEAD is the first.
    let mut commands = vec![
        format!("git fetch origin {} {}", provider.head_ref(new), provider.head_ref(old)),
        format!("git rebase --onto FETCH_HEAD {}", old_change.head),
        "git push --force-with-lease".into(),
    ];
    let mut notes = String::new();
    match provider.change_base_command(stacked, &shell_word(base.as_str())) {
        Some(command) => commands.push(command),
        None => {
            notes += &format!("Then change this pull request's base to {}. ", inert(base.as_str()))
        }
    }
    if is_in_fork {
        notes +=
            &format!("{new} comes from a fork, so its commits are shown here until it is merged. ");
    }
    notes += match plan.split {
        Some(_) => "The old pull request was split, and that is its last part.",
        None => "The replacement is a new implementation, so expect conflicts.",
    };
    format!(
        "This pull request is stacked on {old}, which has been closed and replaced by {new}. To move \
         it, check out its branch and run these commands, where `origin` is this repository:\n\n\
         ```sh\n{}\n```\n\n{notes}",
        commands.join("\n")
    )
}
