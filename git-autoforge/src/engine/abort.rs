//! Ending a transaction early. It stops what runs here, and deletes and closes nothing outside.

use super::query::Observations;
use super::{Driver, State};
use crate::forge::marker::{self, Marker};
use crate::forge::{Forge, PrState};
use crate::journal::{Effect, Event, Invocation};
use crate::model::{Result, TransactionId};

impl Driver<'_, '_> {
    /// `may_look` is false where the forge cannot safely be reached; unanswered writes then stay in doubt.
    pub fn abort(&mut self, id: &TransactionId, may_look: bool) -> Result<()> {
        let transaction = self.journal.transaction(id)?;
        let seen = Observations::default();
        let state = State {
            transaction,
            config: self.config,
            force: false,
            waited_enough: true,
            seen: &seen,
        };
        let (mut published, mut in_doubt) = (Vec::new(), Vec::new());
        for invocation in &transaction.invocations {
            if !invocation.effect.is_outside_write() {
                if invocation.is_outstanding() {
                    self.executor.stop(transaction, invocation)?;
                }
            } else if invocation.succeeded() {
                published.push(account_of(
                    invocation,
                    invocation.answer.as_ref().map_or("", |it| &it.stdout),
                ));
            } else if invocation.may_have_happened() {
                // What is not there yet may still land, so it is in doubt too.
                match may_look.then(|| read_back(self.forge, state, invocation)) {
                    Some(Ok(Some(found))) => published.push(account_of(invocation, &found)),
                    _ => in_doubt.push(account_of(invocation, "")),
                }
            }
        }
        published.dedup();
        in_doubt.dedup();
        self.record(id, Event::Aborted { published, in_doubt })
    }
}

fn account_of(invocation: &Invocation, url: &str) -> String {
    let what = invocation.effect.describe();
    if url.is_empty() { what } else { format!("{what} ({url})") }
}

/// The URL of what the write made, if it is there; empty where it has none.
fn read_back(
    forge: &dyn Forge,
    state: State<'_>,
    invocation: &Invocation,
) -> Result<Option<String>> {
    let transaction = state.transaction;
    Ok(match &invocation.effect {
        Effect::Push { commit, branch, .. } => {
            (forge.branch_head(branch)?.as_ref() == Some(commit)).then(String::new)
        }
        Effect::Open { .. } => {
            let is_marked = |body: &str| {
                marker::Transaction::find(body).is_some_and(|marker| marker.id == transaction.id)
            };
            forge
                .pull_requests_from(&transaction.plan.branch)?
                .into_iter()
                .find(|it| is_marked(&it.body) && state.is_ours(it.author.as_ref()))
                .map(|it| it.url)
        }
        Effect::Comment { number, body, .. } => {
            let marker = body.trim_end().lines().last().unwrap_or(body);
            forge
                .comments(*number)?
                .into_iter()
                .find(|it| it.body.contains(marker) && state.is_ours(it.author.as_ref()))
                .map(|it| it.url)
        }
        Effect::Close { .. } => match &transaction.plan.source {
            Some(source) => {
                (forge.status(&source.change)?.state == PrState::Closed).then(String::new)
            }
            None => None,
        },
        _ => None,
    })
}
