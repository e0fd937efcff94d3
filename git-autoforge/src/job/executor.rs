//! The real [`Executor`]: agents, validation and the operator's terminal.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::{JobDirs, PhaseSpec, preview};
use crate::agent::{self, Agent, result};
use crate::config::user_file;
use crate::engine::{CheckOutcome, CheckedResult, Command, Executor};
use crate::forge::PullRequest;
use crate::git::checkout;
use crate::handoff::sentences;
use crate::journal::{Answer, Effect, Invocation, Outcome, Transaction, pin_name};
use crate::model::{Error, Exit, IoContext, Phase, Result};
use crate::phase::checks::{self, ResultCheck};
use crate::process::{interrupt, supervisor};
use crate::ui::Ui;
use crate::validate::{self, Validator};
use crate::workspace::Workspace;

/// What `timeout` exits with.
const TIMED_OUT: i32 = 124;

pub struct LocalExecutor<'a> {
    pub workspace: &'a Workspace,
    pub phase_spec: &'a dyn PhaseSpec,
    pub ui: &'a Ui,
}

impl LocalExecutor<'_> {
    fn dir(&self, transaction: &Transaction, invocation: &Invocation) -> PathBuf {
        self.workspace.state_dirs.invocation(&transaction.task, &transaction.id, &invocation.id)
    }

    fn validator(&self) -> Result<Validator<'_>> {
        Validator::new(
            &self.workspace.repo,
            &self.workspace.config,
            &self.workspace.state_dirs,
            self.ui.progress(),
        )
    }

    fn start(&self, transaction: &Transaction, invocation: &Invocation) -> Result<()> {
        let dir = self.dir(transaction, invocation);
        self.workspace.release_captures(transaction)?;
        match &invocation.effect {
            Effect::Command { commit, digest, .. } => {
                let commands = &self.workspace.config.validation.commands;
                let command = commands.iter().find(|text| Command::new(text).digest == *digest);
                let command = command.ok_or_else(|| {
                    Error::usage("that command is no longer in validation.commands")
                })?;
                self.ui.progress().stage(&format!("validating {}: {command}", commit.short()));
                self.validator()?.start(&dir, commit, command)
            }
            _ => self.start_agent(&JobDirs::of(self.workspace, transaction)?, invocation),
        }
    }

    fn start_agent(&self, dirs: &JobDirs<'_>, invocation: &Invocation) -> Result<()> {
        let (transaction, progress, phase) =
            (dirs.transaction, self.ui.progress(), dirs.job.spec.phase);
        let agent =
            self.agent(transaction)?.ok_or_else(|| Error::usage("there is no agent to run"))?;
        agent.preflight(progress)?;
        if phase == Phase::Review {
            // Each try sees the exact head, whatever the last one did to its copy.
            checkout::remove(&dirs.worktree())?;
        }
        self.workspace.make_worktree(&dirs.worktree(), &dirs.job.spec.start, progress)?;
        let prompt = dirs.goal_text(self.phase_spec, Some(&agent), sentences::mark(invocation))?;
        // A person's earlier result must not be taken for this run's.
        let _ = std::fs::remove_file(dirs.result_file());
        let mut sessions =
            transaction.invocations.iter().filter_map(|it| it.answer.as_ref()?.session.as_deref());
        let spec = agent::Assignment {
            phase,
            worktree: &dirs.worktree(),
            context: &dirs.context(),
            prompt: &prompt,
            resume: sessions.next_back().filter(|_| !dirs.job.corrections.is_empty()),
            state: &dirs.agent_state(),
        };
        progress.stage(&format!(
            "running the {} ({}) in {}",
            if phase == Phase::Review { "reviewer" } else { "agent" },
            agent.name(),
            dirs.worktree().display()
        ));
        agent.start(
            &self.dir(transaction, invocation),
            &spec,
            &self.workspace.repo,
            &self.workspace.state_dirs,
        )
    }

    fn agent(&self, transaction: &Transaction) -> Result<Option<Agent>> {
        let phase = transaction.job.as_ref().map_or(Phase::Implement, |job| job.spec.phase);
        self.workspace.agent(&transaction.options, phase)
    }

    fn collect_agent(
        &self,
        transaction: &Transaction,
        invocation: &Invocation,
    ) -> Result<Option<Answer>> {
        let (dir, progress) = (self.dir(transaction, invocation), self.ui.progress());
        let outcome = agent::finish(&dir, progress, &self.workspace.gate)?;
        for deleted in agent::deleted_branches(&dir, &self.workspace.repo)? {
            progress.warn(&deleted);
        }
        let finished = match outcome {
            agent::Outcome::Lost => return Ok(None),
            agent::Outcome::Interrupted => {
                return Ok(Some(Answer::unsuccessful(Outcome::Interrupted, "interrupted")));
            }
            agent::Outcome::Finished(finished) => finished,
        };
        let answer = match finished.failure {
            Some(failure) => Answer::unsuccessful(Outcome::Unavailable, failure.message),
            None if self.did_nothing(transaction, &finished.message)? => Answer::unsuccessful(
                Outcome::Unavailable,
                format!(
                    "it exited 0 with no work done: no commit, no change and no result block. That usually means that \
                     its tool calls were denied; see `git autoforge log --invocation {}`.",
                    invocation.id
                ),
            ),
            None => Answer::succeeded(""),
        };
        let usage = Some(finished.usage).filter(|usage| *usage != Default::default());
        Ok(Some(Answer {
            exit_code: finished.exit_code,
            usage,
            session: finished.session,
            ..answer
        }))
    }

    fn did_nothing(&self, transaction: &Transaction, message: &str) -> Result<bool> {
        let dirs = JobDirs::of(self.workspace, transaction)?;
        if message.contains(result::OPENING) || dirs.job.spec.phase == Phase::Review {
            return Ok(false);
        }
        // A worktree that cannot be read is for the inspection to report.
        let found = checkout::inspect(&self.workspace.repo, &dirs.worktree());
        Ok(found.is_ok_and(|found| {
            found.dirty.is_empty() && found.head.as_ref() == Some(&dirs.job.spec.start)
        }))
    }

    fn collect_command(
        &self,
        transaction: &Transaction,
        invocation: &Invocation,
    ) -> Result<Option<Answer>> {
        let failed = |exit_code, tail: String| Answer {
            exit_code,
            ..Answer::unsuccessful(Outcome::Failed, tail)
        };
        Ok(match self.validator()?.finish(&self.dir(transaction, invocation))? {
            validate::CommandOutcome::Passed => Some(Answer::succeeded("")),
            validate::CommandOutcome::Failed { exit_code, tail, in_setup: false } => {
                Some(failed(exit_code, tail))
            }
            validate::CommandOutcome::Failed { exit_code, tail, .. } => {
                Some(failed(exit_code, format!("(in validation.setup)\n{tail}")))
            }
            validate::CommandOutcome::TimedOut { tail } => {
                Some(failed(TIMED_OUT, format!("(it timed out; see validation.timeout)\n{tail}")))
            }
            validate::CommandOutcome::Interrupted => {
                Some(Answer::unsuccessful(Outcome::Interrupted, "interrupted"))
            }
            validate::CommandOutcome::Lost { reason } => {
                self.ui
                    .progress()
                    .warn(&format!("no answer from `{}`: {reason}", invocation.effect.recipient()));
                None
            }
        })
    }

    fn submitted_result(&self, dirs: &JobDirs<'_>) -> Result<Result<result::Object, String>> {
        if !dirs.job.by_hand {
            let is_answer =
                |it: &&Invocation| matches!(it.effect, Effect::Agent { .. }) && it.succeeded();
            let run = dirs
                .transaction
                .current_attempt()
                .iter()
                .rfind(is_answer)
                .map(|it| self.dir(dirs.transaction, it));
            let outcome = run
                .map(|dir| {
                    agent::finish(&dir, &crate::ui::Progress::silent(), &self.workspace.gate)
                })
                .transpose()?;
            return Ok(match outcome {
                Some(agent::Outcome::Finished(finished)) => result::extract(&finished.message),
                _ => {
                    Err("the agent's output is no longer on disk; print the result block again"
                        .into())
                }
            });
        }
        if dirs.result_file().exists() {
            return Ok(result::from_file(&user_file::read(&dirs.result_file(), "result file")?));
        }
        // The agent's own words still stand, but for the commit that the person has since changed.
        let earlier = dirs.job.result.as_ref().and_then(Value::as_object).cloned();
        Ok(earlier.ok_or_else(|| "there is no result; give one with --result FILE".to_owned()).map(
            |mut result| {
                result.remove("head_sha");
                result
            },
        ))
    }

    fn blank_result(&self, dirs: &JobDirs<'_>) -> result::Object {
        let mut blank =
            self.phase_spec.result_template(dirs).as_object().cloned().unwrap_or_default();
        blank.shift_remove("head_sha");
        if !self.workspace.config.replan.require_ledger {
            blank.shift_remove("ledger");
        }
        blank
    }

    fn instructions(&self, dirs: &JobDirs<'_>) -> String {
        let problems = dirs
            .job
            .corrections
            .last()
            .map(|problems| format!("mend these problems:\n  {}\n", problems.join("\n  ")));
        format!(
            "{}it is your turn: read the prompt, commit the change in the worktree, and fill in the result file\n  \
             worktree: {}\n  prompt:   {}\n  result:   {}",
            problems.unwrap_or_default(),
            dirs.worktree().display(),
            dirs.prompt_file().display(),
            dirs.result_file().display()
        )
    }
}

impl Executor for LocalExecutor<'_> {
    fn agent_name(&self, transaction: &Transaction) -> Result<Option<String>> {
        Ok(self.agent(transaction)?.map(|agent| agent.name().to_owned()))
    }

    fn run(&self, transaction: &Transaction, invocation: &Invocation) -> Result<Option<Answer>> {
        match self.start(transaction, invocation) {
            Ok(()) => self.collect(transaction, invocation),
            // Nothing was started, and that is an answer: the count must not grow towards doubt.
            Err(error) => {
                self.stop(transaction, invocation)?;
                let outcome = if interrupt::requested() {
                    Outcome::Interrupted
                } else {
                    Outcome::Unavailable
                };
                let advice = error.next.map(|next| format!("\n{next}")).unwrap_or_default();
                Ok(Some(Answer::unsuccessful(outcome, error.message + &advice)))
            }
        }
    }

    fn collect(
        &self,
        transaction: &Transaction,
        invocation: &Invocation,
    ) -> Result<Option<Answer>> {
        match invocation.effect {
            Effect::Command { .. } => self.collect_command(transaction, invocation),
            _ => self.collect_agent(transaction, invocation),
        }
    }

    fn stop(&self, transaction: &Transaction, invocation: &Invocation) -> Result<()> {
        supervisor::stop(&self.dir(transaction, invocation))?;
        // Collecting it leaves a transcript, and removes an export.
        self.collect(transaction, invocation).map(drop)
    }

    fn hand_to_person(&self, transaction: &Transaction) -> Result<String> {
        let dirs = JobDirs::of(self.workspace, transaction)?;
        self.workspace.make_worktree(&dirs.worktree(), &dirs.job.spec.start, self.ui.progress())?;
        dirs.goal_text(self.phase_spec, None, None)?;
        if !dirs.result_file().exists() {
            let blank = format!("{:#}\n", Value::from(self.blank_result(&dirs)));
            std::fs::write(dirs.result_file(), blank).while_trying("write", &dirs.result_file())?;
        }
        Ok(self.instructions(&dirs))
    }

    fn inspect(&self, transaction: &Transaction) -> Result<CheckedResult> {
        let (dirs, repo) = (JobDirs::of(self.workspace, transaction)?, &self.workspace.repo);
        self.ui.progress().stage("checking the result");
        let (result, start) = (self.submitted_result(&dirs)?, &dirs.job.spec.start);
        let fetch = || {
            if dirs.job.spec.phase == Phase::Review {
                // Whatever a reviewer did to its copy goes nowhere.
                return Ok((
                    start.clone(),
                    checkout::Inspection { head: None, branch: None, dirty: Vec::new() },
                ));
            }
            let found = checkout::inspect(repo, &dirs.worktree())?;
            let head = found.head.clone().ok_or_else(|| {
                Error::refused("HEAD does not descend from the base: it names no commit")
            })?;
            checkout::collect(repo, &dirs.worktree(), &head, &pin_name(&transaction.task, &head))?;
            Ok::<_, Error>((head, found))
        };
        let (head, outcome) = match fetch() {
            Ok((head, _))
                if head == *start
                    && dirs.job.by_hand
                    && result.as_ref() == Ok(&self.blank_result(&dirs)) =>
            {
                return Err(Error::paused(self.instructions(&dirs)));
            }
            Ok((head, found)) => (
                head.clone(),
                ResultCheck::new(&dirs, &head).run(self.phase_spec, &found, &result)?,
            ),
            Err(error) if error.exit == Exit::Refused => {
                (start.clone(), CheckOutcome::Reject(vec![error.message]))
            }
            Err(error) => return Err(error),
        };
        Ok(CheckedResult { head, result: result.ok().map(Value::from), outcome })
    }

    fn violations(&self, transaction: &Transaction) -> Result<Vec<String>> {
        let dirs = JobDirs::of(self.workspace, transaction)?;
        let Some(candidate) = &dirs.job.candidate else { return Ok(Vec::new()) };
        if !self.workspace.repo.is_ancestor(&dirs.job.spec.start, &candidate.head)? {
            return Ok(vec!["the candidate does not descend from the base".into()]);
        }
        Ok([
            checks::commit_violations(&dirs, &candidate.head)?,
            checks::text_violations(&dirs, candidate),
        ]
        .concat())
    }

    fn snapshot(&self) -> Result<Value> {
        self.workspace.snapshot()
    }

    fn changes_since(&self, snapshot: &Value) -> Result<Vec<String>> {
        self.workspace.changes_since(snapshot)
    }

    fn preview(&self, transaction: &Transaction, stacked: &[PullRequest]) -> Result<()> {
        self.ui
            .progress()
            .note(&preview::describe(&JobDirs::of(self.workspace, transaction)?, stacked)?);
        Ok(())
    }

    fn confirm(&self, question: &str) -> Option<bool> {
        self.ui.confirm(question)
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
