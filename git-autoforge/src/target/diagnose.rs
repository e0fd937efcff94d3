//! Gathers what the diagnosis of a change needs: its reviewed commits, checks and declined findings.

use super::Target;
use crate::config::Config;
use crate::forge::{Hint, PrState, Provider, PullRequest};
use crate::git::Repo;
use crate::git::objects::Objects;
use crate::git::remote::Remote;
use crate::journal::Transaction;
use crate::model::text::shell_word;
use crate::model::{BranchName, CommitId, Result, ReviewHistory};
use crate::phase::declined_in_review;
use crate::proof::TestPaths;
use crate::triage::{self, Diagnosis, FIRST_ROUND, Remedy, ReviewState};
use crate::workspace::Workspace;

/// A change and what its reviews found.
pub struct Reviewed<'a> {
    pub history: &'a ReviewHistory,
    pub branch: &'a BranchName,
    pub head: &'a CommitId,
    /// Those of its task.
    pub transactions: &'a [Transaction],
}

impl Reviewed<'_> {
    /// `commits` is a clone that has the reviewed commits, and the head of the base branch in it.
    /// If there is none, its error says why.
    pub fn diagnose(&self, commits: Result<(&Repo, &CommitId)>, config: &Config) -> Diagnosis {
        let ReviewHistory { rounds, failures, .. } = self.history;
        let may_be_checks =
            rounds.len() >= FIRST_ROUND && rounds[rounds.len() - 1].findings.is_empty();
        let conflicts =
            |(repo, base): &(&Repo, &CommitId)| repo.would_conflict(base, self.head) == Ok(true);
        let review = ReviewState {
            rounds,
            declined: &self.declined(),
            failed_checks: failures
                .iter()
                .filter(|it| it.commit.as_deref() == Some(self.head.as_str()))
                .count(),
            has_conflict: may_be_checks && commits.as_ref().is_ok_and(conflicts),
        };
        let versions = commits.and_then(|(repo, base)| {
            triage::read_history(
                repo,
                base,
                rounds,
                &TestPaths::new(&config.validation.test_paths)?,
            )
        });
        triage::diagnose(review, versions)
    }

    /// From the journal and, for a clone that has none, from the reviews that a run posted.
    fn declined(&self) -> Vec<String> {
        let is_on_it =
            |run: &&Transaction| run.change.as_ref().is_some_and(|it| it.branch == *self.branch);
        let journaled = self.transactions.iter().filter(is_on_it).flat_map(Transaction::declined);
        let observations = self.history.observations.iter().map(|it| &it.text);
        let remarks = self.history.own_remarks.iter().chain(observations);
        let posted = remarks.flat_map(|text| declined_in_review(text));
        journaled.map(|it| it.finding.as_str()).chain(posted).map(String::from).collect()
    }
}

/// The reviewed commits that this clone lacks. After a force-push, only their ids can fetch them.
fn missing_commits(repo: &Repo, history: &ReviewHistory) -> Result<Vec<String>> {
    let objects = Objects::open(repo)?;
    let heads =
        history.rounds.iter().filter_map(|round| round.head.as_ref()?.parse::<CommitId>().ok());
    Ok(heads.filter(|head| !objects.has(head.into())).map(|head| head.to_string()).collect())
}

/// Fetches a pull request's base and its reviewed commits together, and returns the base.
pub fn fetch_reviewed(
    repo: &Repo,
    remote: &Remote,
    provider: &dyn Provider,
    pull: &PullRequest,
    history: &ReviewHistory,
) -> Result<CommitId> {
    let (base, head) = (pull.base.to_ref(), [provider.head_ref(pull.number)]);
    let missing = missing_commits(repo, history)?;
    let base = match remote.fetch_commit_with(&base, &[&head[..], &missing].concat()) {
        // One commit that is gone fails the whole fetch. The diagnosis will name it.
        Err(_) if !missing.is_empty() => remote.fetch_commit_with(&base, &head)?,
        fetched => fetched?,
    };
    let merged = pull.state == PrState::Merged;
    Ok(merged
        .then(|| repo.before_merge_of(&base, &pull.head))
        .transpose()?
        .flatten()
        .unwrap_or(base))
}

/// The command for a remedy. `change` is a pull request's number or URL, or a branch if there is no
/// `provider`.
pub fn remedy_command(remedy: Remedy, provider: Option<&dyn Provider>, change: &str) -> String {
    let change = &shell_word(change);
    match (remedy, provider) {
        (Remedy::Replan, _) => format!("git autoforge replan {change}"),
        (_, None) => format!("git autoforge run --pr {change}"),
        (Remedy::Defer, Some(provider)) => provider.hint(Hint::CreateIssue),
        (Remedy::Decide, Some(provider)) => provider.hint(Hint::Comment(change)),
        (Remedy::FixChecks, Some(provider)) => provider.hint(Hint::ViewChecks(change)),
        (Remedy::Continue, Some(provider)) => provider.hint(Hint::ViewComments(change)),
    }
}

impl Target {
    /// `base` is the head of the base branch, which the caller has fetched.
    pub fn diagnose(
        &self,
        workspace: &Workspace,
        transactions: &[Transaction],
        base: &CommitId,
        history: &ReviewHistory,
    ) -> Result<Diagnosis> {
        let Workspace { repo, connection, config, .. } = workspace;
        let missing = missing_commits(repo, history)?;
        if let Some(remote) = connection.remote().filter(|_| !missing.is_empty()) {
            // If it fails, the diagnosis names the commit that is missing.
            let _ = remote.fetch(&missing);
        }
        let reviewed =
            Reviewed { history, branch: &self.change.branch, head: &self.head, transactions };
        let diagnosis = reviewed.diagnose(Ok((repo, base)), config);
        let name =
            self.change.number.map_or_else(|| self.change.url.clone(), |it| it.0.to_string());
        let next =
            remedy_command(diagnosis.remedy, connection.host().map(|it| it.provider()), &name);
        Ok(Diagnosis { next: Some(next), ..diagnosis })
    }
}
