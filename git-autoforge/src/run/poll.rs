//! The reads of the forge that a wait needs.

use super::{Poll, PullSnapshot, base};
use crate::journal::Transaction;
use crate::model::{CommitId, Result};
use crate::target::{Reviews, Trust};
use crate::workspace::Workspace;

/// Asking about each costs three calls.
const MOST_EARLIER_COMMITS: usize = 5;

/// Makes four calls on GitHub, and one more if someone has asked a bot for a review.
pub(super) fn poll(
    workspace: &Workspace,
    run: &Transaction,
    head: &CommitId,
) -> Result<Option<Poll>> {
    let Workspace { repo, connection, config, .. } = workspace;
    let number = run.change().and_then(|change| change.number);
    let Some((host, number)) = connection.host().zip(number) else { return Ok(None) };
    let checks = host.checks(head, &crate::reviews::authors(&config.review));
    // With no authors, the earlier versions of their comments are not fetched.
    let Some((pull, mut discussion)) = host.survey(&[number], &[])?.pop() else {
        return Ok(None);
    };
    // For a minute after a push, the forge may still show an earlier head.
    let is_same = pull.head == *head
        || (repo.has_commit(&pull.head)? && repo.is_ancestor(&pull.head, head)?);
    if !(pull.state == crate::forge::PrState::Open && is_same)
        || base::ends_a_wait(workspace, run, head)?
    {
        return Ok(None);
    }
    discussion.head = head.clone();
    let trust =
        Trust { own_logins: &run.logins, ..Trust::outsiders(run.options.include_outsiders) };
    let responses = Reviews::history_in(&mut discussion, &config.review, trust).responses;
    Ok(Some(Poll { checks, responses }))
}

pub(super) fn had_checks(
    workspace: &Workspace,
    run: &Transaction,
    snapshot: &PullSnapshot,
) -> Result<bool> {
    let Some(host) = workspace.connection.host() else { return Ok(false) };
    let bases = run.job().map(|job| &job.spec.base).into_iter().chain([&run.plan.base]).cloned();
    let worked_on = run.jobs.iter().rev().map(|job| job.spec.start.clone());
    let reviewed =
        snapshot.history.rounds.iter().rev().filter_map(|it| it.head.as_ref()?.parse().ok());
    let parent = workspace.repo.resolve(&format!("{}^", snapshot.head))?;
    let mut commits: Vec<CommitId> = Vec::new();
    for commit in bases.chain(parent).chain(worked_on).chain(reviewed) {
        if commit != snapshot.head && !commits.contains(&commit) {
            commits.push(commit);
        }
    }
    // A commit that cannot be read for now may have had some.
    let may_have_some = |commit| {
        let checks = host.checks(commit, &[]);
        !checks.all.is_empty() || checks.unread.is_some_and(|unread| unread.is_temporary)
    };
    Ok(commits.iter().take(MOST_EARLIER_COMMITS).any(may_have_some))
}
