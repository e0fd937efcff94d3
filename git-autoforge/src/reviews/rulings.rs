//! Applies the user's rulings to a review history. Pure.

use std::collections::{HashMap, HashSet};

use super::free_ids;
use super::own_reviews::restore_own_reviews;
use crate::journal::{Ruling, RulingAction, RunReview, Task};
use crate::model::text::clip;
use crate::model::{
    AuthorRole, ChangeRef, CommitId, Finding, FindingKey, ReviewHistory, Round, RuledOut,
    Superseded, TaskId, without_replies,
};
use crate::ui::one_line;

/// The rulings that bear on one change.
pub struct Rulings {
    change: ChangeRef,
    /// The changes that it replaces, oldest first.
    superseded: Vec<Superseded>,
    /// Oldest first.
    all: Vec<Ruling>,
    /// The index of the last ruling on each finding.
    latest: HashMap<FindingKey, usize>,
    /// What the task's latest run has posted on it. Deleting a comment is no ruling.
    own_reviews: Vec<RunReview>,
    /// What the task's replans left out, under the ids that their descriptions show.
    left_out: Vec<Finding>,
}

impl Rulings {
    /// Those of the task, which have the last word, and those that other tasks have on the same
    /// changes. A pull request moves to another task when it is given an issue.
    pub fn among<'a>(
        tasks: impl Iterator<Item = &'a Task> + Clone,
        task: &TaskId,
        change: &ChangeRef,
    ) -> Self {
        let own = tasks.clone().find(|it| it.id == *task);
        let superseded = own.map(Task::superseded).unwrap_or_default();
        let inherited = inherited_rulings(tasks.clone(), change);
        let others = tasks.filter(|it| it.id != *task).flat_map(|it| &it.rulings).filter(|it| {
            it.change.is(change) || superseded.iter().any(|old| old.url == it.change.url)
        });
        let made = others.chain(own.iter().flat_map(|it| &it.rulings)).cloned();
        let all: Vec<_> = inherited.into_iter().chain(made).collect();
        let keys = all.iter().enumerate();
        let latest = keys.filter_map(|(index, it)| Some((it.finding.key.clone()?, index)));
        let run =
            own.and_then(Task::latest).filter(|it| it.change().is_some_and(|it| it.is(change)));
        let own_reviews =
            run.filter(|_| change.number.is_some()).map_or(Vec::new(), |it| it.reviews().to_vec());
        let replans =
            own.iter().flat_map(|it| &it.transactions).filter(|it| it.is_finished_replan());
        let left_out = replans.flat_map(|it| &it.plan.spec).flat_map(|spec| &spec.ruled_out);
        let left_out =
            left_out.map(|it| it.finding.clone()).filter(|it| it.attempt.is_none()).collect();
        let (change, latest) = (change.clone(), latest.collect());
        Self { change, superseded, all, latest, own_reviews, left_out }
    }

    /// Adds the findings that the change's description lists as open. Those that the journal has
    /// too keep its whole text and its rulings.
    #[must_use]
    pub fn with_description(mut self, description: &str) -> Self {
        if let Some((head, findings)) = super::listed_findings(description) {
            for finding in findings {
                let key = FindingKey::inherited(&self.change, &finding);
                self.latest.entry(key).or_insert(self.all.len());
                self.all.push(inherit(&finding, &self.change, &head));
            }
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The last ruling on a finding, which may have restored it.
    pub fn on(&self, finding: &Finding) -> Option<&Ruling> {
        self.all.get(*self.latest.get(finding.key.as_ref()?)?)
    }

    /// Adds the user's findings to the rounds, and moves the dismissed and deferred ones out of
    /// them. No other finding's id changes, and applying it again changes nothing.
    pub fn apply(&self, history: &mut ReviewHistory) {
        restore_own_reviews(history, &self.own_reviews);
        let is_unreviewed = history.rounds.is_empty();
        let is_added_here =
            |it: &&Ruling| it.action == RulingAction::Add && it.change.is(&self.change);
        for ruling in self.all.iter().filter(is_added_here) {
            if !has(history, &ruling.finding) {
                add(history, ruling);
            }
        }
        for round in &mut history.rounds {
            history.ruled_out.extend(self.take_ruled_out(&mut round.findings));
        }
        // An empty round would say that someone has reviewed it and found nothing.
        history.rounds.retain(|round| !(is_unreviewed && round.findings.is_empty()));
    }

    /// The same for `earlier_findings`, once they are read. An earlier attempt was not given the
    /// findings that were ruled out then, so those come from their rulings.
    pub fn apply_to_earlier_attempts(&self, history: &mut ReviewHistory) {
        history.ruled_out.retain(|it| it.finding.attempt.is_none());
        for finding in self.all.iter().filter_map(|ruling| self.as_earlier_finding(ruling)) {
            if !has(history, &finding) {
                let id = unused_id(history, &finding);
                history.earlier_findings.push(Finding { id, ..finding });
            }
        }
        history.earlier_findings.sort_by_cached_key(Finding::position);
        let ruled_out = self.take_ruled_out(&mut history.earlier_findings);
        history.ruled_out.splice(..0, ruled_out);
    }

    fn as_earlier_finding(&self, Ruling { finding, change, .. }: &Ruling) -> Option<Finding> {
        let is_of_it = |(old, attempt): &(&Superseded, u32)| match finding.attempt {
            Some(stated) => *attempt == stated,
            None => old.url == change.url,
        };
        let (old, attempt) = self.superseded.iter().zip(1..).find(is_of_it)?;
        let finding = self.left_out.iter().rfind(|it| it.key == finding.key).unwrap_or(finding);
        let id = match finding.attempt {
            Some(_) => finding.id.clone(),
            None => format!("A{attempt}-{}", finding.id),
        };
        let earlier = Finding { id, attempt: Some(attempt), repeats: None, ..finding.clone() };
        (old.url != self.change.url).then_some(earlier)
    }

    fn take_ruled_out(&self, findings: &mut Vec<Finding>) -> Vec<RuledOut> {
        let mut ruled_out = Vec::new();
        findings.retain(|finding| {
            let Some(last) = self.on(finding) else { return true };
            let Some(ruling) = last.action.disposition() else { return true };
            let (finding, reason) = (finding.clone(), last.reason.clone());
            ruled_out.push(RuledOut { finding, ruling, reason });
            false
        });
        ruled_out
    }
}

/// What `change` takes over from the pull request that it replaces, as if the user had added each
/// finding to it and then repeated the last ruling on the original.
fn inherited_rulings<'a>(
    tasks: impl Iterator<Item = &'a Task> + Clone,
    change: &ChangeRef,
) -> Vec<Ruling> {
    let mut transactions = tasks.clone().flat_map(|task| &task.transactions);
    let Some((head, open, ruled_out)) = transactions.find_map(|it| it.inheritance(change)) else {
        return Vec::new();
    };
    let on_originals = tasks.flat_map(|task| &task.rulings).map(|it| (&it.finding.key, it));
    let on_originals: HashMap<_, _> = on_originals.collect();
    let planned = ruled_out.iter().map(|it| (&it.finding, Some(it)));
    let mut rulings = Vec::new();
    for (finding, planned) in open.iter().map(|it| (it, None)).chain(planned) {
        let added = inherit(finding, change, head);
        // The original may itself be inherited, and then only the plan has its ruling.
        let last = on_originals.get(&finding.key).map(|it| (it.action, it.reason.clone()));
        let last = last.or(planned.map(|it| (it.ruling.into(), it.reason.clone())));
        let repeated = last.map(|(action, reason)| Ruling { action, reason, ..added.clone() });
        rulings.extend([added].into_iter().chain(repeated));
    }
    rulings
}

fn inherit(finding: &Finding, change: &ChangeRef, head: &CommitId) -> Ruling {
    let key = Some(FindingKey::inherited(change, finding));
    Ruling {
        action: RulingAction::Add,
        finding: Finding { key, round: 1, repeats: None, ..finding.clone() },
        reason: None,
        by_floor: false,
        change: change.clone(),
        head: head.clone(),
    }
}

/// The finding that `findings --add TEXT` makes, still without a round or an id.
pub fn added_finding(change: &ChangeRef, text: &str, author: Option<String>) -> Finding {
    let finding =
        Finding { author, role: Some(AuthorRole::Maintainer), ..super::finding_from(text) };
    Finding { key: Some(FindingKey::added(change, &finding)), ..finding }
}

/// It joins the round of the head that it was added to. Until that head is reviewed, it is in the
/// round that was then the latest: a new round would renumber those that follow.
fn add(history: &mut ReviewHistory, Ruling { finding, head, .. }: &Ruling) {
    let (rounds, head) = (&mut history.rounds, Some(head.to_string()));
    if rounds.is_empty() {
        rounds.push(Round { number: 1, head: head.clone(), findings: Vec::new() });
    }
    let of_head = rounds.iter().rposition(|round| round.head == head);
    let then_latest = || rounds.iter().position(|round| round.number >= finding.round);
    let index = of_head.or_else(then_latest).unwrap_or(rounds.len() - 1);
    let round = rounds[index].number;
    let mut taken = history.all_findings().map(|it| it.id.clone()).collect();
    let id = free_ids(round, &mut taken).next().unwrap_or_default();
    history.rounds[index].findings.push(Finding { id, round, ..finding.clone() });
}

/// The earlier finding's own id, unless another has had it since a comment was deleted.
fn unused_id(history: &ReviewHistory, finding: &Finding) -> String {
    let taken: HashSet<_> = history.all_findings().map(|it| &it.id).collect();
    let (attempt, round) = (finding.attempt.unwrap_or_default(), finding.round);
    let others = (1..).map(|index| format!("A{attempt}-R{round}-F{index}"));
    [finding.id.clone()]
        .into_iter()
        .chain(others)
        .find(|id| !taken.contains(id))
        .unwrap_or_default()
}

fn has(history: &ReviewHistory, finding: &Finding) -> bool {
    history.all_findings().any(|it| it.key == finding.key)
}

/// The start of a finding on one line, without replies or quoted code.
pub fn gist(finding: &Finding, most_bytes: usize) -> String {
    let prose: Vec<_> = without_replies(&finding.text).split("```").step_by(2).collect();
    clip(&one_line(&prose.join(" ")), most_bytes).into_owned()
}

/// The gist of the finding, and the start of the reason on one line.
pub fn gist_of(ruled_out: &RuledOut, most_bytes: usize) -> (String, Option<String>) {
    let short = |text: &str| clip(&one_line(text), most_bytes).into_owned();
    (gist(&ruled_out.finding, most_bytes), ruled_out.reason.as_deref().map(short))
}
