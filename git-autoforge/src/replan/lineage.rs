//! What came before the source: from the journal, or in a clone that has none, from its marker.

use crate::change::{Context, Ground, Subject};
use crate::forge::{ForgeError, marker};
use crate::journal::{Effect, Outcome, Superseded, Task};
use crate::model::{Finding, Result, VerificationFailure};

pub struct Lineage {
    pub escalations: u32,
    pub superseded: Vec<Superseded>,
}

impl Lineage {
    pub fn of(task: &Task, subject: &Subject) -> Self {
        let mut lineage =
            Self { escalations: task.escalation_count(), superseded: task.superseded() };
        if let Some(marker) = subject.pull.as_ref().and_then(marker::genuine) {
            lineage.escalations = lineage.escalations.max(marker.escalation_count());
            let source = marker.source.map(|url| Superseded { url, rounds: marker.source_rounds });
            for earlier in marker.superseded.into_iter().chain(source) {
                if lineage.superseded.iter().all(|known| known.url != earlier.url) {
                    lineage.superseded.push(earlier);
                }
            }
        }
        lineage
    }

    /// The findings of every earlier attempt, oldest first, under ids such as `A1-R3-F1`.
    /// `known` names a change whose findings the caller has already.
    pub fn findings(
        &self,
        ground: &Ground,
        task: &Task,
        known: Option<&String>,
        include_outsiders: bool,
    ) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for (earlier, attempt) in
            self.superseded.iter().zip(1..).filter(|(earlier, _)| Some(&earlier.url) != known)
        {
            let replaced_it = |it: &&crate::journal::Transaction| {
                it.is_finished_replan()
                    && it.plan.source.as_ref().is_some_and(|source| source.place.url == earlier.url)
            };
            let own = match task.transactions.iter().rfind(replaced_it) {
                Some(replan) => Context::load(&ground.repo, &replan.plan.context)?.findings,
                None => read_from_forge(ground, &earlier.url, include_outsiders)?,
            };
            let renamed = |id: String| format!("A{attempt}-{id}");
            findings.extend(own.into_iter().filter(|finding| finding.attempt.is_none()).map(
                |finding| Finding {
                    id: renamed(finding.id),
                    repeats: finding.repeats.map(renamed),
                    attempt: Some(attempt),
                    ..finding
                },
            ));
        }
        Ok(findings)
    }
}

/// A marker can name any URL, so only its number counts. That also outlasts a repository's name.
fn read_from_forge(ground: &Ground, url: &str, include_outsiders: bool) -> Result<Vec<Finding>> {
    let Some((hosted, number)) = ground.connection.github().zip(marker::number_in(url)) else {
        return Ok(Vec::new());
    };
    let pull = match hosted.api.pull_request(number) {
        Err(ForgeError::Refused { status: 404, .. }) => return Ok(Vec::new()),
        other => other?,
    };
    let discussion = hosted.api.discussion(&pull, &ground.config.review)?;
    Ok(crate::evidence::from_discussion(&discussion, &ground.config.review, include_outsiders)
        .findings()
        .cloned()
        .collect())
}

/// Every validation command that a candidate of the task has failed.
pub fn validation_failures(task: &Task) -> Vec<VerificationFailure> {
    let mut failures = Vec::new();
    for transaction in &task.transactions {
        for invocation in &transaction.invocations {
            if let (Effect::Command { commit, command, .. }, Some(answer)) =
                (&invocation.effect, &invocation.answer)
                && answer.outcome == Outcome::Failed
                && *commit != transaction.plan.base
            {
                let text = format!("exit code {}\n{}", answer.exit_code, answer.stderr);
                failures.push(VerificationFailure {
                    name: command.clone(),
                    commit: Some(commit.to_string()),
                    text,
                    url: None,
                });
            }
        }
    }
    failures
}
