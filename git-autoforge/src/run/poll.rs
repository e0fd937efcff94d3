//! The reads of the forge that a wait needs.

use super::{Poll, PullSnapshot, base};
use crate::forge::{Check, ForgeError};
use crate::journal::Transaction;
use crate::model::{CommitId, Result, UnreadChecks};
use crate::target::{Reviews, Trust};
use crate::workspace::Workspace;

/// Asking about each costs two calls.
const MOST_EARLIER_COMMITS: usize = 5;

pub(super) fn checks(workspace: &Workspace, commit: &CommitId) -> Result<Vec<Check>, UnreadChecks> {
    workspace.connection.forge().checks(commit).map_err(|cause| {
        let why = format!("could not read the checks of {}: {cause}", commit.short());
        match cause {
            ForgeError::NotFound { .. } | ForgeError::Refused { .. } => UnreadChecks::Refused(why),
            _ => UnreadChecks::ForNow(why),
        }
    })
}

/// Three calls on GitHub, and one more where someone's access has to be asked for.
pub(super) fn poll(
    workspace: &Workspace,
    run: &Transaction,
    head: &CommitId,
) -> Result<Option<Poll>> {
    let Workspace { repo, connection, config, .. } = workspace;
    let number = run.change.as_ref().and_then(|change| change.number);
    let Some((host, number)) = connection.host().zip(number) else { return Ok(None) };
    let checks = match checks(workspace, head) {
        Err(UnreadChecks::ForNow(_)) => return Ok(None),
        read => read.unwrap_or_default(),
    };
    // With no authors, the earlier versions of their comments are not fetched.
    let Some((pull, mut discussion)) = host.survey(&[number], &[])?.pulls.pop() else {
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
    if workspace.connection.host().is_none() {
        return Ok(false);
    }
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
    let may_have_some = |commit| match checks(workspace, commit) {
        Ok(checks) => !checks.is_empty(),
        Err(unread) => matches!(unread, UnreadChecks::ForNow(_)),
    };
    Ok(commits.iter().take(MOST_EARLIER_COMMITS).any(may_have_some))
}
