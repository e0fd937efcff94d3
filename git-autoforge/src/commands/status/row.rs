//! The status of pull requests. The list and the view in depth both get theirs here.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;
use serde::Serialize;

use super::scope::Scope;
use super::stack::Position;
use crate::config::Config;
use crate::forge::marker::{self, Marker};
use crate::forge::{PrState, Provider, PullSummary};
use crate::git::Repo;
use crate::journal::{History, Transaction};
use crate::model::{ChangeRef, CommitId, Error, PrNumber, Result, ReviewHistory, TaskId};
use crate::target::{Reviewed, fetch_reviewed};
use crate::triage::{self, Cause, Judgement, Remedy, Verdict};

#[derive(Serialize)]
pub struct PullRow {
    pub number: PrNumber,
    pub url: String,
    pub title: String,
    pub author: Option<String>,
    pub task: TaskId,
    pub findings_per_round: Vec<usize>,
    pub verdict: Verdict,
    pub reason: String,
    /// These two are `None` for a clean one, because the list does not read its checks.
    pub cause: Option<Cause>,
    pub remedy: Option<Remedy>,
    pub next: Option<String>,
    /// How many replans of its task are done.
    pub escalation_count: u32,
    /// Set if it is a part of a split.
    pub stack: Option<Position>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub judgement: Judgement,
}

/// A pull request with its reviews, less the findings that the user has ruled out.
pub struct Pull {
    pub summary: PullSummary,
    pub history: ReviewHistory,
    task: TaskId,
}

/// The head of each base branch in the clone, or why the commits cannot be read.
type Bases<'a> = Result<(&'a Repo, HashMap<&'a str, CommitId>)>;

impl Pull {
    pub fn new(summary: PullSummary, mut history: ReviewHistory, scope: &Scope) -> Self {
        let task = task_of(&summary, scope);
        // A list of pull requests does not check the names of their branches.
        if let Ok(branch) = summary.branch.parse() {
            let (number, url) = (Some(summary.number), summary.url.clone());
            let rulings = scope.rulings(&task, &ChangeRef { number, url, branch });
            rulings.with_description(&summary.body).apply(&mut history);
        }
        Self { summary, history, task }
    }
}

/// Judges each pull request. The commits of those that `needs_commits` picks come in one fetch.
pub fn rows(
    pulls: &[Pull],
    needs_commits: impl Fn(&Pull) -> bool + Sync,
    provider: &dyn Provider,
    scope: &Scope,
    config: &Config,
    warnings: &mut Vec<String>,
) -> Vec<PullRow> {
    let wanted: Vec<_> = pulls.iter().filter(|pull| needs_commits(pull)).collect();
    let bases = fetch(&wanted, provider, scope, warnings);
    let row = |pull: &Pull| {
        let clone = match &bases {
            Ok((repo, bases)) if needs_commits(pull) => {
                base_of(&pull.summary, repo, &bases[&*pull.summary.base]).map(|base| (*repo, base))
            }
            Ok(_) => Err(Error::unavailable("the commits were not read")),
            Err(error) => Err(error.clone()),
        };
        PullRow::of(pull, clone, provider, scope, config)
    };
    pulls.par_iter().map(row).collect()
}

fn fetch<'a>(
    pulls: &[&'a Pull],
    provider: &dyn Provider,
    scope: &'a Scope,
    warnings: &mut Vec<String>,
) -> Bases<'a> {
    let clone = scope.repo.as_ref().zip(scope.remote.as_ref());
    let (repo, remote) = clone.ok_or_else(|| Error::usage("commits are read only in a clone"))?;
    let branches: BTreeSet<_> = pulls.iter().map(|pull| &*pull.summary.base).collect();
    let bases: Vec<_> = branches.iter().map(|branch| format!("refs/heads/{branch}")).collect();
    let heads: Vec<_> = pulls.iter().map(|pull| provider.head_ref(pull.summary.number)).collect();
    match fetch_reviewed(repo, remote, &bases, &heads, pulls.iter().map(|pull| &pull.history)) {
        Ok(commits) => Ok((repo, branches.into_iter().zip(commits).collect())),
        Err(error) => {
            warnings.push(error.message);
            Err(Error::unavailable("the reviewed commits could not be fetched"))
        }
    }
}

/// A merged pull request is compared with its base as that was before the merge.
fn base_of(pull: &PullSummary, repo: &Repo, tip: &CommitId) -> Result<CommitId> {
    let before = (pull.state == PrState::Merged).then(|| repo.before_merge_of(tip, &pull.head));
    Ok(before.transpose()?.flatten().unwrap_or_else(|| tip.clone()))
}

impl PullRow {
    fn of(
        Pull { summary: pull, history, task }: &Pull,
        clone: Result<(&Repo, CommitId)>,
        provider: &dyn Provider,
        scope: &Scope,
        config: &Config,
    ) -> Self {
        let stored = scope.histories.iter().find(|stored| stored.task.id == *task);
        let journaled = stored.map(|stored| stored.task.escalation_count());
        let marked = own_marker(pull).map(|marker| marker.escalation_count());
        let escalation_count = journaled.max(marked).unwrap_or(0);
        let reviewed = Reviewed {
            history,
            branch: &pull.branch,
            head: &pull.head,
            transactions: stored.map_or(&[], |stored| &stored.task.transactions),
            replans: escalation_count,
            name: &scope.name_of(pull.number),
            provider: Some(provider),
        };
        let clone = clone.as_ref().map(|(repo, base)| (*repo, base)).map_err(Error::clone);
        let mut judgement = reviewed.judge(clone, config);
        let verdict = judgement.verdict;
        let advised = judgement.next.take().filter(|_| pull.state == PrState::Open);
        judgement.next = stored.and_then(|it| next_in_journal(it, pull, &judgement)).or(advised);
        let mut reason = judgement.summary.clone();
        if verdict == Verdict::Unreviewed && history.withheld > 0 {
            reason.push_str(" by anyone with write access");
        }
        Self {
            number: pull.number,
            url: pull.url.clone(),
            title: pull.title.clone(),
            author: pull.author.as_ref().map(|author| author.login.clone()),
            task: task.clone(),
            findings_per_round: triage::findings_per_round(&history.rounds),
            verdict,
            reason,
            cause: (verdict != Verdict::Clean).then_some(judgement.cause),
            remedy: (verdict != Verdict::Clean).then_some(judgement.remedy),
            next: judgement.next.clone(),
            escalation_count,
            stack: Position::of(pull),
            warnings: history.warnings.clone(),
            judgement,
        }
    }

    /// Sorts the worst first.
    pub fn rank(&self) -> impl Ord + use<> {
        let counts = &self.findings_per_round;
        (
            !self.judgement.is_looping,
            self.verdict,
            Reverse((counts.len(), counts.last().copied(), self.number)),
        )
    }
}

/// Anyone can copy a marker, but only to a branch that is not the transaction's.
pub fn own_marker(pull: &PullSummary) -> Option<marker::Transaction> {
    marker::Transaction::find(&pull.body).filter(|marker| pull.branch.ends_with(marker.id.as_str()))
}

fn task_of(pull: &PullSummary, scope: &Scope) -> TaskId {
    let concerned =
        |stored: &&History| stored.task.transactions.iter().any(|it| concerns(it, pull));
    let journaled = scope.histories.iter().find(concerned).map(|stored| stored.task.id.clone());
    let marked = || Some(own_marker(pull).and(marker::Implementation::find(&pull.body))?.task);
    let closed = || {
        let home = scope.address.as_ref().map(|address| &address.name);
        let syntax = scope.address.as_ref()?.provider.syntax();
        let closed = syntax.issues_closed_by(&pull.title, &pull.body, home);
        closed.first().copied().map(TaskId::for_issue)
    };
    journaled
        .or_else(marked)
        .or_else(closed)
        .unwrap_or_else(|| TaskId::for_pull_request(pull.number))
}

fn concerns(transaction: &Transaction, pull: &PullSummary) -> bool {
    let old = transaction.plan.old.iter().map(|old| &old.change);
    old.chain(transaction.change()).any(|change| change.number == Some(pull.number))
}

/// The next command if a transaction is working on it, has replaced it, or has failed at this head.
fn next_in_journal(stored: &History, pull: &PullSummary, judgement: &Judgement) -> Option<String> {
    let current = stored.task.current().filter(|current| concerns(current, pull));
    let replaces_it = |transaction: &&Transaction| {
        transaction
            .plan
            .old
            .as_ref()
            .is_some_and(|old| old.change.number == Some(pull.number) && old.head == pull.head)
    };
    let mut done = stored.task.transactions.iter().filter(|it| it.has_replaced());
    if let Some(replacement) = done.rfind(replaces_it).and_then(|it| it.opened.first()?.number) {
        return Some(format!("git autoforge status {}", replacement.0));
    }
    let is_due = judgement.verdict == Verdict::Stuck && judgement.remedy == Remedy::Replan;
    let failed_here = |current: &&Transaction| is_due && replaces_it(current);
    let current = current.filter(|current| !current.stage.is_final() || failed_here(current))?;
    if current.awaits_a_remedy() && judgement.is_looping {
        return None;
    }
    Some(current.command_for(current.resume_with()?))
}
