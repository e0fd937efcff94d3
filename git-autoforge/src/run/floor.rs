//! `review.floor`: which findings are deferred, and their list on the pull request. Pure.
//!
//! A deferral is an ordinary ruling, so `findings` shows it and can restore it.

use std::collections::HashSet;

use super::steps::still_open;
use crate::engine::description::deferred_line;
use crate::engine::{Flow, State};
use crate::forge::marker;
use crate::journal::{Effect, Invocation, Ruling, RulingAction, Task, Topic};
use crate::model::text::counted;
use crate::model::{AuthorRole, ChangeRef, CommitId, Finding, ReviewHistory, Severity};
use crate::triage;

/// Before this round every finding is fixed.
const FIRST_ROUND: u32 = 3;
/// Keeps the list within one comment.
const MOST_LISTED: usize = 40;

/// Those of the due findings that are not to be fixed. The user's own ruling on one holds.
pub(super) fn below(floor: Severity, round: u32, due: &[Finding], task: &Task) -> Vec<Finding> {
    let is_deferred = |it: &&Finding| {
        round >= FIRST_ROUND
            && it.role == Some(AuthorRole::Bot)
            && it.severity_class().is_some_and(|severity| severity < floor)
            && task.rulings.iter().all(|ruling| ruling.finding.key != it.key)
    };
    due.iter().filter(is_deferred).cloned().collect()
}

pub(super) fn ruling(finding: Finding, change: &ChangeRef, head: &CommitId) -> Ruling {
    Ruling {
        action: RulingAction::Defer,
        finding,
        reason: Some("it is below review.floor".into()),
        by_floor: true,
        change: change.clone(),
        head: head.clone(),
    }
}

/// The deferrals still to be listed whose findings have another id by now, with that id. The run's
/// own review gives a new number to a round that others had begun.
pub(super) fn renumbered(history: &ReviewHistory, task: &Task, change: &ChangeRef) -> Vec<Ruling> {
    let listed = listed_count(task, change);
    let unlisted = deferrals_on(task, change).filter(|(index, _)| *index >= listed);
    let with_new_id = |(_, ruling): (usize, &Ruling)| {
        let mut ruled_out = history.ruled_out.iter().map(|it| &it.finding);
        let now = ruled_out.find(|it| it.key == ruling.finding.key)?;
        (now.id != ruling.finding.id).then(|| Ruling { finding: now.clone(), ..ruling.clone() })
    };
    unlisted.filter_map(with_new_id).collect()
}

/// The floor's own deferrals, each with its index among the rulings.
fn deferrals_on<'a>(
    task: &'a Task,
    change: &ChangeRef,
) -> impl Iterator<Item = (usize, &'a Ruling)> {
    task.deferrals().filter(|(_, it)| it.by_floor && it.change.is(change))
}

/// How many rulings the task had when it last listed its deferrals on this change.
fn listed_count(task: &Task, change: &ChangeRef) -> usize {
    let listed_up_to = |it: &Invocation| match it.effect {
        Effect::Comment { number, topic: Topic::Deferred(count), .. } => {
            (change.number == Some(number) && it.succeeded()).then_some(count)
        }
        _ => None,
    };
    let invocations = task.transactions.iter().flat_map(|it| it.invocations());
    let in_issue = change.number.and_then(|number| task.followed_up(number)).map(|it| it.rulings);
    invocations.filter_map(listed_up_to).chain(in_issue).max().unwrap_or(0)
}

/// Posts the deferred findings that are not listed yet: in an issue with `--follow-up`, and
/// otherwise, or if the forge refuses that, in a comment.
pub(super) fn list(state: State<'_>, task: &Task, change: &ChangeRef) -> Flow {
    let Some(number) = change.number else { return Ok(()) };
    let (rulings, deferred) = (task.rulings.len(), task.deferred_on(change));
    let is_followed_up = task.followed_up(number).is_some_and(|it| it.covers(number, rulings));
    if state.transaction.options.follow_up && !deferred.is_empty() && !is_followed_up {
        match state.follow_up((number, rulings), &deferred, || may_post(state, change))? {
            Some(refused) => state.warn_if_failed(refused)?,
            None => return Ok(()),
        }
    }
    let listed = listed_count(task, change);
    let mut seen = HashSet::new();
    let unlisted = deferrals_on(task, change).filter(|(index, Ruling { finding, .. })| {
        // A reviewer may raise the same thing in every round.
        let problem = (&finding.path, triage::title(&finding.text));
        seen.insert(problem) && *index >= listed
    });
    let findings: Vec<_> = unlisted.map(|(_, ruling)| &ruling.finding).collect();
    if findings.is_empty() {
        return Ok(());
    }
    let marker = marker::Deferred { transaction: state.transaction.id.clone(), rulings };
    let text = (render(&findings), marker);
    let posted =
        state.comment(number, Topic::Deferred(rulings), text, || may_post(state, change))?;
    state.require(posted).map(drop)
}

/// A list that was begun is finished before the next job, which would not know of it.
pub(super) fn finish_list(state: State<'_>, change: &ChangeRef) -> Flow {
    for begun in state.transaction.current_attempt() {
        if matches!(begun.effect, Effect::Comment { topic: Topic::Deferred(_), .. }) {
            state.require(state.post(begun.effect.clone(), || may_post(state, change))?)?;
        }
    }
    Ok(())
}

fn may_post(state: State<'_>, change: &ChangeRef) -> Flow {
    state.get_approval().and_then(|()| still_open(state, change))
}

fn render(findings: &[&Finding]) -> String {
    let mut lines = vec![format!(
        "Autoforge deferred {} below `review.floor`, and did not fix {}:\n",
        counted(findings.len(), "finding"),
        if findings.len() == 1 { "it" } else { "them" }
    )];
    lines.extend(findings.iter().take(MOST_LISTED).map(|it| deferred_line(it)));
    let more = findings.len().saturating_sub(MOST_LISTED);
    lines.extend(
        (more > 0).then(|| format!("- and {more} more, which `git autoforge findings` lists")),
    );
    lines.join("\n")
}
