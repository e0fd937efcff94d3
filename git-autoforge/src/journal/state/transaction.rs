//! The state of one replan, split, run or undo.

use jiff::Timestamp;
use serde_json::Value;

use super::progress::Progress;
use super::{Design, Invocation, Job, JobState, Spending};
use crate::journal::{
    BlockedReport, Candidate, Concern, Effect, FollowedUp, Holder, Options, Pause, Plan,
    ResumeWith, TransactionKind,
};
use crate::model::{ChangeRef, CommitId, InvocationId, Stage, TaskId, TransactionId, Usage};

#[derive(Clone, Debug, PartialEq)]
pub struct Transaction {
    pub task: TaskId,
    pub id: TransactionId,
    pub plan: Plan,
    /// The plan's base, or the head of the new one when the change was last retargeted.
    pub base: CommitId,
    pub stage: Stage,
    pub spending: Spending,
    pub started: Timestamp,
    pub updated: Timestamp,
    pub holder: Holder,
    /// The forge accounts of all who have held it; `None` is an app, which cannot ask its own name.
    pub logins: Vec<Option<String>>,
    /// The plan's options, as later flags changed them.
    pub options: Options,
    pub design: Design,
    /// A context with the issue as it was when guidance was last given.
    pub fresh_issue: Option<CommitId>,
    /// Oldest first.
    pub jobs: Vec<Job>,
    /// The index of the job that the next events concern.
    pub(super) current_job: Option<usize>,
    /// The user's hooks and config from before untrusted code ran, until they are compared.
    pub watch: Option<Value>,
    pub approved: bool,
    /// The pull requests or branches that it has opened, in order. A run has the one that it is
    /// working on, and an undo those that it closes.
    pub opened: Vec<ChangeRef>,
    /// The head that was last pushed or found there.
    pub published_head: Option<CommitId>,
    pub waived: Vec<Concern>,
    pub warnings: Vec<String>,
    /// The digests of those warnings.
    pub warned_of: Vec<String>,
    pub followed_up: Vec<FollowedUp>,
    pub pause: Option<Pause>,
    /// The pause that the user last continued from, and so has read.
    pub resumed_from: Option<Pause>,
    pub ending: Option<Ending>,
    pub(super) progress: Progress,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Rejected(Vec<String>),
    Blocked(BlockedReport),
    Aborted { published: Vec<String>, in_doubt: Vec<String> },
}

impl Transaction {
    pub(super) fn new(task: TaskId, id: TransactionId, plan: Plan, at: Timestamp) -> Self {
        let adopted = plan.old.as_ref().filter(|_| plan.kind == TransactionKind::Run);
        let mut transaction = Self {
            task,
            id,
            base: plan.base.clone(),
            stage: Stage::Prepared,
            spending: Spending::new(at),
            started: at,
            updated: at,
            holder: plan.holder.clone(),
            logins: vec![plan.holder.login.clone()],
            options: plan.options.clone(),
            design: Design::new(&plan.options),
            fresh_issue: None,
            jobs: plan.spec.iter().map(|spec| Job::new(0, spec.clone())).collect(),
            current_job: plan.spec.as_ref().map(|_| 0),
            watch: None,
            approved: false,
            opened: adopted.iter().map(|old| old.change.clone()).collect(),
            published_head: adopted.map(|old| old.head.clone()),
            waived: plan.options.ignored_rivals.iter().cloned().map(Concern::Rival).collect(),
            warnings: Vec::new(),
            warned_of: Vec::new(),
            followed_up: Vec::new(),
            pause: None,
            resumed_from: None,
            ending: None,
            progress: Progress::new(plan.kind),
            plan,
        };
        if let Some(undo) = &transaction.plan.undo {
            transaction.stage = Stage::Undoing;
            transaction.opened = undo.replacements.iter().map(|it| it.change.clone()).collect();
            transaction.published_head = undo.replacements.last().and_then(|it| it.head.clone());
            // Its job has no work left, and only holds the writes.
            transaction.jobs.iter_mut().for_each(|job| job.state = JobState::Reviewed);
        }
        transaction
    }

    /// The change that it started from, then the one that it is at.
    pub fn changes(&self) -> impl Iterator<Item = &ChangeRef> {
        self.plan.old.iter().map(|old| &old.change).chain(self.change())
    }

    /// The job that is being worked on. A run that has just adopted a pull request has none.
    pub fn job(&self) -> Option<&Job> {
        self.jobs.get(self.current_job?)
    }

    /// The current job or, during a design or an audit, the one that it serves.
    pub fn main_job(&self) -> Option<&Job> {
        self.jobs.get(self.job()?.nested_in.or(self.current_job)?)
    }

    /// Every job but the current one, oldest first.
    pub fn other_jobs(&self) -> impl DoubleEndedIterator<Item = &Job> {
        let current = self.job().map(|job| job.number);
        self.jobs.iter().filter(move |job| Some(job.number) != current)
    }

    pub fn job_of(&self, invocation: &InvocationId) -> Option<&Job> {
        self.jobs.iter().rfind(|job| job.invocations.iter().any(|it| it.id == *invocation))
    }

    pub fn invocations(&self) -> impl DoubleEndedIterator<Item = &Invocation> {
        self.jobs.iter().flat_map(|job| &job.invocations)
    }

    pub fn invocation(&self, id: &InvocationId) -> Option<&Invocation> {
        self.invocations().rfind(|invocation| invocation.id == *id)
    }

    /// The invocations of the current job since it was last sent back.
    pub fn current_attempt(&self) -> &[Invocation] {
        self.job().map_or(&[], Job::current_attempt)
    }

    /// The current attempt's invocations with the same target as `effect`, oldest first.
    pub fn invocations_for(&self, effect: &Effect) -> Vec<&Invocation> {
        self.current_attempt().iter().filter(|it| it.effect.same_target(effect)).collect()
    }

    /// The pause that `--force` answers, if it was typed in answer to one rather than in advance.
    pub fn forced_pause(&self) -> Option<&Pause> {
        self.resumed_from.as_ref().filter(|pause| {
            pause.concern.is_some()
                || matches!(pause.resume_with, ResumeWith::Force | ResumeWith::Revert)
        })
    }

    /// Whether a push is journaled, after which the candidate can no longer be changed.
    pub fn is_frozen(&self) -> bool {
        self.current_attempt().iter().any(|it| matches!(it.effect, Effect::Push { .. }))
    }

    /// Whether an agent or a command was started and has not answered.
    pub fn is_running_something(&self) -> bool {
        self.current_attempt().iter().any(|it| it.is_outstanding() && !it.effect.is_outside_write())
    }

    /// Whether `--continue --retry` can open it again.
    pub fn can_retry(&self) -> bool {
        matches!(self.stage, Stage::Rejected | Stage::Blocked) && !self.is_frozen()
    }

    /// Whether its base branch was found at this commit at some time.
    pub fn is_a_base(&self, commit: &CommitId) -> bool {
        let of_jobs = self.jobs.iter().map(|job| &job.spec.base);
        [&self.plan.base, &self.base].into_iter().chain(of_jobs).any(|base| base == commit)
    }

    pub fn is_finished_replan(&self) -> bool {
        self.plan.kind == TransactionKind::Replan && self.stage == Stage::Done
    }

    pub fn candidate(&self) -> Option<&Candidate> {
        self.main_job()?.candidate()
    }

    /// What its agents consumed, as far as they said.
    pub fn usage(&self) -> Usage {
        let reported = self.invocations().filter_map(|it| it.answer.as_ref()?.usage);
        reported.fold(Usage::default(), |sum, usage| sum + usage)
    }
}
