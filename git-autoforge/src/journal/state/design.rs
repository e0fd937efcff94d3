//! A replan's design: written first, without sight of the old attempt, and perhaps reviewed by a person.

use super::{InvalidEvent, Job, JobState, Transaction};
use crate::journal::{Options, Pause, ResumeWith, Resumption};
use crate::model::Phase;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Design {
    /// The latest one, in Markdown.
    pub text: Option<String>,
    /// A person changed it after the agent wrote it.
    pub is_edited: bool,
    /// The user of the holding clone passed `--review-design`, which overrides `replan.design`.
    pub is_requested: bool,
    status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    ToWrite,
    ToReview,
    Finished,
}

impl Design {
    pub(super) fn new(options: &Options) -> Self {
        Self {
            text: None,
            is_edited: false,
            is_requested: options.review_design,
            status: if options.design { Status::ToWrite } else { Status::Finished },
        }
    }

    pub fn needs_review(&self) -> bool {
        self.status == Status::ToReview
    }

    /// The user continues from the review, perhaps with an edit, or asking for another design.
    pub(super) fn end_review(&mut self, flags: &Resumption) {
        if flags.design.is_some() {
            (self.text, self.is_edited) = (flags.design.clone(), true);
        }
        let again = flags.guidance.as_ref().is_some_and(|guidance| guidance.redesign);
        self.status = if again { Status::ToWrite } else { Status::Finished };
        self.is_requested |= again;
    }
}

impl Job {
    pub fn is_design(&self) -> bool {
        self.spec.phase == Phase::Design
    }

    /// The number of its folder. A design uses that of the job that builds it, because an agent
    /// can continue a conversation only in the folder where it began.
    pub fn folder(&self) -> usize {
        if self.is_design() { 0 } else { self.number }
    }
}

impl Transaction {
    /// Whether a design may be assigned now. Once the work has begun, its folder holds the history.
    pub fn can_design(&self) -> bool {
        let is_unstarted = |job: &Job| job.number == 0 && !job.has_begun();
        self.design.status == Status::ToWrite && self.job().is_some_and(is_unstarted)
    }

    pub fn is_paused_for_design(&self) -> bool {
        self.pause.as_ref().is_some_and(|pause| pause.resume_with == ResumeWith::Design)
    }

    /// Skips the design once the work has been handed to a person, who may already be building it.
    pub(super) fn forgo_design_at(&mut self, pause: &Pause) {
        if pause.resume_with == ResumeWith::Continue
            && self.can_design()
            && !self.design.is_requested
        {
            self.design.status = Status::Finished;
        }
    }

    pub(super) fn set_design(&mut self, text: Option<String>) -> Result<(), InvalidEvent> {
        let job = Some(self.job_mut()?).filter(|job| job.is_design());
        let job = job.ok_or("ends a design that was never assigned")?;
        job.state = JobState::Reviewed;
        let is_agents = !job.by_hand && text.is_some();
        self.leave_nested_job()?;
        self.design.status = match is_agents && self.options.review_design {
            true => Status::ToReview,
            false => Status::Finished,
        };
        if text.is_some() {
            (self.design.text, self.design.is_edited) = (text, false);
        }
        Ok(())
    }
}
