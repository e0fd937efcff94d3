//! Reads the old pull request's reviews again, for what was posted since the replan began.

use std::collections::HashSet;

use crate::engine::LateReviews;
use crate::model::{Error, Finding, Result};
use crate::phase::{Context, JobView};
use crate::reviews;
use crate::target::{Reviews, Trust, rulings_on};

pub(super) fn read(view: JobView<'_>) -> Result<LateReviews> {
    let JobView { workspace, transaction, job } = view;
    let old = transaction.plan.old.as_ref().map(|old| &old.change);
    let (Some(host), Some(old), Some(number)) =
        (workspace.connection.host(), old, old.and_then(|old| old.number))
    else {
        return Ok(LateReviews::default());
    };
    let settings = &workspace.config.review;
    let (_, mut discussion) =
        host.survey(&[number], &reviews::authors(settings))?.pop().ok_or_else(|| {
            Error::unavailable(format!("could not read the reviews of {} again", old.url))
        })?;
    let outsiders = transaction.options.include_outsiders;
    let trust = Trust { own_logins: &transaction.logins, ..Trust::outsiders(outsiders) };
    let mut history = Reviews::history_in(&mut discussion, settings, trust);
    rulings_on(&workspace.repo, &transaction.task, old)?.apply(&mut history);

    let given = Context::load(&workspace.repo, &job.spec.context)?.findings;
    let keys: HashSet<_> = given.iter().filter_map(|it| it.key.as_ref()).collect();
    // A finding that was stored without a key is known by its comment.
    let urls: HashSet<_> = given.iter().filter(|it| it.key.is_none()).map(|it| &it.url).collect();
    let was_given = |finding: &Finding| {
        finding.key.as_ref().is_some_and(|key| keys.contains(key)) || urls.contains(&finding.url)
    };
    let findings = history.findings().filter(|it| !it.is_resolved && !was_given(it));
    Ok(LateReviews { findings: findings.cloned().collect(), approvals: discussion.approvals() })
}
