//! Where one replan or run stands, and how each event moves it.

use jiff::Timestamp;
use serde_json::Value;

use crate::journal::{
    BlockedReport, Candidate, Concern, Declined, Effect, Event, Holder, Invocation, JobSpec, Kind,
    Options, Outcome, Pause, Plan, ResumeWith, Resumption, Review,
};
use crate::model::{ChangeRef, CommitId, InvocationId, Phase, Stage, TaskId, TransactionId, Usage};

#[derive(Clone, Debug, PartialEq)]
pub struct Transaction {
    pub task: TaskId,
    pub id: TransactionId,
    /// The highest format version among its entries.
    pub version: u32,
    pub plan: Plan,
    pub stage: Stage,
    pub started: Timestamp,
    pub updated: Timestamp,
    pub holder: Holder,
    /// The forge accounts of all who have held it; `None` is an app, which cannot ask its own name.
    pub logins: Vec<Option<String>>,
    /// The plan's options, as later flags changed them.
    pub options: Options,
    pub job: Option<Job>,
    /// Oldest first.
    pub invocations: Vec<Invocation>,
    pub watch: Option<Value>,
    pub approved: bool,
    /// The pull request or branch that this transaction opened or, in a run, is working on.
    pub change: Option<ChangeRef>,
    /// The head that was last pushed or found there.
    pub published_head: Option<CommitId>,
    pub waived: Vec<Concern>,
    pub left_open: Option<String>,
    pub rechecked: bool,
    pub race: Option<String>,
    pub warnings: Vec<String>,
    /// A run's reviews of its current pull request.
    pub reviews: Vec<Review>,
    /// How many it has made of all its pull requests together.
    pub reviews_made: u32,
    pub declined: Vec<Declined>,
    /// A run's earlier jobs.
    pub finished_jobs: Vec<Job>,
    /// The replans that a run has gone on from.
    pub finished_replans: Vec<TransactionId>,
    pub pause: Option<Pause>,
    /// The pause that the operator last continued from, and so has read.
    pub resumed_from: Option<Pause>,
    pub ending: Option<Ending>,
    assignments: usize,
    /// Invocations before this index belong to earlier tries.
    attempt_start: usize,
}

/// One assignment on its way from the agent to the remote.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// Its place among the transaction's assignments; the plan's own is 0.
    pub number: usize,
    pub spec: JobSpec,
    /// The problems of each try that was sent back.
    pub corrections: Vec<Vec<String>>,
    /// A person, not the agent, has handed in the worktree.
    pub by_hand: bool,
    pub head: Option<CommitId>,
    /// The latest result that could be parsed, perhaps from an earlier try.
    pub result: Option<Value>,
    pub candidate: Option<Candidate>,
    pub accepted: bool,
    pub pushed: bool,
    pub reviewed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Rejected(Vec<String>),
    Blocked(BlockedReport),
    Aborted { published: Vec<String>, in_doubt: Vec<String> },
}

impl Job {
    fn new(number: usize, spec: JobSpec) -> Self {
        Self {
            number,
            spec,
            corrections: Vec::new(),
            by_hand: false,
            head: None,
            result: None,
            candidate: None,
            accepted: false,
            pushed: false,
            reviewed: false,
        }
    }

    /// The commit that would be published, or failing that the agent's latest.
    pub fn latest_head(&self) -> Option<&CommitId> {
        self.candidate.as_ref().map(|candidate| &candidate.head).or(self.head.as_ref())
    }
}

type InvalidEvent = &'static str;

impl Transaction {
    pub(super) fn new(task: TaskId, id: TransactionId, plan: Plan, at: Timestamp) -> Self {
        let adopted = plan.source.as_ref().filter(|_| plan.kind == Kind::Run);
        Self {
            task,
            id,
            version: 1,
            stage: Stage::Prepared,
            started: at,
            updated: at,
            holder: plan.holder.clone(),
            logins: vec![plan.holder.login.clone()],
            options: plan.options.clone(),
            job: plan.spec.clone().map(|spec| Job::new(0, spec)),
            invocations: Vec::new(),
            watch: None,
            approved: false,
            change: adopted.map(|source| source.change.clone()),
            published_head: adopted.map(|source| source.head.clone()),
            waived: plan.options.ignored_rivals.iter().cloned().map(Concern::Rival).collect(),
            left_open: None,
            rechecked: false,
            race: None,
            warnings: Vec::new(),
            reviews: Vec::new(),
            reviews_made: 0,
            declined: Vec::new(),
            finished_jobs: Vec::new(),
            finished_replans: Vec::new(),
            pause: None,
            resumed_from: None,
            ending: None,
            assignments: 0,
            attempt_start: 0,
            plan,
        }
    }

    pub(super) fn apply(&mut self, event: Event, at: Timestamp) -> Result<(), InvalidEvent> {
        let reopens =
            matches!(&event, Event::Resumed(resumption) if resumption.retry) && self.can_retry();
        let is_claim = matches!(event, Event::Claimed { .. });
        if self.stage.is_final() && !reopens && !is_claim {
            return Err("follows the end of its transaction");
        }
        match event {
            Event::Prepared { .. } | Event::Replaced { .. } => {
                return Err("prepares a transaction twice");
            }
            Event::Claimed { holder, restart } => self.claim(holder, restart)?,
            Event::Assigned { spec } => self.assign(spec),
            Event::Invoked { invocation: id, effect } => {
                self.invocations.push(Invocation {
                    id,
                    effect,
                    handoffs: 0,
                    answer: None,
                    retry_allowed: false,
                });
            }
            Event::HandedOff { invocation, count } => {
                self.invocation_mut(&invocation)?.handoffs = count
            }
            Event::Answered { invocation, answer } => {
                self.invocation_mut(&invocation)?.answer = Some(answer)
            }
            Event::Watched { snapshot } => self.watch = snapshot,
            Event::Implemented { head, result } => {
                let job = self.job_mut()?;
                (job.head, job.result) = (Some(head), result.or(job.result.take()));
                self.advance(Stage::Implemented);
            }
            Event::Corrected { problems } => self.start_over()?.corrections.push(problems),
            Event::Checked { candidate } => self.job_mut()?.candidate = Some(candidate),
            Event::Accepted { .. } => {
                let job = self.job_mut()?;
                let declined = job
                    .candidate
                    .as_ref()
                    .ok_or("accepts what was never checked")?
                    .declined
                    .clone();
                job.accepted = true;
                self.declined.extend(declined);
                self.advance(Stage::Accepted);
            }
            Event::Approved => self.approved = true,
            Event::Pushed { head } => {
                self.job_mut()?.pushed = true;
                self.published_head = Some(head);
                self.advance(Stage::Pushed);
            }
            Event::Opened { change } => {
                self.advance(Stage::Opened);
                self.change = Some(change);
            }
            Event::LeftOpen { reason } => self.left_open = Some(reason),
            Event::Rechecked { race } => (self.rechecked, self.race) = (true, race),
            Event::Warned { message } => self.warnings.push(message),
            Event::Reviewed { review } => {
                self.job_mut()?.reviewed = true;
                self.reviews.push(review);
                self.reviews_made += 1;
            }
            Event::Paused { pause } => self.pause = Some(pause),
            Event::Resumed(resumption) => self.resume(resumption, reopens)?,
            Event::Waived { concern } => self.waived.push(concern),
            Event::Ready { head } => {
                self.published_head = Some(head);
                self.end(Stage::Ready, None);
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
            return Err("goes on from a replan that is not done");
        }
        self.finished_replans.push(replan.id.clone());
        self.change.clone_from(&replan.change);
        self.published_head.clone_from(&replan.published_head);
        self.finished_jobs.extend(self.job.take());
        self.attempt_start = self.invocations.len();
        // The operator has just agreed to publish the replacement.
        (self.reviews, self.declined, self.approved) = (Vec::new(), Vec::new(), true);
        (self.stage, self.updated) = (Stage::Opened, at);
        Ok(())
    }

    /// Once a run is going round, its stage says only whether it is reviewing or fixing.
    fn advance(&mut self, stage: Stage) {
        if self.change.is_none() {
            self.stage = stage;
        }
    }

    fn end(&mut self, stage: Stage, ending: Option<Ending>) {
        (self.stage, self.ending, self.pause) = (stage, ending, None);
    }

    fn assign(&mut self, spec: JobSpec) {
        self.stage = stage_of(&spec);
        self.assignments += 1;
        self.published_head = Some(spec.start.clone());
        self.attempt_start = self.invocations.len();
        let job = Job::new(self.assignments, spec);
        self.finished_jobs.extend(self.job.replace(job));
    }

    fn claim(&mut self, holder: Holder, restart: bool) -> Result<(), InvalidEvent> {
        if restart {
            self.start_over()?.corrections.clear();
        }
        self.logins.push(holder.login.clone());
        // The snapshot was of the other clone's hooks and config.
        (self.holder, self.watch) = (holder, None);
        Ok(())
    }

    fn resume(&mut self, resumption: Resumption, reopens: bool) -> Result<(), InvalidEvent> {
        if reopens {
            self.start_over()?.corrections.clear();
        } else if resumption.by_hand {
            self.start_over()?;
        }
        if resumption.by_hand {
            self.job_mut()?.by_hand = true;
        }
        for invocation in &mut self.invocations {
            match invocation.outcome() {
                None | Some(Outcome::Succeeded) => {}
                Some(Outcome::InDoubt) => invocation.retry_allowed |= resumption.retry,
                Some(_) => invocation.retry_allowed = true,
            }
        }
        if resumption.agent.is_some() {
            (self.options.agent, self.options.manual) = (resumption.agent, false);
        }
        self.options.yes |= resumption.yes;
        self.options.reviewer = resumption.reviewer.or(self.options.reviewer.take());
        self.options.max_rounds = resumption.max_rounds.or(self.options.max_rounds);
        self.resumed_from = self.pause.take().or(self.resumed_from.take());
        self.ending = None;
        Ok(())
    }

    /// Begins a new try at the same assignment.
    fn start_over(&mut self) -> Result<&mut Job, InvalidEvent> {
        let earlier = self.job.take().ok_or("concerns work that was never assigned")?;
        self.stage = stage_of(&earlier.spec);
        self.approved &= self.change.is_some();
        self.attempt_start = self.invocations.len();
        let fresh = Job::new(earlier.number, earlier.spec);
        Ok(self.job.insert(Job {
            corrections: earlier.corrections,
            result: earlier.result,
            ..fresh
        }))
    }

    fn job_mut(&mut self) -> Result<&mut Job, InvalidEvent> {
        self.job.as_mut().ok_or("concerns work that was never assigned")
    }

    fn invocation_mut(&mut self, id: &InvocationId) -> Result<&mut Invocation, InvalidEvent> {
        self.invocations
            .iter_mut()
            .rfind(|it| it.id == *id)
            .ok_or("names an invocation that was never made")
    }

    pub fn invocation(&self, id: &InvocationId) -> Option<&Invocation> {
        self.invocations.iter().rfind(|invocation| invocation.id == *id)
    }

    /// The invocations of the present try.
    pub fn current_attempt(&self) -> &[Invocation] {
        &self.invocations[self.attempt_start..]
    }

    /// The present try's invocations for the same purpose as `effect`, oldest first.
    pub fn invocations_for(&self, effect: &Effect) -> Vec<&Invocation> {
        self.current_attempt()
            .iter()
            .filter(|invocation| invocation.effect.same_target(effect))
            .collect()
    }

    /// The pause that `--force` answers, if it was typed in answer to one rather than in advance.
    pub fn forced_pause(&self) -> Option<&Pause> {
        self.resumed_from
            .as_ref()
            .filter(|pause| matches!(pause.resume_with, ResumeWith::Force | ResumeWith::Undo))
    }

    /// Once a push is journaled, the candidate can no longer be exchanged.
    pub fn is_frozen(&self) -> bool {
        self.current_attempt()
            .iter()
            .any(|invocation| matches!(invocation.effect, Effect::Push { .. }))
    }

    /// Whether `--continue --retry` can open it again.
    pub fn can_retry(&self) -> bool {
        matches!(self.stage, Stage::Rejected | Stage::Blocked) && !self.is_frozen()
    }

    pub fn candidate(&self) -> Option<&Candidate> {
        self.job.as_ref()?.candidate.as_ref()
    }

    /// What its agents consumed, as far as they said.
    pub fn usage(&self) -> Usage {
        let reported = self.invocations.iter().filter_map(|it| it.answer.as_ref()?.usage);
        reported.fold(Usage::default(), |sum, usage| sum + usage)
    }
}

fn stage_of(spec: &JobSpec) -> Stage {
    match spec.phase {
        Phase::ReplanReexecute | Phase::Implement => Stage::Prepared,
        Phase::Review => Stage::Reviewing,
        Phase::Fix => Stage::Fixing,
    }
}
