//! One task or pull request in depth.

mod text;

use serde::Serialize;

use super::attempts::{Attempt, journaled_reviews};
use super::row::{self, Pull, own_marker};
use super::scope::Scope;
use super::stack::Stack;
use super::{Overview, has_started};
use crate::commands::task_json::latest_proof;
use crate::forge::{self, ForgeError, Host, PrState, PullRequest};
use crate::gate::Gate;
use crate::journal::{self, History, Task};
use crate::model::{
    BranchName, Error, PrNumber, Result, Round, Superseded, Usage, VerificationFailure,
};
use crate::run::{HeadFacts, Signal, own_history};
use crate::target::{Reviewed, Reviews, Trust};
use crate::triage::{self, Judgement, Recurring};
use crate::ui::Progress;

#[derive(Default, Serialize)]
pub struct Detail {
    #[serde(flatten)]
    pub report: Overview,
    /// The changes that were replaced, oldest first.
    superseded: Vec<Superseded>,
    attempts: Vec<Attempt>,
    /// `None` if there are no reviews to read.
    diagnosis: Option<Judgement>,
    recurring: Recurring,
    /// The URL or branch whose reviews `recurring` is about.
    recurring_in: Option<String>,
    failed_checks: Vec<VerificationFailure>,
    /// The checks and reviewers of an open pull request's head, as `run` sees them.
    head_state: Vec<Signal>,
    /// The parts of the split that it is one of, or that was made of it.
    stack: Stack,
    merge_next: Option<PrNumber>,
    withheld: usize,
    /// How many of the pull request's findings are dismissed or deferred.
    ruled_out: usize,
    /// Of all attempts, as far as their agents said.
    usage: Usage,
    #[serde(skip)]
    state: Option<PrState>,
    /// The task's `proof` in words.
    #[serde(skip)]
    proof: Vec<(&'static str, String)>,
}

pub fn read(scope: &Scope, wanted: &str, progress: &Progress) -> Result<Detail> {
    let number = forge::parse_change_url(wanted).map(|(_, number)| number.0);
    let number = number.or_else(|| wanted.trim_start_matches('#').parse().ok());
    let name = number.map_or_else(|| wanted.to_owned(), |number| number.to_string());
    let is_journaled = scope.histories.iter().any(|stored| stored.task.answers_to(&name));
    let stored =
        is_journaled.then(|| journal::find_task(&scope.histories, Some(&name))).transpose()?;

    let mut detail = Detail::default();
    let read = scope.host(progress).and_then(|host| {
        let Some(host) = host else { return Ok(false) };
        if let Some(pull) =
            pull_request(host.as_ref(), scope, &name, stored.map(|stored| &stored.task))?
        {
            detail.add_pull_request(host.as_ref(), pull, scope)?;
        }
        detail.add_stack(Some(host.as_ref()), stored)?;
        Ok(true)
    });
    if let (Err(error), None) = (&read, stored) {
        return Err(error.clone().into());
    }
    if !matches!(read, Ok(true)) {
        detail.add_stack(None, stored)?;
    }
    detail.report.check_read(read, scope)?;

    let task = detail.report.pull_requests.first().map(|pull| &pull.task);
    match stored.or_else(|| scope.histories.iter().find(|it| Some(&it.task.id) == task)) {
        Some(stored) if task.is_some() && !has_started(stored) => {}
        Some(stored) => detail.add_history(stored, scope)?,
        None if task.is_some() => {}
        None if let Some(unknown) = scope.unknown_forge.clone().filter(|_| number.is_some()) => {
            return Err(unknown.into());
        }
        None => {
            let what =
                if detail.report.offline { "task in the journal" } else { "task or pull request" };
            return Err(
                Error::usage(format!("no such {what}: {wanted}")).with_next("git autoforge status")
            );
        }
    }
    Ok(detail)
}

/// The one that is named, or else the one that the task is at.
fn pull_request(
    host: &dyn Host,
    scope: &Scope,
    name: &str,
    task: Option<&Task>,
) -> Result<Option<PullRequest>, ForgeError> {
    let named =
        name.parse().ok().filter(|&it| task.and_then(|task| task.id.issue_number()) != Some(it));
    let current = || match task?.latest() {
        Some(latest) => latest.changes().last()?.number,
        None => task?.change()?.number,
    };
    if let Some(number) = named.map(PrNumber).or_else(current) {
        return match host.pull_request(number) {
            Err(ForgeError::NotFound { .. }) if task.is_none() => Ok(None),
            found => found.map(Some),
        };
    }
    match name.parse::<BranchName>() {
        Ok(branch) if task.is_none() => {
            let home = scope.fork.as_ref().map_or_else(|| host.name(), |fork| fork.name.clone());
            Ok(host.pull_requests_from(home.owner(), &branch)?.into_iter().next())
        }
        _ => Ok(None),
    }
}

impl Detail {
    fn add_pull_request(
        &mut self,
        host: &dyn Host,
        pull: PullRequest,
        scope: &Scope,
    ) -> Result<(), ForgeError> {
        let warnings = &mut self.report.warnings;
        let file = host.settings_file().unwrap_or_else(|cause| {
            warnings.push(format!("could not read the default branch's settings: {cause}"));
            None
        });
        let config = scope.config(file.as_deref(), warnings)?;
        let Reviews { history, checks, .. } =
            Reviews::read(host, &pull, &config.review, Trust::default())?;
        if pull.state == PrState::Open {
            let facts = HeadFacts {
                checks: &checks,
                requirements: &host.requirements(pull.number, &pull.base),
                responses: &history.responses,
                wait_for: &config.review.wait_for,
                needs_a_review: false,
                expects_checks: false,
            };
            self.head_state = facts.signals();
        }
        self.state = Some(pull.state);
        let pulls = [Pull::new(pull.into(), history, scope)];
        let is_reviewed = |pull: &Pull| !pull.history.rounds.is_empty();
        let rows = row::rows(&pulls, is_reviewed, host.provider(), scope, &config, warnings);
        self.diagnosis = rows.first().map(|row| row.judgement.clone());
        let [Pull { summary, mut history, .. }] = pulls;
        // Reviewers quote leaked credentials and checks print them, and this may end up in a log.
        let gate = Gate::new(&config.gate).map_err(ForgeError::Unavailable)?;
        let findings = history.rounds.iter_mut().flat_map(|round| &mut round.findings);
        let failures = history.failures.iter_mut().map(|failure| &mut failure.text);
        let details = self.head_state.iter_mut().map(|signal| &mut signal.detail);
        let sides = self.diagnosis.iter_mut().flat_map(|it| &mut it.sides).map(|it| &mut it.text);
        for text in findings.map(|it| &mut it.text).chain(failures).chain(details).chain(sides) {
            *text = gate.redact(text).into_owned();
        }
        if let Some(marker) = own_marker(&summary) {
            self.superseded = marker.earlier_attempts();
        }
        self.look_for_repeats(&summary.url, &history.rounds);
        (self.failed_checks, self.withheld) = (history.failures, history.withheld);
        self.ruled_out = history.ruled_out.len();
        self.report.pull_requests = rows;
        Ok(())
    }

    fn add_stack(
        &mut self,
        host: Option<&dyn Host>,
        stored: Option<&History>,
    ) -> Result<(), ForgeError> {
        let position = self.report.pull_requests.first().and_then(|pull| pull.stack.as_ref());
        let split = stored.and_then(|it| it.task.latest()).filter(|it| it.plan.split.is_some());
        let opened = split.iter().flat_map(|split| &split.opened).map(|it| it.branch.clone());
        let branches = position.map_or_else(|| opened.collect(), |it| it.branches.clone());
        self.stack = Stack::read(host, &branches)?;
        self.merge_next = self.stack.merge_next();
        Ok(())
    }

    fn add_history(&mut self, stored: &History, scope: &Scope) -> Result<()> {
        self.proof = latest_proof(&stored.task).map(|it| it.lines()).unwrap_or_default();
        let task = &stored.task;
        self.report.tasks = Overview::of(&[stored], scope).tasks;
        if task.superseded().len() > self.superseded.len() {
            self.superseded = task.superseded();
        }
        self.attempts = task.transactions.iter().map(Attempt::of).collect();
        self.usage =
            self.attempts.iter().fold(Usage::default(), |sum, attempt| sum + attempt.usage);
        if self.recurring_in.is_none()
            && let Some((change, mut history)) =
                scope.repo.as_ref().and_then(|it| journaled_reviews(it, task))
        {
            scope.rulings(&task.id, change).apply(&mut history);
            self.look_for_repeats(&change.url, &history.rounds);
        }
        self.judge_branch(task, scope)
    }

    /// A run on a branch without a pull request has its reviews and their commits in this clone.
    fn judge_branch(&mut self, task: &Task, scope: &Scope) -> Result<()> {
        if let (Some(repo), Some(run)) = (&scope.repo, task.latest())
            && let Some(change) = run.change().filter(|change| change.number.is_none())
            && let (Some(review), Some(job)) = (run.reviews().last(), run.job())
        {
            let head = run.published_head.as_ref().unwrap_or(&review.head);
            let mut history = own_history(run, head);
            scope.rulings(&task.id, change).apply(&mut history);
            let config = scope.config(Some(&run.plan.settings), &mut self.report.warnings)?;
            let reviewed = Reviewed {
                history: &history,
                branch: change.branch.as_str(),
                head,
                transactions: &task.transactions,
                replans: task.escalation_count(),
                name: change.branch.as_str(),
                provider: None,
            };
            let mut judgement = reviewed.judge(Ok((repo, &job.spec.base)), &config);
            let gate = Gate::new(&config.gate)?;
            for side in &mut judgement.sides {
                side.text = gate.redact(&side.text).into_owned();
            }
            if !(run.awaits_a_remedy() && judgement.is_looping) {
                judgement.next = self.report.tasks.first().and_then(|task| task.next.clone());
            }
            self.diagnosis = Some(judgement);
        }
        Ok(())
    }

    fn look_for_repeats(&mut self, url: &str, rounds: &[Round]) {
        self.recurring = triage::recurring(rounds);
        self.recurring_in = (self.recurring != Recurring::default()).then(|| url.to_owned());
    }
}
