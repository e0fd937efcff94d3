//! The engine's ports, as this machine provides them.

use std::time::Duration;

use serde_json::Value;

use super::agent_run::{self, invocation_dir};
use super::time_limit::collect_in_time;
use super::{JobDirs, base, command_run, design, manual, preview, release_captures, test_run};
use crate::engine::{
    CheckOutcome, CheckedResult, Decision, Executor, LateReviews, Ports, Process, Prompter,
};
use crate::forge::{BaseTip, PullRequest};
use crate::git::checkout::{self, Inspection};
use crate::git::merges::Merge;
use crate::journal::{
    Answer, Candidate, Comparison, Effect, Invocation, Outcome, Transaction, pin_name,
};
use crate::model::{CommitId, Error, Exit, Result};
use crate::phase::checks::{self, ResultCheck};
use crate::phase::{JobView, split};
use crate::process::interrupt;
use crate::supervisor;
use crate::ui::{Progress, Ui};
use crate::workspace::Workspace;

pub struct LocalExecutor<'a> {
    pub workspace: &'a Workspace,
    pub ui: &'a Ui,
}

impl LocalExecutor<'_> {
    pub fn ports(&self) -> Ports<'_> {
        Ports {
            forge: self.workspace.connection.forge(),
            executor: self,
            tamper: self.workspace,
            prompter: self,
            process: self,
        }
    }

    fn view<'a>(&'a self, transaction: &'a Transaction) -> Result<JobView<'a>> {
        JobView::current(self.workspace, transaction)
    }

    /// An abort also stops what a job other than the current one left running.
    fn view_of<'a>(
        &'a self,
        transaction: &'a Transaction,
        invocation: &Invocation,
    ) -> Result<JobView<'a>> {
        match transaction.job_of(&invocation.id) {
            Some(job) => Ok(JobView { workspace: self.workspace, transaction, job }),
            None => self.view(transaction),
        }
    }

    fn start(&self, view: JobView<'_>, invocation: &Invocation) -> Result<()> {
        let (dir, progress) = (invocation_dir(view, invocation), self.ui.progress());
        release_captures(self.workspace, view.transaction)?;
        match &invocation.effect {
            Effect::Command { commit, digest, .. } => {
                command_run::start(view, &dir, commit, digest, progress)
            }
            Effect::Test { commit, tests, .. } => {
                test_run::start(view, &dir, commit, tests, progress)
            }
            _ => agent_run::start(view, invocation, progress),
        }
    }
}

impl Executor for LocalExecutor<'_> {
    fn agent_name(&self, transaction: &Transaction) -> Result<Option<String>> {
        Ok(agent_run::agent_of(self.view(transaction)?)?.map(|agent| agent.name().to_owned()))
    }

    fn run(&self, transaction: &Transaction, invocation: &Invocation) -> Result<Option<Answer>> {
        let Err(error) = self.start(self.view(transaction)?, invocation) else {
            return self.collect(transaction, invocation);
        };
        // Nothing was started, and that is an answer: it must not count as a lost hand-off.
        self.stop(transaction, invocation)?;
        if let (Effect::Test { commit, .. }, false) = (&invocation.effect, self.interrupted()) {
            return Ok(Some(test_run::not_run(self.view(transaction)?, commit, error.message)));
        }
        let outcome = if self.interrupted() { Outcome::Interrupted } else { Outcome::Unavailable };
        let advice = error.next.map(|next| format!("\n{next}")).unwrap_or_default();
        Ok(Some(Answer::unsuccessful(outcome, error.message + &advice)))
    }

    fn collect(
        &self,
        transaction: &Transaction,
        invocation: &Invocation,
    ) -> Result<Option<Answer>> {
        let (view, progress) = (self.view_of(transaction, invocation)?, self.ui.progress());
        let dir = &invocation_dir(view, invocation);
        match &invocation.effect {
            Effect::Command { command, .. } => {
                collect_in_time(view, dir, || command_run::collect(view, dir, command, progress))
            }
            Effect::Test { commit, tests, .. } => {
                collect_in_time(view, dir, || test_run::collect(view, dir, commit, tests, progress))
            }
            _ => agent_run::collect(view, invocation, progress),
        }
    }

    fn stop(&self, transaction: &Transaction, invocation: &Invocation) -> Result<()> {
        let view = self.view_of(transaction, invocation)?;
        let dir = invocation_dir(view, invocation);
        supervisor::stop(&dir)?;
        // Collecting it leaves a transcript, and removes an export. A command that we stopped, or
        // that never started, is not reported as lost.
        match &invocation.effect {
            Effect::Command { command, .. } => {
                command_run::collect(view, &dir, command, &Progress::silent()).map(drop)
            }
            _ => self.collect(transaction, invocation).map(drop),
        }
    }

    fn hand_to_person(&self, transaction: &Transaction) -> Result<String> {
        manual::prepare(self.view(transaction)?, self.ui.progress())
    }

    fn check_result(&self, transaction: &Transaction) -> Result<CheckedResult> {
        let view = self.view(transaction)?;
        let (start, by_hand) = (&view.job.spec.start, view.job.by_hand);
        self.ui.progress().stage("checking the result");
        let (taken, mut result) = if by_hand {
            let result = manual::read_result(view)?;
            (take_commits(view), result)
        } else if transaction.options.as_given {
            let (head, result) = split::as_given(view)?;
            (Ok((head, None)), Ok(result))
        } else {
            let result = agent_run::read_result(view)?;
            (take_commits(view), result)
        };
        let (head, outcome) = match taken {
            Ok((head, _))
                if by_hand && head == *start && result == Ok(manual::blank_result(view)) =>
            {
                return Err(Error::paused(manual::instructions(view)));
            }
            Ok((head, found)) => {
                let outcome = match base::head_to_check(view, &head, result.as_mut().ok())? {
                    Ok(moved) => ResultCheck::new(view, &moved).run(found.as_ref(), &result)?,
                    Err(_)
                        if result
                            .as_ref()
                            .is_ok_and(|it| it.get("status") == Some(&"blocked".into())) =>
                    {
                        ResultCheck::new(view, &head).run(found.as_ref(), &result)?
                    }
                    Err(problem) => CheckOutcome::Correct(vec![problem]),
                };
                (head, outcome)
            }
            Err(error) if error.exit == Exit::Refused => {
                (start.clone(), CheckOutcome::Reject(vec![error.message]))
            }
            Err(error) => return Err(error),
        };
        Ok(CheckedResult { head, result: result.ok().map(Value::from), outcome })
    }

    fn compare(&self, transaction: &Transaction) -> Result<Comparison> {
        test_run::compare(self.view(transaction)?, self.ui.progress())
    }

    fn new_base(&self, transaction: &Transaction) -> Result<Option<BaseTip>> {
        base::new_base(self.workspace, transaction)
    }

    fn on_new_base(&self, transaction: &Transaction) -> Result<Merge<Candidate>> {
        base::on_new_base(self.view(transaction)?)
    }

    fn wants_design(&self, transaction: &Transaction) -> bool {
        self.workspace.agents(&transaction.options).wants_design()
    }

    fn wants_audit(&self, transaction: &Transaction) -> bool {
        self.workspace.agents(&transaction.options).wants_audit()
    }

    fn late_reviews(&self, transaction: &Transaction) -> Result<LateReviews> {
        super::late_reviews::read(self.view(transaction)?)
    }

    fn violations(&self, transaction: &Transaction) -> Result<Vec<String>> {
        let view = self.view(transaction)?;
        let Some(candidate) = view.job.candidate() else { return Ok(Vec::new()) };
        if !self.workspace.repo.is_ancestor(&view.job.spec.start, &candidate.head)? {
            return Ok(vec!["the candidate does not descend from the base".into()]);
        }
        let published = view.already_out(&candidate.head)?;
        if let Some(problem) = checks::too_many_commits(view, &published, &candidate.head)? {
            return Ok(vec![problem]);
        }
        let in_commits = checks::commit_violations(
            self.workspace,
            &transaction.plan,
            &published,
            &candidate.head,
        )?;
        let in_tree = Vec::from_iter(split::lost_or_added(view, &candidate.head)?);
        if view.moved(candidate, candidate.head.clone())? != *candidate {
            return Ok(vec!["the parts are not the candidate's commits".into()]);
        }
        Ok([in_commits, in_tree, checks::text_violations(view, candidate)].concat())
    }
}

/// Copies the worktree's HEAD into the repository and pins it. A disposable checkout is not read.
fn take_commits(view: JobView<'_>) -> Result<(CommitId, Option<Inspection>)> {
    if view.phase().is_disposable() {
        return Ok((view.job.spec.start.clone(), None));
    }
    let (repo, worktree) = (&view.workspace.repo, JobDirs::of(view).worktree());
    let found = checkout::inspect(repo, &worktree)?;
    let head = found
        .head
        .clone()
        .ok_or_else(|| Error::refused("HEAD does not descend from the base: it names no commit"))?;
    checkout::collect(repo, &worktree, &head, &pin_name(&view.transaction.task, &head))?;
    Ok((head, Some(found)))
}

impl Prompter for LocalExecutor<'_> {
    fn preview(&self, transaction: &Transaction, stacked: &[PullRequest]) -> Result<()> {
        self.ui.progress().note(&preview::describe(self.view(transaction)?, stacked)?);
        Ok(())
    }

    fn confirm(&self, transaction: &Transaction) -> Result<Option<Decision>> {
        preview::ask(self.view(transaction)?, self.ui)
    }

    fn show_design(&self, transaction: &Transaction) -> Result<String> {
        design::show(self.view(transaction)?, self.ui.progress())
    }
}

impl Process for LocalExecutor<'_> {
    fn now(&self) -> jiff::Timestamp {
        jiff::Timestamp::now()
    }

    fn wait(&self, duration: Duration) {
        interrupt::sleep(duration);
    }

    fn interrupted(&self) -> bool {
        interrupt::requested()
    }

    fn random(&self) -> Result<u64> {
        getrandom::u64().map_err(Error::unavailable)
    }
}
