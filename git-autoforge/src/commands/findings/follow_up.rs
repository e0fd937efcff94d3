//! `findings --follow-up`

use serde::Serialize;

use super::subject::Subject;
use crate::engine::{Flags, follow_up_text};
use crate::journal::{Event, FollowUpPlan, Invocation, ResumeWith};
use crate::model::{Disposition, Error, PrNumber, Result, ReviewHistory, RuledOut, TransactionId};
use crate::session::Session;

/// Where the deferred findings are listed.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FollowUp {
    /// That of the issue.
    Url(String),
    /// With no forge, the user opens the issue.
    Text(String),
}

/// `None` if no finding is deferred.
pub fn list_deferred(
    session: &mut Session<'_>,
    subject: &Subject,
    history: &ReviewHistory,
) -> Result<Option<FollowUp>> {
    let (workspace, target) = (&session.workspace, &subject.target);
    let mut deferred = history.ruled_out.clone();
    deferred.retain(|it| it.ruling == Disposition::Deferred);
    // Redacted before they are cut, since half a credential is no longer recognised.
    for RuledOut { finding, .. } in &mut deferred {
        finding.text = workspace.gate.redact(&finding.text).into_owned();
    }
    if deferred.is_empty() {
        return Ok(None);
    }
    let Some((number, forge_repo)) = target.change.number.zip(workspace.connection.forge_repo())
    else {
        return Ok(Some(FollowUp::Text(follow_up_text(&target.change, &deferred))));
    };
    let task = session.journal.task();
    if task.followed_up(number).is_none_or(|it| !it.covers(number, task.rulings.len())) {
        let holder = workspace.holder(subject.login.clone())?;
        let (change, head) = (target.change.clone(), target.head.clone());
        let plan = FollowUpPlan { holder, forge_repo, change, head };
        write(session, plan, number, &deferred).map_err(|error| Error {
            message: format!("the findings are deferred, but {}", error.message),
            next: error.next.or_else(|| Some(format!("{} --follow-up", subject.command()))),
            ..error
        })?;
    }
    Ok(session.journal.task().followed_up(number).map(|it| FollowUp::Url(it.issue.clone())))
}

/// Each command begins anew. It reads the forge first, and so finds what an earlier one has written.
fn write(
    session: &mut Session<'_>,
    plan: FollowUpPlan,
    number: PrNumber,
    deferred: &[RuledOut],
) -> Result<()> {
    let task = session.journal.task();
    // Sharing the journal would run whatever that agent has put into the user's hooks or config.
    if let Some(open) = task.open().filter(|open| open.watch.is_some()) {
        return Err(Error::paused("no issue is opened while an agent's run has not been checked")
            .with_next(open.command_for(ResumeWith::Continue)));
    }
    let rulings = task.rulings.len();
    session.drive(Flags::default(), |driver, workspace| {
        crate::journal::pin(&workspace.repo, &driver.journal.task().id, &plan.head)?;
        let id = TransactionId::from(u128::from(driver.ports.process.random()?));
        driver.record(&id, Event::FollowingUp { plan: Box::new(plan) })?;
        let refused = driver.drive(&id, |state| {
            Ok(state.follow_up((number, rulings), deferred, || Ok(()))?.map(why_it_failed))
        })?;
        let stopped = driver.journal.transaction(&id)?;
        let unfinished = stopped.invocations().rfind(|it| it.answer.is_some() && !it.succeeded());
        match (refused, &stopped.pause) {
            (Some(Some(why)), _) => Err(Error::refused(why)),
            (_, None) => Ok(()),
            (_, Some(pause)) => {
                Err(Error::paused(unfinished.map_or(pause.reason.clone(), why_it_failed)))
            }
        }
    })
}

fn why_it_failed(invocation: &Invocation) -> String {
    let said = invocation.answer.as_ref().map_or("", |answer| &answer.stderr);
    format!("autoforge could not {}: {said}", invocation.effect.describe())
}
