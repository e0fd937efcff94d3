//! How each event changes a transaction.

use jiff::Timestamp;

use super::{Ending, Invocation, Job, JobState, Transaction};
use crate::journal::{Concern, Effect, Event, Holder, JobSpec, Outcome, Resumption};
use crate::model::{BranchName, CommitId, FindingKey, InvocationId, Phase, Stage};

/// Why an event cannot follow the others. It completes "entry N …".
pub(super) type InvalidEvent = &'static str;

impl Transaction {
    pub(super) fn apply(&mut self, event: Event, at: Timestamp) -> Result<(), InvalidEvent> {
        let reopens =
            matches!(&event, Event::Resumed(resumption) if resumption.retry) && self.can_retry();
        let may_follow_the_end = matches!(event, Event::Claimed { .. } | Event::Reopened);
        if self.stage.is_final() && !reopens && !may_follow_the_end {
            return Err("follows the end of its transaction");
        }
        match event {
            Event::Prepared { .. } | Event::FollowingUp { .. } | Event::Replaced { .. } => {
                return Err("prepares a transaction twice");
            }
            Event::Ruled { .. } => return Err("belongs to the task, not to a transaction"),
            Event::Claimed { holder, restart } => self.claim(holder, restart)?,
            Event::Assigned { spec } => self.assign(spec)?,
            Event::Reassigned { spec } => {
                let number = self.main_job().filter(|job| job.is_working()).map(|job| job.number);
                let job = self.jobs.iter_mut().find(|job| Some(job.number) == number);
                job.ok_or("changes a job that is not being worked on")?.spec = spec;
            }
            Event::Invoked { invocation, effect } => self.invoke(invocation, effect)?,
            Event::HandedOff { invocation, count } => {
                self.invocation_mut(&invocation)?.handoffs = count
            }
            Event::Answered { invocation, answer } => {
                self.invocation_mut(&invocation)?.answer = Some(answer)
            }
            Event::Watched { snapshot } => self.watch = snapshot,
            Event::Designed { design } => self.set_design(design)?,
            Event::Implemented { head, result } => {
                let job = self.job_mut()?;
                (job.head, job.result) = (Some(head), result.or(job.result.take()));
                if job.nested_in.is_none() {
                    self.advance(Stage::Implemented);
                }
            }
            Event::Corrected { problems } => self.start_new_attempt()?.corrections.push(problems),
            Event::Checked { candidate } => self.job_mut()?.set_state(JobState::Checked(candidate)),
            Event::Accepted { .. } => self.accept()?,
            Event::Compared { comparison } => {
                self.accepted_job()?.comparison = comparison.map(|it| *it)
            }
            Event::Tested { proof } => self.accepted_job()?.proof = Some(proof),
            Event::Audited { audit } => {
                let job = Some(self.job_mut()?).filter(|job| job.is_audit());
                job.ok_or("ends an audit that was never assigned")?.state = JobState::Reviewed;
                self.leave_nested_job()?;
                self.job_mut()?.audit = Some(audit);
            }
            Event::Retargeted { branch, base } => self.retarget(branch, base),
            Event::Renamed { branch } => {
                self.opened.last_mut().ok_or("renames a branch that was never opened")?.branch =
                    branch
            }
            Event::Approved => self.approved = true,
            Event::Pushed { head } => {
                self.job_mut()?.promote(JobState::Pushed)?;
                self.published_head = Some(head);
                self.advance(Stage::Pushed);
            }
            Event::Opened { change } => {
                self.advance(Stage::Opened);
                self.opened.push(change);
            }
            Event::Inherited { findings } => self.progress.replan_mut()?.inherited.extend(findings),
            Event::LeftOpen { reason } => self.progress.replan_mut()?.left_open = Some(reason),
            Event::Rechecked { race } => {
                let replan = self.progress.replan_mut()?;
                (replan.rechecked, replan.race) = (true, race);
            }
            Event::Warned { message, digest } => {
                self.warnings.push(message);
                self.warned_of.push(digest);
            }
            Event::Reviewed { mut review } => {
                for finding in &mut review.findings {
                    finding.key = Some(FindingKey::in_run(&self.id, &review.head, &finding.id));
                }
                self.progress.run_mut()?;
                self.job_mut()?.state = JobState::Reviewed;
                let run = self.progress.run_mut()?;
                run.latest_round = Some((review.round, review.head.clone()));
                run.reviews.push(review);
                run.reviews_made += 1;
            }
            Event::Waiting { wait } => {
                let run = self.progress.run_mut()?;
                run.waits.push(wait);
                run.is_waiting = true;
            }
            Event::Paused { pause } => {
                self.forgo_design_at(&pause);
                self.pause = Some(pause);
            }
            Event::Resumed(resumption) => self.resume(resumption, reopens)?,
            Event::FollowedUp(followed_up) => self.followed_up.push(followed_up),
            Event::Waived { concern } => self.waived.push(concern),
            Event::Ready { head, unsettled } => {
                let run = self.progress.run_mut()?;
                (run.unsettled, run.is_waiting) = (unsettled, false);
                self.published_head = Some(head);
                self.end(Stage::Ready, None);
            }
            Event::Reopened if self.stage == Stage::Ready => {
                self.progress.run_mut()?.unsettled.clear();
                (self.stage, self.resumed_from) = (Stage::Reviewing, None);
            }
            Event::Reopened => return Err("reopens a run that is not ready"),
            Event::Undone => {
                let old = self.plan.old.as_ref();
                self.opened = old.iter().map(|old| old.change.clone()).collect();
                self.published_head = old.map(|old| old.head.clone());
                self.end(Stage::Undone, None);
            }
            Event::Done => self.end(Stage::Done, None),
            Event::Rejected { problems } => {
                self.end(Stage::Rejected, Some(Ending::Rejected(problems)))
            }
            Event::Blocked { report } => self.end(Stage::Blocked, Some(Ending::Blocked(report))),
            Event::Aborted { published, in_doubt } => {
                self.end(Stage::Aborted, Some(Ending::Aborted { published, in_doubt }));
            }
        }
        self.updated = at;
        Ok(())
    }

    /// A run moves to the replacement, whose review starts at round 1.
    pub(super) fn continue_with(
        &mut self,
        replan: &Self,
        at: Timestamp,
    ) -> Result<(), InvalidEvent> {
        if !replan.is_finished_replan() {
            return Err("continues with a replan that is not done");
        }
        let run = self.progress.run_mut()?;
        run.finished_replans.push(replan.id.clone());
        (run.reviews, run.latest_round) = Default::default();
        run.earlier_jobs = self.jobs.len();
        self.opened.clone_from(&replan.opened);
        self.published_head.clone_from(&replan.published_head);
        self.plan.base_branch.clone_from(&replan.plan.base_branch);
        self.base.clone_from(&replan.base);
        self.take_guidance_of(replan);
        // The user has just agreed to publish the replacement.
        self.approved = true;
        (self.current_job, self.stage, self.updated) = (None, Stage::Opened, at);
        Ok(())
    }

    /// Once a run has its pull request, its stage says only whether it is reviewing or fixing.
    fn advance(&mut self, stage: Stage) {
        if self.opened.is_empty() {
            self.stage = stage;
        }
    }

    fn end(&mut self, stage: Stage, ending: Option<Ending>) {
        (self.stage, self.ending, self.pause) = (stage, ending, None);
    }

    fn assign(&mut self, spec: JobSpec) -> Result<(), InvalidEvent> {
        let mut job = Job::new(self.jobs.last().map_or(1, |last| last.number + 1), spec);
        if job.spec.phase.is_nested() {
            if !job.is_design() {
                self.accepted_job()?;
            } else if !self.can_design() {
                return Err("assigns a design when none can be written");
            }
            job.nested_in = self.current_job;
        } else {
            self.published_head = Some(job.spec.start.clone());
        }
        (self.stage, self.current_job) = (job.spec.phase.stage(), Some(self.jobs.len()));
        self.jobs.push(job);
        self.skip_review()
    }

    /// With `--reviewer none`, a review that nobody is working on is finished as it is.
    fn skip_review(&mut self) -> Result<(), InvalidEvent> {
        let is_unstarted =
            |job: &Job| job.spec.phase == Phase::Review && job.is_working() && !job.by_hand;
        if self.options.has_no_reviewer()
            && self.job().is_some_and(is_unstarted)
            && !self.is_running_something()
        {
            let job = self.job_mut()?;
            job.state = JobState::Skipped;
            let round = (job.spec.round, job.spec.start.clone());
            let run = self.progress.run_mut()?;
            run.latest_round = Some(round);
            run.reviews_made += 1;
        }
        Ok(())
    }

    fn invoke(&mut self, id: InvocationId, effect: Effect) -> Result<(), InvalidEvent> {
        let invocation = Invocation { id, effect, handoffs: 0, answer: None, retry_allowed: false };
        self.job_mut()?.invocations.push(invocation);
        Ok(())
    }

    fn accept(&mut self) -> Result<(), InvalidEvent> {
        self.job_mut()?.promote(JobState::Accepted)?;
        self.advance(Stage::Accepted);
        Ok(())
    }

    /// Work that is not being pushed yet has to be moved, validated, proved and agreed to again.
    fn retarget(&mut self, branch: BranchName, base: CommitId) {
        (self.plan.base_branch, self.base) = (branch, base.clone());
        let is_frozen = self.is_frozen();
        let Some(job) = self.job_mut().ok().filter(|job| job.opens_a_change()) else { return };
        let Some(candidate) = job.candidate().cloned() else { return };
        let left_on = job.left_on.take().unwrap_or_else(|| job.spec.base.clone());
        if is_frozen {
            job.left_on = Some(left_on);
            return;
        }
        job.set_state(JobState::Checked(candidate));
        // A commit with kept paths is above the old base, and so moves with the work.
        job.earlier_starts.push(std::mem::replace(&mut job.spec.base, base.clone()));
        (job.spec.start, job.left_on) = (base, Some(left_on));
        self.approved = false;
        self.advance(Stage::Implemented);
    }

    fn claim(&mut self, holder: Holder, restart: bool) -> Result<(), InvalidEvent> {
        if restart {
            // An unfinished audit or design is dropped, because the work starts again.
            self.leave_nested_job()?;
            self.start_new_attempt()?.corrections.clear();
        }
        self.logins.push(holder.login.clone());
        self.design.is_requested = false;
        // The snapshot was of the other clone's hooks and config.
        (self.holder, self.watch) = (holder, None);
        Ok(())
    }

    fn resume(&mut self, resumption: Resumption, reopens: bool) -> Result<(), InvalidEvent> {
        if self.is_paused_for_design() {
            self.design.end_review(&resumption);
        }
        if let Some(guidance) = &resumption.guidance {
            self.take_guidance(guidance)?;
        } else if reopens {
            self.restart_job()?;
        }
        if resumption.by_hand {
            self.start_new_attempt()?.by_hand = true;
        }
        for invocation in self.jobs.iter_mut().flat_map(|job| &mut job.invocations) {
            match invocation.outcome() {
                None | Some(Outcome::Succeeded) => {}
                Some(Outcome::InDoubt) => invocation.retry_allowed |= resumption.retry,
                Some(_) => invocation.retry_allowed = true,
            }
        }
        self.options = self.options.resumed_with(&resumption);
        // Any other pause, like a kill, leaves the deadline as it is.
        if let Some(Concern::Unanswered(_)) = self.pause.as_ref().and_then(|it| it.concern.as_ref())
        {
            self.progress.run_mut()?.is_waiting = false;
        }
        let shown = self.pause.as_ref().and_then(|pause| pause.concern.clone());
        self.waived.extend(shown.filter(|concern| matches!(concern, Concern::Looping { .. })));
        self.resumed_from = self.pause.take().or(self.resumed_from.take());
        self.ending = None;
        self.skip_review()
    }

    /// Forgets all that the current job was sent back for.
    pub(super) fn restart_job(&mut self) -> Result<&mut Job, InvalidEvent> {
        let job = self.start_new_attempt()?;
        job.corrections.clear();
        (job.is_guided, job.last_stop) = (false, None);
        Ok(job)
    }

    pub(super) fn leave_nested_job(&mut self) -> Result<(), InvalidEvent> {
        self.current_job = self.job_mut()?.nested_in.or(self.current_job);
        Ok(())
    }

    fn start_new_attempt(&mut self) -> Result<&mut Job, InvalidEvent> {
        self.stage = self.job_mut()?.spec.phase.stage();
        self.approved &= !self.opened.is_empty();
        let job = self.job_mut()?;
        job.start_new_attempt();
        Ok(job)
    }

    pub(super) fn job_mut(&mut self) -> Result<&mut Job, InvalidEvent> {
        let job = self.current_job.and_then(|index| self.jobs.get_mut(index));
        job.ok_or("concerns work that was never assigned")
    }

    fn accepted_job(&mut self) -> Result<&mut Job, InvalidEvent> {
        Some(self.job_mut()?)
            .filter(|job| job.is_accepted())
            .ok_or("concerns work that was never accepted")
    }

    fn invocation_mut(&mut self, id: &InvocationId) -> Result<&mut Invocation, InvalidEvent> {
        let mut invocations = self.jobs.iter_mut().flat_map(|job| &mut job.invocations);
        invocations.rfind(|it| it.id == *id).ok_or("names an invocation that was never made")
    }
}
