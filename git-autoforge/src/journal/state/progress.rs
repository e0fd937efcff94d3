//! What only a replan or a split, or only a run, keeps track of.

use super::{InvalidEvent, Job, Transaction};
use crate::journal::{Declined, Effect, Proof, RunReview, TransactionKind, Wait};
use crate::model::{CommitId, Finding, TransactionId};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Progress {
    Replan(ReplanProgress),
    Run(RunProgress),
    Undo,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ReplanProgress {
    pub inherited: Vec<Finding>,
    pub left_open: Option<String>,
    pub rechecked: bool,
    pub race: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RunProgress {
    pub reviews: Vec<RunReview>,
    pub reviews_made: u32,
    /// How many of its jobs were for pull requests that have been replaced.
    pub earlier_jobs: usize,
    pub finished_replans: Vec<TransactionId>,
    pub latest_round: Option<(u32, CommitId)>,
    /// Oldest first.
    pub waits: Vec<Wait>,
    /// Whether the last wait's deadline still holds.
    pub is_waiting: bool,
    pub unsettled: Vec<String>,
}

impl Progress {
    pub fn new(kind: TransactionKind) -> Self {
        match kind {
            TransactionKind::Replan | TransactionKind::Split => {
                Self::Replan(ReplanProgress::default())
            }
            TransactionKind::Run => Self::Run(RunProgress::default()),
            TransactionKind::Undo => Self::Undo,
        }
    }

    pub fn replan_mut(&mut self) -> Result<&mut ReplanProgress, InvalidEvent> {
        match self {
            Self::Replan(replan) => Ok(replan),
            Self::Run(_) | Self::Undo => Err("belongs in a replan"),
        }
    }

    pub fn run_mut(&mut self) -> Result<&mut RunProgress, InvalidEvent> {
        match self {
            Self::Run(run) => Ok(run),
            Self::Replan(_) | Self::Undo => Err("belongs in a run"),
        }
    }

    fn replan(&self) -> Option<&ReplanProgress> {
        if let Self::Replan(replan) = self { Some(replan) } else { None }
    }

    fn run(&self) -> Option<&RunProgress> {
        if let Self::Run(run) = self { Some(run) } else { None }
    }
}

impl Transaction {
    /// The findings that reached the old pull request too late for a replan's agent.
    pub fn inherited(&self) -> &[Finding] {
        self.progress.replan().map_or(&[], |replan| &replan.inherited)
    }

    /// Whether a validation command or a test has passed on the candidate.
    pub fn has_tested_candidate(&self) -> bool {
        let Some((job, candidate)) = self.main_job().zip(self.candidate()) else { return false };
        let is_validation = |effect: &Effect| matches!(effect, Effect::Command { commit, .. } if *commit == candidate.head);
        self.invocations().any(|it| it.succeeded() && is_validation(&it.effect))
            || job.proof.as_ref().is_some_and(Proof::has_a_pass)
    }

    /// Whether a replan means to close the old pull request, as far as is known yet.
    pub fn will_close_old(&self) -> bool {
        !self.options.keep_old && self.left_open().is_none() && self.has_tested_candidate()
    }

    /// Why a replan does not close the old pull request.
    pub fn left_open(&self) -> Option<&str> {
        self.progress.replan()?.left_open.as_deref()
    }

    /// Whether a replan has read both pull requests again after the close.
    pub fn is_rechecked(&self) -> bool {
        self.progress.replan().is_some_and(|replan| replan.rechecked)
    }

    /// What changed while a replan was closing the old pull request.
    pub fn race(&self) -> Option<&str> {
        self.progress.replan()?.race.as_deref()
    }

    /// A run's reviews of its current pull request.
    pub fn reviews(&self) -> &[RunReview] {
        self.progress.run().map_or(&[], |run| &run.reviews)
    }

    /// The number and head of the run's last review of its current pull request, even a skipped one.
    pub fn latest_round(&self) -> Option<&(u32, CommitId)> {
        self.progress.run()?.latest_round.as_ref()
    }

    /// The wait whose deadline applies to this head.
    pub fn wait_on(&self, head: &CommitId) -> Option<&Wait> {
        let run = self.progress.run().filter(|run| run.is_waiting)?;
        run.waits.last().filter(|wait| wait.head == *head)
    }

    /// A head is awaited again if the user continues after a wait has ended.
    pub fn first_wait_on(&self, head: &CommitId) -> Option<&Wait> {
        self.progress.run()?.waits.iter().find(|wait| wait.head == *head)
    }

    /// The checks and reviewers that had not passed when a run was called ready.
    pub fn unsettled(&self) -> &[String] {
        self.progress.run().map_or(&[], |run| &run.unsettled)
    }

    /// How many reviews a run has made of all its pull requests together.
    pub fn reviews_made(&self) -> u32 {
        self.progress.run().map_or(0, |run| run.reviews_made)
    }

    /// A run's fixes of its current pull request that are pushed or about to be, oldest first.
    pub fn standing_fixes(&self) -> impl DoubleEndedIterator<Item = &Job> {
        let earlier = self.progress.run().map_or(0, |run| run.earlier_jobs);
        let current = self.job().filter(|job| job.is_accepted()).map(|job| job.number);
        let stands = move |job: &Job| job.is_pushed() || Some(job.number) == current;
        self.jobs[earlier..].iter().filter(move |job| job.is_fix() && stands(job))
    }

    /// The findings that those fixes have declined.
    pub fn declined(&self) -> impl Iterator<Item = &Declined> {
        self.standing_fixes().filter_map(Job::candidate).flat_map(|candidate| &candidate.declined)
    }

    /// The replans whose replacements a run has continued with.
    pub fn finished_replans(&self) -> &[TransactionId] {
        self.progress.run().map_or(&[], |run| &run.finished_replans)
    }
}
