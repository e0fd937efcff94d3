//! The status of one pull request, and what to type next.

use std::cmp::Reverse;

use serde::Serialize;

use super::scope::Scope;
use crate::config::Config;
use crate::forge::marker::{self, Marker};
use crate::forge::{Hint, PullSummary};
use crate::journal::{History, Transaction};
use crate::model::{ChangeRef, PrNumber, ReviewHistory, TaskId};
use crate::triage::{self, Judgement, Verdict};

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
    pub next: Option<String>,
    /// How many replans of its task are done.
    pub escalation_count: u32,
    pub warnings: Vec<String>,
    /// Whether it is circling or worse, or was until its latest push.
    #[serde(skip)]
    pub needs_attention: bool,
    #[serde(skip)]
    pub is_next_from_journal: bool,
}

/// Where it is shown, which decides what is worth typing next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    List,
    Detail,
    /// In depth, and no longer open.
    Closed,
}

impl PullRow {
    /// It applies the user's rulings to `evidence` first.
    pub fn of(
        pull: &PullSummary,
        history: &mut ReviewHistory,
        scope: &Scope,
        config: &Config,
        view: View,
    ) -> Self {
        let task = task_of(pull, scope);
        // A list of pull requests does not check the names of their branches.
        if let Ok(branch) = pull.branch.parse() {
            let change = ChangeRef { number: Some(pull.number), url: pull.url.clone(), branch };
            scope.rulings(&task, &change).apply(history);
        }
        let stored = scope.histories.iter().find(|stored| stored.task.id == task);
        let journaled = stored.map(|stored| stored.task.escalation_count());
        let marked = own_marker(pull).map(|marker| marker.escalation_count());
        let escalation_count = journaled.max(marked).unwrap_or(0);
        let replans_left = escalation_count < config.replan.limit;
        let Judgement { verdict, mut reason } =
            triage::judge(&history.rounds, history.head_is_newer, &config.review, replans_left);
        if verdict == Verdict::Unreviewed && history.withheld > 0 {
            reason.push_str(" by anyone with write access");
        }
        // A stuck pull request awaits review for much of its life, and must stay visible.
        let as_reviewed =
            triage::judge(&history.rounds, false, &config.review, replans_left).verdict;
        let needs_attention = as_reviewed <= Verdict::Circling;
        if needs_attention && verdict == Verdict::AwaitingReview {
            let was = if as_reviewed == Verdict::Circling { "circling" } else { "stuck" };
            reason.push_str(&format!("; until then it was {was}"));
        }
        let journaled_next = stored.and_then(|stored| next_in_journal(stored, pull, verdict));
        Self {
            number: pull.number,
            url: pull.url.clone(),
            title: pull.title.clone(),
            author: pull.author.as_ref().map(|author| author.login.clone()),
            task,
            findings_per_round: triage::findings_per_round(&history.rounds),
            verdict,
            reason,
            is_next_from_journal: journaled_next.is_some(),
            next: journaled_next.or_else(|| next_for(verdict, view, pull, scope)),
            escalation_count,
            needs_attention,
            warnings: history.warnings.clone(),
        }
    }

    /// Sorts the worst first.
    pub fn rank(&self) -> impl Ord + use<> {
        let counts = &self.findings_per_round;
        (
            !self.needs_attention,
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
    old.chain(&transaction.change).any(|change| change.number == Some(pull.number))
}

/// The next command if a transaction is working on it, has replaced it, or has failed at this head.
fn next_in_journal(stored: &History, pull: &PullSummary, verdict: Verdict) -> Option<String> {
    let current = stored.task.current().filter(|current| concerns(current, pull));
    let replaces_it = |transaction: &&Transaction| {
        transaction
            .plan
            .old
            .as_ref()
            .is_some_and(|old| old.change.number == Some(pull.number) && old.head == pull.head)
    };
    let mut done = stored.task.transactions.iter().filter(|it| it.is_finished_replan());
    if let Some(replacement) = done.rfind(replaces_it).and_then(|it| it.change.as_ref()?.number) {
        return Some(format!("git autoforge status {}", replacement.0));
    }
    let failed_here = |current: &&Transaction| verdict == Verdict::Stuck && replaces_it(current);
    let current = current.filter(|current| !current.stage.is_final() || failed_here(current))?;
    Some(current.command_for(current.resume_with()?))
}

fn next_for(verdict: Verdict, view: View, pull: &PullSummary, scope: &Scope) -> Option<String> {
    let it = scope.name_of(pull.number);
    Some(match verdict {
        _ if view == View::Closed => return None,
        Verdict::NeedsPerson if view == View::List => format!("git autoforge status {it}"),
        Verdict::NeedsPerson => format!("git autoforge replan {it} --force"),
        Verdict::Circling => format!("git autoforge replan {it} --dry-run"),
        Verdict::Stuck => format!("git autoforge replan {it}"),
        Verdict::Converging => scope.hint(Hint::ViewComments(&it)),
        Verdict::AwaitingReview | Verdict::Unreviewed => scope.hint(Hint::Review(&it)),
        Verdict::Clean => scope.hint(Hint::ViewChecks(&it)),
    })
}
