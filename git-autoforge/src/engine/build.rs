//! From a job's spec to an accepted candidate: the agent, corrections, validation. Pure.

use super::step::{Command, Flow, State, pause, record};
use super::{CheckOutcome, Step};
use crate::journal::{Answer, Candidate, Effect, Event, Invocation, Job, Outcome, ResumeWith};
use crate::model::CommitId;

impl<'a> State<'a> {
    /// Comes before everything else: nothing that an agent planted may run.
    pub fn check_watch(self) -> Flow {
        let Some(snapshot) = &self.transaction.watch else { return Ok(()) };
        if self.observations.has_fresh_snapshot {
            return Ok(());
        }
        let changes = self.tampering(snapshot)?;
        if !changes.is_empty() && !self.force {
            let reason = format!(
                "your repository changed while the agent or its code ran, and none of this has been run:\n  {}\n\
                 Undo it and continue; if the change is your own, continue with --force.",
                changes.join("\n  ")
            );
            return Err(pause(ResumeWith::Revert, reason));
        }
        if changes.is_empty() && self.transaction.is_running_something() {
            return Ok(());
        }
        Err(record(Event::Watched { snapshot: None }))
    }

    /// Runs something that we do not trust, with the user's repository under watch.
    pub(super) fn run_watched(self, effect: Effect) -> Flow<&'a Answer> {
        self.require(self.deliver_watched(effect)?)
    }

    /// As [`Self::run_watched`], but a failure is for the caller to deal with.
    pub fn deliver_watched(self, effect: Effect) -> Flow<&'a Invocation> {
        let guard = || match self.transaction.watch {
            Some(_) => Ok(()),
            None => self.within_time().and(Err(Step::Watch)),
        };
        let invocation = self.deliver(effect, guard)?;
        if invocation.outcome() == Some(Outcome::Unavailable) {
            // A command that is stopped at `--max-time` ends like this.
            self.within_time()?;
        }
        Ok(invocation)
    }

    /// Has the work done and checked, up to but not including validation.
    pub fn implement(self, job: &Job) -> Flow {
        if !job.is_working() {
            return Ok(());
        }
        if !job.by_hand && !self.transaction.options.as_given {
            self.run_agent(job)?;
        }
        let inspection = self.checked_result(job.number)?;
        if job.head.as_ref() != Some(&inspection.head) {
            return Err(record(Event::Implemented {
                head: inspection.head.clone(),
                result: inspection.result.clone(),
            }));
        }
        Err(match inspection.outcome.clone() {
            CheckOutcome::Pass(candidate) => record(Event::Checked { candidate }),
            CheckOutcome::Designed(design) => record(Event::Designed { design: Some(design) }),
            CheckOutcome::Reviewed(review) => record(Event::Reviewed { review }),
            CheckOutcome::Audited(audit) => record(Event::Audited { audit }),
            CheckOutcome::Correct(problems) => self.send_back(job, problems),
            CheckOutcome::Reject(problems) => record(Event::Rejected { problems }),
            CheckOutcome::Blocked(report) => record(Event::Blocked { report }),
        })
    }

    fn run_agent(self, job: &Job) -> Flow {
        let is_live_agent =
            |it: &&Invocation| matches!(it.effect, Effect::Agent { .. }) && !it.retry_allowed;
        let effect = match self.transaction.current_attempt().iter().rfind(is_live_agent) {
            Some(invocation) => invocation.effect.clone(),
            None => Effect::Agent {
                phase: job.spec.phase,
                agent: self.agent_name(job.number)?.clone().ok_or(Step::HandToPerson)?,
            },
        };
        // The budget comes before the watch, so that the user may raise a cap in git config.
        let guard = || match self.transaction.watch {
            Some(_) => Ok(()),
            None => self.within_budget().and(Err(Step::Watch)),
        };
        let invocation = self.deliver(effect, guard)?;
        if invocation.outcome() == Some(Outcome::Unavailable) {
            // An agent that is stopped at a cap ends like this.
            self.within_budget()?;
        }
        self.require(invocation).map(drop)
    }

    /// Asks for a correction while there are any left.
    pub fn send_back(self, job: &Job, problems: Vec<String>) -> Step {
        record(if self.can_send_back(job) {
            Event::Corrected { problems }
        } else {
            Event::Rejected { problems }
        })
    }

    pub fn can_send_back(self, job: &Job) -> bool {
        // An agent must not overwrite what a person fixed after it.
        let was_fixed_by_hand = job.by_hand && !self.transaction.options.manual;
        !was_fixed_by_hand
            && !self.transaction.options.as_given
            && job.corrections.len() < self.config.corrections as usize
    }

    /// Validates the candidate and accepts it. `on_failure` corrects or rejects.
    pub fn accept(self, job: &Job, on_failure: impl FnOnce(Vec<String>) -> Step) -> Flow {
        let Some(candidate) = job.candidate().filter(|_| !job.is_accepted()) else {
            return Ok(());
        };
        let Some((index, failure)) = self.validate_each(candidate, &job.spec.base)? else {
            return Err(record(Event::Accepted { head: candidate.head.clone() }));
        };
        let Some((top, below)) = candidate.parts.split_last() else {
            return Err(on_failure(vec![failure]));
        };
        // Every cut ends in the same tree, so no agent can make the top pass.
        let of_top = match below.get(index) {
            None => Some(failure.clone()),
            Some(_) if self.can_send_back(job) => self.validate(&top.head)?,
            Some(_) => None,
        };
        Err(match of_top {
            None => on_failure(vec![failure]),
            Some(failure) => {
                record(Event::Rejected { problems: vec![failure, self.no_cut_helps()] })
            }
        })
    }

    fn no_cut_helps(self) -> String {
        let split = self.transaction.plan.split.as_ref();
        let (what, advice) = match split.is_some_and(|split| !split.dropped.is_empty()) {
            true => (" without what is dropped", "Drop what needs that too, or remove the need"),
            false => ("", "Fix it"),
        };
        format!(
            "That is the whole change{what}, so no other cut can pass. {advice} on the old branch, then split again."
        )
    }

    /// Validates each head on top of those before it, and gives the first that fails.
    pub(super) fn validate_each(
        self,
        candidate: &Candidate,
        base: &CommitId,
    ) -> Flow<Option<(usize, String)>> {
        let mut below = base;
        for (index, head) in candidate.heads().into_iter().enumerate() {
            if let Some(FailedCommand { text, .. }) = self.validate_on(head, below)? {
                let part = candidate.parts.get(index);
                let name = part.map(|part| format!("the part {} cannot stand: ", part.name));
                return Ok(Some((index, name.unwrap_or_default() + &text)));
            }
            below = head;
        }
        Ok(None)
    }

    /// Runs the commands in order, and describes the first that fails.
    pub fn validate(self, commit: &CommitId) -> Flow<Option<String>> {
        let transaction = self.transaction;
        let base = transaction.job().map_or(&transaction.base, |job| &job.spec.base);
        Ok(self.validate_on(commit, base)?.map(|failure| failure.text))
    }

    /// As [`Self::validate`]. A command that fails is run on `base` too.
    pub fn validate_on(self, commit: &CommitId, base: &CommitId) -> Flow<Option<FailedCommand>> {
        for command in &self.config.commands {
            let answer = self.run_watched(command.on(commit))?;
            if answer.exit_code != 0 {
                let on_base = self.run_watched(command.on(base))?;
                if answer.could_not_start() && on_base.could_not_start() {
                    return Err(pause_for_set_up(command, answer));
                }
                let fails_on_base = on_base.exit_code != 0;
                let text = format!(
                    "the validation command `{}` failed with exit code {}; the base {} {}\n{}",
                    command.text,
                    answer.exit_code,
                    base.short(),
                    if fails_on_base { "fails it too" } else { "passes it" },
                    answer.stderr.trim_end()
                );
                return Ok(Some(FailedCommand { text, fails_on_base }));
            }
        }
        Ok(None)
    }
}

pub struct FailedCommand {
    pub text: String,
    pub fails_on_base: bool,
}

/// No change to the candidate would help, so the agent is not asked for one.
fn pause_for_set_up(command: &Command, answer: &Answer) -> Step {
    let reason = format!(
        "the validation command `{}` cannot start (exit code {}), on the base either, so the fault is in the set-up:\n{}\n\
         Install the program or correct validation.setup or validation.commands, then continue. The work is kept.",
        command.text,
        answer.exit_code,
        answer.stderr.trim_end()
    );
    pause(ResumeWith::Continue, reason)
}

impl Command {
    pub fn on(&self, commit: &CommitId) -> Effect {
        Effect::Command {
            commit: commit.clone(),
            command: self.text.clone(),
            digest: self.digest.clone(),
        }
    }
}
