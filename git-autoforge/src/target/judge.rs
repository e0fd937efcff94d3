//! Gathers what the judge needs to know of a change: its commits, checks and declined findings.

use super::Target;
use crate::config::Config;
use crate::forge::Provider;
use crate::git::Repo;
use crate::git::objects::Objects;
use crate::git::remote::Remote;
use crate::journal::Transaction;
use crate::model::{CommitId, Error, Result, ReviewHistory};
use crate::phase::declined_in_review;
use crate::proof::TestPaths;
use crate::triage::{self, Case, FIRST_ROUND, Judgement};
use crate::workspace::Workspace;

/// A change and what its reviews found.
pub struct Reviewed<'a> {
    pub history: &'a ReviewHistory,
    pub branch: &'a str,
    pub head: &'a CommitId,
    /// The transactions of its task.
    pub transactions: &'a [Transaction],
    /// How many replans of its task are done.
    pub replans: u32,
    /// What a command calls it.
    pub name: &'a str,
    pub provider: Option<&'a dyn Provider>,
}

impl Reviewed<'_> {
    /// `clone` has the reviewed commits, and comes with the head of the base branch. If there is
    /// none, its error says why.
    pub fn judge(&self, clone: Result<(&Repo, &CommitId)>, config: &Config) -> Judgement {
        let ReviewHistory { rounds, failures, head_is_newer, .. } = self.history;
        let may_be_checks =
            rounds.len() >= FIRST_ROUND && rounds[rounds.len() - 1].findings.is_empty();
        let conflicts =
            |(repo, base): &(&Repo, &CommitId)| repo.would_conflict(base, self.head) == Ok(true);
        let failed = failures.iter().filter(|it| it.commit.as_deref() == Some(self.head.as_str()));
        let case = Case {
            rounds,
            head_is_newer: *head_is_newer,
            declined: &self.declined(),
            failed_checks: failed.count(),
            has_conflict: may_be_checks && clone.as_ref().is_ok_and(conflicts),
            replans_are_used_up: self.replans >= config.replan.limit,
            name: self.name,
            provider: self.provider,
        };
        let commits = clone.and_then(|(repo, base)| {
            let tests = TestPaths::new(&config.validation.test_paths)?;
            triage::read_commits(repo, base, rounds, &tests)
        });
        triage::judge(case, commits, &config.review)
    }

    /// From the journal and, for a clone that has none, from the reviews that a run posted.
    fn declined(&self) -> Vec<String> {
        let is_on_it = |run: &&Transaction| {
            run.change().is_some_and(|change| change.branch.as_str() == self.branch)
        };
        let journaled = self.transactions.iter().filter(is_on_it).flat_map(Transaction::declined);
        let observations = self.history.observations.iter().map(|it| &it.text);
        let remarks = self.history.own_remarks.iter().chain(observations);
        let posted = remarks.flat_map(|text| declined_in_review(text));
        journaled.map(|it| it.finding.as_str()).chain(posted).map(String::from).collect()
    }
}

/// Fetches the reviewed commits of all these histories, with `bases` and `heads`, which are refs.
/// Returns the commit of each base. It is one fetch, and one more for each commit that is gone.
pub fn fetch_reviewed<'a>(
    repo: &Repo,
    remote: &Remote,
    bases: &[String],
    heads: &[String],
    histories: impl IntoIterator<Item = &'a ReviewHistory>,
) -> Result<Vec<CommitId>> {
    // After a force-push, only its id can fetch a commit.
    let objects = Objects::open(repo)?;
    let rounds = histories.into_iter().flat_map(|history| &history.rounds);
    let reviewed = rounds.filter_map(|round| round.head.as_ref()?.parse::<CommitId>().ok());
    let mut missing: Vec<_> =
        reviewed.filter(|id| !objects.has(id.into())).map(|id| id.to_string()).collect();
    loop {
        match remote.fetch_commits(bases, &[heads, &missing].concat()) {
            // One commit that the server does not have fails the whole fetch, and git names it.
            Err(error) if !missing.is_empty() => {
                let gone = missing.extract_if(.., |id| error.message.contains(&*id)).count();
                if gone == 0 {
                    missing.clear();
                }
            }
            fetched => return fetched,
        }
    }
}

impl Target {
    /// `base` is the head of the base branch, which the caller has fetched. Without it, the review
    /// is judged by counts alone.
    pub fn judge(
        &self,
        workspace: &Workspace,
        transactions: &[Transaction],
        replans: u32,
        base: Option<&CommitId>,
        history: &ReviewHistory,
    ) -> Judgement {
        let Workspace { repo, connection, config, .. } = workspace;
        if let Some(remote) = connection.remote().filter(|_| base.is_some()) {
            // If this fails, the judgement names the rounds whose commits are missing.
            let _ = fetch_reviewed(repo, remote, &[], &[], [history]);
        }
        let change = &self.change;
        let reviewed = Reviewed {
            history,
            branch: change.branch.as_str(),
            head: &self.head,
            transactions,
            replans,
            name: &change.number.map_or_else(|| change.url.clone(), |it| it.0.to_string()),
            provider: connection.host().map(|host| host.provider()),
        };
        let base = base.ok_or_else(|| Error::unavailable("the commits were not read"));
        reviewed.judge(base.map(|base| (repo, base)), config)
    }
}
