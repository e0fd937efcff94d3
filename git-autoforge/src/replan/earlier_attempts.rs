//! The attempts before the old pull request: from the journal, or in a clone that has none, from its marker.

use std::collections::HashSet;

use crate::engine::ProofSummary;
use crate::forge::{ForgeError, marker};
use crate::git::Repo;
use crate::journal::{Check, Effect, Outcome, Task, Transaction};
use crate::model::{
    ChangeRef, Finding, Observation, Result, ReviewHistory, Superseded, VerificationFailure,
};
use crate::phase::Context;
use crate::target::{Reviews, Target, Trust, own_logins};
use crate::workspace::Workspace;

pub struct EarlierAttempts {
    pub escalations: u32,
    pub superseded: Vec<Superseded>,
}

impl EarlierAttempts {
    pub fn of(task: &Task, target: &Target) -> Self {
        let mut earlier_attempts =
            Self { escalations: task.escalation_count(), superseded: task.superseded() };
        if let Some(marker) = target.pull.as_ref().and_then(marker::genuine) {
            earlier_attempts.escalations =
                earlier_attempts.escalations.max(marker.escalation_count());
            for earlier in marker.earlier_attempts() {
                if earlier_attempts.superseded.iter().all(|known| known.url != earlier.url) {
                    earlier_attempts.superseded.push(earlier);
                }
            }
        }
        earlier_attempts
    }

    /// Adds the findings of every earlier attempt, under ids such as `A1-R3-F1`, and the
    /// observations. `known` names a change whose findings the caller has already.
    pub fn add_to(
        &self,
        history: &mut ReviewHistory,
        workspace: &Workspace,
        task: &Task,
        known: Option<&String>,
        include_outsiders: bool,
    ) -> Result<()> {
        let (mut findings, mut observations) = (Vec::new(), Vec::new());
        for (earlier, attempt) in
            self.superseded.iter().zip(1..).filter(|(earlier, _)| Some(&earlier.url) != known)
        {
            let replaced_it = |it: &&Transaction| {
                it.is_finished_replan()
                    && it.plan.old.as_ref().is_some_and(|old| old.change.url == earlier.url)
            };
            let own = match task.transactions.iter().rfind(replaced_it) {
                Some(replan) => Context::load(&workspace.repo, &replan.plan.context)?,
                None => read_on_forge(workspace, task, &earlier.url, include_outsiders)?,
            };
            let renamed = |id: String| format!("A{attempt}-{id}");
            let new = own
                .observations
                .into_iter()
                .filter(|it| it.attempt.is_none() && !history.observations.contains(it));
            observations.extend(new.map(|it| Observation { attempt: Some(attempt), ..it }));
            findings.extend(
                own.findings.into_iter().filter(|finding| finding.attempt.is_none()).map(
                    |finding| Finding {
                        id: renamed(finding.id),
                        repeats: finding.repeats.map(renamed),
                        attempt: Some(attempt),
                        ..finding
                    },
                ),
            );
        }
        history.earlier_findings = findings;
        history.observations.splice(..0, observations);
        Ok(())
    }
}

/// What was said on the attempts that `change` replaces, as its replan was given it.
pub fn earlier_observations(
    repo: &Repo,
    task: &Task,
    change: &ChangeRef,
) -> Result<Vec<Observation>> {
    let Some(replan) = replan_that_made(task, change) else { return Ok(Vec::new()) };
    let replaced = replan.plan.execution_attempt.saturating_sub(1);
    let given = Context::load(repo, &replan.plan.context)?.observations.into_iter();
    Ok(given.map(|it| Observation { attempt: it.attempt.or(Some(replaced)), ..it }).collect())
}

/// The findings that the replan which made `change` has only claimed to deal with, unless it was
/// audited. Each has the id that it has on the replacement, and ends with the agent's claim.
pub fn claimed_findings(repo: &Repo, task: &Task, change: &ChangeRef) -> Result<Vec<Finding>> {
    let Some(replan) = replan_that_made(task, change) else { return Ok(Vec::new()) };
    let summary = ProofSummary::of(replan);
    if summary.and_then(ProofSummary::independent_audit).is_some_and(|it| it.unfinished.is_none()) {
        return Ok(Vec::new());
    }
    let (Some(job), Some(candidate)) = (replan.main_job(), replan.candidate()) else {
        return Ok(Vec::new());
    };
    let checked = summary.iter().flat_map(|summary| &summary.proof.findings);
    let tested: HashSet<_> =
        checked.filter(|it| it.check != Check::Claimed).map(|it| &it.id).collect();
    let mut findings = Context::load(repo, &job.spec.context)?.findings;
    findings.retain(|finding| !tested.contains(&finding.id));
    let replaced = replan.plan.execution_attempt.saturating_sub(1);
    for finding in &mut findings {
        if let Some(row) = candidate.ledger.iter().find(|row| row.findings.contains(&finding.id)) {
            finding.text += &format!("\n\nThe claim: {}: {}", row.disposition, row.evidence);
        }
        if finding.attempt.is_none() {
            (finding.id, finding.attempt) = (format!("A{replaced}-{}", finding.id), Some(replaced));
        }
    }
    Ok(findings)
}

fn replan_that_made<'a>(task: &'a Task, change: &ChangeRef) -> Option<&'a Transaction> {
    let made_it =
        |it: &&Transaction| it.is_finished_replan() && it.change().is_some_and(|it| it.is(change));
    task.transactions.iter().rfind(made_it)
}

/// A marker can name any URL, so only its number counts. That also works after a repository is renamed.
fn read_on_forge(
    workspace: &Workspace,
    task: &Task,
    url: &str,
    include_outsiders: bool,
) -> Result<Context> {
    let Some((host, number)) = workspace.connection.host().zip(marker::number_in(url)) else {
        return Ok(Context::default());
    };
    let pull = match host.pull_request(number) {
        Err(ForgeError::NotFound { .. }) => return Ok(Context::default()),
        other => other?,
    };
    let own_logins = &own_logins(task, workspace.connection.viewer()?);
    let trust = Trust { own_logins, ..Trust::outsiders(include_outsiders) };
    let reviews = Reviews::read(host, &pull, &workspace.config.review, trust)?;
    let findings = reviews.history.findings().cloned().collect();
    Ok(Context { findings, observations: reviews.history.observations, ..Context::default() })
}

/// Every validation command that a candidate of the task has failed.
pub fn validation_failures(task: &Task) -> Vec<VerificationFailure> {
    let mut failures = Vec::new();
    for transaction in &task.transactions {
        for invocation in transaction.invocations() {
            if let (Effect::Command { commit, command, .. }, Some(answer)) =
                (&invocation.effect, &invocation.answer)
                && answer.outcome == Outcome::Failed
                && !transaction.is_a_base(commit)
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
