//! Sends one journaled write to the forge.

use crate::forge::{Forge, ForgeError, NewPullRequest};
use crate::git::remote::Pushed;
use crate::journal::{Answer, Effect, Invocation, Outcome, Transaction};
use crate::model::{Error, PrNumber};

pub(super) fn write(
    forge: &dyn Forge,
    transaction: &Transaction,
    invocation: &Invocation,
) -> Result<Answer, ForgeError> {
    let is_repeat = invocation.handoffs > 1
        || transaction
            .invocations_for(&invocation.effect)
            .iter()
            .any(|it| it.id != invocation.id && it.may_have_happened());
    match &invocation.effect {
        Effect::Push { commit, branch, expected } => {
            // git also reports success for a branch that someone else put at the same commit.
            match forge.push(commit, branch, expected.as_ref()) {
                Ok(Pushed::Moved) => Ok(Answer::succeeded("")),
                Ok(Pushed::AlreadyThere) if is_repeat || expected.is_some() => {
                    Ok(Answer::succeeded(""))
                }
                Ok(Pushed::AlreadyThere | Pushed::Stale) => Ok(Answer::unsuccessful(
                    Outcome::Conflict,
                    format!("{branch} was not where it was expected"),
                )),
                Ok(Pushed::Refused(why)) => Ok(Answer::unsuccessful(Outcome::Failed, why)),
                Ok(Pushed::Unanswered(why)) | Err(Error { message: why, .. }) => {
                    Err(ForgeError::Unanswered(why))
                }
            }
        }
        Effect::Open { title, body, draft, branch, base } => {
            let pull = forge.open(&NewPullRequest {
                title: title.clone(),
                body: body.clone(),
                base: base.clone(),
                branch: branch.clone(),
                draft: *draft,
                is_repeat,
            })?;
            Ok(Answer { pull_request: Some(pull.number), ..Answer::succeeded(pull.url) })
        }
        Effect::OpenIssue { title, body, .. } => {
            let issue = forge.open_issue(title, body)?;
            Ok(Answer {
                pull_request: Some(PrNumber(issue.number)),
                ..Answer::succeeded(issue.url)
            })
        }
        Effect::Comment { number, body, .. } => {
            forge.comment(*number, body).map(|posted| Answer::succeeded(posted.url))
        }
        Effect::Reply { number, thread, body } => {
            let threads = forge.threads(*number).map_err(ForgeError::Unavailable)?;
            match threads.iter().find(|it| it.opening.id == *thread) {
                Some(to) => forge.reply(*number, to, body).map(|it| Answer::succeeded(it.url)),
                None => Ok(Answer::unsuccessful(Outcome::Failed, "it has been deleted")),
            }
        }
        Effect::Close { number } => forge.close(*number).map(|()| Answer::succeeded("")),
        Effect::Reopen { number } => forge.reopen(*number).map(|()| Answer::succeeded("")),
        Effect::ChangeBase { number, base } => {
            forge.change_base(*number, base).map(|()| Answer::succeeded(""))
        }
        Effect::CarryOver { number, metadata } => {
            forge.carry_over(*number, metadata).map(|()| Answer::succeeded(""))
        }
        Effect::Agent { .. } | Effect::Command { .. } | Effect::Test { .. } => {
            Err(ForgeError::Unavailable(Error::usage("not a forge write")))
        }
    }
}
